//! Filling a folder out of sight, so that it appears whole or not at all.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{Error, Result, base::disk};

const PREFIX: &str = ".staged";

/// Whatever has not been published is deleted when this is dropped.
pub(crate) struct Staging {
    temp: tempfile::TempDir,
    _turn: fs::File,
}

impl Staging {
    /// Wait for the turn to add to `parent`, and clear it of what a killed process left.
    pub fn within(parent: &Path) -> Result<Self> {
        let _turn = disk::lock_dir(parent)?;
        let entries = parent.read_dir().into_iter().flatten().flatten();
        for left in entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())) {
            let _ = fs::remove_dir_all(left.path());
        }
        let temp = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent);
        Ok(Self { temp: temp.map_err(|error| Error::unwritable(parent, error))?, _turn })
    }

    /// A place to work in.
    pub fn path(&self, name: &str) -> PathBuf {
        self.temp.path().join(name)
    }

    /// Put the folder of this name in the place of `target`. After a failure, what was there still is.
    pub fn publish(&self, name: &str, target: &Path) -> Result<()> {
        let replaced = self.path(".replaced");
        let swap = || {
            fs::create_dir_all(target.parent().unwrap_or(target))?;
            if target.symlink_metadata().is_ok() {
                fs::rename(target, &replaced)?;
            }
            fs::rename(self.path(name), target).inspect_err(|_| drop(fs::rename(&replaced, target)))
        };
        swap().map_err(|error| Error::unwritable(target, error))
    }
}
