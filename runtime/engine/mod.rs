//! What it is to run a program: arguments, environment, streams and a folder go in, and an exit code comes out.

mod input;
mod launch;
mod output;

pub use input::ExecInput;
pub(crate) use input::Input;
pub(crate) use launch::{Engine, Launch};
pub use output::ExecOutput;
pub(crate) use output::{Output, OutputError, Stream};
