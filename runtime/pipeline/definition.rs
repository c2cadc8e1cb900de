//! A pipeline's file, as a plan.

use std::{path::Path, sync::Arc};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Cause, Error, Result, ToolDefinition, ToolGlob,
    base::{disk, yaml},
    providers::Config,
    tools::{
        plan::{Plan, Step},
        template::{self, Spelling, Template},
    },
};

const MAX_BYTES: usize = 1 << 20;
const MAX_STEPS: usize = 200;
/// Each argument is a flag of `skillcell run`, where `--write notes` would be a grant.
pub(crate) const RESERVED: &str = "arg cache dry-run env help input json mcp-config memory native net no-ask no-audit policy provider read secret show-prompt skills timeout tool verbose write";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    description: Option<String>,
    read_only: bool,
    arguments: Vec<Argument>,
    steps: Vec<WrittenStep>,
    output: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Argument {
    name: String,
    default: Option<Value>,
    description: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Prompt,
    Tool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenStep {
    #[serde(rename = "type")]
    kind: Kind,
    name: Option<String>,
    pub provider: Option<String>,
    pub profile: Option<String>,
    #[serde(default, deserialize_with = "yaml::present")]
    pub skills: Option<Vec<String>>,
    #[serde(default, deserialize_with = "yaml::present")]
    pub tools: Option<Vec<ToolGlob>>,
    pub tool: Option<String>,
    prompt: Option<String>,
    input: Option<String>,
    args: Option<Map<String, Value>>,
    pub output_var: Option<String>,
}

/// A step of a parsed pipeline.
pub(super) struct Stage {
    pub written: WrittenStep,
    /// As messages name it.
    pub label: String,
    pub config: Arc<Config>,
    /// Its parameters hold no earlier result, so they can be checked before anything runs.
    pub foreseeable: bool,
    pub literal: bool,
}

pub(super) struct Pipeline {
    pub(super) definition: ToolDefinition,
    pub(super) defaults: Map<String, Value>,
    pub(super) plan: Plan<Stage>,
    pub(super) output: Option<Template>,
}

impl Pipeline {
    pub(super) fn load(path: &Path, config: &Arc<Config>) -> Result<Self> {
        let unreadable = |_| Error::invalid(Cause::Pipeline, "it is missing, or not a regular file of at most 1 MiB");
        let bytes = disk::read_regular(rustix::fs::CWD, &disk::resolve(&disk::absolute(path)?), MAX_BYTES as u64)
            .map_err(unreadable);
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        bytes
            .and_then(|bytes| Self::new(&name, yaml::read(&bytes, MAX_BYTES)?, config))
            .map_err(|error| error.at(path.display()))
    }

    fn new(name: &str, file: File, config: &Arc<Config>) -> Result<Self> {
        if !(1..=MAX_STEPS).contains(&file.steps.len()) {
            return Err(Error::invalid(Cause::Pipeline, format!("a pipeline has 1 to {MAX_STEPS} `steps`")));
        }
        let mut known = vec!["input".to_owned()];
        let mut properties = json!({"input": {"description": "The text to work on."}});
        for Argument { name, default, description } in &file.arguments {
            if RESERVED.split_whitespace().any(|flag| flag == name) {
                return Err(Error::invalid(
                    Cause::Pipeline,
                    format!("`{name}` cannot name an argument: `--{name}` is a flag of skillcell's own"),
                )
                .hint("choose another name"));
            }
            declare(&mut known, name)?;
            let keys = [("description", description.clone().map(Value::from)), ("default", default.clone())];
            properties[name] = keys.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        }
        let mut steps = Vec::new();
        for (number, written) in (1..).zip(file.steps) {
            let label = format!(
                "step {} of `{name}`",
                written.name.as_ref().map_or(number.to_string(), |name| format!("`{name}`"))
            );
            let params = written.params(&known).map_err(|error| error.at(&label))?;
            let used = params.names();
            let foreseeable = !known[1 + file.arguments.len()..].iter().any(|result| used.contains(&**result));
            let output = written.output_var.clone();
            output.iter().try_for_each(|name| declare(&mut known, name))?;
            steps.push(Step {
                action: Stage { written, label, config: config.clone(), foreseeable, literal: params.is_literal() },
                params: params.into(),
                output,
                required: true,
            });
        }
        let output = file.output.map(|text| parse(&text.into(), &known)).transpose()?;
        let required: Vec<_> = file
            .arguments
            .iter()
            .filter(|argument| argument.default.is_none())
            .map(|argument| &argument.name)
            .collect();
        let schema =
            json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        let definition = ToolDefinition {
            input_schema: schema.as_object().cloned().unwrap_or_default(),
            read_only: file.read_only,
            domain: Some("pipeline".into()),
            ..ToolDefinition::new(name, file.description.unwrap_or_else(|| format!("Run the pipeline {name}.")))
        };
        let defaults = file.arguments.into_iter().filter_map(|argument| Some((argument.name, argument.default?)));
        Ok(Self {
            definition,
            defaults: defaults.chain([("input".into(), "".into())]).collect(),
            plan: Plan { steps, at_once: false },
            output,
        })
    }
}

impl WrittenStep {
    /// A prompt's text, or a tool's input.
    fn params(&self, known: &[String]) -> Result<Template> {
        let wrong = |why: &str| Err(Error::invalid(Cause::Pipeline, why));
        match (self.kind, &self.prompt, &self.tool) {
            (Kind::Prompt, Some(prompt), None) if self.input.is_none() && self.args.is_none() => {
                parse(&prompt.as_str().into(), known)
            }
            (Kind::Prompt, ..) => wrong("a `prompt` step has a `prompt`, and no `tool`, `input` or `args`"),
            (Kind::Tool, None, Some(_)) => {
                let input = self.input.iter().map(|input| ("input".to_owned(), input.as_str().into()));
                parse(&self.args.clone().into_iter().flatten().chain(input).collect(), known)
            }
            (Kind::Tool, ..) => wrong("a `tool` step has a `tool`, and no `prompt`"),
        }
    }
}

fn parse(value: &Value, known: &[String]) -> Result<Template> {
    Template::parse(value, Spelling::Braces, &known.iter().map(String::as_str).collect::<Vec<_>>())
}

fn declare(known: &mut Vec<String>, name: &str) -> Result<()> {
    if !template::is_name(name) || name == "input" {
        return Err(Error::invalid(Cause::Pipeline, format!("`{name}` cannot name a variable"))
            .hint("use a plain word other than `input`"));
    }
    known.push(name.into());
    Ok(())
}
