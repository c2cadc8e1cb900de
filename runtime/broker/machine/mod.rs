//! What a native cell has of the machine, read-only: the system's folders, and the installations that `PATH` leads to.

mod installations;
mod mounts;
mod system;
mod view;

pub(crate) use mounts::Bind;
pub(crate) use system::is_probed_by_habit;
pub(crate) use view::{Machine, Surroundings};
