//! For macOS. `linux.rs` says what each is for.

use std::{
    fs::File,
    io,
    os::{
        fd::{AsRawFd, BorrowedFd, OwnedFd},
        unix::net::UnixListener,
    },
    path::{Path, PathBuf},
};

#[cfg(feature = "sandbox")]
use nix::{fcntl::FcntlArg, libc::flock};
use rustix::{
    fs::{FileType, Mode, OFlags},
    io::Errno,
    net::RecvFlags,
};

pub(crate) const OPENS_WEB_PAGES: &str = "open";

/// There is no such flag, so the receiver has to set it afterwards.
pub(crate) const RECEIVE_CLOSED_ON_EXEC: RecvFlags = RecvFlags::empty();

pub(crate) const FOLDER_HANDLE: OFlags = OFlags::DIRECTORY;

pub(crate) fn open_at_once(_: BorrowedFd<'_>, _: &Path, _: OFlags, _: Mode) -> Result<OwnedFd, Errno> {
    Err(Errno::NOSYS)
}

pub(crate) fn path_of(file: &File) -> PathBuf {
    format!("/dev/fd/{}", file.as_raw_fd()).into()
}

pub(crate) fn flush_one_of_many(file: &File) -> io::Result<()> {
    file.sync_all()
}

pub(crate) fn flush_all(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Only a native cell asks for it.
pub(crate) fn make_special(_: BorrowedFd<'_>, _: &str, _: FileType, _: Mode) -> Result<(), Errno> {
    Err(Errno::NOSYS)
}

/// This kind belongs to the process, so it keeps other programs out and not other cells.
#[cfg(feature = "sandbox")]
pub(crate) fn set_lock(range: &flock) -> FcntlArg<'_> {
    FcntlArg::F_SETLK(range)
}

#[cfg(feature = "sandbox")]
pub(crate) fn get_lock(range: &mut flock) -> FcntlArg<'_> {
    FcntlArg::F_GETLK(range)
}

pub(crate) fn umask() -> Option<u32> {
    None
}

/// Here a priority belongs to the whole process.
pub(crate) fn lower_priority_of_thread() {}

pub(crate) fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

/// It is not looked up, so a shared library has to name its compiler.
pub(crate) fn is_in_executable(_: usize) -> bool {
    true
}

pub(crate) fn listen_without_path(_: &str) -> io::Result<Option<UnixListener>> {
    Ok(None)
}
