//! Opening a file, and making one.

use std::{fs::File, io, sync::Arc};

use rustix::{
    fs::{CWD, Mode, OFlags},
    io::Errno,
};

use crate::{
    Access, Cause, Error,
    base::disk,
    broker::files::{
        FileError, FileKind, FileResult, Files, OpenFile, Purpose, Stat,
        locate::Site,
        lookups::bundled,
        open_file::{Content, one_handle},
        permit::Permit,
    },
    policy::{Act, GuestPath},
    tools::{Charge, Quantity},
};

/// The flags of `open`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Opening {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub folder: bool,
    /// A kernel opens it as a program, which is counted as such.
    pub to_run: bool,
    /// Of a new file, before the umask. By default, anyone may read and write it.
    pub mode: Option<u32>,
}

impl Opening {
    pub fn changes(&self) -> bool {
        self.write || self.create || self.truncate
    }
}

impl Files {
    /// None for a folder, which is only its path: whatever is done through it is checked anew.
    pub fn open(&mut self, path: &GuestPath, how: Opening) -> FileResult<Option<OpenFile>> {
        let wants_folder = path.must_be_folder || how.folder;
        if wants_folder && how.changes() {
            if !how.create {
                // Linux first says so if it is missing, or is a file.
                self.open(path, Opening { folder: true, ..Opening::default() })?;
            }
            return Err(Errno::ISDIR.into());
        }
        let site = match how.changes() {
            true => Site::Disk(self.writable(&path.text)?),
            false => self.locate(&path.text, Access::Read)?,
        };
        let handle = match how.to_run {
            true => Charge::new(self.call.meter(), Quantity::Handles),
            false => one_handle(&self.call)?,
        };
        let content = match site {
            Site::Ancestor => None,
            Site::MadeUp(content) => Some(Content::MadeUp(content, path.text.clone())),
            Site::Bundle(skill, rest) => {
                (bundled(&skill, rest)?.kind == FileKind::File).then(|| Content::Bundled(skill, rest.into()))
            }
            Site::Disk(permit) if how.changes() => Some(self.open_to_change(permit, how)?),
            Site::Disk(permit) => {
                let file = File::from(permit.open(&self.call, OFlags::RDONLY)?);
                if let Some(scratch) = self.inherited.scratch.if_made() {
                    scratch.note_read(permit.real());
                }
                self.regular(&permit, &file)?.map(|stat| Content::on_disk(file.into(), permit, &stat, None))
            }
        };
        let Some(content) = content else { return Ok(None) };
        if wants_folder {
            return Err(Errno::NOTDIR.into());
        }
        let file = OpenFile::new(self, content, how, handle);
        if how.truncate {
            file.empty().inspect_err(|_| file.close())?;
        }
        Ok(Some(file))
    }

    fn open_to_change(&mut self, permit: Permit, how: Opening) -> FileResult<Content> {
        // To keep what is written over, it has to be readable too.
        let file = match permit.open(&self.call, OFlags::RDWR) {
            Err(FileError::Os(Errno::NOENT)) if how.create => return self.create(permit, how),
            Ok(_) | Err(FileError::Os(Errno::ISDIR | Errno::ACCESS))
                if how.create && how.exclusive && permit.parent(&self.call)?.stat().is_ok() =>
            {
                return Err(Errno::EXIST.into());
            }
            opened => Arc::new(File::from(opened?)),
        };
        let stat = self.regular(&permit, &file)?.ok_or(Errno::ISDIR)?;
        let writing = match permit.scratch {
            true => None,
            false => Some(self.inherited.writes.change(&permit, |journal, open| {
                let writing = journal.open(&file, &stat, permit.real());
                open.insert(writing);
                Ok(writing)
            })?),
        };
        Ok(Content::on_disk(file, permit, &stat, writing))
    }

    fn create(&mut self, permit: Permit, how: Opening) -> FileResult<Content> {
        self.call.spend(Quantity::Files, 1)?;
        let mode = self.new_mode(how.mode.unwrap_or(0o666), FileKind::File, &permit)?;
        let create = || -> io::Result<File> {
            let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL;
            let file = disk::create_no_links(CWD, permit.real().as_ref(), flags, mode)?;
            if self.inherited.umask.is_some() {
                rustix::fs::fchmod(&file, Mode::from_raw_mode(mode as _))?;
            }
            Ok(file.into())
        };
        let created = match permit.scratch {
            true => create().map(|file| (Arc::new(file), None)).map_err(FileError::from),
            false => self.inherited.writes.change(&permit, |journal, open| {
                let (file, writing) = journal.create(permit.real(), create)?;
                open.insert(writing);
                Ok((file, Some(writing)))
            }),
        };
        match created {
            Ok((file, writing)) => Ok(Content::on_disk(file.clone(), permit, &rustix::fs::fstat(file)?, writing)),
            // Another program has just made it.
            Err(FileError::Os(Errno::EXIST)) if !how.exclusive => {
                self.open_to_change(permit, Opening { create: false, ..how })
            }
            Err(FileError::Os(Errno::LOOP)) => Err(permit.refuse_link(&self.call)),
            Err(error) => Err(error),
        }
    }

    /// By the handle's own type, which nothing can swap any more. None for a folder.
    fn regular(&self, permit: &Permit, file: &File) -> FileResult<Option<rustix::fs::Stat>> {
        let stat = rustix::fs::fstat(file)?;
        match Stat::on_disk(&stat).kind {
            FileKind::File => Ok(Some(stat)),
            FileKind::Folder => Ok(None),
            FileKind::Link | FileKind::Special => Err(permit.refuse_special(&self.call)),
        }
    }

    /// The path, as a program would name it, of a file that is to take its output, if the grant allows that.
    pub async fn output_path(&mut self, path: &str) -> crate::Result<GuestPath> {
        let path = GuestPath::seen_from(self.cwd(), path)
            .map_err(|_| Error::invalid(Cause::Path, format!("`{path}` is not a path")))?;
        self.ask_for(&path.text, Purpose::Make).await;
        match Permit::granted(&self.call, &path.text, Access::Write) {
            Ok(_) => Ok(path),
            Err(refusal) => Err(self.call.refuse(refusal, Act::new("write", &path.text))),
        }
    }

    /// Replace a file's content with output that has been counted already. After a failure it is as it was.
    pub fn save_output(mut self, path: &GuestPath, bytes: &[u8]) -> crate::Result<()> {
        let _unless_finished = self.stop_guard();
        let how = Opening { write: true, create: true, truncate: true, ..Opening::default() };
        let saved = self.open(path, how).and_then(|file| file.ok_or(Errno::ISDIR)?.write_counted(bytes, Some(0)));
        match saved {
            Ok(()) => {
                self.finish();
                Ok(())
            }
            Err(FileError::Fatal(error)) => Err(error),
            Err(FileError::Os(errno)) => Err((self.call.obstacle().filter(|_| errno == Errno::ACCESS))
                .unwrap_or_else(|| Error::unwritable(path.text.as_ref(), errno))),
        }
    }
}
