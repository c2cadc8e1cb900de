//! Checking each promise with cases that are data. tests/conformance/README.md has their format.

mod actions;
pub(crate) mod adapter;
mod case;
mod fixture;
mod listener;
mod pattern;
pub(crate) mod probe;
pub(crate) mod report;
mod runner;
mod terminal;

pub(crate) use case::{Case, Cell, PROMISES};
pub(crate) use runner::{CANARY_VARIABLE, Runner, Verdict};
