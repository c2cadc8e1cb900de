//! What a session shows: the index, activation, details, resources, search and prompts.

use std::{path::Path, sync::Arc, time::Instant};

use serde::Serialize;

use crate::{
    Activation, Audience, AuditEvent, DEFAULT_INDEX_BUDGET, Digest, Grant, GrantSummary, HintStyle, Match, MatchKind,
    Metadata, Request, Result, Session, Skill, SkillName, Snapshot, ToolDefinition, ToolInfo, Warning,
    base::disk,
    host::view::SessionView,
    inspect::{self, Runs, scripts},
    prompt::{self, Extras},
    search::Document,
    state::copies,
    terms::{full_name, split_name},
};

/// A prompt sets off no more skills than this by their triggers, and hints at no more by its files.
const MAX_TRIGGERED: usize = 20;

/// A skill's details.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Info {
    #[serde(flatten)]
    pub metadata: Metadata,
    pub digest: Digest,
    pub files: Vec<String>,
    pub tools: Vec<ToolDefinition>,
    pub request: Option<Request>,
    pub grant: GrantSummary,
    pub warnings: Vec<Warning>,
}

/// A user's prompt with skills put before it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Prompt {
    pub text: String,
    pub skills: Vec<SkillName>,
    /// The skills that are about the files being worked on.
    pub hints: Vec<SkillName>,
    /// Skills that were triggered and refused.
    pub warnings: Vec<Warning>,
}

impl Session {
    /// The skills that this session's audience may invoke, by name.
    pub fn skills(&self) -> Vec<Arc<Skill>> {
        self.skills_for(self.settings.audience)
    }

    pub(crate) fn skills_for(&self, audience: Audience) -> Vec<Arc<Skill>> {
        self.view().map(|view| view.skills(audience).cloned().collect()).unwrap_or_default()
    }

    /// Names and descriptions for a system prompt. With no skills, it is empty.
    pub fn index(&self) -> String {
        self.index_within(DEFAULT_INDEX_BUDGET)
    }

    pub fn index_within(&self, bytes: usize) -> String {
        prompt::index(self.skills_for(Audience::Model).iter().map(|skill| &skill.metadata), bytes)
    }

    /// Validate and narrow a skill, then render it for a prompt. The name may be an alias, in any letter case.
    pub fn activate(&self, name: &str, arguments: &str) -> Result<Activation> {
        self.activate_for(name, arguments, self.settings.audience)
    }

    fn activate_for(&self, name: &str, arguments: &str, audience: Audience) -> Result<Activation> {
        let (view, started) = (self.view()?, Instant::now());
        let (_, skill) = view.open_for("activate", name, audience)?;
        self.host.render(&view, skill, &view.ceiling, arguments, self.can_ask(), Some(started))
    }

    /// The checked bundle, without activating it.
    pub fn snapshot(&self, name: &str) -> Result<Arc<Snapshot>> {
        self.snapshot_for(name, self.settings.audience)
    }

    pub(crate) fn snapshot_for(&self, name: &str, audience: Audience) -> Result<Arc<Snapshot>> {
        let view = self.view()?;
        view.open(view.find(name, audience)?, audience).cloned()
    }

    /// What the skill may do in this session.
    pub fn grant(&self, name: &str) -> Result<Grant> {
        self.view()?.grant(&*self.snapshot(name)?)
    }

    pub fn info(&self, name: &str) -> Result<Info> {
        let (view, skill) = (self.view()?, self.snapshot(name)?);
        Ok(Info {
            metadata: skill.metadata().clone(),
            digest: skill.digest(),
            files: skill.files().map(|(path, _)| path.to_string()).collect(),
            tools: skill.tools().to_vec(),
            request: skill.request().cloned(),
            grant: view.grant(&skill)?.summary().clone(),
            warnings: view.world.warnings(&skill),
        })
    }

