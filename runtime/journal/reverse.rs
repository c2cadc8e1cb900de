//! Taking one step back. No link is followed, and nothing is touched that is not as the step left it.

use std::{
    ffi::OsStr,
    fs::File,
    io,
    os::{
        fd::AsFd,
        unix::{ffi::OsStrExt, fs::FileExt},
    },
};

use cap_std::fs::Dir;
use rustix::{
    fs::{AtFlags, Mode, OFlags, Stat, Timespec, Timestamps, UTIME_OMIT},
    io::Errno,
};

use crate::{
    base::disk,
    journal::{
        log::{Log, NOTED_EVERY},
        state::{Kind, State, inode, stat_in},
        step::{Action, End, Step},
    },
};

/// How many microseconds may lie between writing a step's time down and the kernel's taking the time of the write.
const LAG: u64 = 20_000;

pub(super) enum Obstacle {
    ChangedSince,
    Failed(io::Error),
}

impl<E: Into<io::Error>> From<E> for Obstacle {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) fn take_back(log: &mut Log, index: usize) -> Result<(), Obstacle> {
    take_back_at(log, index, log.steps[index].clone())
}

/// `step` is the log's, but for its paths, which may have moved with their folders.
pub(super) fn take_back_at(log: &mut Log, index: usize, step: Step) -> Result<(), Obstacle> {
    if step.end == End::Void {
        return Ok(());
    }
    let (folder, name) = match disk::open_parent(&step.path) {
        Ok(found) => found,
        Err(Errno::NOENT) if step.action == Action::Create => return void(log, index),
        Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => return Err(Obstacle::ChangedSince),
        Err(errno) => return Err(errno.into()),
    };
    let found = stat_in(&folder, name)?;
    if is_as_before(&step, found.as_ref()) {
        return void(log, index);
    }
    if !is_as_left(&step, found.as_ref()) {
        return Err(Obstacle::ChangedSince);
    }
    match (&step.action, step.before) {
        (Action::Create, _) => remove(&folder, name, found.as_ref())?,
        (Action::Rename { from }, _) => rename_back(&folder, name, from)?,
        (Action::Attributes, Some(before)) => set_attributes(&folder, name, before)?,
        (Action::Write, Some(before)) => {
            // It may have been made read-only while it was open.
            disk::set_mode(folder.as_fd(), name, before.mode | 0o200).or_else(unless_anothers)?;
            let file = disk::open_no_links(folder.as_fd(), name.as_ref(), OFlags::WRONLY)?;
            refill(log, index, &file.into(), before)?;
            set_attributes(&folder, name, before)?;
        }
        (Action::Remove { owner, target }, Some(before)) => {
            match (before.kind, target) {
                (Kind::File, _) => make_file(log, index, &folder, name, before)?,
                (Kind::Folder, _) if found.is_some() => {}
                (Kind::Folder, _) => rustix::fs::mkdirat(&folder, name, Mode::RWXU)?,
                (Kind::Link, Some(target)) => rustix::fs::symlinkat(OsStr::from_bytes(target), &folder, name)?,
                _ => return Err(io::Error::other("it was a socket, a pipe or a device").into()),
            }
            let (user, group) = (rustix::fs::Uid::from_raw(owner.0), rustix::fs::Gid::from_raw(owner.1));
            rustix::fs::chownat(&folder, name, Some(user), Some(group), AtFlags::SYMLINK_NOFOLLOW)
                .or_else(unless_anothers)?;
            set_attributes(&folder, name, before)?;
        }
        (_, None) => return Err(io::Error::other("its record is damaged").into()),
    }
    void(log, index)
}

fn void(log: &mut Log, index: usize) -> Result<(), Obstacle> {
    log.void(index);
    // Without this record, the file shows all the same that the step was taken back.
    let _ = log.flush();
    Ok(())
}

/// Whether a kill came between writing the step down and taking it.
pub(super) fn was_only_begun(step: &Step) -> bool {
    let is_untouched = |(folder, name)| stat_in(folder, name).is_ok_and(|found| is_as_before(step, found.as_ref()));
    matches!(step.end, End::Unknown { .. }) && disk::open_parent(&step.path).is_ok_and(is_untouched)
}

