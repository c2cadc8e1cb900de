//! The commands for upstream servers.

use crate::{
    Audience, Result, RouteOptions,
    cli::{
        common::{Common, block_on, session, text_or_stdin},
        output,
        progress::Spinner,
        tools,
    },
};

#[derive(clap::Args)]
pub(super) struct Route {
    /// What to do; `BATCH: […]`, `CHAIN: […]` or `RESULT: HANDLE`; or - for standard input
    #[arg(required = true)]
    task: Vec<String>,
    /// Show the decision, and call nothing
    #[arg(long)]
    dry_run: bool,
    /// Print long results whole
    #[arg(long)]
    full: bool,
    /// Go ahead where a workflow in `warn` mode names prerequisites
    #[arg(long)]
    skip_prerequisites: bool,
}

impl Route {
    pub fn run(self, common: &Common) -> Result<u8> {
        let route = || {
            let (task, host) = (text_or_stdin(self.task.join(" "))?, common.host()?);
            let options =
                RouteOptions { dry_run: self.dry_run, full: self.full, call: tools::options(self.skip_prerequisites) };
            let _spinner = Spinner::start("Routing");
            block_on(&host, common.asking_session(&host, Audience::Model).route(&task, options))
        };
        tools::finish(common, route())
    }
}

#[derive(clap::Args)]
pub(super) struct Refresh {}

impl Refresh {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, spinner) = (common.host()?, Spinner::start("Asking the servers"));
        let refreshed = block_on(&host, host.refresh())??;
        // With a model, this is where the new tools are embedded, and not at an agent's first search.
        session(&host, Audience::Model).search("", 0)?;
        drop(spinner);
        output::either(common.json, &refreshed, || {
            let categories: String =
                refreshed.categories.iter().map(|(name, count)| format!("{count:5}  {name}\n")).collect();
            format!("{categories}{} tools, written to {}\n", refreshed.tool_count, refreshed.written.join(" and "))
        })?;
        Ok(refreshed.errors.iter().map(output::error).max().unwrap_or(0))
    }
}
