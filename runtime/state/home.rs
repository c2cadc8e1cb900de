use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::{Cause, Error, Result, base::disk};

const TENANTS: &str = "tenants";

/// The folders that hold skillcell's configuration, store and cache. No grant reaches them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Home {
    pub config: PathBuf,
    pub store: PathBuf,
    pub cache: PathBuf,
}

impl Home {
    /// `SKILLCELL_HOME` if it is set, and otherwise the platform's folders.
    pub fn from_env() -> Result<Self> {
        if let Some(home) = std::env::var_os("SKILLCELL_HOME").filter(|home| !home.is_empty()) {
            return Self::at(home);
        }
        let base = etcetera::choose_base_strategy().map_err(|_| {
            Error::invalid(Cause::Home, "there is no home folder").hint("set SKILLCELL_HOME to a folder of your own")
        })?;
        let [config, store, cache] =
            [base.config_dir(), base.data_dir(), base.cache_dir()].map(|dir| dir.join("skillcell"));
        Ok(Self { config, store, cache })
    }

    /// Everything in one folder, with the configuration at its top.
    pub fn at(folder: impl AsRef<Path>) -> Result<Self> {
        let config = disk::absolute(folder.as_ref())?;
        Ok(Self { store: config.join("store"), cache: config.join("cache"), config })
    }

    pub fn policy_file(&self) -> PathBuf {
        self.config.join("policy.yaml")
    }

    pub fn lock_file(&self) -> PathBuf {
        self.config.join("skillcell.lock")
    }

    pub fn audit_file(&self) -> PathBuf {
        self.store.join("audit.jsonl")
    }

    /// Where a tenant's changes, results and private homes are kept. With none, it is these folders themselves.
    pub(crate) fn of_tenant(&self, tenant: Option<&str>) -> Self {
        let own = |folder: &PathBuf| tenant.map_or(folder.clone(), |name| folder.join(TENANTS).join(name));
        Self { config: self.config.clone(), store: own(&self.store), cache: own(&self.cache) }
    }

    /// These folders, and those of each tenant that has a cache.
    pub(crate) fn with_tenants(&self) -> Vec<Self> {
        let tenants = self.cache.join(TENANTS).read_dir().into_iter().flatten().flatten();
        tenants.map(|entry| self.of_tenant(Some(&entry.file_name().to_string_lossy()))).chain([self.clone()]).collect()
    }

    pub(crate) fn decisions_file(&self) -> PathBuf {
        self.config.join("state.json")
    }

    pub(crate) fn workflows_file(&self) -> PathBuf {
        self.config.join("workflows.json")
    }

    pub(crate) fn bundles(&self) -> PathBuf {
        self.store.join("bundles")
    }
}
