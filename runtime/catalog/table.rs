//! The skills of all roots by name. A skill's name is its folder's, so a lookup reads only that folder.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use serde::Serialize;

use crate::{
    Cause, Error, Home, Origin, Pin, Remedy, Result, Skill,
    base::disk,
    bundle::{BUNDLED, SKILL_FILES, Source, link_error},
    catalog::{Root, matching::Matchers, walk},
    state::{Decisions, Lock},
};

/// A folder that is not among the skills, and the exact reason.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    pub path: String,
    pub code: &'static str,
    /// The cause and, where there is one, the fix.
    pub message: String,
    #[serde(skip)]
    pub(crate) error: Error,
}

impl Skipped {
    pub(crate) fn new(path: impl ToString, error: &Error) -> Self {
        Self { path: path.to_string(), code: error.code, message: error.with_hint(), error: error.clone() }
    }

    pub(crate) fn with_place(&self) -> String {
        if self.message.contains(&self.path) {
            self.message.clone()
        } else {
            format!("{}: {}", self.path, self.message)
        }
    }
}

struct Candidate {
    source: Source,
    origin: Origin,
    /// In a project that is not trusted.
    waiting: bool,
    /// A server, or the host itself, has this name.
    taken: bool,
    enabled: bool,
    pin: Option<Pin>,
    skill: OnceLock<Result<Arc<Skill>>>,
}

