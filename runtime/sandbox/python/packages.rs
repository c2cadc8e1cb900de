//! The packages that one skill's Python can import.

use std::path::{Path, PathBuf};

use crate::{Cause, Digest, Error, Remedy, Result, SkillName, sandbox::python::Installation};

pub(crate) struct Packages {
    pub store: PathBuf,
    pub skill: SkillName,
    /// Those that its rule pins.
    pub wheels: Vec<Digest>,
}

impl Packages {
    /// Where a set of pinned wheels is unpacked.
    pub fn folder_of(store: &Path, wheels: &[Digest]) -> PathBuf {
        store.join("wheels").join(Digest::of(wheels.iter().map(Digest::hex).collect::<String>()).hex())
    }

    /// None if it pins no wheels.
    pub fn site(&self) -> Result<Option<PathBuf>> {
        if self.wheels.is_empty() {
            return Ok(None);
        }
        let site = Self::folder_of(&self.store, &self.wheels);
        if !site.is_dir() {
            return Err(Error::invalid(Cause::Wheels, "the wheels that its rule pins are not in the store")
                .remedy(Remedy::PinWheels { skill: self.skill.to_string() }, |how| format!("run {how}")));
        }
        Ok(Some(site))
    }

    /// The top-level modules, if the engine is there to say.
    pub fn modules(&self) -> Option<Vec<String>> {
        let mut modules = Installation::within(&self.store).modules()?;
        let pinned = self.site().ok().flatten().and_then(|site| site.read_dir().ok()).into_iter().flatten().flatten();
        modules.extend(pinned.map(|entry| entry.file_name().to_string_lossy().trim_end_matches(".py").to_owned()));
        Some(modules)
    }
}
