//! The files that a program is in the middle of writing.

use std::{collections::HashSet, sync::Arc};

use parking_lot::Mutex;

use crate::{
    Call,
    broker::files::{FileError, FileResult, Files, permit::Permit},
    journal::{Journal, Unrecorded, Writing},
};

pub(super) struct OpenWrites {
    call: Call,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    open: HashSet<Writing>,
    stopped: bool,
}

/// When dropped, it puts back the files that are still open, and the program can change no more.
///
/// Whoever waits for the program holds it, since a cell on another thread may take a while to stop.
pub(crate) struct StopGuard(Arc<OpenWrites>);

impl OpenWrites {
    pub fn new(call: &Call) -> Arc<Self> {
        Arc::new(Self { call: call.clone(), state: Mutex::default() })
    }

    /// Every change to a granted path is made through this, and so through the journal. A stop waits for it.
    ///
    /// `change` is also given the files that are open, to add to.
    pub fn change<T>(
        &self,
        permit: &Permit,
        change: impl FnOnce(&Journal, &mut HashSet<Writing>) -> Result<T, Unrecorded>,
    ) -> FileResult<T> {
        let mut state = self.state.lock();
        let changed =
            if state.stopped { Err(Unrecorded::Stopped) } else { change(self.call.journal(), &mut state.open) };
        changed.map_err(|why| FileError::unrecorded(&self.call, permit.real(), why))
    }

    pub fn close(&self, writing: Writing) {
        if self.state.lock().open.remove(&writing) {
            self.call.journal().close(writing);
        }
    }

    pub fn stop(&self) {
        let mut state = self.state.lock();
        state.stopped = true;
        if state.open.is_empty() {
            return;
        }
        for path in self.call.journal().roll_back(state.open.drain()) {
            self.call.suggest(format!(
                "{path} was being written and could not be put back: another program has changed it, or the disk is full"
            ));
        }
    }
}

impl Files {
    /// None for a child: if it is killed, its files stay as it left them, as they do on Linux.
    pub fn stop_guard(&self) -> Option<StopGuard> {
        (!self.is_child).then(|| StopGuard(self.inherited.writes.clone()))
    }

    /// The program and its children have ended by themselves, so the files that they left open are as they meant them.
    pub fn finish(&self) {
        if !self.is_child {
            for writing in self.inherited.writes.state.lock().open.drain() {
                self.call.journal().close(writing);
            }
        }
    }

    /// The call has been ended from outside, for this program and all the others. Their locks should still be held.
    pub fn stop(&self) {
        self.inherited.writes.stop();
    }
}

impl Drop for StopGuard {
    fn drop(&mut self) {
        self.0.stop();
    }
}
