//! Going through what a skill asks for, and what it had before it changed.

use std::io::IsTerminal;

use crate::{
    Access, Binding, Cause, Error, Host, Request, Result, Rule, Runs, SecretScope, Snapshot,
    cli::{
        grant_flags::{check_exists, typed_path},
        output,
    },
};

pub(super) struct Interview<'a> {
    pub yes: bool,
    pub rule: &'a mut Rule,
}

impl Interview<'_> {
    pub fn hold(&mut self, host: &Host, skill: &Snapshot) -> Result<()> {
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
                // What held in one project must not come back for all.
                self.rule.project = self.rule.project.take().or(old.project);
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
