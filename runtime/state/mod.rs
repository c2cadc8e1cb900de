//! What the operator decided, and where skillcell keeps it.

mod cache;
pub(crate) mod copies;
mod decisions;
#[cfg(feature = "mcp")]
mod held;
mod home;
mod lock;
pub(crate) mod stored;

pub(crate) use cache::Cache;
pub(crate) use decisions::Decisions;
#[cfg(feature = "mcp")]
pub(crate) use held::HeldResults;
pub use home::Home;
pub use lock::Pin;
pub(crate) use lock::{Lock, to_restore};
