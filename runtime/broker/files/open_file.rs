//! Reading and writing a file that is open.

use std::{
    fs::File,
    io::{self, Write},
    ops::Range,
    os::unix::fs::FileExt,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use rustix::{
    fs::{OFlags, fcntl_setfl},
    io::Errno,
};

use crate::{
    Call, Snapshot,
    broker::files::{FileResult, Files, Opening, Stat, lookups::bundled, permit::Permit, writes::OpenWrites},
    journal::Writing,
    tools::{Charge, Quantity},
};

/// I/O is done in line, so one operation moves at most this much.
pub(crate) const CHUNK: usize = 1 << 20;

pub(crate) struct OpenFile {
    content: Content,
    pub readable: bool,
    pub writable: bool,
    call: Call,
    writes: Arc<OpenWrites>,
    _handle: Charge,
}

pub(super) enum Content {
    Disk(OnDisk),
    Bundled(Arc<Snapshot>, String),
    MadeUp(Arc<[u8]>, String),
}

pub(super) struct OnDisk {
    pub file: Arc<File>,
    pub permit: Permit,
    /// The largest size that it is known to have had.
    size: AtomicU64,
    /// None if it is not open for changing, or lies in the scratch folder.
    writing: Option<Writing>,
    pub was_locked: AtomicBool,
}

impl Content {
    pub fn on_disk(file: Arc<File>, permit: Permit, stat: &rustix::fs::Stat, writing: Option<Writing>) -> Self {
        Self::Disk(OnDisk { file, permit, size: (stat.st_size as u64).into(), writing, was_locked: false.into() })
    }
}

pub(super) fn one_handle(call: &Call) -> FileResult<Charge> {
    Ok(Charge::of(call.meter(), Quantity::Handles, 1)?)
}

impl OpenFile {
    pub(super) fn new(files: &Files, content: Content, how: Opening, handle: Charge) -> Self {
        Self {
            content,
            readable: how.read || !how.write,
            writable: how.write,
            call: files.call.clone(),
            writes: files.inherited.writes.clone(),
            _handle: handle,
        }
    }

    /// Empty only at the end of the file, or if nothing was asked for.
    pub fn read(&self, length: u64, offset: u64) -> FileResult<Vec<u8>> {
        if !self.readable {
            return Err(Errno::BADF.into());
        }
        let length = length.min(CHUNK as u64) as usize;
        let part = |whole: &[u8]| {
            let rest = whole.get(offset as usize..).unwrap_or_default();
            rest[..length.min(rest.len())].to_vec()
        };
        match &self.content {
            Content::Disk(disk) => {
                // Guests ask for far more than most files hold.
                let likely = disk.size.load(Relaxed).saturating_sub(offset).clamp(4096, CHUNK as u64) as usize;
                let mut bytes = Vec::with_capacity(length.min(likely));
                rustix::io::pread(&disk.file, rustix::buffer::spare_capacity(&mut bytes), offset)?;
                bytes.truncate(length);
                Ok(bytes)
            }
            Content::Bundled(skill, path) => Ok(part(skill.file(path).map(|file| file.bytes()).unwrap_or_default())),
            Content::MadeUp(content, _) => Ok(part(content)),
        }
    }

    /// With no offset, at the end.
    pub fn write(&self, bytes: &[u8], offset: Option<u64>) -> FileResult<()> {
        let disk = self.to_change()?;
        if !bytes.is_empty() {
            self.charge(disk, offset, bytes.len() as u64)?;
        }
        self.write_counted(bytes, offset)
    }

    pub(super) fn write_counted(&self, bytes: &[u8], offset: Option<u64>) -> FileResult<()> {
        let disk = self.to_change()?;
        match offset {
            _ if bytes.is_empty() => Ok(()),
            Some(offset) => {
                let end = offset.saturating_add(bytes.len() as u64);
                self.change(disk, offset..end, || disk.file.write_all_at(bytes, offset))
            }
            None => self.change(disk, 0..0, || append(&disk.file, bytes)),
        }
    }

    pub fn set_size(&self, size: u64) -> FileResult<()> {
        let disk = self.to_change()?;
        self.charge(disk, Some(size), 0)?;
        self.change(disk, size..u64::MAX, || disk.file.set_len(size))
    }

    pub(super) fn empty(&self) -> FileResult<()> {
        match self.on_disk() {
            Some(disk) if disk.size.swap(0, Relaxed) > 0 => self.change(disk, 0..u64::MAX, || disk.file.set_len(0)),
            _ => Ok(()),
        }
    }

    /// Wait until what was written is on the disk, unless it is to be thrown away.
    pub fn sync(&self) -> FileResult<()> {
        match self.on_disk() {
            Some(disk) if disk.writing.is_some() => Ok(disk.file.sync_all()?),
            _ => Ok(()),
        }
    }

    pub fn stat(&self) -> FileResult<Stat> {
        match &self.content {
            Content::Disk(disk) => Ok(Stat::on_disk(&rustix::fs::fstat(&disk.file)?)),
            Content::Bundled(skill, path) => bundled(skill, path),
            Content::MadeUp(content, path) => Ok(Stat::of_bundled(path, content)),
        }
    }

    /// The program is done with it. A file that is only dropped is put back when the program is stopped.
    pub fn close(&self) {
        if let Some(writing) = self.on_disk().and_then(|disk| disk.writing) {
            self.writes.close(writing);
            // The journal keeps the file open while another handle writes it, and the locks would last as long.
            self.unlock_all();
        }
    }

    pub fn is_private(&self) -> bool {
        self.on_disk().is_some_and(|disk| disk.permit.scratch)
    }

    pub(super) fn call(&self) -> &Call {
        &self.call
    }

    pub(super) fn on_disk(&self) -> Option<&OnDisk> {
        match &self.content {
            Content::Disk(disk) => Some(disk),
            Content::Bundled(..) | Content::MadeUp(..) => None,
        }
    }

    fn to_change(&self) -> FileResult<&OnDisk> {
        self.call.check_time()?;
        Ok(self.on_disk().filter(|_| self.writable).ok_or(Errno::BADF)?)
    }

    fn change(&self, disk: &OnDisk, destroyed: Range<u64>, write: impl FnOnce() -> io::Result<()>) -> FileResult<()> {
        match disk.writing {
            Some(writing) => self.writes.change(&disk.permit, |journal, _| journal.write(writing, destroyed, write)),
            None => Ok(write()?),
        }
    }

    /// Charge for bytes at an offset, and for the hole before them, which whoever copies the file will pay for.
    fn charge(&self, disk: &OnDisk, offset: Option<u64>, bytes: u64) -> FileResult<()> {
        let size = disk.size.load(Relaxed);
        let offset = offset.unwrap_or(size);
        self.call.spend(Quantity::Written, offset.saturating_sub(size).saturating_add(bytes))?;
        disk.size.fetch_max(offset.saturating_add(bytes), Relaxed);
        Ok(())
    }
}

/// Only the kernel knows where the end is while others append too.
fn append(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    fcntl_setfl(file, OFlags::APPEND)?;
    let written = file.write_all(bytes);
    fcntl_setfl(file, OFlags::empty())?;
    written
}

/// An open file that descriptors, streams and programs share. It is closed when the last of them lets go.
pub(crate) struct SharedFile(OpenFile);

impl SharedFile {
    pub fn new(file: OpenFile) -> Arc<Self> {
        Arc::new(Self(file))
    }
}

impl std::ops::Deref for SharedFile {
    type Target = OpenFile;

    fn deref(&self) -> &OpenFile {
        &self.0
    }
}

impl Drop for SharedFile {
    fn drop(&mut self) {
        self.0.close();
    }
}
