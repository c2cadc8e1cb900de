use std::sync::Arc;

use crate::{
    Call,
    broker::files::{NativeView, last_folder::LastFolder, scratch::ScratchOnDemand, writes::OpenWrites},
};

/// The files as one program sees them.
pub(crate) struct Files {
    pub(super) call: Call,
    /// The session's, if none.
    cwd: Option<String>,
    pub(super) mounts: Vec<Mount>,
    pub(super) inherited: Inheritance,
    /// Another program has started this one, and answers for the files that are left open.
    pub(super) is_child: bool,
    pub(super) native: Option<Box<NativeView>>,
    /// A native cell has come to need what the links on `PATH` lead to.
    pub(super) follows_links_on_path: bool,
    pub(super) last_folder: LastFolder,
}

/// What a program has in common with those that it starts.
#[derive(Clone)]
pub(crate) struct Inheritance {
    /// None while it is the host's own, which the kernel applies.
    pub(super) umask: Option<u32>,
    pub(super) writes: Arc<OpenWrites>,
    pub(super) scratch: Arc<ScratchOnDemand>,
}

/// A read-only folder of an engine's own.
#[derive(Clone)]
pub(crate) struct Mount {
    pub in_cell: String,
    /// Resolved.
    pub on_disk: String,
}

impl Files {
    pub fn new(call: &Call, cwd: Option<String>, mounts: Vec<Mount>, parent: Option<Inheritance>) -> Self {
        let is_child = parent.is_some();
        let inherited = parent.unwrap_or_else(|| Inheritance {
            umask: None,
            writes: OpenWrites::new(call),
            scratch: ScratchOnDemand::new(call),
        });
        Self {
            call: call.clone(),
            cwd,
            mounts,
            inherited,
            is_child,
            native: None,
            follows_links_on_path: false,
            last_folder: LastFolder::default(),
        }
    }

    pub fn cwd(&self) -> &str {
        self.cwd.as_deref().unwrap_or(&self.call.caller().cwd)
    }

    pub fn has_mount(&self, in_cell: &str) -> bool {
        self.mounts.iter().any(|mount| mount.in_cell == in_cell)
    }

    pub fn for_child(&self) -> Inheritance {
        self.inherited.clone()
    }
}
