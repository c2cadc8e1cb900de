//! The user's time zone, found as the C library finds it. Every cell may know it: "today" depends on it.

use std::{io::Read, path::Path};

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
        let database = std::env::var_os("TZDIR").unwrap_or_else(|| "/usr/share/zoneinfo".into());
        rules(&Path::new(&database).join(name)).or_else(|| Some(Self::Named(name.into())))
    }
}

fn rules(file: &Path) -> Option<TimeZone> {
    let mut bytes = Vec::new();
    std::fs::File::open(file).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    bytes.starts_with(b"TZif").then_some(TimeZone::Rules(bytes))
}
