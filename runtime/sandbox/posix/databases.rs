//! Real locks for SQLite, which on WASI locks a database by making the folder `DATABASE.lock`.
//!
//! No other program looks for that folder, and a run that ends early would leave it behind. So it is never made.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use rustix::io::Errno;

use crate::broker::files::{FileError, FileResult, LockKind, SharedFile};

/// The bytes on which SQLite takes all its locks elsewhere.
const LOCKED_START: u64 = 0x4000_0000;
const LOCKED_LENGTH: u64 = 512;

/// Both are by the database's path.
#[derive(Default)]
pub(in crate::sandbox) struct Databases {
    /// Any open file may turn out to be one.
    open: Vec<(String, Weak<SharedFile>)>,
    locked: HashMap<String, Weak<SharedFile>>,
}

impl Databases {
    pub fn note_open(&mut self, path: &str, file: &Arc<SharedFile>) {
        self.open.retain(|(_, file)| file.strong_count() > 0);
        self.open.push((path.into(), Arc::downgrade(file)));
    }

    /// None if this is no database's lock. To SQLite, a folder that exists is a lock that another has.
    pub fn lock(&mut self, folder: &str) -> Option<FileResult<()>> {
        let database = folder.strip_suffix(".lock")?;
        let handles = self.open.iter().filter(|(path, _)| path == database).filter_map(|(_, file)| file.upgrade());
        let file = handles.max_by_key(|file| file.writable)?;
        if self.holds(folder) {
            return Some(Err(Errno::EXIST.into()));
        }
        // The folder does not tell reading from writing, so one that could write shuts everyone out.
        let kind = if file.writable { LockKind::Exclusive } else { LockKind::Shared };
        Some(match file.lock_range(kind, LOCKED_START, LOCKED_LENGTH) {
            Ok(()) => {
                self.locked.insert(database.into(), Arc::downgrade(&file));
                Ok(())
            }
            Err(FileError::Os(Errno::AGAIN)) => Err(Errno::EXIST.into()),
            Err(error) => Err(error),
        })
    }

    /// A journal holds a database's rows, so it is as private as that. None if this is no locked database's journal.
    pub fn journal_mode(&self, path: &str) -> Option<u32> {
        let database = self.locked.get(path.strip_suffix("-journal")?)?.upgrade()?;
        Some(database.stat().ok()?.mode & 0o777)
    }

    pub fn holds(&self, folder: &str) -> bool {
        let file = folder.strip_suffix(".lock").and_then(|database| self.locked.get(database));
        file.is_some_and(|file| file.strong_count() > 0)
    }

    /// None if this is no lock that is held.
    pub fn unlock(&mut self, folder: &str) -> Option<FileResult<()>> {
        let file = self.locked.remove(folder.strip_suffix(".lock")?)?;
        Some(file.upgrade().map_or(Ok(()), |file| file.lock_range(LockKind::Unlocked, LOCKED_START, LOCKED_LENGTH)))
    }
}
