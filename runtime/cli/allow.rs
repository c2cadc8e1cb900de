//! Writing a rule, from flags or by going through what the skill asks for.

use std::io::IsTerminal;

use crate::{
    Access, Binding, Cause, Error, Host, Package, Request, Result, Rule, Runs, SecretScope, Snapshot,
    base::embedded,
    cli::{
        common::{Common, block_on},
        grant_flags::{check_exists, typed_path},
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
        let (host, name) = common.host_with(skill)?;
        let skill = host.snapshot(&name)?;
        let binding = match (self.by_path, skill.source().on_disk()) {
            (false, _) => Binding::Digest(skill.digest()),
            (true, Some(folder)) => Binding::Path(folder.into()),
            (true, None) => {
                return Err(Error::invalid(Cause::Usage, format!("`{name}` is bundled and has no path"))
                    .hint("leave out --by-path"));
            }
        };
        let empty = Rule::new(skill.name().clone(), binding, Default::default());
        let mut rule = Rule { allow: common.grants()?, commands: self.commands, reveal: self.reveal, ..empty.clone() };
        let names_packages = self.packages || self.wheels || !self.package.is_empty();
        let is_asked = rule == empty && !names_packages && !self.yes;
        if self.yes || is_asked {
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
            let given = output::indented(&given);
            format!(
                "Wrote a rule for `{name}`, bound to its {}. It may now:\n{given}",
                if self.by_path { "folder" } else { "present content" }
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

struct Interview<'a> {
    yes: bool,
    rule: &'a mut Rule,
}

impl Interview<'_> {
    fn hold(&mut self, host: &Host, skill: &Snapshot) -> Result<()> {
        if !self.yes && !std::io::stdin().is_terminal() {
            let asks = skill
                .request()
                .map(Request::phrases)
                .filter(|asks| !asks.is_empty())
                .map(|asks| format!(" It asks to {}.", asks.join("; ")));
            let message = format!("there is no terminal to ask at.{}", asks.unwrap_or_default());
            return Err(
                Error::invalid(Cause::Usage, message).hint("give the grant flags, or `--yes` to approve its request")
            );
        }
        for old in host.suspended_rules(skill) {
            let had = serde_json::to_string(&old.allow).unwrap_or_default();
            if self.agrees(&format!(
                "Before its content changed it had {had}{}{}. Keep that?",
                if old.commands { " and `commands`" } else { "" },
                if old.reveal { " and `reveal`" } else { "" }
            ))? {
                self.rule.allow.add(&old.allow);
                self.rule.commands |= old.commands;
                self.rule.reveal |= old.reveal && matches!(self.rule.binding, Binding::Digest(_));
                if !old.packages.is_empty() || !old.wheels.is_empty() {
                    (self.rule.packages, self.rule.wheels) = (old.packages, old.wheels);
                }
            }
        }
        let request = skill.request().cloned().unwrap_or(Request { files: Access::Write, ..Request::default() });
        if !self.yes && self.rule.allow.paths().next().is_none() {
            let ask = |access, verb| {
                let answer = if request.files >= access {
                    output::ask(&format!("A folder that it may {verb} (empty for none):"))?
                } else {
                    String::new()
                };
                if answer.is_empty() {
                    return Ok(None);
                }
                let path = typed_path(answer.as_ref())?;
                check_exists(&path, access).map(|()| Some(path))
            };
            self.rule.allow.read.extend(ask(Access::Read, "read")?);
            self.rule.allow.write.extend(ask(Access::Write, "write")?);
        }
        let mut more = crate::Allow {
            net: self.choose(request.net, "reach")?,
            env: self.choose(request.env, "see the value of")?,
            tools: self.choose(request.tools, "call")?,
            ..Default::default()
        };
        for name in
            request.secrets.into_iter().filter(|name| !self.rule.allow.secrets.iter().any(|(known, _)| known == name))
        {
            let hosts = self.choose(more.net.clone(), &format!("send the secret {name} to"))?;
            more.secrets.extend((!hosts.is_empty()).then_some((name, SecretScope { hosts, query: false })));
        }
        // A skill with no manifest asks for nothing, so `--yes` does not give it this.
        let seems_to_need =
            !self.yes && skill.request().is_none() && host.inspect(skill)?.verdict.runs == Runs::NeedsNative;
        if !self.rule.allow.native && (request.native || seems_to_need) {
            more.native = self.agrees("May it run this machine's programs, confined to what it is granted?")?;
        }
        self.rule.allow.add(&more);
        // No manifest asks for this, so `--yes` does not reach it.
        if !self.yes && !self.rule.commands && !self.rule.is_empty() && host.needs_commands(skill) {
            self.rule.commands = output::confirm("It has the model write code. May that code do all of this too?")?;
        }
        Ok(())
    }

    fn agrees(&self, question: &str) -> Result<bool> {
        Ok(self.yes || output::confirm(question)?)
    }

    fn choose<T: std::fmt::Display>(&self, asked: Vec<T>, verb: &str) -> Result<Vec<T>> {
        asked
            .into_iter()
            .filter_map(|item| {
                self.agrees(&format!("May it {verb} {item}?")).map(|yes| yes.then_some(item)).transpose()
            })
            .collect()
    }
}
