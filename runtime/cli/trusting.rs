//! Validating skills, and switching them on and off.

use std::path::PathBuf;

use serde_json::json;

use crate::{
    Cause, Error, Result,
    base::text,
    cli::{
        common::{Common, block_on},
        output,
        progress::Spinner,
    },
};

#[derive(clap::Args)]
pub(super) struct Validate {
    /// Bundles, or folders of them. With none, the skills that `list` shows
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Hold them to the exact rules of the Agent Skills specification
    #[arg(long)]
    strict: bool,
}

impl Validate {
    pub fn run(self, common: &Common) -> Result<u8> {
        let mut common = common.clone();
        common.skills.extend(self.paths);
        let (host, spinner) = (common.host()?, Spinner::start("Validating"));
        let listing = block_on(&host, host.validate(self.strict))?;
        drop(spinner);
        if listing.skills.is_empty() && listing.skipped.is_empty() {
            return Err(Error::invalid(Cause::NoSkillFile, "there is no SKILL.md there")
                .hint("make a skill with `skillcell new NAME`"));
        }
        output::either(common.json, &listing, || {
            let valid = listing.skills.iter().flat_map(|skill| {
                let warnings = skill.warnings.iter().map(|warning| ("    warning:", warning.message.clone()));
                [("ok", format!("{} ({})", skill.name, skill.path))].into_iter().chain(warnings)
            });
            let lines = valid.chain(listing.skipped.iter().map(|skipped| ("invalid", skipped.with_place())));
            lines.map(|(verdict, line)| format!("{verdict} {}\n", text::one_line(&line))).collect()
        })?;
        Ok(if listing.skipped.is_empty() { 0 } else { 2 })
    }
}

pub(super) fn trust_project(common: &Common, trusted: bool) -> Result<u8> {
    let host = common.host()?;
    host.trust_project(trusted)?;
    output::either(common.json, &json!({"project": host.project().to_string_lossy(), "trusted": trusted}), || {
        format!(
            "The skills of {} {}.\n",
            host.project().display(),
            if trusted { "now count; the policy still decides what they may do" } else { "no longer count" }
        )
    })
}

#[derive(clap::Args)]
pub(super) struct Switch<const ON: bool> {
    skill: String,
}

impl<const ON: bool> Switch<ON> {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, name) = common.host_with(&self.skill)?;
        host.set_enabled(&name, ON)?;
        output::either(common.json, &json!({"name": name, "enabled": ON}), || {
            format!("`{name}` is {}.\n", if ON { "enabled" } else { "disabled" })
        })
    }
}
