//! Fetching and building the optional parts. Nothing else that skillcell does downloads anything unasked.

#[cfg(feature = "embeddings")]
pub(crate) mod model;
pub(crate) mod python;
mod step;
pub(crate) mod wheels;

pub(crate) use step::Report;
pub use step::SetupStep;
pub use wheels::PinnedWheels;
