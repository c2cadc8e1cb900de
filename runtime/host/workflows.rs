//! The stored workflows.

use crate::{Host, Result, Workflow, state::stored, tools::Workflows};

impl Host {
    pub fn workflows(&self) -> Vec<Workflow> {
        self.world().toolbox.workflows.workflows.clone()
    }

    /// Change the stored workflows.
    pub fn edit_workflows(&self, change: impl FnOnce(&mut Vec<Workflow>) -> Result<()>) -> Result<()> {
        stored::update(&self.home().workflows_file(), |stored: &mut Workflows| {
            change(&mut stored.workflows)?;
            stored.workflows.iter().try_for_each(Workflow::check)
        })?;
        self.reload()
    }
}
