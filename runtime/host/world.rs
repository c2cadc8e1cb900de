//! All that a host has read from disk, as of one moment. A reload makes a new one; calls in progress keep theirs.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::OnceLock,
    time::SystemTime,
};

use crate::{
    Cause, Error, Remedy, Result, Snapshot, ToolInfo, Warning,
    catalog::{Catalog, default_roots},
    host::{
        settings::Settings,
        stamps::{CLOCK_SLACK, Stamps},
    },
    policy::{Authority, Protected},
    search::Index,
    state::{Decisions, stored},
};

pub(super) struct World {
    pub catalog: Catalog,
    authority: Result<Authority>,
    #[cfg(feature = "sandbox")]
    pub toolbox: super::runtime::Toolbox,
    pub tools: OnceLock<Vec<ToolInfo>>,
    pub search: OnceLock<Result<Index>>,
    /// Of the files in which the operator grants and revokes.
    pub stamps: Stamps,
    read_at: SystemTime,
    /// The files and roots that it was made from, and whether each existed.
    sources: Vec<(PathBuf, bool)>,
}

impl World {
    pub fn load(settings: &Settings, #[cfg(feature = "sandbox")] runtime: &super::runtime::Runtime) -> Result<Self> {
        let home = &settings.home;
        let mut world = Self::refusing(Error::invalid(Cause::Policy, "the policy has not been read"));
        let mut obeyed: Vec<_> =
            settings.roots.iter().map(|root| root.path.clone()).chain([settings.policy_file()]).collect();
        #[cfg(feature = "sandbox")]
        obeyed.extend(runtime.files(settings));
        let sources = obeyed.iter().cloned().chain([home.decisions_file(), home.lock_file()]);
        world.sources = sources.map(|path| (path.exists(), path)).map(|(exists, path)| (path, exists)).collect();

        let policy = settings.load_policy()?;
        let decisions: Decisions = stored::load(&home.decisions_file())?;
        #[cfg(feature = "sandbox")]
        let taken = {
            world.toolbox =
                runtime.toolbox(settings, &policy, decisions.trusted_projects.contains(&settings.project))?;
            world.toolbox.owners()
        };
        #[cfg(not(feature = "sandbox"))]
        let taken = Vec::new();
        let own = settings.own_skills.then(|| stored::load(&home.lock_file()).map(|lock| (home, lock))).transpose()?;
        world.catalog = Catalog::discover(&settings.roots, own, &settings.project, decisions, &taken)?;
        if !settings.is_one_shot {
            world.catalog.search_now();
        }

        // A root that this run does not read is still one that the next will.
        if !settings.own_skills {
            obeyed.extend(default_roots(&settings.cwd, settings.user.as_deref()).into_iter().map(|root| root.path));
        }
        settings.users_log.go_to(policy.log_file(home.audit_file(), settings.user.as_deref()), policy.log.size);
        let mut own: Vec<_> =
            [&home.config, &home.store, &home.cache].into_iter().chain(&settings.protected).cloned().collect();
        own.extend(settings.users_log.files().into_iter().filter(|_| policy.log.path.is_some()));
        let protected = Protected { own, obeyed };
        world.authority =
            Ok(Authority::new(&policy, &settings.flags, &settings.project, settings.user.as_deref(), &protected)?);
        Ok(world)
    }

    /// A world in which nothing may be done.
    pub fn refusing(why: Error) -> Self {
        Self {
            catalog: Catalog::default(),
            authority: Err(why),
            #[cfg(feature = "sandbox")]
            toolbox: Default::default(),
            tools: OnceLock::new(),
            search: OnceLock::new(),
            stamps: Stamps::default(),
            read_at: SystemTime::now(),
            sources: Vec::new(),
        }
    }

    pub fn authority(&self) -> Result<&Authority> {
        self.authority.as_ref().map_err(Clone::clone)
    }

    pub fn is_suspended(&self, skill: &Snapshot) -> bool {
        self.authority.as_ref().is_ok_and(|authority| authority.suspended(skill).next().is_some())
    }

    /// The bundle's own warnings, and that its rule is suspended.
    pub fn warnings(&self, skill: &Snapshot) -> Vec<Warning> {
        skill.warnings().iter().cloned().chain(self.suspension(skill)).collect()
    }

    pub fn suspension(&self, skill: &Snapshot) -> Option<Warning> {
        self.is_suspended(skill).then(|| {
            let approve = Remedy::Approve { skill: skill.name().to_string() };
            Warning::new(
                Cause::Suspended,
                format!("its content has changed, so its rule is suspended; review it, then run {approve}"),
            )
        })
    }

    pub fn is_stale(&self) -> bool {
        let since = (self.read_at - CLOCK_SLACK).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let recent = |about: std::fs::Metadata| {
            (about.ctime(), about.ctime_nsec()) >= (since.as_secs() as i64, since.subsec_nanos().into())
        };
        // What vanishes from a folder changes that folder's time.
        let touched = |path: &Path| path.symlink_metadata().is_ok_and(recent);
        let changed = |(path, existed): &(PathBuf, bool)| {
            path.exists() != *existed || touched(path) || path.metadata().is_ok_and(recent)
        };
        #[cfg(feature = "pipelines")]
        if self.toolbox.pipelines.watched().iter().any(|path| touched(path)) {
            return true;
        }
        self.authority.is_err()
            || self.sources.iter().any(changed)
            || self.catalog.watched().is_none_or(|paths| paths.iter().any(|path| touched(path)))
    }
}
