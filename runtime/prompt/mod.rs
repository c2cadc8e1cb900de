//! The text that a model gets. All of it is pure: the same input gives the same bytes.

mod activation;
mod assembly;
mod commands;
mod index;
mod placeholders;

pub use activation::Activation;
pub(crate) use activation::Extras;
pub(crate) use assembly::{assemble, file_hints, slash_command};
pub(crate) use commands::{Commands, InNativeCell};
pub use index::DEFAULT_INDEX_BUDGET;
pub(crate) use index::{index, summary};
