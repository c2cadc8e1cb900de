use std::{collections::HashSet, path::Path, sync::Arc};

use parking_lot::RwLock;

use crate::{
    Access, Allow, Audience, Cause, Error, HintStyle, Home, Host, LimitSettings, Result, ToolGlob,
    audit::Audit,
    base::disk,
    host::{session_settings::SessionSettings, view::SessionView},
    policy::{Narrowing, Place},
};

/// One caller of a host. Sessions share the engine and nothing else; a clone is the same session.
///
/// The methods that take `self` give a new session. Those that touch authority can only narrow it.
#[derive(Clone)]
#[must_use]
pub struct Session {
    pub(super) host: Host,
    pub(super) settings: Arc<SessionSettings>,
    view: Arc<RwLock<Option<Arc<SessionView>>>>,
    /// The user-only skills that the user has handed to the model.
    invoked_by_user: Arc<RwLock<HashSet<String>>>,
    #[cfg(feature = "sandbox")]
    pub(super) asker: Option<crate::tools::consent::Asker>,
    #[cfg(feature = "sandbox")]
    pub(super) answers: Arc<crate::tools::consent::Answers>,
}

impl Host {
    /// A new caller: a user, a client or one command. The name goes into the audit log.
    pub fn session(&self, name: impl Into<String>) -> Session {
        Session::with_settings(self.clone(), SessionSettings::new(name.into(), self.0.settings.cwd.clone()))
    }
}

impl Session {
    fn with_settings(host: Host, settings: SessionSettings) -> Self {
        Self {
            host,
            settings: Arc::new(settings),
            view: Arc::default(),
            invoked_by_user: Arc::default(),
            #[cfg(feature = "sandbox")]
            asker: None,
            #[cfg(feature = "sandbox")]
            answers: Arc::default(),
        }
    }

    pub(super) fn with(self, change: impl FnOnce(&mut SessionSettings)) -> Self {
        let mut settings = Arc::unwrap_or_clone(self.settings);
        change(&mut settings);
        Self {
            #[cfg(feature = "sandbox")]
            asker: self.asker,
            ..Self::with_settings(self.host, settings)
        }
    }

    /// Whether an operator is asked for what the policy alone refuses.
    pub(super) fn can_ask(&self) -> bool {
        #[cfg(feature = "sandbox")]
        return self.asker.is_some();
        #[cfg(not(feature = "sandbox"))]
        false
    }

    fn narrowed(self, narrowing: Result<Narrowing>) -> Self {
        self.with(|settings| settings.narrowings.push(narrowing))
    }

    /// Keep all file access inside this folder, and make it the working directory.
    pub fn within(self, folder: impl AsRef<Path>) -> Self {
        let place = Place::resolve(&self.settings.cwd.join(&folder));
        self.narrowed(
            place.map(|place| Narrowing { places: Some(vec![(place, Access::Write)]), ..Narrowing::default() }),
        )
        .working_directory(folder)
    }

    /// Make it one of this tenant's. A tenant's sessions have one share of the host between them, keep their changes,
    /// results and private homes apart from all others, and take no secret from the environment. It cannot be changed.
    pub fn tenant(self, name: &str) -> Self {
        let is_anothers = self.settings.tenant.as_ref().is_some_and(|own| **own != *name);
        match crate::policy::tenants::parse_name(name) {
            Ok(_) if is_anothers => {
                self.narrowed(Err(Error::denied(Cause::Tenant, "a session cannot change its tenant")))
            }
            Ok(name) => self.with(|settings| settings.tenant = Some(name)),
            Err(error) => self.narrowed(Err(error)),
        }
    }

    /// Give it no granted file at all.
    pub(crate) fn without_files(self) -> Self {
        self.narrowed(Ok(Narrowing { places: Some(Vec::new()), ..Narrowing::default() }))
    }

