//! Bringing skills in from folders, git repositories and archives. Nothing from a source is ever executed.

pub(crate) mod archive;
mod choice;
mod claims;
mod difference;
mod git;
mod github;
mod permitted;
mod source;
mod stage;
mod store;
mod tree;

pub(crate) use permitted::Permitted;
pub use source::InstallSource;
pub(crate) use source::is_url;
pub use stage::{Change, Staged};
pub(crate) use store::Store;
