//! File access that follows no symlink and never waits on a special file.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    os::{
        fd::{AsFd, BorrowedFd, OwnedFd},
        unix::fs::{DirBuilderExt, PermissionsExt},
    },
    path::{Component, Path, PathBuf},
};

use cap_std::fs::Dir;
use rustix::{
    fs::{CWD, Mode, OFlags},
    io::Errno,
};

use crate::{
    Error, Result,
    base::system::{self, FOLDER_HANDLE},
};

/// Open `path` from `base`, failing with `ELOOP` if any part of it is a symlink.
pub(crate) fn open_no_links(base: BorrowedFd<'_>, path: &Path, flags: OFlags) -> rustix::io::Result<OwnedFd> {
    create_no_links(base, path, flags, 0o666)
}

/// As [`open_no_links`], with the mode of a file that `flags` would make.
pub(crate) fn create_no_links(
    base: BorrowedFd<'_>,
    path: &Path,
    flags: OFlags,
    mode: u32,
) -> rustix::io::Result<OwnedFd> {
    // Without NONBLOCK, opening a FIFO waits for a writer for ever.
    let for_io = if flags == FOLDER_HANDLE { OFlags::empty() } else { OFlags::NONBLOCK | OFlags::NOCTTY };
    let flags = flags | OFlags::CLOEXEC | for_io;
    let mode = if flags.contains(OFlags::CREATE) { Mode::from_raw_mode(mode as _) } else { Mode::empty() };
    match system::open_at_once(base, path, flags, mode) {
        Err(Errno::NOSYS) => open_step_by_step(base, path, flags, mode),
        opened => opened,
    }
}

fn open_step_by_step(base: BorrowedFd<'_>, path: &Path, flags: OFlags, mode: Mode) -> rustix::io::Result<OwnedFd> {
    let (mut parts, mut held) = (path.components().peekable(), None::<OwnedFd>);
    while let Some(part) = parts.next() {
        let parent = held.as_ref().map_or(base, AsFd::as_fd);
        let flags = if parts.peek().is_some() { OFlags::DIRECTORY | OFlags::CLOEXEC } else { flags };
        held = Some(rustix::fs::openat(parent, part.as_os_str(), flags | OFlags::NOFOLLOW, mode).map_err(|errno| {
            if rustix::fs::readlinkat(parent, part.as_os_str(), []).is_ok() { Errno::LOOP } else { errno }
        })?);
    }
    held.ok_or(Errno::NOENT)
}

/// A handle on the folder at a resolved path. This is the one use of ambient authority for untrusted trees.
pub(crate) fn open_dir(path: &Path) -> rustix::io::Result<Dir> {
    open_no_links(CWD, path, OFlags::DIRECTORY).map(Dir::from)
}

/// A handle on the folder that holds a resolved path, and the name there.
pub(crate) fn open_parent(path: &str) -> rustix::io::Result<(Dir, &str)> {
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    let folder = open_no_links(CWD, Path::new(if folder.is_empty() { "/" } else { folder }), FOLDER_HANDLE)?;
    Ok((folder.into(), if name.is_empty() { "." } else { name }))
}

/// Change a mode, failing with `ELOOP` for a symlink.
pub(crate) fn set_mode(folder: BorrowedFd<'_>, name: &str, mode: u32) -> rustix::io::Result<()> {
    let mode = Mode::from_raw_mode(mode as _);
    match open_no_links(folder, name.as_ref(), OFlags::RDONLY) {
        Ok(file) => rustix::fs::fchmod(file, mode),
        // A socket, or one that its owner cannot read. The open has just shown that it is no link.
        Err(Errno::ACCESS | Errno::NXIO) => rustix::fs::chmodat(folder, name, mode, rustix::fs::AtFlags::empty()),
        Err(errno) => Err(errno),
    }
}

/// An entry's own type. Some file systems do not give it with the listing.
pub(crate) fn entry_type(entry: &cap_std::fs::DirEntry) -> io::Result<cap_std::fs::FileType> {
    match entry.file_type()? {
        kind if kind == cap_std::fs::FileType::unknown() => Ok(entry.metadata()?.file_type()),
        kind => Ok(kind),
    }
}

