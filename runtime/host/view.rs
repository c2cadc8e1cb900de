//! What a session sees of the skills, until the host next reloads.

use std::{collections::HashSet, sync::Arc};

use parking_lot::RwLock;

use crate::{
    Audience, Cause, Error, Grant, Metadata, Remedy, Result, Skill, Snapshot,
    audit::Audit,
    base::similar,
    host::{session_settings::SessionSettings, world::World},
};

/// A session in one world.
pub(super) struct SessionView {
    pub world: Arc<World>,
    pub settings: Arc<SessionSettings>,
    pub ceiling: Grant,
    pub invoked_by_user: Arc<RwLock<HashSet<String>>>,
    pub audit: Audit,
    #[cfg(feature = "sandbox")]
    pub calling: super::call_state::CallState,
}

impl SessionView {
    pub fn sees(&self, skill: &Skill, audience: Audience) -> bool {
        skill.enabled && self.admits(&skill.metadata, audience)
    }

    fn admits(&self, skill: &Metadata, audience: Audience) -> bool {
        let invocable = match audience {
            Audience::Model => skill.model_invocable || self.invoked_by_user.read().contains(&*skill.name),
            Audience::User => skill.user_invocable,
            Audience::Operator => true,
        };
        invocable && self.lists(&skill.name)
    }

    fn lists(&self, skill: &str) -> bool {
        self.settings.skill_lists.iter().all(|list| list.iter().any(|name| name == skill))
    }

    pub fn skills(&self, audience: Audience) -> impl Iterator<Item = &Arc<Skill>> {
        self.world.catalog.all().iter().filter(move |skill| self.sees(skill, audience))
    }

    /// By name or alias. To a model, a hidden skill and one that does not exist give the same error.
    pub fn find(&self, name: &str, audience: Audience) -> Result<&Arc<Skill>> {
        self.world.catalog.find(name, |skill| self.sees(skill, audience)).ok_or_else(|| self.missing(name, audience))
    }

    /// Find and open a skill for an event that the audit log has even if it is refused.
    pub fn open_for(&self, event: &'static str, name: &str, audience: Audience) -> Result<(&Skill, &Arc<Snapshot>)> {
        let opened = self.find(name, audience).and_then(|skill| Ok((&**skill, self.open(skill, audience)?)));
        opened.inspect_err(|error| self.audit.refused(event, self.world.catalog.has(name).then_some(name), error))
    }

    pub fn missing(&self, name: &str, audience: Audience) -> Error {
        let catalog = &self.world.catalog;
        let lower = name.to_lowercase();
        let reason = match catalog.get(&lower) {
            _ if audience == Audience::Model || !self.settings.skill_lists.is_empty() => None,
            Some(skill) if !skill.enabled => Some(
                Error::denied(Cause::Disabled, format!("`{lower}` is disabled"))
                    .remedy(Remedy::Enable { skill: lower.clone() }, |how| format!("run {how}")),
            ),
            Some(_) => Some(Error::denied(
                Cause::NotInvocable,
                format!("`{lower}` has `user-invocable: false`, so only a model may invoke it"),
            )),
            None => catalog.fault(&lower),
        };
        reason.unwrap_or_else(|| {
            let refused = catalog.get(&lower).is_none() && self.lists(&lower);
            let hint = match refused.then(|| catalog.fault_for_model(&lower)).flatten() {
                Some(why) => Some(format!("it did not load: {why}. {} tells the operator more", Remedy::List)),
                None => similar::did_you_mean(name, self.skills(audience).map(|skill| &*skill.metadata.name)),
            };
            Error::invalid(Cause::UnknownSkill, format!("there is no skill `{}`", crate::text::shorten(name, 100)))
                .hint(hint.unwrap_or_else(|| "find one with `search`".into()))
        })
    }

    /// The whole bundle, checked. It speaks for itself, whatever `SKILL.md` said at discovery.
    pub fn open<'a>(&self, skill: &'a Skill, audience: Audience) -> Result<&'a Arc<Snapshot>> {
        let snapshot = skill.snapshot().map_err(|error| self.without_place(error, skill, audience))?;
        if self.admits(snapshot.metadata(), audience) {
            Ok(snapshot)
        } else {
            Err(self.missing(snapshot.name(), audience))
        }
    }

    /// A model that knew where a bundle lies would be tempted to run its scripts there.
    pub fn without_place(&self, mut error: Error, skill: &Skill, audience: Audience) -> Error {
        if audience != Audience::Operator {
            error.message = error.message.replace(&skill.place(), &skill.metadata.name);
        }
        error
    }

    /// request ∩ policy ∩ this session.
    pub fn grant(&self, skill: &Snapshot) -> Result<Grant> {
        Ok(self.world.authority()?.grant(skill)?.under(&self.ceiling))
    }
}
