//! Running a skill's script or plain component: choosing an engine, passing the gate, and collecting what it left.

mod choose;
mod hints;
mod request;
mod run;

pub(crate) use choose::Engines;
pub use request::{Exec, ExecOutcome, ExecProgram};
pub(crate) use run::Runner;
