//! Making a rule of what a skill was lately refused.

use std::{
    io::IsTerminal,
    time::{Duration, SystemTime},
};

use crate::{
    Cause, Error, Host, Need, Result, Rule, Snapshot,
    cli::{logged::Logged, output},
};

const LATELY: Duration = Duration::from_secs(24 * 3600);

struct Refused {
    need: Need,
    for_model: bool,
    /// The operator has been asked, and said no.
    was_declined: bool,
}

/// Only what the operator would have been asked about counts, and only for this content in this project.
pub(super) fn add_to(rule: &mut Rule, host: &Host, skill: &Snapshot, log: &[Logged], yes: bool) -> Result<()> {
    let name = skill.name();
    let refused = lately_refused(host, skill, log)?;
    if refused.is_empty() {
        let message = format!("in the last day and in this project, `{name}` was refused nothing that it still lacks");
        return Err(
            Error::invalid(Cause::Usage, message).hint(format!("`skillcell log {name} --denied` shows every refusal"))
        );
    }
    let has_commands = rule.commands || host.rules(skill).iter().any(|rule| rule.commands);
    if !yes && !std::io::stdin().is_terminal() {
        let all: Vec<_> = refused
            .iter()
            .map(|one| format!("{}{}", one.need, if one.for_model { ", with a model's code" } else { "" }))
            .collect();
        let message = format!("there is no terminal to ask at. It was refused leave to:\n{}", all.join("\n"));
        return Err(Error::invalid(Cause::Usage, message).hint("give `--yes` to allow all of that"));
    }
    for Refused { need, for_model, was_declined } in refused {
        let question = match for_model {
            true => format!("May it {need}, with code that a model writes? Such code then gets all of its rules."),
            false => format!("May it {need}?"),
        };
        if yes && was_declined {
            output::note("skipped", &format!("you have said no to: {need}"));
        } else if yes && for_model && !has_commands {
            output::note(
                "skipped",
                &format!("it takes `--commands`, which gives a model's code all of the rules, to: {need}"),
            );
        } else if yes || output::confirm(&question)? {
            rule.allow.add(&need.as_allow());
            rule.commands |= for_model;
        }
    }
    Ok(())
}

/// Without those that another of them, or the policy by now, covers.
fn lately_refused(host: &Host, skill: &Snapshot, log: &[Logged]) -> Result<Vec<Refused>> {
    let (digest, since) = (skill.digest().to_string(), SystemTime::now() - LATELY);
    let is_of_skill = |logged: &&Logged| {
        logged.text("digest") == digest
            && host.project() == logged.text("project")
            && humantime::parse_rfc3339(logged.text("time")).is_ok_and(|time| time > since)
    };
    let events: Vec<_> = log.iter().filter(is_of_skill).filter_map(|logged| Some((logged, logged.need()?))).collect();
    let mut refused: Vec<Refused> = Vec::new();
    for (logged, need) in events.iter().filter(|(logged, _)| logged.text("event") == "denial") {
        let for_model = logged.text("author") == "model";
        let is_covered = |known: &Refused| known.need.covers(need) && (known.for_model || !for_model);
        if refused.iter().any(is_covered) || host.gives(skill, need, for_model)? {
            continue;
        }
        refused.retain(|known| !(need.covers(&known.need) && (for_model || !known.for_model)));
        let last_answer = events
            .iter()
            .rfind(|(logged, asked)| !["", "none"].contains(&logged.text("answer")) && asked.rules_out(need));
        let was_declined = last_answer.is_some_and(|(logged, _)| logged.text("answer") == "no");
        refused.push(Refused { need: need.clone(), for_model, was_declined });
    }
    Ok(refused)
}
