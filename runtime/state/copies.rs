//! Snapshots written back to disk, under their digests.

use std::{
    fs::{self, OpenOptions},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use crate::{
    Error, Result, Snapshot,
    base::{staging::Staging, system},
};

/// A folder below `all` that holds exactly this snapshot, made or mended if need be. It appears whole or not at all.
pub(crate) fn verified(skill: &Snapshot, all: &Path) -> Result<PathBuf> {
    let top = all.join(skill.digest().hex());
    let copy = top.join(&**skill.name());
    let intact =
        || Snapshot::read(&copy).is_ok_and(|found| found.digest() == skill.digest() && found.left_out().is_empty());
    if intact() {
        return Ok(copy);
    }
    let staging = Staging::within(all)?;
    // Another process may have made it while this one waited.
    if !intact() {
        write_files(skill, &staging.path("bundle")).map_err(|error| Error::unwritable(&copy, error))?;
        staging.publish("bundle", &copy)?;
        // Before a lock file can name it.
        system::flush_all(&top).map_err(|error| Error::unwritable(&copy, error))?;
    }
    Ok(copy)
}

fn write_files(skill: &Snapshot, folder: &Path) -> std::io::Result<()> {
    for (path, file) in skill.files() {
        let path = folder.join(&**path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        let mode = if file.bytes().starts_with(b"#!") { 0o755 } else { 0o644 };
        let mut written = OpenOptions::new().write(true).create_new(true).mode(mode).open(&path)?;
        written.write_all(file.bytes())?;
        system::flush_one_of_many(&written)?;
    }
    Ok(())
}
