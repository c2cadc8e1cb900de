//! Prerequisite calls that come before a tool. They apply at the gate, so no way of calling a tool avoids them.

use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Call, Cause, Digest, Error, Prerequisite, Result, ToolGlob,
    search::words,
    terms::{bare_name, full_name, required, split_name},
    tools::{
        Provenance, Tool, Variables,
        plan::{Action, Plan, Step},
        retry,
        template::{Spelling, Template},
    },
};

/// A session forgets the steps it has taken after this many, and takes them again.
const MAX_REMEMBERED: usize = 100_000;

/// Calls that must, or should, come before certain tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workflow {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default = "enabled")]
    pub enabled: bool,
    #[serde(default)]
    pub mode: WorkflowMode,
    pub triggers: WorkflowTriggers,
    pub steps: Vec<WorkflowStep>,
}

fn enabled() -> bool {
    true
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WorkflowMode {
    /// The steps run first.
    #[default]
    Enforce,
    /// The call stops and names them, unless the caller skips them.
    Warn,
    /// The call goes ahead and mentions them.
    Suggest,
}

/// Any one of these sets a workflow off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkflowTriggers {
    /// Matched against the full name and the bare one.
    pub tools: Vec<ToolGlob>,
    pub category: Option<String>,
    /// Words of the tool's name, or of a task given to `route`.
    pub keywords: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WorkflowStep {
    /// A bare name means the tool of that name beside the one being called. `a|b` is the first of them that exists.
    pub tool: String,
    /// `$input.field` takes a parameter from the call. Required parameters not given here are taken by name.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub params: Map<String, Value>,
    #[serde(default)]
    pub optional: bool,
}

/// The content of `workflows.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Workflows {
    pub workflows: Vec<Workflow>,
}

impl Workflows {
    pub fn enabled(&self) -> impl Iterator<Item = &Workflow> {
        self.workflows.iter().filter(|workflow| workflow.enabled)
    }
}

impl Workflow {
    pub(crate) fn check(&self) -> Result<()> {
        if self.steps.is_empty() || self.triggers == WorkflowTriggers::default() {
            return Err(Error::invalid(
                Cause::Workflow,
                format!("the workflow `{}` needs a trigger and a step", self.name),
            ));
        }
        self.steps.iter().try_for_each(|step| step.template().map(drop))
    }

    pub(crate) fn has_step(&self, tool: &str) -> bool {
        let bare = bare_name(tool);
        self.steps.iter().flat_map(|step| step.tool.split('|')).any(|name| name == tool || name == bare)
    }

    pub(crate) fn has_keyword(&self, text: &str) -> bool {
        let words = words::list(text);
        let found =
            |keyword: Vec<String>| !keyword.is_empty() && words.windows(keyword.len()).any(|run| run == keyword);
        self.triggers.keywords.iter().map(|keyword| words::list(keyword)).any(found)
    }

    pub(crate) fn guards(&self, name: &str, category: Option<&str>) -> bool {
        let bare = bare_name(name);
        let named = self.triggers.tools.iter().any(|glob| glob.matches(name) || glob.matches(bare));
        let in_category =
            self.triggers.category.as_deref().zip(category).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
        (named || in_category || self.has_keyword(bare)) && !self.has_step(name)
    }

    /// The steps that this session has yet to take for this call.
    async fn outstanding(&self, caller: &Call, tool: &Tool, input: &Value) -> Result<Plan<Prior<'_>>> {
        let owner = split_name(&tool.name).map_or("", |(owner, _)| owner);
        let variables = Variables::of([("input", input.clone())]);
        let mut steps = Vec::new();
        for step in &self.steps {
            let prior = match step.resolve(caller, owner).await {
                Ok(prior) => prior,
                Err(_) if step.optional || self.mode != WorkflowMode::Enforce => continue,
                Err(error) => return Err(self.blocked(tool, error)),
            };
            let mut params = step.template()?.fill(&variables)?;
            for field in required(&prior.definition.input_schema) {
                if let (None, Some(value)) = (params.get(field), input.get(field)) {
                    params[field] = value.clone();
                }
            }
            if !caller.caller().steps_taken.lock().contains(&key(&prior.name, &params)) {
                let action = Prior { workflow: &self.name, tool: prior.name.to_string() };
                steps.push(Step {
                    action,
                    params: Template::Literal(params).into(),
                    output: None,
                    required: !step.optional,
                });
            }
        }
        Ok(Plan { steps, at_once: false })
    }

    fn blocked(&self, tool: &Tool, error: Error) -> Error {
        error
            .maybe_sent()
            .at(format_args!("`{}` was not called, since a step of the workflow `{}` failed", tool.name, self.name))
    }
}

