//! The MCP servers behind us: starting them, remembering their tools, and routing tasks to tools.

mod categories;
mod cell;
mod certainty;
mod config;
mod directory;
mod failure;
mod gateway;
mod http;
mod listener;
mod listing;
mod login;
mod messages;
mod params;
mod process;
mod result;
mod route;
mod sequence;
mod server;
mod stdio;
mod summary;
mod tokens;
mod tool;
mod variables;

pub(crate) use categories::category_among;
pub(crate) use cell::WantedCell;
pub use gateway::Refreshed;
pub(crate) use gateway::{Gateway, Upstreams};
pub use login::Login;
pub use route::RouteOptions;
pub(crate) use route::Router;
pub(crate) use server::Server;
pub(crate) use tool::upstream_tool;
