//! The `skillcell` command: parse, call the façade, render.

mod allow;
mod changes;
mod command;
mod common;
mod conformance;
mod connect;
mod doctor;
mod exec;
mod gateway;
mod grant_flags;
mod install;
mod log;
mod output;
mod packages;
mod progress;
mod reading;
mod revoke;
mod run;
mod serve;
mod setup;
mod tools;
mod trusting;
mod workflow;
mod writing;

pub use command::main;
