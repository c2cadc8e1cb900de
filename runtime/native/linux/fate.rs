//! Ending a cell from outside, from whichever thread first has cause to.

use std::{
    net::Shutdown,
    os::unix::net::UnixStream,
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use tokio::{runtime::Handle, sync::SetOnce};

use crate::{Call, Error, broker::files::StopGuard, native::linux::cgroup::Cgroup, tools::Quantity};

pub(super) struct Fate {
    /// The host's end of the line to the cell's first process. Once it is shut, the keeper kills the cell.
    pub line: UnixStream,
    pub cgroup: OnceLock<Cgroup>,
    memory_limit: u64,
    writes: Mutex<Option<StopGuard>>,
    failure: OnceLock<Error>,
    stopped: SetOnce<()>,
    runtime: Handle,
}

/// Whoever waits for the cell holds this.
pub(super) struct StopWhenDropped(pub Arc<Fate>);

impl Fate {
    pub fn new(call: &Call, line: UnixStream, writes: Option<StopGuard>) -> Arc<Self> {
        Arc::new(Self {
            line,
            cgroup: OnceLock::new(),
            memory_limit: call.grant().limits().memory.0,
            writes: Mutex::new(writes),
            failure: OnceLock::new(),
            stopped: SetOnce::new(),
            runtime: Handle::current(),
        })
    }

    /// Only the first failure counts: the rest follow from it.
    pub fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
        self.stop();
    }

    /// Files are put back first. A process that is killed closes its own, and they would pass for finished.
    pub fn stop(&self) {
        let mut writes = self.writes.lock();
        drop(writes.take());
        let _ = self.stopped.set(());
        let _ = self.line.shutdown(Shutdown::Both);
    }

    pub fn check_memory(&self) {
        if self.cgroup.get().is_some_and(Cgroup::ran_out) {
            self.fail(Quantity::Memory.exceeded(self.memory_limit));
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.initialized()
    }

    /// Block one of the cell's own threads on something. None if the cell is stopped first.
    pub fn wait_for<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = self.stopped.wait() => None,
                done = work => Some(done),
            }
        })
    }

    pub fn failure(&self) -> Option<Error> {
        self.failure.get().cloned()
    }
}

impl Drop for StopWhenDropped {
    fn drop(&mut self) {
        self.0.stop();
    }
}
