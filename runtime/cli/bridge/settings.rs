//! The arguments of Python's `Host`, as a host.

use std::{path::PathBuf, sync::Arc};

use serde::Deserialize;

use crate::{
    Allow, AuditFile, Cause, Error, Home, Host, HostBuilder, Result, ToolDefinition,
    base::disk,
    cli::{bridge::way_back::Lines, common, grant_flags},
    terms::split_name,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    skills: Option<Vec<PathBuf>>,
    allow: Allow,
    policy: Option<PathBuf>,
    mcp_config: Option<PathBuf>,
    log: Option<PathBuf>,
    home: Option<PathBuf>,
    user_config: bool,
    /// Each has its full name.
    tools: Vec<ToolDefinition>,
}

pub(super) fn open(settings: Settings, lines: &Arc<Lines>) -> Result<Host> {
    let Settings { skills, allow, policy, mcp_config, log, home, user_config, tools } = settings;
    allow.paths().try_for_each(|(path, access)| grant_flags::check_exists(&grant_flags::typed_path(path)?, access))?;
    let mut builder = common::own_builder(home.map_or_else(Home::from_env, Home::at)?)?.flags(&allow);
    if user_config {
        builder = builder.users_policy().users_upstreams().users_log();
    }
    if let Some(file) = log.as_deref().map(disk::absolute).transpose()? {
        let log = AuditFile::new(file);
        builder = log.files().into_iter().fold(builder, HostBuilder::protect).audit(log);
    }
    if skills.as_ref().is_some_and(Vec::is_empty) {
        builder = builder.without_default_roots();
    }
    builder = skills.into_iter().flatten().fold(builder, HostBuilder::skills);
    builder = policy.into_iter().fold(builder, HostBuilder::policy_file);
    builder = mcp_config.into_iter().fold(builder, HostBuilder::upstreams);
    tools.into_iter().try_fold(builder, |builder, tool| with_function(builder, tool, lines.clone()))?.build()
}

fn with_function(builder: HostBuilder, tool: ToolDefinition, lines: Arc<Lines>) -> Result<HostBuilder> {
    let full = tool.name.clone();
    let no_owner =
        || Error::invalid(Cause::ToolName, format!("the tool `{full}` has no owner; name it like `app__{full}`"));
    let (owner, bare) = split_name(&full).ok_or_else(no_owner)?;
    let name = Arc::<str>::from(&*full);
    Ok(builder.tool(owner, ToolDefinition { name: bare.into(), ..tool }, move |input, call| {
        let (lines, name) = (lines.clone(), name.clone());
        async move { lines.run_function(&name, input, &call).await }
    }))
}
