//! Steps that run in order or at once, with references to earlier results.
//! Composites, batches, chains, workflows and pipelines are all plans.

use std::{collections::HashSet, sync::Arc, time::Duration};

use futures::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use serde_json::Value;

use crate::{
    Call, Result,
    policy::Narrowing,
    tools::{Charge, Quantity, Variables, fill::Filled, json, retry, template::Template},
};

pub(crate) struct Plan<A> {
    pub steps: Vec<Step<A>>,
    /// A step then waits only for those it refers to.
    pub at_once: bool,
}

pub(crate) struct Step<A> {
    pub action: A,
    pub params: Arc<Template>,
    /// The name by which later steps refer to its result.
    pub output: Option<String>,
    /// If it fails, the steps that have not started are skipped.
    pub required: bool,
}

pub(crate) trait Action: Sync {
    fn run<'a>(&'a self, call: &'a Call, params: Value) -> BoxFuture<'a, Result<Value>>;

    /// Say where an error of this step's happened.
    fn place(&self, error: crate::Error) -> crate::Error {
        error
    }
}

impl<A: Action> Plan<A> {
    /// Each step's result, or None where it was skipped.
    pub async fn run(&self, call: &Call, variables: &mut Variables) -> Vec<Option<Result<Value>>> {
        let mut schedule = Schedule::new(self);
        let mut results: Vec<_> = self.steps.iter().map(|_| None).collect();
        let (mut running, mut held) = (FuturesUnordered::new(), Charge::new(call.meter(), Quantity::Memory));
        loop {
            for index in schedule.start_those_ready() {
                let (step, known) = (&self.steps[index], variables.clone());
                running.push(async move { (index, step.run(call, &known).await) });
            }
            let Some((index, result)) = running.next().await else { return results };
            let step = &self.steps[index];
            let name = step.output.as_deref().filter(|name| schedule.is_referred_to(name));
            let result = result.and_then(|value| {
                held.grow(json::memory(&value) as u64 * if name.is_some() { 2 } else { 1 })?;
                if let Some(name) = name {
                    variables.set(name, value.clone());
                }
                Ok(value)
            });
            schedule.ended(index, result.is_err() && step.required);
            results[index] = Some(result.map_err(|error| step.action.place(error)));
        }
    }
}

impl<A: Action> Step<A> {
    async fn run(&self, call: &Call, variables: &Variables) -> Result<Value> {
        let Filled { value, charge: _while_it_runs } = self.params.fill_for(call, variables).await?;
        self.action.run(call, value).await
    }
}

#[derive(Clone, Copy, PartialEq)]
enum StepState {
    Waiting,
    Running,
    Ended,
}

/// Which steps may start.
struct Schedule<'a, A> {
    plan: &'a Plan<A>,
    /// For each step, the names that it refers to.
    uses: Vec<HashSet<&'a str>>,
    stages: Vec<StepState>,
    stopped: bool,
}

impl<'a, A> Schedule<'a, A> {
    fn new(plan: &'a Plan<A>) -> Self {
        let uses = plan.steps.iter().map(|step| step.params.names()).collect();
        Self { plan, uses, stages: vec![StepState::Waiting; plan.steps.len()], stopped: false }
    }

    fn start_those_ready(&mut self) -> Vec<usize> {
        if self.stopped {
            return Vec::new();
        }
        let unfinished = || (0..self.stages.len()).filter(|index| self.stages[*index] != StepState::Ended);
        let ready: Vec<_> = if self.plan.at_once {
            let to_come: HashSet<_> =
                unfinished().filter_map(|index| self.plan.steps[index].output.as_deref()).collect();
            let waiting = unfinished().filter(|index| self.stages[*index] == StepState::Waiting);
            waiting.filter(|index| self.uses[*index].is_disjoint(&to_come)).collect()
        } else {
            unfinished().take(1).filter(|index| self.stages[*index] == StepState::Waiting).collect()
        };
        ready.iter().for_each(|index| self.stages[*index] = StepState::Running);
        ready
    }

    fn ended(&mut self, index: usize, stops_the_rest: bool) {
        self.stages[index] = StepState::Ended;
        self.stopped |= stops_the_rest;
    }

    /// After a plan whose steps run in order, its owner may refer to any of them.
    fn is_referred_to(&self, name: &str) -> bool {
        !self.plan.at_once || self.uses.iter().any(|names| names.contains(name))
    }
}

/// The action of most steps.
pub(crate) struct CallTool {
    pub tool: String,
    pub timeout: Option<Duration>,
    pub retry: bool,
}

impl Action for CallTool {
    fn run<'a>(&'a self, call: &'a Call, params: Value) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let limits = |time| crate::LimitSettings { time: Some(crate::Time(time)), ..Default::default() };
            let hurried =
                self.timeout.map(|time| call.narrowed(Narrowing { limits: limits(time), ..Narrowing::default() }));
            let call = hurried.as_ref().unwrap_or(call);
            if self.retry { retry::call(call, &self.tool, params).await } else { call.call(&self.tool, params).await }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::template::Spelling;

    /// `a` and `b` need nothing, and `c` needs `b`.
    fn plan(at_once: bool) -> Plan<()> {
        let step = |(name, text): (&str, &str)| Step {
            action: (),
            params: Template::parse_text(text, Spelling::Dollar, &["a", "b"]).unwrap().into(),
            output: Some(name.into()),
            required: true,
        };
        Plan { steps: [("a", ""), ("b", ""), ("c", "$b")].map(step).into(), at_once }
    }

    #[test]
    fn a_step_waits_only_for_what_it_refers_to() {
        let plan = plan(true);
        let mut schedule = Schedule::new(&plan);
        assert_eq!(schedule.start_those_ready(), [0, 1]);
        schedule.ended(1, false);
        assert_eq!(schedule.start_those_ready(), [2]);
    }

    #[test]
    fn in_order_a_required_failure_stops_the_rest() {
        let plan = plan(false);
        let mut schedule = Schedule::new(&plan);
        assert_eq!(schedule.start_those_ready(), [0]);
        assert_eq!(schedule.start_those_ready(), [0; 0]);
        schedule.ended(0, false);
        assert_eq!(schedule.start_those_ready(), [1]);
        schedule.ended(1, true);
        assert_eq!(schedule.start_those_ready(), [0; 0]);
    }
}
