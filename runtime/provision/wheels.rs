//! Pinning the pure-Python wheels that a skill's scripts declare. None of their code runs outside a cell.

use std::{collections::BTreeMap, path::Path, process::Command, sync::LazyLock};

use regex::Regex;

use crate::{
    Cause, Digest, Error, Home, Inspection, Result, Snapshot,
    base::{embedded, staging::Staging, toolchain},
    install::archive,
    sandbox::python::Packages,
};

/// What came of pinning some requirements.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PinnedWheels {
    /// By the wheel's file name. A rule lists the digests in this order.
    pub wheels: BTreeMap<String, Digest>,
    /// The requirements that have no pure wheels, each with the reason.
    pub skipped: BTreeMap<String, String>,
}

/// A name with extras and versions. A URL, a path or an option could make pip run code or ask a stranger's server.
static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[A-Za-z0-9][A-Za-z0-9_-]*(\.[A-Za-z0-9_-]+)*(\[[A-Za-z0-9_, -]*\])? *([<>=!~]=?=? *[A-Za-z0-9.*+!]+ *,? *)*$").expect("a fixed pattern")
});

pub(crate) fn declared(skill: &Snapshot, inspection: Inspection) -> Result<Vec<String>> {
    let all = inspection.scripts.into_iter().flat_map(|script| script.dependencies);
    let mut all: Vec<_> =
        all.map(|requirement| requirement.split(';').next().unwrap_or_default().trim().to_owned()).collect();
    all.sort();
    all.dedup();
    if all.is_empty() {
        Err(Error::invalid(Cause::Wheels, format!("no script of `{}` declares inline dependencies", skill.name())))
    } else {
        Ok(all)
    }
}

/// Download what has pure wheels all the way down, and unpack it into the store.
pub(crate) fn pin(home: &Home, requirements: &[String]) -> Result<PinnedWheels> {
    let staging = Staging::within(&home.store.join("wheels"))?;
    let (mut pinned, mut pure) = (PinnedWheels::default(), Vec::new());
    for requirement in requirements {
        match why_not_pure(requirement, &staging) {
            Some(why) => drop(pinned.skipped.insert(requirement.clone(), why)),
            None => pure.push(requirement),
        }
    }
    if pure.is_empty() {
        let reasons: String = pinned.skipped.iter().map(|(name, why)| format!("\n{name}: {why}")).collect();
        let message = format!("none of them has pure-Python wheels, and a cell loads no native code{reasons}");
        return Err(Error::failed(Cause::Wheels, message));
    }
    download(&pure, &staging.path(""), "wheels")?;
    for wheel in staging.path("wheels").read_dir().into_iter().flatten().flatten() {
        let bytes = std::fs::read(wheel.path()).map_err(|error| Error::unreadable(&wheel.path(), error))?;
        pinned.wheels.insert(wheel.file_name().to_string_lossy().into(), Digest::of(&bytes));
        for (path, bytes) in archive::read(&wheel.path())? {
            embedded::put(&staging.path("site").join(&*path), &bytes)?;
        }
    }
    let digests: Vec<_> = pinned.wheels.values().copied().collect();
    let place = Packages::folder_of(&home.store, &digests);
    if !place.exists() {
        staging.publish("site", &place)?;
    }
    Ok(pinned)
}

fn why_not_pure(requirement: &String, staging: &Staging) -> Option<String> {
    if !REQUIREMENT.is_match(requirement) {
        return Some("it is not a plain name and version".into());
    }
    let error = download(&[requirement], &staging.path(""), "tried").err()?;
    Some(error.message.lines().last().unwrap_or_default().into())
}

fn download(requirements: &[&String], empty: &Path, into: &str) -> Result<()> {
    let mut pip = Command::new("python3");
    // Elsewhere, a name could be taken for a local folder, or `pip` for a local module.
    pip.current_dir(empty).args([
        "-m",
        "pip",
        "download",
        "--quiet",
        "--only-binary=:all:",
        "--platform=any",
        "--implementation=py",
        "--python-version=3.14",
    ]);
    let named = requirements.iter().map(|requirement| {
        if requirement.contains(['<', '>', '=']) { (*requirement).clone() } else { format!("{requirement}>=0") }
    });
    toolchain::run(pip.args(["--dest", into, "--"]).args(named), "your system's package manager").map(drop)
}
