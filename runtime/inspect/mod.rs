//! What a reviewer reads before trusting a skill. It points at things; it never calls a skill safe.

mod findings;
mod report;
pub(crate) mod scripts;

pub use findings::Finding;
pub(crate) use findings::inline_commands;
pub use report::Inspection;
pub use scripts::Script;
