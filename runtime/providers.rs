//! Providers and profiles. They are read from the user's configuration and nowhere else.

use std::{
    collections::HashMap,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::Duration,
};

use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    Cause, Error, Result, Snapshot, Time, ToolGlob,
    base::{disk, similar, yaml},
    bundle::link_error,
    catalog::walk,
};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Command,
    Openai,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Provider {
    pub kind: Kind,
    #[serde(default)]
    pub command: Vec<String>,
    #[serde(default)]
    pub base_url: String,
    #[serde(default)]
    pub model: String,
    /// The variable that holds the key.
    pub api_key_env: Option<crate::VariableName>,
    /// More fields for each request, such as `temperature`.
    #[serde(default)]
    pub options: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    pub default_skills: Vec<String>,
    #[serde(default, deserialize_with = "yaml::present")]
    pub tools: Option<Vec<ToolGlob>>,
    #[serde(default, deserialize_with = "yaml::present")]
    pub mcp_servers: Option<Vec<String>>,
    timeout: Option<Time>,
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    pub skills: Vec<Arc<Snapshot>>,
    #[serde(skip)]
    pub client: OnceLock<Result<reqwest::Client>>,
}

impl Provider {
    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(120), |time| time.0)
    }

    pub fn key(&self) -> Result<Option<String>> {
        let unset = |name| {
            Error::invalid(
                Cause::Provider,
                format!("the key of the provider `{}` is in {name}, which is not set", self.name),
            )
        };
        let read = |name: &crate::VariableName| {
            std::env::var(&**name).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
        };
        self.api_key_env.as_ref().map(|name| read(name).ok_or_else(|| unset(name))).transpose()
    }

    pub fn too_slow(&self) -> Error {
        Error::limit(
            Cause::Time,
            format!("the provider `{}` gave no answer within {}", self.name, Time(self.timeout())),
        )
        .hint("raise its `timeout`")
    }

    pub fn failed(&self, why: impl std::fmt::Display) -> Error {
        Error::failed(
            Cause::Provider,
            format!("the provider `{}` {}", self.name, crate::text::shorten(&why.to_string(), 1000)),
        )
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Profile {
    pub system_prompt: String,
    #[serde(default, rename = "description")]
    _description: String,
}

/// Each file is read once for a reload.
#[derive(Default)]
pub(crate) struct Config {
    pub folder: PathBuf,
    providers: Mutex<HashMap<String, Arc<Provider>>>,
    profiles: Mutex<HashMap<String, Arc<Profile>>>,
}

impl Config {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, ..Self::default() }
    }

    pub fn provider(&self, name: &str) -> Result<Arc<Provider>> {
        remembered(&self.providers, name, || {
            let (mut provider, file): (Provider, _) = self.read("provider", name, "/provider.yaml")?;
            let url = provider.base_url.starts_with("http://") || provider.base_url.starts_with("https://");
            let fault = match provider.kind {
                Kind::Command if provider.command.is_empty() => {
                    "a `command` provider needs `command`, a list of a program and its arguments"
                }
                Kind::Openai if !url || provider.model.is_empty() => {
                    "an `openai` provider needs a `model`, and a `base_url` such as https://host/v1"
                }
                _ => "",
            };
            if !fault.is_empty() {
                return Err(Error::invalid(Cause::Provider, fault).at(file.display()));
            }
            let root = disk::resolve(&file.with_file_name("skills"));
            let found = if root.exists() { walk::walk(&root) } else { Default::default() };
            if let Some(fault) = found
                .faults
                .into_iter()
                .map(|(_, error)| error)
                .chain(found.links.iter().map(|link| link_error(link)))
                .next()
            {
                return Err(fault);
            }
            provider.skills =
                found.skills.iter().map(|folder| Snapshot::read(folder).map(Arc::new)).collect::<Result<_>>()?;
            provider.name = name.into();
            Ok(provider)
        })
    }

    pub fn profile(&self, name: &str) -> Result<Arc<Profile>> {
        remembered(&self.profiles, name, || Ok(self.read("profile", name, ".yaml")?.0))
    }

    fn read<T: DeserializeOwned>(&self, kind: &'static str, name: &str, ending: &str) -> Result<(T, PathBuf)> {
        let folder = self.folder.join(format!("{kind}s"));
        let file = folder.join(format!("{name}{ending}"));
        // A project's pipeline chooses the name, so it must not be a path.
        let plain = !name.starts_with('.') && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let Some(bytes) = plain.then(|| disk::read_optional(&file)).transpose()?.flatten() else {
            let names: Vec<_> = folder
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.file_name().to_string_lossy().replace(".yaml", ""))
                .collect();
            let hint = similar::did_you_mean(name, names.iter().map(String::as_str))
                .unwrap_or_else(|| format!("define it in {}/NAME{ending}", folder.display()));
            return Err(Error::invalid(kind, format!("there is no {kind} `{name}`")).hint(hint));
        };
        let parsed = yaml::read::<Option<T>>(&bytes, 1 << 20)
            .and_then(|parsed| parsed.ok_or_else(|| Error::invalid(kind, "it is empty")));
        Ok((parsed.map_err(|error| error.at(file.display()))?, file))
    }
}

fn remembered<T>(
    known: &Mutex<HashMap<String, Arc<T>>>,
    name: &str,
    load: impl FnOnce() -> Result<T>,
) -> Result<Arc<T>> {
    let mut known = known.lock();
    match known.get(name) {
        Some(value) => Ok(value.clone()),
        None => Ok(known.entry(name.into()).or_insert(load()?.into()).clone()),
    }
}
