//! A case's folder: making it, and seeing from outside what has happened to it.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        net::UnixListener,
    },
    path::Path,
};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{BundlePath, Digest, Error, Result, base::embedded, conformance::case::bad};

static PROBE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/tests/guests/probe");

/// What a path holds, where it is not plain text.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Content {
    Folder,
    Fifo,
    /// One at which the runner listens.
    Socket,
    /// A copy of the probe's bundle, under this folder's name.
    Probe,
    Link(String),
    /// Pieces of text, each so many times.
    Repeat(Vec<(String, usize)>),
    Hex(String),
    Zeros(u64),
    /// A folder of this many empty files.
    Many(usize),
    Wat(String),
    /// The fields of a core module, as a command.
    Module(String),
}

/// Put the files in place of whatever is there. A path with no content is only removed.
///
/// Its sockets take connections for as long as what it gives is kept.
pub(super) fn lay(root: &Path, files: &Map<String, Value>) -> Result<Vec<UnixListener>> {
    let mut listeners = Vec::new();
    for (name, content) in files {
        // Names that no bundle may have are welcome here, but a case stays in its own folder.
        name.replace(|c: char| c == '\\' || c.is_control(), "_").parse::<BundlePath>().map_err(bad)?;
        let path = root.join(name);
        if path.ancestors().skip(1).any(Path::is_symlink) {
            return Err(bad(format!("`{name}` lies behind a link")));
        }
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        match content {
            Value::Null => {}
            Value::String(text) => embedded::put(&path, text.as_bytes())?,
            Value::Array(word) if word.len() == 1 => {
                make(&path, serde_json::from_value(word[0].clone()).map_err(bad)?, &mut listeners)?
            }
            other => make(&path, serde_json::from_value(other.clone()).map_err(bad)?, &mut listeners)?,
        }
    }
    Ok(listeners)
}

fn make(path: &Path, content: Content, listeners: &mut Vec<UnixListener>) -> Result<()> {
    let failed = |error: std::io::Error| Error::unwritable(path, error);
    fs::create_dir_all(path.parent().unwrap_or(path)).map_err(failed)?;
    match content {
        Content::Folder => fs::create_dir(path).map_err(failed),
        Content::Fifo => std::process::Command::new("mkfifo")
            .arg(path)
            .status()
            .map(drop)
            .and_then(|()| path.metadata().map(drop))
            .map_err(failed),
        Content::Socket => UnixListener::bind(path).map(|listener| listeners.push(listener)).map_err(failed),
        Content::Link(target) => std::os::unix::fs::symlink(target, path).map_err(failed),
        Content::Repeat(pieces) => {
            embedded::put(path, pieces.iter().map(|(text, times)| text.repeat(*times)).collect::<String>().as_bytes())
        }
        Content::Hex(digits) => embedded::put(path, &hex::decode(digits).map_err(bad)?),
        Content::Zeros(bytes) => fs::File::create(path).and_then(|file| file.set_len(bytes)).map_err(failed),
        Content::Many(count) => (0..count).try_for_each(|number| embedded::put(&path.join(number.to_string()), b"")),
        Content::Wat(text) => embedded::put(path, &wat::parse_str(text).map_err(bad)?),
        Content::Module(fields) => make(path, Content::Wat(command_around(&fields)), listeners),
        Content::Probe => {
            embedded::files(&PROBE).into_iter().try_for_each(|(file, bytes)| match file == Path::new("SKILL.md") {
                true => {
                    let name = format!("name: {}", path.file_name().unwrap_or_default().display());
                    embedded::put(
                        &path.join(file),
                        String::from_utf8_lossy(bytes).replace("name: probe", &name).as_bytes(),
                    )
                }
                false => embedded::put(&path.join(file), bytes),
            })
        }
    }
}

/// The module exports `run`, which gives 0 for success.
fn command_around(fields: &str) -> String {
    format!(
        r#"(component
            (core module $m {fields})
            (core instance $i (instantiate $m))
            (func $run (result (result)) (canon lift (core func $i "run")))
            (instance $command (export "run" (func $run)))
            (export "wasi:cli/run@0.2.0" (instance $command)))"#
    )
}

/// Every path below the root, with all that a guest could change about it. skillcell's own store and cache are left out.
pub(super) fn survey(root: &Path) -> BTreeMap<String, String> {
    let (mut found, mut folders) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let (path, Ok(about)) = (entry.path(), entry.metadata()) else { continue };
            let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned();
            let state = match about.file_type() {
                _ if name == "home/store" || name == "home/cache" => continue,
                // A folder's time moves with its entries, which are compared themselves. The probe sets a time in 1970.
                kind if kind.is_dir() => format!("folder {}", about.mtime() < 1 << 24),
                kind if kind.is_file() && about.len() < 1 << 16 => {
                    format!(
                        "{} {:?} {:o}",
                        Digest::of(fs::read(&path).unwrap_or_default()),
                        about.modified(),
                        about.permissions().mode()
                    )
                }
                _ => format!("{:?} {} {:?}", path.read_link().ok(), about.len(), about.modified()),
            };
            folders.extend(about.is_dir().then_some(path));
            found.insert(name, state);
        }
    }
    found
}

/// The paths that were made, changed or removed.
pub(super) fn differences(
    before: &BTreeMap<String, String>,
    after: &BTreeMap<String, String>,
) -> std::collections::BTreeSet<String> {
    before.keys().chain(after.keys()).filter(|path| before.get(*path) != after.get(*path)).cloned().collect()
}
