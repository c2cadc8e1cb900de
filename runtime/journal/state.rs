use std::{os::fd::AsFd, path::Path};

use rustix::{
    fs::{AtFlags, FileType, Stat},
    io::Errno,
};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    File,
    Folder,
    Link,
    Special,
}

/// Enough of a file to tell that it has changed. Undoing a step gives the file its earlier state in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct State {
    pub kind: Kind,
    pub mode: u32,
    /// Of a file alone, like the time: a folder's follow from what is done inside it.
    pub size: u64,
    /// Seconds and nanoseconds.
    pub modified: (i64, i64),
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
impl State {
    pub fn of(stat: &Stat) -> Self {
        let kind = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Kind::File,
            FileType::Directory => Kind::Folder,
            FileType::Symlink => Kind::Link,
            _ => Kind::Special,
        };
        let mode = stat.st_mode as u32 & 0o7777;
        match kind {
            Kind::File => {
                let modified = (stat.st_mtime as i64, stat.st_mtime_nsec as i64);
                Self { kind, mode, size: stat.st_size as u64, modified }
            }
            _ => Self { kind, mode, size: 0, modified: (0, 0) },
        }
    }
}

/// A file whatever its name: its device and its inode.
pub(super) type Identity = (u64, u64);

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
pub(super) fn identity(stat: &Stat) -> Identity {
    (stat.st_dev as u64, stat.st_ino as u64)
}

/// Without the device, whose number may be another after a restart.
pub(super) fn inode(stat: &Stat) -> u64 {
    identity(stat).1
}

/// None if there is nothing of that name.
pub(super) fn stat_in(folder: impl AsFd, name: impl AsRef<Path>) -> rustix::io::Result<Option<Stat>> {
    match rustix::fs::statat(folder, name.as_ref(), AtFlags::SYMLINK_NOFOLLOW) {
        Err(Errno::NOENT) => Ok(None),
        found => found.map(Some),
    }
}
