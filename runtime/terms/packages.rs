//! Packages from PyPI and npm, as they are asked for and as they are pinned.

use std::{fmt, str::FromStr, sync::LazyLock};

use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::Digest;

const NPM_PREFIX: &str = "npm:";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Registry {
    PyPi,
    Npm,
}

/// A package that is asked for: `lxml`, `markitdown[pptx]>=0.1`, `npm:docx` or `npm:@scope/name@^9`.
///
/// It is never a URL, a path or an option, which could make an installer run code or ask a stranger's server.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    registry: Registry,
    name: String,
    /// The extras and the versions, as its registry writes them.
    rest: String,
}

/// What a rule holds of its skill's packages.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PinnedPackages {
    pub asked: Vec<Package>,
    /// Those and all that they depend on, each as its version and the hash of its archive.
    pub pinned: Vec<String>,
}

impl Package {
    pub fn registry(&self) -> Registry {
        self.registry
    }

    /// In the one spelling that its registry compares.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// As its installer takes it.
    pub(crate) fn requirement(&self) -> String {
        format!("{}{}", self.name, self.rest)
    }

    pub(crate) fn in_registry(registry: Registry, requirement: &str) -> Result<Self, String> {
        static PYPI: LazyLock<Regex> = LazyLock::new(|| {
            let (name, extras) = (r"[A-Za-z0-9][A-Za-z0-9._-]*", r"(?:\[[A-Za-z0-9_, -]*\])?");
            let versions = r"(?: *[<>=!~]=?=? *[A-Za-z0-9.*+!]+ *,?)*";
            Regex::new(&format!("^({name})({extras}{versions})$")).expect("a fixed pattern")
        });
        static NPM: LazyLock<Regex> = LazyLock::new(|| {
            let (word, versions) = (r"[A-Za-z0-9][A-Za-z0-9._-]*", r"@[A-Za-z0-9^~<>=*][A-Za-z0-9.^~<>=*+| -]*");
            Regex::new(&format!("^((?:@{word}/)?{word})((?:{versions})?)$")).expect("a fixed pattern")
        });
        let names_archive =
            [".tgz", ".tar", ".tar.gz"].iter().any(|ending| requirement.to_lowercase().ends_with(ending));
        let pattern = if registry == Registry::Npm { &NPM } else { &PYPI };
        let parts = pattern.captures(requirement.trim()).filter(|_| !names_archive && requirement.len() <= 200);
        let parts = parts.ok_or_else(|| {
            let shown = crate::text::one_line(&crate::text::shorten(requirement, 80));
            format!("`{shown}` is not a plain name and version, such as `lxml`, `pandas>=2` or `npm:docx@9`")
        })?;
        let name = if registry == Registry::Npm { parts[1].into() } else { pypi_name(&parts[1]) };
        Ok(Self { registry, name, rest: parts[2].into() })
    }

    pub(crate) fn is_same_package(&self, other: &Self) -> bool {
        (self.registry, &self.name) == (other.registry, &other.name)
    }
}

/// PyPI takes `Foo_Bar` and `foo.bar` for `foo-bar`.
pub(crate) fn pypi_name(name: &str) -> String {
    let words: Vec<_> = name.split(['-', '_', '.']).filter(|word| !word.is_empty()).collect();
    words.join("-").to_lowercase()
}

impl FromStr for Package {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.strip_prefix(NPM_PREFIX) {
            Some(requirement) => Self::in_registry(Registry::Npm, requirement),
            None => Self::in_registry(Registry::PyPi, text),
        }
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.registry == Registry::Npm { NPM_PREFIX } else { "" }, self.requirement())
    }
}

crate::as_string!(Package);

impl PinnedPackages {
    pub fn is_empty(&self) -> bool {
        self.pinned.is_empty()
    }

    /// What the store knows this set by.
    pub(crate) fn digest(&self) -> Digest {
        let lines: Vec<_> = self.asked.iter().map(ToString::to_string).chain(self.pinned.iter().cloned()).collect();
        Digest::of(lines.join("\n"))
    }
}

#[test]
fn a_package_is_a_name_and_never_a_place() {
    let shown = |text: &str| text.parse::<Package>().map(|package| package.to_string());
    assert_eq!(shown("Foo_Bar[a,b]>=1.0,<2").unwrap(), "foo-bar[a,b]>=1.0,<2");
    assert_eq!(shown("evil.whl").unwrap(), "evil-whl");
    assert_eq!(shown("npm:@scope/name@^9.1").unwrap(), "npm:@scope/name@^9.1");
    let places = ["-r x", "./x", "x @ https://a/b", "git+https://a/b", "x; os_name=='posix'", "", "npm:", "npm:a/b"];
    let more =
        ["npm:x@github:a/b", "npm:x@file:..", "npm:x@..", "npm:x.tgz", "npm:x@y.tgz", "npm:--global", "npm:x@a/b"];
    for place in places.into_iter().chain(more) {
        assert!(shown(place).is_err(), "{place}");
    }
}
