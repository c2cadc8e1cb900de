use std::{path::PathBuf, sync::Arc};

use crate::{
    Allow, AuditFile, AuditSink, Error, Home, Host, Origin, Policy, Result,
    base::disk,
    catalog::{Root, default_roots, project_of},
    host::settings::{PolicySource, Settings},
};

/// Sets up a [`Host`]. Left alone, it finds the user's skills as the command does, with an empty policy.
#[derive(Default)]
#[must_use]
pub struct HostBuilder {
    home: Option<Home>,
    cwd: Option<PathBuf>,
    roots: Vec<Root>,
    no_default_roots: bool,
    pub(super) is_one_shot: bool,
    policy: PolicySource,
    flags: Allow,
    protected: Vec<PathBuf>,
    audit: Option<Arc<dyn AuditSink>>,
    writes_users_log: bool,
    #[cfg(feature = "sandbox")]
    pub(super) runtime: super::runtime::Options,
}

impl Host {
    pub fn builder() -> HostBuilder {
        HostBuilder::default()
    }
}

impl HostBuilder {
    /// Where configuration, store and cache are. By default, [`Home::from_env`].
    pub fn home(mut self, home: Home) -> Self {
        self.home = Some(home);
        self
    }

    /// Where the project is looked for, and where sessions start. By default, the process's.
    pub fn working_directory(mut self, path: impl Into<PathBuf>) -> Self {
        self.cwd = Some(path.into());
        self
    }

    /// A bundle or a folder of bundles, in place of all default roots, the bundled skills too. Repeatable.
    pub fn skills(self, path: impl Into<PathBuf>) -> Self {
        self.without_default_roots().add_root(path)
    }

    pub(crate) fn without_default_roots(mut self) -> Self {
        self.no_default_roots = true;
        self
    }

    /// A bundle or a folder of bundles, ahead of the default roots.
    pub fn add_root(mut self, path: impl Into<PathBuf>) -> Self {
        self.roots.push(Root { path: path.into(), origin: Origin::Named });
        self
    }

    /// A bundle that wins over every other of its name.
    pub(crate) fn first_root(mut self, path: PathBuf) -> Self {
        self.roots.insert(0, Root { path, origin: Origin::Named });
        self
    }

    /// A package's skills. They shadow nothing, and start disabled.
    pub fn add_package_root(mut self, path: impl Into<PathBuf>) -> Self {
        self.roots.push(Root { path: path.into(), origin: Origin::Package });
        self
    }

    pub fn policy(mut self, policy: Policy) -> Self {
        self.policy = PolicySource::Given(policy.into());
        self
    }

    /// Read the policy from this file. Each call sees it as it is when the call starts.
    pub fn policy_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.policy = PolicySource::File(path.into());
        self
    }

    /// Use the policy in the user's configuration, as the command does.
    pub fn users_policy(mut self) -> Self {
        self.policy = PolicySource::Users;
        self
    }

    /// What the command's grant flags do: permissions for every skill, and limits that beat any rule's.
    pub fn flags(mut self, flags: &Allow) -> Self {
        self.flags.add(flags);
        self
    }

    /// Keep every cell out of this file or folder, as out of skillcell's own: your audit log, say, or a token.
    pub fn protect(mut self, path: impl Into<PathBuf>) -> Self {
        self.protected.push(path.into());
        self
    }

    /// Send an event for each activation, call and denial here.
    pub fn audit(mut self, sink: impl AuditSink + 'static) -> Self {
        self.audit = Some(Arc::new(sink));
        self.writes_users_log = false;
        self
    }

    /// Write those events where the command does: to the file that `log` in the policy names, or else in the store.
    pub fn users_log(mut self) -> Self {
        self.writes_users_log = true;
        self
    }

    pub fn build(self) -> Result<Host> {
        let cwd = self.cwd.unwrap_or_else(|| ".".into());
        let cwd = cwd.canonicalize().map_err(|error| Error::unreadable(&cwd, error))?;
        let user = std::env::home_dir().filter(|user| user.is_absolute());
        let mut roots = self.roots;
        if !self.no_default_roots {
            roots.extend(default_roots(&cwd, user.as_deref()));
        }
        let mut flags = self.flags;
        let mut policy = self.policy;
        let policy_file = if let PolicySource::File(path) = &mut policy { Some(path) } else { None };
        for path in roots
            .iter_mut()
            .map(|root| &mut root.path)
            .chain(&mut flags.read)
            .chain(&mut flags.write)
            .chain(policy_file)
        {
            *path = disk::from_typed(path, &cwd, user.as_deref());
        }
        let protected = self.protected.iter().map(|path| cwd.join(path)).collect();
        let home = self.home.map_or_else(Home::from_env, Ok)?;
        let users_log = Arc::new(AuditFile::new(home.audit_file()));
        let settings = Settings {
            home,
            project: project_of(&cwd).into(),
            cwd,
            user,
            roots,
            own_skills: !self.no_default_roots,
            is_one_shot: self.is_one_shot,
            policy,
            flags,
            protected,
            audit: if self.writes_users_log { Some(users_log.clone()) } else { self.audit },
            users_log,
        };
        let host = Host::new(
            settings,
            #[cfg(feature = "sandbox")]
            self.runtime,
        )?;
        #[cfg(feature = "gateway")]
        host.offer_cells_to_servers();
        Ok(host)
    }
}
