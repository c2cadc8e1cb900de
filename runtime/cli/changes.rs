//! `changes` and `undo`.

use serde_json::json;

use crate::{
    Cause, Error, FileChange, PastCall, Result, Version, Versions,
    base::{diff, text},
    cli::{common::Common, logged::Logged, output},
};

#[derive(clap::Args)]
pub(super) struct Show {
    /// From the call's result or the log. Without one, the latest call whose changes have not been undone
    id: Option<String>,
    /// Among the calls of this tenant
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

impl Show {
    pub fn run(self, common: &Common) -> Result<u8> {
        let call = common.host()?.changes_of(self.tenant.as_deref(), of_changes(self.id, common)?.as_deref())?;
        if common.json {
            return output::json(&as_json(&call));
        }
        output::report(&format!("{}  {}  {}\n", call.id, time_of(&call), text::one_line(&call.tool)))?;
        if call.changes.is_empty() {
            return output::report("it has no changes that are not undone\n");
        }
        for (change, versions) in call.versions() {
            let since = if versions.changed_since { " (changed again since)" } else { "" };
            let path = text::one_line(&change.path);
            output::report(&format!("\n{} {path}{since}\n{}", change.kind, difference(&versions)))?;
        }
        Ok(0)
    }
}

/// The log shows each call by an id of its own, which is one digit shorter.
fn of_changes(id: Option<String>, common: &Common) -> Result<Option<String>> {
    let Some(call) = id.as_deref().filter(|id| id.len() == Logged::CALL_ID_DIGITS) else { return Ok(id) };
    let events = Logged::all(common)?;
    let mut of_call = events.iter().filter(|logged| logged.text("call") == call).peekable();
    if of_call.peek().is_none() {
        return Ok(id);
    }
    let changes = of_call.map(|logged| logged.text("id")).find(|id| !id.is_empty());
    let unchanged = || Error::invalid(Cause::NoChanges, format!("the call {call} changed no files"));
    Ok(Some(changes.ok_or_else(unchanged)?.into()))
}

pub(super) fn as_json(call: &PastCall) -> serde_json::Value {
    let entry = |(change, versions): (&FileChange, Versions)| json!({"path": change.path, "kind": change.kind, "diff": difference(&versions)});
    let changes: Vec<_> = call.versions().map(entry).collect();
    json!({"id": call.id, "time": time_of(call), "session": call.session, "tool": call.tool, "changes": changes})
}

fn time_of(call: &PastCall) -> String {
    humantime::format_rfc3339_seconds(call.time).to_string()
}

/// A change of mode, then a unified diff, or the sizes where the content cannot be shown.
fn difference(versions: &Versions) -> String {
    let (before, after) = (versions.before.as_ref(), versions.after.as_ref());
    let mut shown = String::new();
    if let (Some(before), Some(after)) = (before, after)
        && before.mode != after.mode
    {
        shown += &format!("mode {:o} → {:o}\n", before.mode, after.mode);
    }
    let (before, after) = (before.filter(|version| version.is_file), after.filter(|version| version.is_file));
    match (as_text(before), as_text(after)) {
        (Some(before), Some(after)) => shown += &diff::unified(before, after),
        _ => shown += &format!("{} → {} bytes, not shown as text\n", size(before), size(after)),
    }
    shown
}

/// A file that is not there reads as empty.
fn as_text(file: Option<&Version>) -> Option<&str> {
    match file {
        Some(file) => str::from_utf8(file.content.as_ref()?).ok(),
        None => Some(""),
    }
}

fn size(file: Option<&Version>) -> u64 {
    file.map_or(0, |file| file.size)
}

#[derive(clap::Args)]
pub(super) struct Undo {
    /// From the call's result or the log. Without one, the latest call whose changes have not been undone
    id: Option<String>,
    /// Among the calls of this tenant
    #[arg(long, value_name = "NAME")]
    tenant: Option<String>,
}

impl Undo {
    pub fn run(self, common: &Common) -> Result<u8> {
        let undone = common.host()?.undo_of(self.tenant.as_deref(), of_changes(self.id, common)?.as_deref())?;
        let line = |change: &FileChange| format!("undone: {} {}\n", change.kind, text::one_line(&change.path));
        output::either(common.json, &undone, || undone.undone.iter().map(line).collect())?;
        for (path, why) in &undone.left {
            output::note("error", &format!("{} is left as it is: {why}", text::one_line(path)));
        }
        if undone.undone.is_empty() && undone.left.is_empty() {
            output::note("note", &format!("the call {} has no changes left to undo", undone.id));
        }
        Ok(if undone.left.is_empty() { 0 } else { 1 })
    }
}
