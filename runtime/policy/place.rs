use std::{
    ffi::OsString,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use crate::{Cause, Error, Result, base::disk, terms::reserved};

const MAX_LINKS: usize = 40;

/// A path that the operator named, resolved once.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Place {
    /// With no link in it. Rules compare this.
    pub real: String,
    /// As it was named, made absolute.
    pub spelled: String,
    pub(super) ignores_case: bool,
}

impl Place {
    /// `path` is absolute, and need not exist.
    pub fn resolve(path: &Path) -> Result<Self> {
        Ok(Self::with_links(path)?.0)
    }

    /// With each link on the way to it, whether or not that leads anywhere yet.
    pub fn with_links(path: &Path) -> Result<(Self, Vec<Self>)> {
        let text = |path: &Path| {
            let not_text = || {
                Error::invalid(
                    Cause::Path,
                    format!("{} is not valid utf-8, as paths in a cell must be", path.display()),
                )
            };
            path.to_str().map(String::from).ok_or_else(not_text)
        };
        let (mut real, mut links, mut missing) = (PathBuf::new(), Vec::new(), 0usize);
        let mut ahead: Vec<_> = path.iter().rev().map(OsString::from).collect();
        while let Some(name) = ahead.pop() {
            real = disk::tidy(&real.join(&name));
            // Below what does not exist there is nothing to look at.
            match (missing, name == "..") {
                (_, true) => missing = missing.saturating_sub(1),
                (1.., _) => missing += usize::from(name != "."),
                (0, _) => match real.read_link() {
                    // A loop leads nowhere, and must not let a project keep the host from starting.
                    Ok(_) if links.len() == MAX_LINKS => missing = 1,
                    Ok(target) => {
                        links.push(Self::exact(&text(&real)?));
                        real.pop();
                        ahead.extend(target.iter().rev().map(OsString::from));
                    }
                    Err(error) => missing = usize::from(error.kind() == std::io::ErrorKind::NotFound),
                },
            }
        }
        let ignores_case = ignores_case(real.ancestors().nth(missing).unwrap_or(&real));
        // After a link, `..` means something else than it says.
        let spelled = if path.iter().any(|name| name == "..") { real.clone() } else { disk::tidy(path) };
        let links = links.into_iter().map(|link| Self { ignores_case, ..link }).collect();
        Ok((Self { ignores_case, real: text(&real)?, spelled: text(&spelled)? }, links))
    }

    pub(super) fn exact(path: &str) -> Self {
        Self { real: path.into(), spelled: path.into(), ignores_case: false }
    }

    /// The rest of `path` if it is this place or lies below it.
    pub fn rest<'a>(&self, path: &'a str) -> Option<&'a str> {
        below(&self.real, path, self.ignores_case)
    }

    pub fn contains(&self, path: &str) -> bool {
        self.rest(path).is_some()
    }

    /// The rest of this place's path if `path` is it or a folder above it.
    pub fn rest_from(&self, path: &str) -> Option<&str> {
        below(path, &self.real, self.ignores_case)
    }

    /// The resolved form of a path that goes through this place as it was spelled.
    pub fn respell(&self, path: &str) -> Option<String> {
        let rest = inside(&self.spelled, path).filter(|_| self.spelled != self.real)?;
        Some(if rest.is_empty() { self.real.clone() } else { format!("{}/{rest}", self.real.trim_end_matches('/')) })
    }

    /// As [`Self::rest_from`], for the path as it was spelled.
    pub fn spelled_rest_from(&self, path: &str) -> Option<&str> {
        inside(path, &self.spelled)
    }
}

/// The rest of `path` if it is `top` or lies below it, letter for letter.
pub(crate) fn inside<'a>(top: &str, path: &'a str) -> Option<&'a str> {
    below(top, path, false)
}

/// Both paths are absolute and tidy.
fn below<'a>(top: &str, path: &'a str, ignore_case: bool) -> Option<&'a str> {
    let top = top.trim_end_matches('/');
    let rest = if ignore_case {
        top.split('/').skip(1).try_fold(path, |path, name| {
            let path = path.strip_prefix('/')?;
            let (first, rest) = path.split_at(path.find('/').unwrap_or(path.len()));
            (reserved::fold(first) == reserved::fold(name)).then_some(rest)
        })?
    } else {
        path.strip_prefix(top)?
    };
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether the nearest existing part of the path is also found with its letters in the other case.
fn ignores_case(path: &Path) -> bool {
    let identity = |path: &Path| path.symlink_metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()));
    let verdict = path.ancestors().find_map(|known| {
        let name = known.file_name()?.to_str()?;
        let other = [name.to_uppercase(), name.to_lowercase()].into_iter().find(|other| other != name)?;
        Some(Some(identity(known)?) == identity(&known.with_file_name(other)))
    });
    verdict.unwrap_or(false)
}
