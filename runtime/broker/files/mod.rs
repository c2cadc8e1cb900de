//! A cell's files: one virtual root over the snapshot, a scratch folder and the granted paths.

mod attributes;
mod error;
mod locate;
mod locks;
mod lookups;
mod modify;
mod open;
mod open_file;
mod permit;
mod scratch;
mod stat;
mod view;
mod writes;

pub(crate) use attributes::NewTime;
pub(crate) use error::{FileError, FileResult};
pub(crate) use locks::LockKind;
pub(crate) use lookups::Listing;
pub(crate) use open::Opening;
pub(crate) use open_file::{CHUNK, OpenFile, SharedFile};
pub(crate) use stat::{FileKind, Stat};
pub(crate) use view::{Files, Inheritance, Mount};
