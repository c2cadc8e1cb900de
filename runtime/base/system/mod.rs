//! What differs between Linux and other systems, outside native cells. Both files have the same functions.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other.rs")]
mod own;

pub(crate) use own::*;