/// Whether the step was never taken, as after a kill, or someone has taken it back.
fn is_as_before(step: &Step, found: Option<&Stat>) -> bool {
    let state = found.map(State::of);
    match &step.action {
        Action::Rename { from } => state.is_none() && state_at(from) == step.before,
        // A write within one tick of the clock can leave the time as it was.
        Action::Write => false,
        _ => state == step.before,
    }
}

fn is_as_left(step: &Step, found: Option<&Stat>) -> bool {
    match (step.end, found) {
        (End::Left(after), _) => found.map(State::of) == after,
        (End::Unknown { .. }, None) => matches!(step.action, Action::Remove { .. }),
        (End::Unknown { last_write }, Some(stat)) => {
            // A kill can come between making a file and writing its inode down. Then the file is still empty.
            let is_ours = step.inode.map_or(State::of(stat).size == 0, |ours| ours == inode(stat));
            is_ours && changed_at(stat) <= last_write + NOTED_EVERY + LAG
        }
        (End::Void, _) => false,
    }
}

pub(super) fn state_at(path: &str) -> Option<State> {
    let (folder, name) = disk::open_parent(path).ok()?;
    stat_in(folder, name).ok()?.as_ref().map(State::of)
}

#[allow(clippy::unnecessary_cast, reason = "the fields' types differ between platforms")]
fn changed_at(stat: &Stat) -> u64 {
    stat.st_ctime as u64 * 1_000_000 + stat.st_ctime_nsec as u64 / 1000
}

fn remove(folder: &Dir, name: &str, found: Option<&Stat>) -> Result<(), Obstacle> {
    let is_folder = found.is_some_and(|stat| State::of(stat).kind == Kind::Folder);
    match rustix::fs::unlinkat(folder, name, if is_folder { AtFlags::REMOVEDIR } else { AtFlags::empty() }) {
        Err(Errno::NOTEMPTY) => Err(Obstacle::ChangedSince),
        removed => Ok(removed?),
    }
}

fn rename_back(folder: &Dir, name: &str, from: &str) -> Result<(), Obstacle> {
    let (old_folder, old_name) = disk::open_parent(from).map_err(|_| Obstacle::ChangedSince)?;
    if stat_in(&old_folder, old_name)?.is_some() {
        return Err(Obstacle::ChangedSince);
    }
    Ok(rustix::fs::renameat(folder, name, &old_folder, old_name)?)
}

fn make_file(log: &mut Log, index: usize, folder: &Dir, name: &str, before: State) -> io::Result<()> {
    note_writing(log, index);
    // An earlier attempt may have left a part of it.
    let file = disk::create_no_links(folder.as_fd(), name.as_ref(), OFlags::WRONLY | OFlags::CREATE, 0o600)?;
    refill(log, index, &file.into(), before)
}

fn refill(log: &mut Log, index: usize, file: &File, before: State) -> io::Result<()> {
    log.identify(index, &rustix::fs::fstat(file)?);
    note_writing(log, index);
    // First, since on a full disk what the step added is the room that is needed.
    file.set_len(before.size)?;
    for kept in log.steps[index].kept.clone().into_iter().rev() {
        let bytes = log.kept_bytes(kept)?;
        note_writing(log, index);
        file.write_all_at(&bytes, kept.offset)?;
    }
    Ok(())
}

/// So that an attempt that is cut short can be made again. A full disk must not keep it from being made at all.
fn note_writing(log: &mut Log, index: usize) {
    log.note_writing(index);
    let _ = log.flush();
}

fn set_attributes(folder: &Dir, name: &str, state: State) -> io::Result<()> {
    if state.kind == Kind::File {
        let times = Timestamps {
            last_access: Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT },
            last_modification: Timespec { tv_sec: state.modified.0, tv_nsec: state.modified.1 as _ },
        };
        rustix::fs::utimensat(folder, name, &times, AtFlags::SYMLINK_NOFOLLOW).or_else(unless_anothers)?;
    }
    if state.kind != Kind::Link {
        disk::set_mode(folder.as_fd(), name, state.mode).or_else(unless_anothers)?;
    }
    Ok(())
}

/// Of a file that another user owns, only the content can have been changed, and only that can be put back.
fn unless_anothers(errno: Errno) -> rustix::io::Result<()> {
    if errno == Errno::PERM { Ok(()) } else { Err(errno) }
}
