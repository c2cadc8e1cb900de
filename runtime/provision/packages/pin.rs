use std::path::Path;

use crate::{
    Cause, Error, Package, PinnedPackages, Registry, Result,
    base::{embedded, staging::Staging},
    provision::packages::{installed, npm, purity, python::Installer, sharing},
    sandbox::python::Packages,
};

const SET: &str = "set";

/// What came of pinning packages.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Pinning {
    pub packages: PinnedPackages,
    /// Those that could not be had, each with the reason.
    pub skipped: Vec<(Package, String)>,
    /// Those that work only in a native cell, each with the reason.
    pub native_only: Vec<(Package, String)>,
    /// Why npm's install scripts did not run to their end. Many packages work all the same.
    pub unbuilt: Option<String>,
}

/// `in_workshop` runs a command in a native cell that has only this folder.
pub(crate) async fn pin(
    had: &Packages,
    wanted: &[Package],
    if_possible: &[Package],
    in_workshop: impl AsyncFn(&Path, &[&str]) -> Result<()>,
) -> Result<Pinning> {
    let staging = Staging::within(&had.store.join("packages/sets"))?;
    let (set, mut pinning) = (staging.path(SET), Pinning::default());
    let (kept, of_wheels) = (had.pinned.asked.clone(), installed::names_in_older_rule(had));
    let mut asked: Vec<Package> = Vec::new();
    for package in wanted.iter().chain(&kept).chain(if_possible).chain(&of_wheels) {
        if !asked.iter().any(|earlier| earlier.is_same_package(package)) {
            asked.push(package.clone());
        }
    }
    let is_needed = |package: &Package| wanted.contains(package) || kept.contains(package);
    let of = |registry| asked.iter().filter(|package| package.registry() == registry).cloned().collect::<Vec<_>>();

    let from_pypi = of(Registry::PyPi);
    if !from_pypi.is_empty() {
        let installer = Installer::find(&staging.path("work"))?;
        let install = |packages: &[Package]| installer.install(packages, &set.join(Packages::PYTHON));
        if let Some((packages, wheels)) = pinning.as_many_as_can_be(from_pypi, is_needed, install)? {
            pinning.packages.pinned.extend(wheels.iter().map(installed::Wheel::pin));
            pinning.native_only = purity::fill_for_wasm(&installer, &packages, &wheels, &set)?;
            if wheels.iter().any(|wheel| !wheel.is_pure) {
                embedded::put(&set.join(Packages::INTERPRETER), installer.base_python()?.as_bytes())?;
            }
            installer.compile(&set.join(Packages::PYTHON), "/skillcell/packages");
        }
    }
    let node = set.join(Packages::NODE);
    let install = |packages: &[Package]| npm::install(packages, &node, &staging.path("work"));
    if let Some((packages, tree)) = pinning.as_many_as_can_be(of(Registry::Npm), is_needed, install)? {
        pinning.packages.pinned.extend(tree.pins);
        pinning.native_only.extend(packages.into_iter().map(|package| (package, "it is for Node".into())));
        if tree.has_install_scripts {
            pinning.unbuilt = in_workshop(&node, &["npm", "rebuild"]).await.err().map(|error| error.message);
            if !node.join("node_modules").symlink_metadata().is_ok_and(|about| about.is_dir()) {
                return Err(Error::failed(
                    Cause::Packages,
                    "an install script has put something else in place of node_modules",
                ));
            }
        }
    }

    if pinning.packages.is_empty() {
        let reasons: String = pinning.skipped.iter().map(|(package, why)| format!("\n{package}: {why}")).collect();
        return Err(Error::failed(Cause::Packages, format!("no package could be pinned{reasons}")));
    }
    pinning.packages.asked.sort();
    pinning.packages.pinned.sort();
    pinning.packages.pinned.dedup();
    sharing::share(&set, &had.store.join("packages/files"))?;
    staging.publish(SET, &Packages::folder_of(&had.store, &pinning.packages))?;
    Ok(pinning)
}

impl Pinning {
    /// Install all if that works, and else the needed ones with each of the others that can join them.
    fn as_many_as_can_be<T>(
        &mut self,
        all: Vec<Package>,
        is_needed: impl Fn(&Package) -> bool,
        install: impl Fn(&[Package]) -> Result<T>,
    ) -> Result<Option<(Vec<Package>, T)>> {
        if all.is_empty() {
            return Ok(None);
        }
        let (mut chosen, others): (Vec<_>, Vec<_>) = all.iter().cloned().partition(is_needed);
        let installed = match install(&all) {
            Ok(installed) => {
                chosen = all;
                installed
            }
            Err(error) if others.is_empty() => return Err(error),
            Err(_) => {
                for package in others {
                    match install(&[&chosen[..], std::slice::from_ref(&package)].concat()) {
                        Ok(_) => chosen.push(package),
                        Err(error) => self.skipped.push((package, error.message)),
                    }
                }
                if chosen.is_empty() {
                    return Ok(None);
                }
                install(&chosen)?
            }
        };
        self.packages.asked.extend(chosen.iter().cloned());
        Ok(Some((chosen, installed)))
    }
}
