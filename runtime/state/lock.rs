use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::{BundlePath, Cause, Digest, Error, Home, Remedy, Result, SkillName, Snapshot};

/// The content of `skillcell.lock`. A skill is installed when, and only when, it is named here.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lock {
    pub skills: BTreeMap<SkillName, Pin>,
}

/// Where an installed skill came from, and the bytes that were reviewed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Pin {
    /// A git URL, or the absolute path of a folder or an archive.
    pub source: String,
    /// The branch, tag or commit that was asked for.
    #[serde(rename = "ref", default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The skill's folder inside the source.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    pub digest: Digest,
    pub files: BTreeMap<BundlePath, Digest>,
}

impl Pin {
    pub(crate) fn folder(&self, home: &Home, name: &SkillName) -> PathBuf {
        home.bundles().join(self.digest.hex()).join(&**name)
    }

    pub(crate) fn check_file(&self, skill: &str, path: &str, found: Digest) -> Result<()> {
        match self.files.get(path) {
            Some(pinned) if *pinned == found => Ok(()),
            Some(_) => Err(changed(skill, path, "has changed")),
            None => Err(changed(skill, path, "was added")),
        }
    }

    pub(crate) fn check(&self, snapshot: &Snapshot) -> Result<()> {
        let name = snapshot.name();
        snapshot.files().try_for_each(|(path, file)| self.check_file(name, path, file.digest()))?;
        match self.files.keys().find(|path| snapshot.file(path).is_none()) {
            Some(path) => Err(changed(name, path, "was removed")),
            None if snapshot.digest() != self.digest => Err(changed(name, "the digest", "has changed")),
            None => Ok(()),
        }
    }
}

/// For a fault in the files of an installed skill.
pub(crate) fn to_restore(error: Error) -> Error {
    error.remedy(Remedy::InstallLocked, |how| {
        format!("restore it with {how}, outside any project that has a lock file of its own")
    })
}

fn changed(skill: &str, path: &str, how: &str) -> Error {
    to_restore(Error::denied(Cause::Changed, format!("{path} of `{skill}` {how} since it was pinned")))
}
