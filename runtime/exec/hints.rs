//! Likely causes of a failure that no refusal shows.

use std::path::Path;

use crate::{Grant, Snapshot};

/// A missing variable or a lower limit causes no refusal, so a failure has to name the rule that did not hold.
pub(super) fn rule_withheld(skill: &Snapshot, own: &Grant, used: &Grant) -> Option<String> {
    if own.is(used) {
        return None;
    }
    let (own, used) = (own.summary(), used.summary());
    let differs = own.env != used.env || own.secrets != used.secrets || own.limits != used.limits;
    differs.then(|| {
        format!(
            "a model's code gets none of the variables, secrets and limits in the skill's rule; the operator can \
             change that with {}",
            crate::Remedy::AllowCommands { skill: skill.name().to_string() }
        )
    })
}

pub(super) fn bundle_only_arguments(skill: &Snapshot, args: &[String], cwd: &Path) -> Vec<String> {
    let paths =
        args.iter().map(|arg| arg.rsplit('=').next().unwrap_or(arg).trim_start_matches("./").trim_end_matches('/'));
    let in_bundle =
        |path: &&str| !path.is_empty() && (skill.file(path).is_some() || skill.below(path).next().is_some());
    let only_there = paths.filter(in_bundle).filter(|path| !cwd.starts_with("/skill") && !cwd.join(path).exists());
    only_there
        .take(3)
        .map(|path| {
            format!("`{path}` is in the skill, not the working directory: pass /skill/{path}, or run with cwd /skill")
        })
        .collect()
}
