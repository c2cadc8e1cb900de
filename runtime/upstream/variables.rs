//! Filling the variables of a server's entry in, and keeping their values out of errors.

use std::{collections::BTreeMap, path::Path};

use crate::{Allow, Cause, Error, Result, base::text, upstream::config::ServerConfig};

/// A shorter value is no key, and would turn up in messages by chance.
const SHORTEST_HIDDEN: usize = 6;
const HIDDEN: &str = "(hidden)";

/// An entry with nothing left to fill in.
#[derive(Default)]
pub(super) struct Filled {
    /// The command and its arguments. None for a server with a URL.
    pub words: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<String>,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub keys: Keys,
}

/// What may be a key, each with what a message has in its place.
#[derive(Clone, Default)]
pub(super) struct Keys(Vec<(String, String)>);

impl Keys {
    pub fn add(&mut self, value: &str, shown: &str) {
        let json = serde_json::Value::from(value).to_string();
        for value in [value, &json[1..json.len() - 1]] {
            if value.len() >= SHORTEST_HIDDEN && !self.0.iter().any(|(known, _)| known == value) {
                self.0.push((value.into(), shown.into()));
            }
        }
        self.0.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
    }

    /// The password in an address, and the values in its query.
    pub fn add_of_address(&mut self, address: &str) {
        let Ok(url) = reqwest::Url::parse(address) else { return };
        let in_query = url.query().unwrap_or_default().split('&').filter_map(|pair| Some(pair.split_once('=')?.1));
        url.password().into_iter().chain(in_query).for_each(|value| self.add(value, HIDDEN));
    }

    pub fn hide(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (value, shown)| text.replace(value, shown))
    }
}

pub(super) struct Filler<'a> {
    pub config: &'a ServerConfig,
    pub project: &'a Path,
    pub keys: Keys,
}

impl Filler<'_> {
    pub fn fill_all(mut self) -> Result<Filled> {
        let (config, mut filled) = (self.config, Filled::default());
        for word in config.command.iter().chain(config.args.iter().map(|word| &word.0)) {
            filled.words.push(self.fill(word)?);
        }
        if let Some(file) = &config.env_file {
            filled.env = read_env_file(&self.project.join(self.fill(file)?))?;
        }
        for (name, value) in config.env.iter().filter_map(|(name, value)| Some((name, &value.as_ref()?.0))) {
            filled.env.insert(name.clone(), self.fill(value)?);
        }
        for (name, value) in &config.headers {
            filled.headers.push((name.clone(), self.fill(value)?));
        }
        filled.cwd = config.cwd.as_ref().map(|cwd| self.fill(cwd)).transpose()?;
        filled.url = self.fill(config.url.as_deref().unwrap_or_default())?;
        self.note_written_keys(&filled);
        Ok(Filled { keys: self.keys, ..filled })
    }

    pub fn fill_grant(&mut self, grant: &Allow) -> Result<Allow> {
        let mut grant = grant.clone();
        for path in grant.read.iter_mut().chain(&mut grant.write) {
            *path = self.fill(&path.to_string_lossy())?.into();
        }
        Ok(grant)
    }

    /// Many files have their keys as they are, and not in variables.
    fn note_written_keys(&mut self, filled: &Filled) {
        let is_for_key = |name: &str| {
            ["key", "token", "secret", "pass", "auth", "cred"].iter().any(|word| name.to_lowercase().contains(word))
        };
        let after_flags =
            filled.words.windows(2).filter(|pair| pair[0].starts_with('-')).map(|pair| (&*pair[0], &*pair[1]));
        let in_flags = filled.words.iter().filter_map(|word| word.split_once('=').or(word.split_once(": ")));
        let variables = filled.env.iter().map(|(name, value)| (&**name, &**value));
        let named =
            after_flags.chain(in_flags).chain(variables).filter(|(name, _)| is_for_key(name)).map(|(_, value)| value);
        for value in named.chain(filled.headers.iter().map(|(_, value)| &**value)) {
            // As in `Bearer TOKEN`, or `session=KEY; lang=en`.
            value
                .split([' ', ';', ',', '='])
                .filter(|part| *part != "Bearer")
                .chain([value])
                .for_each(|part| self.keys.add(part, HIDDEN));
        }
        filled
            .words
            .iter()
            .chain(filled.env.values())
            .chain([&filled.url])
            .for_each(|word| self.keys.add_of_address(word));
        self.keys.add(&filled.url, "(its address)");
        if let Ok(url) = reqwest::Url::parse(&filled.url) {
            url.path().split('/').filter(|name| name.len() >= 16).for_each(|name| self.keys.add(name, HIDDEN));
        }
    }

    pub fn fill(&mut self, text: &str) -> Result<String> {
        let mut parts = text.split("${");
        let start = parts.next().unwrap_or_default().to_owned();
        parts.try_fold(start, |done, part| match part.split_once('}') {
            Some((inside, rest)) => Ok(done + &self.value_of(inside)? + rest),
            None => Ok(done + "${" + part),
        })
    }

    fn value_of(&mut self, written: &str) -> Result<String> {
        let shown = |path: &Path| path.to_string_lossy().into_owned();
        let (name, default) = match written {
            "workspaceFolder" | "workspaceRoot" => return Ok(shown(self.project)),
            "workspaceFolderBasename" => return Ok(shown(self.project.file_name().unwrap_or_default().as_ref())),
            "userHome" => return Ok(shown(&std::env::home_dir().unwrap_or_default())),
            "pathSeparator" | "/" => return Ok("/".into()),
            // VS Code would ask for it. A server has nobody to ask.
            _ if let Some(id) = written.strip_prefix("input:") => (
                id.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
                self.config.inputs.get(id).map(String::as_str),
            ),
            _ => {
                let (name, default) =
                    written.split_once(":-").map_or((written, None), |(name, default)| (name, Some(default)));
                (name.strip_prefix("env:").unwrap_or(name).to_owned(), default)
            }
        };
        let unset = || {
            let stands_for = if written.starts_with("input:") {
                format!(", which stands for `${{{written}}}`,")
            } else {
                String::new()
            };
            Error::invalid(Cause::Upstream, format!("the variable {name}{stands_for} is not set"))
        };
        let Ok(value) = std::env::var(&name) else { return default.map(String::from).ok_or_else(unset) };
        if !["HOME", "PWD", "USER"].contains(&&*name) {
            self.keys.add(&value, &format!("${{{name}}}"));
        }
        Ok(value)
    }
}

fn read_env_file(file: &Path) -> Result<BTreeMap<String, String>> {
    let bytes = std::fs::read(file).map_err(|error| Error::unreadable(file, error))?;
    let text = text::decode(&bytes).map_err(|error| error.at(file.display()))?;
    let variable = |line: &str| {
        let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
        let value = match value.trim().chars().next() {
            Some(quote @ ('"' | '\'')) => value.trim()[1..].rsplit_once(quote)?.0,
            _ => value.split(" #").next()?.trim(),
        };
        Some((name.trim().to_owned(), value.to_owned()))
    };
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let not_one =
        |number: usize| Error::invalid(Cause::Upstream, format!("line {number} is not NAME=VALUE")).at(file.display());
    lines.map(|(number, line)| variable(line).ok_or_else(|| not_one(number))).collect()
}
