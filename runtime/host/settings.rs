//! What a host was built with.

use std::{path::PathBuf, sync::Arc};

use crate::{Allow, AuditFile, AuditSink, Cause, Home, Policy, Result, catalog::Root};

#[derive(Clone)]
pub(super) enum PolicySource {
    Given(Box<Policy>),
    /// A file that must exist.
    File(PathBuf),
    /// `policy.yaml` in the configuration folder, if there is one.
    Users,
}

impl Default for PolicySource {
    fn default() -> Self {
        Self::Given(Box::default())
    }
}

/// What a host reads again at each reload. All paths are absolute.
pub(super) struct Settings {
    pub home: Home,
    pub cwd: PathBuf,
    pub project: PathBuf,
    pub user: Option<PathBuf>,
    pub roots: Vec<Root>,
    /// Whether the installed and bundled skills count.
    pub own_skills: bool,
    /// The process makes a call or two, so nothing is done ahead.
    pub is_one_shot: bool,
    pub policy: PolicySource,
    pub flags: Allow,
    pub protected: Vec<PathBuf>,
    pub audit: Option<Arc<dyn AuditSink>>,
    /// The log that the policy places, whether or not this host writes to it.
    pub users_log: Arc<AuditFile>,
}

impl Settings {
    /// Where `allow` and `revoke` write.
    pub fn editable_policy(&self) -> Result<PathBuf> {
        match self.policy {
            PolicySource::Given(_) => {
                Err(crate::Error::invalid(Cause::Policy, "this host's policy is not in a file, so it cannot be edited")
                    .hint("build the host with `policy_file` or `users_policy`"))
            }
            _ => Ok(self.policy_file()),
        }
    }

    /// The policy's file, if the command would not find it by itself.
    pub fn named_policy(&self) -> Option<String> {
        let PolicySource::File(path) = &self.policy else { return None };
        Some(path.to_string_lossy().into())
    }

    pub fn policy_file(&self) -> PathBuf {
        match &self.policy {
            PolicySource::File(path) => path.clone(),
            _ => self.home.policy_file(),
        }
    }

    /// The files that each call checks for a change. A policy given as a value is the embedder's to replace.
    pub fn decision_files(&self) -> Vec<PathBuf> {
        match self.policy {
            PolicySource::Given(_) => Vec::new(),
            _ => vec![self.policy_file(), self.home.decisions_file(), self.home.lock_file()],
        }
    }

    pub fn load_policy(&self) -> Result<Policy> {
        match &self.policy {
            PolicySource::Given(policy) => Ok((**policy).clone()),
            PolicySource::Users if self.home.policy_file().symlink_metadata().is_err() => Ok(Policy::default()),
            _ => Policy::load(self.policy_file()),
        }
    }
}
