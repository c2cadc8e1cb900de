//! What our own tools take. Their schemas are made from these types, whose comments a model reads.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value};

use crate::{Cause, Error, Result};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Activate {
    pub name: String,
    pub arguments: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Info {
    pub name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadResource {
    #[serde(alias = "name")]
    pub skill: String,
    pub path: String,
    pub offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadMore {
    pub handle: String,
    pub offset: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Exec {
    pub skill: String,
    /// A script, by its path in the skill
    pub file: Option<String>,
    /// As `python -m`
    pub module: Option<String>,
    /// As `python -c`
    pub code: Option<String>,
    /// As `bash -c`
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub stdin: Option<String>,
    pub cwd: Option<String>,
    /// A file to save the output in
    pub stdout_to: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    pub query: String,
    pub limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Call {
    #[serde(alias = "tool")]
    pub name: String,
    #[serde(alias = "params", alias = "input")]
    pub arguments: Option<Map<String, Value>>,
    pub skip_prerequisites: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Route {
    pub task: String,
    pub dry_run: Option<bool>,
    pub skip_prerequisites: Option<bool>,
}

pub(super) fn parse<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|error| Error::invalid(Cause::Input, error.to_string()))
}

/// In the plainest form, which every model API takes: one type to a field, and no formats.
pub(super) fn schema<T: JsonSchema>() -> Map<String, Value> {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<T>().to_value();
    for field in schema["properties"].as_object_mut().into_iter().flat_map(Map::values_mut) {
        // An optional field's type is a list whose second entry is `null`.
        if let Some(kind) = field["type"].get(0).cloned() {
            field["type"] = kind;
        }
        if let Some(keywords) = field.as_object_mut() {
            keywords.retain(|keyword, _| ["type", "items", "description"].contains(&&**keyword));
        }
    }
    ["type", "properties", "required"].into_iter().map(|keyword| (keyword.into(), schema[keyword].take())).collect()
}
