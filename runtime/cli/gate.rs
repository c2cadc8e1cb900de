//! Failing on findings, but for those that a baseline has accepted.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use clap::builder::PossibleValuesParser;
use serde::{Deserialize, Serialize};

use crate::{Cause, Digest, Error, Finding, Inspection, Result, base::disk, state::stored};

const ANY: &str = "any";

#[derive(clap::Args)]
pub(super) struct GateFlags {
    /// Fail on findings of these kinds
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = kinds())]
    fail_on: Vec<String>,
    /// The findings that have been accepted
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
}

fn kinds() -> PossibleValuesParser {
    PossibleValuesParser::new(Finding::KINDS.map(|(code, _)| code).into_iter().chain([ANY]))
}

#[derive(Default, Serialize, Deserialize)]
struct Baseline {
    accepted: Vec<Accepted>,
}

/// Only the fingerprint counts. The rest is for whoever reviews a change of the file.
#[derive(Serialize, Deserialize)]
struct Accepted {
    skill: String,
    file: String,
    code: String,
    message: String,
    fingerprint: Digest,
}

pub(super) struct Gate {
    kinds: Vec<String>,
    accepted: HashSet<Digest>,
    /// The baseline, for hints.
    file: String,
}

impl GateFlags {
    pub fn is_set(&self) -> bool {
        !self.fail_on.is_empty()
    }

    pub fn open(&self, skills: &[Inspection]) -> Result<Gate> {
        let (mut left, mut file) = (HashMap::<Digest, isize>::new(), String::from("skill-findings.json"));
        if let Some(named) = &self.baseline {
            file = named.to_string_lossy().into();
            named.metadata().map_err(|error| Error::unreadable(named, error).hint(how_to_accept(&file)))?;
            stored::load::<Baseline>(named)?
                .accepted
                .iter()
                .for_each(|entry| *left.entry(entry.fingerprint).or_default() += 1);
        }
        // An entry accepts one finding, and not its copy in a further skill of that name.
        for finding in skills.iter().flat_map(|skill| &skill.findings) {
            left.entry(finding.fingerprint).and_modify(|count| *count -= 1);
        }
        let accepted = left.into_iter().filter(|(_, count)| *count >= 0).map(|(fingerprint, _)| fingerprint).collect();
        Ok(Gate { kinds: self.fail_on.clone(), accepted, file })
    }
}

fn how_to_accept(file: &str) -> String {
    let file = shlex::try_quote(file).unwrap_or_default();
    format!(
        "once you have read the findings, `skillcell inspect . --baseline {file} --update-baseline` accepts all below this folder"
    )
}

/// Put these skills' findings in the place of those that the file has for them.
pub(super) fn accept(file: &Path, skills: &[Inspection]) -> Result<()> {
    stored::update(&disk::absolute(file)?, |baseline: &mut Baseline| {
        let names: HashSet<_> = skills.iter().map(|skill| &*skill.name).collect();
        baseline.accepted.retain(|entry| !names.contains(&*entry.skill));
        for skill in skills {
            baseline.accepted.extend(skill.findings.iter().map(|finding| Accepted {
                skill: skill.name.to_string(),
                file: finding.file.clone(),
                code: finding.code.into(),
                message: finding.message.clone(),
                fingerprint: finding.fingerprint,
            }));
        }
        baseline.accepted.sort_by(|one, other| one.skill.cmp(&other.skill));
        Ok(())
    })
}

impl Gate {
    pub fn has_accepted(&self, finding: &Finding) -> bool {
        self.accepted.contains(&finding.fingerprint)
    }

    pub fn fails_on(&self, finding: &Finding) -> bool {
        self.kinds.iter().any(|kind| kind == ANY || kind == finding.code) && !self.has_accepted(finding)
    }

    pub fn check(&self, skills: &[Inspection]) -> Result<()> {
        const NAMED: usize = 20;
        let mut failing = Vec::new();
        for skill in skills {
            let place =
                |finding: &Finding| format!("{}/{}:{} [{}]", skill.name, finding.file, finding.line, finding.code);
            failing.extend(skill.findings.iter().filter(|finding| self.fails_on(finding)).map(place));
        }
        if failing.is_empty() {
            return Ok(());
        }
        let more = failing.len().saturating_sub(NAMED);
        failing.truncate(NAMED);
        failing.extend((more > 0).then(|| format!("and {more} more")));
        Err(Error::denied(Cause::Finding, format!("`--fail-on` refuses {}", failing.join(", ")))
            .hint(how_to_accept(&self.file)))
    }
}
