//! The one way in. Every tool call, script run and plan passes [`pass`].

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use serde_json::Value;
use tokio::time::timeout_at;

use crate::{
    AuditEvent, Author, Call, Cause, Error, Grant, Remedy, Result, Snapshot,
    audit::Trail,
    policy::{Act, ToolFacts},
    terms::split_name,
    tools::{
        Input, Provenance, Quantity, Tool,
        meter::{over_limit, to_raise},
        workflow,
    },
};

/// The steps of a check of input above which it leaves the runtime's thread, and above which it is refused.
const CHECKED_IN_LINE: usize = 1 << 20;
const MAX_CHECKED: usize = 1 << 32;

/// What is about to run.
pub(crate) struct Job {
    /// Its event in the audit log.
    pub event: &'static str,
    pub name: Arc<str>,
    pub skill: Option<Arc<Snapshot>>,
    /// Already narrowed by the caller's.
    pub grant: Grant,
    /// What is known of it before it runs.
    pub trail: Trail,
}

/// Resolve a tool and run it for `caller`: permission, schema, workflows, budget, audit.
pub(super) async fn call_tool(caller: &Call, below: &Call, name: &str, input: Value) -> Result<Value> {
    caller.spend(Quantity::Calls, 1)?;
    let bound = match caller.scope().known(name) {
        Some(bound) => Ok(bound),
        None => caller.resolve(name).await,
    };
    let bound = bound.inspect_err(|error| {
        let skill = split_name(name).map(|(owner, _)| owner).filter(|owner| caller.scope().has_skill(owner));
        caller.caller().audit.refused("call", skill, error);
    })?;
    call_bound(caller, below, &bound, input).await
}

/// As [`call_tool`], for a tool that has been found already or has no name to be found by.
pub(crate) async fn call_bound(
    caller: &Call,
    below: &Call,
    bound: &crate::tools::Bound,
    input: Value,
) -> Result<Value> {
    let tool = &bound.tool;
    if let Some(desk) = caller.desk() {
        if caller.depth() == 0 {
            desk.mentions.add_input(&input, caller.caller().cwd.as_ref());
        }
        Box::pin(ask_for_tool(caller, tool.facts())).await;
    }
    let grant = if below.grant().is(&bound.ceiling) { bound.top.clone() } else { bound.own.under(below.grant()) };
    let (skill, grant, trail) = match &tool.provenance {
        Provenance::Skill(skill) => {
            (Some(skill.clone()), caller.with_answers(grant, skill), Trail::of(None, Author::Skill))
        }
        _ => (None, grant, Trail::default()),
    };
    let job = Job { event: "call", name: tool.name.clone(), skill, grant, trail };
    let limits = *job.grant.limits();
    let admit = async {
        permit(caller, tool.facts())?;
        let input = check_input(tool, input, limits.input, limits.time.0).await?;
        workflow::before(caller, tool, &input.value).await?;
        if let Some(preparing) = tool.backend.prepare() {
            preparing.await?;
        }
        Ok((workflow::step_key(caller, tool, &input.value), input))
    };
    pass(below, job, admit, async |call, (step, input)| {
        // Any other tool may have done something before the server that it called could not be reached.
        let is_upstream = matches!(tool.provenance, Provenance::Upstream(_));
        let ran = tool.backend.run(call, input).await;
        let data = ran.map_err(|error| if is_upstream { error } else { error.maybe_sent() })?;
        tool.check_output(&data)?;
        workflow::step_taken(call, step);
        Ok(data)
    })
    .await
}

/// If it is only the policy that keeps the caller from this tool.
pub(crate) async fn ask_for_tool(caller: &Call, tool: ToolFacts<'_>) {
    if caller.can_ask()
        && let Err(refusal) = caller.grant().check_tool(tool)
    {
        caller.ask_for(refusal).await;
    }
}

/// Whether the caller may call this tool at all.
pub(crate) fn permit(caller: &Call, tool: ToolFacts<'_>) -> Result<()> {
    caller
        .grant()
        .check_tool(tool)
        .map_err(|refusal| caller.refuse(refusal, Act::new("call", &format!("`{}`", tool.name))))
}

pub(crate) fn check_size(bytes: usize, limit: crate::ByteSize) -> Result<()> {
    if bytes as u64 > limit.0 { Err(over_limit(Cause::Input, &format!("{limit} of input"))) } else { Ok(()) }
}

async fn check_input(tool: &Arc<Tool>, mut value: Value, limit: crate::ByteSize, time: Duration) -> Result<Input> {
    super::json::whole_numbers(&mut value);
    let json = serde_json::to_string(&value).map_err(|error| Error::invalid(Cause::Input, error.to_string()))?;
    check_size(json.len(), limit)?;
    let value = match tool.schema.work(&json) {
        work if work <= CHECKED_IN_LINE => tool.check_input(&value).map(|()| value)?,
        work if work <= MAX_CHECKED => {
            let late = |_| over_limit(Cause::Time, "wall time while its input was checked");
            tokio::time::timeout(time, check_aside(tool.clone(), value)).await.map_err(late)??
        }
        _ => {
            let message = format!("the input of `{}` is too large to be checked against so large a schema", tool.name);
            return Err(Error::limit(Cause::Input, message).hint("send less at a time"));
        }
    };
    Ok(Input { value, json })
}

