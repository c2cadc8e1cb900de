//! The operator's side: seeing everything, and deciding. No session can do any of this.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use serde::Serialize;

use crate::{
    Cause, Digest, Error, Host, Inspection, Origin, Remedy, Result, Revocation, Rule, Skill, SkillName, Skipped,
    Snapshot, Warning,
    base::{disk, similar},
    policy::edit,
    state::{Decisions, stored},
};

/// The skills that load, and the folders that do not with the reason for each.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Listing {
    pub skills: Vec<Listed>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    pub name: SkillName,
    pub description: String,
    pub path: String,
    pub warnings: Vec<Warning>,
    pub origin: Origin,
    pub enabled: bool,
    /// Known once the whole bundle has been read, as `validate` does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
}

impl Listed {
    pub(super) fn new(skill: &Skill, warnings: Vec<Warning>) -> Self {
        let (name, description) = (skill.metadata.name.clone(), skill.metadata.description.clone());
        Self {
            name,
            description,
            path: skill.place(),
            warnings,
            origin: skill.origin,
            enabled: skill.enabled,
            digest: None,
        }
    }
}

impl Host {
    /// It reads each `SKILL.md`, and the rest of a bundle only where a rule may be suspended.
    pub fn list(&self) -> Listing {
        let world = self.world();
        let listed = |skill: &Arc<Skill>| {
            let ruled = world.authority().is_ok_and(|authority| authority.has_rules(&skill.metadata.name));
            let warnings = match ruled.then(|| skill.snapshot()) {
                Some(Ok(snapshot)) => world.warnings(snapshot),
                Some(Err(error)) => vec![Warning::new(error.cause, error.with_hint())],
                None => skill.warnings.clone(),
            };
            Listed::new(skill, warnings)
        };
        Listing { skills: world.catalog.all().iter().map(listed).collect(), skipped: world.catalog.skipped() }
    }

    /// The variables that the policy and the flags name, which must be set where the host runs.
    pub(crate) fn variables(&self) -> Result<BTreeSet<String>> {
        let (policy, flags) = (self.0.settings.load_policy()?, &self.0.settings.flags);
        Ok(policy.variables().chain(flags.variables()).map(ToString::to_string).collect())
    }

    /// The folders that did not load.
    pub(crate) fn skipped(&self) -> Vec<Skipped> {
        self.world().catalog.skipped()
    }

    /// What is odd about the policy or the configuration.
    pub fn warnings(&self) -> Vec<Warning> {
        let world = self.world();
        let of_policy = world.authority().map(|authority| authority.warnings.clone()).unwrap_or_default().into_iter();
        #[cfg(feature = "gateway")]
        let of_policy =
            of_policy.chain(world.toolbox.gateway.faults.iter().map(|fault| Warning::new(fault.cause, &fault.message)));
        of_policy.collect()
    }

    /// The project whose skills and relative policy paths count: the git root, or else the working directory.
    pub fn project(&self) -> &Path {
        &self.0.settings.project
    }

    /// A skill's checked bundle, even if it is disabled or waits for its project to be trusted.
    pub fn snapshot(&self, name: &str) -> Result<Arc<Snapshot>> {
        let world = self.world();
        match (self.skill(name), world.catalog.waiting(name)) {
            (Ok(skill), _) => skill.snapshot().cloned(),
            (Err(_), Some(waiting)) => waiting.snapshot().map(Arc::new),
            (Err(error), None) => Err(error),
        }
    }

    /// The refusal for a skill that waits for its project to be trusted.
    pub(crate) fn waiting(&self, name: &str) -> Option<Error> {
        self.skill(name).err().filter(|error| error.cause == Cause::UntrustedProject)
    }

    fn skill(&self, name: &str) -> Result<Arc<Skill>> {
        let world = self.world();
        world.authority()?;
        world.catalog.find(name, |_| true).cloned().ok_or_else(|| {
            let near = similar::did_you_mean(name, world.catalog.all().iter().map(|skill| &*skill.metadata.name));
            let unknown = Error::invalid(Cause::UnknownSkill, format!("there is no skill `{name}`"))
                .hint(near.unwrap_or_else(|| format!("{} shows them", Remedy::List)));
            world.catalog.fault(name).unwrap_or(unknown)
        })
    }

