//! The interface's functions, each a thin call into the broker.

use std::sync::Arc;

use wasmtime::component::Resource;
use wasmtime_wasi_io::streams::{DynInputStream, DynOutputStream};

use crate::{
    broker::files::{CHUNK, FileKind, Opening, Purpose, SharedFile, Stat},
    policy::GuestPath,
    sandbox::{
        cell::Cell,
        files::{
            bindings::{
                Attempt, Fault, preopens,
                types::{
                    self, Advice, DescriptorFlags, DescriptorStat, DescriptorType, DirectoryEntry, ErrorCode,
                    MetadataHashValue, NewTimestamp, OpenFlags, PathFlags,
                },
            },
            handles::{Descriptor, Entries, new_time, wasi_kind, wasi_stat},
            streams::FileStream,
        },
        python::Slate,
        schedule,
    },
};

type Handle = Resource<Descriptor>;

impl Cell {
    fn file(&self, handle: &Handle) -> Attempt<&Arc<SharedFile>> {
        Ok(self.table.get(handle)?.file.as_ref().ok_or(ErrorCode::IsDirectory)?)
    }

    fn path(&mut self, folder: &Handle, path: &str) -> Attempt<GuestPath> {
        match self.table.get(folder)? {
            Descriptor { file: None, path: base } => Ok(self.files.resolve(base, path)?),
            _ => Err(ErrorCode::NotDirectory.into()),
        }
    }

    /// The path by which to change the attributes of what a handle stands for.
    pub(in crate::sandbox) fn own_path(&mut self, handle: &Handle) -> Attempt<GuestPath> {
        match self.table.get(handle)? {
            Descriptor { file: Some(file), path } => Ok(self.files.path_of(file, path)?),
            Descriptor { file: None, path } => Ok(GuestPath { text: path.clone(), must_be_folder: true }),
        }
    }

    fn own_stat(&mut self, handle: &Handle) -> Attempt<Stat> {
        if let Some(file) = &self.table.get(handle)?.file {
            return Ok(file.stat()?);
        }
        let path = self.own_path(handle)?;
        Ok(self.files.stat(&path, true)?)
    }

    fn stat_for_guest(&self, stat: &Stat) -> DescriptorStat {
        let mut shown = wasi_stat(stat);
        if self.posix.is_some() {
            // CPython keeps only 32 bits of the count.
            shown.link_count = shown.link_count.min(0xFFFF) | u64::from(stat.mode) << 16;
        }
        shown
    }

    /// To quote a line in an error, CPython tries names such as `<string>` and `<frozen os>`, which are no files.
    fn pass_over_name_of_code(&mut self, path: &str) -> Attempt<()> {
        let is_of_code = path.ends_with('>') && path.rsplit('/').next().is_some_and(|name| name.starts_with('<'));
        if is_of_code && self.posix.is_some() && !self.files.may_read(path) {
            return Err(ErrorCode::NoEntry.into());
        }
        Ok(())
    }

    fn writer(&mut self, handle: &Handle, offset: Option<u64>) -> Attempt<Resource<DynOutputStream>> {
        let file = Some(self.file(handle)?.clone()).filter(|file| file.writable).ok_or(ErrorCode::BadDescriptor)?;
        Ok(self.table.push(Box::new(FileStream { file, offset }) as DynOutputStream)?)
    }
}

/// Changing a granted file may mean copying it first, which must hold no other call up.
pub(in crate::sandbox) async fn before_changing(path: &str) {
    if !path.starts_with("/scratch/") {
        schedule::leave_shared_thread().await;
    }
}

impl preopens::Host for Cell {
    fn get_directories(&mut self) -> wasmtime::Result<Vec<(Handle, String)>> {
        Ok(vec![(self.table.push(Descriptor { path: "/".into(), file: None })?, "/".into())])
    }
}

impl types::Host for Cell {
    fn convert_error_code(&mut self, fault: Fault) -> wasmtime::Result<ErrorCode> {
        match fault {
            Fault::Code(code) => Ok(code),
            Fault::Trap(trap) => Err(trap),
        }
    }

    fn filesystem_error_code(&mut self, error: Resource<wasmtime::Error>) -> wasmtime::Result<Option<ErrorCode>> {
        Ok(self.table.get(&error)?.downcast_ref().copied())
    }
}

impl types::HostDescriptor for Cell {
    fn read_via_stream(&mut self, handle: Handle, offset: u64) -> Attempt<Resource<DynInputStream>> {
        let file = self.file(&handle)?.clone();
        Ok(self.table.push(Box::new(FileStream { file, offset: Some(offset) }) as DynInputStream)?)
    }

    fn write_via_stream(&mut self, handle: Handle, offset: u64) -> Attempt<Resource<DynOutputStream>> {
        self.writer(&handle, Some(offset))
    }

    fn append_via_stream(&mut self, handle: Handle) -> Attempt<Resource<DynOutputStream>> {
        self.writer(&handle, None)
    }

    fn advise(&mut self, _: Handle, _: u64, _: u64, _: Advice) -> Attempt<()> {
        Ok(())
    }