    /// The bytes of one of a skill's files. Pass text through [`crate::text::for_prompt`] before a model reads it.
    pub fn read_resource(&self, name: &str, path: &str) -> Result<Vec<u8>> {
        Ok(self.snapshot(name)?.find(path)?.1.bytes().to_vec())
    }

    /// The tools that this session may call, by name.
    pub fn tools(&self) -> Vec<ToolInfo> {
        self.view().map(|view| view.tools().cloned().collect()).unwrap_or_default()
    }

    /// One of those tools, by its full name or a bare one that is unique.
    pub fn tool(&self, name: &str) -> Option<ToolInfo> {
        let view = self.view().ok()?;
        let mut bare = view.world.all_tools().iter().filter(|tool| tool.bare_name() == name && view.knows(tool));
        view.world
            .tool_info(name)
            .or_else(|| bare.next().filter(|_| bare.next().is_none()))
            .filter(|tool| view.offers(tool))
            .cloned()
    }

    /// Whether a full name is an upstream server's, listed or not.
    #[cfg(feature = "mcp")]
    pub(crate) fn is_upstream(&self, name: &str) -> bool {
        #[cfg(feature = "gateway")]
        if let Some((owner, _)) = split_name(name) {
            return self.host.world().toolbox.gateway.server(owner).is_some();
        }
        self.tool(name).is_some_and(|tool| tool.upstream)
    }

    /// The skills and tools that best fit a request.
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Match>> {
        let view = self.view()?;
        let keep = |document: &Document| match document.kind {
            MatchKind::Skill => {
                view.world.catalog.get(&document.name).is_some_and(|skill| view.sees(skill, self.settings.audience))
            }
            MatchKind::Tool => view.world.tool_info(&document.name).is_some_and(|tool| view.offers(tool)),
        };
        Ok(self.host.search_index(&view.world)?.search(query, limit, keep))
    }

    /// A leading `/name args` invokes that skill as the user. Otherwise triggers choose, on the model's behalf.
    pub fn prompt(&self, text: &str, files: &[impl AsRef<Path>]) -> Result<Prompt> {
        let view = self.view()?;
        let (mut activations, mut warnings) = (Vec::new(), Vec::new());
        if let Some((name, arguments)) = prompt::slash_command(text) {
            activations.push(self.activate_for(name, arguments, Audience::User)?);
        } else {
            for skill in
                view.world.catalog.triggered(text).filter(|skill| view.sees(skill, Audience::Model)).take(MAX_TRIGGERED)
            {
                match self.activate_for(&skill.metadata.name, "", Audience::Model) {
                    Ok(activation) => activations.push(activation),
                    Err(error) => warnings.push(Warning::new(error.cause, error.with_hint())),
                }
            }
        }
        let skills: Vec<_> = activations.iter().map(|activation| activation.name.clone()).collect();
        let about = files.iter().flat_map(|file| {
            let file = disk::resolve(&self.settings.cwd.join(file));
            view.world
                .catalog
                .about_file(file.strip_prefix(&self.host.0.settings.project).unwrap_or(&file))
                .collect::<Vec<_>>()
        });
        let mut hinted: Vec<_> = about
            .filter(|skill| view.sees(skill, Audience::Model) && !skills.contains(&skill.metadata.name))
            .map(|skill| &skill.metadata)
            .collect();
        hinted.sort_by_key(|skill| &skill.name);
        hinted.dedup_by_key(|skill| &skill.name);
        hinted.truncate(MAX_TRIGGERED);
        let hints = prompt::file_hints(&hinted);
        let text = prompt::assemble(activations.iter().map(|activation| &*activation.text).chain([&*hints]), text);
        Ok(Prompt { text, skills, hints: hinted.iter().map(|skill| skill.name.clone()).collect(), warnings })
    }
}

impl SessionView {
    pub(super) fn tools(&self) -> impl Iterator<Item = &ToolInfo> {
        self.world.all_tools().iter().filter(|tool| self.offers(tool))
    }

    pub(super) fn offers(&self, tool: &ToolInfo) -> bool {
        self.knows(tool) && self.ceiling.check_tool(tool.definition.facts(&tool.name, tool.upstream)).is_ok()
    }

