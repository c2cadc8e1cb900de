//! Taking back the steps of unfinished files, while the call's other steps stay.

use crate::{
    journal::{
        log::Log,
        reverse,
        state::Kind,
        step::{Action, End, Step},
    },
    policy::inside,
};

/// It gives the paths for which that failed.
pub(super) fn take_back(log: &mut Log, mut steps: Vec<usize>) -> Vec<String> {
    steps.sort_unstable();
    steps.dedup();
    // A database that stays half written needs its journal, so those come last.
    let is_database_journal = |step: &usize| log.steps[*step].path.ends_with("-journal");
    let (last, first): (Vec<_>, Vec<_>) = steps.into_iter().rev().partition(is_database_journal);
    let moves = folder_moves(log);
    let mut failed = Vec::<String>::new();
    for index in first.into_iter().chain(last) {
        let mut step = log.steps[index].clone();
        for moved in moves.iter().filter(|moved| moved.step > index) {
            moved.take_along(&mut step);
        }
        let path = step.path.clone();
        if failed.iter().any(|known| *known == path || path.strip_suffix("-journal") == Some(known)) {
            continue;
        }
        if reverse::take_back_at(log, index, step).is_err() {
            failed.push(path);
        }
    }
    failed
}

struct FolderMove {
    step: usize,
    from: String,
    to: String,
}

fn folder_moves(log: &Log) -> Vec<FolderMove> {
    let mut moves = Vec::new();
    for (index, step) in log.steps.iter().enumerate() {
        if let Action::Rename { from } = &step.action
            && step.end != End::Void
            && step.before.is_some_and(|moved| moved.kind == Kind::Folder)
        {
            moves.push(FolderMove { step: index, from: from.clone(), to: step.path.clone() });
        }
    }
    moves
}

impl FolderMove {
    fn take_along(&self, step: &mut Step) {
        self.respell(&mut step.path);
        if let Action::Rename { from } = &mut step.action {
            self.respell(from);
        }
    }

    fn respell(&self, path: &mut String) {
        if *path != self.from && inside(&self.from, path).is_some() {
            path.replace_range(..self.from.len(), &self.to);
        }
    }
}
