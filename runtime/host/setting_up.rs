//! Setting up the optional parts, and building a skill. All of it is the operator's, and may download or run programs.

use std::path::Path;

use crate::{
    Host, PinnedWheels, Result, SetupStep, Snapshot,
    author::Sources,
    provision::{python, wheels},
};

impl Host {
    /// Build the Python engine into the store, unless it is there and `again` is false. It needs `python3`, and blocks.
    pub fn set_up_python(&self, again: bool, report: impl Fn(SetupStep<'_>) + Sync) -> Result<()> {
        python::set_up(self.home(), again, &report)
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

    /// The requirements that a skill's scripts declare inline. It is an error if there are none.
    pub fn declared_wheels(&self, skill: &Snapshot) -> Result<Vec<String>> {
        wheels::declared(skill, self.inspect(skill)?)
    }

    /// Download those of the requirements that are pure Python into the store, for a [`Rule`](crate::Rule) to name. It blocks.
    pub fn pin_wheels(&self, requirements: &[String]) -> Result<PinnedWheels> {
        wheels::pin(self.home(), requirements)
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
