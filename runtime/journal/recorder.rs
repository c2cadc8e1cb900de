//! Recording one top call's changes as they are made. Nothing is set up before the first.

use std::{
    collections::HashMap,
    fs::File,
    io,
    ops::Range,
    os::fd::{AsFd, BorrowedFd},
    sync::Arc,
};

use parking_lot::Mutex;
use rustix::{
    fs::{OFlags, Stat},
    io::Errno,
};

use crate::{
    ByteSize, Changes,
    base::disk,
    journal::{
        Heading, History,
        log::Log,
        rollback,
        state::{Identity, Kind, State, identity, stat_in},
        step::Action,
    },
    policy::inside,
};

/// Why a change was not made.
#[derive(Debug)]
pub(crate) enum Unrecorded {
    /// The change itself failed.
    Failed(io::Error),
    /// The old content would take the call's record past this size.
    TooLarge(ByteSize),
    /// The old content could not be read, or not be stored.
    NotKept(io::Error),
    /// The call has been stopped.
    Stopped,
}

impl From<Errno> for Unrecorded {
    fn from(errno: Errno) -> Self {
        Self::Failed(errno.into())
    }
}

type Recorded<T> = Result<T, Unrecorded>;

/// A name in a folder, with the whole path that it has.
pub(crate) struct Entry<'a> {
    pub folder: BorrowedFd<'a>,
    pub name: &'a str,
    pub path: &'a str,
}

/// One handle's part in writing a file. It ends with [`Journal::close`] or [`Journal::roll_back`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Writing(u64);

pub(crate) struct Journal {
    history: History,
    heading: Heading,
    recorder: Mutex<Recorder>,
}

#[derive(Default)]
struct Recorder {
    log: Option<(Option<String>, Log)>,
    finished: bool,
    files: HashMap<Identity, OpenFile>,
    handles: HashMap<Writing, Identity>,
    next_handle: u64,
    /// The step that last removed each path. Removing a file and making it anew is one rewrite.
    removals: HashMap<String, usize>,
}

/// A file that is open for writing.
struct OpenFile {
    file: Arc<File>,
    /// None once it has been removed.
    path: Option<String>,
    handles: usize,
    /// All that has been done to it since it was opened.
    steps: Vec<usize>,
    /// The step that writes add to, and the file as the last of them left it.
    current: Option<(usize, State)>,
}

impl Journal {
    pub fn new(history: History, heading: Heading) -> Self {
        Self { history, heading, recorder: Mutex::default() }
    }

    /// Start to follow a file that was there already.
    pub fn open(&self, file: &Arc<File>, stat: &Stat, path: &str) -> Writing {
        self.recorder.lock().follow(file, stat, path)
    }

    /// `create` must fail if the file is there.
    pub fn create(&self, path: &str, create: impl FnOnce() -> io::Result<File>) -> Recorded<(Arc<File>, Writing)> {
        let mut recorder = self.recorder.lock();
        let log = self.log(&mut recorder)?;
        let step = log.begin(Action::Create, path, None);
        let file = Arc::new(take_steps(log, &[step], create)?);
        let stat = rustix::fs::fstat(&file)?;
        log.identify(step, &stat);
        let writing = recorder.follow(&file, &stat, path);
        let removal = recorder.removals.remove(path);
        if let Some(open) = recorder.files.get_mut(&identity(&stat)) {
            open.steps.extend(removal.into_iter().chain([step]));
            open.current = Some((step, State::of(&stat)));
        }
        Ok((file, writing))
    }

