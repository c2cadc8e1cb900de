//! bashkit's file system, as the cell's own.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    time::SystemTime,
};

use bashkit::{DirEntry, FileSystem, FileSystemExt, FileType, Metadata, Result, async_trait};

pub struct Files {
    /// And types, which is all that a pattern needs. It saves a system call for each entry.
    pub lists_only_names: bool,
}

impl FileSystemExt for Files {}

#[async_trait]
impl FileSystem for Files {
    async fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        Ok(fs::read(path)?)
    }

    async fn write_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(fs::write(path, content)?)
    }

    async fn append_file(&self, path: &Path, content: &[u8]) -> Result<()> {
        Ok(fs::File::options().create(true).append(true).open(path)?.write_all(content)?)
    }

    async fn mkdir(&self, path: &Path, with_parents: bool) -> Result<()> {
        Ok(fs::DirBuilder::new().recursive(with_parents).create(path)?)
    }

    async fn remove(&self, path: &Path, with_content: bool) -> Result<()> {
        let removed = match fs::symlink_metadata(path)?.is_dir() {
            true if with_content => fs::remove_dir_all(path),
            true => fs::remove_dir(path),
            false => fs::remove_file(path),
        };
        Ok(removed?)
    }

    async fn stat(&self, path: &Path) -> Result<Metadata> {
        described(&fs::metadata(path)?)
    }

    async fn lstat(&self, path: &Path) -> Result<Metadata> {
        described(&fs::symlink_metadata(path)?)
    }

    async fn read_dir(&self, path: &Path) -> Result<Vec<DirEntry>> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let metadata = match self.lists_only_names {
                true => Metadata { file_type: type_of(entry.file_type()?), ..Metadata::default() },
                false => described(&entry.metadata()?)?,
            };
            entries.push(DirEntry { name: entry.file_name().to_string_lossy().into(), metadata });
        }
        Ok(entries)
    }

    async fn exists(&self, path: &Path) -> Result<bool> {
        Ok(fs::metadata(path).is_ok())
    }

    async fn rename(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(fs::rename(from, to)?)
    }

    async fn copy(&self, from: &Path, to: &Path) -> Result<()> {
        Ok(fs::copy(from, to).map(drop)?)
    }

    /// The host refuses a link of either kind, and records that.
    async fn symlink(&self, target: &Path, link: &Path) -> Result<()> {
        Ok(fs::hard_link(target, link)?)
    }

    async fn read_link(&self, path: &Path) -> Result<PathBuf> {
        Ok(fs::read_link(path)?)
    }

    async fn chmod(&self, path: &Path, mode: u32) -> Result<()> {
        Ok(system::files::set_mode(path, mode)?)
    }

    async fn set_modified_time(&self, path: &Path, time: SystemTime) -> Result<()> {
        Ok(fs::File::open(path)?.set_modified(time)?)
    }
}

fn described(metadata: &fs::Metadata) -> Result<Metadata> {
    Ok(Metadata {
        file_type: type_of(metadata.file_type()),
        size: metadata.len(),
        mode: system::files::mode(metadata),
        modified: metadata.modified()?,
        created: metadata.modified()?,
    })
}

fn type_of(kind: fs::FileType) -> FileType {
    match kind {
        _ if kind.is_dir() => FileType::Directory,
        _ if kind.is_file() => FileType::File,
        _ if kind.is_symlink() => FileType::Symlink,
        _ => FileType::Fifo,
    }
}
