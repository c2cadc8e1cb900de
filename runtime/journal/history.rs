//! The logs of past calls, in a private folder of the store.

use std::{
    collections::BTreeMap,
    fs::{self, File, OpenOptions},
    io,
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    sync::Arc,
    time::{Duration, SystemTime},
};

use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    Cause, Changes, Error, FileChange, Home, Result,
    base::disk,
    journal::{
        contents::{self, Versions},
        log::{self, Log},
        reverse::{self, Obstacle},
        summary::net_changes,
    },
    terms::Keeping,
};

/// Each finished call looks at all the logs.
const MAX_LOGS: usize = 500;

#[derive(Clone)]
pub(crate) struct History {
    folder: PathBuf,
    pub(super) keeping: Keeping,
    pub(super) abandoned: Abandoned,
}

/// The changes of the latest call that was dropped, and so gave no outcome to list them in.
pub(crate) type Abandoned = Arc<Mutex<Option<Changes>>>;

/// A call that changed files, with those of its changes that have not been undone.
#[non_exhaustive]
pub struct PastCall {
    pub id: String,
    /// Of its first change.
    pub time: SystemTime,
    pub session: String,
    pub tool: String,
    pub changes: Vec<FileChange>,
    log: Log,
}

/// What undoing a call came to.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Undone {
    pub id: String,
    /// The call's changes that are now taken back.
    pub undone: Vec<FileChange>,
    /// The paths that were left as they are, each with the reason.
    pub left: BTreeMap<String, String>,
}

impl History {
    pub fn new(home: &Home, keeping: Keeping, abandoned: Abandoned) -> Self {
        Self { folder: home.store.join("changes"), keeping, abandoned }
    }

    /// A new log, locked for as long as it is open. Its id is the time. None if the policy keeps nothing.
    pub(super) fn start(&self) -> io::Result<Option<(String, File)>> {
        if !self.keeping.keep {
            return Ok(None);
        }
        loop {
            let id = format!("{:013x}", log::now());
            match OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(self.folder.join(&id)) {
                Ok(file) => return file.lock().map(|()| Some((id, file))),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(error) if error.kind() == io::ErrorKind::NotFound && !self.folder.exists() => {
                    disk::make_private_dir(&self.folder).map_err(io::Error::other)?;
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub(super) fn discard(&self, id: &str) {
        let _ = fs::remove_file(self.folder.join(id));
    }

    /// Drop the oldest logs that are past the bounds, but none of a call that is running.
    pub(super) fn prune(&self) {
        let mut total = 0;
        for (position, id) in self.ids().into_iter().enumerate() {
            let path = self.folder.join(&id);
            total += path.metadata().map_or(0, |about| about.len());
            let is_old = time_of(&id).and_then(|time| time.elapsed().ok()).is_some_and(|age| age > self.keeping.age.0);
            let is_past = is_old || position >= MAX_LOGS || (position > 0 && total > self.keeping.size.0);
            if is_past && File::open(&path).is_ok_and(|file| file.try_lock().is_ok()) {
                self.discard(&id);
            }
        }
    }

    /// The latest first.
    fn ids(&self) -> Vec<String> {
        let names = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut ids: Vec<_> = names.filter_map(|name| name.into_string().ok()).collect();
        ids.retain(|id| time_of(id).is_some());
        ids.sort_unstable_by(|a, b| b.cmp(a));
        ids
    }

    /// With no id, the latest call that has changes left.
    pub fn find(&self, id: Option<&str>) -> Result<PastCall> {
        self.prune();
        if let Some(id) = id {
            return self.read(id, false);
        }
        for id in self.ids() {
            let call = self.read(&id, false)?;
            if !call.changes.is_empty() {
                return Ok(call);
            }
        }
        Err(Error::invalid(Cause::NoChanges, "no call has changes on record that have not been undone"))
    }

    pub fn undo(&self, id: Option<&str>) -> Result<Undone> {
        let PastCall { id, changes, mut log, .. } = self.read(&self.find(id)?.id, true)?;
        let mut left = BTreeMap::new();
        for step in (0..log.steps.len()).rev() {
            let why = match reverse::take_back(&mut log, step) {
                Ok(()) => continue,
                Err(Obstacle::ChangedSince) => "it has been changed since".into(),
                Err(Obstacle::Failed(error)) => error.to_string(),
            };
            left.entry(log.steps[step].path.clone()).or_insert(why);
        }
        let remaining: BTreeMap<_, _> = net_changes(&log.steps).into_iter().map(|change| (change.path, ())).collect();
        // A temporary file on the way to a path that was left is no news.
        left.retain(|path, _| remaining.contains_key(path));
        for path in remaining.keys() {
            left.entry(path.clone()).or_insert_with(|| "it was moved to a path that is left as it is".into());
        }
        let undone = changes.into_iter().filter(|change| !remaining.contains_key(&change.path)).collect();
        Ok(Undone { id, undone, left })
    }

    fn read(&self, id: &str, to_undo: bool) -> Result<PastCall> {
        let unknown = || {
            Error::invalid(Cause::NoChanges, format!("there is no record of changes with the id `{id}`"))
                .hint("a call's result gives its id; old records are dropped, as `changes` in the policy says")
        };
        let (time, path) = (time_of(id).ok_or_else(unknown)?, self.folder.join(id));
        let file = OpenOptions::new().read(true).write(to_undo).open(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => unknown(),
            _ => Error::unreadable(&path, error),
        })?;
        if to_undo && file.try_lock().is_err() {
            return Err(Error::failed(Cause::Running, format!("the call {id} is still running, or is being undone"))
                .hint("try again when it has ended"));
        }
        let log = Log::read(file).map_err(|error| Error::unreadable(&path, error))?;
        if to_undo {
            log.trim().map_err(|error| Error::unwritable(&path, error))?;
        }
        let log::Heading { session, tool } = log.heading.clone();
        let changes = net_changes(log.steps.iter().filter(|step| !reverse::was_only_begun(step)));
        Ok(PastCall { id: id.into(), time, session, tool, changes, log })
    }
}

impl PastCall {
    /// Each change with the file as it was before the call and as the call left it.
    pub fn versions(&self) -> impl Iterator<Item = (&FileChange, Versions)> {
        let index = contents::Index::of(&self.log);
        self.changes.iter().map(move |change| (change, index.versions(change)))
    }
}

fn time_of(id: &str) -> Option<SystemTime> {
    let is_id = id.len() == 13 && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    Some(SystemTime::UNIX_EPOCH + Duration::from_micros(u64::from_str_radix(id, 16).ok().filter(|_| is_id)?))
}
