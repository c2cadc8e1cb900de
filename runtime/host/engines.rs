//! The engines and the pinned wheels, as the host keeps them.

use crate::{Host, Result, Snapshot, policy::Authority, sandbox::python::Packages};

impl Host {
    /// Load the Python engine now, rather than at the first script.
    pub async fn prepare_python(&self) -> Result<()> {
        self.0.runtime.sandbox.python_interpreter().await.map(drop)
    }

    /// Load the shell now, rather than at the first command line. The first time on a machine, it is compiled.
    pub async fn prepare_shell(&self) -> Result<()> {
        self.0.runtime.sandbox.prepare_shell().await
    }

    pub(super) fn packages(&self, authority: &Authority, skill: &Snapshot) -> Packages {
        let pinning = authority.rules(skill).filter(|rule| !rule.wheels.is_empty()).last();
        let wheels = pinning.map(|rule| rule.wheels.clone()).unwrap_or_default();
        Packages { store: self.home().store.clone(), skill: skill.name().clone(), wheels }
    }

    pub(super) fn python_modules(&self, skill: &Snapshot) -> Option<Vec<String>> {
        self.packages(self.world().authority().ok()?, skill).modules()
    }
}
