//! Our own few tools, through which a model reaches all the others.

use rmcp::model::{MetaObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde_json::{Map, Value};

use crate::{
    Audience, Session,
    mcp::{arguments, client::Client},
};

/// Agents have a tool of their own with this name, and a list of their own skills.
const SKILL: &str = "Get the instructions of one of skillcell's sandboxed skills. Do this first when one fits the task. \
                     Only this tool loads them: a built-in Skill or skill tool does not know them.";
const INFO: &str = "A skill's details, files and tools, without activating it.";
const READ_RESOURCE: &str = "Read one of a skill's files.";
const EXEC: &str = "Run a skill's script `file`, a shell `command`, or a Python `module` or `code`, in the \
                    sandbox. The skill is at /skill.";
const READ_MORE: &str = "Read on in a result that was too long, by the handle that it gave.";
const SEARCH: &str = "Find skills and tools for a task. Tools come with their input schemas.";
const CALL: &str = "Call any tool by name.";
const ROUTE: &str = "Do a task given in words, or `server__tool {json}`; long results are summarised. \
                     `BATCH: [{\"tool\",\"params\"}]` runs up to 10 calls; `CHAIN:` up to 5, with \"output_as\" and \
                     \"$name.field\".";

#[cfg(feature = "gateway")]
pub(super) fn has_gateway(session: &Session) -> bool {
    session.host().has_upstreams()
}

#[cfg(not(feature = "gateway"))]
pub(super) fn has_gateway(_: &Session) -> bool {
    false
}

pub(super) fn definitions(session: &Session, client: Client) -> Vec<Tool> {
    let index = session.index();
    let mut tools = Vec::new();
    if !index.is_empty() || !session.skills_for(Audience::User).is_empty() {
        tools.extend([
            read_only(skill(&index, client)),
            read_only(tool::<arguments::Info>("info", INFO)),
            read_only(tool::<arguments::ReadResource>("read_resource", READ_RESOURCE)),
            tool::<arguments::Exec>("exec", EXEC),
        ]);
    }
    tools.extend([
        read_only(tool::<arguments::Search>("search", SEARCH)),
        tool::<arguments::Call>("call", CALL),
        read_only(tool::<arguments::ReadMore>("read_more", READ_MORE)),
    ]);
    if has_gateway(session) {
        tools.push(tool::<arguments::Route>("route", ROUTE));
    }
    for tool in &mut tools {
        // Otherwise Claude Code shows its model only the name, until the model searches for it.
        tool.meta = Some(MetaObject(Map::from_iter([("anthropic/alwaysLoad".into(), Value::Bool(true))])));
    }
    tools
}

/// Claude Code cuts a tool's description at 4,096 characters, and Codex drops those in a long schema.
fn skill(index: &str, client: Client) -> Tool {
    let mut schema = arguments::schema::<arguments::Activate>();
    if client == Client::ClaudeCode {
        schema["properties"]["name"]["description"] = index.into();
        Tool::new("skill", format!("{SKILL} They are listed under `name`."), schema)
    } else {
        Tool::new("skill", format!("{SKILL}\n{index}"), schema)
    }
}

fn tool<Arguments: JsonSchema>(name: &'static str, description: &'static str) -> Tool {
    Tool::new(name, description, arguments::schema::<Arguments>())
}

fn read_only(tool: Tool) -> Tool {
    tool.annotate(ToolAnnotations::new().read_only(true))
}
