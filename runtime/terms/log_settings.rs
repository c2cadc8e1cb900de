use std::path::PathBuf;

use serde::Deserialize;

use crate::{ByteSize, base::disk};

/// Room for a few of the longest lines.
const LEAST: ByteSize = ByteSize(64 << 10);

/// `log` in the policy: where the audit log is, and how large it grows.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(try_from = "Written")]
pub(crate) struct LogSettings {
    pub path: Option<PathBuf>,
    pub size: Option<ByteSize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    path: Option<PathBuf>,
    size: Option<ByteSize>,
}

impl TryFrom<Written> for LogSettings {
    type Error = String;

    fn try_from(Written { path, size }: Written) -> Result<Self, String> {
        if path.as_deref().is_some_and(|path| !disk::is_anchored(path)) {
            return Err("`log.path` must be a file's whole path, or start with `~/`".into());
        }
        if size.is_some_and(|size| size < LEAST) {
            return Err(format!("`log.size` must be at least {LEAST}"));
        }
        Ok(Self { path, size })
    }
}
