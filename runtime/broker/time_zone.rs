//! The user's time zone, found as the C library finds it. Every cell may know it: "today" depends on it.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

const MAX_BYTES: u64 = 1 << 20;

pub(crate) enum TimeZone {
    /// The content of a TZif file.
    Rules(Vec<u8>),
    /// A POSIX rule, or a name that this machine has no file for.
    Named(String),
}

impl TimeZone {
    /// None is UTC.
    pub fn of_user() -> Option<Self> {
        let Ok(setting) = std::env::var("TZ") else { return rules("/etc/localtime".as_ref()) };
        let name = Some(setting.trim_start_matches(':')).filter(|name| !name.is_empty())?;
        rules(&database().join(name)).or_else(|| Some(Self::Named(name.into())))
    }

    /// From the machine's database, by a name that a cell gives.
    pub fn named(name: &str) -> Option<Self> {
        let is_plain = |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_+-".contains(c));
        name.split('/').all(is_plain).then(|| rules(&database().join(name)))?
    }
}

fn database() -> PathBuf {
    std::env::var_os("TZDIR").map_or("/usr/share/zoneinfo".into(), PathBuf::from)
}

fn rules(file: &Path) -> Option<TimeZone> {
    let mut bytes = Vec::new();
    std::fs::File::open(file).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    bytes.starts_with(b"TZif").then_some(TimeZone::Rules(bytes))
}
