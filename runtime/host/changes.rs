//! Seeing and undoing what calls changed. It is the operator's: no session can do it.

use crate::{Host, PastCall, Result, Undone, journal::History, policy::tenants};

impl Host {
    /// What a call changed, by the id in its result. With none, the latest call whose changes have not been undone.
    pub fn changes(&self, id: Option<&str>) -> Result<PastCall> {
        self.changes_of(None, id)
    }

    /// Put back what that call changed, but for what has been changed again since.
    pub fn undo(&self, id: Option<&str>) -> Result<Undone> {
        self.undo_of(None, id)
    }

    /// As [`Self::changes`], among the calls of a [tenant](crate::Session::tenant), or those of none.
    pub fn changes_of(&self, tenant: Option<&str>, id: Option<&str>) -> Result<PastCall> {
        self.history(tenant)?.find(id)
    }

    pub fn undo_of(&self, tenant: Option<&str>, id: Option<&str>) -> Result<Undone> {
        self.history(tenant)?.undo(id)
    }

    /// The changes of the latest call that was dropped before its end.
    pub(crate) fn take_abandoned_changes(&self) -> Option<crate::Changes> {
        self.0.runtime.abandoned.lock().take()
    }

    fn history(&self, tenant: Option<&str>) -> Result<History> {
        tenant.map(tenants::parse_name).transpose()?;
        Ok(History::new(
            &self.home().of_tenant(tenant),
            self.world().authority()?.keeping,
            self.0.runtime.abandoned.clone(),
        ))
    }
}
