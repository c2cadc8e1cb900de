//! CPython as a component, for the scripts that skills ship. Its own sources are in `engine/`.

mod bytecode;
mod hashing;
mod installation;
mod packages;
mod run;

pub(super) use bytecode::{LOADER, add_loader};
pub(super) use hashing::{HASHING, add_hashing};
pub(crate) use installation::{Installation, SOURCES, WIT};
pub(crate) use packages::Packages;
pub(super) use run::Python;
pub(crate) use run::{PythonMain, PythonProgram};
