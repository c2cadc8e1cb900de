//! A folder that may hold a skill, and is read when it is first asked for.

use std::sync::{Arc, OnceLock};

use crate::{Cause, Error, Origin, Pin, Remedy, Result, Skill, bundle::Source};

pub(super) struct Candidate {
    pub source: Source,
    pub origin: Origin,
    /// In a project that is not trusted.
    pub waiting: bool,
    /// A server, or the host itself, has this name.
    pub taken: bool,
    pub enabled: bool,
    pub pin: Option<Pin>,
    pub skill: OnceLock<Result<Arc<Skill>>>,
}

impl Candidate {
    pub fn load(&self) -> Result<&Arc<Skill>> {
        if self.waiting {
            let message = format!("`{}` is waiting: its project is not trusted", self.source.folder_name());
            return Err(Error::denied(Cause::UntrustedProject, message)
                .remedy(Remedy::TrustProject, |how| format!("review it, then run {how}")));
        }
        if self.taken {
            let message =
                format!("`{}` names a server or the host's own tools, so no skill may", self.source.folder_name());
            return Err(Error::invalid(Cause::NameTaken, message).hint("rename one of the two"));
        }
        let load = || {
            let skill = Skill::load(&self.source, self.origin, self.pin.as_ref(), self.enabled);
            match &skill {
                Ok(skill) => tracing::debug!(name = %skill.metadata.name, place = ?skill.place(), "loaded a skill"),
                Err(error) => tracing::info!(code = error.code, reason = ?error.message, "skipped a skill"),
            }
            skill.map(Arc::new)
        };
        self.skill.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}
