//! The façade over upstream servers.

use std::{path::PathBuf, sync::Arc};

use crate::{
    Cause, Error, Grant, Host, HostBuilder, Login, Outcome, Refreshed, Remedy, Result, RouteOptions, Session, Warning,
    host::view::SessionView,
    terms::bare_name,
    tools::{Tool, gate},
    upstream::{Router, Server, upstream_tool},
};

impl HostBuilder {
    /// Put the MCP servers of this `mcpServers` JSON file behind the host. One is sandboxed only if it has a `grant`.
    pub fn upstreams(mut self, file: impl Into<PathBuf>) -> Self {
        self.runtime.upstreams.file = Some(absolute(file.into()));
        self
    }

    /// Use `mcp.json` in the user's configuration, as the command does.
    pub fn users_upstreams(mut self) -> Self {
        self.runtime.upstreams.use_users = true;
        self
    }

    /// Rank the tools of this cache file, in format 2.0.0, in place of our own.
    pub fn tool_cache(mut self, file: impl Into<PathBuf>) -> Self {
        self.runtime.upstreams.cache_file = Some(absolute(file.into()));
        self
    }
}

fn absolute(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

impl Host {
    pub fn has_upstreams(&self) -> bool {
        self.world().toolbox.gateway.is_in_use()
    }

    /// Ask every upstream for its tools, group them and write the cache.
    pub async fn refresh(&self) -> Result<Refreshed> {
        self.refresh_within(&self.world().authority()?.session_grant()).await
    }

    async fn refresh_within(&self, grant: &Grant) -> Result<Refreshed> {
        let world = self.world();
        if world.toolbox.gateway.names().next().is_none() {
            let file = self.home().config.join("mcp.json");
            return Err(Error::invalid(Cause::Upstream, "there are no upstream servers")
                .remedy(Remedy::NameServersFile, |how| {
                    format!("list them under `mcpServers` in {}, or name a file with {how}", file.display())
                }));
        }
        let gateway = &world.toolbox.gateway;
        let servers: Vec<_> = gateway
            .names()
            .filter(|name| grant.check_server(name).is_ok())
            .filter_map(|name| gateway.server(name))
            .collect();
        let refreshed = gateway.refresh(&servers, Some(self.project())).await?;
        self.reload().map(|()| refreshed)
    }

    /// Make the upstreams' tools known to `search` and `route`: from the cache or, failing that, from the servers.
    /// What comes back is what a user should be told about that.
    pub async fn discover(&self) -> Vec<Warning> {
        self.session("discover").discover().await
    }

    /// Begin to log in to a server that wants OAuth.
    pub async fn log_in(&self, server: &str) -> Result<Login> {
        self.server(server)?.start_login().await
    }

    /// Forget a server's tokens. False if there were none.
    pub fn log_out(&self, server: &str) -> Result<bool> {
        Ok(self.server(server)?.log_out())
    }

    /// Ask one upstream for its tools, and write the cache.
    pub async fn refresh_server(&self, server: &str) -> Result<Refreshed> {
        let refreshed = self.world().toolbox.gateway.refresh(&[&self.server(server)?], None).await?;
        self.reload().map(|()| refreshed)
    }

    fn server(&self, name: &str) -> Result<Arc<Server>> {
        let world = self.world();
        let gateway = &world.toolbox.gateway;
        gateway.server(name).cloned().ok_or_else(|| {
            let near = crate::base::similar::did_you_mean(name, gateway.names());
            Error::invalid(Cause::Upstream, format!("there is no server `{name}`"))
                .hint(near.unwrap_or("add it to mcp.json".into()))
        })
    }

    /// Bring the cache up to what the running servers have said of their tools.
    async fn follow_changes(&self, allowed: impl Fn(&str) -> bool + Copy) {
        if self.world().toolbox.gateway.changed(allowed).is_empty() {
            return;
        }
        let _asking = self.0.runtime.upstreams.asking.lock().await;
        let world = self.world();
        let changed = world.toolbox.gateway.changed(allowed);
        if !changed.is_empty() && world.toolbox.gateway.refresh(&changed, None).await.is_ok() {
            let _ = self.reload();
        }
    }

    /// A session waits only if a server of its own has to be asked.
    async fn discover_within(&self, grant: &Grant) -> Vec<Warning> {
        let allowed = |name: &str| grant.check_server(name).is_ok();
        self.follow_changes(allowed).await;
        let world = self.world();
        let gateway = &world.toolbox.gateway;
        if !gateway.directory().unknown.iter().any(|name| allowed(name)) {
            return gateway.directory().warnings.clone();
        }
        let _asking = self.0.runtime.upstreams.asking.lock().await;
        let world = self.world();
        let gateway = &world.toolbox.gateway;
        let servers = gateway.to_ask(allowed);
        let mut warnings = gateway.directory().warnings.clone();
        if !servers.is_empty() {
            let refreshed =
                gateway.refresh(&servers, None).await.and_then(|refreshed| self.reload().map(|()| refreshed));
            warnings.push(Warning::new(Cause::NoCache, "there was no tool cache for some servers, so they were asked"));
            let errors = refreshed.map_or_else(|error| vec![error], |refreshed| refreshed.errors);
            warnings.extend(errors.iter().map(|error| Warning::new(error.cause, error.with_hint())));
        }
        warnings
    }
}

impl Session {
    /// As [`Host::discover`], starting only the servers that this session may use.
    pub async fn discover(&self) -> Vec<Warning> {
        let Ok(view) = self.view() else { return Vec::new() };
        self.host.discover_within(&view.ceiling).await
    }

    /// As [`Host::refresh`], asking and telling of only the servers that this session may use.
    pub(crate) async fn refresh(&self) -> Result<Refreshed> {
        let mut refreshed = self.host.refresh_within(&self.view()?.ceiling).await?;
        let tools: Vec<_> = self.tools().into_iter().filter(|tool| tool.upstream).collect();
        refreshed.tool_count = tools.len();
        refreshed.categories.clear();
        for category in tools.into_iter().filter_map(|tool| tool.category) {
            *refreshed.categories.entry(category).or_default() += 1;
        }
        Ok(refreshed)
    }

    /// Choose a tool for a task and, where that is no guess or the tool is read-only, run it.
    /// `BATCH:` and `CHAIN:` run several; `RESULT:` gives back a result that was summarised.
    pub async fn route(&self, task: &str, options: RouteOptions) -> Outcome {
        let warnings = self.discover().await;
        let mut outcome = match self.as_caller(options.call.clone()) {
            Ok((view, caller)) => caller.finish(
                Router::new(&caller, &view.world.toolbox.gateway, &self.own_home(), &options).route(task).await,
            ),
            Err(error) => Outcome::default().ended(Err(error)),
        };
        outcome.suggestions.extend(warnings.into_iter().map(|warning| warning.message));
        outcome
    }
}

impl SessionView {
    pub(super) async fn upstream_tool(
        &self,
        caller: &crate::Call,
        server: &Arc<Server>,
        name: &str,
    ) -> Result<Arc<Tool>> {
        if self.settings.tenant.is_some() && self.ceiling.check_server(&server.name).is_err() {
            return Err(self.unknown(name));
        }
        // Before the server is started: one that the caller may not use is not run for it.
        let hopeful = crate::ToolDefinition { read_only: true, ..Default::default() };
        gate::ask_for_tool(caller, hopeful.facts(name, true)).await;
        gate::permit(caller, hopeful.facts(name, true))?;
        let (tools, bare) = (server.tools(false).await?, bare_name(name));
        self.world.toolbox.gateway.compare(server, &tools);
        let definition = tools.iter().find(|tool| tool.name == bare).ok_or_else(|| {
            let near = crate::base::similar::did_you_mean(bare, tools.iter().map(|tool| &*tool.name));
            let unknown = self.unknown(name);
            Error { hint: near.or(unknown.hint), ..unknown }
        })?;
        let category = self.guarded_category(name, &tools);
        upstream_tool(server, &tools, definition, category)
    }

    /// The tool's category, if a workflow guards it. A cache may be missing or be a project's, and must not
    /// switch a workflow off, so the tool is also placed here and now.
    fn guarded_category(&self, name: &str, siblings: &[crate::ToolDefinition]) -> Option<String> {
        let toolbox = &self.world.toolbox;
        let guarding: Vec<_> =
            toolbox.workflows.enabled().filter(|workflow| workflow.triggers.category.is_some()).collect();
        if guarding.is_empty() {
            return None;
        }
        let cached = toolbox
            .gateway
            .directory()
            .tools
            .iter()
            .find(|tool| tool.name == name)
            .and_then(|tool| tool.category.clone());
        [crate::upstream::category_among(name, siblings), cached]
            .into_iter()
            .flatten()
            .find(|category| guarding.iter().any(|workflow| workflow.guards("", Some(category))))
    }
}
