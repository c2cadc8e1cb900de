//! A tool's result in the form in which all of it reaches this client's model, once.

use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::{
    Changes,
    base::text,
    mcp::{
        client::Client,
        pages::{self, Cut, PAGE, Pages},
    },
};

/// The key under which `structuredContent` repeats the notes, for a client that drops the text beside it.
pub(super) const NOTES_KEY: &str = "_notes";

/// Claude Code cuts the middle out of a failure of over 10,000 characters.
const FAILURE_PAGE: usize = 9000;
/// For our own words on where the rest is.
const SPARE: usize = 700;

pub(super) struct Reply {
    pub body: Body,
    /// Denials, hints, warnings and workflows' results, as they were written.
    pub notes: Vec<String>,
    pub failed: bool,
}

pub(super) enum Body {
    /// Fit for a prompt already.
    Text(String),
    /// One page of such text.
    Page(Cut),
    /// A tool's JSON.
    Data(Value),
    Script {
        exit_code: i32,
        stdout: String,
        stderr: String,
        changes: Changes,
    },
    /// Content of other kinds, such as images.
    Blocks(CallToolResult),
}

impl From<Body> for Reply {
    fn from(body: Body) -> Self {
        Self { body, notes: Vec::new(), failed: false }
    }
}

impl Reply {
    /// Whether putting it into pages could take long enough to hold other calls up.
    pub fn is_long(&self, client: Client) -> bool {
        let body = match &self.body {
            Body::Text(text) => text.len(),
            Body::Data(data) if client.is_agent() => crate::tools::json::weight(data),
            Body::Script { stdout, stderr, .. } => stdout.len() + stderr.len(),
            Body::Blocks(result) if client.is_agent() => texts_of(result).map(str::len).sum(),
            Body::Data(_) | Body::Page(_) | Body::Blocks(_) => 0,
        };
        body + self.notes.iter().map(String::len).sum::<usize>() > FAILURE_PAGE / 2
    }

    pub fn render(self, client: Client, pages: impl Fn() -> Pages) -> CallToolResult {
        let page = if self.failed && client == Client::ClaudeCode { FAILURE_PAGE } else { PAGE };
        let mut notes = Vec::new();
        if !self.notes.is_empty() {
            let cut = pages().first("these notes", text::for_result(&self.notes.join("\n")).into(), page / 3);
            notes.push(cut.shown);
            notes.extend(cut.rest);
        }
        let room = page - SPARE - notes.iter().map(|note| pages::size(note)).sum::<usize>();
        let mut result = match self.body {
            Body::Page(cut) => paged(cut, &mut notes),
            Body::Text(text) => paged(pages().first("the text", text, room), &mut notes),
            // A program wants a tool's result whole.
            Body::Data(data) if !client.is_agent() => structured(cleaned(data)),
            Body::Data(data) => {
                let text = crate::tools::template::as_text(cleaned(data));
                paged(pages().first("the result", text, room), &mut notes)
            }
            Body::Script { exit_code, stdout, stderr, changes } => {
                let [stdout, stderr] = [stdout, stderr].map(|stream| text::for_result(&stream).into_owned());
                let stderr_room = room.saturating_sub(pages::size(&stdout)).max(room / 3);
                let stderr = pages().last("stderr", stderr, stderr_room);
                let stdout = pages().first("stdout", stdout, room - pages::size(&stderr.shown));
                notes.extend(stdout.rest.into_iter().chain(stderr.rest));
                let mut ran = json!({"exit_code": exit_code, "stdout": stdout.shown, "stderr": stderr.shown});
                // A model has them in the notes.
                if !client.is_agent()
                    && !changes.is_empty()
                    && let (Some(fields), Value::Object(listed)) = (ran.as_object_mut(), json!(changes))
                {
                    fields.extend(listed);
                }
                structured(ran)
            }
            Body::Blocks(result) if client.is_agent() && texts_of(&result).map(pages::size).sum::<usize>() > room => {
                let text = texts_of(&result).collect::<Vec<_>>().join("\n");
                let mut first = paged(pages().first("the result", text, room), &mut notes);
                first.content.extend(result.content.into_iter().filter(|block| block.as_text().is_none()));
                first
            }
            Body::Blocks(result) => result,
        };
        if client.is_agent() {
            result.structured_content = None;
        }
        if !notes.is_empty() {
            let notes = notes.join("\n");
            if let Some(Value::Object(fields)) = &mut result.structured_content {
                fields.insert(NOTES_KEY.into(), notes.clone().into());
            }
            result.content.push(ContentBlock::text(notes));
        }
        if client == Client::Gemini {
            // With none, it makes one by parsing the text, and then refuses a list or shows a failure twice.
            result.structured_content = Some(Value::Object(Default::default()));
        }
        result.is_error = Some(self.failed);
        result
    }
}

fn texts_of(result: &CallToolResult) -> impl Iterator<Item = &str> {
    result.content.iter().filter_map(|block| Some(&*block.as_text()?.text))
}

fn paged(cut: Cut, notes: &mut Vec<String>) -> CallToolResult {
    notes.extend(cut.rest);
    CallToolResult::success(vec![ContentBlock::text(cut.shown)])
}

fn cleaned(mut data: Value) -> Value {
    text::clean_json(&mut data);
    data
}

fn structured(data: Value) -> CallToolResult {
    if let Value::String(text) = data {
        return CallToolResult::success(vec![ContentBlock::text(text)]);
    }
    let text = serde_json::to_string(&data).unwrap_or_default();
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content = data.is_object().then_some(data);
    result
}