    async fn sync_data(&mut self, handle: Handle) -> Attempt<()> {
        self.sync(handle).await
    }

    async fn sync(&mut self, handle: Handle) -> Attempt<()> {
        schedule::leave_shared_thread().await;
        self.table.get(&handle)?.file.as_ref().map_or(Ok(()), |file| Ok(file.sync()?))
    }

    fn get_flags(&mut self, handle: Handle) -> Attempt<DescriptorFlags> {
        let flag = |set, flag| if set { flag } else { DescriptorFlags::empty() };
        Ok(match &self.table.get(&handle)?.file {
            Some(file) => flag(file.readable, DescriptorFlags::READ) | flag(file.writable, DescriptorFlags::WRITE),
            None => DescriptorFlags::READ | DescriptorFlags::MUTATE_DIRECTORY,
        })
    }

    fn get_type(&mut self, handle: Handle) -> Attempt<DescriptorType> {
        Ok(wasi_kind(if self.table.get(&handle)?.file.is_some() { FileKind::File } else { FileKind::Folder }))
    }

    async fn set_size(&mut self, handle: Handle, size: u64) -> Attempt<()> {
        schedule::leave_shared_thread().await;
        Ok(self.file(&handle)?.set_size(size)?)
    }

    fn set_times(&mut self, handle: Handle, accessed: NewTimestamp, modified: NewTimestamp) -> Attempt<()> {
        let path = self.own_path(&handle)?;
        Ok(self.files.set_times(&path, new_time(accessed)?, new_time(modified)?)?)
    }

    fn read(&mut self, handle: Handle, length: u64, offset: u64) -> Attempt<(Vec<u8>, bool)> {
        let bytes = self.file(&handle)?.read(length, offset)?;
        let at_end = bytes.is_empty() && length > 0;
        Ok((bytes, at_end))
    }

    fn write(&mut self, handle: Handle, mut bytes: Vec<u8>, offset: u64) -> Attempt<u64> {
        if bytes.len() > CHUNK {
            bytes = bytes[..CHUNK].to_vec();
        }
        let count = bytes.len() as u64;
        match &mut self.posix {
            Some(posix) if offset == Slate::OFFSET && self.table.get(&handle)?.path == "/" => posix.slate.put(bytes),
            _ => self.file(&handle)?.write(&bytes, Some(offset))?,
        }
        Ok(count)
    }

    async fn read_directory(&mut self, folder: Handle) -> Attempt<Resource<Entries>> {
        let folder = self.path(&folder, ".")?.text;
        self.files.ask_for(&folder, Purpose::List).await;
        let listing = self.files.list(&folder)?;
        Ok(self.table.push(Entries { folder, listing })?)
    }

    async fn create_directory_at(&mut self, folder: Handle, path: String) -> Attempt<()> {
        let mode = self.posix.as_mut().and_then(|posix| posix.next_mode.take());
        let path = self.path(&folder, &path)?;
        if let (Some(posix), None) = (&mut self.posix, mode)
            && let Some(locked) = posix.databases.lock(&path.text)
        {
            return Ok(locked?);
        }
        self.files.ask_for(&path.text, Purpose::MakeFolder).await;
        Ok(self.files.make_folder(&path, mode.unwrap_or(0o777))?)
    }

    fn stat(&mut self, handle: Handle) -> Attempt<DescriptorStat> {
        let stat = self.own_stat(&handle)?;
        if let Some(posix) = &mut self.posix {
            posix.last_fstat = Some(handle.rep());
        }
        Ok(self.stat_for_guest(&stat))
    }

    async fn stat_at(&mut self, folder: Handle, flags: PathFlags, path: String) -> Attempt<DescriptorStat> {
        let path = self.path(&folder, &path)?;
        if self.posix.as_ref().is_some_and(|posix| posix.databases.holds(&path.text)) {
            return Err(ErrorCode::NoEntry.into());
        }
        // With no other call in between, the guest cannot tell that it was found a moment ago.
        let stat = match self.last_looked_up.take() {
            Some((seen, call, stat)) if call + 1 == self.calls && seen == path.text && stat.kind != FileKind::Link => {
                stat
            }
            _ => {
                self.pass_over_name_of_code(&path.text)?;
                self.files.ask_for(&path.text, Purpose::Look).await;
                self.files.stat(&path, flags.contains(PathFlags::SYMLINK_FOLLOW))?
            }
        };
        self.last_seen = Some((path.text, stat.inode));
        Ok(self.stat_for_guest(&stat))
    }

    async fn set_times_at(
        &mut self,
        folder: Handle,
        _: PathFlags,
        path: String,
        accessed: NewTimestamp,
        modified: NewTimestamp,
    ) -> Attempt<()> {
        let path = self.path(&folder, &path)?;
        if self.posix.as_ref().is_some_and(|posix| posix.databases.holds(&path.text)) {
            return Ok(());
        }
        self.files.ask_for(&path.text, Purpose::Change).await;
        Ok(self.files.set_times(&path, new_time(accessed)?, new_time(modified)?)?)
    }

