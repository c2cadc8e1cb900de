//! The only code that touches a file or the network for a skill, whatever kind of cell it runs in.
//!
//! An adapter turns a cell's requests into these calls, and decides nothing.

mod environment;
pub(crate) mod files;
pub(crate) mod http;
pub(crate) mod machine;
#[cfg(test)]
mod tests;
pub(crate) mod time_zone;

pub(crate) use environment::{environment, missing_variable};
