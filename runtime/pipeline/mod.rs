//! Pipelines: prompts sent to providers, and delegations that can only narrow.

mod command;
pub(crate) mod definition;
mod delegation;
mod openai;
mod registry;
mod run;

use definition::Pipeline;
pub(crate) use registry::{OWNER, Pipelines};
pub use run::Run;
