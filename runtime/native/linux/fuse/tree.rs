//! Names and attributes.

use std::{
    collections::HashMap,
    ffi::OsStr,
    sync::Arc,
    time::{Duration, SystemTime},
};

use fuser::{FileAttr, FileType, INodeNo, Notifier, SetAttr, TimeOrNow};
use rustix::{fs::Timespec, io::Errno};

use crate::{
    Call,
    broker::files::{FileKind, FileResult, Files, Found, NewTime, Opening, Purpose, Stat, Whose},
    native::linux::{
        fate::Fate,
        fuse::{
            handles::Handle,
            locks::Locks,
            nodes::{Nodes, ROOT},
        },
    },
    policy::GuestPath,
    tools::{Charge, Quantity},
};

/// How long the kernel may go by what it was told. Opening a file is checked each time, whatever it remembers.
const BRIEFLY: Duration = Duration::from_secs(1);
const FOR_GOOD: Duration = Duration::from_secs(7 * 86_400);

/// A cell's files, and what the kernel knows of them.
pub(super) struct Tree {
    pub call: Call,
    pub fate: Arc<Fate>,
    pub nodes: Nodes,
    pub handles: HashMap<u64, Handle>,
    pub handles_made: u64,
    pub locks: Locks,
    pub notifier: Option<Notifier>,
    /// The deepest folder out of reach that a program has tried to make.
    pub last_to_be_made: Option<String>,
    owner: (u32, u32),
    /// Last, so that the private folders are deleted only once their files are closed.
    pub files: Files,
}

/// An answer about one node.
pub(super) struct Entry {
    pub attributes: FileAttr,
    pub name_lasts: Duration,
    pub attributes_last: Duration,
}

impl Tree {
    pub fn new(call: &Call, files: Files, fate: Arc<Fate>) -> Self {
        Self {
            call: call.clone(),
            fate,
            nodes: Nodes::new(Charge::new(call.meter(), Quantity::Memory)),
            handles: HashMap::new(),
            handles_made: 0,
            locks: Locks::default(),
            notifier: None,
            last_to_be_made: None,
            owner: (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw()),
            files,
        }
    }

