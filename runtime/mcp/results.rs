//! What a model is told of how a call ended. A failure is a result too, with what to do about it.

use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::{
    Cause, Changes, Denial, Error, ExecOutcome, Log, Outcome, Result,
    base::text,
    mcp::reply::{Body, Reply},
};

const MAX_IMAGE: usize = 5 << 20;
const MAX_DENIALS: usize = 10;
const MAX_CHANGES: usize = 15;
const MAX_LOGS: usize = 5;

pub(super) fn error(error: &Error) -> Reply {
    Reply { body: Body::Text(text::for_result(&words(error)).into()), notes: Vec::new(), failed: true }
}

fn words(error: &Error) -> String {
    let hint = error.hint.as_ref().map(|hint| format!("\nhint: {hint}"));
    format!("{}: {}{}", json!(error.kind).as_str().unwrap_or_default(), error.message, hint.unwrap_or_default())
}

/// Only an upstream's result may carry content of its own kinds, such as images.
pub(super) fn outcome(outcome: Outcome, is_upstream: impl FnOnce() -> bool) -> Reply {
    let Outcome { data, error: failure, denials, logs, prerequisites, suggestions, changes, .. } = outcome;
    let mut notes = refusals(&denials, failure.as_ref());
    notes.extend(changed(&changes));
    notes.extend(suggestions);
    notes.extend(last_logs(&logs, failure.is_some()));
    for step in prerequisites {
        notes.push(format!("The workflow `{}` first called `{}`: {}", step.workflow, step.tool, step.data));
    }
    let reply = match &failure {
        Some(failure) => {
            notes.extend((!data.is_null()).then(|| data.to_string()));
            error(failure)
        }
        None if is_content(&data) && is_upstream() => blocks(data).into(),
        None => Body::Data(data).into(),
    };
    Reply { notes, ..reply }
}

/// A call that succeeded passes on only its warnings.
fn last_logs(logs: &[Log], failed: bool) -> Vec<String> {
    let is_wanted = |log: &&Log| if failed { log.level != "debug" } else { ["warn", "error"].contains(&log.level) };
    let last = logs.iter().rev().filter(is_wanted).take(MAX_LOGS);
    let mut lines: Vec<_> = last.map(|log| format!("log: {}", text::shorten(&log.message, 1000))).collect();
    lines.reverse();
    lines
}

/// Whether it is the gateway's wrapping of a result that is more than one text, and not data that happens to have `content`.
fn is_content(value: &Value) -> bool {
    let is_wrapped = |blocks: &Vec<Value>| {
        value.get("structuredContent").is_some() || blocks.iter().any(|block| block["type"] != "text")
    };
    value["content"].as_array().is_some_and(is_wrapped)
        && value.as_object().is_some_and(|keys| keys.keys().all(|key| key == "content" || key == "structuredContent"))
}

fn blocks(mut value: Value) -> Body {
    text::clean_json(&mut value);
    let Ok(mut result) = serde_json::from_value::<CallToolResult>(value.clone()) else { return Body::Data(value) };
    // An agent gets no `structuredContent`, so it must not be the only place for the data.
    let is_there = |data: &Value| {
        let repeats = |text: &str| serde_json::from_str::<Value>(text).is_ok_and(|json| json == *data);
        result.content.iter().any(|block| matches!(block, ContentBlock::Text(block) if repeats(&block.text)))
    };
    if let Some(data) = result.structured_content.clone().filter(|data| !is_there(data)) {
        result.content.push(ContentBlock::text(data.to_string()));
    }
    Body::Blocks(result)
}

fn changed(changes: &Changes) -> Option<String> {
    let id = changes.id.as_ref().map(|id| format!(" (id {id})")).unwrap_or_default();
    let lines: Vec<_> = changes.lines(MAX_CHANGES).iter().map(|line| text::one_line(line)).collect();
    (!changes.is_empty()).then(|| format!("Its changes to files{id}:\n{}", lines.join("\n")))
}

fn refusals(denials: &[Denial], error: Option<&Error>) -> Vec<String> {
    let others = denials.iter().filter(|denial| !denial.is_repeated_by(error));
    let mut lines: Vec<_> = others.map(|denial| format!("denied: {} ({})", denial.message, denial.hint)).collect();
    if lines.len() > MAX_DENIALS {
        let more = lines.split_off(MAX_DENIALS).len();
        lines.push(format!("({more} more)"));
    }
    lines
}

pub(super) fn ran(outcome: ExecOutcome) -> Reply {
    let ExecOutcome { exit_code, stdout, stderr, error: failure, denials, hints, changes, .. } = outcome;
    let mut notes = refusals(&denials, failure.as_ref());
    notes.extend(changed(&changes));
    notes.extend(hints);
    if let Some(failure) = &failure {
        if stdout.is_empty() && stderr.is_empty() {
            return Reply { notes, ..error(failure) };
        }
        notes.insert(0, words(failure));
    }
    let [stdout, stderr] = [stdout, stderr].map(into_text);
    Reply { body: Body::Script { exit_code, stdout, stderr, changes }, notes, failed: exit_code != 0 }
}

/// With no copy of what is text already.
fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

pub(super) fn binary(path: &str, bytes: &[u8]) -> Result<Reply> {
    let kind = match path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        kind @ ("png" | "gif" | "webp" | "jpeg") if bytes.len() <= MAX_IMAGE => format!("image/{kind}"),
        "jpg" if bytes.len() <= MAX_IMAGE => "image/jpeg".into(),
        _ => {
            return Err(Error::invalid(Cause::Binary, format!("{path} is {} bytes that are not text", bytes.len()))
                .hint("a script run with `exec` can read it under /skill"));
        }
    };
    let image = ContentBlock::image(BASE64_STANDARD.encode(bytes), kind);
    Ok(Body::Blocks(CallToolResult::success(vec![image])).into())
}
