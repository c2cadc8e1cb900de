//! npm's packages, by the user's own npm and its settings.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use serde::Deserialize;

use crate::{
    Cause, Error, Package, Result,
    base::{embedded, text, toolchain},
};

/// `--ignore-scripts` does not stop every npm from preparing a dependency that lies in a git repository.
const STARTS_NOTHING: &str = "require('child_process').ChildProcess.prototype.spawn = () => {
  throw new Error('a dependency is in a git repository, and preparing it would run its code');
};";

pub(super) struct Tree {
    pub pins: Vec<String>,
    pub has_install_scripts: bool,
}

/// npm's own record of what it installed.
#[derive(Deserialize)]
struct Lock {
    packages: BTreeMap<String, Locked>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase")]
struct Locked {
    version: String,
    integrity: Option<String>,
    /// It came inside another's archive.
    in_bundle: bool,
    has_install_script: bool,
}

/// In place of what the folder holds.
pub(super) fn install(packages: &[Package], folder: &Path, work: &Path) -> Result<Tree> {
    let _ = fs::remove_dir_all(folder);
    let guard = work.join("starts-nothing.cjs");
    embedded::put(&guard, STARTS_NOTHING.as_bytes())?;
    embedded::put(&folder.join("package.json"), br#"{"private": true}"#)?;
    let options =
        format!("{} --require {}", std::env::var("NODE_OPTIONS").unwrap_or_default(), serde_json::json!(guard));
    let mut npm = Command::new("npm");
    npm.current_dir(folder).env("NODE_OPTIONS", options);
    npm.args([
        "install",
        "--ignore-scripts",
        "--no-audit",
        "--no-fund",
        "--no-global",
        "--loglevel=error",
        "--prefix=.",
        "--",
    ]);
    toolchain::run(npm.args(packages.iter().map(Package::requirement)), "your system's package manager")
        .map_err(explain)?;

    let record = folder.join("node_modules/.package-lock.json");
    let lock = fs::read(&record).and_then(|bytes| Ok(serde_json::from_slice::<Lock>(&bytes)?));
    let lock = lock.map_err(|error| Error::unreadable(&record, error))?;
    // They hold the registry's address, which may hold a password.
    for file in [record, folder.join("package-lock.json")] {
        let _ = fs::remove_file(file);
    }
    let mut tree = Tree { pins: Vec::new(), has_install_scripts: false };
    for (path, package) in &lock.packages {
        tree.has_install_scripts |= package.has_install_script || folder.join(path).join("binding.gyp").exists();
        let name = path.rsplit("node_modules/").next().unwrap_or(path);
        match &package.integrity {
            Some(hash) => tree.pins.push(text::one_line(&format!("npm:{name}@{} {hash}", package.version))),
            None if package.in_bundle => {}
            None => {
                let message = format!("it depends on {}, which is no archive with a hash", text::one_line(name));
                return Err(Error::failed(Cause::Packages, message));
            }
        }
    }
    Ok(tree)
}

fn explain(error: Error) -> Error {
    if error.hint.is_some() {
        return error;
    }
    let lines = error
        .message
        .lines()
        .skip(1)
        .map(|line| line.trim_start_matches("npm error").trim_start_matches("npm ERR!").trim());
    let said: Vec<_> = lines
        .filter(|line| !line.is_empty() && !line.contains("://") && !line.starts_with("A complete log"))
        .take(4)
        .collect();
    Error::failed(Cause::Packages, text::one_line(&text::shorten(&format!("npm failed: {}", said.join(" ")), 700)))
        .hint("check the name and version")
}
