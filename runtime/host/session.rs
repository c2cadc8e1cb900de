use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::RwLock;

use crate::{
    Access, Allow, Error, Grant, HintStyle, Host, LimitSettings, Metadata, Result, Skill, Snapshot, ToolGlob,
    audit::Audit,
    base::{disk, similar},
    host::world::World,
    policy::{Narrowing, Place},
};

/// On whose behalf a session looks skills up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Audience {
    /// It neither sees nor learns of skills with `disable-model-invocation`.
    #[default]
    Model,
    /// It does not see skills with `user-invocable: false`.
    User,
    /// It sees every enabled skill, and is told why another is missing.
    Operator,
}

/// One caller of a host. Sessions share the engine and nothing else; a clone is the same session.
///
/// The methods that take `self` give a new session. Those that touch authority can only narrow it.
#[derive(Clone)]
#[must_use]
pub struct Session {
    pub(super) host: Host,
    pub(super) terms: Arc<Terms>,
    view: Arc<RwLock<Option<Arc<View>>>>,
    /// The user-only skills that the user has handed to the model.
    invoked_by_user: Arc<RwLock<HashSet<String>>>,
}

#[derive(Clone)]
pub(super) struct Terms {
    pub name: String,
    pub cwd: PathBuf,
    pub audience: Audience,
    pub hints: HintStyle,
    pub secrets: HashMap<String, String>,
    pub concurrency: usize,
    narrowings: Vec<Result<Narrowing>>,
    /// A skill must be in every one of these.
    skill_lists: Vec<Vec<String>>,
}

/// A session in one world.
pub(super) struct View {
    pub world: Arc<World>,
    pub terms: Arc<Terms>,
    pub ceiling: Grant,
    invoked_by_user: Arc<RwLock<HashSet<String>>>,
    pub audit: Audit,
    #[cfg(feature = "sandbox")]
    pub calling: super::calling::Calling,
}

impl Session {
    pub(super) fn new(host: Host, name: String) -> Self {
        let (audience, hints, secrets, narrowings, skill_lists) = Default::default();
        let terms = Terms {
            name,
            cwd: host.0.settings.cwd.clone(),
            audience,
            hints,
            secrets,
            concurrency: 32,
            narrowings,
            skill_lists,
        };
        Self::with_terms(host, terms)
    }

    fn with_terms(host: Host, terms: Terms) -> Self {
        Self { host, terms: Arc::new(terms), view: Arc::default(), invoked_by_user: Arc::default() }
    }

    fn with(self, change: impl FnOnce(&mut Terms)) -> Self {
        let mut terms = Arc::unwrap_or_clone(self.terms);
        change(&mut terms);
        Self::with_terms(self.host, terms)
    }

    fn narrowed(self, narrowing: Result<Narrowing>) -> Self {
        self.with(|terms| terms.narrowings.push(narrowing))
    }

    /// Keep all file access inside this folder, and make it the working directory.
    pub fn within(self, folder: impl AsRef<Path>) -> Self {
        let place = Place::resolve(&self.terms.cwd.join(&folder));
        self.narrowed(
            place.map(|place| Narrowing { places: Some(vec![(place, Access::Write)]), ..Narrowing::default() }),
        )
        .working_directory(folder)
    }

    /// Allow no more than this. What it does not list, the session cannot have.
    pub fn at_most(self, ceiling: &Allow) -> Self {
        let places = ceiling
            .paths()
            .map(|(path, access)| Ok((Place::resolve(&self.terms.cwd.join(path))?, access)))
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
        self.with(|terms| terms.skill_lists.push(skills.into_iter().map(Into::into).collect()))
    }

    /// Where relative paths start. It grants nothing.
    pub fn working_directory(self, folder: impl AsRef<Path>) -> Self {
        self.with(|terms| terms.cwd = disk::resolve(&terms.cwd.join(folder)))
    }

    /// The value of a secret, for this session only. The policy says which skill may send it where.
    pub fn secret(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|terms| drop(terms.secrets.insert(name.into(), value.into())))
    }

    /// How many of its calls run at once: 32 by default. The rest queue, on their own deadlines.
    pub fn concurrency(self, calls: usize) -> Self {
        self.with(|terms| terms.concurrency = calls.clamp(1, 1 << 16))
    }

    pub fn audience(self, audience: Audience) -> Self {
        self.with(|terms| terms.audience = audience)
    }

    pub fn hints(self, style: HintStyle) -> Self {
        self.with(|terms| terms.hints = style)
    }

    /// Let the model use a user-only skill for the rest of this session.
    pub(crate) fn note_invoked_by_user(&self, skill: &str) {
        self.invoked_by_user.write().insert(skill.into());
    }

    pub(crate) fn host(&self) -> &Host {
        &self.host
    }

    pub(super) fn view(&self) -> Result<Arc<View>> {
        self.host.catch_up();
        let current = |view: &Option<Arc<View>>| {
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
        let mut narrowings = self.terms.narrowings.iter().cloned();
        let ceiling = narrowings
            .try_fold(world.authority()?.session_grant(), |grant, next| next.map(|next| grant.narrowed(next)))?;
        let audit = Audit { sink: self.host.0.settings.audit.clone(), session: self.terms.name.clone() };
        let view = View {
            #[cfg(feature = "sandbox")]
            calling: super::calling::Calling::new(self, &audit, slot.as_deref()),
            world,
            terms: self.terms.clone(),
            ceiling,
            invoked_by_user: self.invoked_by_user.clone(),
            audit,
        };
        Ok(slot.insert(Arc::new(view)).clone())
    }
}

impl View {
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
        self.terms.skill_lists.iter().all(|list| list.iter().any(|name| name == skill))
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
            _ if audience == Audience::Model || !self.terms.skill_lists.is_empty() => None,
            Some(skill) if !skill.enabled => Some(
                Error::denied("disabled", format!("`{lower}` is disabled"))
                    .hint(format!("run `skillcell enable {lower}`")),
            ),
            Some(_) => Some(Error::denied(
                "not-invocable",
                format!("`{lower}` has `user-invocable: false`, so only a model may invoke it"),
            )),
            None => catalog.fault(&lower),
        };
        reason.unwrap_or_else(|| {
            let refused = catalog.get(&lower).is_none() && self.lists(&lower);
            let hint = match refused.then(|| catalog.fault_for_model(&lower)).flatten() {
                Some(why) => Some(format!("it did not load: {why}. `skillcell list` tells the operator more")),
                None => similar::did_you_mean(name, self.skills(audience).map(|skill| &*skill.metadata.name)),
            };
            Error::invalid("unknown-skill", format!("there is no skill `{}`", crate::text::shorten(name, 100)))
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
