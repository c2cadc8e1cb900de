use std::{fmt::Display, io, path::Path};

use serde::{Deserialize, Serialize};

/// The four ways in which a request ends badly. They stay apart from the guest to the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ErrorKind {
    /// The skill or tool tried and could not.
    Failed,
    /// The input, bundle or configuration is wrong.
    Invalid,
    /// The grant does not allow it.
    Denied,
    /// A limit was reached.
    Limit,
}

/// What went wrong and, where known, how to mend it.
///
/// Messages quote untrusted text. Pass them through [`crate::text`] before showing them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    /// A stable word for the cause, such as `symlink` or `time`.
    pub code: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// What was finished before the failure. An outcome hands it on as its data.
    #[serde(skip)]
    pub(crate) partial: Option<Box<serde_json::Value>>,
    /// No part of the call that failed can have taken effect, so it is safe to repeat.
    #[serde(skip)]
    pub(crate) never_sent: bool,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: ErrorKind, code: &'static str, message: impl Into<String>) -> Self {
        Self { kind, code, message: message.into(), hint: None, partial: None, never_sent: false }
    }

    pub fn failed(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, code, message)
    }

    pub fn invalid(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, code, message)
    }

    pub fn denied(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Denied, code, message)
    }

    pub fn limit(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, code, message)
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub(crate) fn partial(mut self, data: serde_json::Value) -> Self {
        self.partial = Some(Box::new(data));
        self
    }

    /// A server could not be reached, before any request left.
    pub(crate) fn unreachable(message: impl Into<String>) -> Self {
        Self { never_sent: true, ..Self::failed("unreachable", message) }
    }

    /// For a failure that is handed up from a part of a call, whose other parts may have taken effect.
    pub(crate) fn maybe_sent(self) -> Self {
        Self { never_sent: false, ..self }
    }

    /// Put the place, such as a file, in front of the message.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }

    /// The message and its hint on one line.
    pub fn with_hint(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {hint}", self.message),
            None => self.message.clone(),
        }
    }

    pub(crate) fn unreadable(path: &Path, error: impl Into<io::Error>) -> Self {
        Self::invalid("unreadable", format!("cannot read {}: {}", path.display(), error.into()))
    }

    pub(crate) fn unwritable(path: &Path, error: impl Into<io::Error>) -> Self {
        Self::failed("unwritable", format!("cannot write {}: {}", path.display(), error.into()))
    }
}

/// Something odd that did not stop a skill from loading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    pub code: &'static str,
    pub message: String,
}

impl Warning {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}
