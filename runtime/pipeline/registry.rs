use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use crate::{
    Home, Result,
    pipeline::Pipeline,
    providers::Config,
    terms::full_name,
    tools::{Provenance, Tool},
};

/// Every pipeline is the tool `pipeline__NAME`.
pub(crate) const OWNER: &str = "pipeline";

/// The pipelines that have names. Each is read when it is first needed.
#[derive(Default)]
pub(crate) struct Pipelines {
    config: Arc<Config>,
    named: BTreeMap<String, (PathBuf, Loaded)>,
}

type Loaded = OnceLock<Result<Arc<Tool>>>;

impl Pipelines {
    pub fn folders(home: &Home, project: &Path) -> [PathBuf; 2] {
        [home.config.join("pipelines"), project.join(".skillcell/pipelines")]
    }

    /// A trusted project's win over the user's.
    pub fn find(home: &Home, trusted_project: Option<&Path>) -> Self {
        let [user, project] = Self::folders(home, trusted_project.unwrap_or(Path::new("")));
        let entries = [user]
            .into_iter()
            .chain(trusted_project.map(|_| project))
            .filter_map(|folder| folder.read_dir().ok())
            .flatten()
            .flatten();
        let files = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml"));
        let named =
            files.filter_map(|path| Some((path.file_stem()?.to_str()?.to_owned(), (path, OnceLock::new())))).collect();
        Self { config: Config::new(home.config.clone()).into(), named }
    }

    pub fn any(&self) -> bool {
        !self.named.is_empty()
    }

    pub fn tool(&self, name: &str) -> Option<Result<Arc<Tool>>> {
        self.named.get(name).map(|(path, tool)| tool.get_or_init(|| self.load(path)).clone())
    }

    /// Those that load.
    pub fn tools(&self) -> impl Iterator<Item = Arc<Tool>> {
        self.named.keys().filter_map(|name| self.tool(name)?.ok())
    }

    pub fn load(&self, path: &Path) -> Result<Arc<Tool>> {
        let pipeline = Pipeline::load(path, &self.config)?;
        Tool::new(&full_name(OWNER, &pipeline.definition.name), pipeline.definition.clone(), Provenance::Host, pipeline)
    }

    /// The files whose change makes these stale.
    pub fn watched(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.named.values().map(|(path, _)| path.clone()).collect();
        let mut folders = Vec::from(["providers", "profiles"].map(|folder| self.config.folder.join(folder)));
        while let Some(folder) = folders.pop().filter(|_| self.any() && paths.len() < 10_000) {
            folders.extend(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
            paths.push(folder);
        }
        paths
    }
}
