use std::hash::{DefaultHasher, Hash, Hasher};

use rustix::fs::{FileType, Timespec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    File,
    Folder,
    Link,
    Special,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Stat {
    pub kind: FileKind,
    pub is_fifo: bool,
    /// The permission bits.
    pub mode: u32,
    /// The same for all names of one file, and for no other file.
    pub inode: u64,
    pub links: u64,
    pub size: u64,
    pub accessed: Timespec,
    pub modified: Timespec,
    pub changed: Timespec,
}

impl From<FileType> for FileKind {
    fn from(kind: FileType) -> Self {
        match kind {
            FileType::RegularFile => Self::File,
            FileType::Directory => Self::Folder,
            FileType::Symlink => Self::Link,
            _ => Self::Special,
        }
    }
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
impl Stat {
    pub(super) fn on_disk(stat: &rustix::fs::Stat) -> Self {
        Self {
            kind: FileType::from_raw_mode(stat.st_mode).into(),
            is_fifo: FileType::from_raw_mode(stat.st_mode) == FileType::Fifo,
            mode: stat.st_mode as u32 & 0o7777,
            inode: inode(stat.st_dev as u64, stat.st_ino as u64),
            links: stat.st_nlink as u64,
            size: stat.st_size as u64,
            accessed: Timespec { tv_sec: stat.st_atime as _, tv_nsec: stat.st_atime_nsec as _ },
            modified: Timespec { tv_sec: stat.st_mtime as _, tv_nsec: stat.st_mtime_nsec as _ },
            changed: Timespec { tv_sec: stat.st_ctime as _, tv_nsec: stat.st_ctime_nsec as _ },
        }
    }

    /// For a folder that is not on disk.
    pub fn of_folder(path: &str) -> Self {
        // In 2000, since ZIP files can hold no time before 1980.
        let time = Timespec { tv_sec: 946_728_000, tv_nsec: 0 };
        let mut hasher = DefaultHasher::new();
        path.hash(&mut hasher);
        let inode = hasher.finish();
        Self {
            kind: FileKind::Folder,
            is_fifo: false,
            mode: 0o755,
            inode,
            links: 1,
            size: 0,
            accessed: time,
            modified: time,
            changed: time,
        }
    }

    /// A bundle keeps no modes, so as in an installed copy, a script with a shebang can be run. So can compiled code.
    pub(super) fn of_bundled(path: &str, content: &[u8]) -> Self {
        let mode = if [&b"#!"[..], b"\0asm", b"\x7fELF"].iter().any(|start| content.starts_with(start)) {
            0o755
        } else {
            0o644
        };
        Self { kind: FileKind::File, mode, size: content.len() as u64, ..Self::of_folder(path) }
    }
}

/// A cell sees one device, so the real one goes into the inode's high bits.
pub(super) fn inode(device: u64, inode: u64) -> u64 {
    inode ^ device.reverse_bits()
}
