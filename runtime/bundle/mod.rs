//! A skill's folder: reading it safely, and what its files say.

mod codex;
mod fields;
mod frontmatter;
mod manifest;
mod path;
mod skill_file;
mod snapshot;
mod source;
mod strict;

pub(crate) use manifest::Interface;
pub use manifest::{Access, Request};
pub use path::BundlePath;
pub use skill_file::{Metadata, SkillFile};
pub use snapshot::{BundleFile, Snapshot};
pub(crate) use snapshot::{Collector, is_left_out};
pub(crate) use source::{BUNDLED, SKILL_FILES, Source, link_error};
