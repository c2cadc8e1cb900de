//! Running a pipeline: once as a rehearsal, which finds every error that can be found, and then for real.

use std::sync::{Arc, atomic::Ordering};

use futures::future::BoxFuture;
use serde_json::{Map, Value};

use crate::{
    Call, CallOptions, Cause, Error, LimitSettings, Remedy, Result, Sent, Time,
    pipeline::{Pipeline, command, definition::Stage, openai::Conversation},
    policy::Narrowing,
    prompt,
    providers::Kind,
    tools::{
        Backend, Bound, Input, Rehearsable, Tool, Variables,
        delegation::{Delegation, Rehearsal},
        gate,
        plan::Action,
        template::as_text,
    },
};

const MAX_DEPTH: usize = 10;
const MAX_REHEARSED: usize = 2000;

/// One run of a pipeline.
#[derive(Clone, Default)]
pub struct Run {
    pub input: String,
    pub arguments: Map<String, Value>,
    /// For the steps that neither name a provider nor are handed one.
    pub provider: Option<String>,
    /// Show what would be sent, and call nothing. References to results stay as they are written.
    pub dry_run: bool,
    pub on_prompt: Option<Arc<dyn Fn(Sent) + Send + Sync>>,
    pub call: CallOptions,
}

impl Run {
    pub(crate) async fn start(self, session: &Call, pipeline: &Bound) -> Result<Value> {
        let input: Value = self.arguments.into_iter().chain([("input".into(), self.input.into())]).collect();
        let rehearsal = self.dry_run.then(Rehearsal::default);
        let delegation = Delegation {
            default_provider: self.provider,
            observer: self.on_prompt,
            rehearsal,
            ..Delegation::default()
        };
        let below = session.with_delegation(delegation);
        if self.dry_run {
            rehearse(session, &below, &pipeline.tool, input).await.map(|_| Value::Null)
        } else {
            gate::call_bound(session, &below, pipeline, input).await
        }
    }
}

impl Backend for Pipeline {
    /// Each provider has a timeout of its own.
    fn default_limits(&self) -> LimitSettings {
        LimitSettings { time: Some(Time(std::time::Duration::from_secs(3600))), ..LimitSettings::default() }
    }

    fn rehearsable(&self) -> Option<&dyn Rehearsable> {
        Some(self)
    }

    fn run<'a>(&'a self, call: &'a Call, input: Input) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let handed = call.delegation();
            let with = |delegation| call.with_delegation(delegation);
            if !handed.checked {
                let rehearsal =
                    Some(Rehearsal { above: vec![call.name().into()], needs_provider: true, ..Rehearsal::default() });
                self.perform(&with(Delegation { rehearsal, observer: None, ..handed.clone() }), &input.value, true)
                    .await?;
            }
            self.perform(&with(Delegation { checked: true, ..handed }), &input.value, false).await
        })
    }
}

impl Rehearsable for Pipeline {
    fn rehearse<'a>(&'a self, call: &'a Call, input: &'a Value) -> BoxFuture<'a, Result<Value>> {
        Box::pin(self.perform(call, input, true))
    }
}

impl Pipeline {
    async fn perform(&self, call: &Call, input: &Value, rehearsal: bool) -> Result<Value> {
        let mut variables = Variables::of(
            self.defaults
                .iter()
                .chain(input.as_object().into_iter().flatten())
                .map(|(name, value)| (name, value.clone())),
        );
        variables.rehearsal = rehearsal;
        // A flag can only give text.
        for (name, default) in self.defaults.iter().filter(|(_, default)| default.is_number() || default.is_boolean()) {
            let typed = input[name].as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
            typed
                .filter(|value| std::mem::discriminant(value) == std::mem::discriminant(default))
                .into_iter()
                .for_each(|value| variables.set(name, value));
        }
        let last =
            self.plan.run(call, &mut variables).await.into_iter().flatten().next_back().unwrap_or(Ok(Value::Null))?;
        self.output.as_ref().map_or(Ok(last), |output| output.fill(&variables))
    }
}

