//! Fetching and building the optional parts. Nothing else that skillcell does downloads anything unasked.

#[cfg(feature = "embeddings")]
pub(crate) mod model;
pub(crate) mod packages;
pub(crate) mod python;
mod step;

pub use packages::Pinning;
pub(crate) use step::Report;
pub use step::SetupStep;
