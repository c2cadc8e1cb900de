//! Where a bundle's bytes come from: a folder on disk, or this binary.

use std::{
    borrow::Cow,
    os::fd::AsFd,
    path::{Path, PathBuf},
};

use cap_std::fs::Dir;
use rustix::fs::{CWD, OFlags};

use crate::{
    Cause, Error, Remedy, Result, SkillFile, Snapshot,
    base::{
        disk::{self, Unread},
        embedded,
    },
    bundle::{Collector, Interface, codex, manifest::Manifest, skill_file},
};

pub(crate) static BUNDLED: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/skills");

/// The spellings that a file system which ignores case lets people save.
pub(crate) const SKILL_FILES: [&str; 4] = ["SKILL.md", "skill.md", "Skill.md", "SKILL.MD"];

#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// A resolved path.
    Disk(PathBuf),
    Bundled(&'static include_dir::Dir<'static>),
    /// In a repository or an archive that is being installed from. Only its snapshot has its bytes.
    Fetched {
        place: String,
        /// Empty if its author did not name the folder.
        folder: String,
    },
}

impl Source {
    pub fn on_disk(&self) -> Option<&Path> {
        match self {
            Self::Disk(path) => Some(path),
            _ => None,
        }
    }

    pub fn folder_name(&self) -> Cow<'_, str> {
        let path = match self {
            Self::Disk(path) => path,
            Self::Bundled(dir) => dir.path(),
            Self::Fetched { folder, .. } => return folder.into(),
        };
        path.file_name().unwrap_or_default().to_string_lossy()
    }

    /// The bundle, or a file in it, as messages name it.
    pub fn place(&self, file: &str) -> String {
        let slash = if file.is_empty() { "" } else { "/" };
        match self {
            Self::Disk(path) => format!("{}{slash}{file}", path.display()),
            Self::Fetched { place, .. } => format!("{place}{slash}{file}"),
            Self::Bundled(dir) => format!("bundled:{}{slash}{file}", dir.path().display()),
        }
    }

    /// `SKILL.md` with Codex's mark, once `check` has accepted each file's name and bytes.
    pub fn skill_file(&self, check: impl Fn(&str, &[u8]) -> Result<()>) -> Result<SkillFile> {
        for name in SKILL_FILES {
            if let Some(bytes) = self.read(name, skill_file::MAX_BYTES)? {
                check(name, &bytes)?;
                let mut skill = self.parse(name, &bytes)?;
                // Whatever else is wrong with this file shows when the whole bundle is read.
                if let Ok(Some(bytes)) = self.read(codex::FILE, codex::MAX_BYTES as u64) {
                    check(codex::FILE, &bytes)?;
                    codex::apply(&bytes, &mut skill);
                }
                return Ok(skill);
            }
        }
        Err(no_skill_file(self))
    }

    /// This bundle's `SKILL.md`, which has this name.
    pub fn parse(&self, name: &str, bytes: &[u8]) -> Result<SkillFile> {
        let folder = self.folder_name();
        let is_named = !(folder.is_empty() && matches!(self, Self::Fetched { .. }));
        SkillFile::parse_in(bytes, is_named.then_some(&folder)).map_err(|error| {
            // Renaming onto a folder that exists would move this one into it.
            let is_about_name = matches!(error.cause, Cause::Name | Cause::NameMismatch);
            match self.mended_name_if_taken().filter(|_| is_about_name) {
                Some(taken) => error.hint(format!(
                    "`{taken}` beside it has the mended name: delete one, or rename the folder to `{taken}-2` and \
                     write `name: {taken}-2`"
                )),
                None => error,
            }
            .at(self.place(name))
        })
    }

    fn mended_name_if_taken(&self) -> Option<crate::SkillName> {
        let mended = crate::SkillName::nearest(&self.folder_name()).filter(|name| **name != *self.folder_name())?;
        self.on_disk()?.with_file_name(&*mended).exists().then_some(mended)
    }

    /// The manifest and the tool list alone.
    pub fn interface(&self) -> Result<Interface> {
        Interface::read(|name| self.read(name, Interface::MAX_BYTES), |name| self.has(name), |name| self.place(name))
    }

    /// The manifest alone, for when the rest is yet to be built.
    pub fn manifest(&self) -> Result<Manifest> {
        let bytes = self.read(Interface::MANIFEST, Interface::MAX_BYTES)?.unwrap_or_default();
        Manifest::parse(&bytes).map_err(|error| error.at(self.place(Interface::MANIFEST)))
    }

    pub fn has(&self, name: &str) -> bool {
        match self {
            Self::Disk(path) => path.join(name).symlink_metadata().is_ok(),
            Self::Fetched { .. } => false,
            Self::Bundled(dir) => dir.contains(dir.path().join(name)),
        }
    }

    pub fn read(&self, name: &str, limit: u64) -> Result<Option<Cow<'static, [u8]>>> {
        match self {
            Self::Fetched { .. } => Ok(None),
            Self::Bundled(dir) => Ok(dir.get_file(dir.path().join(name)).map(|file| file.contents().into())),
            Self::Disk(folder) => {
                let path = folder.join(name);
                match disk::read_regular(CWD, &path, limit) {
                    Ok(bytes) => Ok(Some(bytes.into())),
                    Err(Unread::Missing) => Ok(None),
                    Err(Unread::TooLarge) => Err(skill_file::too_large().at(path.display())),
                    Err(other) => Err(unread(&path, other)),
                }
            }
        }
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        self.collect()?.finish(self.clone())
    }

    /// Every file, within the bundle limits, with nothing parsed yet.
    pub fn collect(&self) -> Result<Collector> {
        let mut collector = Collector::new(self.place(""));
        match self {
            Self::Fetched { .. } => {}
            Self::Bundled(dir) => {
                for (path, bytes) in embedded::files(dir) {
                    if let Some(path) = collector.admit(&path.to_string_lossy())? {
                        collector.add(path, bytes.into())?;
                    }
                }
            }
            Self::Disk(path) => {
                let dir = disk::open_dir(path).map_err(|errno| unopened(path, errno))?;
                collect_folder(&dir, path, "", &mut collector)?;
            }
        }
        Ok(collector)
    }
}

