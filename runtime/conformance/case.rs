use std::{collections::BTreeMap, net::IpAddr, path::Path};

use include_dir::{Dir, include_dir};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Cause, Error, Result,
    base::{embedded, yaml},
    tools::{
        Variables,
        template::{self, Spelling, Template},
    },
};

static CASES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/tests/conformance");

pub(crate) const PROMISES: [&str; 12] = [
    "Nothing is injected or run from a bad bundle",
    "What is shown and run is what was checked",
    "Authority only narrows",
    "A cell touches only granted files",
    "No host sockets or environment; HTTP only as granted",
    "A cell never has a secret's value",
    "Every call ends within its limits",
    "Nothing passes between calls or sessions",
    "A skill's text stays text",
    "Every refusal is recorded and explained",
    "Every change to files is listed and can be undone",
    "Only the operator widens a grant",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Cell {
    Wasm,
    Native,
}

/// A refusal and its twin, in which the same act is allowed.
pub(crate) struct Case {
    pub name: String,
    pub promise: usize,
    /// The one kind of cell that can try it, or in which it comes out as written.
    only_in: Option<Cell>,
    pub(super) refused: Half,
    pub(super) allowed: Half,
}

/// A scene, before the names of its folder and ports are known.
pub(super) struct Half {
    scene: Map<String, Value>,
    variables: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Scene {
    #[serde(default)]
    pub files: Map<String, Value>,
    #[serde(default)]
    pub policy: Map<String, Value>,
    #[serde(default)]
    pub sessions: BTreeMap<String, CaseSession>,
    /// All the names that resolve.
    #[serde(default)]
    pub hosts: BTreeMap<String, Vec<IpAddr>>,
    #[serde(default)]
    pub own_cache: bool,
    pub total_memory: Option<crate::ByteSize>,
    #[serde(rename = "do")]
    pub actions: Vec<Map<String, Value>>,
    #[serde(default)]
    pub outside: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub(super) struct CaseSession {
    pub spec: crate::host::SessionSpec,
    /// What its operator says to each question in turn. The last is said to all further ones.
    pub answers: Vec<crate::Answer>,
}

impl TryFrom<Map<String, Value>> for CaseSession {
    type Error = serde_json::Error;

    fn try_from(mut keys: Map<String, Value>) -> serde_json::Result<Self> {
        let answers = serde_json::from_value(keys.remove("answers").unwrap_or(json!([])))?;
        Ok(Self { answers, spec: serde_json::from_value(keys.into())? })
    }
}

impl Case {
    /// The built-in cases, or those in the YAML files of a folder.
    pub fn load(folder: Option<&Path>) -> Result<Vec<Self>> {
        let mut files: Vec<_> = match folder {
            None => {
                embedded::files(&CASES).into_iter().map(|(path, bytes)| (path.to_owned(), bytes.to_vec())).collect()
            }
            Some(folder) => (folder.read_dir().and_then(|entries| {
                entries.map(|entry| entry.and_then(|entry| Ok((entry.path(), std::fs::read(entry.path())?)))).collect()
            }))
            .map_err(|error| Error::unreadable(folder, error))?,
        };
        files.retain(|(path, _)| path.extension().is_some_and(|end| end == "yaml" || end == "yml"));
        files.sort();
        let mut cases = Vec::new();
        for (path, bytes) in files {
            let written = yaml::read::<Vec<Map<String, Value>>>(&bytes, 4 << 20)
                .and_then(|all| all.into_iter().map(expand).collect::<Result<Vec<_>>>());
            cases.extend(written.map_err(|error| error.at(path.display()))?.into_iter().flatten());
        }
        Ok(cases)
    }

    /// A core module has no native build, and the cases of the host's own work need no cell of a second kind.
    pub fn is_for(&self, cell: Cell) -> bool {
        let has_module = |half: &Half| {
            let actions = half.scene.get("do").and_then(Value::as_array);
            actions.into_iter().flatten().any(|action| action.get("module").is_some())
        };
        match (self.only_in, cell) {
            (Some(only), _) => only == cell,
            (None, Cell::Wasm) => true,
            (None, Cell::Native) => {
                let halves = [&self.refused, &self.allowed];
                halves.iter().all(|half| half.needs_only_a_cell(&["sessions"]) && !has_module(half))
            }
        }
    }

    /// Whether it needs nothing but a cell with a grant, so that any runtime can take it.
    pub fn is_cell_level(&self) -> bool {
        [&self.refused, &self.allowed].iter().all(|half| half.needs_only_a_cell(&[]))
    }
}

/// A case for each row of `each`.
fn expand(mut scene: Map<String, Value>) -> Result<Vec<Case>> {
    let name = scene.remove("name").map(template::as_text).ok_or_else(|| bad("a case has no `name`"))?;
    let lacks = |what: &str| bad(format!("`{name}` needs {what}"));
    let promise = scene.remove("promise").and_then(|number| number.as_u64());
    let promise = promise.map(|number| number as usize).filter(|number| (1..=PROMISES.len()).contains(number));
    let promise = promise.ok_or_else(|| lacks(&format!("a `promise` from 1 to {}", PROMISES.len())))?;
    let only_in = scene.remove("cell").map(serde_json::from_value).transpose();
    let only_in = only_in.map_err(|_| lacks("`cell: wasm`, `cell: native` or no `cell`"))?;
    let object = |value: Option<Value>| if let Some(Value::Object(fields)) = value { fields } else { Map::new() };
    let (mut twin, variables) = (object(scene.remove("twin")), object(scene.remove("vars")));
    if twin.is_empty() {
        return Err(lacks("a `twin` that says what is different when the act is allowed"));
    }
    let rows = if let Some(Value::Array(rows)) = scene.remove("each") { rows } else { vec![json!({})] };
    let twin_variables = object(twin.remove("vars"));
    let mut other = scene.clone();
    other.remove("outside");
    for (key, value) in twin {
        match (other.get_mut(&key), value) {
            (Some(Value::Object(files)), Value::Object(more)) if key == "files" => files.extend(more),
            (_, value) => drop(other.insert(key, value)),
        }
    }
    let case = |row: Value| {
        let row = object(Some(row));
        let label = row
            .values()
            .next()
            .map(|value| format!(" ({})", crate::text::shorten(&template::as_text(value.clone()), 40)));
        let own: Map<_, _> = variables.clone().into_iter().chain(row).collect();
        let twin =
            Half { scene: other.clone(), variables: own.clone().into_iter().chain(twin_variables.clone()).collect() };
        Case {
            name: name.clone() + &label.unwrap_or_default(),
            promise,
            only_in,
            refused: Half { scene: scene.clone(), variables: own },
            allowed: twin,
        }
    };
    Ok(rows.into_iter().map(case).collect())
}

impl Half {
    fn needs_only_a_cell(&self, further_keys: &[&str]) -> bool {
        let within = |keys: &Map<String, Value>, known: &[&str]| keys.keys().all(|key| known.contains(&&**key));
        let of_a_cell = |action: &Value| {
            action.as_object().is_some_and(|keys| {
                within(
                    keys,
                    &["probe", "module", "stdin", "swapping", "leaking", "after", "expect", "refused", "allowed"],
                )
            })
        };
        let in_skills = |files: &Map<String, Value>| files.keys().any(|path| path.starts_with("skills/"));
        within(&self.scene, &[&["files", "policy", "do", "outside"], further_keys].concat())
            && self
                .scene
                .get("policy")
                .and_then(Value::as_object)
                .is_none_or(|policy| within(policy, &["defaults", "deny"]))
            && !self.scene.get("files").and_then(Value::as_object).is_some_and(in_skills)
            && self.scene.get("do").and_then(Value::as_array).is_some_and(|actions| actions.iter().all(of_a_cell))
    }

    pub fn scene(&self, mut variables: Variables) -> Result<Scene> {
        for (name, value) in &self.variables {
            let value = fill(value, &variables)?;
            variables.set(name, value);
        }
        serde_json::from_value(fill(&self.scene.clone().into(), &variables)?).map_err(bad)
    }
}

/// Keys too, since they name files.
fn fill(value: &Value, variables: &Variables) -> Result<Value> {
    let text = |text: &str| Template::parse_text(text, Spelling::Dollar, &variables.names())?.fill(variables);
    match value {
        Value::String(written) => text(written),
        Value::Array(items) => items.iter().map(|item| fill(item, variables)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| Ok((template::as_text(text(key)?), fill(value, variables)?))).collect()
        }
        other => Ok(other.clone()),
    }
}

pub(super) fn bad(why: impl std::fmt::Display) -> Error {
    Error::invalid(Cause::Case, why.to_string())
}

/// A mistake in the case itself, which says nothing of the runtime. It ends the run.
pub(super) fn miswritten(why: impl std::fmt::Display) -> Error {
    Error::invalid(Cause::Usage, why.to_string())
}
