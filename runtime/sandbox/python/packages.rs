//! The packages that one skill can import.

use std::path::{Path, PathBuf};

use crate::{
    Cause, Digest, Error, PinnedPackages, Remedy, Result, SkillName, native::PackageFolders,
    sandbox::python::Installation,
};

#[derive(Clone)]
pub(crate) struct Packages {
    pub store: PathBuf,
    pub skill: SkillName,
    pub pinned: PinnedPackages,
    /// Those of a rule that has no `packages`.
    pub wheels: Vec<Digest>,
}

impl Packages {
    /// In a set's folder: all its Python packages, those that work in WebAssembly, and npm's.
    pub const PYTHON: &str = "python";
    pub const WASM: &str = "wasm";
    pub const NODE: &str = "node";
    /// A file with the path of the Python that compiled packages are for.
    pub const INTERPRETER: &str = "interpreter";

    pub fn folder_of(store: &Path, pinned: &PinnedPackages) -> PathBuf {
        store.join("packages/sets").join(pinned.digest().hex())
    }

    /// None if none of its packages works in WebAssembly.
    pub fn site(&self) -> Result<Option<PathBuf>> {
        self.part(Self::WASM)
    }

    pub fn for_native_cell(&self) -> Result<PackageFolders> {
        let if_there = |path: PathBuf| Some(path).filter(|path| path.exists());
        let interpreter = std::fs::read_to_string(Self::folder_of(&self.store, &self.pinned).join(Self::INTERPRETER));
        let interpreter = interpreter.ok().map(PathBuf::from);
        if let Some(gone) = interpreter.as_ref().filter(|python| !python.exists()) {
            return Err(self.pin_again(&format!("its packages are for {}, which is gone", gone.display())));
        }
        Ok(PackageFolders {
            python: self.part(Self::PYTHON)?,
            built_in_python: if_there(Installation::within(&self.store).packages()),
            // An install script could have put a link there, and what that leads to would be mounted.
            node_modules: self.part(Self::NODE)?.and_then(|top| {
                Some(top.join("node_modules"))
                    .filter(|folder| folder.is_dir() && !folder.is_symlink() && !top.is_symlink())
            }),
            interpreter,
        })
    }

    /// The top-level modules in WebAssembly, if the engine is there to say.
    pub fn modules(&self) -> Option<Vec<String>> {
        let mut modules = Installation::within(&self.store).modules()?;
        let pinned = self.site().ok().flatten().and_then(|site| site.read_dir().ok()).into_iter().flatten().flatten();
        modules.extend(pinned.map(|entry| entry.file_name().to_string_lossy().trim_end_matches(".py").to_owned()));
        Some(modules)
    }

    fn part(&self, part: &str) -> Result<Option<PathBuf>> {
        let (set, folder) = if !self.pinned.is_empty() {
            let set = Self::folder_of(&self.store, &self.pinned);
            (set.clone(), set.join(part))
        } else if !self.wheels.is_empty() && part != Self::NODE {
            let digest = Digest::of(self.wheels.iter().map(Digest::hex).collect::<String>());
            let set = self.store.join("wheels").join(digest.hex());
            (set.clone(), set)
        } else {
            return Ok(None);
        };
        if !set.is_dir() {
            return Err(self.pin_again("the packages that its rule pins are not in the store"));
        }
        Ok(Some(folder).filter(|folder| folder.is_dir()))
    }

    fn pin_again(&self, why: &str) -> Error {
        let remedy = Remedy::PinPackages { skill: self.skill.to_string(), package: None };
        Error::invalid(Cause::Packages, why).remedy(remedy, |how| format!("run {how}"))
    }
}
