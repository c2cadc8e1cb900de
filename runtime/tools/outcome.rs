use serde::Serialize;
use serde_json::Value;

use crate::{Changes, Denial, Error, Result};

const MAX_DENIALS: usize = 100;
const MAX_SUGGESTIONS: usize = 30;
const MAX_LOGS: usize = 1000;

/// How a call ended.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[must_use]
pub struct Outcome {
    /// The result. After an error it is null, or what was finished before it.
    pub data: Value,
    pub error: Option<Error>,
    /// What was refused on the way, even if the call succeeded. After 100, the last entry counts the rest.
    pub denials: Vec<Denial>,
    pub logs: Vec<Log>,
    /// The calls that a workflow made first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prerequisites: Vec<Prerequisite>,
    /// What a workflow suggests, and what was lost with a cell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub suggestions: Vec<String>,
    #[serde(flatten)]
    pub changes: Changes,
    /// Those of the suggestions that most likely ask nothing of the user.
    #[serde(skip)]
    pub(crate) minor_suggestions: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Log {
    /// `debug`, `info`, `warn`, `error`, `stdout` or `stderr`.
    pub level: &'static str,
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Prerequisite {
    pub workflow: String,
    pub tool: String,
    pub data: Value,
}

impl Outcome {
    pub fn into_result(self) -> Result<Value> {
        self.error.map_or(Ok(self.data), Err)
    }

    pub(crate) fn ended(mut self, result: Result<Value>) -> Self {
        match result {
            Ok(data) => self.data = data,
            Err(mut error) => {
                self.data = error.partial.take().map_or(Value::Null, |data| *data);
                self.error = Some(error);
            }
        }
        self
    }

    pub(super) fn hints(&mut self) -> impl Iterator<Item = &mut String> {
        let of_error = self.error.iter_mut().flat_map(|error| &mut error.hint);
        let of_denials = self.denials.iter_mut().map(|denial| &mut denial.hint);
        of_error.chain(of_denials).chain(&mut self.suggestions).chain(&mut self.minor_suggestions)
    }

    /// Whether it is listed anew, rather than only counted.
    pub(super) fn add_denial(&mut self, denial: &Denial) -> bool {
        let same = self.denials.iter().position(|known| known.message == denial.message);
        if let Some(known) = self.denials.get_mut(same.unwrap_or(MAX_DENIALS)) {
            known.count += 1;
            return false;
        }
        let rest = || Denial {
            remedy: None,
            message: "more was refused than can be listed".into(),
            hint: "deal with those above first".into(),
            ..denial.clone()
        };
        self.denials.push(if self.denials.len() < MAX_DENIALS { denial.clone() } else { rest() });
        true
    }

    /// An outcome has room for one record, and a server's cell keeps its own.
    pub(super) fn add_changes(&mut self, changes: Changes) {
        if changes.is_empty() {
            return;
        }
        let earlier = std::mem::replace(&mut self.changes, changes);
        if !earlier.is_empty() {
            let (lines, id) = (crate::text::one_line(&earlier.lines(10).join("; ")), earlier.id.unwrap_or_default());
            self.suggestions.push(format!("an earlier step has changes with the id {id}: {lines}"));
        }
    }

    pub(super) fn add_suggestion(&mut self, hint: String) {
        if self.suggestions.len() < MAX_SUGGESTIONS && !self.suggestions.contains(&hint) {
            self.suggestions.push(hint);
        }
    }

    pub(super) fn add_log(&mut self, level: &'static str, message: String) {
        match self.logs.len() {
            ..MAX_LOGS => self.logs.push(Log { level, message }),
            MAX_LOGS => {
                self.logs.push(Log { level: "warn", message: format!("logs after the first {MAX_LOGS} are dropped") })
            }
            _ => {}
        }
    }
}
