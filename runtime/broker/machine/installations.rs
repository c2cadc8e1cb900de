//! From a folder of programs to what those need in order to run.
//!
//! The folder above one is never shown whole: `~/.cargo` and `~/.local` hold credentials, and so do conda's and npm's.

use std::{
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::policy::Place;

/// What tells a folder that is an installation from one that only has a `bin`.
#[rustfmt::skip]
const MARKS: &[&str] = &[
    "pyvenv.cfg", "conda-meta", "shims", "Cellar", "lib/node_modules", "include/node", "lib/pkgconfig", "lib/jvm.cfg",
    "lib/rustlib", "pkg/tool", "program/soffice.bin",
];

/// Of an installation. Programs read so much of these that they are worth a mount each.
pub(super) const LARGE_PARTS: [&str; 7] = ["bin", "lib", "versions", "installs", "toolchains", "Cellar", "program"];

#[rustfmt::skip]
const OTHER_PARTS: &[&str] = &[
    "sbin", "lib64", "libexec", "include", "share", "pyvenv.cfg", "ssl", "fonts", "etc/fonts", "opt", "conf", "presets",
    "shims", "plugins", "pyenv.d", "rbenv.d", "version", "pkg",
];

/// Go compiles its library from source.
const PARTS_OF_GO: [&str; 4] = ["src", "go.env", "VERSION", "go"];

/// Of one folder, the links that are looked at.
const MAX_LINKS: usize = 5000;

pub(super) struct Finder<'a> {
    pub user: Option<&'a Path>,
    pub project: &'a Path,
}

impl Finder<'_> {
    /// What the programs in this resolved folder need. It is empty if the folder is no part of an installation.
    pub fn parts(&self, folder: &Path) -> Vec<PathBuf> {
        let mut parts = self.own_parts(folder);
        if folder.join("../pyvenv.cfg").exists() {
            let base = self.behind_link(&folder.join("python3"));
            let name = base.last().and_then(|program| program.file_name()?.to_str());
            if name.is_some_and(|name| name.starts_with("python") || name.starts_with("pypy")) {
                parts.extend(base);
            }
        }
        if folder.join("rustup").exists() {
            let rustup =
                std::env::var_os("RUSTUP_HOME").map(PathBuf::from).or(self.user.map(|user| user.join(".rustup")));
            parts.extend(rustup.iter().flat_map(|top| [top.join("toolchains"), top.join("settings.toml")]));
        }
        parts
    }

    /// What the links in a folder of programs lead to, as those of pipx and of LibreOffice's own packages do.
    pub fn behind_links_in(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).take(MAX_LINKS);
        let leaves_folder = |link: &PathBuf| link.read_link().is_ok_and(|target| target.components().count() > 1);
        let mut parts = Vec::new();
        for link in links.map(|entry| entry.path()).filter(leaves_folder) {
            let way = self.behind_link(&link);
            let programs =
                way.last().filter(|program| !program.starts_with("/usr")).and_then(|program| program.parent());
            parts.extend(programs.map(|folder| self.parts(folder)).unwrap_or_default());
            parts.extend(way);
        }
        parts
    }

    /// The installation of the program that a link leads to, the links on the way, and last the program.
    fn behind_link(&self, link: &Path) -> Vec<PathBuf> {
        let Ok((program, links)) = Place::with_links(link) else { return Vec::new() };
        let program = PathBuf::from(program.real);
        if !is_runnable(&program) {
            return Vec::new();
        }
        let mut parts = program.parent().map(|folder| self.own_parts(folder)).unwrap_or_default();
        parts.extend(links.into_iter().map(|link| PathBuf::from(link.real)).chain([program]));
        parts
    }

    fn own_parts(&self, folder: &Path) -> Vec<PathBuf> {
        let Some(top) = folder.parent().filter(|top| !self.holds_personal(top)) else { return Vec::new() };
        let parts = |names: &[&str]| names.iter().map(|name| top.join(name)).collect::<Vec<_>>();
        if self.user.is_some_and(|user| top == user.join(".local")) {
            return parts(&["bin", "lib"]);
        }
        if folder.ends_with("node_modules/.bin") && !self.is_in_project(top) {
            return vec![top.into()];
        }
        if self.is_in_project(top) {
            let is_environment = ["pyvenv.cfg", "conda-meta"].iter().any(|mark| top.join(mark).exists());
            return if is_environment { parts(&["bin", "lib", "lib64", "pyvenv.cfg"]) } else { Vec::new() };
        }
        let is_system = top == Path::new("/usr") || top == Path::new("/usr/local");
        if is_system || !MARKS.iter().any(|mark| top.join(mark).exists()) {
            return Vec::new();
        }
        let of_go =
            if top.join("pkg/tool").exists() || top.join("go/pkg/tool").exists() { &PARTS_OF_GO[..] } else { &[] };
        parts(&[&LARGE_PARTS[..], OTHER_PARTS, of_go].concat())
    }

    /// Whether it is the home folder, the project or `/tmp`, or lies above one.
    pub fn holds_personal(&self, folder: &Path) -> bool {
        folder == Path::new("/tmp")
            || self.user.into_iter().chain([self.project]).any(|place| place.starts_with(folder))
    }

    /// An agent that is started in the home folder, or above it, has no project.
    pub fn is_in_project(&self, path: impl AsRef<Path>) -> bool {
        let is_project =
            self.project.parent().is_some() && !self.user.is_some_and(|user| user.starts_with(self.project));
        is_project && path.as_ref().starts_with(self.project)
    }
}

pub(super) fn is_runnable(file: &Path) -> bool {
    file.metadata().is_ok_and(|about| about.is_file() && about.permissions().mode() & 0o111 != 0)
}
