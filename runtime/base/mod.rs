//! What every other folder needs: errors, safe text, bounded YAML and link-free file access.

pub(crate) mod cause;
#[cfg(feature = "install")]
pub(crate) mod diff;
pub(crate) mod digest;
pub(crate) mod disk;
pub(crate) mod embedded;
pub(crate) mod error;
#[cfg(any(feature = "gateway", feature = "pipelines"))]
pub(crate) mod group;
pub(crate) mod parallel;
pub(crate) mod remedy;
pub(crate) mod similar;
pub(crate) mod spelled;
pub(crate) mod staging;
pub(crate) mod system;
pub mod text;
#[cfg(feature = "sandbox")]
pub(crate) mod tls;
pub(crate) mod toolchain;
pub(crate) mod yaml;
pub(crate) mod yaml_list;
