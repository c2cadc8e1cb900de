//! From a tool's name to the gate.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::Value;

use crate::{
    Call, CallOptions, Cause, Error, Host, Outcome, Remedy, Result, Session, Snapshot, ToolInfo,
    base::{similar, text},
    host::view::SessionView,
    journal::History,
    sandbox::skill_tools,
    terms::split_name,
    tools::{Bound, Caller, Provenance, Scope, Tool, Workflows, aside},
};

impl Session {
    /// Call a tool by its full name, or by a bare name that is unique. Dropping the future stops it.
    pub async fn call(&self, tool: &str, input: Value) -> Outcome {
        self.call_with(tool, input, CallOptions::default()).await
    }

    pub async fn call_with(&self, tool: &str, input: Value, options: CallOptions) -> Outcome {
        #[cfg(feature = "gateway")]
        if split_name(tool).is_none() {
            Box::pin(self.discover()).await;
        }
        match self.as_caller(options) {
            Ok((_, caller)) => caller.finish(caller.call(tool, input).await),
            Err(error) => Outcome::default().ended(Err(error)),
        }
    }

    /// What to show while a tool runs.
    pub(crate) fn label(&self, tool: &str) -> String {
        let label =
            |(owner, bare)| self.snapshot(owner).ok()?.tools().iter().find(|tool| tool.name == bare)?.label.clone();
        split_name(tool)
            .filter(|(owner, _)| self.host.world().catalog.get(owner).is_some())
            .and_then(label)
            .unwrap_or_else(|| tool.into())
    }

    pub(super) fn as_caller(&self, options: CallOptions) -> Result<(Arc<SessionView>, Call)> {
        let view = self.view()?;
        Ok((view.clone(), Call::session(view.clone(), view.ceiling.clone(), options, self.desk())))
    }
}

impl Scope for SessionView {
    fn has_skill(&self, name: &str) -> bool {
        self.world.catalog.has(name)
    }

    fn known(&self, name: &str) -> Option<Arc<Bound>> {
        self.calling.bound.read().get(name).filter(|bound| bound.tool.backend.is_current()).cloned()
    }

    fn resolve<'a>(&'a self, caller: &'a Call, name: &'a str) -> BoxFuture<'a, Result<Arc<Bound>>> {
        Box::pin(async move {
            if let Some(bound) = self.known(name) {
                return Ok(bound);
            }
            let bound = Arc::new(self.bind(self.tool(caller, self.full_name(name)?).await?)?);
            self.calling.bound.write().insert(name.into(), bound.clone());
            Ok(bound)
        })
    }

    fn caller(&self) -> &Caller {
        &self.calling.caller
    }

    fn workflows(&self) -> &Workflows {
        &self.world.toolbox.workflows
    }

    fn history(&self) -> History {
        History::new(
            &self.caller().own_home,
            self.world.authority().map(|authority| authority.keeping).unwrap_or_default(),
            self.calling.host.0.runtime.abandoned.clone(),
        )
    }

    fn offered(&self) -> Vec<&ToolInfo> {
        self.tools().collect()
    }

    fn rank(&self, query: &str, limit: usize, keep: &dyn Fn(&ToolInfo) -> bool) -> Result<Vec<(f32, &ToolInfo)>> {
        let tool = |name: &str| self.world.tool_info(name).filter(|tool| keep(tool) && self.offers(tool));
        let index = self.calling.host.search_index(&self.world)?;
        let found = index
            .search(query, limit, |document| document.kind == crate::MatchKind::Tool && tool(&document.name).is_some());
        Ok(found.iter().filter_map(|found| Some((found.score, tool(&found.name)?))).collect())
    }

    fn skill(&self, name: &str) -> Result<Arc<Snapshot>> {
        self.open(self.find(name, self.settings.audience)?, self.settings.audience).cloned()
    }

    fn suspension(&self, skill: &Snapshot) -> Option<crate::Warning> {
        self.world.suspension(skill)
    }

    fn instructions(&self, skill: &Snapshot, caller: &crate::Grant, rehearsal: bool) -> Result<String> {
        Ok(self.calling.host.render(self, skill, caller, "", false, (!rehearsal).then(std::time::Instant::now))?.text)
    }
}

impl SessionView {
    pub(super) fn bind(&self, tool: Arc<Tool>) -> Result<Bound> {
        let authority = self.world.authority()?;
        let own = match &tool.provenance {
            Provenance::Skill(skill) => authority.grant(skill)?,
            _ => authority.plain_grant(&tool.backend.default_limits()),
        };
        let own = if tool.definition.read_only { own.read_only(&tool.name) } else { own };
        Ok(Bound { top: own.under(&self.ceiling), own, tool, ceiling: self.ceiling.clone() })
    }

