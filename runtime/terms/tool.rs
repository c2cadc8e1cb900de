use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Cause, Error, Result};

/// All that a model or a reviewer is told about a tool, whatever its kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolDefinition {
    /// The bare name: letters, digits, `_` and `-`.
    pub name: String,
    pub description: String,
    /// A JSON Schema for an object. Empty, it takes any object.
    #[serde(default)]
    pub input_schema: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Map<String, Value>>,
    /// It changes nothing. A skill's tool so marked is held to it: it gets no writing and no tool that writes.
    #[serde(default)]
    pub read_only: bool,
    /// Calling it twice does no more than calling it once.
    #[serde(default)]
    pub idempotent: bool,
    /// It deploys, publishes or touches credentials, so no wildcard hands it to a delegate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sensitive: bool,
    /// Always listed to the model, where other tools wait to be searched for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub core: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// Shown while it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Where its data comes from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// More words to find it by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// Requests that it serves, in a user's words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
}

impl ToolDefinition {
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self { name: name.into(), description: description.into(), ..Self::default() }
    }

    /// Check the name and the kind of input, and spell out an implied `"type": "object"`.
    pub(crate) fn checked(mut self) -> Result<Self> {
        let name = &self.name;
        let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        if !plain || !(1..=64).contains(&name.len()) || name.contains("__") {
            return Err(Error::invalid(Cause::ToolName, format!("`{name}` is not a tool's name"))
                .hint("use 1 to 64 letters, digits, `-` and single `_`"));
        }
        if *self.input_schema.entry("type").or_insert("object".into()) != "object" {
            return Err(Error::invalid(Cause::Schema, format!("the input of `{name}` is not an object"))
                .hint("take a struct or a class with named fields"));
        }
        Ok(self)
    }
}

/// A tool as a session lists it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ToolInfo {
    /// The full name.
    pub name: String,
    pub definition: std::sync::Arc<ToolDefinition>,
    /// It belongs to an upstream server, which is not sandboxed.
    pub upstream: bool,
    /// The category that `refresh` put an upstream's tool in.
    pub category: Option<String>,
    #[serde(skip)]
    pub(crate) of_skill: bool,
}

impl ToolInfo {
    pub(crate) fn new(name: &str, definition: &ToolDefinition) -> Self {
        Self {
            name: name.into(),
            definition: definition.clone().into(),
            upstream: false,
            category: None,
            of_skill: false,
        }
    }

    pub(crate) fn bare_name(&self) -> &str {
        bare_name(&self.name)
    }
}

/// The longest name that model APIs take for a tool.
pub(crate) const MAX_TOOL_NAME: usize = 64;

/// A full name as model APIs and MCP clients take it: at most `room` letters, digits, `_` and `-`.
pub(crate) fn short_name(name: &str, room: usize) -> std::borrow::Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    if name.len() <= room && name.chars().all(plain) {
        return name.into();
    }
    let start: String = name.chars().filter(|c| plain(*c)).take(room - 17).collect();
    format!("{start}_{}", &crate::Digest::of(name).hex()[..room - 1 - start.len()]).into()
}

pub(crate) fn full_name(owner: &str, tool: &str) -> String {
    format!("{owner}__{tool}")
}

pub(crate) fn bare_name(name: &str) -> &str {
    split_name(name).map_or(name, |(_, bare)| bare)
}

/// The fields that a schema requires.
pub(crate) fn required(schema: &Map<String, Value>) -> impl Iterator<Item = &str> {
    schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

/// The skill or server, and the bare name.
pub(crate) fn split_name(name: &str) -> Option<(&str, &str)> {
    name.split_once("__")
}