    /// `write` destroys no more than these bytes.
    pub fn write(
        &self,
        writing: Writing,
        destroyed: Range<u64>,
        write: impl FnOnce() -> io::Result<()>,
    ) -> Recorded<()> {
        let mut recorder = self.recorder.lock();
        self.log(&mut recorder)?;
        let Recorder { log: Some((_, log)), files, handles, .. } = &mut *recorder else {
            return Err(Unrecorded::Stopped);
        };
        let open = handles.get(&writing).and_then(|file| files.get_mut(file)).ok_or(Unrecorded::Stopped)?;
        let Some(path) = &open.path else { return write().map_err(Unrecorded::Failed) };
        let stat = rustix::fs::fstat(&open.file)?;
        let (now, steps_before) = (State::of(&stat), log.steps.len());
        let step = match open.current {
            Some((step, left)) if left == now => step,
            // If another program has written since, what we wrote before that can no longer be taken back.
            earlier => {
                if let Some((step, left)) = earlier {
                    log.end(step, Some(left));
                }
                let step = log.begin(Action::Write, path, Some(now));
                log.identify(step, &stat);
                open.steps.push(step);
                open.current = Some((step, now));
                step
            }
        };
        let old_size = log.steps[step].before.map_or(0, |before| before.size).min(now.size);
        let kept = self.keep(log, step, &open.file, destroyed.start..destroyed.end.min(old_size));
        log.note_writing(step);
        if let Err(why) = kept.and_then(|()| log.flush().map_err(Unrecorded::NotKept)) {
            let has_written_nothing = step >= steps_before;
            if has_written_nothing {
                log.void(step);
                open.current = None;
            }
            return Err(why);
        }
        let written = write();
        let left = State::of(&rustix::fs::fstat(&open.file)?);
        open.current = Some((step, left));
        written.map_err(Unrecorded::Failed)
    }

    /// The file is finished, once no other handle writes it.
    pub fn close(&self, writing: Writing) {
        let mut recorder = self.recorder.lock();
        if let Some(mut open) = recorder.release(writing)
            && let Some((_, log)) = &mut recorder.log
        {
            open.end_step(log);
        }
    }

    /// Put the files back as they were when they were opened. It gives the paths of those for which that failed.
    pub fn roll_back(&self, writings: impl IntoIterator<Item = Writing>) -> Vec<String> {
        let mut recorder = self.recorder.lock();
        let files: Vec<_> = writings.into_iter().filter_map(|writing| recorder.release(writing)).collect();
        let Some((Some(_), log)) = &mut recorder.log else { return Vec::new() };
        let mut steps = Vec::new();
        for mut open in files {
            open.end_step(log);
            steps.append(&mut open.steps);
        }
        rollback::take_back(log, steps)
    }

    pub fn make_folder(&self, entry: &Entry<'_>, make: impl FnOnce() -> io::Result<()>) -> Recorded<()> {
        self.one_step(entry, Action::Create, None, make)
    }

    pub fn set_attributes(&self, entry: &Entry<'_>, set: impl FnOnce() -> io::Result<()>) -> Recorded<()> {
        let before = stat_in(entry.folder, entry.name)?.ok_or(Errno::NOENT)?;
        self.one_step(entry, Action::Attributes, Some(before), set)
    }

    fn one_step(
        &self,
        entry: &Entry<'_>,
        action: Action,
        before: Option<Stat>,
        change: impl FnOnce() -> io::Result<()>,
    ) -> Recorded<()> {
        let mut recorder = self.recorder.lock();
        recorder.interrupt_writing(before.as_ref());
        let log = self.log(&mut recorder)?;
        let step = log.begin(action, entry.path, before.as_ref().map(State::of));
        if let Some(before) = &before {
            log.identify(step, before);
        }
        take_steps(log, &[step], change)?;
        let after = stat_in(entry.folder, entry.name)?.as_ref().map(State::of);
        if after == log.steps[step].before {
            log.void(step)
        } else {
            log.end(step, after)
        }
        if let Some(open) = recorder.open_file(before.as_ref()) {
            open.steps.push(step);
        }
        Ok(())
    }

    pub fn remove(&self, entry: &Entry<'_>, remove: impl FnOnce() -> io::Result<()>) -> Recorded<()> {
        let before = stat_in(entry.folder, entry.name)?.ok_or(Errno::NOENT)?;
        let mut recorder = self.recorder.lock();
        recorder.interrupt_writing(Some(&before));
        let log = self.log(&mut recorder)?;
        let step = self.begin_removal(log, entry, &before)?;
        take_steps(log, &[step], remove)?;
        log.end(step, None);
        recorder.forget(&before, entry.path);
        recorder.removals.insert(entry.path.into(), step);
        Ok(())
    }

