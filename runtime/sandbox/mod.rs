//! WebAssembly cells, and the adapter from WASI to the broker: the only code that names wasmtime.

mod ahead;
mod cell;
mod compiled;
pub(crate) mod compiler;
mod component;
mod engine;
mod failure;
mod files;
mod guest_host;
mod http;
mod link;
mod memory;
mod pools;
pub(crate) mod posix;
mod program;
pub(crate) mod python;
mod schedule;
mod seat;
pub(crate) mod shell;
pub(crate) mod skill_tools;
mod stdio;
#[cfg(feature = "cli")]
pub(crate) mod stock;

pub(crate) use component::{ComponentProgram, describe};
pub(crate) use program::{Export, Sandbox, SandboxConfig};
