use std::{
    path::{Path, PathBuf},
    sync::LazyLock,
};

use include_dir::{Dir, include_dir};

use crate::{
    Cause, Digest, Error, Remedy, Result,
    base::{disk, embedded},
    sandbox::posix,
};

pub(crate) static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/runtime/sandbox/python/engine");
pub(crate) static WIT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/wit");

/// The folder of the engine that is built from this binary's sources.
pub(crate) struct Installation(pub PathBuf);

impl Installation {
    pub const COMPONENT: &str = "python.wasm";
    /// The component's digest, so that a run need not read 40 MB to learn it.
    pub const DIGEST: &str = "python.wasm.digest";

    pub fn within(store: &Path) -> Self {
        static VERSION: LazyLock<String> = LazyLock::new(|| {
            let digests: String = embedded::files(&SOURCES).iter().map(|(_, bytes)| Digest::of(bytes).hex()).collect();
            Digest::of(digests + posix::WIT).hex()[..16].into()
        });
        Self(store.join("python").join(&*VERSION))
    }

    pub fn digest(&self) -> Result<Digest> {
        let text = disk::read_optional(&self.0.join(Self::DIGEST))?.and_then(|bytes| String::from_utf8(bytes).ok());
        text.and_then(|text| text.parse().ok()).ok_or_else(|| {
            Error::invalid(Cause::NoPython, "the Python engine is not set up")
                .remedy(Remedy::SetUpPython { again: false }, |how| format!("run {how} once"))
        })
    }

    /// The built-in ones, which are pure Python.
    pub fn packages(&self) -> PathBuf {
        self.0.join("lib/site-packages")
    }

    /// The top-level modules that a script can import, if the engine is there to say.
    pub fn modules(&self) -> Option<Vec<String>> {
        Some(std::fs::read_to_string(self.0.join("modules.txt")).ok()?.lines().map(String::from).collect())
    }
}
