//! The skills in a list of files, whether a commit's or an archive's.

use std::collections::BTreeSet;

use crate::{
    Cause, Error, Result, SkillFile, Snapshot,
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
}

/// The folders at or below `top` that hold a skill and lie in no other.
pub(super) fn skill_folders(tree: &dyn Tree, top: &str) -> Vec<String> {
    let folder_of = |entry: &Entry| {
        let (folder, file) = entry.path.rsplit_once('/').unwrap_or(("", &entry.path));
        let litter = folder.split('/').any(|name| name == "__MACOSX" || (is_left_out(name) && name != "target"));
        (SKILL_FILES.contains(&file) && !litter && inside(top, &entry.path).is_some()).then(|| folder.to_owned())
    };
    let all: BTreeSet<_> = tree.entries().iter().filter_map(folder_of).collect();
    let nested = |folder: &String| {
        !folder.is_empty() && (all.contains("") || folder.match_indices('/').any(|(at, _)| all.contains(&folder[..at])))
    };
    all.iter().filter(|folder| !nested(folder)).cloned().collect()
}

fn inside<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix('/') }
}

/// The bundle rules and limits apply as each file is read.
pub(super) fn snapshot(tree: &mut dyn Tree, source: &str, folder: &str) -> Result<Snapshot> {
    let place = if folder.is_empty() { source.into() } else { format!("{source}: {folder}") };
    let (mut collector, mut name) =
        (Collector::new(place.clone()), folder.rsplit('/').next().unwrap_or_default().to_owned());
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
                // A skill at the very top has no folder to be named after.
                if name.is_empty() && SKILL_FILES.contains(&&*path) {
                    name = SkillFile::parse(&bytes)
                        .map_err(|error| error.at(format_args!("{place}/{path}")))?
                        .metadata
                        .name
                        .to_string();
                }
                collector.add(path, bytes.into())?;
                continue;
            }
        };
        return Err(Error::invalid(cause, format!("{place}/{path} is {what}"))
            .hint("its author can put a plain copy in its place"));
    }
    collector.finish(Source::Fetched { place, folder: name })
}
