//! Whether a skill's code can run here.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::{Remedy, inspect::needs::Need};

const MAX_NAMED: usize = 12;

/// What a skill's scripts and the code in its `SKILL.md` need. It is read from their text, so it misses a name that
/// is only made while they run.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    pub runs: Runs,
    /// Those that a cell lacks.
    pub programs: Vec<String>,
    /// Those that are neither built in nor pinned, by the names that they are imported under.
    pub packages: Vec<String>,
    /// More such packages, which the code goes on without.
    pub optional_packages: Vec<String>,
    pub opens_sockets: bool,
    /// Python is not set up, so nothing is known of the packages.
    pub imports_unchecked: bool,
    /// A script is over 1 MiB, or all are over 8 MiB together.
    pub some_unread: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Runs {
    #[default]
    Nothing,
    InWasm,
    /// Some of it, at least.
    NeedsNative,
}

impl Verdict {
    /// Of something that has code.
    pub(super) fn new<'a>(needs: impl IntoIterator<Item = &'a Need>) -> Self {
        let mut verdict = Self::default();
        for need in needs {
            match need {
                Need::BuiltIn(_) | Need::Component => {}
                Need::Unread => verdict.some_unread = true,
                Need::Program(name) => verdict.programs.push(name.clone()),
                Need::Package(name) => verdict.packages.push(name.clone()),
                Need::Sockets => verdict.opens_sockets = true,
                Need::OptionalPackage(name) if verdict.packages.contains(name) => {}
                Need::OptionalPackage(name) => verdict.optional_packages.push(name.clone()),
            }
        }
        verdict.runs = if verdict.lacks().is_some() { Runs::NeedsNative } else { Runs::InWasm };
        verdict
    }

    /// Such as "the programs git, node, and the package numpy".
    pub(crate) fn lacks(&self) -> Option<String> {
        let sockets = self.opens_sockets.then(|| "sockets".to_owned());
        let parts = [named("program", &self.programs), named("package", &self.packages), sockets];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(", and "))
    }

    pub(crate) fn does_without(&self) -> Option<String> {
        named("package", &self.optional_packages)
    }
}

fn named(kind: &str, names: &[String]) -> Option<String> {
    let shown: Vec<_> = names.iter().take(MAX_NAMED).map(|name| crate::base::text::shorten(name, 40)).collect();
    let list = shown.join(", ");
    match names.len() {
        0 => None,
        1 => Some(format!("the {kind} {list}")),
        2..=MAX_NAMED => Some(format!("the {kind}s {list}")),
        count => Some(format!("the {kind}s {list} and {} more", count - MAX_NAMED)),
    }
}

impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lacks() {
            Some(lacks) => write!(f, "needs `native` for {lacks}")?,
            None if self.runs == Runs::Nothing => write!(f, "runs nothing")?,
            None => write!(f, "runs in wasm")?,
        }
        if let Some(optional) = self.does_without() {
            write!(f, "; goes on without {optional}")?;
        }
        if self.some_unread {
            write!(f, "; some scripts are too large to check")?;
        }
        if self.imports_unchecked {
            write!(f, "; its imports are not checked until you run {}", Remedy::SetUpPython { again: false })?;
        }
        Ok(())
    }
}
