//! Writing a rule, from flags or by going through what the skill asks for.

use std::path::PathBuf;

use crate::{
    Binding, Cause, Error, Host, Package, Result, Rule, Snapshot,
    base::embedded,
    cli::{
        common::{Common, block_on},
        denied,
        interview::Interview,
        logged::Logged,
        output, packages, trusting,
    },
};

#[derive(clap::Args)]
pub(super) struct Allow {
    /// A name, or a path if it holds a `/`. With no grant flags, you are asked about each thing that it requests
    #[arg(required_unless_present = "project", conflicts_with = "project")]
    skill: Option<String>,
    /// Trust this project's skills, pipelines and caches
    #[arg(long)]
    project: bool,
    /// Bind the rule to the skill's folder, which trusts its future content too
    #[arg(long)]
    by_path: bool,
    /// Let the rule hold in this project only
    #[arg(long, conflicts_with = "project")]
    here: bool,
    /// Go through what it was refused in this project in the last day, and write one rule
    #[arg(long, conflicts_with = "project")]
    denied: bool,
    /// Let its rules hold for code that a model writes too, and not only for its own scripts
    #[arg(long)]
    commands: bool,
    /// For a machine with no native cell: give the agent's own shell, which no sandbox holds, a copy of the skill
    #[arg(long, conflicts_with = "by_path")]
    reveal: bool,
    /// Download and pin a package from PyPI, such as 'pandas>=2', or from npm, such as npm:docx
    #[arg(long, value_name = "NAME")]
    package: Vec<Package>,
    /// Propose the packages that it needs, ask, and pin them
    #[arg(long)]
    packages: bool,
    /// Pin the packages that its scripts declare inline, without asking
    #[arg(long, hide = true)]
    wheels: bool,
    /// Approve what it requests, and what it had before it changed. Folders still need --read or --write
    #[arg(long, short)]
    yes: bool,
}

impl Allow {
    pub fn run(self, common: &Common) -> Result<u8> {
        let Some(skill) = &self.skill else { return trusting::trust_project(common, true) };
        if let Some(file) = common.policy.as_ref().filter(|file| !file.exists()) {
            embedded::put(file, b"")?;
        }
        let (host, name) = find(common, skill)?;
        let skill = host.snapshot(&name)?;
        let binding = match (self.by_path, skill.source().on_disk()) {
            (false, _) => Binding::Digest(skill.digest()),
            (true, Some(folder)) => Binding::Path(folder.into()),
            (true, None) => {
                return Err(Error::invalid(Cause::Usage, format!("`{name}` is bundled and has no path"))
                    .hint("leave out --by-path"));
            }
        };
        let project = self.here.then(|| host.project().into());
        let empty = Rule { project, ..Rule::new(skill.name().clone(), binding, Default::default()) };
        let mut rule = Rule { allow: common.grants()?, commands: self.commands, reveal: self.reveal, ..empty.clone() };
        let names_packages = self.packages || self.wheels || !self.package.is_empty();
        let is_asked = rule == empty && !names_packages && !self.yes && !self.denied;
        if self.denied {
            denied::add_to(&mut rule, &host, &skill, &Logged::all(common)?, self.yes)?;
        } else if self.yes || is_asked {
            Interview { yes: self.yes, rule: &mut rule }.hold(&host, &skill)?;
        }
        let has_native = rule.allow.native || host.inspect(&skill)?.grant.native;
        let chosen = self.chosen_packages(&host, &skill, is_asked && rule.packages.is_empty())?;
        if !self.package.is_empty() || !chosen.is_empty() {
            let wanted = [&self.package[..], &rule.packages.asked].concat();
            rule.packages = packages::pin(&host, &skill, &wanted, &chosen, has_native)?;
        }
        if rule == empty {
            return Err(Error::invalid(Cause::Usage, "nothing was allowed")
                .hint("name what to allow, as in `--read ./docs` or `--net api.example.com`"));
        }
        host.allow(&rule)?;
        let granted = host.inspect(&skill)?.grant;
        if rule.allow.native {
            check_native(&host, granted.native)?;
        }
        if self.reveal {
            output::note("warning", REVEAL_GIVES_UP);
        }
        if skill.request().is_some_and(|request| {
            request.files < rule.allow.paths().map(|(_, access)| access).max().unwrap_or_default()
        }) {
            output::note(
                "warning",
                "the skill asks for less access to files than that, and gets no more than it asks for",
            );
        }
        for lost in beyond_request(&rule, &skill) {
            output::note("warning", &format!("its skillcell.yaml does not ask for {lost}, so it does not get that"));
        }
        if host.needs_commands(&skill) {
            let advice = format!(
                "its instructions have the model write code, which gets none of this rule until you run \
                 `skillcell allow {name} --commands`"
            );
            output::note("note", &advice);
        }
        host.waiting(&name).inspect(|waiting| output::note("warning", &waiting.with_hint()));
        let (rules, pinned) = (host.rules(&skill), host.pinned_packages(&skill)?);
        let (commands, reveal) = (rules.iter().any(|rule| rule.commands), rules.iter().any(|rule| rule.reveal));
        output::either(common.json, &rule, || {
            let mut given = granted.given();
            given.extend(commands.then(|| "do all that its rules allow with code that a model writes".into()));
            let asked: Vec<_> = pinned.asked.iter().map(ToString::to_string).collect();
            given.extend((!asked.is_empty()).then(|| format!("use the packages {}", asked.join(", "))));
            given.extend(reveal.then(|| "be run by the agent's own shell, outside the sandbox".into()));
            given.extend(limits_in_words(&rule));
            if given.is_empty() {
                given.push("do no more than before, since its skillcell.yaml asks for none of that".into());
            }
            let given = output::indented(&given);
            let place = rule.project.as_ref().map(|project| format!(" and to the project {}", project.display()));
            format!(
                "Wrote a rule for `{name}`, bound to its {}{}. It may now:\n{given}",
                if self.by_path { "folder" } else { "present content" },
                place.unwrap_or_default()
            )
        })
    }

