//! A file that several sets have is on the disk once.

use std::{
    fs, io,
    os::unix::fs::{MetadataExt, symlink},
    path::Path,
};

use crate::{Digest, Error, Result, base::disk, broker::files::DEAD_END};

/// Make each file below `set` a hard link to the one in `files` that has its content.
pub(super) fn share(set: &Path, files: &Path) -> Result<()> {
    disk::make_private_dir(files)?;
    let mut folders = vec![set.to_owned()];
    while let Some(folder) = folders.pop() {
        let entries = folder.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        for entry in entries.map_err(|error| Error::unreadable(&folder, error))? {
            let path = entry.path();
            let done = entry.metadata().and_then(|about| match about.file_type() {
                kind if kind.is_dir() => {
                    folders.push(path.clone());
                    Ok(())
                }
                kind if kind.is_file() => share_file(&path, about.mode(), files),
                kind if kind.is_symlink() => revive_link(&path),
                _ => fs::remove_file(&path),
            });
            done.map_err(|error| Error::unwritable(&path, error))?;
        }
    }
    Ok(())
}

fn share_file(path: &Path, mode: u32, files: &Path) -> io::Result<()> {
    let shared = files.join(format!("{}-{:o}", Digest::of(fs::read(path)?).hex(), mode & 0o777));
    let spare = files.join("spare");
    // A file system may take no more links to one file, or none at all. Then the set keeps its own copy.
    if fs::hard_link(path, &shared).is_err() && fs::hard_link(&shared, &spare).is_ok() {
        fs::rename(&spare, path)?;
    }
    let _ = fs::remove_file(spare);
    Ok(())
}

/// One that an install script made in its cell.
fn revive_link(path: &Path) -> io::Result<()> {
    match path.read_link()?.to_str().and_then(|target| target.strip_prefix(DEAD_END)) {
        Some(target) => fs::remove_file(path).and_then(|()| symlink(target, path)),
        None => Ok(()),
    }
}
