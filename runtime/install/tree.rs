//! The skills in a list of files, whether a commit's or an archive's.

use std::collections::BTreeSet;

use crate::{
    Cause, Error, Result, Snapshot,
    bundle::{Collector, SKILL_FILES, Source, is_left_out},
};

pub(super) struct Entry {
    pub path: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    File,
    Link,
    /// A submodule, a device or the like.
    Other,
}

pub(super) trait Tree {
    /// Sorted by path, with no entries for folders.
    fn entries(&self) -> &[Entry];
    /// None if it holds more than `limit` bytes.
    fn read(&mut self, index: usize, limit: u64) -> Result<Option<Vec<u8>>>;
    /// The one folder at its top, in which a desktop or a download button has wrapped what the author made.
    fn wrapper(&self) -> Option<&str> {
        None
    }
}

/// The folders that hold a skill's file.
pub(super) fn skill_folders(tree: &dyn Tree) -> BTreeSet<String> {
    let folder_of = |entry: &Entry| {
        let (folder, file) = entry.path.rsplit_once('/').unwrap_or(("", &entry.path));
        let litter = folder.split('/').any(|name| name == "__MACOSX" || (is_left_out(name) && name != "target"));
        (SKILL_FILES.contains(&file) && !litter).then(|| folder.to_owned())
    };
    tree.entries().iter().filter_map(folder_of).collect()
}

/// Whether it is a file there, or a folder.
pub(super) fn has(tree: &dyn Tree, path: &str) -> bool {
    tree.entries().iter().any(|entry| entry.path == path || inside(path, &entry.path).is_some())
}

pub(super) fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The bundle rules and limits apply as each file is read.
pub(super) fn snapshot(tree: &mut dyn Tree, source: &str, folder: &str) -> Result<Snapshot> {
    let place = if folder.is_empty() { source.into() } else { format!("{source}: {folder}") };
    let name = if tree.wrapper() == Some(folder) { "" } else { folder.rsplit('/').next().unwrap_or_default() };
    let mut collector = Collector::new(place.clone());
    let first = tree.entries().partition_point(|entry| !folder.is_empty() && entry.path < format!("{folder}/"));
    for index in first..tree.entries().len() {
        let Entry { path, kind } = &tree.entries()[index];
        let Some(path) = inside(folder, path) else { break };
        let Some(path) = (!path.starts_with("__MACOSX/")).then(|| collector.admit(path)).transpose()?.flatten() else {
            continue;
        };
        let (cause, what) = match kind {
            Kind::Link => (Cause::Symlink, "a symlink, and none is followed"),
            Kind::Other => (Cause::SpecialFile, "a submodule or a special file, and none is fetched"),
            Kind::File => {
                let bytes = tree.read(index, collector.room())?.ok_or_else(|| collector.too_many_bytes())?;
                collector.add(path, bytes.into())?;
                continue;
            }
        };
        return Err(Error::invalid(cause, format!("{place}/{path} is {what}"))
            .hint("its author can put a plain copy in its place"));
    }
    collector.finish(Source::Fetched { place, folder: name.into() })
}