    fn full_name<'a>(&'a self, name: &'a str) -> Result<&'a str> {
        if split_name(name).is_some() {
            return Ok(name);
        }
        let named = self
            .world
            .all_tools()
            .iter()
            .filter(|tool| split_name(&tool.name).is_some_and(|(_, bare)| bare == name) && self.knows(tool));
        match &named.map(|tool| &*tool.name).collect::<Vec<_>>()[..] {
            #[cfg(feature = "pipelines")]
            [] if let Some(Err(broken)) = self.world.toolbox.pipelines.tool(name) => Err(broken),
            [] => Err(self.unknown(name)),
            [only] => Ok(only),
            several => {
                Err(Error::invalid(Cause::AmbiguousTool, format!("`{name}` could be any of {}", several.join(", ")))
                    .hint("give the full name"))
            }
        }
    }

    pub(super) fn unknown(&self, name: &str) -> Error {
        let near = similar::did_you_mean(name, self.tools().map(|tool| &*tool.name));
        Error::invalid(Cause::UnknownTool, format!("there is no tool `{}`", text::shorten(name, 200)))
            .hint(near.unwrap_or_else(|| "find one with `search`".into()))
    }

    #[allow(unused_variables, reason = "only the gateway asks who is calling")]
    async fn tool(&self, caller: &Call, name: &str) -> Result<Arc<Tool>> {
        let (toolbox, audience) = (&self.world.toolbox, self.settings.audience);
        if let Some(function) = toolbox.functions.iter().find(|tool| *tool.name == *name) {
            return Ok(function.clone());
        }
        let (owner, bare) = split_name(name).unwrap_or_default();
        #[cfg(feature = "gateway")]
        if let Some(server) = toolbox.gateway.server(owner) {
            return self.upstream_tool(caller, server, name).await;
        }
        #[cfg(feature = "pipelines")]
        if owner == crate::pipeline::OWNER && toolbox.pipelines.any() {
            return toolbox.pipelines.tool(bare).unwrap_or_else(|| Err(self.unknown(name)));
        }
        let Some(skill) = self.world.catalog.get(owner).filter(|skill| self.sees(skill, audience)) else {
            return Err(Some(self.missing(owner, audience))
                .filter(|error| error.cause != Cause::UnknownSkill)
                .unwrap_or_else(|| self.unknown(name)));
        };
        let snapshot = self.open(skill, audience)?;
        if let Some(tool) = toolbox.made.lock().get(name) {
            return Ok(tool.clone());
        }
        let index =
            snapshot.tools().iter().position(|tool| tool.name == bare).ok_or_else(|| match snapshot.tools() {
                [] if snapshot.file(snapshot.interface().component()).is_some() => self
                    .unknown(name)
                    .remedy(Remedy::Build, |how| format!("its bundle has no tools.json; write it with {how}")),
                _ => self.unknown(name),
            })?;
        let made = async {
            let is_quick = skill_tools::measure(snapshot)?.is_quick();
            let (sandbox, snapshot) = (self.calling.host.0.runtime.sandbox.clone(), snapshot.clone());
            let make = move || skill_tools::make(&sandbox, &snapshot, index);
            if is_quick { make() } else { aside(make).await }
        };
        let tool = made.await.map_err(|error| self.without_place(error, skill, audience))?;
        Ok(toolbox.made.lock().entry(name.into()).or_insert(tool).clone())
    }
}

impl Host {
    /// End the upstream servers, and wait for the cells of abandoned calls to stop and clean up.
    /// Call it before the process ends.
    pub async fn shutdown(&self) {
        #[cfg(feature = "gateway")]
        self.0.runtime.upstreams.stop().await;
        // A cell stops within a tick, unless it is in the middle of filling memory or the disk has stalled.
        let settled = futures::future::join(self.0.runtime.sandbox.settle(), self.0.runtime.native.settle());
        let _ = tokio::time::timeout(std::time::Duration::from_secs(5), settled).await;
    }

    /// For a server that has just sent an answer, and has nothing to do until the next request comes.
    pub(crate) fn use_pause(&self) {
        self.0.runtime.sandbox.use_pause();
    }

    /// A call of a skill that asks to write files, for testing what lies below the gate.
    #[cfg(test)]
    pub(crate) fn call_for_tests(&self) -> Call {
        let view = self.session("test").view().unwrap();
        let grant = view.grant(&Snapshot::bundled("csv-json").unwrap()).unwrap();
        let session = Call::session(view, grant.clone(), CallOptions::default(), None);
        session.below("test".into(), None, grant, session.deadline())
    }
}