/// Why [`read_regular`] gave no bytes.
pub(crate) enum Unread {
    Missing,
    Link,
    Special,
    TooLarge,
    Io(io::Error),
}

/// The bytes of a regular file of at most `limit` bytes.
pub(crate) fn read_regular(base: BorrowedFd<'_>, path: &Path, limit: u64) -> Result<Vec<u8>, Unread> {
    let file = File::from(open_no_links(base, path, OFlags::RDONLY).map_err(|errno| match errno {
        Errno::NOENT => Unread::Missing,
        Errno::LOOP => Unread::Link,
        Errno::NXIO => Unread::Special,
        other => Unread::Io(other.into()),
    })?);
    let metadata = file.metadata().map_err(Unread::Io)?;
    if !metadata.is_file() {
        return Err(Unread::Special);
    }
    if metadata.len() > limit {
        return Err(Unread::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    file.take(metadata.len()).read_to_end(&mut bytes).map_err(Unread::Io)?;
    Ok(bytes)
}

/// The bytes of one of the operator's own files, or `None` if there is none.
pub(crate) fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::unreadable(path, error)),
    }
}

/// Make a folder, and those above it, for the owner only.
pub(crate) fn make_private_dir(path: &Path) -> Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(|error| Error::unwritable(path, error))
}

/// Replace a file so that a crash or a full disk leaves the old content or the new.
pub(crate) fn write_atomic(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o644)
}

/// As [`write_atomic`], with a new file for its owner alone.
pub(crate) fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, 0o600)
}

fn replace(path: &Path, bytes: &[u8], new_mode: u32) -> Result<()> {
    // Through a link, as dotfile managers make them, rather than over it.
    let path = resolve(&absolute(path)?);
    let folder = path.parent().unwrap_or(&path);
    make_private_dir(folder)?;
    let write = || -> io::Result<()> {
        let mut file = tempfile::Builder::new().permissions(PermissionsExt::from_mode(new_mode)).tempfile_in(folder)?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().map_err(|error| Error::unwritable(&path, error))
}

/// Wait for, and hold until dropped, the lock that other skillcell processes take on this folder.
pub(crate) fn lock_dir(path: &Path) -> Result<File> {
    make_private_dir(path)?;
    File::open(path).and_then(|file| file.lock().map(|()| file)).map_err(|error| Error::unwritable(path, error))
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|error| Error::unreadable(path, error))
}

/// Whether a typed path means the same wherever it starts.
pub(crate) fn is_anchored(path: &Path) -> bool {
    path.is_absolute() || path.starts_with("~")
}

/// A path as an operator types it, made absolute: `~` is the user's folder, and a relative one starts at `base`.
pub(crate) fn from_typed(path: &Path, base: &Path, user: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), user) {
        (Ok(rest), Some(user)) => user.join(rest),
        _ => base.join(path),
    }
    .components()
    .collect()
}

/// An absolute path with its links resolved, as far as it exists.
pub(crate) fn resolve(path: &Path) -> PathBuf {
    let found = path.ancestors().find_map(|known| Some((known.canonicalize().ok()?, path.strip_prefix(known).ok()?)));
    tidy(&found.map_or_else(|| path.to_owned(), |(real, rest)| real.join(rest)))
}

/// A path with `.` and `..` worked out by their spelling alone.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut tidy, part| {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            name => tidy.push(name),
        }
        tidy
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_walk_refuses_a_link_at_every_level() {
        let temp = tempfile::tempdir().unwrap();
        let root = resolve(temp.path());
        fs::create_dir(root.join("real")).unwrap();
        fs::write(root.join("real/file"), "").unwrap();
        std::os::unix::fs::symlink("real", root.join("folder-link")).unwrap();
        std::os::unix::fs::symlink("file", root.join("real/file-link")).unwrap();
        let open = |path| open_step_by_step(CWD, &root.join(path), OFlags::RDONLY, Mode::empty()).map(drop);
        assert_eq!(open("real/file"), Ok(()));
        assert_eq!(open("folder-link/file"), Err(Errno::LOOP));
        assert_eq!(open("real/file-link"), Err(Errno::LOOP));
        assert_eq!(open("real/missing"), Err(Errno::NOENT));
    }
}
