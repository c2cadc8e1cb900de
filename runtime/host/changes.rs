//! Seeing and undoing what calls changed. It is the operator's: no session can do it.

use crate::{Host, PastCall, Result, Undone, journal::History};

impl Host {
    /// What a call changed, by the id in its result. With none, the latest call whose changes have not been undone.
    pub fn changes(&self, id: Option<&str>) -> Result<PastCall> {
        self.history()?.find(id)
    }

    /// Put back what that call changed, but for what has been changed again since.
    pub fn undo(&self, id: Option<&str>) -> Result<Undone> {
        self.history()?.undo(id)
    }

    /// The changes of the latest call that was dropped before its end.
    pub(crate) fn take_abandoned_changes(&self) -> Option<crate::Changes> {
        self.0.runtime.abandoned.lock().take()
    }

    fn history(&self) -> Result<History> {
        Ok(History::new(self.home(), self.world().authority()?.keeping, self.0.runtime.abandoned.clone()))
    }
}
