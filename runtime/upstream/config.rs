//! The `mcpServers` JSON that MCP clients share. Keys that only other clients know are passed over.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    Cause, Error, Result, ToolGlob,
    base::{text, yaml::Pairs},
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ServerConfig {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// The operator's word for a server whose tools carry no annotations.
    pub read_only_tools: Vec<ToolGlob>,
    disabled: bool,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
struct File {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: Pairs<String, ServerConfig>,
}

pub(super) fn parse(file: &Path, bytes: &[u8]) -> Result<Vec<(String, ServerConfig)>> {
    let read = || {
        let File { servers } = serde_json::from_str(&text::decode(bytes)?).map_err(|error| {
            Error::invalid(Cause::Json, error.to_string()).hint(
                r#"write plain JSON, with no comments or trailing commas: {"mcpServers": {"NAME": {"command": …}}}"#,
            )
        })?;
        servers
            .0
            .into_iter()
            .filter(|(_, config)| !config.disabled)
            .map(|(name, config)| check(&name, &config).map(|()| (name, config)))
            .collect::<Result<_>>()
    };
    read().map_err(|error: Error| error.at(file.display()))
}

fn check(name: &str, config: &ServerConfig) -> Result<()> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let fault = if !plain || name.is_empty() || name.contains("__") || name.ends_with('_') || name == "pipeline" {
        "needs another name, of letters, digits, `-` and single `_`"
    } else if config.command.is_some() == config.url.is_some() {
        "needs either a `command` or a `url`"
    } else if config.kind.as_deref() == Some("sse") {
        "uses the old SSE transport; give its Streamable HTTP address"
    } else {
        return Ok(());
    };
    Err(Error::invalid(Cause::Upstream, format!("the server `{name}` {fault}")))
}

/// `${NAME}` and `${NAME:-default}` come from our environment, so that the file need hold no key.
pub(super) fn expand(text: &str) -> Result<String> {
    let mut parts = text.split("${");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.try_fold(start, |done, part| {
        let Some((inside, rest)) = part.split_once('}') else { return Ok(done + "${" + part) };
        let (name, default) =
            inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default.to_owned())));
        let value = std::env::var(name)
            .ok()
            .or(default)
            .ok_or_else(|| Error::invalid(Cause::Upstream, format!("the variable {name} is not set")))?;
        Ok(done + &value + rest)
    })
}