    pub fn rename(&self, from: &Entry<'_>, to: &Entry<'_>, rename: impl FnOnce() -> io::Result<()>) -> Recorded<()> {
        let moved = stat_in(from.folder, from.name)?.ok_or(Errno::NOENT)?;
        let replaced = stat_in(to.folder, to.name)?;
        if replaced.is_some_and(|replaced| identity(&replaced) == identity(&moved)) {
            return rename().map_err(Unrecorded::Failed);
        }
        let mut recorder = self.recorder.lock();
        recorder.interrupt_writing(Some(&moved));
        recorder.interrupt_writing(replaced.as_ref());
        // A step holds its path, so writes below a folder that moves need a new one too.
        let Recorder { log, files, .. } = &mut *recorder;
        for open in files.values_mut().filter(|open| open.is_inside(from.path)) {
            log.iter_mut().for_each(|(_, log)| open.end_step(log));
        }
        let log = self.log(&mut recorder)?;
        let removal = replaced.map(|replaced| self.begin_removal(log, to, &replaced)).transpose()?;
        let step = log.begin(Action::Rename { from: from.path.into() }, to.path, Some(State::of(&moved)));
        log.identify(step, &moved);
        let steps: Vec<_> = removal.into_iter().chain([step]).collect();
        take_steps(log, &steps, rename)?;
        log.end(step, Some(State::of(&moved)));
        if let Some((removal, replaced)) = removal.zip(replaced) {
            log.end(removal, None);
            recorder.forget(&replaced, to.path);
        }
        for open in recorder.files.values_mut().filter(|open| open.is_inside(from.path)) {
            open.path = open.path.as_ref().map(|path| format!("{}{}", to.path, &path[from.path.len()..]));
            // A folder's move is finished, and other steps may build on it.
            if State::of(&moved).kind != Kind::Folder {
                open.steps.extend(&steps);
            }
        }
        Ok(())
    }

    pub fn so_far(&self) -> Changes {
        self.recorder.lock().log.as_ref().map(|(id, log)| Changes::of(id.clone(), &log.steps)).unwrap_or_default()
    }

    /// What the call changed in the end. From now on it can change nothing.
    pub fn finish(&self) -> Changes {
        let mut recorder = self.recorder.lock();
        recorder.finished = true;
        self.close_log(&mut recorder)
    }

    /// As `finish`, for a cell that goes on. None while it has a file open for writing.
    #[cfg(feature = "gateway")]
    pub fn cut(&self) -> Option<Changes> {
        let mut recorder = self.recorder.lock();
        recorder.files.is_empty().then(|| {
            recorder.removals.clear();
            self.close_log(&mut recorder)
        })
    }

    fn close_log(&self, recorder: &mut Recorder) -> Changes {
        let Some((id, mut log)) = recorder.log.take() else { return Changes::default() };
        recorder.files.values_mut().for_each(|open| open.end_step(&mut log));
        // Without the last records, the files' times still tell whose the changes are.
        let _ = log.flush();
        let changes = Changes::of(id.clone(), &log.steps);
        match id {
            Some(id) if changes.is_empty() => self.history.discard(&id),
            Some(_) => self.history.prune(),
            None => {}
        }
        changes
    }

