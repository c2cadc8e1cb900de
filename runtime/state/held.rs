//! Long results, kept whole under names that no one can guess. Holding a handle is the permission to read one.

use std::path::PathBuf;

use crate::{Cause, Error, Home, Result, state::Cache};

const MAX_BYTES: u64 = 256 << 20;

pub(crate) struct HeldResults(Cache);

impl HeldResults {
    /// Results as tools gave them.
    pub fn of_tools(home: &Home) -> Self {
        Self(Cache::new(home.cache.join("results"), MAX_BYTES))
    }

    /// Texts that have been made fit for a model, and are read a page at a time.
    pub fn of_pages(home: &Home) -> Self {
        Self(Cache::new(home.cache.join("pages"), MAX_BYTES))
    }

    /// The new handle, or None if the result could not be kept.
    pub fn keep(&self, bytes: &[u8]) -> Option<String> {
        let handle = hex::encode(rand::random::<[u8; 16]>());
        self.0.put(&handle, bytes).map(|_| handle)
    }

    /// Keep a file that belongs to a result, such as an image.
    pub fn keep_part(&self, handle: &str, suffix: &str, bytes: &[u8]) -> Option<PathBuf> {
        self.0.put(&format!("{handle}-{suffix}"), bytes)
    }

    pub fn file(&self, handle: &str) -> Result<PathBuf> {
        let is_handle = handle.len() == 32 && hex::decode(handle).is_ok();
        is_handle.then(|| self.0.get(handle)).flatten().ok_or_else(Self::gone)
    }

    pub fn gone() -> Error {
        Error::invalid(Cause::Handle, "no result has that handle").hint("old results are dropped; make the call again")
    }
}
