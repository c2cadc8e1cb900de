//! A cell's network. It has only its own loopback, on which the broker stands in for each granted host.
//!
//! So a client needs no setting for a proxy, and one that knows of no such setting works too.

mod authority;
mod knocks;
mod names;
mod proxy;
mod wiring;

pub(super) use authority::Authority;
pub(super) use proxy::Proxy;
pub(super) use wiring::{Sockets, Wiring};
