//! The record of what was activated, called, sent, changed and refused. It holds no contents and no argument values.

mod event;
mod file;
mod trail;

pub(crate) use event::Audit;
pub use event::{AuditEvent, AuditSink};
pub use file::AuditFile;
pub(crate) use trail::Trail;
pub use trail::{Author, CallId, CellKind, SentRequest};
