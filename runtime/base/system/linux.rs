use std::{
    fs::File,
    io,
    os::{
        fd::{AsRawFd, BorrowedFd, OwnedFd},
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixListener},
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

pub(crate) const OPENS_WEB_PAGES: &str = "xdg-open";

pub(crate) const RECEIVE_CLOSED_ON_EXEC: RecvFlags = RecvFlags::CMSG_CLOEXEC;

/// A folder need not be readable to be passed through.
pub(crate) const FOLDER_HANDLE: OFlags = OFlags::DIRECTORY.union(OFlags::PATH);

/// Open a path that has no symlink in it, with one call. Kernels before 5.6, and some containers, give `ENOSYS`.
pub(crate) fn open_at_once(base: BorrowedFd<'_>, path: &Path, flags: OFlags, mode: Mode) -> Result<OwnedFd, Errno> {
    rustix::fs::openat2(base, path, flags, mode, rustix::fs::ResolveFlags::NO_SYMLINKS)
}

/// A path that opens the same file anew, wherever it has been moved to.
pub(crate) fn path_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

/// One of many new files. [`flush_all`] does it for all, since a flush for each takes seconds on a large bundle.
pub(crate) fn flush_one_of_many(_: &File) -> io::Result<()> {
    Ok(())
}

pub(crate) fn flush_all(folder: &Path) -> io::Result<()> {
    Ok(rustix::fs::syncfs(File::open(folder)?)?)
}

/// A socket or a FIFO.
pub(crate) fn make_special(folder: BorrowedFd<'_>, name: &str, kind: FileType, mode: Mode) -> Result<(), Errno> {
    rustix::fs::mknodat(folder, name, kind, mode, 0)
}

/// The lock belongs to the open file.
#[cfg(feature = "sandbox")]
pub(crate) fn set_lock(range: &flock) -> FcntlArg<'_> {
    FcntlArg::F_OFD_SETLK(range)
}

#[cfg(feature = "sandbox")]
pub(crate) fn get_lock(range: &mut flock) -> FcntlArg<'_> {
    FcntlArg::F_OFD_GETLK(range)
}

/// The umask, if it can be had without setting it.
pub(crate) fn umask() -> Option<u32> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status.lines().find_map(|line| u32::from_str_radix(line.strip_prefix("Umask:")?.trim(), 8).ok())
}

pub(crate) fn lower_priority_of_thread() {
    let _ = rustix::process::setpriority_process(Some(rustix::thread::gettid()), 10);
}

/// The running file, even if an upgrade has replaced it.
pub(crate) fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Whether code at this address is the executable's, and not a shared library's.
pub(crate) fn is_in_executable(code: usize) -> bool {
    let Ok(file) = std::fs::read_link("/proc/self/exe") else { return false };
    let holds_it = |mapping: &&str| {
        let address = |hex| usize::from_str_radix(hex, 16).unwrap_or(0);
        let range = mapping.split(' ').next().and_then(|range| range.split_once('-'));
        range.is_some_and(|(start, end)| (address(start)..address(end)).contains(&code))
    };
    let mappings = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
    mappings.lines().find(holds_it).is_some_and(|mapping| mapping.ends_with(&*file.to_string_lossy()))
}

/// At a Unix socket that has a name and no path, where there are such.
pub(crate) fn listen_without_path(name: &str) -> io::Result<Option<UnixListener>> {
    UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?).map(Some)
}
