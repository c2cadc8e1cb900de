//! `wasi:filesystem`, handed to the broker.

mod bindings;
mod handles;
mod host;
mod streams;

pub(super) use bindings::{Fault, preopens, types};
pub(super) use handles::Descriptor;
pub(super) use host::before_changing;
pub(super) use streams::stream_error;
