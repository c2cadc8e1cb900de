//! Asking the operator for what the policy alone refuses, while the call waits.

mod answers;
mod asking;
mod desk;
mod mentions;
mod question;

pub(crate) use answers::Answers;
pub(crate) use desk::{Asker, Desk, RuleWriter};
pub use question::{Answer, Question};