    pub fn inspect(&self, skill: &Snapshot) -> Result<Inspection> {
        let world = self.world();
        Ok(Inspection::new(skill, &world.authority()?.grant(skill)?, world.warnings(skill), || {
            self.python_modules(skill)
        }))
    }

    /// Whether the policy gives the skill this, for its own code or for a model's.
    pub(crate) fn gives(&self, skill: &Snapshot, need: &crate::Need, for_model: bool) -> Result<bool> {
        let world = self.world();
        let authority = world.authority()?;
        Ok(if for_model { authority.grant_for_commands(skill)? } else { authority.grant(skill)? }.has(need))
    }

    /// The rules that held for this skill before its content changed.
    pub fn suspended_rules(&self, skill: &Snapshot) -> Vec<Rule> {
        self.world().authority().map(|authority| authority.suspended(skill).cloned().collect()).unwrap_or_default()
    }

    /// Add a rule to the policy file, keeping its comments.
    pub fn allow(&self, rule: &Rule) -> Result<()> {
        self.world().authority()?.check_rule(rule)?;
        edit::add(&self.0.settings.editable_policy()?, rule)?;
        self.reload()
    }

    /// Remove a skill's rules from the policy file, and count them.
    pub fn revoke(&self, name: &str) -> Result<usize> {
        let removed = edit::replace(&self.0.settings.editable_policy()?, name, |_| None)?;
        self.remove_private_homes(name);
        self.reload().map(|()| removed)
    }

    /// Take only these grants out of a skill's rules, and count the rules that had any of them.
    pub fn revoke_only(&self, name: &str, grants: &Revocation) -> Result<usize> {
        let settings = &self.0.settings;
        let resolve = |path: &Path| disk::resolve(&disk::from_typed(path, &settings.project, settings.user.as_deref()));
        let changed = edit::replace(&settings.editable_policy()?, name, |old| {
            let mut rule = old.clone();
            grants.apply(&mut rule, resolve);
            (rule == *old || !rule.is_empty()).then_some(rule)
        })?;
        self.remove_private_homes(name);
        self.reload().map(|()| changed)
    }

    /// Whether the skill's instructions have a model write code of its own, and its rules do not hold for that code.
    pub fn needs_commands(&self, skill: &Snapshot) -> bool {
        crate::inspect::asks_for_code(skill) && !self.rules(skill).iter().any(|rule| rule.commands)
    }

    /// The policy's rules that hold for a skill as it is now.
    pub fn rules(&self, skill: &Snapshot) -> Vec<Rule> {
        self.world().authority().map(|authority| authority.rules(skill).cloned().collect()).unwrap_or_default()
    }

    /// Let the project's own skills, pipelines and caches count, or stop them counting.
    pub fn trust_project(&self, trusted: bool) -> Result<()> {
        self.decide(|decisions| set(&mut decisions.trusted_projects, self.project().into(), trusted))
    }

    pub fn set_enabled(&self, name: &str, enabled: bool) -> Result<()> {
        let skill = self.skill(name)?;
        self.decide(|decisions| {
            set(&mut decisions.disabled, skill.metadata.name.clone(), !enabled);
            if let Some(folder) = skill.source.on_disk().filter(|_| skill.origin == Origin::Package) {
                set(&mut decisions.enabled, folder.into(), enabled);
            }
        })
    }

    fn decide(&self, change: impl FnOnce(&mut Decisions)) -> Result<()> {
        stored::update(&self.home().decisions_file(), |decisions| {
            change(decisions);
            Ok(())
        })?;
        self.reload()
    }

    #[cfg(not(feature = "sandbox"))]
    pub(super) fn python_modules(&self, _: &Snapshot) -> Option<Vec<String>> {
        None
    }

    #[cfg(not(feature = "sandbox"))]
    pub(super) fn in_native_cell(&self, _: &Snapshot, _: &crate::Grant, _: &[String]) -> crate::prompt::InNativeCell {
        Default::default()
    }

    /// What the skill's programs kept there may come from files that it can no longer read.
    fn remove_private_homes(&self, #[allow(unused_variables, reason = "only cells have one")] skill: &str) {
        #[cfg(feature = "sandbox")]
        if let Ok(skill) = skill.parse() {
            crate::broker::files::PrivateHome::remove_all_of(self.home(), &skill);
        }
    }
}

fn set<T: Ord>(set: &mut BTreeSet<T>, item: T, present: bool) {
    _ = if present { set.insert(item) } else { set.remove(&item) };
}
