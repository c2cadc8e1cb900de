use std::time::Duration;

use serde::Deserialize;

use crate::{ByteSize, Time};

/// `changes` in the policy: how much old content is kept for undoing, and for how long.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Keeping {
    /// Without it, changes are listed, and nothing can be put back.
    pub keep: bool,
    /// For one call, and for all together.
    pub size: ByteSize,
    pub age: Time,
}

impl Default for Keeping {
    fn default() -> Self {
        Self { keep: true, size: ByteSize(2 << 30), age: Time(Duration::from_secs(7 * 86_400)) }
    }
}
