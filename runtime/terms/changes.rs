use std::fmt;

use serde::Serialize;

/// What a call, with the calls that it made, did to granted files.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// The name by which they are shown and undone. None if there are none, or if the policy keeps nothing.
    pub id: Option<String>,
    /// By path.
    #[serde(rename = "changes")]
    pub listed: Vec<FileChange>,
    /// Those that are not listed.
    #[serde(rename = "more_changes", skip_serializing_if = "Tally::is_empty")]
    pub more: Tally,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FileChange {
    pub path: String,
    pub kind: ChangeKind,
}

/// A rename is a removal and a creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Created,
    Changed,
    Removed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub created: usize,
    pub changed: usize,
    pub removed: usize,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// A line for each of the first few, and one that counts the rest.
    pub fn lines(&self, most: usize) -> Vec<String> {
        let Self { listed, more, .. } = self.clone().shortened(most);
        let lines = listed.iter().map(|change| format!("{} {}", change.kind, change.path));
        lines.chain((!more.is_empty()).then(|| format!("and more: {more}"))).collect()
    }

    pub(crate) fn shortened(mut self, most: usize) -> Self {
        for change in self.listed.split_off(most.min(self.listed.len())) {
            match change.kind {
                ChangeKind::Created => self.more.created += 1,
                ChangeKind::Changed => self.more.changed += 1,
                ChangeKind::Removed => self.more.removed += 1,
            }
        }
        self
    }
}

impl Tally {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} created, {} changed, {} removed", self.created, self.changed, self.removed)
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Created => "created",
            Self::Changed => "changed",
            Self::Removed => "removed",
        })
    }
}
