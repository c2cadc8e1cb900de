use std::{fmt, str::FromStr, time::Duration};

use serde::{Deserialize, Serialize};

const MIB: u64 = 1 << 20;

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $default:expr,)*) => {
        /// What one call may spend, nested calls included.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
        #[non_exhaustive]
        pub struct Limits { $($(#[$doc])* pub $name: $type,)* }

        /// The limits that a manifest, a rule or a flag sets. The others are left as they are.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct LimitSettings {
            $($(#[$doc])* #[serde(skip_serializing_if = "Option::is_none")] pub $name: Option<$type>,)*
        }

        impl Default for Limits {
            fn default() -> Self {
                Self { $($name: $default,)* }
            }
        }

        impl Limits {
            /// These limits with the given ones put in their place.
            pub(crate) fn set(self, settings: &LimitSettings) -> Self {
                Self { $($name: settings.$name.unwrap_or(self.$name),)* }
            }

            /// The lower of each pair.
            pub(crate) fn lower(self, other: Self) -> Self {
                Self { $($name: self.$name.min(other.$name),)* }
            }
        }

        impl LimitSettings {
            /// These settings, with the given ones winning.
            pub(crate) fn then(self, later: &Self) -> Self {
                Self { $($name: later.$name.or(self.$name),)* }
            }

            /// These settings, but for the limits that `other` sets.
            pub(crate) fn without(self, other: &Self) -> Self {
                Self { $($name: self.$name.filter(|_| other.$name.is_none()),)* }
            }
        }
    };
}

limits! {
    /// Wall time.
    time: Time = Time(Duration::from_secs(30)),
    /// All memories and tables.
    memory: ByteSize = ByteSize(512 * MIB),
    /// A tool's JSON input, or a program's standard input.
    input: ByteSize = ByteSize(16 * MIB),
    /// Results, captured output and logs.
    output: ByteSize = ByteSize(16 * MIB),
    /// Bytes written to files, holes included.
    written: ByteSize = ByteSize(256 * MIB),
    /// Files and folders made.
    files: u64 = 10_000,
    /// Handles open at one time.
    handles: u64 = 512,
    /// Depth of nested calls.
    depth: u64 = 10,
    /// Number of nested calls.
    calls: u64 = 200,
    /// HTTP bodies, sent and received.
    http: ByteSize = ByteSize(64 * MIB),
}

impl Limits {
    /// So high that nothing reaches them.
    pub(crate) fn none() -> Self {
        let count = u64::MAX / 2;
        let (bytes, time) = (ByteSize(count), Time(Duration::from_secs(365 * 86_400)));
        Self {
            time,
            memory: bytes,
            input: bytes,
            output: bytes,
            written: bytes,
            files: count,
            handles: count,
            depth: count,
            calls: count,
            http: bytes,
        }
    }

    /// These limits, lowered where the settings are lower.
    pub(crate) fn at_most(self, settings: &LimitSettings) -> Self {
        self.lower(self.set(settings))
    }
}

/// A length of time with its unit: `500ms`, `10s`, `2m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub Duration);

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero() && time.as_secs() <= 7 * 86_400);
        time.map(Self)
            .ok_or_else(|| format!("`{text}` is not a time up to 7 days; give a unit, as in `500ms`, `10s` or `2m`"))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

/// A number of bytes with its unit: `64KiB`, `512MiB`, `1GB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ByteSize(pub u64);

const UNITS: [(&str, u64); 7] = [
    ("GiB", 1 << 30),
    ("MiB", MIB),
    ("KiB", 1 << 10),
    ("B", 1),
    ("GB", 1_000_000_000),
    ("MB", 1_000_000),
    ("KB", 1000),
];

impl FromStr for ByteSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let factor = UNITS.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit)).map(|(_, factor)| *factor as f64);
        let bytes = number.trim().parse::<f64>().ok().zip(factor).map(|(number, factor)| number * factor);
        match bytes {
            Some(bytes) if (0.0..=(1u64 << 50) as f64).contains(&bytes) => Ok(Self(bytes as u64)),
            _ => Err(format!("`{text}` is not a size; give a unit, as in `64KiB`, `512MiB` or `1GB`")),
        }
    }
}

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, factor) = UNITS.iter().find(|(_, factor)| self.0.is_multiple_of(*factor)).unwrap_or(&("B", 1));
        write!(f, "{}{name}", self.0 / factor)
    }
}

crate::as_string!(Time);
crate::as_string!(ByteSize);
