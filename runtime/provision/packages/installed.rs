//! What an installer has left in a folder of Python packages.

use std::path::{Path, PathBuf};

use crate::{Error, Package, Registry, Result, sandbox::python::Packages, terms::pypi_name};

pub(super) struct Wheel {
    pub name: String,
    pub version: String,
    /// Of its archive, in hex.
    pub hash: String,
    pub is_pure: bool,
    /// Such as `py3-none-any`.
    pub tags: Vec<String>,
    /// Its `Requires-Dist` lines.
    pub requires: Vec<String>,
    /// Its `.dist-info` folder.
    pub about: PathBuf,
}

impl Wheel {
    /// As a rule has it.
    pub fn pin(&self) -> String {
        format!("{}=={} sha256:{}", self.name, self.version, self.hash)
    }

    /// Whether an archive of this name is the one that was installed.
    pub fn came_from(&self, file_name: &str) -> bool {
        let parts: Vec<_> = file_name.trim_end_matches(".whl").split('-').collect();
        let [name, .., pythons, abis, platforms] = &parts[..] else { return false };
        let has = |sets: [&str; 3], tag: &String| {
            tag.split('-').zip(sets).all(|(own, set)| set.split('.').any(|part| own.split('.').any(|own| own == part)))
        };
        pypi_name(name) == self.name && self.tags.iter().any(|tag| has([pythons, abis, platforms], tag))
    }

    /// From the top of the folder. Its programs lie outside that.
    pub fn files(&self) -> Result<Vec<String>> {
        let lines = read(&self.about.join("RECORD"))?;
        let paths = lines.lines().filter_map(|line| line.rsplitn(3, ',').nth(2)).map(|path| path.trim_matches('"'));
        Ok(paths
            .filter(|path| !path.starts_with('/') && !path.split('/').any(|name| name == ".."))
            .map(String::from)
            .collect())
    }
}

/// With no hashes yet.
pub(super) fn wheels_in(folder: &Path) -> Result<Vec<Wheel>> {
    let mut wheels = Vec::new();
    for (name, version, about) in listed(folder) {
        let (metadata, build) = (read(&about.join("METADATA"))?, read(&about.join("WHEEL"))?);
        let values = |text: &str, key: &str| {
            let head = text.lines().take_while(|line| !line.is_empty());
            head.filter_map(|line| Some(line.strip_prefix(key)?.trim().to_owned())).collect::<Vec<_>>()
        };
        let (tags, requires) = (values(&build, "Tag:"), values(&metadata, "Requires-Dist:"));
        let is_pure = tags.iter().all(|tag| tag.ends_with("-none-any"));
        wheels.push(Wheel { name, version, hash: String::new(), is_pure, tags, requires, about });
    }
    Ok(wheels)
}

/// Those of a rule with `wheels`, which a new rule would otherwise take from the skill.
pub(super) fn names_in_older_rule(had: &Packages) -> Vec<Package> {
    let site = had.site().ok().flatten().filter(|_| had.pinned.is_empty());
    let names = site.iter().flat_map(|site| listed(site)).map(|(name, ..)| name);
    names.filter_map(|name| Package::in_registry(Registry::PyPi, &name).ok()).collect()
}

/// Each package's name, version and `.dist-info` folder.
pub(super) fn listed(folder: &Path) -> Vec<(String, String, PathBuf)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let parse = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (name, version) = name.strip_suffix(".dist-info")?.rsplit_once('-')?;
        Some((pypi_name(name), version.to_owned(), entry.path()))
    };
    entries.filter_map(parse).collect()
}

fn read(file: &Path) -> Result<String> {
    std::fs::read(file)
        .map(|bytes| String::from_utf8_lossy(&bytes).into())
        .map_err(|error| Error::unreadable(file, error))
}
