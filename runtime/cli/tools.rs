//! Finding and calling tools.

use std::{io::BufRead, sync::Arc};

use serde_json::{Value, json};

use crate::{
    Audience, CallOptions, Cause, Error, Outcome, Result,
    base::text,
    cli::{
        common::{Common, block_on, session, text_or_stdin},
        output,
        progress::{self, Spinner},
    },
};

#[derive(clap::Args)]
pub(super) struct Call {
    /// `<skill or server>__<tool>`, or a bare name that is unique
    tool: String,
    /// A JSON object, or - for standard input
    #[arg(default_value = "{}", value_name = "JSON")]
    input: String,
    /// Go ahead where a workflow in `warn` mode names prerequisites
    #[arg(long)]
    skip_prerequisites: bool,
}

impl Call {
    pub fn run(self, common: &Common) -> Result<u8> {
        let call = || {
            let input = parse_input(&text_or_stdin(self.input)?)?;
            let host = common.host()?;
            let session = common.asking_session(&host, Audience::Operator);
            let _spinner = Spinner::start(&session.label(&self.tool));
            block_on(&host, session.call_with(&self.tool, input, options(self.skip_prerequisites)))
        };
        finish(common, call())
    }
}

pub(super) fn options(skip_prerequisites: bool) -> CallOptions {
    let show = |step: crate::Progress| {
        let share = step.total.filter(|total| *total > 0.0).map(|total| format!("{:.0}% ", 100.0 * step.done / total));
        progress::say(&(share.unwrap_or_default() + &step.message.unwrap_or_default()));
    };
    CallOptions { on_progress: Some(Arc::new(show)), skip_prerequisites, ..CallOptions::default() }
}

fn parse_input(json: &str) -> Result<Value> {
    serde_json::from_str(json).map_err(|error| {
        let hint = if json.contains(['“', '”']) {
            "use straight quotes"
        } else {
            "write an object with its keys in double quotes, as in '{\"path\": \"README.md\"}'"
        };
        Error::invalid(Cause::Input, format!("the input is not JSON: {error}")).hint(hint)
    })
}

/// Print how a call ended, and give the exit code.
pub(super) fn finish(common: &Common, outcome: Result<Outcome>) -> Result<u8> {
    let outcome = outcome.unwrap_or_else(|error| Outcome::default().ended(Err(error)));
    if common.json {
        return output::json(&outcome).map(|done| outcome.error.as_ref().map_or(done, output::exit_code));
    }
    notes(common, &outcome);
    if outcome.error.is_none() || !outcome.data.is_null() {
        output::json(&outcome.data)?;
    }
    Ok(outcome.error.as_ref().map_or(0, output::error))
}

/// All that goes with a result, on standard error.
pub(super) fn notes(common: &Common, outcome: &Outcome) {
    for log in outcome.logs.iter().filter(|log| common.verbose || log.level != "debug") {
        output::note(&format!("log {}", log.level), &log.message);
    }
    for step in &outcome.prerequisites {
        output::note(
            "first",
            &format!("{} ({}): {}", step.tool, step.workflow, text::shorten(&step.data.to_string(), 1000)),
        );
    }
    output::changes(&outcome.changes);
    outcome.suggestions.iter().for_each(|suggestion| output::note("hint", suggestion));
    output::denials(&outcome.denials, outcome.error.as_ref());
}

#[derive(clap::Args)]
pub(super) struct Search {
    /// What you want done, or - for a query on each line of standard input
    #[arg(required = true)]
    query: Vec<String>,
    /// The most matches to print
    #[arg(long, default_value_t = 10)]
    limit: usize,
}

impl Search {
    pub fn run(self, common: &Common) -> Result<u8> {
        let host = common.host()?;
        let (session, spinner) = (session(&host, Audience::Model), Spinner::start("Indexing"));
        discover(&host)?;
        session.search("", 0)?;
        drop(spinner);
        let answer = |query: &str| {
            let matches = session.search(query, self.limit)?;
            let line = |found: &crate::Match| {
                format!(
                    "{:6.2}  {}  {}\n",
                    found.score,
                    found.name,
                    text::one_line(&text::shorten(&found.description, 100))
                )
            };
            output::either(common.json, &json!({"query": query, "matches": matches}), || {
                matches.iter().map(line).collect()
            })
        };
        if self.query != ["-"] {
            return answer(&self.query.join(" "));
        }
        for line in std::io::stdin().lock().lines() {
            answer(
                line.map_err(|error| Error::unreadable("standard input".as_ref(), error))?
                    .trim_start_matches('\u{feff}'),
            )?;
        }
        Ok(0)
    }
}

pub(super) fn discover(host: &crate::Host) -> Result<()> {
    if host.has_upstreams() {
        block_on(host, host.discover())?.iter().for_each(|warning| output::note("warning", &warning.message));
    }
    Ok(())
}
