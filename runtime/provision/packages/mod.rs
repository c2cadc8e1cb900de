//! Resolving a skill's packages with the user's own installers, and keeping them in the store.
//!
//! No package's code runs here. Python's come as wheels, and npm's install scripts run in a native cell.

mod installed;
mod npm;
mod pin;
mod purity;
mod python;
mod sharing;

pub use pin::Pinning;
pub(crate) use pin::pin;
pub(crate) use python::{compile, python_installer, standard_modules};
