//! Looking at a path, and listing it.

use std::collections::BTreeMap;

use rustix::{
    fs::{AtFlags, FileType, OFlags},
    io::Errno,
};

use crate::{
    Access, Call, Snapshot,
    broker::files::{
        FileError, FileKind, FileResult, Files, Stat, links::DEAD_END, locate::Site, open_file::one_handle,
        permit::Permit, stat,
    },
    policy::{Act, GuestPath, Refusal},
    tools::Charge,
};

pub(crate) struct Listed {
    pub name: String,
    pub kind: FileKind,
    pub inode: u64,
}

pub(crate) type Entries = Box<dyn Iterator<Item = FileResult<Listed>> + Send>;

pub(crate) struct Listing {
    pub entries: Entries,
    _handle: Charge,
}

impl Files {
    /// The path that `relative` names from a folder.
    pub fn resolve(&mut self, folder: &str, relative: &str) -> FileResult<GuestPath> {
        let path = GuestPath::join(folder, relative)?;
        // `..` is worked out by spelling, which is right only if it follows a real folder.
        for (at, _) in relative.match_indices("/..") {
            let (before, after) = (&relative[..at], &relative[at + "/..".len()..]);
            if after.is_empty() || after.starts_with('/') {
                let passed = GuestPath { must_be_folder: true, ..GuestPath::join(folder, before)? };
                if self.may_read(&passed.text) {
                    self.stat(&passed, true)?;
                }
            }
        }
        Ok(path)
    }

    /// With `follow`, a link is refused, since none is followed.
    pub fn stat(&mut self, path: &GuestPath, follow: bool) -> FileResult<Stat> {
        let site = match self.look(&path.text, Access::Read)? {
            Ok(site) => site,
            Err(refusal) => match self.listed_only(&path.text) {
                Some(permit) => Site::Disk(permit),
                None => return Err(FileError::refused(&self.call, refusal, Act::new("read", &path.text))),
            },
        };
        let stat = match site {
            Site::Disk(permit) if follow || path.must_be_folder => {
                let stat = permit.parent(&self.call)?.stat()?;
                if stat.kind == FileKind::Link {
                    return Err(permit.refuse_link(&self.call));
                }
                stat
            }
            site => self.stat_of(site, &path.text)?,
        };
        if path.must_be_folder && stat.kind != FileKind::Folder { Err(Errno::NOTDIR.into()) } else { Ok(stat) }
    }

    pub(super) fn stat_of(&self, site: Site<'_>, path: &str) -> FileResult<Stat> {
        match site {
            Site::Ancestor => Ok(Stat::of_folder(path)),
            Site::Bundle(skill, rest) => bundled(&skill, rest),
            Site::MadeUp(content) => Ok(Stat::of_bundled(path, &content)),
            Site::Disk(permit) => {
                let mut stat = permit.parent(&self.call)?.stat()?;
                if permit.scratch && stat.kind == FileKind::Link {
                    stat.size = stat.size.saturating_sub(DEAD_END.len() as u64);
                }
                Ok(stat)
            }
        }
    }

    /// Of the file system that holds a path, or else of the one that holds the private folders.
    pub fn space(&mut self, path: &str) -> FileResult<rustix::fs::StatVfs> {
        Ok(match self.locate(path, Access::Read)? {
            Site::Disk(permit) => rustix::fs::fstatvfs(&permit.parent(&self.call)?.folder)?,
            _ => rustix::fs::statvfs(&self.call.caller().home.cache)?,
        })
    }

    pub fn list(&mut self, path: &str) -> FileResult<Listing> {
        let _handle = one_handle(&self.call)?;
        Ok(Listing { entries: self.entries(path)?, _handle })
    }

    /// Open a folder for a kernel, which asks for its `entries` later or never.
    pub fn hold_folder(&mut self, path: &str) -> FileResult<Charge> {
        self.locate(path, Access::Read)?;
        one_handle(&self.call)
    }

