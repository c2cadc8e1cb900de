//! Making, removing and renaming a path.

use std::{io, os::fd::AsFd};

use cap_std::fs::Dir;
use rustix::{
    fs::{AtFlags, Mode, OFlags},
    io::Errno,
};

use crate::{
    Call,
    base::disk,
    broker::files::{FileError, FileKind, FileResult, Files, permit::Permit},
    policy::{Act, GuestPath, Refusal},
    terms::reserved,
    tools::Quantity,
};

impl Files {
    /// `mode` is before the umask.
    pub fn make_folder(&mut self, path: &GuestPath, mode: u32) -> FileResult<()> {
        // `mkdir -p` makes every folder on the way. That one exists is no refusal.
        let name_alone = GuestPath { must_be_folder: false, ..path.clone() };
        if self.may_read(&path.text) && self.stat(&name_alone, false).is_ok() {
            return Err(Errno::EXIST.into());
        }
        let permit = self.writable(&path.text)?;
        let parent = permit.parent(&self.call)?;
        let mode = self.new_mode(mode, FileKind::Folder, &permit)?;
        self.call.spend(Quantity::Files, 1)?;
        let make = || -> io::Result<()> {
            rustix::fs::mkdirat(&parent.folder, parent.name, Mode::from_raw_mode(mode as _))?;
            if self.inherited.umask.is_some() {
                let inherited = rustix::fs::statat(&parent.folder, parent.name, AtFlags::SYMLINK_NOFOLLOW)?.st_mode;
                let shares_group = Mode::from_raw_mode(inherited).contains(Mode::SGID);
                disk::set_mode(parent.folder.as_fd(), parent.name, if shares_group { mode | 0o2000 } else { mode })?;
            }
            Ok(())
        };
        if permit.scratch {
            return Ok(make()?);
        }
        self.inherited.writes.change(&permit, |journal, _| journal.make_folder(&parent.entry(), make))
    }

    pub fn remove(&mut self, path: &GuestPath, kind: FileKind) -> FileResult<()> {
        // Git tries to remove the folder around its temporary files, and counts on this answer.
        if kind == FileKind::Folder
            && reserved::is_repository(&path.text)
            && self.may_read(&format!("{}/HEAD", path.text))
            && self.entries(&path.text)?.next().is_some()
        {
            return Err(Errno::NOTEMPTY.into());
        }
        let permit = self.removable(&path.text, "remove")?;
        if path.must_be_folder && kind != FileKind::Folder {
            return Err(self.stat(path, false).err().unwrap_or(Errno::ISDIR.into()));
        }
        let parent = permit.parent(&self.call)?;
        let flags = if kind == FileKind::Folder { AtFlags::REMOVEDIR } else { AtFlags::empty() };
        let remove = || Ok(rustix::fs::unlinkat(&parent.folder, parent.name, flags)?);
        if permit.scratch {
            return Ok(remove()?);
        }
        self.inherited.writes.change(&permit, |journal, _| journal.remove(&parent.entry(), remove))
    }

    pub fn rename(&mut self, from: &GuestPath, to: &GuestPath) -> FileResult<()> {
        let (source, target) = (self.movable(&from.text, "rename")?, self.movable(&to.text, "rename onto")?);
        // Scratch takes any name. Guests answer this by copying, and so each name is checked.
        if source.scratch != target.scratch {
            return Err(Errno::XDEV.into());
        }
        let (old, new) = (source.parent(&self.call)?, target.parent(&self.call)?);
        let fixed = match old.stat()?.kind {
            FileKind::Folder => {
                let folder = disk::open_no_links(old.folder.as_fd(), old.name.as_ref(), OFlags::DIRECTORY)?;
                let levels = GuestPath::MAX_DEPTH.saturating_sub(to.text.matches('/').count());
                let names = if source.scratch { &[][..] } else { &[old.name, new.name] };
                fixed_in_place(&self.call, &folder.into(), names, levels)?
            }
            _ if from.must_be_folder || to.must_be_folder => return Err(Errno::NOTDIR.into()),
            FileKind::File => None,
            _ if source.scratch => None,
            FileKind::Link | FileKind::Special => Some("it is a link or a special file".into()),
        };
        if let Some(why) = fixed {
            return Err(FileError::refused(&self.call, Refusal::never(&why), Act::new("rename", &from.text)));
        }
        self.call.check_time()?;
        let rename = || Ok(rustix::fs::renameat(&old.folder, old.name, &new.folder, new.name)?);
        if source.scratch {
            return Ok(rename()?);
        }
        self.inherited.writes.change(&target, |journal, _| journal.rename(&old.entry(), &new.entry(), rename))
    }

    fn removable(&mut self, path: &str, verb: &'static str) -> FileResult<Permit> {
        if path == "/scratch" || (path == "/workshop" && self.in_workshop(path).is_some()) {
            return Err(FileError::refused(&self.call, Refusal::never("it is the cell's own"), Act::new(verb, path)));
        }
        self.writable(path)
    }

    /// Unlike a removal, which takes only an empty folder, a move takes all below it along.
    fn movable(&mut self, path: &str, verb: &'static str) -> FileResult<Permit> {
        let permit = self.removable(path, verb)?;
        if !permit.scratch {
            let checked = self.call.grant().check_move(permit.real());
            checked.map_err(|refusal| FileError::refused(&self.call, refusal, Act::new(verb, path)))?;
        }
        Ok(permit)
    }
}

/// Why a folder's content may not move: a relative link would lead elsewhere, and a reserved name would be renamed.
///
/// `names` are the folder's own, before and after the move. With none it is private, and only its depth counts.
fn fixed_in_place(call: &Call, folder: &Dir, names: &[&str], levels: usize) -> FileResult<Option<String>> {
    for entry in folder.entries()? {
        call.check_time()?;
        let entry = entry?;
        let (name, kind) = (entry.file_name(), disk::entry_type(&entry)?);
        let text = name.to_string_lossy();
        let levels = levels.checked_sub(1).ok_or(Errno::NAMETOOLONG)?;
        if (kind.is_symlink() && !names.is_empty())
            || names.iter().any(|folder| reserved::of_name(folder, &text).is_some())
        {
            return Ok(Some(format!("it holds `{text}`, which is a link or a reserved name")));
        }
        if kind.is_dir() {
            let below = disk::open_no_links(folder.as_fd(), name.as_ref(), OFlags::DIRECTORY)?;
            let own_name = [&*text];
            let names = if names.is_empty() { names } else { &own_name };
            if let Some(why) = fixed_in_place(call, &below.into(), names, levels)? {
                return Ok(Some(why));
            }
        }
    }
    Ok(None)
}