    pub fn path_in<'a>(&self, folder: u64, name: &'a OsStr) -> FileResult<(GuestPath, &'a str)> {
        let name = name.to_str().ok_or(Errno::ILSEQ)?;
        Ok((GuestPath::join(&self.nodes.path(folder)?.text, name)?, name))
    }

    pub fn look_up(&mut self, folder: u64, name: &OsStr, thread: u32) -> FileResult<Entry> {
        let (path, name) = self.path_in(folder, name)?;
        self.ask_at_lookup(&path.text, thread);
        match self.files.find(&path.text)? {
            Found::Is { stat, whose } => {
                if stat.kind == FileKind::Special {
                    self.files.note_special(&path.text);
                }
                self.entry(folder, name, &stat, whose)
            }
            // With attributes that are out of date at once, the kernel has to ask before it shows any.
            Found::Passage => {
                let entry = self.entry(folder, name, &Stat::of_folder(&path.text), Whose::Users)?;
                self.nodes.get(entry.attributes.ino.0)?.is_passage = true;
                // Each lookup tells something of what a program is after.
                let name_lasts = if self.call.can_ask() { Duration::ZERO } else { entry.name_lasts };
                Ok(Entry { attributes_last: Duration::ZERO, name_lasts, ..entry })
            }
            // Node 0 lets the kernel remember that there is nothing.
            Found::Nothing => {
                self.nodes.detach(folder, name);
                let attributes = self.attributes(0, &Stat::of_folder(""));
                Ok(Entry { attributes, name_lasts: BRIEFLY, attributes_last: Duration::ZERO })
            }
        }
    }

    pub fn entry(&mut self, folder: u64, name: &str, stat: &Stat, whose: Whose) -> FileResult<Entry> {
        let number = self.nodes.mention(folder, name, stat, whose)?;
        self.nodes.get(number)?.take_for(stat, whose);
        self.tell(number, *stat)
    }

    fn tell(&mut self, number: u64, mut stat: Stat) -> FileResult<Entry> {
        let node = self.nodes.get(number)?;
        // The kernel drops a file's cached content when its time differs, and a clock can be too coarse for that.
        if std::mem::take(&mut node.is_suspect) && node.told.1 == stat.modified {
            stat.modified.tv_nsec ^= 1;
        }
        node.told = (stat.size, stat.modified);
        let lasts = if node.whose == Whose::Fixed { FOR_GOOD } else { BRIEFLY };
        Ok(Entry { attributes: self.attributes(number, &stat), name_lasts: lasts, attributes_last: lasts })
    }

    pub fn describe(&mut self, number: u64) -> FileResult<Entry> {
        if let Some(file) = self.any_open_file(number) {
            return self.tell(number, file.stat()?);
        }
        if self.nodes.get(number)?.is_removed_folder() && number != ROOT {
            return self.tell(number, Stat { links: 0, ..Stat::of_folder("") });
        }
        let path = self.path_in_reach(number, Purpose::Look)?;
        match self.files.find(&path.text)? {
            Found::Is { stat, whose } if self.nodes.get(number)?.is(&stat) => {
                self.nodes.get(number)?.take_for(&stat, whose);
                self.tell(number, stat)
            }
            // The kernel then looks the name up again.
            _ => Err(Errno::STALE.into()),
        }
    }

    /// For a program that asks about the node itself, and not about a name in it.
    pub fn path_in_reach(&mut self, number: u64, purpose: Purpose) -> FileResult<GuestPath> {
        let path = self.nodes.path(number)?;
        self.ask_about_node(&path.text, purpose);
        if self.nodes.get(number)?.is_passage && !self.files.may_read(&path.text) {
            Err(self.files.refuse_passage(&path.text))
        } else {
            Ok(path)
        }
    }

    pub fn change(&mut self, number: u64, changes: &SetAttr, handle: Option<u64>) -> FileResult<Entry> {
        if changes.uid.is_some_and(|user| user != self.owner.0)
            || changes.gid.is_some_and(|group| group != self.owner.1)
        {
            return Err(Errno::PERM.into());
        }
        match (changes.size, handle) {
            (None, _) => {}
            (Some(size), Some(handle)) => self.file(handle)?.set_size(size)?,
            (Some(size), None) => {
                self.open_path(number, Opening { write: true, ..Opening::default() })?.set_size(size)?
            }
        }
        // Nothing lasts of a file that has been removed.
        if let Ok(path) = self.nodes.path(number) {
            self.ask_for(&path.text, Purpose::Change);
            if let Some(mode) = changes.mode {
                self.files.set_mode(&path, mode.bits().into())?;
            }
            if changes.size.is_none() && (changes.atime.is_some() || changes.mtime.is_some()) {
                self.files.set_times(&path, new_time(changes.atime), new_time(changes.mtime))?;
            }
        }
        self.describe(number)
    }

    /// `make` puts something new at the path.
    pub fn make(
        &mut self,
        folder: u64,
        name: &OsStr,
        make: impl FnOnce(&mut Files, &GuestPath) -> FileResult<()>,
    ) -> FileResult<Entry> {
        let (path, name) = self.path_in(folder, name)?;
        make(&mut self.files, &path)?;
        self.entry_of_new(folder, name, &path)
    }

    pub fn make_folder(&mut self, folder: u64, name: &OsStr, mode: u32) -> FileResult<Entry> {
        let (path, _) = self.path_in(folder, name)?;
        self.ask_for(&path.text, Purpose::MakeFolder);
        self.make(folder, name, |files, path| files.make_folder(path, mode))
    }

    fn entry_of_new(&mut self, folder: u64, name: &str, path: &GuestPath) -> FileResult<Entry> {
        match self.files.find(&path.text)? {
            Found::Is { stat, whose } => self.entry(folder, name, &stat, whose),
            _ => Err(Errno::STALE.into()),
        }
    }

    pub fn remove(&mut self, folder: u64, name: &OsStr, kind: FileKind) -> FileResult<()> {
        let (path, name) = self.path_in(folder, name)?;
        self.ask_for(&path.text, Purpose::Change);
        self.files.remove(&path, kind)?;
        self.nodes.detach(folder, name);
        Ok(())
    }

    pub fn rename(&mut self, from: (u64, &OsStr), to: (u64, &OsStr), may_replace: bool) -> FileResult<()> {
        let ((old_path, old_name), (new_path, new_name)) = (self.path_in(from.0, from.1)?, self.path_in(to.0, to.1)?);
        self.ask_for_move(&old_path.text, &new_path.text);
        if !may_replace && matches!(self.files.find_in_reach(&new_path.text)?, Ok(Found::Is { .. })) {
            return Err(Errno::EXIST.into());
        }
        self.files.rename(&old_path, &new_path)?;
        self.nodes.rename((from.0, old_name), (to.0, new_name))
    }

    fn attributes(&self, number: u64, stat: &Stat) -> FileAttr {
        FileAttr {
            ino: INodeNo(number),
            size: stat.size,
            blocks: stat.size.div_ceil(4096) * 8,
            atime: system_time(stat.accessed),
            mtime: system_time(stat.modified),
            ctime: system_time(stat.changed),
            crtime: SystemTime::UNIX_EPOCH,
            kind: if stat.is_fifo { FileType::NamedPipe } else { file_type(stat.kind) },
            perm: stat.mode as u16,
            nlink: stat.links as u32,
            uid: self.owner.0,
            gid: self.owner.1,
            rdev: 0,
            blksize: 4096,
            flags: 0,
        }
    }
}

/// A socket here is the cell's own, whatever listens at the real one.
pub(super) fn file_type(kind: FileKind) -> FileType {
    match kind {
        FileKind::File => FileType::RegularFile,
        FileKind::Folder => FileType::Directory,
        FileKind::Link => FileType::Symlink,
        FileKind::Special => FileType::Socket,
    }
}

fn system_time(time: Timespec) -> SystemTime {
    let (epoch, seconds) = (SystemTime::UNIX_EPOCH, Duration::from_secs(time.tv_sec.unsigned_abs()));
    let whole = if time.tv_sec < 0 { epoch.checked_sub(seconds) } else { epoch.checked_add(seconds) };
    whole.and_then(|whole| whole.checked_add(Duration::from_nanos(time.tv_nsec as u64))).unwrap_or(epoch)
}

fn new_time(time: Option<TimeOrNow>) -> NewTime {
    let since_epoch = |time: SystemTime| match time.duration_since(SystemTime::UNIX_EPOCH) {
        Ok(after) => Timespec::try_from(after).ok(),
        Err(before) => Timespec::default().checked_sub(before.duration().try_into().ok()?),
    };
    match time {
        None => NewTime::Unchanged,
        Some(TimeOrNow::Now) => NewTime::Now,
        Some(TimeOrNow::SpecificTime(time)) => NewTime::At(since_epoch(time).unwrap_or_default()),
    }
}
