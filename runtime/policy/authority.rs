//! A policy with its paths resolved, from which grants are made.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    Access, Allow, Binding, ByteSize, Cause, Error, Grant, LimitSettings, Limits, Policy, Result, Rule, SkillName,
    Snapshot, Warning,
    base::disk,
    policy::{
        Place,
        grant::Bans,
        layer::{Layer, Party},
    },
    terms::Keeping,
};

/// Paths that no policy opens.
#[derive(Default)]
pub(crate) struct Protected {
    /// skillcell's configuration, store and cache.
    pub own: Vec<PathBuf>,
    /// Skill roots, the policy file and upstream lists, whether they exist or not.
    pub obeyed: Vec<PathBuf>,
}

pub(crate) struct Authority {
    bans: Arc<Bans>,
    defaults: Resolved,
    flags: Resolved,
    rules: HashMap<SkillName, Vec<(Rule, Resolved)>>,
    user: Option<PathBuf>,
    pub keeping: Keeping,
    pub sources: Option<Vec<crate::terms::SourceGlob>>,
    pub warnings: Vec<Warning>,
}

struct Resolved {
    allow: Allow,
    places: Vec<(Place, Access)>,
}

impl Authority {
    /// The policy's relative paths start at `project`. Those of `flags` are absolute.
    pub fn new(
        policy: &Policy,
        flags: &Allow,
        project: &Path,
        user: Option<&Path>,
        protected: &Protected,
    ) -> Result<Self> {
        let absolute = |path: &Path| disk::from_typed(path, project, user);
        let mut warnings = Vec::new();
        let mut resolve = |allow: &Allow| -> Result<Resolved> {
            let mut places = Vec::new();
            for (path, access) in allow.paths() {
                let in_project = !disk::is_anchored(path);
                match granted_place(&absolute(path), in_project.then_some(project), user) {
                    Ok(place) => places.push((place, access)),
                    Err(error) if error.cause == Cause::Symlink => {
                        warnings.push(Warning::new(error.cause, error.with_hint()))
                    }
                    Err(error) => return Err(error),
                }
            }
            Ok(Resolved { allow: allow.clone(), places })
        };
        let (defaults, flags) = (resolve(&policy.defaults)?, resolve(flags)?);
        let mut rules = HashMap::<_, Vec<_>>::new();
        let holds_here =
            |rule: &&Rule| rule.project.as_ref().is_none_or(|own| disk::resolve(&absolute(own)) == project);
        for rule in policy.skills.iter().filter(holds_here) {
            let mut rule = rule.clone();
            if let Binding::Path(path) = &mut rule.binding {
                *path = disk::resolve(&absolute(path));
            }
            let resolved = resolve(&rule.allow)?;
            rules.entry(rule.name.clone()).or_default().push((rule, resolved));
        }
        let mut bans = Bans {
            tools: policy.deny.tools.clone(),
            servers: policy.servers.clone(),
            sensitive: policy.sensitive.clone(),
            project: project.to_string_lossy().into(),
            user: user.map(|user| disk::resolve(user).to_string_lossy().into()),
            ..Bans::default()
        };
        let trusted = policy
            .skills
            .iter()
            .filter_map(|rule| if let Binding::Path(path) = &rule.binding { Some(absolute(path)) } else { None });
        protected.fence(
            &policy.deny.paths.iter().map(|path| absolute(path)).collect::<Vec<_>>(),
            &trusted.collect::<Vec<_>>(),
            &mut bans,
        )?;
        let authority = Self {
            bans: Arc::new(bans),
            defaults,
            flags,
            rules,
            user: user.map(Into::into),
            sources: policy.sources.clone(),
            keeping: policy.changes,
            warnings,
        };
        authority.union([]).allow.check()?;
        authority.rules.values().flatten().try_for_each(|(_, rule)| authority.union([rule]).allow.check())?;
        Ok(authority)
    }

    /// Refuse a rule that would leave the policy unreadable.
    pub fn check_rule(&self, rule: &Rule) -> Result<()> {
        let mut all = self.union(self.rules.get(&rule.name).into_iter().flatten().map(|(_, resolved)| resolved)).allow;
        all.add(&rule.allow);
        rule.allow.paths().try_for_each(|(path, _)| granted_place(path, None, self.user.as_deref()).map(drop))?;
        all.check()
    }

