//! One call in progress, and the session behind it.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{
    AuditEvent, CallId, Cause, Changes, Digest, Error, ErrorKind, Grant, HintStyle, Home, Need, Outcome, Result,
    Snapshot, Warning,
    audit::{Audit, Trail},
    base::{remedy, text},
    journal::{Heading, History, Journal},
    policy::Narrowing,
    tools::{Bound, Charge, Meter, Quantity, Workflows, consent::Desk, gate, meter},
};

/// Longer JSON is parsed off the runtime's thread.
const PARSED_IN_LINE: usize = 1 << 20;

/// What the gate needs from the host, for one session.
pub(crate) trait Scope: Send + Sync {
    /// Whether the host has a skill of this name, usable or not.
    fn has_skill(&self, name: &str) -> bool;
    /// The tool with this full or unique bare name, if the session can see it.
    fn resolve<'a>(&'a self, caller: &'a Call, name: &'a str) -> BoxFuture<'a, Result<Arc<Bound>>>;
    /// As `resolve`, for a name that it has resolved before.
    fn known(&self, name: &str) -> Option<Arc<Bound>>;
    fn caller(&self) -> &Caller;
    fn workflows(&self) -> &Workflows;
    fn history(&self) -> History;
    /// The tools that the session may call.
    fn offered(&self) -> Vec<&crate::ToolInfo>;
    /// The best of those tools for a request, among the ones that `keep` accepts.
    fn rank(
        &self,
        query: &str,
        limit: usize,
        keep: &dyn Fn(&crate::ToolInfo) -> bool,
    ) -> Result<Vec<(f32, &crate::ToolInfo)>>;
    /// The checked bundle of a skill that a model may be given.
    fn skill(&self, name: &str) -> Result<Arc<Snapshot>>;
    /// That the skill's content has changed since its rule was written, if it has.
    fn suspension(&self, skill: &Snapshot) -> Option<Warning>;
    /// A skill's text for a prompt, under a caller's grant.
    fn instructions(&self, skill: &Snapshot, caller: &Grant, rehearsal: bool) -> Result<String>;
}

/// What the calls of one session share.
pub(crate) struct Caller {
    /// Resolved.
    pub cwd: String,
    pub home: Home,
    /// Its tenant's, if it has one.
    pub own_home: Home,
    pub hints: HintStyle,
    /// The policy's file, if the command would not find it by itself.
    pub named_policy: Option<String>,
    pub secrets: HashMap<String, String>,
    pub secrets_from_env: bool,
    pub meter: Arc<Meter>,
    /// The session's share, its tenant's if it has one, and the host's.
    pub queues: [Option<Arc<Semaphore>>; 3],
    pub audit: Audit,
    /// The workflow steps that have been taken, by tool and input.
    pub steps_taken: Mutex<HashSet<Digest>>,
}

impl Caller {
    pub fn secret(&self, name: &str) -> Option<String> {
        let from_env = || std::env::var(name).ok().filter(|_| self.secrets_from_env);
        self.secrets.get(name).cloned().or_else(from_env).filter(|value| !value.is_empty())
    }
}

/// How far a call has come.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Progress {
    pub done: f64,
    pub total: Option<f64>,
    pub message: Option<String>,
}

/// What a host adds to one call. It follows every nested call, and no guest sees it.
#[derive(Clone, Default)]
pub struct CallOptions {
    /// Written to the audit log, and passed to upstream servers.
    pub trace_id: Option<String>,
    /// For the embedder's own functions, and no one else.
    pub headers: Vec<(String, String)>,
    pub on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    /// Go ahead where a workflow in `warn` mode names prerequisites.
    pub skip_prerequisites: bool,
}

/// A call in progress. A tool that an embedder registers gets one, to call other tools under the same grant and limits.
#[derive(Clone)]
pub struct Call(Arc<Frame>);

struct Frame {
    top: Arc<TopCall>,
    /// None for the session itself.
    above: Option<Call>,
    name: Arc<str>,
    skill: Option<Arc<Snapshot>>,
    grant: Grants,
    meter: Arc<Meter>,
    /// It moves on by the time that the top call waits for the operator, beyond `waited_before`.
    deadline: Instant,
    waited_before: Duration,
    depth: u64,
    inherited: Inherited,
    /// The latest refusal or limit that this call ran into.
    obstacle: Mutex<Option<Error>>,
    trail: Mutex<Trail>,
}

