//! Writing a rule, from flags or by going through what the skill asks for.

use std::io::IsTerminal;

use crate::{
    Access, Binding, Cause, Error, Host, Request, Result, Rule, SecretScope, Snapshot,
    base::embedded,
    cli::{
        common::Common,
        grant_flags::{check_exists, typed_path},
        output,
        progress::Spinner,
        trusting,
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
    /// Give the agent's own shell, which no sandbox holds, a verified copy of the skill
    #[arg(long, conflicts_with = "by_path")]
    reveal: bool,
    /// Hints name it, so it gets a better answer than an unknown flag would
    #[arg(long, hide = true)]
    native: bool,
    /// Download and pin the pure-Python wheels that its scripts declare
    #[arg(long)]
    wheels: bool,
    /// Approve what it requests, and what it had before it changed. Folders still need --read or --write
    #[arg(long, short)]
    yes: bool,
}

impl Allow {
    pub fn run(self, common: &Common) -> Result<u8> {
        let Some(skill) = &self.skill else { return trusting::trust_project(common, true) };
        if self.native {
            let hint =
                "--wheels adds pure-Python packages; --reveal leaves the rest to the agent's own shell, unsandboxed";
            return Err(
                Error::invalid(Cause::Usage, "this version has no cell for the machine's own programs").hint(hint)
            );
        }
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
        if self.wheels {
            rule.wheels = pin_wheels(&host, &host.declared_wheels(&skill)?)?;
        }
        if self.yes || rule == empty {
            Interview { yes: self.yes, rule: &mut rule }.hold(&host, &skill)?;
        }
        if rule == empty {
            return Err(Error::invalid(Cause::Usage, "nothing was allowed")
                .hint("name what to allow, as in `--read ./docs` or `--net api.example.com`"));
        }
        host.allow(&rule)?;
        let granted = host.inspect(&skill)?.grant;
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
        output::either(common.json, &rule, || {
            let mut given = granted.given();
            given.extend(rule.commands.then(|| "do all that its rules allow with code that a model writes".into()));
            let given = output::indented(&given);
            format!(
                "Wrote a rule for `{name}`, bound to its {}. It may now:\n{given}",
                if self.by_path { "folder" } else { "present content" }
            )
        })
    }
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
                if self.rule.wheels.is_empty() {
                    self.rule.wheels = old.wheels;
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
        self.rule.allow.add(&more);
        // No manifest asks for this, so `--yes` does not reach it.
        if !self.yes && !self.rule.commands && !self.rule.is_empty() && host.needs_commands(skill) {
            self.rule.commands = output::confirm("It has the model write code. May that code do all of this too?")?;
        }
        // Nothing downloads unasked, so `--yes` does not reach this either.
        if !self.yes
            && self.rule.wheels.is_empty()
            && let Ok(declared) = host.declared_wheels(skill)
            && output::confirm(&format!("Download and pin the pure wheels among {}?", declared.join(", ")))?
        {
            self.rule.wheels = pin_wheels(host, &declared)?;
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

fn pin_wheels(host: &Host, requirements: &[String]) -> Result<Vec<crate::Digest>> {
    let _spinner = Spinner::start("Downloading wheels");
    let pinned = host.pin_wheels(requirements)?;
    for (requirement, why) in &pinned.skipped {
        output::note("skipped", &format!("{requirement}: {why}"));
    }
    for wheel in pinned.wheels.keys() {
        output::note("pinned", wheel);
    }
    Ok(pinned.wheels.into_values().collect())
}
