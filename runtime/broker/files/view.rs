use std::sync::Arc;

use crate::{
    Call,
    broker::files::{scratch::Scratch, writes::OpenWrites},
};

/// The files as one program sees them.
pub(crate) struct Files {
    pub(super) call: Call,
    /// The session's, if none.
    cwd: Option<String>,
    pub(super) mounts: Vec<Mount>,
    /// None while it is the host's own, which the kernel applies.
    pub(super) umask: Option<u32>,
    pub(super) writes: Arc<OpenWrites>,
    pub(super) scratch: Option<Scratch>,
}

/// A read-only folder of an engine's own.
#[derive(Clone)]
pub(crate) struct Mount {
    pub in_cell: String,
    /// Resolved.
    pub on_disk: String,
}

impl Files {
    pub fn new(call: &Call, cwd: Option<String>, mounts: Vec<Mount>) -> Self {
        Self { call: call.clone(), cwd, mounts, umask: None, writes: OpenWrites::new(call), scratch: None }
    }

    pub fn cwd(&self) -> &str {
        self.cwd.as_deref().unwrap_or(&self.call.caller().cwd)
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        let Some(scratch) = &self.scratch else { return };
        match scratch.left_in_tmp() {
            Some(left) if scratch.was_all_read_back() => self.call.mention(left),
            Some(left) => self.call.suggest(left),
            None => {}
        }
    }
}