/// A call's grant, and after it each wider one that the operator's answers have made. The last holds.
struct Grants {
    grant: Grant,
    wider: OnceLock<Box<Grants>>,
}

impl Grants {
    fn new(grant: Grant) -> Self {
        Self { grant, wider: OnceLock::new() }
    }

    fn last(&self) -> &Self {
        std::iter::successors(Some(self), |grants| grants.wider.get().map(Box::as_ref)).last().unwrap_or(self)
    }
}

/// What a call is told by those above it.
#[derive(Clone, Default)]
struct Inherited {
    routed: Option<Arc<Routed>>,
    #[cfg(feature = "pipelines")]
    delegation: Option<Arc<super::delegation::Delegation>>,
}

/// The words from which routing chose a tool. They set workflows off as its name does.
pub(crate) struct Routed {
    pub task: String,
    pub tool: String,
}

/// What a call shares with all the calls below it.
struct TopCall {
    id: CallId,
    /// None if there is nobody to ask.
    desk: Option<Box<Desk>>,
    scope: Arc<dyn Scope>,
    options: CallOptions,
    record: Mutex<Outcome>,
    /// Made when a call first opens a granted file to change it.
    journal: OnceLock<Journal>,
}

impl Call {
    /// The session as a caller.
    pub(crate) fn session(scope: Arc<dyn Scope>, grant: Grant, options: CallOptions, desk: Option<Desk>) -> Self {
        let (id, desk) = (CallId::random(), desk.map(Box::new));
        Self(Arc::new(Frame {
            above: None,
            name: "".into(),
            skill: None,
            meter: scope.caller().meter.clone(),
            deadline: Instant::now() + grant.limits().time.0,
            waited_before: Duration::ZERO,
            grant: Grants::new(grant),
            trail: Mutex::default(),
            depth: 0,
            inherited: Inherited::default(),
            obstacle: Mutex::new(None),
            top: Arc::new(TopCall { id, desk, scope, options, record: Mutex::default(), journal: OnceLock::new() }),
        }))
    }

    pub(crate) fn below(&self, name: Arc<str>, skill: Option<Arc<Snapshot>>, grant: Grant, deadline: Instant) -> Self {
        let meter = Meter::for_call(&self.0.meter, grant.limits());
        Self(Arc::new(Frame {
            name,
            skill,
            grant: Grants::new(grant),
            meter,
            deadline,
            waited_before: self.waited(),
            depth: self.0.depth + 1,
            above: Some(self.clone()),
            ..self.same()
        }))
    }

    /// This call with less authority.
    pub(crate) fn narrowed(&self, narrowing: Narrowing) -> Self {
        Self(Arc::new(Frame { grant: Grants::new(self.grant().narrowed(narrowing)), ..self.same() }))
    }

    pub(crate) fn with_routed(&self, routed: Routed) -> Self {
        let mut same = self.same();
        same.inherited.routed = Some(routed.into());
        Self(Arc::new(same))
    }

    #[cfg(feature = "pipelines")]
    pub(crate) fn with_delegation(&self, delegation: super::delegation::Delegation) -> Self {
        let mut same = self.same();
        same.inherited.delegation = Some(delegation.into());
        Self(Arc::new(same))
    }

    fn same(&self) -> Frame {
        let Frame { top, above, name, skill, meter, deadline, waited_before, depth, inherited, .. } = &*self.0;
        Frame {
            top: top.clone(),
            above: above.clone(),
            name: name.clone(),
            skill: skill.clone(),
            grant: Grants::new(self.grant().clone()),
            waited_before: *waited_before,
            trail: Mutex::default(),
            meter: meter.clone(),
            deadline: *deadline,
            depth: *depth,
            inherited: inherited.clone(),
            obstacle: Mutex::new(None),
        }
    }

