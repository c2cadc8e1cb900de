//! Which lock files use which bundles. Several configuration folders can share one store, so a bundle that this
//! lock file does not name may be another's.

use std::{
    collections::HashSet,
    fs::{self, File},
    path::PathBuf,
};

use crate::{
    Digest, Home, Result,
    base::{disk, staging::Staging},
};

/// The bundles that one lock file names, or that an install under it has begun to write.
pub(super) struct Claims {
    bundles: PathBuf,
    folder: PathBuf,
    own_file: PathBuf,
    own: HashSet<Digest>,
    _turn: File,
}

impl Claims {
    /// `named` are those in the lock file now.
    pub fn open(home: &Home, named: HashSet<Digest>) -> Result<Self> {
        let folder = home.store.join("claims");
        let _turn = disk::lock_dir(&folder)?;
        let own_file = folder.join(Digest::of(disk::resolve(&home.config).as_os_str().as_encoded_bytes()).hex());
        let own = &read(&own_file)? | &named;
        Ok(Self { bundles: home.bundles(), folder, own_file, own, _turn })
    }

    /// Before the bundles are written, so that what a killed install leaves is cleared away by the next.
    pub fn add(&mut self, digests: impl IntoIterator<Item = Digest>) -> Result<()> {
        self.own.extend(digests);
        self.save()
    }

    /// Give up all other claims, and delete those bundles unless another lock file has them. What fails only takes room.
    pub fn keep_only(mut self, named: HashSet<Digest>) {
        let Ok(others) = self.others() else { return };
        for digest in self.own.iter().filter(|digest| !named.contains(digest) && !others.contains(digest)) {
            let _ = fs::remove_dir_all(self.bundles.join(digest.hex()));
        }
        // It clears away the folders of installs that were killed.
        let _ = Staging::within(&self.bundles);
        self.own = named;
        let _ = self.save();
    }

    fn others(&self) -> Result<HashSet<Digest>> {
        let files = self.folder.read_dir().map_err(|error| crate::Error::unreadable(&self.folder, error))?.flatten();
        let mut digests = HashSet::new();
        for file in files.map(|entry| entry.path()).filter(|file| *file != self.own_file) {
            // It is our turn, so a temporary file is a killed process's.
            if file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                let _ = fs::remove_file(&file);
            } else {
                digests.extend(read(&file)?);
            }
        }
        Ok(digests)
    }

    fn save(&self) -> Result<()> {
        let lines: String = self.own.iter().map(|digest| format!("{digest}\n")).collect();
        disk::write_private(&self.own_file, lines.as_bytes())
    }
}

fn read(file: &std::path::Path) -> Result<HashSet<Digest>> {
    let bytes = disk::read_optional(file)?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).lines().filter_map(|line| line.parse().ok()).collect())
}
