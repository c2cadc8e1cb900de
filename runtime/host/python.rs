//! The Python engine and the pinned wheels, as the host keeps them.

use crate::{Host, Result, Snapshot, policy::Authority, sandbox::python::Packages};

impl Host {
    /// Load the Python engine now, rather than at the first script.
    pub async fn prepare_python(&self) -> Result<()> {
        self.0.runtime.sandbox.python_interpreter().await.map(drop)
    }

    pub(super) fn packages<'a>(&'a self, authority: &'a Authority, skill: &'a Snapshot) -> Packages<'a> {
        let pinning = authority.rules(skill).filter(|rule| !rule.wheels.is_empty()).last();
        Packages { store: &self.home().store, skill: skill.name(), wheels: pinning.map_or(&[], |rule| &rule.wheels) }
    }

    pub(super) fn python_modules(&self, skill: &Snapshot) -> Option<Vec<String>> {
        self.packages(self.world().authority().ok()?, skill).modules()
    }
}
