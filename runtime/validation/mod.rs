//! Checking a whole bundle, for authors and reviewers. It compiles components and runs nothing.

mod bundle;
mod callees;

pub(crate) use bundle::check;
