//! Setting an agent up to start `skillcell serve`.

mod client;
mod command;
mod edit;
mod entry;
mod json_file;
mod shell_rules;
mod toml_file;

pub(super) use command::Connect;