    fn log<'a>(&self, recorder: &'a mut Recorder) -> Recorded<&'a mut Log> {
        let (_, log) = match &mut recorder.log {
            _ if recorder.finished => return Err(Unrecorded::Stopped),
            Some(started) => started,
            none => {
                let (id, file) = self.history.start().map_err(Unrecorded::NotKept)?.unzip();
                none.insert((id, Log::new(file, self.heading.clone())))
            }
        };
        let most = self.history.keeping.size;
        if log.weight() > most.0 { Err(Unrecorded::TooLarge(most)) } else { Ok(log) }
    }

    fn begin_removal(&self, log: &mut Log, entry: &Entry<'_>, stat: &Stat) -> Recorded<usize> {
        let before = State::of(stat);
        let is_link = before.kind == Kind::Link;
        let target = is_link.then(|| rustix::fs::readlinkat(entry.folder, entry.name, [])).transpose()?;
        let action = Action::Remove { owner: (stat.st_uid, stat.st_gid), target: target.map(Into::into) };
        let step = log.begin(action, entry.path, Some(before));
        if before.size > 0 && self.history.keeping.keep {
            let opened = disk::open_no_links(entry.folder.as_fd(), entry.name.as_ref(), OFlags::RDONLY);
            let opened = opened.map_err(|errno| Unrecorded::NotKept(errno.into()));
            opened
                .and_then(|file| self.keep(log, step, &file.into(), 0..before.size))
                .inspect_err(|_| log.void(step))?;
        }
        Ok(step)
    }

    fn keep(&self, log: &mut Log, step: usize, file: &File, range: Range<u64>) -> Recorded<()> {
        let keeping = self.history.keeping;
        if keeping.keep && log.weight() + range.end.saturating_sub(range.start) > keeping.size.0 {
            return Err(Unrecorded::TooLarge(keeping.size));
        }
        log.keep(step, file, range).map_err(Unrecorded::NotKept)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        let changes = self.finish();
        if !changes.is_empty() {
            *self.history.abandoned.lock() = Some(changes);
        }
    }
}

/// Make a change once its steps are on disk.
fn take_steps<T>(log: &mut Log, steps: &[usize], change: impl FnOnce() -> io::Result<T>) -> Recorded<T> {
    let taken = log.flush().map_err(Unrecorded::NotKept).and_then(|()| change().map_err(Unrecorded::Failed));
    if taken.is_err() {
        steps.iter().for_each(|step| log.void(*step));
    }
    taken
}

impl Recorder {
    fn follow(&mut self, file: &Arc<File>, stat: &Stat, path: &str) -> Writing {
        let new =
            || OpenFile { file: file.clone(), path: Some(path.into()), handles: 0, steps: Vec::new(), current: None };
        self.files.entry(identity(stat)).or_insert_with(new).handles += 1;
        self.next_handle += 1;
        let writing = Writing(self.next_handle);
        self.handles.insert(writing, identity(stat));
        writing
    }

    /// The file, if that was its last handle.
    fn release(&mut self, writing: Writing) -> Option<OpenFile> {
        let file = self.handles.remove(&writing)?;
        let open = self.files.get_mut(&file)?;
        open.handles -= 1;
        if open.handles == 0 { self.files.remove(&file) } else { None }
    }

    fn open_file(&mut self, stat: Option<&Stat>) -> Option<&mut OpenFile> {
        self.files.get_mut(&identity(stat?))
    }

    /// Steps are taken back in order, so the writes that follow another kind of step are a step of their own.
    fn interrupt_writing(&mut self, stat: Option<&Stat>) {
        if let Some(open) = stat.and_then(|stat| self.files.get_mut(&identity(stat)))
            && let Some((_, log)) = &mut self.log
        {
            open.end_step(log);
        }
    }

    /// What is written to a file that has been removed changes nothing that lasts.
    fn forget(&mut self, stat: &Stat, path: &str) {
        if let Some(open) = self.open_file(Some(stat)).filter(|open| open.path.as_deref() == Some(path)) {
            open.path = None;
            open.steps.clear();
        }
    }
}

impl OpenFile {
    fn end_step(&mut self, log: &mut Log) {
        let Some((step, left)) = self.current.take() else { return };
        let step_so_far = &log.steps[step];
        if step_so_far.before == Some(left) && step_so_far.kept.is_empty() {
            log.void(step);
        } else {
            log.end(step, Some(left));
        }
    }

    fn is_inside(&self, top: &str) -> bool {
        self.path.as_ref().is_some_and(|path| inside(top, path).is_some())
    }
}
