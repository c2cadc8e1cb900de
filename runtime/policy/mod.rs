//! What the operator allows, and the grants made from it. No other folder can make a [`Grant`].

mod authority;
mod denial;
pub(crate) mod edit;
mod file;
mod grant;
mod guest_path;
mod layer;
mod need;
mod place;
mod requests;
mod revocation;
mod summary;
pub(crate) mod tenants;
mod units;
mod variables;
mod widening;

pub(crate) use authority::{Authority, Protected};
pub(crate) use denial::{Act, Refusal};
pub use denial::{Denial, HintStyle, Refuser};
pub use file::{Allow, Binding, Policy, Rule, SecretScope};
pub use grant::Grant;
pub(crate) use guest_path::GuestPath;
pub(crate) use layer::{Narrowing, ToolFacts};
pub use need::Need;
pub(crate) use place::{Place, inside};
pub use revocation::Revocation;
pub use summary::GrantSummary;

#[cfg(test)]
mod tests;
