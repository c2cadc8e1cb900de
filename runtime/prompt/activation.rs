use serde::Serialize;

use crate::{
    Digest, Grant, GrantSummary, Remedy, SkillName, Snapshot, ToolGlob,
    base::{remedy, text},
    bundle::Interface,
    prompt::{Commands, placeholders::Placeholders, summary},
    terms::full_name,
};

const MAX_RESOURCES: usize = 100;

/// A skill, validated and narrowed, ready for a prompt.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Activation {
    pub name: SkillName,
    pub digest: Digest,
    /// All that the model should read.
    pub text: String,
    pub arguments: String,
    pub resources: Vec<String>,
    /// Full names.
    pub tools: Vec<String>,
    pub grant: GrantSummary,
    /// What it asked for and did not get.
    pub withheld: Vec<String>,
    /// The entries of `allowed-tools` that the policy leaves, for the host to enforce. None if it has no such key.
    pub host_tools: Option<Vec<ToolGlob>>,
    /// Where in `text` the resources, the tools and the access start.
    #[serde(skip)]
    starts: [usize; 3],
}

/// What only the host knows about a skill.
#[derive(Default)]
pub(crate) struct Extras {
    /// Whether the grant lets the session call each of the skill's tools.
    pub callable: Vec<bool>,
    /// Scripts that will not run in a cell, and why.
    pub obstacles: Vec<(String, String)>,
    /// None if it has no code.
    pub commands: Option<Commands>,
    /// A verified copy outside the sandbox.
    pub revealed: Option<String>,
    pub suspended: bool,
    /// What code that the model writes gets, if the skill asks for such code and its rule does not hold for it.
    pub for_commands: Option<Grant>,
    pub project: String,
    /// The operator is asked for what the policy alone refuses.
    pub can_ask: bool,
    /// The policy's file, if the command would not find it by itself.
    pub named_policy: Option<String>,
}

impl Activation {
    pub(crate) fn render(skill: &Snapshot, grant: &Grant, arguments: &str, extras: &Extras) -> Self {
        let name = skill.name();
        let mut withheld = skill.request().map(|request| grant.summary().withheld(request)).unwrap_or_default();
        let host_tools = skill.metadata().allowed_tools.as_ref().map(|entries| {
            let (kept, lost): (Vec<_>, Vec<_>) =
                entries.iter().cloned().partition(|entry| grant.allows_host_tool(entry));
            withheld.extend((!lost.is_empty()).then(|| format!("pre-approval of the host's tools {}", listed(&lost))));
            kept
        });
        let ours = [skill.skill_file_name(), Interface::MANIFEST];
        let for_tools =
            |path: &str| !skill.tools().is_empty() && [Interface::TOOLS, skill.interface().component()].contains(&path);
        let resources: Vec<_> = skill
            .files()
            .map(|(path, _)| path.to_string())
            .filter(|path| !ours.contains(&&**path) && !for_tools(path))
            .collect();
        let tools: Vec<_> = skill
            .tools()
            .iter()
            .zip(&extras.callable)
            .filter(|(_, callable)| **callable)
            .map(|(tool, _)| tool)
            .collect();

        let body = Placeholders::new(arguments, &skill.metadata().arguments, &extras.project).fill(skill.body());
        let mut out = format!("<skill_content name=\"{name}\">\n{}\n</skill_content>\n", text::for_prompt(&body));
        section(&mut out, "skill_arguments", arguments.lines().map(String::from).collect());
        let resources_start = out.len();
        section(&mut out, "skill_resources", resource_lines(&resources, extras));
        let tools_start = out.len();
        let tool_line = |tool: &&crate::ToolDefinition| {
            format!(
                "- {}: {} Input: {}",
                full_name(name, &tool.name),
                summary(&tool.description),
                serde_json::Value::from(tool.input_schema.clone())
            )
        };
        section(&mut out, "skill_tools", tools.iter().map(tool_line).collect());
        let access_start = out.len();
        let mut commands: Vec<_> = extras.commands.iter().flat_map(|commands| commands.lines(name)).collect();
        let mut access = access_lines(name, grant, &withheld, host_tools.as_deref(), extras);
        if let Some(file) = &extras.named_policy {
            commands.iter_mut().chain(&mut access).for_each(|line| remedy::name_policy(line, file));
        }
        section(&mut out, "skill_commands", commands);
        section(&mut out, "skill_access", access);
        Self {
            name: name.clone(),
            digest: skill.digest(),
            text: out,
            arguments: arguments.into(),
            resources,
            tools: tools.iter().map(|tool| full_name(name, &tool.name)).collect(),
            grant: grant.summary().clone(),
            withheld,
            host_tools,
            starts: [resources_start, tools_start, access_start],
        }
    }

