//! Which skills there are: roots, discovery and lookup.

mod candidate;
mod discovery;
mod matching;
mod roots;
mod skill;
mod table;
pub(crate) mod walk;

pub use roots::Origin;
pub(crate) use roots::{Root, default_roots, project_of};
pub use skill::Skill;
pub(crate) use table::Catalog;
pub use table::Skipped;
