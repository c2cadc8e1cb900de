//! What is known of the upstreams' tools without starting them: the cache in format 2.0.0.
//!
//! It is for ranking only. What a call may do is decided by what the running server says.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::{
    Cause, Error, Remedy, Result, ToolDefinition, ToolInfo, Warning,
    base::{disk, text},
    upstream::categories,
};

const VERSION: &str = "2.0.0";
const FRESH_FOR: Duration = Duration::from_secs(24 * 3600);

#[derive(Serialize, Deserialize)]
pub(super) struct CacheFile {
    version: String,
    generated_at: String,
    #[serde(default)]
    tool_count: usize,
    pub categories: BTreeMap<String, Category>,
    tools: BTreeMap<String, Entry>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Category {
    pub name: String,
    pub description: String,
    pub keywords: Vec<String>,
    pub tools: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Entry {
    category: String,
    description: String,
}

/// What the format has no room for, kept beside it.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Details {
    /// The servers that have answered.
    pub servers: BTreeSet<String>,
    pub tools: BTreeMap<String, ToolDefinition>,
}

#[derive(Default)]
pub(crate) struct Directory {
    pub tools: Vec<ToolInfo>,
    pub categories: BTreeMap<String, Category>,
    /// The servers of which it says nothing.
    pub unknown: Vec<String>,
    pub warnings: Vec<Warning>,
}

impl CacheFile {
    pub fn of(details: &Details) -> Self {
        let categories = categories::group(&details.tools);
        let members = categories.iter().flat_map(|(key, category)| category.tools.iter().map(move |name| (name, key)));
        let entry = |(name, key): (&String, &String)| {
            (name.clone(), Entry { category: key.clone(), description: details.tools[name].description.clone() })
        };
        let (tools, generated_at) =
            (members.map(entry).collect(), humantime::format_rfc3339_seconds(SystemTime::now()).to_string());
        Self { version: VERSION.into(), generated_at, tool_count: details.tools.len(), categories, tools }
    }

    /// A project's file may be anything, so it is read as a bundle's are.
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |_| Error::invalid(Cause::ToolCache, "it is missing, or not a regular file of at most 64 MiB");
        let read = || {
            let bytes = disk::read_regular(rustix::fs::CWD, &disk::resolve(path), 64 << 20).map_err(unreadable)?;
            let file: Self = serde_json::from_str(&text::decode(&bytes)?)
                .map_err(|error| Error::invalid(Cause::ToolCache, error.to_string()))?;
            if file.version.starts_with("2.") {
                Ok(file)
            } else {
                Err(Error::invalid(Cause::ToolCache, format!("its format is {}, not {VERSION}", file.version)))
            }
        };
        read().map_err(|error| error.at(format_args!("the tool cache {}", path.display())))
    }

    pub fn generated(&self) -> Option<SystemTime> {
        // An offset moves it by less than the day that matters. A date further on would outrank every refresh.
        humantime::parse_rfc3339_weak(self.generated_at.get(..19)?)
            .ok()
            .filter(|time| *time < SystemTime::now() + FRESH_FOR)
    }

    /// Only the tools that `keep` accepts by their full names.
    pub fn into_directory(self, details: &Details, keep: impl Fn(&str) -> bool) -> Directory {
        let stale = self.generated().is_none_or(|time| time.elapsed().is_ok_and(|age| age > FRESH_FOR));
        let warnings = stale.then(|| {
            Warning::new(Cause::StaleCache, format!("the tool cache is over 24 hours old; run {}", Remedy::Refresh))
        });
        let info = |(name, entry): (String, Entry)| {
            let bare = crate::terms::bare_name(&name);
            let definition =
                details.tools.get(&name).cloned().unwrap_or_else(|| ToolDefinition::new(bare, entry.description));
            ToolInfo {
                name,
                definition: definition.into(),
                upstream: true,
                category: Some(entry.category),
                of_skill: false,
            }
        };
        let tools = self.tools.into_iter().filter(|(name, _)| keep(name)).map(info).collect();
        Directory { tools, categories: self.categories, unknown: Vec::new(), warnings: warnings.into_iter().collect() }
    }
}
