//! Serving a host's skills and tools to any MCP client. Each client is a session. No tool can change a policy.

mod arguments;
mod backlog;
mod builtin;
mod calls;
mod client;
mod connections;
mod consent;
mod endpoint;
mod extension;
mod http;
mod keys;
mod lines;
mod listing;
#[cfg(feature = "cli")]
mod model_tools;
mod pages;
mod portable;
mod prompts;
mod reply;
mod results;
mod server;
mod tenants;
mod watch;

pub use http::{HttpOptions, serve_http, serve_tenants};
pub use lines::serve_stdio;
#[cfg(feature = "cli")]
pub(crate) use model_tools::ModelTools;

type Answer<T> = Result<T, rmcp::ErrorData>;

/// Twice the default limit on input, since JSON escapes can double a text.
const MAX_MESSAGE: usize = 32 << 20;
