//! ZIP files, read in place. Nothing is unpacked by its own name, and no size in it is believed.

use std::{fs::File, io::Read, path::Path};

use zip::ZipArchive;

use crate::{
    BundlePath, Cause, Error, Result,
    install::tree::{Entry, Kind, Tree},
};

const MAX_ENTRIES: usize = 100_000;

pub(super) struct Archive {
    zip: ZipArchive<std::io::BufReader<File>>,
    entries: Vec<Entry>,
    /// Where each entry is in the file.
    places: Vec<usize>,
    name: String,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| Error::unreadable(path, error))?;
        let mut zip = ZipArchive::new(std::io::BufReader::new(file)).map_err(|error| broken(&name, error))?;
        if zip.len() > MAX_ENTRIES {
            return Err(Error::limit(Cause::TooLarge, format!("{name} is over the limit of {MAX_ENTRIES} entries")));
        }
        let mut all = Vec::new();
        for place in 0..zip.len() {
            let file = zip.by_index_raw(place).map_err(|error| broken(&name, error))?;
            // Windows PowerShell writes its own separators.
            let path = name_of(file.name(), file.name_raw()).replace('\\', "/");
            let kind = match file.unix_mode().map_or(0, |mode| mode & 0o170_000) {
                _ if path.ends_with('/') => continue,
                0 | 0o100_000 => Kind::File,
                0o120_000 => Kind::Link,
                _ => Kind::Other,
            };
            let path = path.strip_prefix("./").unwrap_or(&path).to_owned();
            if path.split('/').any(|part| matches!(part, "" | "." | "..")) {
                return Err(Error::invalid(Cause::Path, format!("`{path}` does not stay inside the archive")).at(name));
            }
            all.push((Entry { path, kind }, place));
        }
        all.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        let (entries, places) = all.into_iter().unzip();
        Ok(Self { zip, entries, places, name })
    }
}

/// The Finder writes UTF-8 without the flag that says so, and with accents apart from their letters.
fn name_of(by_flag: &str, bytes: &[u8]) -> String {
    match std::str::from_utf8(bytes) {
        Ok(name) if name != by_flag => icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(name).into(),
        _ => by_flag.into(),
    }
}

impl Tree for Archive {
    fn wrapper(&self) -> Option<&str> {
        let is_litter = |path: &&str| path.starts_with("__MACOSX/") || *path == ".DS_Store";
        let mut paths = self.entries.iter().map(|entry| &*entry.path).filter(|path| !is_litter(path));
        let (first, _) = paths.next()?.split_once('/')?;
        paths.all(|path| path.split_once('/').is_some_and(|(top, _)| top == first)).then_some(first)
    }

    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn read(&mut self, index: usize, limit: u64) -> Result<Option<Vec<u8>>> {
        let (file, mut bytes) =
            (self.zip.by_index(self.places[index]).map_err(|error| broken(&self.name, error))?, Vec::new());
        let fits = file.size() <= limit
            && file.take(limit + 1).read_to_end(&mut bytes).map_err(|error| broken(&self.name, error))? as u64 <= limit;
        Ok(fits.then_some(bytes))
    }
}

/// The regular files of an archive of at most 256 MiB.
pub(crate) fn read(path: &Path) -> Result<Vec<(BundlePath, Vec<u8>)>> {
    let (mut archive, mut room, mut files) = (Archive::open(path)?, 256 << 20, Vec::new());
    for index in 0..archive.entries.len() {
        if archive.entries[index].kind == Kind::File {
            let bytes = archive
                .read(index, room)?
                .ok_or_else(|| Error::limit(Cause::TooLarge, format!("{} unpacks to over 256 MiB", archive.name)))?;
            room -= bytes.len() as u64;
            files.push((archive.entries[index].path.parse().map_err(|why| Error::invalid(Cause::Path, why))?, bytes));
        }
    }
    Ok(files)
}

fn broken(name: &str, error: impl std::fmt::Display) -> Error {
    Error::invalid(Cause::Archive, format!("{name} is not a readable ZIP file: {error}"))
}