fn collect_folder(dir: &Dir, shown: &Path, prefix: &str, collector: &mut Collector) -> Result<()> {
    for entry in dir.entries().map_err(|error| Error::unreadable(shown, error))? {
        let entry = entry.map_err(|error| Error::unreadable(shown, error))?;
        let (name, shown) = (entry.file_name(), shown.join(entry.file_name()));
        let Some(text) = name.to_str() else {
            return Err(Error::invalid(Cause::Path, "the name is not valid utf-8")
                .at(shown.display())
                .hint("rename it"));
        };
        let Some(path) = collector.admit(&format!("{prefix}{text}"))? else { continue };
        // The type only chooses how to open it. The open refuses whatever has been swapped in since.
        let kind = disk::entry_type(&entry).map_err(|error| Error::unreadable(&shown, error))?;
        if kind.is_dir() {
            let below = disk::open_no_links(dir.as_fd(), name.as_ref(), OFlags::DIRECTORY);
            let below = Dir::from(below.map_err(|errno| unopened(&shown, errno))?);
            collect_folder(&below, &shown, &format!("{path}/"), collector)?;
        } else if kind.is_file() || kind.is_symlink() {
            match disk::read_regular(dir.as_fd(), name.as_ref(), collector.room()) {
                Ok(bytes) => collector.add(path, bytes.into())?,
                Err(Unread::TooLarge) => return Err(collector.too_many_bytes()),
                Err(other) => return Err(unread(&shown, other)),
            }
        } else {
            return Err(unread(&shown, Unread::Special));
        }
    }
    Ok(())
}

fn unopened(path: &Path, errno: rustix::io::Errno) -> Error {
    if errno == rustix::io::Errno::LOOP { link_error(path) } else { Error::unreadable(path, errno) }
}

fn unread(path: &Path, why: Unread) -> Error {
    match why {
        Unread::Link => link_error(path),
        Unread::Io(error) => Error::unreadable(path, error),
        Unread::Missing | Unread::TooLarge => {
            Error::unreadable(path, std::io::Error::other("it changed while being read"))
        }
        Unread::Special => {
            Error::invalid(Cause::SpecialFile, format!("{} is not a regular file", path.display())).hint("delete it")
        }
    }
}

pub(super) fn no_skill_file(source: &Source) -> Error {
    Error::invalid(Cause::NoSkillFile, format!("{} has no SKILL.md", source.place("")))
        .remedy(Remedy::NewSkill, |how| format!("make a skill with {how}"))
}

/// The refusal of a path of which some part is a symlink.
pub(crate) fn link_error(path: &Path) -> Error {
    let (link, target) = path.ancestors().find_map(|at| Some((at, at.read_link().ok()?))).unwrap_or((path, "?".into()));
    let message = format!("{} is a symlink to {}, and none is followed", link.display(), target.display());
    let error = Error::invalid(Cause::Symlink, message);
    match link.canonicalize() {
        Err(_) => error.hint("it leads nowhere: delete it"),
        Ok(real) if SKILL_FILES.iter().any(|name| real.join(name).exists()) => {
            let load = Remedy::LoadSkills { folder: Some(real.to_string_lossy().into()) };
            error.remedy(load, |how| format!("put a copy in its place, or load the real folder with {how}"))
        }
        Ok(_) => error.hint("put a copy of its target in its place"),
    }
}
