//! From the roots to the folders that may hold skills. A root is searched when that is first needed.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use crate::{
    Cause, Error, Home, Origin, Pin, Remedy, Result, SkillName, Skipped,
    base::disk,
    bundle::{BUNDLED, SKILL_FILES, Source},
    catalog::{
        Root,
        candidate::Candidate,
        walk::{self, Found},
    },
    state::{Decisions, Lock},
};

#[derive(Default)]
pub(super) struct Discovery {
    /// In the order in which they win.
    roots: Vec<Searched>,
    /// The installed and bundled skills.
    own: Vec<(Source, Origin, Option<Pin>)>,
    faults: Vec<Skipped>,
    decisions: Decisions,
    trusts_project: bool,
    taken: Vec<String>,
}

struct Searched {
    real: PathBuf,
    origin: Origin,
    found: OnceLock<Found>,
}

/// All that the roots hold.
#[derive(Default)]
pub(super) struct Everything {
    /// In the order in which they win.
    pub candidates: Vec<Arc<Candidate>>,
    pub by_name: HashMap<String, Vec<usize>>,
    pub links: Vec<PathBuf>,
    pub faults: Vec<Skipped>,
    pub folders: Vec<PathBuf>,
}

impl Searched {
    fn found(&self) -> &Found {
        self.found.get_or_init(|| {
            let Self { real, origin, .. } = self;
            let mut found = if *origin == Origin::Named { walk::walk(real) } else { walk::walk_agents_root(real) };
            tracing::debug!(root = ?real, ?origin, skills = found.skills.len(), "searched a root");
            found.skills.sort_by_cached_key(|folder| folder.parent() != Some(real));
            found
        })
    }

    /// The folder that a search would put first for this name, if it lies right in the root.
    fn right_inside(&self, name: &str) -> Option<PathBuf> {
        let holds_skill = |folder: &Path| SKILL_FILES.iter().any(|file| folder.join(file).symlink_metadata().is_ok());
        let folder = self.real.join(name);
        let is_folder = folder.symlink_metadata().is_ok_and(|about| about.is_dir());
        (is_folder && folder.join(SKILL_FILES[0]).is_file() && !holds_skill(&self.real)).then_some(folder)
    }
}

impl Discovery {
    /// With `own`, the installed and bundled skills join those of the roots.
    pub fn new(
        roots: &[Root],
        own: Option<(&Home, Lock)>,
        project: &Path,
        decisions: Decisions,
        taken: &[&str],
    ) -> Result<Self> {
        let (trusts_project, taken) =
            (decisions.trusted_projects.contains(project), taken.iter().map(|name| name.to_string()).collect());
        let mut discovery = Self { decisions, trusts_project, taken, ..Self::default() };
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
                discovery.faults.push(Skipped::new(
                    path.display(),
                    &error.remedy(Remedy::LoadSkills { folder: None }, |how| {
                        format!("load it with {how} if you trust it")
                    }),
                ));
                continue;
            }
            discovery.roots.push(Searched { real, origin: *origin, found: OnceLock::new() });
        }
        discovery.roots.sort_by_key(|root| rank(root.origin, trusts_project));
        if let Some((home, lock)) = own {
            let installed = |(name, pin): (_, Pin)| {
                (Source::Disk(disk::resolve(&pin.folder(home, &name))), Origin::Installed, Some(pin))
            };
            discovery.own.extend(lock.skills.into_iter().map(installed));
            discovery.own.extend(BUNDLED.dirs().map(|dir| (Source::Bundled(dir), Origin::Bundled, None)));
        }
        Ok(discovery)
    }

    /// The first candidate of this name, if that can be told without searching its root.
    pub fn shortcut(&self, name: &str) -> Option<Candidate> {
        name.parse::<SkillName>().ok()?;
        let before_own = |root: &&Searched| rank(root.origin, self.trusts_project) < rank(Origin::Installed, true);
        for root in self.roots.iter().take_while(before_own) {
            if let Some(folder) = root.right_inside(name) {
                return Some(self.candidate((Source::Disk(folder), root.origin, None)));
            }
            if root.found().skills.iter().any(|folder| folder.ends_with(name)) {
                return None;
            }
        }
        None
    }

    /// `early` stays the candidate for its folder, so that one skill is never read twice.
    pub fn everything(&self, early: Option<&Arc<Candidate>>) -> Everything {
        let (mut all, mut found) = (Everything { faults: self.faults.clone(), ..Everything::default() }, Vec::new());
        for root in &self.roots {
            let Found { skills, faults, links, folders, .. } = root.found();
            found.extend(skills.iter().map(|folder| (Source::Disk(folder.clone()), root.origin, None)));
            all.faults.extend(faults.iter().map(|(path, error)| Skipped::new(path.display(), error)));
            all.links.extend_from_slice(links);
            all.folders.extend_from_slice(folders);
        }
        found.extend(self.own.iter().cloned());
        found.sort_by_key(|(_, origin, _)| rank(*origin, self.trusts_project));
        let mut seen = HashSet::new();
        let candidates = early.cloned().into_iter().chain(found.into_iter().map(|found| self.candidate(found).into()));
        for candidate in candidates {
            if candidate.source.on_disk().is_none_or(|folder| seen.insert(folder.as_os_str().to_owned())) {
                all.by_name.entry(candidate.source.folder_name().into()).or_default().push(all.candidates.len());
                all.candidates.push(candidate);
            }
        }
        all
    }

    fn candidate(&self, (source, origin, pin): (Source, Origin, Option<Pin>)) -> Candidate {
        let name = source.folder_name();
        let opted_in =
            origin != Origin::Package || source.on_disk().is_some_and(|folder| self.decisions.enabled.contains(folder));
        let enabled = opted_in && !self.decisions.disabled.contains(&*name);
        let (waiting, taken) =
            (origin == Origin::Project && !self.trusts_project, self.taken.iter().any(|taken| *taken == name));
        Candidate { source, origin, waiting, taken, enabled, pin, skill: OnceLock::new() }
    }
}

/// A project that is not trusted comes last, so a folder that a trusted root reaches too does not wait.
fn rank(origin: Origin, trusts_project: bool) -> (bool, Origin) {
    (origin == Origin::Project && !trusts_project, origin)
}
