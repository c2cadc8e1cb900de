//! Open files and folders.

use std::{ffi::OsStr, sync::Arc};

use fuser::{FileType, FopenFlags, Generation, INodeNo, ReplyDirectoryPlus};
use rustix::io::Errno;

use crate::{
    broker::files::{CHUNK, FileError, FileResult, Found, Listed, Opening, Purpose, SharedFile, Whose},
    native::linux::fuse::tree::{Entry, Tree, file_type},
    policy::GuestPath,
    tools::{Charge, Quantity},
};

/// The kernel's own flag for a file that it opens to execute.
const FMODE_EXEC: i32 = 0x20;
const SHORT_FILE: u64 = 64 << 10;
/// A listing starts with `.` and `..`.
const DOTS: [&str; 2] = [".", ".."];

pub(super) enum Handle {
    File(Arc<SharedFile>),
    Folder { names: Names, _handle: Charge },
}

/// As they were when the listing began.
#[derive(Default)]
pub(super) struct Names {
    listed: Vec<Listed>,
    _memory: Option<Charge>,
}

/// A handle's number, and how the kernel is to treat it.
pub(super) type Opened = (u64, FopenFlags);

impl Tree {
    pub fn file(&self, handle: u64) -> FileResult<&Arc<SharedFile>> {
        match self.handles.get(&handle) {
            Some(Handle::File(file)) => Ok(file),
            _ => Err(Errno::BADF.into()),
        }
    }

    pub fn any_open_file(&mut self, number: u64) -> Option<Arc<SharedFile>> {
        let handle = *self.nodes.get(number).ok()?.handles.first()?;
        self.file(handle).ok().cloned()
    }

    pub fn open(&mut self, number: u64, flags: i32) -> FileResult<Opened> {
        let how = Opening { create: false, exclusive: false, ..opening(flags) };
        // By way of `/dev/fd`, a file can be opened that no longer has a name.
        let nameless = self.nodes.path(number).is_err().then(|| self.any_open_file(number)).flatten();
        let file = match nameless
            .filter(|file| (file.writable || !how.write) && (file.readable || !how.read) && !how.truncate)
        {
            Some(file) => file,
            None => self.open_path(number, how)?,
        };
        let is_cached = !file.writable && self.fill_cache(number, &file)?;
        let (handle, mut flags) = self.hold(number, file)?;
        flags.set(FopenFlags::FOPEN_KEEP_CACHE, is_cached || self.nodes.get(number)?.whose == Whose::Fixed);
        Ok((handle, flags))
    }

    /// Hand the kernel a short file's content with the answer to its opening, which spares a request to read it.
    fn fill_cache(&mut self, number: u64, file: &SharedFile) -> FileResult<bool> {
        let node = self.nodes.get(number)?;
        // While it is open elsewhere, one of its pages may be locked until this very thread answers.
        if node.whose == Whose::Fixed
            || node.is_suspect
            || !node.handles.is_empty()
            || !(1..SHORT_FILE).contains(&node.told.0)
        {
            return Ok(false);
        }
        let (size, content) = (node.told.0, file.read(SHORT_FILE, 0)?);
        let store = |notifier: &fuser::Notifier| notifier.store(INodeNo(number), 0, &content).is_ok();
        Ok(content.len() as u64 == size && self.notifier.as_ref().is_some_and(store))
    }

    pub fn open_path(&mut self, number: u64, how: Opening) -> FileResult<Arc<SharedFile>> {
        let path = self.nodes.path(number)?;
        self.ask_for(&path.text, how.purpose());
        let file = match self.files.open(&path, how) {
            Ok(Some(file)) => SharedFile::new(file),
            Ok(None) | Err(FileError::Os(Errno::NOENT)) => return Err(Errno::STALE.into()),
            Err(error) => return Err(error),
        };
        let (stat, node) = (file.stat()?, self.nodes.get(number)?);
        if !node.is(&stat) {
            return Err(Errno::STALE.into());
        }
        if node.told != (stat.size, stat.modified) {
            node.is_suspect = true;
            self.outdate(number);
        }
        Ok(file)
    }

    /// Have the kernel ask for the attributes before it next reads. It waits for no page, so it cannot wait for us.
    pub fn outdate(&self, number: u64) {
        if let Some(notifier) = &self.notifier {
            let _ = notifier.inval_inode(INodeNo(number), -1, 0);
        }
    }

    pub fn create(&mut self, folder: u64, name: &OsStr, mode: u32, flags: i32) -> FileResult<(Entry, Opened)> {
        let (path, name) = self.path_in(folder, name)?;
        let how = Opening { create: true, mode: Some(mode), ..opening(flags) };
        self.ask_for(&path.text, how.purpose());
        let file = SharedFile::new(self.files.open(&path, how)?.ok_or(Errno::ISDIR)?);
        let entry =
            self.entry(folder, name, &file.stat()?, if file.is_private() { Whose::Private } else { Whose::Users })?;
        let opened = self.hold(entry.attributes.ino.0, file)?;
        Ok((entry, opened))
    }

