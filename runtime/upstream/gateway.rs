//! The set of upstream servers, and keeping their directory.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, atomic::Ordering::Relaxed},
};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use crate::{
    Digest, Error, Home, Result, Warning,
    base::disk,
    terms::{full_name, split_name},
    upstream::{
        Server,
        cell::CellMaker,
        config,
        directory::{CacheFile, Details, Directory},
        server::Surroundings,
    },
};

const PROJECT_COPY: &str = ".opencode/skill-tools.json";

/// What lasts across a host's reloads.
#[derive(Default)]
pub(crate) struct Upstreams {
    pub use_users: bool,
    pub file: Option<PathBuf>,
    pub cache_file: Option<PathBuf>,
    pub cells: Arc<OnceLock<CellMaker>>,
    running: Mutex<BTreeMap<String, Arc<Server>>>,
    /// Of what the policy closed to the cells that are running.
    closed: Mutex<Option<Digest>>,
    /// Held while the servers are asked.
    pub asking: tokio::sync::Mutex<()>,
}

/// The servers and the directory as of one reload.
#[derive(Default)]
pub(crate) struct Gateway {
    servers: BTreeMap<String, Arc<Server>>,
    /// Our own cache, its details, and the other files that may stand in for it.
    own: PathBuf,
    named: Option<PathBuf>,
    project: Option<PathBuf>,
    directory: OnceLock<Directory>,
    /// Of the entries that are wrong.
    pub faults: Vec<Error>,
}

/// What `refresh` found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Refreshed {
    pub tool_count: usize,
    /// The number of tools in each.
    pub categories: BTreeMap<String, usize>,
    pub written: Vec<String>,
    /// Of the servers that did not answer. Their tools stay as they were.
    pub errors: Vec<Error>,
}

impl Upstreams {
    fn config_file(&self, home: &Home) -> Option<PathBuf> {
        self.file.clone().or_else(|| self.use_users.then(|| home.config.join("mcp.json")))
    }

    fn own_cache(home: &Home) -> PathBuf {
        home.cache.join("skill-tools.json")
    }

    pub fn files(&self, home: &Home, project: &Path) -> Vec<PathBuf> {
        let caches = self.config_file(home).map(|_| [Self::own_cache(home), project.join(PROJECT_COPY)]);
        self.config_file(home).into_iter().chain(caches.into_iter().flatten()).chain(self.cache_file.clone()).collect()
    }

    /// A server whose entry is as it was keeps running. One in a cell does so only if `closed` is as it was too.
    pub fn gateway(&self, home: &Home, project: &Path, is_trusted: bool, closed: Digest) -> Result<Gateway> {
        let config::Entries { named, mut faults } = match self.config_file(home) {
            Some(file) if self.file.is_some() || file.exists() => {
                config::parse(&file, &std::fs::read(&file).map_err(|error| Error::unreadable(&file, error))?)?
            }
            _ => Default::default(),
        };
        faults.extend(named.values().filter_map(|config| config.as_ref().err().cloned()));
        let (logins, cells) = (home.config.join("logins"), self.cells.clone());
        let surroundings = Arc::new(Surroundings { project: project.into(), logins, cells });
        let mut running = self.running.lock();
        if self.closed.lock().replace(closed) != Some(closed) {
            running.values().for_each(|server| server.stop_cell());
        }
        let mut before = std::mem::take(&mut *running);
        for (name, config) in named {
            let is_same = before.get(&name).is_some_and(|server| server.config == config);
            let kept = is_same.then(|| before.remove(&name)).flatten();
            running.insert(name.clone(), kept.unwrap_or_else(|| Server::new(name, config, &surroundings)));
        }
        before.values().for_each(|server| server.stop_cell());
        let project = is_trusted.then(|| project.join(PROJECT_COPY));
        Ok(Gateway {
            servers: running.clone(),
            own: Self::own_cache(home),
            named: self.cache_file.clone(),
            project,
            directory: OnceLock::new(),
            faults,
        })
    }

    pub async fn stop(&self) {
        let servers: Vec<_> = self.running.lock().values().cloned().collect();
        futures::future::join_all(servers.iter().map(|server| server.stop())).await;
    }
}