    pub fn entries(&mut self, path: &str) -> FileResult<Entries> {
        Ok(match self.locate(path, Access::Read)? {
            Site::MadeUp(_) => return Err(Errno::NOTDIR.into()),
            Site::Disk(permit) if permit.scratch && !self.names_leading_down(path).is_empty() => {
                let own = list_on_disk(&self.call, &permit)?.flatten().map(|entry| entry.name);
                let names = own.chain(self.names_leading_down(path).into_iter().map(String::from)).collect();
                self.described(path, names)
            }
            Site::Disk(permit) if path != "/tmp" && !self.is_home(path) => list_on_disk(&self.call, &permit)?,
            Site::Bundle(skill, rest) => {
                let names = skill.below(rest).filter_map(|below| below.split('/').next());
                self.described(path, names.map(String::from).collect())
            }
            Site::Disk(_) | Site::Ancestor => {
                let names = self.names_in_ancestor(path)?;
                self.described(path, names)
            }
        })
    }

    fn names_in_ancestor(&mut self, path: &str) -> FileResult<Vec<String>> {
        let mut names: Vec<_> = self.names_leading_down(path).into_iter().map(String::from).collect();
        let mut folders = Vec::new();
        match Permit::granted(&self.call, path, Access::Read) {
            Ok(permit) => folders.push(permit),
            Err(_) if path == "/" || self.is_whole_in_native_cell(path) => {}
            // A scan must not take the part that it sees, or an empty list, for the whole.
            Err(refusal) if names.is_empty() && path != "/tmp" && !self.is_home(path) => {
                return Err(FileError::refused(&self.call, refusal, Act::new("read", path)));
            }
            Err(refusal) => drop(self.call.refuse(refusal, Act::new(Act::LIST_IN_PART, path))),
        }
        if let Some(scratch) = self.inherited.scratch.if_made().filter(|_| path == "/tmp") {
            folders.push(Permit::in_scratch(scratch.tmp.clone()));
        }
        if self.is_home(path) {
            folders.extend(self.private_side_of_home()?);
        }
        for folder in folders {
            names.extend(list_on_disk(&self.call, &folder)?.flatten().map(|entry| entry.name));
        }
        Ok(names)
    }

    fn described(&mut self, folder: &str, names: Vec<String>) -> Entries {
        let mut entries = BTreeMap::new();
        for name in names {
            let Ok(path) = GuestPath::join(folder, &name) else { continue };
            // Looking at `/scratch` would make it.
            let stat = if path.text == "/scratch" { Ok(Stat::of_folder(&path.text)) } else { self.stat(&path, false) };
            entries.extend(stat.map(|stat| (name, stat)));
        }
        Box::new(entries.into_iter().map(|(name, stat)| Ok(Listed { name, kind: stat.kind, inode: stat.inode })))
    }
}

pub(super) fn bundled(skill: &Snapshot, path: &str) -> FileResult<Stat> {
    match skill.file(path) {
        Some(file) => Ok(Stat::of_bundled(path, file.bytes())),
        None if skill.below(path).next().is_some() => Ok(Stat::of_folder(path)),
        None if path.match_indices('/').any(|(at, _)| skill.file(&path[..at]).is_some()) => Err(Errno::NOTDIR.into()),
        None => Err(Errno::NOENT.into()),
    }
}

fn list_on_disk(call: &Call, permit: &Permit) -> FileResult<Entries> {
    let handle = permit.open(call, OFlags::DIRECTORY)?;
    #[allow(clippy::unnecessary_cast, reason = "its type differs between platforms")]
    let device = rustix::fs::fstat(&handle)?.st_dev as u64;
    let (mut folder, call, path) = (rustix::fs::Dir::new(handle)?, call.clone(), permit.real().to_owned());
    let mut next = move || -> FileResult<Option<Listed>> {
        let is_dots = |entry: &rustix::fs::DirEntry| matches!(entry.file_name().to_bytes(), b"." | b"..");
        let Some(entry) = folder.find(|entry| !entry.as_ref().is_ok_and(is_dots)).transpose()? else { return Ok(None) };
        let kind = match entry.file_type() {
            // Some file systems do not give it with the listing.
            FileType::Unknown => {
                let stat = rustix::fs::statat(folder.fd()?, entry.file_name(), AtFlags::SYMLINK_NOFOLLOW)?;
                FileType::from_raw_mode(stat.st_mode)
            }
            kind => kind,
        };
        let name = entry.file_name().to_string_lossy();
        if entry.file_name().to_str().is_err() {
            let refusal = Refusal::never("its name is not UTF-8, so it is listed under another").instead("rename it");
            call.refuse(refusal, Act::new("open", &format!("{path}/{name}")));
        }
        Ok(Some(Listed { name: name.into(), kind: kind.into(), inode: stat::inode(device, entry.ino()) }))
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}
