//! The values that bundles, policies and tools are all written in. None can be built wrong.

mod changes;
mod composite;
mod host_part;
mod hosts;
mod keeping;
mod limits;
mod log_settings;
mod names;
mod outgoing;
mod packages;
pub(crate) mod programs;
pub(crate) mod reserved;
mod source_glob;
mod tool;
mod tool_glob;

pub use changes::{ChangeKind, Changes, FileChange, Tally};
pub(crate) use composite::CompositeSpec;
pub use hosts::HostPattern;
pub(crate) use hosts::{Endpoint, Target};
pub(crate) use keeping::Keeping;
pub use limits::{ByteSize, LimitSettings, Limits, Time};
pub(crate) use log_settings::LogSettings;
pub use names::{SkillName, VariableName};
pub(crate) use outgoing::Outgoing;
pub(crate) use packages::pypi_name;
pub use packages::{Package, PinnedPackages, Registry};
pub(crate) use source_glob::SourceGlob;
pub(crate) use tool::{MAX_TOOL_NAME, bare_name, full_name, required, short_name, split_name};
pub use tool::{ToolDefinition, ToolInfo};
pub use tool_glob::ToolGlob;
