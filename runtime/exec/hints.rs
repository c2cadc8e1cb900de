//! Likely causes of a failure that no refusal shows.

use std::path::Path;

use crate::{
    Denial, Exec, ExecProgram, Grant, Package, Permission, Registry, Remedy, Snapshot,
    base::text,
    inspect::packages::{package_of_module, packages_installed_by, pin_hint},
};

const MAX_PATHS: usize = 3;
const MAX_PATH_BYTES: usize = 512;
const MAX_WORDS: usize = 1000;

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
            Remedy::AllowCommands { skill: skill.name().to_string() }
        )
    })
}

/// From what Python or Node said last.
pub(super) fn missing_package(skill: &Snapshot, errors: &str) -> Option<String> {
    let quoted_after = |words: &str| errors.rsplit_once(words)?.1.split('\'').next();
    let of_python = || package_of_module(quoted_after("No module named '").filter(|module| !module.contains('.'))?);
    let of_node = || {
        let name = quoted_after("Cannot find module '").or(quoted_after("Cannot find package '"))?;
        let parts_of_name = if name.starts_with('@') { 2 } else { 1 };
        Package::in_registry(Registry::Npm, &name.split('/').take(parts_of_name).collect::<Vec<_>>().join("/")).ok()
    };
    of_python().or_else(of_node).map(|package| format!("an import failed; {}", pin_hint(skill, &package)))
}

/// A line that installs packages fails for want of the network, but a pinned package is the narrower grant.
pub(super) fn packages_to_pin(skill: &Snapshot, exec: &Exec, pinned: &[Package]) -> Option<String> {
    let ExecProgram::Command(line) = &exec.program else { return None };
    let is_new = |package: &Package| !pinned.iter().any(|known| known.is_same_package(package));
    let package = packages_installed_by(line).find(is_new)?;
    let remedy = Remedy::PinPackages { skill: skill.name().to_string(), package: Some(package.to_string()) };
    Some(format!("a package needs no network if the operator adds it, as with {remedy}"))
}

/// A refusal names the one path, which may be a program's temporary file. Its caller can often do without a new grant.
pub(super) fn where_to_write(denials: &[Denial], grant: &Grant) -> Option<String> {
    let is_ungranted = |denial: &Denial| match &denial.remedy {
        Some(Remedy::Allow { permission: Permission::Write, value, .. }) => {
            !grant.summary().write.iter().any(|place| Path::new(value).starts_with(place))
        }
        _ => false,
    };
    denials.iter().find(|denial| is_ungranted(denial))?;
    let folder = grant.summary().write.iter().find(|place| Path::new(place).is_dir() && !place.ends_with("/.git"))?;
    Some(format!("it may write in {}: name a path there, or make that its cwd", text::one_line(folder)))
}

/// What lies between a command line's spaces and signs.
pub(super) fn pieces(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || "'\"`;&|<>()=".contains(c))
}

pub(super) fn about_request(skill: &Snapshot, exec: &Exec, cwd: &Path) -> Vec<String> {
    let mut words: Vec<&str> = exec.args.iter().map(|arg| arg.rsplit('=').next().unwrap_or(arg)).collect();
    if let ExecProgram::Command(line) = &exec.program {
        // A bare word is most likely a command or a pattern.
        words.extend(pieces(line).filter(|word| word.contains(['/', '.'])));
    }
    words.retain(|word| word.len() < MAX_PATH_BYTES);
    words.truncate(MAX_WORDS);
    let mut hints = Vec::new();
    for hint in words.iter().filter_map(|word| only_in_bundle(skill, word, cwd).or_else(|| elsewhere(skill, word))) {
        if hints.len() < MAX_PATHS && !hints.contains(&hint) {
            hints.push(hint);
        }
    }
    if let ExecProgram::File(file) = &exec.program {
        words.push(file);
    }
    hints.extend(words.iter().find_map(|word| saved_on_windows(skill, word)));
    hints
}

fn is_in_bundle(skill: &Snapshot, path: &str) -> bool {
    !path.is_empty() && (skill.file(path).is_some() || skill.below(path).next().is_some())
}

fn only_in_bundle(skill: &Snapshot, word: &str, cwd: &Path) -> Option<String> {
    let path = word.trim_start_matches("./").trim_end_matches('/');
    (is_in_bundle(skill, path) && !cwd.starts_with("/skill") && !cwd.join(path).exists())
        .then(|| format!("`{path}` is in the skill, not the working directory: pass /skill/{path}"))
}

/// Instructions often name the place where some agent keeps the skill, such as `~/.claude/skills/NAME/scripts/x.py`.
fn elsewhere(skill: &Snapshot, word: &str) -> Option<String> {
    let (before, after) =
        word.split_once("skills/").or_else(|| word.split_once("_ROOT}/")).or(word.split_once("_DIR}/"))?;
    let after = after.trim_end_matches('/');
    let mut tails = std::iter::once(after).chain(after.match_indices('/').map(|(at, _)| &after[at + 1..]));
    let path = match tails.find(|tail| is_in_bundle(skill, tail)) {
        Some(tail) => format!("/skill/{tail}"),
        None if after.rsplit('/').next() == Some(skill.name()) => "/skill".into(),
        None => return None,
    };
    (!before.starts_with("/skill/")).then(|| format!("in the sandbox the skill is at /skill, so use {path}"))
}

fn saved_on_windows(skill: &Snapshot, word: &str) -> Option<String> {
    let path = word.trim_start_matches("/skill/").trim_start_matches("./");
    let bytes = skill.file(path).filter(|_| path.ends_with(".sh"))?.bytes();
    let first_line = bytes.split(|byte| *byte == b'\n').next()?;
    (first_line.ends_with(b"\r")
        || std::str::from_utf8(first_line).ok().is_none_or(|line| line.starts_with('\u{FEFF}')))
    .then(|| {
        format!("{path} was saved for Windows, and bash cannot read that: save it as plain UTF-8 with LF line ends")
    })
}
