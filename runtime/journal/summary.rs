//! What a call's steps come to.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use crate::journal::step::{Action, End, Step};

/// A result lists this many changes, and counts the rest.
const MAX_LISTED: usize = 100;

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
    pub(super) fn of(id: Option<String>, steps: &[Step]) -> Self {
        let listed = net_changes(steps);
        Self { id: id.filter(|_| !listed.is_empty()), listed, more: Tally::default() }.shortened(MAX_LISTED)
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// A line for each of the first few, and one that counts the rest.
    pub fn lines(&self, most: usize) -> Vec<String> {
        let Self { listed, more, .. } = self.clone().shortened(most);
        let lines = listed.iter().map(|change| format!("{} {}", change.kind, change.path));
        lines.chain((!more.is_empty()).then(|| format!("and more: {more}"))).collect()
    }

    fn shortened(mut self, most: usize) -> Self {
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

struct Presence {
    before: bool,
    after: bool,
}

/// A path that was made and removed again is no change.
pub(super) fn net_changes<'a>(steps: impl IntoIterator<Item = &'a Step>) -> Vec<FileChange> {
    let mut paths = BTreeMap::<String, Presence>::new();
    for step in steps.into_iter().filter(|step| step.end != End::Void) {
        match &step.action {
            Action::Create => note(&mut paths, &step.path, false, true),
            Action::Write | Action::Attributes => note(&mut paths, &step.path, true, true),
            Action::Remove { .. } => note(&mut paths, &step.path, true, false),
            Action::Rename { from } => {
                // `0` is the character after `/`.
                let below = paths.range(format!("{from}/")..format!("{from}0")).filter(|(_, known)| known.after);
                let moved: Vec<_> = below.map(|(path, _)| path.clone()).chain([from.clone()]).collect();
                for path in moved {
                    note(&mut paths, &path, true, false);
                    note(&mut paths, &format!("{}{}", step.path, &path[from.len()..]), false, true);
                }
            }
        }
    }
    let change = |(path, presence)| match presence {
        Presence { before: false, after: true } => Some(FileChange { path, kind: ChangeKind::Created }),
        Presence { before: true, after: true } => Some(FileChange { path, kind: ChangeKind::Changed }),
        Presence { before: true, after: false } => Some(FileChange { path, kind: ChangeKind::Removed }),
        Presence { before: false, after: false } => None,
    };
    paths.into_iter().filter_map(change).collect()
}

fn note(paths: &mut BTreeMap<String, Presence>, path: &str, before: bool, after: bool) {
    paths.entry(path.into()).or_insert(Presence { before, after }).after = after;
}
