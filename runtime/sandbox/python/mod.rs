//! CPython as a component, for the scripts that skills ship. Its own sources are in `engine/`.

mod bytecode;
mod installation;
mod packages;
mod run;
mod slate;

pub(super) use bytecode::{LOADER, add_loader};
pub(crate) use installation::{Installation, SOURCES, WIT};
pub(crate) use packages::Packages;
pub(super) use run::Python;
pub(crate) use run::{PythonMain, PythonProgram};
pub(super) use slate::{SLATE, Slate, add_slate};
