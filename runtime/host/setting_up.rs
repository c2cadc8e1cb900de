//! Setting up the optional parts, and building a skill. All of it is the operator's, and may download or run programs.

use std::path::Path;

use crate::{
    Host, Package, PinnedPackages, Pinning, Proposed, Result, SetupStep, Snapshot,
    author::Sources,
    inspect,
    provision::{packages, python},
    sandbox::python::Installation,
};

impl Host {
    /// Build the Python engine into the store, unless it is there and `again` is false. It needs `python3`, and blocks.
    pub fn set_up_python(&self, again: bool, report: impl Fn(SetupStep<'_>) + Sync) -> Result<()> {
        python::set_up(self.home(), again, &report).map(|()| self.compile_built_in_packages())
    }

    /// Put a sentence model into the store: the one in the folder `from`, or the pinned one, downloaded.
    #[cfg(feature = "embeddings")]
    pub async fn set_up_embeddings(
        &self,
        from: Option<&Path>,
        again: bool,
        report: impl Fn(SetupStep<'_>) + Sync,
    ) -> Result<()> {
        crate::provision::model::set_up(self.home(), from, again, &report).await
    }

    /// The packages that a bundle names or imports, for the operator to choose from. It asks `python3` for its modules.
    pub fn propose_packages(&self, skill: &Snapshot) -> Result<Vec<Proposed>> {
        let built_in = Installation::within(&self.home().store).modules().unwrap_or_default();
        inspect::packages::propose(skill, [built_in, packages::standard_modules()].concat())
    }

    /// Resolve these with the ones that the skill has already, and put all into the store for a [`Rule`](crate::Rule) to name.
    ///
    /// One of `if_possible` that cannot be had is left out and reported. It runs pip or uv, and npm, and blocks meanwhile.
    pub async fn pin_packages(&self, skill: &Snapshot, wanted: &[Package], if_possible: &[Package]) -> Result<Pinning> {
        let had = self.packages(self.world().authority()?, skill);
        let in_workshop = async |folder: &Path, words: &[&str]| self.run_bare_cell(words, Some(folder)).await.map(drop);
        packages::pin(&had, wanted, if_possible, in_workshop).await
    }

    /// Those that the skill's rules pin.
    pub fn pinned_packages(&self, skill: &Snapshot) -> Result<PinnedPackages> {
        Ok(self.packages(self.world().authority()?, skill).pinned)
    }

    /// See that a native cell can be made, and compile the built-in packages for the machine's Python.
    pub async fn prepare_native(&self) -> Result<()> {
        self.run_bare_cell(&["true"], None).await.map(|_| self.compile_built_in_packages())
    }

    fn compile_built_in_packages(&self) {
        packages::compile(&Installation::within(&self.home().store).packages(), "/skillcell/built-in");
    }

    /// Compile a skill's component and write its `tools.json`. The sources are run as you, so build only your own.
    pub async fn build_skill(&self, folder: &Path) -> Result<Snapshot> {
        let sources = Sources::read(folder)?;
        let Some(component) = sources.compile()? else { return sources.snapshot() };
        let tools = self.describe(component.clone()).await.map_err(|error| error.at(sources.component_place()))?;
        sources.write(&component, &tools)?;
        sources.snapshot()
    }
}
