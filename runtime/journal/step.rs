use serde::{Deserialize, Serialize};

use crate::journal::state::State;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    /// A folder, or a file with all that is then written to it.
    Create,
    Write,
    /// A new mode or time.
    Attributes,
    Remove {
        /// The user and the group.
        owner: (u32, u32),
        /// If it is a link.
        target: Option<Vec<u8>>,
    },
    /// To the step's path, where there was nothing.
    Rename {
        from: String,
    },
}

/// One change to one path.
#[derive(Clone, Debug)]
pub(super) struct Step {
    pub action: Action,
    pub path: String,
    pub before: Option<State>,
    pub end: End,
    /// Of the file that it touches, once that is known. After a kill, it tells that file from one put in its place.
    pub inode: Option<u64>,
    /// The bytes that it destroyed, in that order.
    pub kept: Vec<Kept>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum End {
    /// It is under way, or the host was killed. It last touched the file at about this time, in microseconds.
    Unknown { last_write: u64 },
    /// None if it left nothing at its path.
    Left(Option<State>),
    /// It failed, or has been undone.
    Void,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Kept {
    /// In the file that was changed.
    pub offset: u64,
    pub length: u64,
    /// In the log.
    pub position: u64,
}