    /// Nothing downloads unasked, so `--yes` alone takes none.
    fn chosen_packages(&self, host: &Host, skill: &Snapshot, is_asked: bool) -> Result<Vec<Package>> {
        if self.packages {
            let (mut proposed, had) = (host.propose_packages(skill)?, host.pinned_packages(skill)?.asked);
            proposed.retain(|one| !self.package.iter().chain(&had).any(|named| named.is_same_package(&one.package)));
            if proposed.is_empty() && had.is_empty() && self.package.is_empty() {
                output::note("note", "it names and imports no package that a cell lacks");
            }
            return Ok([packages::choose(proposed, self.yes)?, had].concat());
        }
        if self.wheels {
            let declared = host.inspect(skill)?.scripts.into_iter().flat_map(|script| script.dependencies);
            let parse = |line: String| {
                line.split(';')
                    .next()
                    .unwrap_or_default()
                    .parse()
                    .map_err(|why: String| output::note("skipped", &why))
                    .ok()
            };
            return Ok(declared.filter_map(parse).collect());
        }
        if is_asked {
            let proposed = host.propose_packages(skill).inspect_err(|why| output::note("warning", &why.with_hint()));
            return packages::choose(proposed.unwrap_or_default(), false);
        }
        Ok(Vec::new())
    }
}

/// A hint names a skill, and is pasted where the server's `--skills` or project is unknown. The log has its folder.
fn find(common: &Common, skill: &str) -> Result<(Host, String)> {
    let (host, name) = common.host_with(skill)?;
    if !common.skills.is_empty() || !host.snapshot(&name).is_err_and(|error| error.cause == Cause::UnknownSkill) {
        return Ok((host, name));
    }
    let log = Logged::all(common)?;
    let last_run = log.iter().rfind(|logged| logged.text("skill") == name && !logged.text("folder").is_empty());
    match last_run.map(|logged| logged.text("folder")).filter(|folder| PathBuf::from(folder).is_dir()) {
        Some(folder) => {
            output::note("note", &format!("`{name}` is the skill in {folder}, which last ran under that name"));
            common.host_with(folder)
        }
        None => Ok((host, name)),
    }
}

fn limits_in_words(rule: &Rule) -> Vec<String> {
    let limits = serde_json::json!(rule.allow.limits);
    let phrase = |(name, value): (&String, &serde_json::Value)| {
        format!("use up to {} of `{name}` in a call", value.as_str().map_or_else(|| value.to_string(), String::from))
    };
    limits.as_object().into_iter().flatten().map(phrase).collect()
}

/// What the rule has, and the skill's manifest leaves out altogether.
fn beyond_request(rule: &Rule, skill: &Snapshot) -> Vec<String> {
    let (Some(request), allow) = (skill.request(), &rule.allow) else { return Vec::new() };
    let hosts = allow.net.iter().filter(|host| !request.net.iter().any(|asked| asked.meet(host).is_some()));
    // A private address is the operator's to name.
    let hosts = hosts.filter(|host| !host.is_address() || request.net.is_empty());
    let variables = allow.env.iter().filter(|name| !request.env.contains(name));
    let secrets = allow.secrets.iter().map(|(name, _)| name).filter(|name| !request.secrets.contains(name));
    let tools = allow.tools.iter().filter(|glob| !request.tools.iter().any(|asked| asked.overlaps(glob)));
    let names = variables.chain(secrets).map(ToString::to_string);
    hosts.map(ToString::to_string).chain(names).chain(tools.map(ToString::to_string)).collect()
}

const REVEAL_GIVES_UP: &str = "with `reveal`, the agent's own shell runs this skill's code as you, outside any sandbox. \
    No grant, limit, secret placeholder, audit log or undo holds there. Where `skillcell doctor` finds a native cell, \
    `--native` runs the same programs confined";

fn check_native(host: &Host, is_granted: bool) -> Result<()> {
    if !is_granted {
        output::note(
            "warning",
            "its skillcell.yaml does not have `native: true` under `permissions`, so it stays in WebAssembly",
        );
        return Ok(());
    }
    if let Err(error) = block_on(host, host.prepare_native())? {
        output::note("warning", &error.with_hint());
    }
    Ok(())
}
