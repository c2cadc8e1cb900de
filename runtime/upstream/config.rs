//! The `mcpServers` JSON that MCP clients share, as they save it. Keys that only other clients know are passed over.

use std::{collections::BTreeMap, path::Path};

use jsonc_parser::{ParseOptions, cst::CstRootNode};
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Allow, Cause, Error, Result, ToolGlob,
    base::{text, yaml},
};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct ServerConfig {
    pub command: Option<String>,
    pub args: Vec<Word>,
    pub env: BTreeMap<String, Option<Word>>,
    pub env_file: Option<String>,
    pub cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub oauth: Option<OAuth>,
    /// With one, it runs in a native cell.
    #[serde(deserialize_with = "yaml::present")]
    pub grant: Option<Allow>,
    /// The operator's word for a server whose tools carry no annotations.
    pub read_only_tools: Vec<ToolGlob>,
    #[serde(rename = "type")]
    kind: Option<String>,
    /// The defaults of the file's `inputs`, by their ids.
    #[serde(skip)]
    pub inputs: BTreeMap<String, String>,
}

/// For a server that registers no client by itself.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct OAuth {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    pub callback_port: Option<u16>,
    pub scopes: Vec<String>,
}

/// A text, or a number or a switch that stands for one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Word(pub String);

impl TryFrom<Value> for Word {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Number(_) | Value::Bool(_) => Ok(Self(value.to_string())),
            _ => Err("an argument or a variable must be text"),
        }
    }
}

/// An entry that is wrong costs only its own server.
#[derive(Default)]
pub(super) struct Entries {
    pub named: BTreeMap<String, Result<ServerConfig>>,
    /// Of those that can have no name.
    pub faults: Vec<Error>,
}

pub(super) fn parse(file: &Path, bytes: &[u8]) -> Result<Entries> {
    let misshapen = |why: String| {
        Error::invalid(Cause::Json, why).at(file.display()).hint(r#"write {"mcpServers": {"NAME": {"command": …}}}"#)
    };
    let text = text::decode(bytes).map_err(|error| error.at(file.display()))?;
    let strict = ParseOptions { allow_missing_commas: false, ..Default::default() };
    let root = CstRootNode::parse(&text, &strict).map_err(|error| misshapen(error.to_string()))?;
    let Some(top) = root.value() else { return Ok(Entries::default()) };
    let top = top.as_object().ok_or_else(|| misshapen("it is no JSON object".into()))?;
    // VS Code's own settings have them one level down.
    let top = top.object_value("mcp").unwrap_or(top);
    let lists: Vec<_> = ["mcpServers", "servers"].into_iter().filter_map(|key| top.object_value(key)).collect();
    if lists.is_empty() && !top.properties().is_empty() {
        return Err(misshapen("it has no object `mcpServers`".into()));
    }
    let inputs = top.get("inputs").and_then(|inputs| inputs.value()?.to_serde_value()).unwrap_or_default();
    let mut entries = Entries::default();
    for property in lists.iter().flat_map(|list| list.properties()) {
        let written = property.name().and_then(|name| name.decoded_value().ok()).unwrap_or_default();
        let value = property.value().and_then(|value| value.to_serde_value()).unwrap_or_default();
        if value["disabled"] == true || value["enabled"] == false {
            continue;
        }
        let fault =
            |why: &str| Error::invalid(Cause::Upstream, format!("the server `{written}` {why}")).at(file.display());
        let Some(name) = usable_name(&written) else {
            entries.faults.push(fault("needs another name, of letters, digits, `-` and single `_`"));
            continue;
        };
        let is_repeated = entries.named.contains_key(&name);
        let config = if is_repeated { Err("is there twice".into()) } else { read_entry(value, &inputs) };
        entries.named.insert(name, config.map_err(|why| fault(&why)));
    }
    Ok(entries)
}

/// With a `-` for what a tool's name cannot have, as in `Figma Desktop`.
fn usable_name(written: &str) -> Option<String> {
    let words =
        written.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join("-");
    (!name.is_empty() && !name.contains("__") && !name.ends_with('_') && name != "pipeline").then_some(name)
}

fn read_entry(value: Value, inputs: &Value) -> Result<ServerConfig, String> {
    // Passing over it would leave the server unconfined.
    let is_misspelt = |key: &&String| *key != "grant" && strsim::osa_distance(&key.to_lowercase(), "grant") <= 1;
    if let Some(key) = value.as_object().and_then(|fields| fields.keys().find(is_misspelt)) {
        return Err(format!("has `{key}`; write `grant`"));
    }
    // The stock message quotes the value, which may be a key.
    let without_value = |error: serde_json::Error| match error.to_string().split_once(", expected ") {
        Some((start, expected)) if start.starts_with("invalid type") => {
            format!(
                "has a value that should be {}",
                if expected.starts_with("struct") { "an object" } else { expected }
            )
        }
        _ => format!("is not valid: {error}"),
    };
    let mut config: ServerConfig = serde_json::from_value(value).map_err(without_value)?;
    let default = |input: &Value| Some((input["id"].as_str()?.into(), input["default"].as_str()?.into()));
    config.inputs = inputs.as_array().into_iter().flatten().filter_map(default).collect();
    match &config.grant {
        _ if config.command.is_some() == config.url.is_some() => Err("needs either a `command` or a `url`".into()),
        _ if config.kind.as_deref() == Some("sse") => {
            Err("uses the old SSE transport; give its Streamable HTTP address".into())
        }
        Some(_) if config.url.is_some() => Err("has a `grant`, which holds only for a `command`".into()),
        Some(grant) if !grant.tools.is_empty() => Err("has `tools` in its `grant`, and a server calls none".into()),
        _ => Ok(config),
    }
}
