//! The façade that embedders, the MCP server and the command all use.

#[cfg(feature = "sandbox")]
mod bare_cell;
mod builder;
#[cfg(feature = "sandbox")]
mod builder_runtime;
#[cfg(feature = "sandbox")]
mod call_state;
#[cfg(feature = "sandbox")]
mod calling;
#[cfg(feature = "sandbox")]
mod changes;
#[cfg(feature = "sandbox")]
mod consent;
#[cfg(feature = "setup")]
mod doctor;
#[cfg(feature = "sandbox")]
mod engines;
#[cfg(feature = "sandbox")]
mod exec;
#[cfg(feature = "gateway")]
mod gateway;
mod handle;
#[cfg(feature = "install")]
mod installing;
mod listing;
mod operating;
#[cfg(feature = "pipelines")]
mod pipelines;
mod reading;
#[cfg(feature = "sandbox")]
mod runtime;
#[cfg(feature = "gateway")]
mod server_cells;
mod session;
mod session_settings;
mod session_spec;
#[cfg(feature = "setup")]
mod setting_up;
mod settings;
mod stamps;
#[cfg(feature = "sandbox")]
mod validating;
mod view;
#[cfg(feature = "sandbox")]
mod workflows;
mod world;

pub use builder::HostBuilder;
#[cfg(feature = "setup")]
pub use doctor::Check;
pub use handle::Host;
pub use operating::{Listed, Listing};
pub use reading::{Info, Prompt};
pub use session::Session;
pub use session_settings::Audience;
pub(crate) use session_spec::SessionSpec;
pub(crate) use stamps::Stamps;
