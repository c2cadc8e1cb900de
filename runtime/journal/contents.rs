//! Working out what a file held before a call, for showing the difference.

use std::{collections::HashMap, os::fd::AsFd};

use crate::{
    ChangeKind, FileChange,
    base::disk,
    journal::{
        log::Log,
        reverse::state_at,
        state::{Kind, State},
        step::{Action, End, Step},
    },
};

/// The content of a larger file is not shown.
const MAX_SHOWN: u64 = 1 << 20;

/// A path before a call and after it.
#[derive(Clone, Debug, PartialEq)]
pub struct Versions {
    pub before: Option<Version>,
    pub after: Option<Version>,
    /// It is no longer as the call left it.
    pub changed_since: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Version {
    pub is_file: bool,
    pub mode: u32,
    pub size: u64,
    /// None for what is no file, is over 1 MiB, or can no longer be worked out.
    pub content: Option<Vec<u8>>,
}

/// The steps that touch each path, in their order.
pub(super) struct Index<'a> {
    log: &'a Log,
    by_path: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Index<'a> {
    pub fn of(log: &'a Log) -> Self {
        let mut by_path = HashMap::<_, Vec<_>>::new();
        for (number, step) in log.steps.iter().enumerate().filter(|(_, step)| step.end != End::Void) {
            by_path.entry(&*step.path).or_default().push(number);
            if let Action::Rename { from } = &step.action {
                by_path.entry(from).or_default().push(number);
            }
        }
        Self { log, by_path }
    }

    pub fn versions(&self, change: &FileChange) -> Versions {
        let now = state_at(&change.path);
        let last = self.by_path.get(&*change.path).and_then(|steps| steps.last()).map(|step| &self.log.steps[*step]);
        let left = match last.map(|step| step.end) {
            _ if change.kind == ChangeKind::Removed => None,
            Some(End::Left(left)) => left,
            _ => now,
        };
        Versions {
            before: (change.kind != ChangeKind::Created).then(|| self.before(&change.path)).flatten(),
            after: left.map(|left| version(left, (Some(left) == now).then(|| read(&change.path)).flatten())),
            changed_since: left != now,
        }
    }

    fn before(&self, path: &str) -> Option<Version> {
        let steps = self.follow(path);
        let (first, last) = (steps.first()?, steps.last()?);
        let state = first.before?;
        let is_small = |step: &&Step| step.before.is_some_and(|state| state.size <= MAX_SHOWN);
        let content = match last.end {
            _ if state.kind != Kind::File || !steps.iter().all(is_small) => None,
            _ if matches!(last.action, Action::Remove { .. }) => Some(Vec::new()),
            End::Left(left) if left != state_at(&last.path) => None,
            _ => read(&last.path),
        };
        let content =
            content.and_then(|content| steps.iter().rev().try_fold(content, |bytes, step| self.undo(step, bytes)));
        Some(version(state, content))
    }

    /// The steps of the file that was at this path at first, through its renames.
    fn follow(&self, path: &str) -> Vec<&'a Step> {
        let (mut steps, mut path, mut from) = (Vec::new(), path, 0);
        while let Some(numbers) = self.by_path.get(path)
            && let Some(number) = numbers.get(numbers.partition_point(|number| *number < from))
        {
            let step = &self.log.steps[*number];
            steps.push(step);
            if matches!(step.action, Action::Remove { .. }) {
                break;
            }
            (path, from) = (&step.path, number + 1);
        }
        steps
    }

    fn undo(&self, step: &Step, mut content: Vec<u8>) -> Option<Vec<u8>> {
        content.resize(step.before?.size as usize, 0);
        for kept in step.kept.iter().rev() {
            let place = content.get_mut(kept.offset as usize..(kept.offset + kept.length) as usize)?;
            place.copy_from_slice(&self.log.kept_bytes(*kept).ok()?);
        }
        Some(content)
    }
}

fn version(state: State, content: Option<Vec<u8>>) -> Version {
    Version { is_file: state.kind == Kind::File, mode: state.mode, size: state.size, content }
}

fn read(path: &str) -> Option<Vec<u8>> {
    disk::read_regular(rustix::fs::CWD.as_fd(), path.as_ref(), MAX_SHOWN).ok()
}
