//! What a call's steps come to.

use std::collections::BTreeMap;

use crate::{
    ChangeKind, Changes, FileChange, Tally,
    journal::step::{Action, End, Step},
};

/// A result lists this many changes, and counts the rest.
const MAX_LISTED: usize = 100;

impl Changes {
    pub(super) fn of(id: Option<String>, steps: &[Step]) -> Self {
        let listed = net_changes(steps);
        Self { id: id.filter(|_| !listed.is_empty()), listed, more: Tally::default() }.shortened(MAX_LISTED)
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
