//! The commands for the store.

use std::{io::IsTerminal, path::PathBuf};

use serde_json::json;

use crate::{
    Cause, Error, Host, InstallSource, Result, Staged,
    cli::{common::Common, gate::GateFlags, output, progress::Spinner},
};

#[derive(clap::Args)]
struct LockFile {
    /// A project's lock file, beside your own. `--locked` and `verify` read ./skillcell.lock by default, if there is one
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
}

impl LockFile {
    /// To read pins from.
    fn source(&self, host: &Host) -> PathBuf {
        self.lock
            .clone()
            .or_else(|| Some("skillcell.lock".into()).filter(|here: &PathBuf| here.is_file()))
            .unwrap_or_else(|| host.home().lock_file())
    }
}

#[derive(clap::Args)]
pub(super) struct Install {
    /// A folder, a .zip or .skill archive, a git URL, or owner/repo[/folder][@ref] on GitHub
    #[arg(required_unless_present = "locked", conflicts_with = "locked")]
    source: Option<String>,
    /// A branch, tag or commit
    #[arg(long = "ref", value_name = "REF")]
    reference: Option<String>,
    /// Look only in this folder of the source
    #[arg(long, value_name = "FOLDER")]
    path: Option<String>,
    /// Only this skill of a source that holds many
    #[arg(long = "skill", value_name = "NAME")]
    chosen: Vec<String>,
    /// Install precisely what the lock file pins
    #[arg(long)]
    locked: bool,
    #[command(flatten)]
    lock: LockFile,
    #[command(flatten)]
    gate: GateFlags,
    /// Do not ask. It grants nothing
    #[arg(long, short)]
    yes: bool,
}

impl Install {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, spinner) = (common.host()?, Spinner::start("Fetching"));
        let staged = match &self.source {
            None => host.stage_locked(&self.lock.source(&host))?,
            Some(source) => {
                let mut source = InstallSource::parse(source)?;
                (source.reference, source.path, source.skills) =
                    (self.reference.or(source.reference), self.path.unwrap_or(source.path), self.chosen);
                host.stage(&source)?
            }
        };
        drop(spinner);
        review(common, &host, &staged, &self.gate, self.yes, self.lock.lock.filter(|_| !self.locked))
    }
}

#[derive(clap::Args)]
pub(super) struct Update {
    /// With none, all that are installed
    #[arg(value_name = "SKILL")]
    names: Vec<String>,
    /// A project's lock file to record it in too
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    #[command(flatten)]
    gate: GateFlags,
    /// Do not ask. It grants nothing, and a rule for the old content is suspended
    #[arg(long, short)]
    yes: bool,
}

impl Update {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, spinner) = (common.host()?, Spinner::start("Fetching"));
        let staged = host.stage_updates(&self.names)?;
        drop(spinner);
        review(common, &host, &staged, &self.gate, self.yes, self.lock)
    }
}

/// Show, ask, and install.
fn review(
    common: &Common,
    host: &Host,
    staged: &Staged,
    gate: &GateFlags,
    yes: bool,
    lock: Option<PathBuf>,
) -> Result<u8> {
    staged.skipped.iter().for_each(|skipped| output::note("skipped", &skipped.with_place()));
    let (mut shown, mut inspections) = (Vec::new(), Vec::new());
    for change in staged.changes.iter().filter(|change| !change.reviewed) {
        let inspection = host.inspect(&change.skill)?;
        if !common.json {
            let difference = change.difference.as_ref().map(|difference| format!("Changes\n{difference}"));
            output::report(&format!("{inspection}{}\n", difference.unwrap_or_default()))?;
        }
        shown.push(json!({"inspection": inspection, "difference": change.difference}));
        inspections.push(inspection);
    }
    gate.open(&inspections)?.check(&inspections).map_err(|error| error.at("nothing was changed"))?;
    let names: Vec<_> = staged.changes.iter().map(|change| &**change.skill.name()).collect();
    if !yes && !shown.is_empty() {
        if !std::io::stdin().is_terminal() || common.json {
            return Err(Error::invalid(Cause::Usage, "nothing was changed: there is no terminal to ask at").hint(
                format!(
                    "read {}, then add `--yes`, which grants nothing",
                    if common.json { "what it shows without `--json`" } else { "the above" }
                ),
            ));
        }
        if !output::confirm(&format!("Install {}?", names.join(", ")))? {
            return Err(Error::denied(Cause::Declined, "nothing was changed"));
        }
    }
    host.install(staged, lock.as_deref())?;
    let listing = host.list();
    for skill in listing.skills.iter().filter(|skill| names.contains(&&*skill.name)) {
        let shadowed = (skill.origin != crate::Origin::Installed && common.skills.is_empty())
            .then(|| format!("it is shadowed by {}", skill.path));
        let suspended = skill
            .warnings
            .iter()
            .filter(|warning| warning.cause == Cause::Suspended)
            .map(|warning| warning.message.clone());
        shadowed
            .into_iter()
            .chain(suspended)
            .for_each(|why| output::note("warning", &format!("`{}`: {why}", skill.name)));
    }
    let unchanged: Vec<_> = staged.unchanged.iter().map(|(name, _)| name).collect();
    output::either(
        common.json,
        &json!({"installed": names, "unchanged": unchanged, "reviewed": shown, "skipped": staged.skipped}),
        || match &names[..] {
            [] => "Everything is up to date.\n".into(),
            _ => format!("Installed {}. Nothing was granted: `skillcell allow SKILL` does that.\n", names.join(", ")),
        },
    )
}

#[derive(clap::Args)]
pub(super) struct Remove {
    #[arg(required = true, value_name = "SKILL")]
    names: Vec<String>,
    /// A project's lock file to take them out of too
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
}

impl Remove {
    pub fn run(self, common: &Common) -> Result<u8> {
        common.host()?.uninstall(&self.names, self.lock.as_deref())?;
        output::either(common.json, &json!({"removed": self.names}), || format!("Removed {}.\n", self.names.join(", ")))
    }
}

#[derive(clap::Args)]
pub(super) struct Verify {
    #[command(flatten)]
    lock: LockFile,
}

impl Verify {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, spinner) = (common.host()?, Spinner::start("Verifying"));
        let verdicts = host.verify(&self.lock.source(&host))?;
        drop(spinner);
        let skills: Vec<_> =
            verdicts.iter().map(|(name, verdict)| json!({"name": name, "error": verdict.as_ref().err()})).collect();
        output::either(common.json, &json!({"skills": skills}), || {
            verdicts.iter().filter(|(_, verdict)| verdict.is_ok()).map(|(name, _)| format!("ok {name}\n")).collect()
        })?;
        Ok(verdicts.iter().filter_map(|(_, verdict)| verdict.as_ref().err()).map(output::error).max().unwrap_or(0))
    }
}