impl Gateway {
    pub fn server(&self, name: &str) -> Option<&Arc<Server>> {
        self.servers.get(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.servers.keys().map(String::as_str)
    }

    pub fn is_in_use(&self) -> bool {
        !self.servers.is_empty() || self.named.is_some()
    }

    fn details(&self) -> Details {
        std::fs::read(self.own.with_extension("details.json"))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn directory(&self) -> &Directory {
        self.directory.get_or_init(|| {
            if !self.is_in_use() {
                return Directory::default();
            }
            let mut warnings = Vec::new();
            let mut read = |path: &Path| {
                CacheFile::read(path).inspect_err(|error| warnings.push(Warning::new(error.cause, &error.message))).ok()
            };
            let details = self.details();
            if let Some(named) = self.named.as_deref().and_then(&mut read) {
                return named.into_directory(&details, |_| true);
            }
            let present = [Some(&self.own), self.project.as_ref()].into_iter().flatten().filter(|path| path.exists());
            let newest = present.filter_map(|path| read(path)).max_by_key(CacheFile::generated);
            let configured = |name: &str| split_name(name).is_some_and(|(server, _)| self.servers.contains_key(server));
            let cached = newest.is_some();
            let mut directory = newest.map(|file| file.into_directory(&details, configured)).unwrap_or_default();
            let listed = |server: &str| {
                (cached && details.servers.contains(server))
                    || directory.tools.iter().any(|tool| split_name(&tool.name).is_some_and(|(own, _)| own == server))
            };
            let usable = self.servers.values().filter(|server| server.config.is_ok());
            directory.unknown = usable.map(|server| server.name.clone()).filter(|server| !listed(server)).collect();
            directory.warnings.extend(warnings);
            directory
        })
    }

    /// The servers that must be asked before a search can be whole.
    pub fn to_ask(&self, allowed: impl Fn(&str) -> bool) -> Vec<&Arc<Server>> {
        let open =
            |server: &&Arc<Server>| allowed(&server.name) && server.config.is_ok() && !server.given_up.load(Relaxed);
        let unknown = &self.directory().unknown;
        if !unknown.iter().filter_map(|name| self.server(name)).any(|server| open(&server)) {
            return Vec::new();
        }
        // Our own cache is about to replace another's, so it needs those that only the other knew.
        let known = self.details().servers;
        self.servers
            .values()
            .filter(open)
            .filter(|server| unknown.contains(&server.name) || !known.contains(&server.name))
            .collect()
    }

    /// The running servers whose tools have changed since the cache was written.
    pub fn changed(&self, allowed: impl Fn(&str) -> bool) -> Vec<&Arc<Server>> {
        let is_behind = |server: &&Arc<Server>| server.cache_is_behind.load(Relaxed) && allowed(&server.name);
        self.servers.values().filter(|_| self.named.is_none()).filter(is_behind).collect()
    }

    /// Note it if a running server's tools are not those that the cache has for it, as after its upgrade.
    pub fn compare(&self, server: &Server, tools: &[crate::ToolDefinition]) {
        let Some(directory) = self.directory.get().filter(|directory| !directory.unknown.contains(&server.name)) else {
            return;
        };
        let cached =
            directory.tools.iter().filter_map(|tool| split_name(&tool.name)).filter(|(owner, _)| *owner == server.name);
        if cached.map(|(_, name)| name).collect::<BTreeSet<_>>() != tools.iter().map(|tool| &*tool.name).collect() {
            server.cache_is_behind.store(true, Relaxed);
        }
    }

    /// Ask these servers and write the cache, with a copy in `project`. The other servers' tools stay as they were.
    pub async fn refresh(&self, servers: &[&Arc<Server>], project: Option<&Path>) -> Result<Refreshed> {
        let (mut details, mut errors) = (self.details(), Vec::new());
        servers.iter().for_each(|server| server.cache_is_behind.store(false, Relaxed));
        let answers = futures::future::join_all(servers.iter().map(|server| server.tools(true))).await;
        servers.iter().for_each(|server| server.given_up.store(true, Relaxed));
        let mut answered = Vec::new();
        for (server, answer) in servers.iter().zip(answers) {
            match answer {
                Ok(tools) => answered.push((server, tools)),
                Err(error) => errors.push(error),
            }
        }
        let stays =
            |name: &str| self.servers.contains_key(name) && answered.iter().all(|(server, _)| server.name != name);
        details.servers.retain(|name| stays(name));
        details.tools.retain(|name, _| split_name(name).is_some_and(|(owner, _)| stays(owner)));
        for (server, tools) in &answered {
            details.servers.insert(server.name.clone());
            details.tools.extend(tools.iter().map(|tool| (full_name(&server.name, &tool.name), tool.clone())));
        }
        let file = CacheFile::of(&details);
        let written = if answered.is_empty() { Vec::new() } else { self.write(&details, &file, project)? };
        answered.iter().for_each(|(server, _)| server.given_up.store(false, Relaxed));
        let categories = file.categories.iter().map(|(key, category)| (key.clone(), category.tools.len())).collect();
        Ok(Refreshed { tool_count: details.tools.len(), categories, written, errors })
    }

    fn write(&self, details: &Details, file: &CacheFile, project: Option<&Path>) -> Result<Vec<String>> {
        disk::write_atomic(&self.own.with_extension("details.json"), json!(details).to_string().as_bytes())?;
        // A cloned project must not turn this write, with a link, on some other file.
        let copy = project
            .map(|project| project.join(PROJECT_COPY))
            .filter(|copy| copy.parent().is_some_and(|folder| disk::open_dir(folder).is_ok()) && !copy.is_symlink());
        let text = format!("{:#}\n", json!(file));
        [self.own.clone()]
            .into_iter()
            .chain(copy)
            .map(|path| disk::write_atomic(&path, text.as_bytes()).map(|()| path.display().to_string()))
            .collect()
    }
}