    /// Whether it exists for this session, allowed or not.
    pub(super) fn knows(&self, tool: &ToolInfo) -> bool {
        let owner = split_name(&tool.name).map_or("", |(owner, _)| owner);
        if tool.upstream {
            return self.ceiling.check_server(owner).is_ok();
        }
        !tool.of_skill || self.world.catalog.get(owner).is_some_and(|skill| self.sees(skill, self.settings.audience))
    }
}

impl crate::Host {
    /// The project as a session knows it: one that works elsewhere has its own folder for it.
    fn project_of<'a>(&'a self, view: &'a SessionView) -> &'a Path {
        if view.settings.cwd == self.0.settings.cwd { self.project() } else { &view.settings.cwd }
    }

    /// What a model's code gets, if the skill asks for such code and that is less than the skill gets.
    fn grant_for_commands(&self, view: &SessionView, skill: &Snapshot, caller: &Grant) -> Result<Option<Grant>> {
        let authority = view.world.authority()?;
        if authority.rules(skill).next().is_none() || !self.needs_commands(skill) {
            return Ok(None);
        }
        Ok(Some(authority.grant_for_commands(skill)?.under(caller)))
    }

    /// Every activation ends here, so each is narrowed and, unless it is only rehearsed, recorded.
    pub(super) fn render(
        &self,
        view: &SessionView,
        skill: &Snapshot,
        caller: &Grant,
        arguments: &str,
        can_ask: bool,
        started: Option<Instant>,
    ) -> Result<Activation> {
        let grant = view.world.authority().and_then(|authority| Ok(authority.grant(skill)?.under(caller)));
        let activation = grant.clone().and_then(|grant| {
            let callable = |tool: &ToolDefinition| {
                caller.check_tool(tool.facts(&full_name(skill.name(), &tool.name), false)).is_ok()
            };
            let reveal = view.world.authority()?.rules(skill).any(|rule| rule.reveal);
            let (verdict, scripts) = scripts::survey(skill, || self.python_modules(skill));
            let only_has_tools = !skill.tools().is_empty() && scripts.is_empty() && !inspect::has_code(skill.body());
            let has_commands = verdict.runs != Runs::Nothing && !only_has_tools;
            let native = grant.check_native().map_err(|refusal| match refusal.need {
                Some(_) if can_ask => "run it all the same, and the user is asked".into(),
                _ => refusal.advice(HintStyle::Rule).0,
            });
            let obstacles = scripts.into_iter().filter_map(|script| Some((script.file, script.obstacle?)));
            let extras = Extras {
                callable: skill.tools().iter().map(callable).collect(),
                obstacles: obstacles.filter(|_| native.is_err()).collect(),
                commands: has_commands.then(|| match native {
                    Ok(()) => prompt::Commands::Native(self.in_native_cell(skill, &grant, &verdict.programs)),
                    Err(how_to_get_native) => prompt::Commands::InWasm {
                        lacks: verdict.lacks(),
                        does_without: verdict.does_without(),
                        how_to_get_native,
                    },
                }),
                revealed: reveal
                    .then(|| copies::verified(skill, &self.home().store.join("revealed")))
                    .transpose()?
                    .map(|copy| copy.display().to_string()),
                can_ask,
                named_policy: self.0.settings.named_policy(),
                suspended: view.world.is_suspended(skill),
                for_commands: self.grant_for_commands(view, skill, caller)?,
                project: self.project_of(view).to_string_lossy().into(),
            };
            Ok(Activation::render(skill, &grant, arguments, &extras))
        });
        let Some(started) = started else { return activation };
        view.audit.record("activate", Some(skill), |event| AuditEvent {
            grant: grant.as_ref().ok(),
            duration_us: started.elapsed().as_micros() as u64,
            outcome: activation.as_ref().err().map(|error| error.kind),
            cause: activation.as_ref().err().map(|error| error.code),
            ..event
        });
        activation
    }
}
