//! A cell's HTTP: granted hosts only, public addresses only, and secrets that the guest never holds.

mod addresses;
mod error;
mod exchange;
mod network;
mod secrets;

pub(crate) use error::HttpError;
pub(crate) use exchange::Client;
pub(crate) use network::Network;
pub use network::Resolver;
pub(crate) use secrets::{placeholder, redact};
