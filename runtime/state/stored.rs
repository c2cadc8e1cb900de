//! JSON files that carry a format version and change under a lock.

use std::path::Path;

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{
    Cause, Error, Result,
    base::{disk, text},
};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

/// A missing file is the default value.
pub(crate) fn load<T: DeserializeOwned + Default>(file: &Path) -> Result<T> {
    let Some(bytes) = disk::read_optional(file)? else { return Ok(T::default()) };
    let text = text::decode(&bytes).map_err(|error| error.at(file.display()))?;
    let broken = |error: serde_json::Error| {
        Error::invalid(Cause::Json, error.to_string())
            .at(file.display())
            .hint("mend that line, or restore the file from a copy")
    };
    match serde_json::from_str::<Versioned<serde::de::IgnoredAny>>(&text).map_err(broken)?.version {
        VERSION => serde_json::from_str(&text).map_err(broken),
        other => Err(Error::invalid(
            Cause::Version,
            format!("its format version is {other}, and this skillcell knows {VERSION}"),
        )
        .at(file.display())
        .hint("upgrade skillcell")),
    }
}

/// Read, change and replace the file, while no other skillcell process does.
pub(crate) fn update<T: DeserializeOwned + Serialize + Default, R>(
    file: &Path,
    change: impl FnOnce(&mut T) -> Result<R>,
) -> Result<R> {
    let _lock = disk::lock_dir(file.parent().unwrap_or(file))?;
    let mut content = load(file)?;
    let result = change(&mut content)?;
    save(file, &content)?;
    Ok(result)
}

pub(crate) fn save(file: &Path, content: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(&Versioned { version: VERSION, content })
        .map_err(|error| Error::unwritable(file, error))?;
    disk::write_atomic(file, (json + "\n").as_bytes())
}
