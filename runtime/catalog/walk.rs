//! Finding the skill folders below a root, without reading any of them.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use crate::{
    Cause, Error, Remedy,
    base::disk,
    bundle::{SKILL_FILES, is_left_out},
};

const MAX_DEPTH: usize = 16;
const MAX_ENTRIES: usize = 200_000;
const CODEX_BUILT_IN: &str = ".system";

#[derive(Default)]
pub(crate) struct Found {
    pub skills: Vec<PathBuf>,
    /// Links that may stand for a skill or a folder of skills.
    pub links: Vec<PathBuf>,
    pub faults: Vec<(PathBuf, Error)>,
    /// The folders that were listed.
    pub folders: Vec<PathBuf>,
    entries: usize,
    passed_over: Option<PathBuf>,
    looks_below_top: bool,
    is_for_review: bool,
}

/// `root` is resolved.
pub(crate) fn walk(root: &Path) -> Found {
    let mut found = Found::default();
    found.visit(root, 0);
    found
}

/// As [`walk`], without the skills that come with an agent, which are for it alone.
pub(crate) fn walk_agents_root(root: &Path) -> Found {
    let mut found = Found { passed_over: Some(root.join(CODEX_BUILT_IN)), ..Found::default() };
    found.visit(root, 0);
    found
}

/// As [`walk`], for a folder to install from. That it is a skill itself does not hide those below it.
#[cfg(feature = "install")]
pub(crate) fn walk_source(root: &Path) -> Found {
    let mut found = Found { looks_below_top: true, ..Found::default() };
    found.visit(root, 0);
    // The links in a skill are its own fault.
    if found.skills.first().is_some_and(|first| first == root) {
        found.links.clear();
    }
    found
}

/// As [`walk`], with all that some agent would load: in a folder of skills, no name is left out.
#[cfg(feature = "cli")]
pub(crate) fn walk_for_review(root: &Path) -> Found {
    let mut found = Found { is_for_review: true, ..Found::default() };
    found.visit(root, 0);
    found
}

impl Found {
    fn visit(&mut self, folder: &Path, depth: usize) {
        if self.passed_over.as_deref() == Some(folder) {
            return;
        }
        let listing = disk::open_dir(folder).map_err(std::io::Error::from).and_then(|dir| Ok((self.list(&dir)?, dir)));
        let (mut entries, dir) = match listing {
            Ok(listing) => listing,
            Err(error) => return self.faults.push((folder.into(), Error::unreadable(folder, error))),
        };
        // Where letter case does not count, an agent finds `SKILL.Md` too.
        let is_skill_file = |name: &std::ffi::OsStr| {
            SKILL_FILES.iter().any(|file| name == *file || (self.is_for_review && name.eq_ignore_ascii_case(file)))
        };
        if entries.iter().any(|(name, _)| is_skill_file(name)) {
            self.skills.push(folder.into());
            if depth > 0 || !self.looks_below_top {
                return;
            }
        }
        if self.entries > MAX_ENTRIES || depth == MAX_DEPTH {
            let message = format!(
                "{} was not searched: discovery stops at {MAX_DEPTH} levels or {MAX_ENTRIES} entries",
                folder.display()
            );
            let error = Error::limit(Cause::TooLarge, message).remedy(Remedy::LoadSkills { folder: None }, |how| {
                format!("name the folder that holds the skills with {how}")
            });
            return self.faults.push((folder.into(), error));
        }
        self.folders.push(folder.into());
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let leaves_out = !(self.is_for_review && folder.iter().any(|name| name == "skills"));
        for (name, kind) in entries {
            let path = folder.join(&name);
            let left_out = || leaves_out && is_left_out(&name.to_string_lossy());
            if kind.is_symlink() {
                if !left_out() && !path.is_file() {
                    self.links.push(path);
                }
            } else if kind.is_dir() {
                // One look settles it for nearly every skill, where listing the folder takes four system calls.
                let skill_file = Path::new(&name).join(SKILL_FILES[0]);
                if rustix::fs::statat(&dir, &skill_file, rustix::fs::AtFlags::SYMLINK_NOFOLLOW).is_ok() {
                    self.skills.push(path);
                } else if !left_out() && self.entries <= MAX_ENTRIES {
                    self.visit(&path, depth + 1);
                }
            }
        }
    }

    fn list(&mut self, dir: &Dir) -> std::io::Result<Vec<(std::ffi::OsString, cap_std::fs::FileType)>> {
        let entries = dir
            .entries()?
            .take(MAX_ENTRIES + 1)
            .map(|entry| entry.and_then(|entry| Ok((entry.file_name(), disk::entry_type(&entry)?))));
        let entries = entries.collect::<std::io::Result<Vec<_>>>()?;
        self.entries += entries.len();
        Ok(entries)
    }
}
