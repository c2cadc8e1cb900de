//! `wasi:filesystem`, handed to the broker.

mod bindings;
mod handles;
mod host;
mod streams;

pub(super) use bindings::{Fault, preopens, types};
pub(super) use handles::Descriptor;