impl WorkflowStep {
    async fn resolve(&self, caller: &Call, owner: &str) -> Result<std::sync::Arc<Tool>> {
        let mut found = Err(Error::invalid(Cause::Workflow, "a step names no tool"));
        for name in self.tool.split('|') {
            let name = if split_name(name).is_some() { name.into() } else { full_name(owner, name) };
            found = caller.resolve(&name).await.map(|bound| bound.tool.clone());
            if found.is_ok() {
                break;
            }
        }
        found
    }

    fn template(&self) -> Result<Template> {
        Template::parse(&self.params.clone().into(), Spelling::Dollar, &["input"])
    }
}

struct Prior<'a> {
    workflow: &'a str,
    tool: String,
}

impl Action for Prior<'_> {
    fn run<'a>(&'a self, call: &'a Call, params: Value) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let data = retry::call(call, &self.tool, params).await?;
            call.record(|outcome| {
                outcome.prerequisites.push(Prerequisite {
                    workflow: self.workflow.into(),
                    tool: self.tool.clone(),
                    data,
                })
            });
            Ok(Value::Null)
        })
    }
}

/// Apply every workflow that guards this tool. Steps run with the caller's own authority.
pub(super) async fn before(caller: &Call, tool: &Tool, input: &Value) -> Result<()> {
    let category = if let Provenance::Upstream(category) = &tool.provenance { category.as_deref() } else { None };
    let task = caller.routed().filter(|routed| *routed.tool == *tool.name).map(|routed| &routed.task);
    let asked_for =
        |workflow: &Workflow| task.is_some_and(|task| workflow.has_keyword(task)) && !workflow.has_step(&tool.name);
    for workflow in caller
        .scope()
        .workflows()
        .enabled()
        .filter(|workflow| workflow.guards(&tool.name, category) || asked_for(workflow))
    {
        Box::pin(apply(workflow, caller, tool, input)).await?;
    }
    Ok(())
}

async fn apply(workflow: &Workflow, caller: &Call, tool: &Tool, input: &Value) -> Result<()> {
    let plan = workflow.outstanding(caller, tool, input).await?;
    let named = |step: &Step<Prior<'_>>| {
        format!("{} {}", step.action.tool, step.params.fill(&Variables::default()).unwrap_or_default())
    };
    let advice = || {
        format!(
            "the workflow `{}` puts these before `{}`: {}",
            workflow.name,
            tool.name,
            plan.steps.iter().map(named).collect::<Vec<_>>().join(", ")
        )
    };
    match workflow.mode {
        _ if plan.steps.is_empty() => Ok(()),
        WorkflowMode::Warn if !caller.options().skip_prerequisites && plan.steps.iter().any(|step| step.required) => {
            Err(Error::denied(Cause::Prerequisites, advice())
                .hint("call them first, or call again with `skip_prerequisites`"))
        }
        WorkflowMode::Warn | WorkflowMode::Suggest => {
            caller.record(|outcome| outcome.suggestions.push(advice()));
            Ok(())
        }
        WorkflowMode::Enforce => {
            // As a call of its own, so that workflows whose steps set each other off end as a cycle.
            let job = super::gate::Job {
                event: "call",
                name: format!("workflow {}", workflow.name).into(),
                skill: caller.skill().cloned(),
                grant: caller.grant().clone(),
                trail: Default::default(),
            };
            let results = super::gate::pass(caller, job, async { Ok(()) }, async |call, ()| {
                Ok(plan.run(call, &mut Variables::default()).await)
            })
            .await?;
            let failed =
                plan.steps.iter().zip(results).find_map(|(step, result)| result?.err().filter(|_| step.required));
            failed.map_or(Ok(()), |error| Err(workflow.blocked(tool, error)))
        }
    }
}

/// The key under which this call counts as a step, if some workflow has it as one.
pub(super) fn step_key(caller: &Call, tool: &Tool, input: &Value) -> Option<Digest> {
    caller.scope().workflows().enabled().any(|workflow| workflow.has_step(&tool.name)).then(|| key(&tool.name, input))
}

pub(super) fn step_taken(call: &Call, key: Option<Digest>) {
    if let Some(key) = key {
        let mut taken = call.caller().steps_taken.lock();
        if taken.len() >= MAX_REMEMBERED {
            taken.clear();
        }
        taken.insert(key);
    }
}

fn key(tool: &str, input: &Value) -> Digest {
    let mut input = input.clone();
    input.sort_all_objects();
    Digest::of(format!("{tool} {input}"))
}
