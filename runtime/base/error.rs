use std::{fmt::Display, io, path::Path};

use serde::{Deserialize, Serialize};

use crate::{Cause, Remedy};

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
    #[serde(skip)]
    pub cause: Cause,
    /// The cause's stable word, such as `symlink` or `time`.
    pub code: &'static str,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The step that the hint puts into words, if it is one of the operator's.
    #[serde(skip)]
    pub remedy: Option<Box<Remedy>>,
    /// What was finished before the failure. An outcome hands it on as its data.
    #[serde(skip)]
    pub(crate) partial: Option<Box<serde_json::Value>>,
    /// No part of the call that failed can have taken effect, so it is safe to repeat.
    #[serde(skip)]
    pub(crate) never_sent: bool,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(kind: ErrorKind, cause: impl Into<Cause>, message: impl Into<String>) -> Self {
        let cause = cause.into();
        Self {
            kind,
            cause,
            code: cause.code(),
            message: message.into(),
            hint: None,
            remedy: None,
            partial: None,
            never_sent: false,
        }
    }

    pub fn failed(cause: impl Into<Cause>, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, cause, message)
    }

    pub fn invalid(cause: impl Into<Cause>, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Invalid, cause, message)
    }

    pub fn denied(cause: impl Into<Cause>, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Denied, cause, message)
    }

    pub fn limit(cause: impl Into<Cause>, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, cause, message)
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), remedy: None, ..self }
    }

    /// A hint that is a sentence around a step of the operator's.
    pub(crate) fn remedy(self, remedy: Remedy, sentence: impl FnOnce(&Remedy) -> String) -> Self {
        Self { hint: Some(sentence(&remedy)), remedy: Some(remedy.into()), ..self }
    }

    pub(crate) fn needs_rebuild(self) -> Self {
        self.remedy(Remedy::Build, |how| format!("build it again with {how}"))
    }

    pub(crate) fn without_hint(self) -> Self {
        Self { hint: None, remedy: None, ..self }
    }

    pub(crate) fn partial(mut self, data: serde_json::Value) -> Self {
        self.partial = Some(Box::new(data));
        self
    }

    /// A server could not be reached, before any request left.
    pub(crate) fn unreachable(message: impl Into<String>) -> Self {
        Self { never_sent: true, ..Self::failed(Cause::Unreachable, message) }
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
        Self::invalid(Cause::Unreadable, format!("cannot read {}: {}", path.display(), error.into()))
    }

    pub(crate) fn unwritable(path: &Path, error: impl Into<io::Error>) -> Self {
        Self::failed(Cause::Unwritable, format!("cannot write {}: {}", path.display(), error.into()))
    }
}

/// Something odd that did not stop a skill from loading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    #[serde(skip)]
    pub cause: Cause,
    pub code: &'static str,
    pub message: String,
}

impl Warning {
    pub(crate) fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self { cause, code: cause.code(), message: message.into() }
    }
}