    /// The same text for a reader who gets it in pages, and should know on the first what the skill has and may do.
    pub(crate) fn with_instructions_last(&self) -> String {
        let (text, [resources, tools, access]) = (&self.text, self.starts);
        [&text[access..], &text[resources..tools], &text[tools..access], &text[..resources]].concat()
    }
}

fn section(out: &mut String, tag: &str, lines: Vec<String>) {
    if !lines.is_empty() {
        *out += &format!("<{tag}>\n{}\n</{tag}>\n", text::for_prompt(&lines.join("\n")));
    }
}

fn listed(tools: &[ToolGlob]) -> String {
    tools.iter().map(ToolGlob::as_str).collect::<Vec<_>>().join(", ")
}

fn resource_lines(resources: &[String], extras: &Extras) -> Vec<String> {
    if resources.is_empty() {
        return Vec::new();
    }
    let mut lines = vec!["These files are under /skill, in the sandbox. Read one with `read_resource`.".to_owned()];
    // Scripts first: they are what a long list must not lose.
    let mut shown: Vec<_> = resources.iter().collect();
    shown.sort_by_key(|path| !path.starts_with("scripts/"));
    for path in shown.into_iter().take(MAX_RESOURCES) {
        let obstacle = extras.obstacles.iter().find(|(script, _)| script == path);
        lines.push(text::one_line(
            &obstacle.map_or_else(|| format!("- {path}"), |(_, why)| format!("- {path} ({why})")),
        ));
    }
    lines.extend(
        resources.len().checked_sub(MAX_RESOURCES + 1).map(|more| format!("({} more: `info` lists them)", more + 1)),
    );
    lines.extend(extras.revealed.iter().map(|copy| {
        format!("UNSANDBOXED: the operator has put a verified copy at {copy}, for your own shell and its approvals. Use it only for what `exec` cannot run.")
    }));
    lines
}

fn access_lines(
    name: &str,
    grant: &Grant,
    withheld: &[String],
    host_tools: Option<&[ToolGlob]>,
    extras: &Extras,
) -> Vec<String> {
    let mut given = grant.summary().given();
    given.extend(
        host_tools.filter(|tools| !tools.is_empty()).map(|tools| format!("use the host's tools {}", listed(tools))),
    );
    let in_words = |given: Vec<String>| {
        if given.is_empty() { "nothing beyond its own files and a scratch folder".into() } else { given.join("; ") }
    };
    let mut lines = vec![format!("Given: {}.", in_words(given))];
    let for_commands = extras.for_commands.as_ref().map(|grant| grant.summary().given());
    if let Some(less) = for_commands.filter(|given| *given != grant.summary().given()) {
        lines.push(format!(
            "That is for its own scripts. Until the operator runs {}, code that you \
             write is given: {}.",
            Remedy::AllowCommands { skill: name.to_string() },
            in_words(less)
        ));
    }
    lines.extend((!withheld.is_empty()).then(|| format!("Asked for and not given: {}.", withheld.join("; "))));
    lines.extend(extras.can_ask.then(|| "If the job needs more, go ahead: the user is asked at that moment.".into()));
    lines.extend(extras.suspended.then(|| {
        let approve = Remedy::Approve { skill: name.to_string() };
        format!(
            "Its content has changed since it was approved, so its rule is suspended until the operator runs {approve}."
        )
    }));
    lines.iter().map(|line| text::one_line(line)).collect()
}
