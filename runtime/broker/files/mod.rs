//! A cell's files: one virtual root over the snapshot, a scratch folder and the granted paths.

mod attributes;
mod consent;
mod error;
mod home;
mod last_folder;
mod links;
mod locate;
mod locks;
mod lookups;
mod modify;
mod native;
mod open;
mod open_file;
mod permit;
mod private_home;
mod scratch;
mod stat;
mod view;
mod writes;

pub(crate) use attributes::NewTime;
pub(crate) use consent::Purpose;
pub(crate) use error::{FileError, FileResult};
pub(crate) use links::DEAD_END;
pub(crate) use locks::{LockHolder, LockKind, LockRange};
pub(crate) use lookups::{Listed, Listing};
pub(crate) use native::{Found, MadeUp, NativeView, Whose};
pub(crate) use open::Opening;
pub(crate) use open_file::{CHUNK, OpenFile, SharedFile};
pub(crate) use private_home::PrivateHome;
pub(crate) use scratch::remove_all;
pub(crate) use stat::{FileKind, Stat};
pub(crate) use view::{Files, Inheritance, Mount};
pub(crate) use writes::StopGuard;
