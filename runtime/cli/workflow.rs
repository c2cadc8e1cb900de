use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::json;

use crate::{
    Cause, Error, ToolGlob, WorkflowMode, WorkflowStep,
    cli::{common::Common, output},
};

#[derive(clap::Args)]
pub(super) struct Workflow {
    #[command(subcommand)]
    act: Act,
}

#[derive(clap::Subcommand)]
enum Act {
    /// Add a workflow from a template, a file or flags
    #[command(
        after_help = "Example:\n  skillcell workflow add look-first --before 'db__*_rows' --step list_tables --mode warn"
    )]
    Add(Box<Add>),
    /// Show the workflows
    #[command(after_help = "Example:\n  skillcell workflow list")]
    List,
    /// Apply a workflow again
    #[command(after_help = "Example:\n  skillcell workflow enable github-pr-review")]
    Enable { name: String },
    /// Keep a workflow without applying it
    #[command(after_help = "Example:\n  skillcell workflow disable github-pr-review")]
    Disable { name: String },
    /// Delete a workflow
    #[command(after_help = "Example:\n  skillcell workflow remove github-pr-review")]
    Remove { name: String },
}

#[derive(clap::Args)]
struct Add {
    #[arg(required_unless_present_any = ["template", "file"])]
    name: Option<String>,
    #[arg(long, value_parser = ["database", "browser", "github-pr"], conflicts_with = "file")]
    template: Option<String>,
    /// A workflow in YAML or JSON
    #[arg(long)]
    file: Option<PathBuf>,
    /// Set it off by these tools
    #[arg(long, value_name = "GLOB")]
    before: Vec<ToolGlob>,
    /// Set it off by the tools of this category
    #[arg(long)]
    category: Option<String>,
    /// Set it off by this word in a tool's name or a routed task
    #[arg(long)]
    keyword: Vec<String>,
    /// A tool to call first. With `?` after it, it may fail
    #[arg(long, value_name = "TOOL")]
    step: Vec<String>,
    #[arg(long, value_parser = ["enforce", "warn", "suggest"])]
    mode: Option<String>,
}

impl Workflow {
    pub fn run(self, common: &Common) -> Result<u8> {
        let host = common.host()?;
        let place = |all: &[crate::Workflow], name: &str| {
            all.iter()
                .position(|workflow| workflow.name == name)
                .ok_or_else(|| Error::invalid(Cause::Workflow, format!("there is no workflow `{name}`")))
        };
        let switch =
            |name: &str, enabled| host.edit_workflows(|all| place(all, name).map(|at| all[at].enabled = enabled));
        match self.act {
            Act::List => {}
            Act::Enable { name } => switch(&name, true)?,
            Act::Disable { name } => switch(&name, false)?,
            Act::Remove { name } => host.edit_workflows(|all| place(all, &name).map(|at| drop(all.remove(at))))?,
            Act::Add(add) => {
                let new = add.workflow()?;
                host.edit_workflows(|all| {
                    let exists = Error::invalid(Cause::Workflow, format!("there is a workflow `{}` already", new.name))
                        .hint("remove it first, or give another name");
                    if place(all, &new.name).is_ok() {
                        return Err(exists);
                    }
                    all.push(new);
                    Ok(())
                })?
            }
        }
        let all = host.workflows();
        Ok(output::either(common.json, &json!({"workflows": all}), || all.iter().map(describe).collect())?)
    }
}

impl Add {
    fn workflow(self) -> Result<crate::Workflow> {
        let mut workflow = match (&self.template, &self.file) {
            (Some(template), _) => crate::Workflow::template(template)?,
            (_, Some(file)) => {
                crate::Workflow::parse(&std::fs::read(file).map_err(|error| Error::unreadable(file, error))?)
                    .with_context(|| file.display().to_string())?
            }
            _ => crate::Workflow {
                name: String::new(),
                description: String::new(),
                enabled: true,
                mode: WorkflowMode::Enforce,
                triggers: Default::default(),
                steps: Vec::new(),
            },
        };
        workflow.name = self.name.unwrap_or(workflow.name);
        workflow.mode = serde_json::from_value(self.mode.into()).unwrap_or(workflow.mode);
        workflow.triggers.tools.extend(self.before);
        workflow.triggers.keywords.extend(self.keyword);
        workflow.triggers.category = self.category.or(workflow.triggers.category);
        let step = |tool: String| WorkflowStep {
            tool: tool.trim_end_matches('?').into(),
            params: Default::default(),
            optional: tool.ends_with('?'),
        };
        workflow.steps.extend(self.step.into_iter().map(step));
        Ok(workflow)
    }
}

fn describe(workflow: &crate::Workflow) -> String {
    let triggers = &workflow.triggers;
    let before = triggers
        .tools
        .iter()
        .map(ToString::to_string)
        .chain(triggers.category.iter().map(|name| format!("category {name}")));
    let before: Vec<_> = before.chain(triggers.keywords.iter().map(|word| format!("\"{word}\""))).collect();
    let steps: Vec<_> =
        workflow.steps.iter().map(|step| format!("{}{}", step.tool, if step.optional { "?" } else { "" })).collect();
    let mode = if workflow.enabled { format!("{:?}", workflow.mode).to_lowercase() } else { "disabled".into() };
    format!("{} ({mode})\n  calls  {}\n  before {}\n", workflow.name, steps.join(", "), before.join(", "))
}
