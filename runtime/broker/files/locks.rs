//! Locks that other programs see. Each belongs to an open file, so cells in one process exclude each other too.

use std::{fs::File, os::fd::AsFd, sync::atomic::Ordering::Relaxed};

use nix::libc;
use rustix::{fs::FlockOperation, io::Errno};

use crate::{
    Access,
    base::system,
    broker::files::{FileResult, OpenFile, open_file::one_handle},
    tools::Charge,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LockKind {
    Shared,
    Exclusive,
    Unlocked,
}

impl OpenFile {
    /// As `flock`, without waiting. A bundle's file is the cell's own copy, so any lock on it is free.
    pub fn lock(&self, kind: LockKind) -> FileResult<()> {
        let operation = match kind {
            LockKind::Shared => FlockOperation::NonBlockingLockShared,
            LockKind::Exclusive => FlockOperation::NonBlockingLockExclusive,
            LockKind::Unlocked => FlockOperation::NonBlockingUnlock,
        };
        let Some(disk) = self.on_disk() else { return Ok(()) };
        disk.was_locked.store(true, Relaxed);
        Ok(rustix::fs::flock(&disk.file, operation)?)
    }

    pub(super) fn unlock_all(&self) {
        if self.on_disk().is_some_and(|disk| disk.was_locked.load(Relaxed)) {
            let _ = self.lock(LockKind::Unlocked);
            let _ = self.lock_range(LockKind::Unlocked, 0, 0);
        }
    }

    /// As `fcntl`, without waiting. A length of 0 is to the end.
    pub fn lock_range(&self, kind: LockKind, start: u64, length: u64) -> FileResult<()> {
        let Some(disk) = self.on_disk() else { return Ok(()) };
        disk.was_locked.store(true, Relaxed);
        set_lock(&disk.file, LockRange { kind, start, length })
    }

    /// None for a file that is on no disk.
    pub fn new_lock_holder(&self) -> FileResult<Option<LockHolder>> {
        let Some(disk) = self.on_disk() else { return Ok(None) };
        let _handle = one_handle(self.call())?;
        let again = system::path_of(&disk.file);
        // The process may go on to lock through another descriptor, which writes.
        let may_write =
            disk.permit.scratch || self.call().grant().check_path(disk.permit.real(), Access::Write).is_ok();
        let for_writing = may_write.then(|| File::options().read(true).write(true).open(&again).ok()).flatten();
        let can_write = for_writing.is_some();
        Ok(Some(LockHolder { file: for_writing.map_or_else(|| File::open(&again), Ok)?, can_write, _handle }))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LockRange {
    pub kind: LockKind,
    pub start: u64,
    /// 0 is to the end.
    pub length: u64,
}

/// One process's locks on one file. They exclude those of the others that have the same open file, and go with this.
pub(crate) struct LockHolder {
    file: File,
    pub can_write: bool,
    _handle: Charge,
}

impl LockHolder {
    pub fn set(&self, range: LockRange) -> FileResult<()> {
        set_lock(&self.file, range)
    }

    /// A lock of another's that is in the way of this one.
    pub fn in_the_way_of(&self, range: LockRange) -> FileResult<Option<LockRange>> {
        let mut found = range.for_kernel()?;
        nix::fcntl::fcntl(self.file.as_fd(), system::get_lock(&mut found)).map_err(std::io::Error::from)?;
        #[allow(clippy::useless_conversion, reason = "the constants' type differs between systems")]
        let kind = match found.l_type.into() {
            libc::F_UNLCK => return Ok(None),
            libc::F_RDLCK => LockKind::Shared,
            _ => LockKind::Exclusive,
        };
        Ok(Some(LockRange { kind, start: found.l_start as u64, length: found.l_len as u64 }))
    }
}

impl LockRange {
    fn for_kernel(self) -> FileResult<libc::flock> {
        let kind = match self.kind {
            LockKind::Shared => libc::F_RDLCK,
            LockKind::Exclusive => libc::F_WRLCK,
            LockKind::Unlocked => libc::F_UNLCK,
        };
        Ok(libc::flock {
            l_type: kind as _,
            l_whence: libc::SEEK_SET as _,
            l_start: self.start.try_into().map_err(|_| Errno::INVAL)?,
            l_len: self.length.try_into().map_err(|_| Errno::INVAL)?,
            l_pid: 0,
        })
    }
}

fn set_lock(file: &File, range: LockRange) -> FileResult<()> {
    let range = range.for_kernel()?;
    match nix::fcntl::fcntl(file.as_fd(), system::set_lock(&range)) {
        Ok(_) => Ok(()),
        Err(nix::Error::EACCES) => Err(Errno::AGAIN.into()),
        Err(errno) => Err(Errno::from_raw_os_error(errno as i32).into()),
    }
}
