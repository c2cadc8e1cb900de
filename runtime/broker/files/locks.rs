//! Locks that other programs see. Each belongs to an open file, so cells in one process exclude each other too.

use std::{os::fd::AsFd, sync::atomic::Ordering::Relaxed};

use nix::{fcntl::FcntlArg, libc};
use rustix::{fs::FlockOperation, io::Errno};

use crate::broker::files::{FileResult, OpenFile};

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
        let kind = match kind {
            LockKind::Shared => libc::F_RDLCK,
            LockKind::Exclusive => libc::F_WRLCK,
            LockKind::Unlocked => libc::F_UNLCK,
        };
        let range = libc::flock {
            l_type: kind as _,
            l_whence: libc::SEEK_SET as _,
            l_start: start.try_into().map_err(|_| Errno::INVAL)?,
            l_len: length.try_into().map_err(|_| Errno::INVAL)?,
            l_pid: 0,
        };
        #[cfg(target_os = "linux")]
        let request = FcntlArg::F_OFD_SETLK(&range);
        // This kind belongs to the process, so it keeps other programs out and not other cells.
        #[cfg(not(target_os = "linux"))]
        let request = FcntlArg::F_SETLK(&range);
        match nix::fcntl::fcntl(disk.file.as_fd(), request) {
            Ok(_) => Ok(()),
            Err(nix::Error::EACCES) => Err(Errno::AGAIN.into()),
            Err(errno) => Err(Errno::from_raw_os_error(errno as i32).into()),
        }
    }
}