/// Check a delegation without making it, and go on into the callee if that is a pipeline.
async fn rehearse(caller: &Call, below: &Call, tool: &Tool, input: Value) -> Result<Value> {
    gate::permit(caller, tool.facts())?;
    let Some(pipeline) = tool.backend.rehearsable() else { return Ok(Value::Null) };
    tool.check_input(&input)?;
    let mut delegation = below.delegation();
    let above = &mut delegation.rehearsal.get_or_insert_default().above;
    if above.iter().any(|name| **name == *tool.name) {
        return Err(Error::invalid(
            Cause::Cycle,
            format!("the pipelines go round in a cycle: {} → {}", above.join(" → "), tool.name),
        ));
    }
    if above.len() == MAX_DEPTH {
        return Err(Error::limit(Cause::Depth, format!("pipelines nest more than the limit of {MAX_DEPTH} deep")));
    }
    above.push(tool.name.to_string());
    let narrowing = Narrowing {
        by: Some(format!("`{}`", tool.name)),
        read_only_tools: tool.definition.read_only,
        ..Narrowing::default()
    };
    pipeline.rehearse(&below.narrowed(narrowing).with_delegation(delegation), &input).await
}

impl Action for Stage {
    fn run<'a>(&'a self, call: &'a Call, params: Value) -> BoxFuture<'a, Result<Value>> {
        Box::pin(self.take(call, params))
    }

    fn place(&self, error: Error) -> Error {
        error.at(&self.label)
    }
}

impl Stage {
    async fn take(&self, call: &Call, params: Value) -> Result<Value> {
        let (here, below) = self.enter(call).await?;
        if here
            .rehearsal
            .as_ref()
            .is_some_and(|rehearsal| rehearsal.steps.fetch_add(1, Ordering::Relaxed) >= MAX_REHEARSED)
        {
            return Err(Error::limit(
                Cause::Steps,
                format!("the pipelines have more than the limit of {MAX_REHEARSED} steps in all"),
            ));
        }
        let result = match &self.written.tool {
            Some(tool) if let Some(rehearsal) = &here.rehearsal => {
                let tool = &call.resolve(tool).await?.tool;
                // Further down, the input and arguments may stand for results too.
                if self.literal || (self.foreseeable && rehearsal.above.len() <= 1) {
                    gate::permit(call, tool.facts()).and_then(|()| tool.check_input(&params))?;
                }
                rehearse(call, &below, tool, params).await?
            }
            Some(tool) => call.delegate(tool, params, &below).await?,
            None => self.ask(&here, &below, &crate::text::for_result(&as_text(params))).await?.into(),
        };
        Ok(if here.rehearsal.is_some() {
            format!("{{{}}}", self.written.output_var.as_deref().unwrap_or_default()).into()
        } else {
            result
        })
    }

    /// The context is always the profile, then the skills in the order of their folders, then the prompt.
    async fn ask(&self, here: &Delegation, call: &Call, prompt: &str) -> Result<String> {
        let skills = self.skills(call, here)?;
        if here.provider.is_none() && here.rehearsal.as_ref().is_none_or(|rehearsal| rehearsal.needs_provider) {
            return Err(Error::invalid(Cause::Provider, "it has no provider")
                .remedy(Remedy::NameProvider, |how| format!("give it a `provider`, or run with {how}")));
        }
        let texts = skills
            .values()
            .map(|skill| call.scope().instructions(skill, call.grant(), here.rehearsal.is_some()))
            .collect::<Result<Vec<_>>>()?;
        let before =
            || here.profile.iter().map(|profile| &*profile.system_prompt).chain(texts.iter().map(String::as_str));
        let show = |bytes: &str| {
            let provider = here.provider.as_ref().map(|provider| provider.name.clone());
            here.observer.iter().for_each(|observer| {
                observer(Sent { step: self.label.clone(), provider: provider.clone(), bytes: bytes.into() })
            });
        };
        let reply = match here.provider.as_deref() {
            Some(provider) if provider.kind == Kind::Openai => {
                let conversation =
                    Conversation::new(provider, call, prompt::assemble(before(), ""), prompt, here.offers_tools)
                        .await?;
                if here.rehearsal.is_some() {
                    here.rehearsal
                        .iter()
                        .filter(|rehearsal| rehearsal.needs_provider)
                        .try_for_each(|_| provider.key().map(drop))?;
                    show(&conversation.body());
                    return Ok(String::new());
                }
                conversation.hold(show).await?
            }
            provider => {
                let context = prompt::assemble(before(), prompt.trim_end_matches('\n')) + "\n";
                show(&context);
                let Some(provider) = provider.filter(|_| here.rehearsal.is_none()) else { return Ok(String::new()) };
                command::ask(provider, call, &context).await?
            }
        };
        match (&here.provider, reply.trim_end()) {
            (Some(provider), "") => Err(provider.failed("gave an empty reply")),
            (_, reply) => Ok(reply.into()),
        }
    }
}
