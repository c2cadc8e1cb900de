//! For those who write skills: scaffolding, and building with each language's own toolchain.

mod build;
#[cfg(feature = "cli")]
mod scaffold;
mod sdk;
mod sources;

#[cfg(feature = "cli")]
pub(crate) use scaffold::{Language, scaffold};
pub(crate) use sources::Sources;
