//! The skills of all roots by name. A skill's name is its folder's, so a lookup reads only that folder.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use serde::Serialize;

use crate::{
    Cause, Error, Home, Remedy, Result, Skill,
    bundle::{SKILL_FILES, Source, link_error},
    catalog::{
        Root,
        candidate::Candidate,
        discovery::{Discovery, Everything},
        matching::Matchers,
    },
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

#[derive(Default)]
pub(crate) struct Catalog {
    discovery: Discovery,
    /// For the first name that was asked for, if that came before the search.
    early: OnceLock<Option<Arc<Candidate>>>,
    everything: OnceLock<Everything>,
    all: OnceLock<Vec<Arc<Skill>>>,
    matchers: OnceLock<Matchers>,
}

impl Catalog {
    /// With `own`, the installed and bundled skills join those of the roots.
    pub fn discover(
        roots: &[Root],
        own: Option<(&Home, Lock)>,
        project: &Path,
        decisions: Decisions,
        taken: &[&str],
    ) -> Result<Self> {
        Ok(Self { discovery: Discovery::new(roots, own, project, decisions, taken)?, ..Self::default() })
    }

    /// Otherwise the roots are searched when that is first needed.
    pub fn search_now(&self) {
        self.everything();
    }

    fn everything(&self) -> &Everything {
        self.everything.get_or_init(|| self.discovery.everything(self.early.get_or_init(|| None).as_ref()))
    }

    fn early(&self, name: &str) -> Option<&Candidate> {
        let early = self.early.get_or_init(|| self.discovery.shortcut(name).map(Arc::new));
        early.as_deref().filter(|candidate| candidate.source.folder_name() == name)
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Candidate> {
        let Everything { by_name, candidates, .. } = self.everything();
        by_name.get(name).into_iter().flatten().map(|index| &*candidates[*index])
    }

    /// Whether any folder has this name, be it usable or not.
    pub fn has(&self, name: &str) -> bool {
        self.early(name).is_some() || self.named(name).next().is_some()
    }

    /// The skill with exactly this name.
    pub fn get<'a>(&'a self, name: &str) -> Option<&'a Arc<Skill>> {
        let load = |candidate: &'a Candidate| candidate.load().ok();
        self.early(name).and_then(load).or_else(|| self.named(name).find_map(load))
    }

    /// The skill with this name or alias, in any letter case, among those that `visible` accepts.
    pub fn find(&self, name: &str, visible: impl Fn(&Skill) -> bool) -> Option<&Arc<Skill>> {
        let name = name.trim().to_lowercase();
        let by_alias = || self.matchers().aliased(&name).map(|index| &self.all()[index]).find(|skill| visible(skill));
        self.get(&name).filter(|skill| visible(skill)).or_else(by_alias)
    }

    /// Why the folder of this name gave no skill.
    pub fn fault(&self, name: &str) -> Option<Error> {
        let link = || self.everything().links.iter().find(|link| link.ends_with(name)).map(|link| link_error(link));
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
            crate::base::parallel::for_each(&self.everything().candidates, |candidate| drop(candidate.load()));
            let mut all: Vec<_> = self.everything().by_name.keys().filter_map(|name| self.get(name)).cloned().collect();
            all.sort_unstable_by(|a, b| a.metadata.name.cmp(&b.metadata.name));
            all
        })
    }

    /// Every bundle that loads, shadowed ones too.
    pub fn bundles(&self) -> impl Iterator<Item = &Arc<Skill>> {
        self.all();
        self.everything().candidates.iter().filter_map(|candidate| candidate.load().ok())
    }

    pub fn skipped(&self) -> Vec<Skipped> {
        self.all();
        let folders: std::collections::BTreeSet<_> =
            self.everything().candidates.iter().filter_map(|candidate| candidate.source.on_disk()).collect();
        // Installers link a skill into every agent's folder. Such a link hides nothing.
        let loaded_anyway =
            |target: &Path| folders.range(target..).next().is_some_and(|folder| folder.starts_with(target));
        let mut skipped = self.everything().faults.clone();
        for link in self
            .everything()
            .links
            .iter()
            .filter(|link| !link.canonicalize().is_ok_and(|target| loaded_anyway(&target)))
        {
            skipped.push(Skipped::new(link.display(), &link_error(link)));
        }
        for candidate in &self.everything().candidates {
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
        let mut paths = self.everything().folders.clone();
        for candidate in &self.everything().candidates {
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
