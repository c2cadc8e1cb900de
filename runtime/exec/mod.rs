//! Running a skill's script, a plain component or a command line: choosing an engine, passing the gate, and collecting what it left.

mod choose;
mod consent;
mod engines;
mod first;
mod hints;
mod native;
mod one_call;
mod python_flags;
mod request;
mod run;
mod runnable;

pub(crate) use engines::Engines;
pub use request::{Exec, ExecOutcome, ExecProgram};
pub(crate) use run::Runner;
