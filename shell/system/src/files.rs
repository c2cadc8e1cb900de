//! What Rust's standard library says of files only on Unix.

use std::{fs::Metadata, io, path::Path};

use crate::{os_error, posix};

pub const READ: u32 = 4;
pub const WRITE: u32 = 2;
pub const RUN: u32 = 1;

pub fn stat(metadata: &Metadata) -> &libc::stat {
    const { assert!(size_of::<Metadata>() == size_of::<libc::stat>()) };
    // SAFETY: on WASI a `Metadata` is the C library's `stat` and nothing else, which its size confirms.
    unsafe { &*std::ptr::from_ref(metadata).cast() }
}

/// The permission bits.
pub fn mode(metadata: &Metadata) -> u32 {
    stat(metadata).st_mode & 0o7777
}

/// As `ls -l` shows it, such as `drwxr-xr-x`.
pub fn mode_in_letters(metadata: &Metadata) -> String {
    let kind = match stat(metadata).st_mode & libc::S_IFMT {
        libc::S_IFDIR => 'd',
        libc::S_IFLNK => 'l',
        libc::S_IFREG => '-',
        libc::S_IFCHR => 'c',
        _ => 'p',
    };
    let mut letters = String::from(kind);
    for (shift, special_bit, special) in [(6, 0o4000, 's'), (3, 0o2000, 's'), (0, 0o1000, 't')] {
        let bits = mode(metadata) >> shift;
        letters.push(if bits & READ != 0 { 'r' } else { '-' });
        letters.push(if bits & WRITE != 0 { 'w' } else { '-' });
        letters.push(match (mode(metadata) & special_bit != 0, bits & RUN != 0) {
            (true, true) => special,
            (true, false) => special.to_ascii_uppercase(),
            (false, true) => 'x',
            (false, false) => '-',
        });
    }
    letters
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    posix::set_mode(&posix::Target::Path(absolute(path)?), mode & 0o7777).map_err(os_error)
}

/// Whether both the grant and the file's mode allow it.
pub fn allows(path: &Path, wanted: u32) -> bool {
    absolute(path).is_ok_and(|path| match crate::host::open_built_in(&path) {
        Some(built_in) => built_in.status().mode & wanted == wanted,
        None => posix::access(&path, wanted),
    })
}

pub(crate) fn absolute(path: &Path) -> io::Result<String> {
    Ok(std::path::absolute(path)?.to_string_lossy().into())
}

macro_rules! metadata_ext {
    ($($method:ident: $type:ty = $field:ident,)*) => {
        /// As in `std::os::unix::fs`.
        pub trait MetadataExt {
            $(fn $method(&self) -> $type;)*
        }

        impl MetadataExt for Metadata {
            $(fn $method(&self) -> $type { stat(self).$field as _ })*
        }
    };
}

metadata_ext! {
    blksize: u64 = st_blksize,
    blocks: u64 = st_blocks,
    dev: u64 = st_dev,
    gid: u32 = st_gid,
    ino: u64 = st_ino,
    mode: u32 = st_mode,
    nlink: u64 = st_nlink,
    rdev: u64 = st_rdev,
    uid: u32 = st_uid,
}