    /// What a session holds before it is narrowed: any tool that is not denied, and nothing to use by itself.
    pub fn session_grant(&self) -> Grant {
        Grant::new(self.bans.clone(), Vec::new(), Limits::none())
    }

    /// For an upstream server's cell. It lasts, so only what it holds at one time is limited, unless `allow` says more.
    pub fn server_grant(&self, server: &str, allow: &Allow) -> Result<Grant> {
        let (project, user) = (Path::new(&self.bans.project), self.user.as_deref());
        let place = |(path, access): (&PathBuf, Access)| {
            let in_project = (!disk::is_anchored(path)).then_some(project);
            Ok((granted_place(&disk::from_typed(path, project, user), in_project, user)?, access))
        };
        allow.check()?;
        let layer =
            Layer::allowed(Party::Server(server.into()), allow, allow.paths().map(place).collect::<Result<_>>()?);
        let limits = Limits { memory: ByteSize(2 << 30), handles: Limits::default().handles, ..Limits::none() };
        Ok(Grant::new(self.bans.clone(), vec![Layer { native: true, ..layer }], limits.set(&allow.limits)))
    }

    /// The grant of a tool that is no skill's: the operator's limits, or else `defaults`.
    pub fn plain_grant(&self, defaults: &LimitSettings) -> Grant {
        Grant::new(self.bans.clone(), Vec::new(), Limits::default().set(defaults).set(&self.union([]).allow.limits))
    }

    /// As `plain_grant`, for the operator's own work, which no limit that is meant for skills should stop.
    pub fn grant_with_limits(&self, limits: &LimitSettings) -> Grant {
        Grant::new(self.bans.clone(), Vec::new(), Limits::default().set(limits))
    }

    /// request ∩ policy.
    pub fn grant(&self, skill: &Snapshot) -> Result<Grant> {
        let (layers, limits) = self.layers(skill)?;
        Ok(Grant::new(self.bans.clone(), layers, limits))
    }

    /// The grant of code that a model wrote: a skill's rules count for it only where they say `commands`.
    ///
    /// Otherwise one skill's prose could have the model spend any other skill's folders, hosts and secrets.
    pub fn grant_for_commands(&self, skill: &Snapshot) -> Result<Grant> {
        if self.rules(skill).any(|rule| rule.commands) {
            return self.grant(skill);
        }
        let (mut layers, limits) = self.layers(skill)?;
        let Resolved { allow, places } = self.union([]);
        layers.push(Layer::allowed(Party::Defaults(skill.name().clone()), &allow, places));
        Ok(Grant::new(self.bans.clone(), layers, limits.lower(Limits::default().set(&allow.limits))))
    }

    fn layers(&self, skill: &Snapshot) -> Result<(Vec<Layer>, Limits)> {
        let name = skill.name();
        let Resolved { allow, places } = self.union(self.matching(skill).map(|(_, resolved)| resolved));
        allow.check()?;
        let mut layers: Vec<_> = skill.request().map(|request| Layer::requested(name, request)).into_iter().collect();
        if let Some(entries) = &skill.metadata().allowed_tools {
            // Other hosts spell an upstream's tool `mcp__server__tool`.
            let ours =
                |entry: &crate::ToolGlob| entry.as_str().strip_prefix("mcp__").and_then(|rest| rest.parse().ok());
            let tools = entries.iter().map(|entry| ours(entry).unwrap_or_else(|| entry.clone())).collect();
            layers.push(Layer { tools: Some(tools), ..Layer::open(Party::AllowedTools(name.clone())) });
        }
        layers.push(Layer::allowed(Party::Policy(name.clone()), &allow, places));
        let limits = Limits::default().at_most(&skill.interface().manifest.limits).set(&allow.limits);
        Ok((layers, limits))
    }

    /// The rules that hold for this content in this place.
    pub fn rules<'a>(&'a self, skill: &'a Snapshot) -> impl Iterator<Item = &'a Rule> {
        self.matching(skill).map(|(rule, _)| rule)
    }