    /// Call another tool, through the gate.
    pub fn call<'a>(&'a self, tool: &'a str, input: Value) -> BoxFuture<'a, Result<Value>> {
        self.delegate(tool, input, self)
    }

    /// Call a tool that this call may call, and leave it only the authority of `below`, a narrowed form of this call.
    pub(crate) fn delegate<'a>(&'a self, tool: &'a str, input: Value, below: &'a Call) -> BoxFuture<'a, Result<Value>> {
        Box::pin(gate::call_tool(self, below, tool, input))
    }

    pub fn options(&self) -> &CallOptions {
        &self.0.top.options
    }

    pub fn grant(&self) -> &Grant {
        &self.0.grant.last().grant
    }

    /// Only for the operator's answer, and by whoever has the desk's turn.
    pub(super) fn widen(&self, need: &Need, for_model: bool) {
        let Some(skill) = self.skill() else { return };
        let wider = self.grant().widened(skill.name(), need, for_model);
        // A program often looks at a path before it is asked about, and that refusal is now out of date.
        let is_lifted = |path: &String| wider.check_path(path, crate::Access::Read).is_ok();
        self.record(|outcome| outcome.denials.retain(|denial| !denial.unread.as_ref().is_some_and(is_lifted)));
        let _ = self.0.grant.last().wider.set(Box::new(Grants::new(wider)));
    }

    /// A wait for the operator's answer moves it on.
    pub fn deadline(&self) -> Instant {
        self.0.deadline + self.waited().saturating_sub(self.0.waited_before)
    }

    /// For the operator, by the top call.
    pub(crate) fn waited(&self) -> Duration {
        self.desk().map(Desk::waited).unwrap_or_default()
    }

    pub(crate) fn desk(&self) -> Option<&Desk> {
        self.0.top.desk.as_deref()
    }

    /// Whether it is a skill's, and there is an operator to ask.
    pub(crate) fn can_ask(&self) -> bool {
        self.desk().is_some() && self.skill().is_some()
    }

    pub(super) fn id(&self) -> CallId {
        self.0.top.id
    }

    pub(crate) fn trail(&self) -> MutexGuard<'_, Trail> {
        self.0.trail.lock()
    }

    /// Add a line to the outcome's `logs`. It counts as output.
    pub fn log(&self, level: &'static str, message: String) -> Result<()> {
        self.spend(Quantity::Output, message.len() as u64)?;
        self.note(level, message);
        Ok(())
    }

    /// As [`Self::log`], for what has been counted already.
    pub(crate) fn note(&self, level: &'static str, message: String) {
        self.record(|outcome| outcome.add_log(level, message));
    }

    pub fn progress(&self, mut progress: Progress) {
        if let Some(report) = self.options().on_progress.as_ref().filter(|_| progress.done.is_finite()) {
            progress.message =
                progress.message.map(|message| text::one_line(&text::visible(&text::shorten(&message, 500))));
            report(progress);
        }
    }

    pub(crate) fn resolve<'a>(&'a self, name: &'a str) -> BoxFuture<'a, Result<Arc<Bound>>> {
        self.scope().resolve(self, name)
    }

    pub(crate) fn scope(&self) -> &dyn Scope {
        &*self.0.top.scope
    }

    pub(crate) fn caller(&self) -> &Caller {
        self.scope().caller()
    }

    pub(crate) fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn skill(&self) -> Option<&Arc<Snapshot>> {
        self.0.skill.as_ref()
    }

    /// 0 for the session, 1 for a call that it makes.
    pub(crate) fn depth(&self) -> u64 {
        self.0.depth
    }

    /// This call and those above it, without the session.
    pub(super) fn stack(&self) -> impl Iterator<Item = &Call> {
        std::iter::successors(Some(self), |call| call.0.above.as_ref()).filter(|call| call.depth() > 0)
    }

    pub(crate) fn routed(&self) -> Option<&Routed> {
        self.0.inherited.routed.as_deref()
    }

    #[cfg(feature = "pipelines")]
    pub(crate) fn delegation(&self) -> super::delegation::Delegation {
        self.0.inherited.delegation.as_deref().cloned().unwrap_or_default()
    }

    pub(crate) fn meter(&self) -> &Arc<Meter> {
        &self.0.meter
    }

    pub(crate) fn spend(&self, quantity: Quantity, amount: u64) -> Result<()> {
        self.0.meter.spend(quantity, amount)
    }

    /// A guest's JSON, which must fit the call's memory once it is parsed.
    pub(crate) async fn parse_json(&self, json: String) -> Result<serde_json::Result<Value>> {
        let (mut room, is_short) = (Charge::new(self.meter(), Quantity::Memory), json.len() <= PARSED_IN_LINE);
        let mut parse = move || {
            room.grow(super::json::memory_when_parsed(&json) as u64)?;
            Ok(serde_json::from_str(&json))
        };
        if is_short { parse() } else { super::aside(parse).await }
    }

    pub(crate) fn check_time(&self) -> Result<()> {
        if Instant::now() < self.deadline() { Ok(()) } else { Err(self.out_of_time()) }
    }

    pub(crate) fn out_of_time(&self) -> Error {
        meter::over_limit(Cause::Time, &format!("{} of wall time", self.grant().limits().time))
    }

    pub(crate) fn record<T>(&self, change: impl FnOnce(&mut Outcome) -> T) -> T {
        change(&mut self.0.top.record.lock())
    }

    /// The top call's, which all below it share.
    pub(crate) fn journal(&self) -> &Journal {
        self.0.top.journal.get_or_init(|| {
            let tool = self.stack().last().map(Call::name).unwrap_or_default().into();
            Journal::new(self.scope().history(), Heading { session: self.caller().audit.session.clone(), tool })
        })
    }

    pub(super) fn changes_so_far(&self) -> Option<Changes> {
        let own = self.0.top.journal.get().map(Journal::so_far).filter(|changes| !changes.is_empty());
        own.or_else(|| self.record(|outcome| (!outcome.changes.is_empty()).then(|| outcome.changes.clone())))
    }

    /// End its record of changes, and let the next change start another. None while it has a file open for writing.
    #[cfg(feature = "gateway")]
    pub(super) fn cut_changes(&self) -> Option<Changes> {
        self.0.top.journal.get().map_or(Some(Changes::default()), Journal::cut)
    }

    /// Add a hint to the outcome, whether or not the call fails.
    pub(crate) fn suggest(&self, hint: String) {
        self.record(|outcome| outcome.add_suggestion(hint));
    }

    /// As `suggest`, for a hint that most likely asks nothing of the user.
    pub(crate) fn mention(&self, hint: String) {
        self.suggest(hint.clone());
        self.record(|outcome| outcome.minor_suggestions.push(hint));
    }

    /// Write an event of this call's to the audit log.
    pub(super) fn log_event<'a>(&'a self, event: &'static str, fill: impl FnOnce(AuditEvent<'a>) -> AuditEvent<'a>) {
        let author = self.trail().author;
        self.caller().audit.record(event, self.skill().map(|skill| &**skill), |event| {
            fill(AuditEvent {
                call: Some(self.0.top.id),
                tool: Some(self.name()).filter(|name| !name.is_empty()),
                author,
                grant: Some(self.grant()),
                trace: self.options().trace_id.as_deref(),
                ..event
            })
        });
    }

    /// Remember a refusal or a limit, to explain a failure that follows it.
    pub(crate) fn ran_into(&self, error: Error) -> Error {
        if matches!(error.kind, ErrorKind::Denied | ErrorKind::Limit) {
            *self.0.obstacle.lock() = Some(error.clone());
        }
        error
    }

    pub(crate) fn obstacle(&self) -> Option<Error> {
        self.0.obstacle.lock().clone()
    }

    /// All that was recorded under this session's call, with its result.
    pub(crate) fn finish(&self, result: Result<Value>) -> Outcome {
        let changes = self.0.top.journal.get().map(Journal::finish).unwrap_or_default();
        let mut outcome = self.record(std::mem::take).ended(result);
        outcome.add_changes(changes);
        if let Some(file) = &self.caller().named_policy {
            outcome.hints().for_each(|hint| remedy::name_policy(hint, file));
        }
        outcome
    }
}
