use std::{collections::BTreeMap, path::Path};

use crate::{
    Host, InstallSource, Pin, Result, SkillName, Staged,
    install::{Permitted, Store},
};

impl Host {
    /// Fetch and check a source's skills, to be reviewed and then given to [`Self::install`].
    pub fn stage(&self, source: &InstallSource) -> Result<Staged> {
        self.store().stage(source, &self.permitted()?)
    }

    /// The skills of a lock file, each at its very commit and digest. Only what the store lacks is fetched.
    pub fn stage_locked(&self, lock: &Path) -> Result<Staged> {
        self.store().stage_locked(lock, &self.permitted()?)
    }

    /// What the sources of these installed skills, or of all, hold now.
    pub fn stage_updates(&self, names: &[String]) -> Result<Staged> {
        self.store().stage_updates(names, &self.permitted()?)
    }

    /// Put staged skills into the store, all or none. It grants them nothing. `also` is a further lock file to record them in.
    pub fn install(&self, staged: &Staged, also: Option<&Path>) -> Result<()> {
        let new: Vec<_> = staged.changes.iter().map(|change| &change.skill).collect();
        let changed = staged.changes.iter().map(|change| (change.skill.name().clone(), change.pin.clone()));
        let pins: Vec<_> = changed.chain(staged.unchanged.iter().cloned()).collect();
        self.store().install(&new, &pins, also)?;
        self.reload()
    }

    pub fn uninstall(&self, names: &[String], also: Option<&Path>) -> Result<()> {
        self.store().uninstall(names, also)?;
        self.reload()
    }

    pub fn installed(&self) -> Result<BTreeMap<SkillName, Pin>> {
        self.store().installed()
    }

    /// Whether each skill of a lock file is installed, byte for byte.
    pub fn verify(&self, lock: &Path) -> Result<Vec<(SkillName, Result<()>)>> {
        self.store().verify(lock)
    }

    fn permitted(&self) -> Result<Permitted> {
        self.catch_up();
        Ok(Permitted(self.world().authority()?.sources.clone()))
    }

    fn store(&self) -> Store<'_> {
        Store { home: self.home() }
    }
}
