//! The `skillcell` command: parse, call the façade, render.

mod allow;
mod changes;
mod command;
mod common;
mod conformance;
mod connect;
mod denied;
mod doctor;
mod exec;
mod gateway;
mod grant_flags;
mod install;
mod interview;
mod log;
mod logged;
mod login;
mod output;
mod packages;
mod progress;
mod reading;
mod revoke;
mod run;
mod serve;
mod setup;
mod terminal;
mod tools;
mod trusting;
mod workflow;
mod writing;

pub use command::main;
