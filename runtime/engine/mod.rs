//! What it is to run a program: arguments, environment, streams and a folder go in, and an exit code comes out.
//! A program may start others, with pipes between them.

mod built_in;
mod channel;
mod family;
mod input;
mod launch;
mod output;
mod pipe;
mod positioned;
pub(crate) mod search;

pub(crate) use built_in::built_in;
pub(crate) use channel::{Channel, ChannelKind, Channels};
pub(crate) use family::{Child, Command, Ending, Family, Loaded, Process, Programs};
pub use input::ExecInput;
pub(crate) use input::Input;
pub(crate) use launch::{Engine, Launch};
pub use output::ExecOutput;
pub(crate) use output::{Output, Stream};
pub(crate) use pipe::pipe;
pub(crate) use positioned::Positioned;
