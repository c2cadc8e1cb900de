//! What a reviewer reads before trusting a skill. It points at things; it never calls a skill safe.

mod findings;
mod needs;
pub(crate) mod packages;
mod report;
pub(crate) mod scripts;
mod verdict;

pub use findings::Finding;
pub(crate) use findings::inline_commands;
pub(crate) use needs::{asks_for_code, has_code};
pub use packages::Proposed;
pub use report::Inspection;
pub use scripts::Script;
pub use verdict::{Runs, Verdict};
