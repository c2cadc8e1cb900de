use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use crate::{Cause, base::disk};

/// Each new file costs a look at all the others.
const MAX_FILES: u64 = 1000;

/// A folder that only its owner can write, of files that may be lost.
pub(crate) struct Cache {
    folder: PathBuf,
    /// Past this, the files that were written longest ago are deleted.
    max_bytes: u64,
}

impl Cache {
    pub fn new(folder: PathBuf, max_bytes: u64) -> Self {
        Self { folder, max_bytes }
    }

    pub fn get(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join(name);
        (is_ours(&self.folder) && is_ours(&path)).then_some(path)
    }

    /// None if it could not be kept, which only costs time.
    pub fn put(&self, name: &str, bytes: &[u8]) -> Option<PathBuf> {
        let kept = disk::make_private_dir(&self.folder).and_then(|()| match is_ours(&self.folder) {
            true => {
                self.make_room();
                // Not through a link that someone left while the folder was open to them.
                let _ = std::fs::remove_file(self.folder.join(name));
                disk::write_private(&self.folder.join(name), bytes)
            }
            false => Err(crate::Error::invalid(
                Cause::Cache,
                format!("{} is a link or open to other users; run `chmod 700` on it", self.folder.display()),
            )),
        });
        kept.inspect_err(|error| tracing::warn!("a file is not cached: {error}")).ok().and_then(|()| self.get(name))
    }

    fn make_room(&self) {
        let files = self.folder.read_dir().into_iter().flatten().flatten();
        let mut files: Vec<_> = files
            .filter_map(|file| file.metadata().ok().map(|about| (about.mtime(), about.len(), file.path())))
            .collect();
        files.sort_unstable_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (_, bytes, path) in files {
            total += bytes.max(self.max_bytes / MAX_FILES);
            if total > self.max_bytes {
                let _ = std::fs::remove_file(path);
            }
        }
    }
}

fn is_ours(path: &Path) -> bool {
    let owner = rustix::process::geteuid().as_raw();
    path.symlink_metadata().is_ok_and(|about| !about.is_symlink() && about.uid() == owner && about.mode() & 0o022 == 0)
}
