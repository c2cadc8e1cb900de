//! All that only Linux has.

mod bubblewrap;
mod cgroup;
mod fate;
mod filter;
mod fuse;
mod keeper;
mod net;
mod run;
mod start;
mod streams;
mod usage;

pub(crate) use cgroup::has_cgroup;
pub(super) use run::run;