/// A check cannot be interrupted, so one that is given up still holds its turn, and only a few run at once.
async fn check_aside(tool: Arc<Tool>, value: Value) -> Result<Value> {
    static TURNS: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(4);
    let turn = TURNS.acquire().await;
    super::aside(move || {
        let _turn = turn;
        tool.check_input(&value).map(|()| value)
    })
    .await
}

/// Run `work` as a call below `caller`, once `admit` has accepted it, within its limits, and record it.
pub(crate) async fn pass<A, T>(
    caller: &Call,
    job: Job,
    admit: impl Future<Output = Result<A>>,
    work: impl AsyncFnOnce(&Call, A) -> Result<T>,
) -> Result<T> {
    let outcome = Some((crate::ErrorKind::Failed, "cancelled"));
    let mut entry = Entry { caller, job: &job, call: None, started: Instant::now(), outcome };
    let run = async {
        check_nesting(caller, &job)?;
        // Admission can be slow, as in compiling. That is not the call's own time, though it is its caller's.
        let admitted = admit.await?;
        let now = Instant::now();
        // A nested call ends a little early, so that its caller has time to answer without it.
        let margin = (caller.deadline().saturating_duration_since(now) / 10).min(Duration::from_millis(250));
        let own = now + job.grant.limits().time.0;
        let deadline = if caller.depth() == 0 { own } else { own.min(caller.deadline() - margin) };
        let call = caller.below(job.name.clone(), job.skill.clone(), job.grant.clone(), deadline);
        *call.trail() = job.trail.clone();
        entry.call = Some(call.clone());
        let queued = async {
            // Only top calls queue. A parent that waited for its own child's turn would wait for ever.
            let queues = caller.caller().queues.iter().flatten().filter(|_| caller.depth() == 0);
            let mut turns = [None, None, None];
            for (turn, queue) in turns.iter_mut().zip(queues) {
                *turn = queue.acquire().await.ok();
            }
            work(&call, admitted).await
        };
        let mut queued = std::pin::pin!(queued);
        loop {
            match timeout_at(call.deadline().into(), &mut queued).await {
                Ok(result) => return result,
                // A question may have moved the deadline on.
                Err(_) => call.check_time()?,
            }
        }
    };
    let result = run.await.map_err(|error| for_this_skill(error, caller, &job));
    entry.outcome = result.as_ref().err().map(|error| (error.kind, error.code));
    result
}

/// Where hints are rules, the one for a limit raises it for this skill alone.
fn for_this_skill(error: Error, caller: &Call, job: &Job) -> Error {
    let skill = job.skill.as_ref().filter(|_| caller.caller().hints == crate::HintStyle::Rule);
    match error.remedy.as_deref() {
        Some(&Remedy::RaiseLimit { to: None, limit, .. }) => {
            to_raise(error, skill.map(|skill| skill.name().to_string()), limit, Some(job.grant.limits()))
        }
        _ => error,
    }
}

fn check_nesting(caller: &Call, job: &Job) -> Result<()> {
    if caller.depth() == 0 {
        return Ok(());
    }
    if caller.stack().any(|call| *call.name() == *job.name) {
        let mut names: Vec<_> = caller.stack().map(Call::name).collect();
        names.reverse();
        return Err(Error::invalid(
            Cause::Cycle,
            format!("the calls go round in a cycle: {} → {}", names.join(" → "), job.name),
        ));
    }
    if let Some(top) = caller.stack().find(|call| caller.depth() - call.depth() >= call.grant().limits().depth) {
        return Err(over_limit(Cause::Depth, &format!("{} levels of nested calls", top.grant().limits().depth)));
    }
    Ok(())
}

/// Writes the audit line when dropped, so that a cancelled call has one too.
struct Entry<'a> {
    caller: &'a Call,
    job: &'a Job,
    /// Once it has been admitted.
    call: Option<Call>,
    started: Instant,
    outcome: Option<(crate::ErrorKind, &'static str)>,
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let audit = &self.caller.caller().audit;
        if audit.sink.is_none() {
            return;
        }
        let trail = self.call.as_ref().map_or_else(|| self.job.trail.clone(), |call| call.trail().clone());
        let changes = (self.caller.depth() == 0).then(|| self.caller.changes_so_far()).flatten();
        let requests = trail.requests();
        audit.record(self.job.event, self.job.skill.as_deref(), |event| AuditEvent {
            call: Some(self.caller.id()),
            tool: Some(&self.job.name),
            program: trail.program.as_deref(),
            author: trail.author,
            cell: trail.cell,
            requests: &requests,
            changes: changes.as_ref(),
            grant: Some(self.call.as_ref().map_or(&self.job.grant, Call::grant)),
            duration_us: self.started.elapsed().as_micros() as u64,
            outcome: self.outcome.map(|(kind, _)| kind),
            cause: self.outcome.map(|(_, code)| code),
            trace: self.caller.options().trace_id.as_deref(),
            ..event
        });
    }
}
