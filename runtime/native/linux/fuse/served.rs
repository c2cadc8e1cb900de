//! A mount while it is served.

use std::{collections::HashSet, io, os::fd::OwnedFd, sync::Arc, time::Duration};

use fuser::{BackgroundSession, ReplyEmpty, Request, RequestId, Session, SessionACL};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal};

use crate::{
    Call,
    broker::files::{FileError, FileResult, Files},
    native::linux::{
        fate::Fate,
        fuse::{locks::Wanted, tree::Tree},
    },
};

/// Between two tries for a lock. To wait in the kernel would take a thread that nothing could call back.
const LOCK_PAUSE: Duration = Duration::from_millis(2);

pub(in crate::native::linux) struct Served {
    session: BackgroundSession,
    server: Server,
}

#[derive(Clone)]
pub(super) struct Server {
    /// None once the call has ended.
    tree: Arc<Mutex<Option<Tree>>>,
    pub fate: Arc<Fate>,
    pub device: Arc<OwnedFd>,
    /// The requests that wait for a lock.
    pub waiting: Arc<Mutex<HashSet<RequestId>>>,
}

impl Served {
    pub fn start(device: OwnedFd, files: Files, call: &Call, fate: &Arc<Fate>) -> io::Result<Self> {
        let server = Server {
            tree: Arc::new(Mutex::new(Some(Tree::new(call, files, fate.clone())))),
            fate: fate.clone(),
            device: device.try_clone()?.into(),
            waiting: Arc::default(),
        };
        // The kernel lets only the cell's user at the mount.
        let session = Session::from_fd(server.clone(), device, SessionACL::All, fuser::Config::default())?;
        server.tree.lock().iter_mut().for_each(|tree| tree.notifier = Some(session.notifier()));
        Ok(Self { session: session.spawn()?, server })
    }

    /// Close its files and delete its private ones. `by_itself` is whether those that it left open are as it meant them.
    pub fn end(&self, by_itself: bool, succeeded: bool) {
        let Some(tree) = self.server.tree.lock().take() else { return };
        if by_itself {
            tree.files.finish();
        }
        if !succeeded {
            tree.files.suggest_what_home_lacked();
        }
    }

    /// Wait until the last process that had the mount has gone.
    pub fn join(self) {
        let _ = self.session.join();
    }
}

impl Server {
    /// `asker` is the thread that waits for the answer, or 0.
    pub fn with<T>(&self, asker: u32, act: impl FnOnce(&mut Tree) -> FileResult<T>) -> Result<T, fuser::Errno> {
        match self.tree.lock().as_mut().filter(|_| !self.fate.is_stopped()).map(act) {
            Some(Ok(value)) => return Ok(value),
            Some(Err(FileError::Os(errno))) => return Err(fuser::Errno::from_i32(errno.raw_os_error())),
            Some(Err(FileError::Fatal(error))) => self.fate.fail(error),
            None => {}
        }
        // It would take the error for a fault of the disk's, and say so, in the moment that the cell has left.
        if let Some(asker) = Pid::from_raw(asker as i32) {
            let _ = rustix::process::kill_process(asker, Signal::KILL);
        }
        Err(fuser::Errno::EIO)
    }

    pub fn lock(&self, request: &Request, wanted: Wanted, waits: bool, reply: ReplyEmpty) {
        let (server, id, asker) = (self.clone(), request.request_id(), request.pid());
        let try_once = move |server: &Self| server.with(asker, |tree| tree.lock(wanted));
        let first = try_once(self);
        if !(waits && first == Err(fuser::Errno::EAGAIN)) {
            return self.answer(reply, first);
        }
        self.waiting.lock().insert(id);
        let wait = move || {
            let mut tried = first;
            while tried == Err(fuser::Errno::EAGAIN) {
                std::thread::sleep(LOCK_PAUSE);
                let is_wanted = server.waiting.lock().contains(&id);
                tried = if is_wanted { try_once(&server) } else { Err(fuser::Errno::EINTR) };
            }
            server.waiting.lock().remove(&id);
            server.answer(reply, tried);
        };
        // With no thread to be had, the reply is dropped, which answers with an error.
        let _ = std::thread::Builder::new().name("cell lock".into()).spawn(wait);
    }
}
