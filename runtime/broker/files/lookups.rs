//! Looking at a path, and listing it.

use std::collections::BTreeMap;

use rustix::{
    fs::{AtFlags, FileType, OFlags},
    io::Errno,
};

use crate::{
    Access, Call, Snapshot,
    broker::files::{
        FileError, FileKind, FileResult, Files, Stat, locate::Site, open_file::one_handle, permit::Permit, stat,
    },
    policy::{Act, GuestPath, Refusal},
    tools::Charge,
};

pub(crate) struct Listed {
    pub name: String,
    pub kind: FileKind,
    pub inode: u64,
}

type Entries = Box<dyn Iterator<Item = FileResult<Listed>> + Send>;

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
            Site::Ancestor => Stat::of_folder(&path.text),
            Site::Bundle(skill, rest) => bundled(&skill, rest)?,
            Site::Disk(permit) => {
                let stat = permit.parent(&self.call)?.stat()?;
                if stat.kind == FileKind::Link && (follow || path.must_be_folder) {
                    return Err(permit.refuse_link(&self.call));
                }
                stat
            }
        };
        if path.must_be_folder && stat.kind != FileKind::Folder { Err(Errno::NOTDIR.into()) } else { Ok(stat) }
    }

    pub fn read_link(&mut self, path: &GuestPath) -> FileResult<String> {
        if self.stat(path, false)?.kind != FileKind::Link {
            return Err(Errno::INVAL.into());
        }
        let Site::Disk(permit) = self.locate(&path.text, Access::Read)? else { return Err(Errno::INVAL.into()) };
        let parent = permit.parent(&self.call)?;
        Ok(rustix::fs::readlinkat(&parent.folder, parent.name, [])?.into_string().map_err(|_| Errno::ILSEQ)?)
    }

    pub fn list(&mut self, path: &str) -> FileResult<Listing> {
        let _handle = one_handle(&self.call)?;
        let entries = match self.locate(path, Access::Read)? {
            Site::Disk(permit) if path != "/tmp" => list_on_disk(&self.call, &permit)?,
            Site::Bundle(skill, rest) => {
                let names = skill.below(rest).filter_map(|below| below.split('/').next());
                self.described(path, names.map(String::from).collect())
            }
            Site::Disk(_) | Site::Ancestor => {
                let names = self.names_in_ancestor(path)?;
                self.described(path, names)
            }
        };
        Ok(Listing { entries, _handle })
    }

    fn names_in_ancestor(&mut self, path: &str) -> FileResult<Vec<String>> {
        let mut names: Vec<_> = self.names_leading_down(path).into_iter().map(String::from).collect();
        let mut folders = Vec::new();
        match Permit::granted(&self.call, path, Access::Read) {
            Ok(permit) => folders.push(permit),
            Err(_) if path == "/" => {}
            // A scan must not take the part that it sees, or an empty list, for the whole.
            Err(refusal) if names.is_empty() && path != "/tmp" => {
                return Err(FileError::refused(&self.call, refusal, Act::new("read", path)));
            }
            Err(refusal) => drop(self.call.refuse(refusal, Act::new("list all of", path))),
        }
        if let Some(scratch) = self.inherited.scratch.if_made().filter(|_| path == "/tmp") {
            folders.push(Permit::in_scratch(scratch.tmp.clone()));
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
