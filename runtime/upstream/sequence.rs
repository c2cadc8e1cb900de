//! `BATCH:` and `CHAIN:`.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Call, Cause, Error, Result,
    tools::{
        Variables, gate,
        plan::{CallTool, Plan, Step},
        template::{self, Spelling, Template},
    },
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    tool: String,
    #[serde(default)]
    params: Map<String, Value>,
    output_as: Option<String>,
}

pub(super) struct Sequence {
    plan: Plan<CallTool>,
    chained: bool,
}

impl Sequence {
    /// All that can be known to fail beforehand does so here, before anything has run.
    pub async fn check(caller: &Call, json: &str, chained: bool) -> Result<Self> {
        let (kind, most) = if chained { ("chain", 5) } else { ("batch", 10) };
        let items: Vec<Item> = serde_json::from_str(json).map_err(|error| {
            Error::invalid(Cause::Input, format!("the {kind} is not a JSON list of calls: {error}"))
                .hint(r#"write [{"tool": "server__tool", "params": {…}}]"#)
        })?;
        if items.is_empty() || items.len() > most {
            let kind_of_error = if items.is_empty() { Error::invalid } else { Error::limit };
            return Err(kind_of_error(
                "steps",
                format!("a {kind} takes 1 to {most} calls, and this has {}", items.len()),
            ));
        }
        let (mut known, mut steps) = (Vec::new(), Vec::new());
        for (number, item) in (1..).zip(&items) {
            steps.push(
                step(caller, item, &known, chained)
                    .await
                    .map_err(|error| error.at(format_args!("nothing has run; call {number}")))?,
            );
            known.extend(item.output_as.as_deref());
        }
        Ok(Self { plan: Plan { steps, at_once: false }, chained })
    }

    pub fn describe(&self) -> Value {
        json!({"strategy": if self.chained { "chain" } else { "batch" }, "tools": self.plan.steps.iter().map(|step| &step.action.tool).collect::<Vec<_>>()})
    }

    /// `shorten` has its turn only when all is over, so each step has seen the earlier results whole.
    pub async fn run(&self, caller: &Call, shorten: impl Fn(&Value, Value) -> Value) -> Result<Value> {
        let mut variables = Variables::default();
        let results = self.plan.run(caller, &mut variables).await;
        let (mut entries, mut skipped, mut failure) = (Vec::new(), Vec::new(), None);
        for ((number, step), result) in (1..).zip(&self.plan.steps).zip(results) {
            let tool = &step.action.tool;
            match result {
                None => skipped.push(json!({"step": number, "tool": tool})),
                Some(Ok(data)) => entries.push(json!({"step": number, "tool": tool, "result": shorten(&step.params.fill(&variables).unwrap_or_default(), data)})),
                Some(Err(mut error)) => {
                    let mut entry = error.partial.take().map_or_else(|| json!({"tool": tool}), |report| *report);
                    (entry["step"], entry["error"]) = (number.into(), json!(error));
                    entries.push(entry);
                    failure = Some(error.at(format_args!("call {number} ({tool})")));
                }
            }
        }
        match (self.chained, failure) {
            (false, _) => Ok(json!({"strategy": "batch", "results": entries})),
            (true, None) => Ok(json!({"strategy": "chain", "completed": entries, "failed": null, "skipped": skipped})),
            (true, Some(error)) => {
                let failed = entries.pop();
                Err(error
                    .partial(json!({"strategy": "chain", "completed": entries, "failed": failed, "skipped": skipped})))
            }
        }
    }
}

async fn step(caller: &Call, item: &Item, known: &[&str], chained: bool) -> Result<Step<CallTool>> {
    if item.output_as.as_ref().is_some_and(|name| !chained || !template::is_name(name) || name == "input") {
        return Err(Error::invalid(
            Cause::Input,
            "`output_as` is a plain word other than `input`, and only a chain has it",
        ));
    }
    let written = Value::from(item.params.clone());
    let params = if chained { Template::parse(&written, Spelling::Dollar, known)? } else { Template::Literal(written) };
    let tool = match caller.resolve(&item.tool).await {
        Ok(bound) => {
            gate::permit(caller, bound.tool.facts())?;
            // A batch's calls fail one by one. Half a chain is no use.
            (chained && params.is_literal())
                .then(|| bound.tool.check_input(&params.fill(&Variables::default())?))
                .transpose()?;
            bound.tool.name.to_string()
        }
        // A server that is down may be up by its turn.
        Err(error) if error.never_sent => item.tool.clone(),
        Err(error) => return Err(error),
    };
    Ok(Step {
        action: CallTool { tool, timeout: None, retry: true },
        params: params.into(),
        output: item.output_as.clone(),
        required: chained,
    })
}