    fn hold(&mut self, number: u64, file: Arc<SharedFile>) -> FileResult<Opened> {
        let mut flags = FopenFlags::empty();
        flags.set(FopenFlags::FOPEN_NOFLUSH, !file.writable);
        let handle = self.add(Handle::File(file));
        self.nodes.get(number)?.handles.push(handle);
        Ok((handle, flags))
    }

    fn add(&mut self, handle: Handle) -> u64 {
        self.handles_made += 1;
        self.handles.insert(self.handles_made, handle);
        self.handles_made
    }

    /// To the kernel, a short answer is the end of the file.
    pub fn read(&self, handle: u64, offset: u64, length: usize) -> FileResult<Vec<u8>> {
        let file = self.file(handle)?;
        let mut bytes = file.read(length.min(CHUNK) as u64, offset)?;
        let size = if bytes.len() < length { file.stat()?.size } else { 0 };
        while bytes.len() < length && offset + (bytes.len() as u64) < size {
            match file.read((length - bytes.len()) as u64, offset + bytes.len() as u64)? {
                more if more.is_empty() => break,
                more => bytes.extend(more),
            }
        }
        Ok(bytes)
    }

    pub fn release(&mut self, number: u64, handle: u64) {
        self.locks.release_handle(handle);
        self.handles.remove(&handle);
        if let Ok(node) = self.nodes.get(number) {
            node.handles.retain(|open| *open != handle);
            if node.handles.is_empty() {
                self.locks.release_file(number);
            }
        }
    }

    pub fn open_folder(&mut self, number: u64) -> FileResult<Opened> {
        let path = self.path_in_reach(number, Purpose::List)?;
        let _handle = self.files.hold_folder(&path.text)?;
        Ok((self.add(Handle::Folder { names: Names::default(), _handle }), FopenFlags::empty()))
    }

    /// With each entry's attributes, which spares the kernel a request for each.
    pub fn list(&mut self, number: u64, handle: u64, offset: u64, reply: &mut ReplyDirectoryPlus) -> FileResult<()> {
        let path = self.nodes.path(number)?;
        let names = match offset {
            0 => self.names(&path)?,
            _ => std::mem::take(self.names_of(handle)?),
        };
        let filled = self.fill(number, &path, &names.listed, offset, reply);
        *self.names_of(handle)? = names;
        filled
    }

    fn names_of(&mut self, handle: u64) -> FileResult<&mut Names> {
        match self.handles.get_mut(&handle) {
            Some(Handle::Folder { names, .. }) => Ok(names),
            _ => Err(Errno::BADF.into()),
        }
    }

    fn names(&mut self, path: &GuestPath) -> FileResult<Names> {
        let (mut listed, mut memory) = (Vec::new(), Charge::new(self.call.meter(), Quantity::Memory));
        for entry in self.files.entries(&path.text)? {
            let entry = entry?;
            memory.grow((size_of::<Listed>() + entry.name.len()) as u64)?;
            listed.push(entry);
        }
        Ok(Names { listed, _memory: Some(memory) })
    }

    /// Each entry comes with the offset of the next.
    fn fill(
        &mut self,
        folder: u64,
        path: &GuestPath,
        listed: &[Listed],
        offset: u64,
        reply: &mut ReplyDirectoryPlus,
    ) -> FileResult<()> {
        for (name, next) in DOTS.into_iter().zip(1..).skip(offset as usize) {
            if reply.add_without_attr(INodeNo(folder), next, FileType::Directory, name) {
                return Ok(());
            }
        }
        let rest = listed.iter().zip(DOTS.len() as u64 + 1..).skip((offset as usize).saturating_sub(DOTS.len()));
        for (Listed { name, kind, inode }, next) in rest {
            let is_full = match self.new_entry(folder, path, name)? {
                Some(Entry { attributes, name_lasts, .. }) => {
                    let is_full = reply.add(next, name, &name_lasts, &attributes, Generation(0));
                    self.nodes.forget(attributes.ino.0, is_full.into());
                    is_full
                }
                None => {
                    let number = self.nodes.child(folder, name).unwrap_or(*inode);
                    reply.add_without_attr(INodeNo(number), next, file_type(*kind), name)
                }
            };
            if is_full {
                break;
            }
        }
        Ok(())
    }

    /// None for one that the kernel knows already, or that it must ask for by name.
    fn new_entry(&mut self, folder: u64, path: &GuestPath, name: &str) -> FileResult<Option<Entry>> {
        let Some(path) = GuestPath::join(&path.text, name).ok().filter(|_| self.nodes.child(folder, name).is_none())
        else {
            return Ok(None);
        };
        match self.files.find_in_reach(&path.text) {
            Ok(Ok(Found::Is { stat, whose })) => self.entry(folder, name, &stat, whose).map(Some),
            Err(FileError::Fatal(error)) => Err(error.into()),
            _ => Ok(None),
        }
    }
}

pub(super) fn opening(flags: i32) -> Opening {
    let access = flags & libc::O_ACCMODE;
    Opening {
        read: access != libc::O_WRONLY,
        write: access != libc::O_RDONLY,
        exclusive: flags & libc::O_EXCL != 0,
        truncate: flags & libc::O_TRUNC != 0,
        to_run: flags & FMODE_EXEC != 0,
        ..Opening::default()
    }
}
