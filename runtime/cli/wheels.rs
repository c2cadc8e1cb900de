//! Pinning the pure-Python wheels that a skill's scripts declare. None of their code runs outside a cell.

use std::{collections::BTreeMap, path::Path, process::Command, sync::LazyLock};

use regex::Regex;

use crate::{
    Digest, Error, Host, Result, Snapshot,
    base::toolchain,
    base::{disk, embedded},
    cli::{output, progress::Spinner},
    install::archive,
};

/// A name with extras and versions. A URL, a path or an option could make pip run code or ask a stranger's server.
static REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[A-Za-z0-9][A-Za-z0-9_-]*(\.[A-Za-z0-9_-]+)*(\[[A-Za-z0-9_, -]*\])? *([<>=!~]=?=? *[A-Za-z0-9.*+!]+ *,? *)*$").expect("a fixed pattern")
});

pub(super) fn declared(host: &Host, skill: &Snapshot) -> Result<Vec<String>> {
    let all = host.inspect(skill)?.scripts.into_iter().flat_map(|script| script.dependencies);
    let mut all: Vec<_> =
        all.map(|requirement| requirement.split(';').next().unwrap_or_default().trim().to_owned()).collect();
    all.sort();
    all.dedup();
    if all.is_empty() {
        Err(Error::invalid("wheels", format!("no script of `{}` declares inline dependencies", skill.name())))
    } else {
        Ok(all)
    }
}

/// Download what has pure wheels all the way down, unpack it into the store, and give the wheels' digests.
pub(super) fn pin(host: &Host, requirements: &[String]) -> Result<Vec<Digest>> {
    let _spinner = Spinner::start("Downloading wheels");
    let all = host.home().store.join("wheels");
    let _lock = disk::lock_dir(&all)?;
    let temp = tempfile::tempdir_in(&all).map_err(|error| Error::unwritable(&all, error))?;
    let pure = |requirement: &&String| {
        let plain = REQUIREMENT
            .is_match(requirement)
            .then_some(())
            .ok_or_else(|| Error::invalid("wheels", "it is not a plain name and version"));
        let fetched = plain.and_then(|()| download(&[requirement], temp.path(), "tried"));
        fetched
            .inspect_err(|error| {
                output::note("skipped", &format!("{requirement}: {}", error.message.lines().last().unwrap_or_default()))
            })
            .is_ok()
    };
    let pure: Vec<_> = requirements.iter().filter(pure).collect();
    if pure.is_empty() {
        return Err(Error::failed("wheels", "none of them has pure-Python wheels, and a cell loads no native code"));
    }
    download(&pure, temp.path(), "wheels")?;
    let (mut digests, site) = (BTreeMap::new(), temp.path().join("site"));
    for wheel in temp.path().join("wheels").read_dir().into_iter().flatten().flatten() {
        let bytes = std::fs::read(wheel.path()).map_err(|error| Error::unreadable(&wheel.path(), error))?;
        digests.insert(wheel.file_name(), Digest::of(&bytes));
        archive::read(&wheel.path())?
            .into_iter()
            .try_for_each(|(path, bytes)| embedded::put(&site.join(&*path), &bytes))?;
        output::note("pinned", &wheel.file_name().to_string_lossy());
    }
    let digests: Vec<_> = digests.into_values().collect();
    let place = crate::sandbox::python::Packages::folder_of(&host.home().store, &digests);
    if !place.exists() {
        std::fs::rename(&site, &place).map_err(|error| Error::unwritable(&place, error))?;
    }
    Ok(digests)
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
