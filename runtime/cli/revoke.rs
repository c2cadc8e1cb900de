//! Taking away all of a skill's rules, or single grants in them.

use serde_json::json;

use crate::{
    Cause, Error, Host, Result, Revocation,
    cli::{common::Common, output, trusting},
};

#[derive(clap::Args)]
pub(super) struct Revoke {
    /// With no grant flag, all its rules go. With some, only those grants do
    #[arg(required_unless_present = "project", conflicts_with = "project")]
    skill: Option<String>,
    /// Stop trusting this project's skills, pipelines and caches
    #[arg(long)]
    project: bool,
    /// Keep its rules for its own code
    #[arg(long, conflicts_with = "project")]
    commands: bool,
    /// Stop giving the agent's own shell a copy
    #[arg(long, conflicts_with = "project")]
    reveal: bool,
    /// Unpin its packages
    #[arg(long, conflicts_with = "project")]
    packages: bool,
    /// Only in the rules that are bound to this project
    #[arg(long, conflicts_with = "project")]
    here: bool,
}

impl Revoke {
    pub fn run(self, common: &Common) -> Result<u8> {
        let Some(skill) = &self.skill else { return trusting::trust_project(common, false) };
        let (host, name) = common.without_grants().host_with(skill)?;
        let grants = Revocation {
            project: self.here.then(|| host.project().into()),
            allow: common.named_grants()?,
            commands: self.commands,
            reveal: self.reveal,
            packages: self.packages,
        };
        let whole = grants == Revocation::default();
        let rules = if whole { host.revoke(&name)? } else { host.revoke_only(&name, &grants)? };
        let left = what_is_left(&host, &name);
        if rules == 0 {
            let with = if whole { "" } else { " with that grant" };
            let may = if left.is_empty() { String::new() } else { format!("it may {}; ", left.join("; ")) };
            return Err(Error::invalid(Cause::NoRule, format!("the policy has no rule for `{name}`{with}"))
                .hint(format!("{may}what `defaults` allows is changed in the policy file")));
        }
        let (json, done) = match whole {
            true => (json!({"name": name, "removed": rules}), format!("Removed {rules} rule(s) for `{name}`.")),
            false => {
                (json!({"name": name, "changed": rules}), format!("Took that out of {rules} rule(s) for `{name}`."))
            }
        };
        output::either(common.json, &json, || match left.is_empty() {
            true => format!("{done}\n"),
            false => format!("{done} It may still:\n{}", output::indented(&left)),
        })
    }
}

/// A rule can outlive its skill, which then may do nothing.
fn what_is_left(host: &Host, name: &str) -> Vec<String> {
    let inspection = host.snapshot(name).and_then(|skill| host.inspect(&skill));
    inspection.map(|inspection| inspection.grant.given()).unwrap_or_default()
}
