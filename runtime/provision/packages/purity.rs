//! Which of a set's Python packages work in WebAssembly: those that depend on no compiled code.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use crate::{
    Error, Package, Result,
    base::embedded,
    install::archive,
    provision::packages::{installed::Wheel, python::Installer},
    sandbox::python::Packages,
    terms::pypi_name,
};

/// Their compiled parts only make them faster, and the engine has them without.
const BUILT_IN: [&str; 3] = ["pyyaml", "markupsafe", "charset-normalizer"];

/// Fill the set's folder for WebAssembly, and give the packages that are not in it, each with the reason.
pub(super) fn fill_for_wasm(
    installer: &Installer,
    asked: &[Package],
    wheels: &[Wheel],
    set: &Path,
) -> Result<Vec<(Package, String)>> {
    let (mut native_only, mut taken) = (Vec::new(), BTreeMap::new());
    let mut pure_archives: BTreeMap<&str, Option<PathBuf>> = BTreeMap::new();
    for package in asked {
        let mut needed = with_dependencies(package, wheels);
        needed.retain(|wheel| wheel.is_pure || !BUILT_IN.contains(&&*wheel.name));
        let compiled = needed.iter().copied().find(|wheel| {
            !wheel.is_pure
                && pure_archives.entry(&wheel.name).or_insert_with(|| installer.pure_archive_of(wheel)).is_none()
        });
        match compiled {
            None => taken.extend(needed.into_iter().map(|wheel| (&*wheel.name, wheel))),
            Some(wheel) if wheel.name == package.name() => {
                native_only.push((package.clone(), "it has compiled code".into()))
            }
            Some(wheel) => {
                native_only.push((package.clone(), format!("it depends on {}, which has compiled code", wheel.name)))
            }
        }
    }
    let (all, for_wasm) = (set.join(Packages::PYTHON), set.join(Packages::WASM));
    for (name, wheel) in taken {
        if let Some(Some(pure)) = pure_archives.get(name) {
            archive::read(pure)?
                .into_iter()
                .try_for_each(|(path, bytes)| embedded::put(&for_wasm.join(&*path), &bytes))?;
            continue;
        }
        for path in wheel.files()?.iter().filter(|path| all.join(path).is_file()) {
            let bytes = std::fs::read(all.join(path)).map_err(|error| Error::unreadable(&all.join(path), error))?;
            embedded::put(&for_wasm.join(path), &bytes)?;
        }
    }
    Ok(native_only)
}

/// Itself first. The installer has judged the other conditions of a dependency, by installing it or not.
fn with_dependencies<'a>(package: &Package, wheels: &'a [Wheel]) -> Vec<&'a Wheel> {
    let (mut found, mut seen) = (Vec::<&Wheel>::new(), BTreeSet::new());
    let mut ahead = std::collections::VecDeque::from([name_and_extras(&package.requirement())]);
    while let Some((name, extras)) = ahead.pop_front() {
        let Some(wheel) =
            wheels.iter().find(|wheel| wheel.name == name).filter(|_| seen.insert((name, extras.clone())))
        else {
            continue;
        };
        if !found.iter().any(|known| known.name == wheel.name) {
            found.push(wheel);
        }
        let applies = |line: &&String| {
            let condition = line.split_once(';').map_or("", |(_, condition)| condition);
            let mut quoted = condition.split(['"', '\'']).skip(1).step_by(2);
            !condition.contains("extra") || quoted.any(|word| extras.contains(&pypi_name(word)))
        };
        ahead.extend(wheel.requires.iter().filter(applies).map(|line| name_and_extras(line)));
    }
    found
}

fn name_and_extras(requirement: &str) -> (String, Vec<String>) {
    let is_of_name = |letter: char| letter.is_ascii_alphanumeric() || "._-".contains(letter);
    let (name, rest) =
        requirement.split_at(requirement.find(|letter| !is_of_name(letter)).unwrap_or(requirement.len()));
    let extras = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split(']').next());
    (
        pypi_name(name),
        extras.into_iter().flat_map(|extras| extras.split(',')).map(|extra| pypi_name(extra.trim())).collect(),
    )
}
