//! The engines and the pinned packages, as the host keeps them.

use crate::{
    Grant, Host, Result, Snapshot, broker::machine::Machine, policy::Authority, prompt::InNativeCell,
    sandbox::python::Packages,
};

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
        let pinning = authority.rules(skill).filter(|rule| !rule.packages.is_empty() || !rule.wheels.is_empty()).last();
        let (pinned, wheels) = pinning.map(|rule| (rule.packages.clone(), rule.wheels.clone())).unwrap_or_default();
        Packages { store: self.home().store.clone(), skill: skill.name().clone(), pinned, wheels }
    }

    /// What the machine lacks of these programs, and the packages that the skill has.
    pub(super) fn in_native_cell(&self, skill: &Snapshot, grant: &Grant, programs: &[String]) -> InNativeCell {
        let machine = Machine::new(&self.0.runtime.native.surroundings, grant);
        let is_missing = |name: &&String| machine.find(name.split(' ').next().unwrap_or(name)).is_none();
        let packages = self.world().authority().map(|authority| self.packages(authority, skill).pinned.asked);
        InNativeCell {
            missing_programs: programs.iter().filter(is_missing).cloned().collect(),
            packages: packages.unwrap_or_default().iter().map(ToString::to_string).collect(),
        }
    }

    pub(super) fn python_modules(&self, skill: &Snapshot) -> Option<Vec<String>> {
        self.packages(self.world().authority().ok()?, skill).modules()
    }
}
