//! A tool declared in `skillcell.yaml` as calls to other tools.

use futures::future::BoxFuture;
use serde_json::{Map, Value, json};

use crate::{
    Call, Cause, Error, Result, Snapshot,
    terms::{CompositeSpec, full_name},
    tools::{
        Backend, Input, Variables,
        plan::{CallTool, Plan, Step},
        template::{self, Spelling, Template},
    },
};

const MAX_CALLS: usize = 200;

pub(crate) struct Composite(Plan<CallTool>);

impl Composite {
    pub fn new(skill: &Snapshot, spec: &CompositeSpec) -> Result<Self> {
        let calls = &spec.calls.0;
        if !(1..=MAX_CALLS).contains(&calls.len()) {
            return Err(Error::invalid(Cause::Composite, format!("a composite takes 1 to {MAX_CALLS} `calls`")));
        }
        let mut known = vec!["input"];
        let mut steps = Vec::new();
        for (name, call) in calls {
            if !template::is_name(name) || ["input", "errors"].contains(&&**name) {
                return Err(Error::invalid(Cause::Composite, format!("`{name}` cannot name a call"))
                    .hint("use a word other than `input` and `errors`"));
            }
            let params = Template::parse(&call.params.clone().into(), Spelling::Dollar, &known)
                .map_err(|error| error.at(format_args!("`{name}`")))?;
            let own = skill.tools().iter().any(|tool| tool.name == call.tool);
            let tool = if own { full_name(skill.name(), &call.tool) } else { call.tool.clone() };
            let action = CallTool { tool, timeout: call.timeout.map(|time| time.0), retry: false };
            steps.push(Step { action, params: params.into(), output: Some(name.clone()), required: call.required });
            known.push(name);
        }
        Ok(Self(Plan { steps, at_once: true }))
    }

    pub fn callees(&self) -> impl Iterator<Item = &str> {
        self.0.steps.iter().map(|step| &*step.action.tool)
    }
}

impl Backend for Composite {
    fn run<'a>(&'a self, call: &'a Call, input: Input) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let results = self.0.run(call, &mut Variables::of([("input", input.value)])).await;
            let (mut data, mut errors, mut first, mut fatal) = (Map::new(), Vec::new(), None, None);
            for (step, result) in self.0.steps.iter().zip(results) {
                let name = step.output.clone().unwrap_or_default();
                let skipped = result.is_none();
                match result.unwrap_or_else(|| Err(Error::failed(Cause::Skipped, "a required call failed before it"))) {
                    Ok(value) => drop(data.insert(name, value)),
                    Err(error) => {
                        errors.push(json!({"name": name, "tool": step.action.tool, "kind": error.kind, "message": error.with_hint()}));
                        let slot = if step.required && !skipped { &mut fatal } else { &mut first };
                        slot.get_or_insert(error.at(format_args!("`{name}` ({})", step.action.tool)));
                    }
                }
            }
            let failure = fatal.or(first.filter(|_| data.is_empty()));
            data.insert("errors".into(), errors.into());
            match failure {
                None => Ok(data.into()),
                Some(error) => Err(error.partial(data.into())),
            }
        })
    }
}
