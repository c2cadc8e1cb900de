//! The commands that only show skills.

use std::path::PathBuf;

use serde_json::json;

use crate::{
    Audience, Cause, DEFAULT_INDEX_BUDGET, Listed, Result,
    base::text,
    cli::{
        common::{Common, session, text_or_stdin},
        output,
    },
    terms::full_name,
};

#[derive(clap::Args)]
pub(super) struct List {}

impl List {
    pub fn run(self, common: &Common) -> Result<u8> {
        let listing = common.host()?.list();
        let width = listing.skills.iter().map(|skill| skill.name.len()).max().unwrap_or(0).min(32);
        let line = |skill: &Listed| {
            let description = text::one_line(&text::shorten(&skill.description, 110));
            let warnings: String = skill
                .warnings
                .iter()
                .map(|warning| format!("    warning: {}\n", text::one_line(&warning.message)))
                .collect();
            format!(
                "{:width$}  {}{description}\n{warnings}",
                skill.name,
                if skill.enabled { "" } else { "(disabled) " }
            )
        };
        output::either(common.json, &listing, || {
            let skipped =
                listing.skipped.iter().map(|skipped| format!("  {}\n", text::one_line(&skipped.with_place())));
            let heading = (!listing.skipped.is_empty()).then(|| "\nLeft out:\n".into());
            listing.skills.iter().map(line).chain(heading).chain(skipped).collect()
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Index {
    /// The most bytes to print
    #[arg(long, default_value_t = DEFAULT_INDEX_BUDGET, value_name = "BYTES")]
    budget: usize,
}

impl Index {
    pub fn run(self, common: &Common) -> Result<u8> {
        let index = session(&common.host()?, Audience::Model).index_within(self.budget);
        output::either(common.json, &json!({"text": index}), || index.clone())
    }
}

#[derive(clap::Args)]
pub(super) struct Info {
    /// A name, or a path if it holds a `/`
    skill: String,
}

impl Info {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, name) = common.host_with(&self.skill)?;
        let info = session(&host, Audience::Operator).info(&name)?;
        output::either(common.json, &info, || {
            let about = &info.metadata;
            let rows = [
                ("name", about.name.to_string()),
                ("description", about.description.clone()),
                ("category", about.category.clone().unwrap_or_default()),
                ("tags", about.tags.join(", ")),
                ("aliases", about.aliases.join(", ")),
                ("triggers", about.triggers.join(", ")),
                ("paths", about.paths.join(", ")),
                ("arguments", about.argument_hint.clone().unwrap_or_default()),
                ("license", about.license.clone().unwrap_or_default()),
                (
                    "invoked by",
                    [("model", about.model_invocable), ("user", about.user_invocable)]
                        .iter()
                        .filter(|by| by.1)
                        .map(|by| by.0)
                        .collect::<Vec<_>>()
                        .join(", "),
                ),
                ("digest", info.digest.to_string()),
                ("files", info.files.join(", ")),
                ("asks to", info.request.as_ref().map(|request| request.phrases().join("; ")).unwrap_or_default()),
                ("allowed to", info.grant.given().join("; ")),
            ];
            let tools = info
                .tools
                .iter()
                .map(|tool| ("tool", format!("{}: {}", full_name(&about.name, &tool.name), tool.description)));
            let rows = rows
                .into_iter()
                .chain(tools)
                .chain(info.warnings.iter().map(|warning| ("warning", warning.message.clone())));
            rows.filter(|(_, value)| !value.is_empty())
                .map(|(key, value)| format!("{key:12} {}\n", text::one_line(&value)))
                .collect()
        })
    }
}

#[derive(clap::Args)]
pub(super) struct Activate {
    /// A name, an alias, or a path if it holds a `/`
    skill: String,
    arguments: Vec<String>,
    /// Invoke it as the user does with /name, not as the model
    #[arg(long)]
    as_user: bool,
}

impl Activate {
    pub fn run(self, common: &Common) -> Result<u8> {
        let (host, name) = common.host_with(&self.skill)?;
        let session = session(&host, if self.as_user { Audience::User } else { Audience::Model });
        // Whoever types this can see the folder, so a broken or waiting one is named as such.
        let explained = |error: crate::Error| {
            host.snapshot(&name)
                .err()
                .filter(|fault| fault.cause != Cause::UnknownSkill)
                .or_else(|| host.waiting(&name))
                .unwrap_or(error)
        };
        let activation = session.activate(&name, &self.arguments.join(" ")).map_err(explained)?;
        output::either(common.json, &activation, || activation.text.clone())
    }
}

#[derive(clap::Args)]
pub(super) struct Prompt {
    /// The prompt, or - for standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// A file being worked on, for hints at the skills whose `paths` match it
    #[arg(long, value_name = "PATH")]
    file: Vec<PathBuf>,
}

impl Prompt {
    pub fn run(self, common: &Common) -> Result<u8> {
        let prompt = session(&common.host()?, Audience::Model).prompt(&text_or_stdin(self.text)?, &self.file)?;
        prompt.warnings.iter().for_each(|warning| output::note("warning", &warning.message));
        if common.json { output::json(&prompt) } else { output::data(&(prompt.text + "\n")) }
    }
}
