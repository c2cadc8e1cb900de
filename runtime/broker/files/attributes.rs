//! Modes, the umask and times.

use std::{io, os::fd::AsFd, sync::LazyLock};

use rustix::fs::{AtFlags, Mode, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};

use crate::{
    Access,
    base::disk,
    broker::files::{
        FileError, FileKind, FileResult, Files, OpenFile,
        locate::Site,
        permit::{Parent, Permit},
    },
    policy::{Act, GuestPath, Refusal},
};

#[derive(Clone, Copy)]
pub(crate) enum NewTime {
    Unchanged,
    Now,
    At(Timespec),
}

impl Files {
    pub fn set_times(&mut self, path: &GuestPath, accessed: NewTime, modified: NewTime) -> FileResult<()> {
        let timespec = |time| match time {
            NewTime::Unchanged => Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
            NewTime::Now => Timespec { tv_sec: 0, tv_nsec: UTIME_NOW },
            NewTime::At(time) => time,
        };
        let times = Timestamps { last_access: timespec(accessed), last_modification: timespec(modified) };
        let (permit, _) = self.with_attributes(path)?;
        self.set_attributes(&permit, |parent| {
            Ok(rustix::fs::utimensat(&parent.folder, parent.name, &times, AtFlags::SYMLINK_NOFOLLOW)?)
        })
    }

    pub fn set_mode(&mut self, path: &GuestPath, mode: u32) -> FileResult<()> {
        let (permit, kind) = self.with_attributes(path)?;
        let mode = self.checked_mode(mode, kind, &permit)?;
        self.set_attributes(&permit, |parent| Ok(disk::set_mode(parent.folder.as_fd(), parent.name, mode)?))
    }

    /// The path by which to change an open file's attributes, if it still leads to that file.
    pub fn path_of(&mut self, file: &OpenFile, opened_as: &str) -> FileResult<GuestPath> {
        let path = GuestPath { text: opened_as.into(), must_be_folder: false };
        let inode = file.stat()?.inode;
        if self.stat(&path, false).is_ok_and(|there| there.inode == inode) {
            return Ok(path);
        }
        let refusal = Refusal::never("it has been renamed or removed since it was opened").instead("use its new path");
        Err(FileError::refused(&self.call, refusal, Act::new("change the mode or times of", opened_as)))
    }

    /// Give the umask, and set a new one.
    pub fn umask(&mut self, new: Option<u32>) -> u32 {
        let old = self.inherited.umask.unwrap_or(*HOST_UMASK);
        self.inherited.umask = new.map(|mask| mask & 0o777).or(self.inherited.umask);
        old
    }

    /// Whether both the grant and the mode allow it. `wanted` has the bits of `access(2)`.
    pub fn allows(&mut self, path: &GuestPath, wanted: u32) -> bool {
        let (need, wanted) = (need_of(wanted), rustix::fs::Access::from_bits_truncate(wanted as _));
        let Ok(stat) = self.stat(path, true) else { return false };
        match self.locate(&path.text, need) {
            _ if wanted.is_empty() => true,
            Ok(Site::Disk(permit)) => permit.parent(&self.call).is_ok_and(|parent| {
                rustix::fs::accessat(&parent.folder, parent.name, wanted, AtFlags::empty()).is_ok()
            }),
            Ok(Site::Bundle(..) | Site::MadeUp(_) | Site::Ancestor) => {
                !wanted.contains(rustix::fs::Access::EXEC_OK) || stat.mode & 0o100 != 0
            }
            Err(_) => false,
        }
    }

    /// The mode to make something with. The host's own umask is left to the kernel.
    pub(super) fn new_mode(&self, mode: u32, kind: FileKind, permit: &Permit) -> FileResult<u32> {
        Ok(self.checked_mode(mode, kind, permit)? & !self.inherited.umask.unwrap_or(0))
    }

    fn checked_mode(&self, mode: u32, kind: FileKind, permit: &Permit) -> FileResult<u32> {
        if kind == FileKind::Folder || !Mode::from_raw_mode(mode as _).intersects(Mode::SUID | Mode::SGID) {
            return Ok(mode & 0o7777);
        }
        let refusal = Refusal::never("whoever ran it would act as you");
        Err(FileError::refused(&self.call, refusal, Act::new("set the user or group id bit of", permit.real())))
    }

    fn with_attributes(&mut self, path: &GuestPath) -> FileResult<(Permit, FileKind)> {
        let permit = self.writable(&path.text)?;
        match self.stat(path, !permit.scratch)?.kind {
            FileKind::Special if !permit.scratch => Err(permit.refuse_special(&self.call)),
            kind => Ok((permit, kind)),
        }
    }

    fn set_attributes(&self, permit: &Permit, set: impl FnOnce(&Parent<'_>) -> io::Result<()>) -> FileResult<()> {
        let parent = permit.parent(&self.call)?;
        if permit.scratch {
            return Ok(set(&parent)?);
        }
        self.inherited.writes.change(permit, |journal, _| journal.set_attributes(&parent.entry(), || set(&parent)))
    }
}

/// The system call that gives the umask also sets it, for every thread. So it is the last resort.
static HOST_UMASK: LazyLock<u32> = LazyLock::new(|| {
    crate::base::system::umask().unwrap_or_else(|| {
        let mask = rustix::process::umask(Mode::from_raw_mode(0o077));
        rustix::process::umask(mask);
        mask.as_raw_mode() as _
    })
});

/// What the grant must give for these bits of `access(2)`.
pub(super) fn need_of(wanted: u32) -> Access {
    let wanted = rustix::fs::Access::from_bits_truncate(wanted as _);
    if wanted.contains(rustix::fs::Access::WRITE_OK) { Access::Write } else { Access::Read }
}
