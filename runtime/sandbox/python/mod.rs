//! CPython as a component, for the scripts that skills ship. Its own sources are in `engine/`.

mod bytecode;
mod databases;
mod installation;
mod packages;
mod posix;
mod run;
pub(super) mod system;

pub(super) use bytecode::{LOADER, add_loader};
pub(crate) use installation::{Installation, SOURCES, WIT};
pub(crate) use packages::Packages;
pub(super) use posix::Posix;
pub(super) use run::Python;
pub(crate) use run::{PythonMain, PythonProgram};
