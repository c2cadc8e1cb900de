//! A cell's HTTP: granted hosts only, public addresses only, and secrets that the guest never holds.

mod addresses;
mod admission;
mod error;
mod exchange;
mod network;
mod proxy;
mod secrets;
mod streaming;

pub(crate) use error::HttpError;
pub(crate) use exchange::Client;
pub use network::Resolver;
pub(crate) use network::{AnyBody, Network};
pub(crate) use secrets::{placeholder, redact};
