//! What a call changed in granted files, and what it takes to put that back.
//!
//! Each step is written down, with the content that it will destroy, before it is taken. Undoing goes through the
//! steps backwards, and takes one back only if its file is still as that step left it.

mod contents;
mod history;
mod log;
mod recorder;
mod reverse;
mod rollback;
mod state;
mod step;
mod summary;

pub use contents::{Version, Versions};
pub(crate) use history::Abandoned;
pub(crate) use history::History;
pub use history::{PastCall, Undone};
pub(crate) use log::Heading;
pub(crate) use recorder::{Entry, Journal, Unrecorded, Writing};