    fn link_at(&mut self, _: Handle, _: PathFlags, _: String, folder: Handle, path: String) -> Attempt<()> {
        self.symlink_at(folder, String::new(), path)
    }

    fn symlink_at(&mut self, folder: Handle, _: String, path: String) -> Attempt<()> {
        let path = self.path(&folder, &path)?;
        Err(self.files.refuse_to_link(&path).into())
    }

    async fn open_at(
        &mut self,
        folder: Handle,
        _: PathFlags,
        path: String,
        how: OpenFlags,
        flags: DescriptorFlags,
    ) -> Attempt<Handle> {
        let mut how = Opening {
            read: flags.contains(DescriptorFlags::READ),
            write: flags.contains(DescriptorFlags::WRITE),
            create: how.contains(OpenFlags::CREATE),
            exclusive: how.contains(OpenFlags::EXCLUSIVE),
            truncate: how.contains(OpenFlags::TRUNCATE),
            folder: how.contains(OpenFlags::DIRECTORY),
            to_run: false,
            mode: self.posix.as_mut().and_then(|posix| posix.next_mode.take()),
        };
        let path = self.path(&folder, &path)?;
        if how.changes() {
            how.mode = how.mode.or_else(|| self.posix.as_ref()?.databases.journal_mode(&path.text));
            before_changing(&path.text).await;
        } else {
            self.pass_over_name_of_code(&path.text)?;
        }
        self.files.ask_for(&path.text, how.purpose()).await;
        let file = self.files.open(&path, how)?.map(SharedFile::new);
        if let Some((posix, file)) = self.posix.as_mut().zip(file.as_ref()) {
            posix.databases.note_open(&path.text, file);
        }
        Ok(self.table.push(Descriptor { path: path.text, file })?)
    }

    fn readlink_at(&mut self, folder: Handle, path: String) -> Attempt<String> {
        let path = self.path(&folder, &path)?;
        Ok(self.files.read_link(&path)?)
    }

    async fn remove_directory_at(&mut self, folder: Handle, path: String) -> Attempt<()> {
        let path = self.path(&folder, &path)?;
        if let Some(unlocked) = self.posix.as_mut().and_then(|posix| posix.databases.unlock(&path.text)) {
            return Ok(unlocked?);
        }
        self.files.ask_for(&path.text, Purpose::Change).await;
        Ok(self.files.remove(&path, FileKind::Folder)?)
    }

    async fn unlink_file_at(&mut self, folder: Handle, path: String) -> Attempt<()> {
        let path = self.path(&folder, &path)?;
        before_changing(&path.text).await;
        self.files.ask_for(&path.text, Purpose::Change).await;
        Ok(self.files.remove(&path, FileKind::File)?)
    }

    async fn rename_at(&mut self, folder: Handle, from: String, new_folder: Handle, to: String) -> Attempt<()> {
        let (from, to) = (self.path(&folder, &from)?, self.path(&new_folder, &to)?);
        // A folder is looked through first, wherever it lies.
        schedule::leave_shared_thread().await;
        self.files.ask_for_move(&from.text, &to.text).await;
        Ok(self.files.rename(&from, &to)?)
    }

    fn is_same_object(&mut self, one: Handle, other: Handle) -> wasmtime::Result<bool> {
        Ok(matches!((self.own_stat(&one), self.own_stat(&other)), (Ok(one), Ok(other)) if one.inode == other.inode))
    }

    fn metadata_hash(&mut self, handle: Handle) -> Attempt<MetadataHashValue> {
        Ok(MetadataHashValue { lower: self.own_stat(&handle)?.inode, upper: 0 })
    }

    /// Guests make inode numbers of this, right before or after each `stat` and for each entry that they list.
    async fn metadata_hash_at(&mut self, folder: Handle, _: PathFlags, path: String) -> Attempt<MetadataHashValue> {
        let path = self.path(&folder, &path)?;
        let inode = match self.last_seen.take() {
            Some((seen, inode)) if seen == path.text => inode,
            _ => {
                self.pass_over_name_of_code(&path.text)?;
                self.files.ask_for(&path.text, Purpose::Look).await;
                let stat = self.files.stat(&path, false)?;
                self.last_looked_up.insert((path.text, self.calls, stat)).2.inode
            }
        };
        Ok(MetadataHashValue { lower: inode, upper: 0 })
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        Ok(self.table.delete(handle).map(drop)?)
    }
}

impl types::HostDirectoryEntryStream for Cell {
    fn read_directory_entry(&mut self, handle: Resource<Entries>) -> Attempt<Option<DirectoryEntry>> {
        let Entries { folder, listing } = self.table.get_mut(&handle)?;
        let Some(entry) = listing.entries.next().transpose()? else { return Ok(None) };
        self.last_seen = Some((format!("{}/{}", folder.trim_end_matches('/'), entry.name), entry.inode));
        Ok(Some(DirectoryEntry { type_: wasi_kind(entry.kind), name: entry.name }))
    }

    fn drop(&mut self, handle: Resource<Entries>) -> wasmtime::Result<()> {
        Ok(self.table.delete(handle).map(drop)?)
    }
}
