//! The `skillcell` command: parse, call the façade, render.

mod allow;
mod bridge;
mod changes;
mod command;
mod common;
mod conformance;
mod connect;
mod denied;
mod doctor;
mod exec;
mod gate;
mod gateway;
mod grant_flags;
mod inspect;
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
mod sarif;
mod serve;
mod setup;
mod tenant;
mod terminal;
mod tools;
mod trusting;
mod workflow;
mod writing;

pub use command::main;
