use rustix::process::{Pid, Signal, kill_process_group};

/// Kills a child that leads a process group, with what it has started: a wrapper's child would go on working.
pub(crate) struct Group(Option<Pid>);

impl Group {
    pub fn of(child: &tokio::process::Child) -> Self {
        Self(child.id().and_then(|id| Pid::from_raw(id as i32)))
    }

    pub fn send(&self, signal: Signal) {
        let _ = self.0.map(|leader| kill_process_group(leader, signal));
    }

    /// For when its number may have become another's.
    pub fn forget(&mut self) {
        self.0 = None;
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.send(Signal::KILL);
    }
}