impl Candidate {
    fn load(&self) -> Result<&Arc<Skill>> {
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

#[derive(Default)]
pub(crate) struct Catalog {
    /// In the order in which they win.
    candidates: Vec<Candidate>,
    by_name: HashMap<String, Vec<usize>>,
    links: Vec<PathBuf>,
    faults: Vec<Skipped>,
    folders: Vec<PathBuf>,
    all: OnceLock<Vec<Arc<Skill>>>,
    matchers: OnceLock<Matchers>,
}

impl Catalog {
    /// With `own`, the installed and bundled skills join those of the roots.
    pub fn discover(
        roots: &[Root],
        own: Option<(&Home, Lock)>,
        project: &Path,
        decisions: &Decisions,
        taken: &[&str],
    ) -> Result<Self> {
        let mut catalog = Self::default();
        let trusted = decisions.trusted_projects.contains(project);
        let mut found = Vec::new();
        for Root { path, origin } in roots {
            let real = match path.canonicalize() {
                Ok(real) if real.is_file() && SKILL_FILES.iter().any(|name| real.ends_with(name)) => {
                    disk::resolve(path.parent().unwrap_or(path))
                }
                Ok(real) if real.is_dir() => real,
                Ok(_) if *origin == Origin::Named => {
                    return Err(Error::invalid(Cause::Root, format!("{} is not a folder", path.display())));
                }
                Err(error) if *origin == Origin::Named => {
                    return Err(Error::unreadable(path, error).hint("name a skill's folder, or a folder of skills"));
                }
                _ => continue,
            };
            if *origin == Origin::Project && !real.starts_with(project) {
                let error = Error::invalid(
                    Cause::Symlink,
                    format!("{} leads out of the project, to {}", path.display(), real.display()),
                );
                catalog.faults.push(Skipped::new(
                    path.display(),
                    &error.remedy(Remedy::LoadSkills { folder: None }, |how| {
                        format!("load it with {how} if you trust it")
                    }),
                ));
                continue;
            }
            let walk = if *origin == Origin::Named { walk::walk(&real) } else { walk::walk_agents_root(&real) };
            tracing::debug!(root = ?real, ?origin, skills = walk.skills.len(), "searched a root");
            found.extend(walk.skills.into_iter().map(|folder| (Source::Disk(folder), *origin, None)));
            catalog.faults.extend(walk.faults.iter().map(|(path, error)| Skipped::new(path.display(), error)));
            catalog.links.extend(walk.links);
            catalog.folders.extend(walk.folders);
        }
        if let Some((home, lock)) = own {
            let installed = |(name, pin): (_, Pin)| {
                (Source::Disk(disk::resolve(&pin.folder(home, &name))), Origin::Installed, Some(pin))
            };
            found.extend(lock.skills.into_iter().map(installed));
            found.extend(BUNDLED.dirs().map(|dir| (Source::Bundled(dir), Origin::Bundled, None)));
        }
        // A folder that a trusted root reaches too does not wait.
        found.sort_by_key(|(_, origin, _)| (*origin == Origin::Project && !trusted, *origin));
        let mut seen = HashSet::new();
        for (source, origin, pin) in found {
            if source.on_disk().is_some_and(|folder| !seen.insert(folder.as_os_str().to_owned())) {
                continue;
            }
            let name = source.folder_name().into_owned();
            let opted_in =
                origin != Origin::Package || source.on_disk().is_some_and(|folder| decisions.enabled.contains(folder));
            let (enabled, waiting) =
                (opted_in && !decisions.disabled.contains(&*name), origin == Origin::Project && !trusted);
            let taken = taken.contains(&&*name);
            catalog.by_name.entry(name).or_default().push(catalog.candidates.len());
            catalog.candidates.push(Candidate { source, origin, waiting, taken, enabled, pin, skill: OnceLock::new() });
        }
        Ok(catalog)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Candidate> {
        self.by_name.get(name).into_iter().flatten().map(|index| &self.candidates[*index])
    }

    /// Whether any folder has this name, be it usable or not.
    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// The skill with exactly this name.
    pub fn get(&self, name: &str) -> Option<&Arc<Skill>> {
        self.named(name).find_map(|candidate| candidate.load().ok())
    }

    /// The skill with this name or alias, in any letter case, among those that `visible` accepts.
    pub fn find(&self, name: &str, visible: impl Fn(&Skill) -> bool) -> Option<&Arc<Skill>> {
        let name = name.trim().to_lowercase();
        let by_alias = || self.matchers().aliased(&name).map(|index| &self.all()[index]).find(|skill| visible(skill));
        self.get(&name).filter(|skill| visible(skill)).or_else(by_alias)
    }

    /// Why the folder of this name gave no skill.
    pub fn fault(&self, name: &str) -> Option<Error> {
        let link = || self.links.iter().find(|link| link.ends_with(name)).map(|link| link_error(link));
        self.named(name).find_map(|candidate| candidate.load().err()).or_else(link)
    }

    /// As [`Self::fault`], in our own words alone: no text of a bundle that was refused reaches a model, and no path.
    pub fn fault_for_model(&self, name: &str) -> Option<String> {
        if self.named(name).any(|candidate| !candidate.enabled) {
            return None;
        }
        let why = match self.fault(name)?.cause {
            Cause::UntrustedProject => {
                return Some(format!("its project is not trusted until the operator runs {}", Remedy::TrustProject));
            }
            Cause::Description => "its SKILL.md has no `description`",
            Cause::Name | Cause::NameMismatch => "its `name` is missing, malformed or not its folder's",
            Cause::NameTaken => "a server or the host has that name",
            Cause::Symlink => "it is a symlink, or holds one",
            Cause::TooLarge => "it is over a limit of size",
            Cause::Changed => "it has changed since it was installed",
            Cause::Encoding => "its SKILL.md is not UTF-8",
            _ => "its SKILL.md or the frontmatter there cannot be read",
        };
        Some(why.into())
    }

    /// The bundle of this name that waits for its project to be trusted.
    pub fn waiting(&self, name: &str) -> Option<&Source> {
        self.named(name).find(|candidate| candidate.waiting).map(|candidate| &candidate.source)
    }

    /// Every skill, by name.
    pub fn all(&self) -> &[Arc<Skill>] {
        self.all.get_or_init(|| {
            crate::base::parallel::for_each(&self.candidates, |candidate| drop(candidate.load()));
            let mut all: Vec<_> = self.by_name.keys().filter_map(|name| self.get(name)).cloned().collect();
            all.sort_unstable_by(|a, b| a.metadata.name.cmp(&b.metadata.name));
            all
        })
    }

    /// Every bundle that loads, shadowed ones too.
    pub fn bundles(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.all();
        self.candidates.iter().filter_map(|candidate| candidate.load().ok())
    }

    pub fn skipped(&self) -> Vec<Skipped> {
        self.all();
        let folders: std::collections::BTreeSet<_> =
            self.candidates.iter().filter_map(|candidate| candidate.source.on_disk()).collect();
        // Installers link a skill into every agent's folder. Such a link hides nothing.
        let loaded_anyway =
            |target: &Path| folders.range(target..).next().is_some_and(|folder| folder.starts_with(target));
        let mut skipped = self.faults.clone();
        for link in self.links.iter().filter(|link| !link.canonicalize().is_ok_and(|target| loaded_anyway(&target))) {
            skipped.push(Skipped::new(link.display(), &link_error(link)));
        }
        for candidate in &self.candidates {
            let linked_file = || {
                let target = candidate.source.on_disk()?.join(SKILL_FILES[0]).canonicalize().ok()?;
                target
                    .parent()
                    .filter(|folder| Some(*folder) != candidate.source.on_disk())
                    .map(|folder| folders.contains(folder))
            };
            let error = match (candidate.load(), self.get(&candidate.source.folder_name())) {
                (Err(error), _) if error.cause == Cause::Symlink && linked_file() == Some(true) => continue,
                (Err(error), _) => error,
                (Ok(skill), Some(first)) if !Arc::ptr_eq(skill, first) => Error::invalid(
                    Cause::Shadowed,
                    format!("`{}` is shadowed by {}", skill.metadata.name, first.place()),
                ),
                (Ok(_), _) => continue,
            };
            skipped.push(Skipped::new(candidate.source.place(""), &error));
        }
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup_by(|a, b| a.path == b.path);
        skipped
    }

    /// The skills that a prompt's words call for.
    pub fn triggered(&self, text: &str) -> impl Iterator<Item = &Arc<Skill>> {
        self.matchers().triggered(self.all(), text).into_iter().map(|index| &self.all()[index])
    }

    /// The skills whose `paths` match a file, given from the project's top.
    pub fn about_file(&self, file: &Path) -> impl Iterator<Item = &Arc<Skill>> {
        self.matchers().about_file(self.all(), file).into_iter().map(|index| &self.all()[index])
    }

    fn matchers(&self) -> &Matchers {
        self.matchers.get_or_init(|| Matchers::new(self.all()))
    }

    /// The paths whose change makes this catalog stale. None if it should be read again in any case.
    pub fn watched(&self) -> Option<Vec<PathBuf>> {
        let mut paths = self.folders.clone();
        for candidate in &self.candidates {
            paths.extend(
                candidate.source.on_disk().into_iter().flat_map(|folder| [folder.into(), folder.join(SKILL_FILES[0])]),
            );
            if let Some(Ok(skill)) = candidate.skill.get() {
                paths.extend(skill.read_so_far()?);
            }
        }
        Some(paths)
    }
}
