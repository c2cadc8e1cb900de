//! The kernel's requests for a cell's files, turned into the broker's calls.

mod answers;
mod consent;
mod handles;
mod intent;
mod locks;
mod nodes;
mod requests;
mod served;
mod tree;

pub(super) use served::Served;