    pub fn has_rules(&self, skill: &str) -> bool {
        self.rules.contains_key(skill)
    }

    /// The rules for the content that was last approved under this name, unless the present content has been approved too.
    pub fn suspended<'a>(&'a self, skill: &'a Snapshot) -> impl Iterator<Item = &'a Rule> {
        let approved = self.rules(skill).any(|rule| matches!(rule.binding, Binding::Digest(_)));
        let named = self.rules.get(skill.name()).filter(|_| !approved).into_iter().flatten();
        let by_digest = named.map(|(rule, _)| rule).filter(|rule| matches!(rule.binding, Binding::Digest(_)));
        let latest = by_digest.clone().next_back().map(|rule| &rule.binding);
        by_digest.filter(move |rule| Some(&rule.binding) == latest)
    }

    fn matching<'a>(&'a self, skill: &'a Snapshot) -> impl Iterator<Item = &'a (Rule, Resolved)> {
        self.rules.get(skill.name()).into_iter().flatten().filter(|(rule, _)| match &rule.binding {
            Binding::Digest(digest) => *digest == skill.digest(),
            Binding::Path(path) => skill.source().on_disk() == Some(path),
        })
    }

    /// defaults ∪ rules ∪ flags, in the order in which their limits win.
    fn union<'a>(&'a self, rules: impl IntoIterator<Item = &'a Resolved>) -> Resolved {
        let mut all = Resolved { allow: Allow::default(), places: Vec::new() };
        for part in [&self.defaults].into_iter().chain(rules).chain([&self.flags]) {
            all.allow.add(&part.allow);
            all.places.extend_from_slice(&part.places);
        }
        all
    }
}

impl Allow {
    pub(crate) fn paths(&self) -> impl Iterator<Item = (&PathBuf, Access)> {
        self.read.iter().map(|path| (path, Access::Read)).chain(self.write.iter().map(|path| (path, Access::Write)))
    }
}

/// Whoever wrote a project or a git checkout chose where its links lead, so those are not followed.
pub(super) fn granted_place(path: &Path, project: Option<&Path>, user: Option<&Path>) -> Result<Place> {
    let (place, links) = Place::with_links(path)?;
    let anothers = |folder: &Path| Some(folder) == project || (Some(folder) != user && folder.join(".git").exists());
    if links.iter().any(|link| Path::new(&link.real).ancestors().skip(1).any(anothers)) {
        let message = format!("{} is passed over: a link in the project leads it to {}", path.display(), place.real);
        return Err(Error::invalid(Cause::Symlink, message).hint("if that is what you mean, grant it by that name"));
    }
    match ["/skill", "/scratch"].into_iter().find(|own| Place::exact(own).contains(&place.real)) {
        None => Ok(place),
        Some(own) => {
            Err(Error::invalid(Cause::Path, format!("{} cannot be granted: a cell has its own {own}", place.real))
                .hint("move the folder, or mount it elsewhere"))
        }
    }
}

impl Protected {
    fn fence(&self, denied: &[PathBuf], trusted: &[PathBuf], bans: &mut Bans) -> Result<()> {
        let kernel = ["/proc", "/sys", "/dev"]
            .map(|path| (Place::exact(path), Access::None, "it shows the host's processes and devices"));
        bans.protected.extend(kernel);
        let own = self.own.iter().map(|path| (path, Some((Access::None, "it is skillcell's own"))));
        let obeyed = self
            .obeyed
            .iter()
            .chain(trusted)
            .map(|path| (path, Some((Access::Read, "skillcell takes skills or rules from there"))));
        for (path, protection) in own.chain(obeyed).chain(denied.iter().map(|path| (path, None))) {
            let (place, links) = Place::with_links(path)?;
            // With a link replaced, the same name would mean another place at the next reload.
            bans.protected
                .extend(links.into_iter().map(|link| (link, Access::Read, "it is a link to a place that has a rule")));
            match protection {
                Some((most, why)) => bans.protected.push((place, most, why)),
                None => bans.denied.push(place),
            }
        }
        Ok(())
    }
}