    /// Allow no more than this. What it does not list, the session cannot have.
    pub fn at_most(self, ceiling: &Allow) -> Self {
        let places = ceiling
            .paths()
            .map(|(path, access)| Ok((Place::resolve(&self.settings.cwd.join(path))?, access)))
            .collect::<Result<_>>();
        self.narrowed(places.map(|places| Narrowing {
            places: Some(places),
            allow: Some(ceiling.clone()),
            limits: ceiling.limits,
            ..Narrowing::default()
        }))
    }

    /// Lower these limits.
    pub fn limits(self, limits: LimitSettings) -> Self {
        self.narrowed(Ok(Narrowing { limits, ..Narrowing::default() }))
    }

    pub fn only_tools(self, tools: impl IntoIterator<Item = ToolGlob>) -> Self {
        self.narrowed(Ok(Narrowing { tools: Some(tools.into_iter().collect()), ..Narrowing::default() }))
    }

    pub fn only_servers(self, servers: impl IntoIterator<Item: Into<String>>) -> Self {
        self.narrowed(Ok(Narrowing {
            servers: Some(servers.into_iter().map(Into::into).collect()),
            ..Narrowing::default()
        }))
    }

    /// To this session, no other skill exists.
    pub fn only_skills(self, skills: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|settings| settings.skill_lists.push(skills.into_iter().map(Into::into).collect()))
    }

    /// Where relative paths start. It grants nothing.
    pub fn working_directory(self, folder: impl AsRef<Path>) -> Self {
        self.with(|settings| settings.cwd = disk::resolve(&settings.cwd.join(folder)))
    }

    /// The value of a secret, for this session only. The policy says which skill may send it where.
    pub fn secret(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|settings| drop(settings.secrets.insert(name.into(), value.into())))
    }

    /// How many of its calls run at once: 32 by default. The rest queue, on their own deadlines.
    pub fn concurrency(self, calls: usize) -> Self {
        self.with(|settings| settings.concurrency = calls.clamp(1, 1 << 16))
    }

    pub fn audience(self, audience: Audience) -> Self {
        self.with(|settings| settings.audience = audience)
    }

    pub fn hints(self, style: HintStyle) -> Self {
        self.with(|settings| settings.hints = style)
    }

    /// Let the model use a user-only skill for the rest of this session.
    pub(crate) fn note_invoked_by_user(&self, skill: &str) {
        self.invoked_by_user.write().insert(skill.into());
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    pub(crate) fn has_tenant(&self) -> bool {
        self.settings.tenant.is_some()
    }

    pub(crate) fn name_in_log(&self) -> String {
        self.settings.name_in_log()
    }

    /// Where its results are held.
    pub(crate) fn own_home(&self) -> Home {
        self.host.home().of_tenant(self.settings.tenant.as_deref())
    }

    /// Why every call of it would be refused, if there is such a cause.
    pub(crate) fn check(&self) -> Result<()> {
        self.view().map(drop)
    }

    pub(super) fn view(&self) -> Result<Arc<SessionView>> {
        self.host.catch_up();
        let current = |view: &Option<Arc<SessionView>>| {
            view.as_ref().filter(|view| Arc::ptr_eq(&view.world, &self.host.0.world.read())).cloned()
        };
        if let Some(view) = current(&self.view.read()) {
            return Ok(view);
        }
        let mut slot = self.view.write();
        if let Some(view) = current(&slot) {
            return Ok(view);
        }
        let world = self.host.world();
        let mut narrowings = self.settings.narrowings.iter().cloned();
        let ceiling = narrowings
            .try_fold(world.authority()?.session_grant(), |grant, next| next.map(|next| grant.narrowed(next)))?;
        let audit = Audit { sink: self.host.0.settings.audit.clone(), session: self.settings.name_in_log() };
        let view = SessionView {
            #[cfg(feature = "sandbox")]
            calling: super::call_state::CallState::new(
                &self.host,
                &self.settings,
                &audit,
                slot.as_ref().map(|view| &view.calling),
            ),
            world,
            settings: self.settings.clone(),
            ceiling,
            invoked_by_user: self.invoked_by_user.clone(),
            audit,
        };
        Ok(slot.insert(Arc::new(view)).clone())
    }
}
