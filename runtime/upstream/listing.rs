//! A server's list of tools. One that is wrong costs only itself.

use std::{collections::HashSet, sync::Arc};

use rmcp::model::{ListToolsRequest, PaginatedRequestParams};
use serde_json::{Value, json};

use crate::{
    Cause, Error, Result, ToolDefinition,
    base::text,
    upstream::{
        Server,
        config::ServerConfig,
        failure::Failure,
        server::{Connection, START},
    },
};

const MAX_PAGES: usize = 1000;

impl Server {
    pub async fn tools(&self, afresh: bool) -> Result<Arc<[ToolDefinition]>> {
        let connection = self.connection().await?;
        let known = &connection.service.service().tools;
        let asked_at = match known.get(afresh) {
            Ok(tools) => return Ok(tools),
            Err(asked_at) => asked_at,
        };
        let late = |_| Err(Failure::Words("gave no answer within 60 s".into()));
        let listed = match tokio::time::timeout(START, all_pages(&connection)).await.unwrap_or_else(late) {
            Ok(listed) => listed,
            Err(failure) => {
                self.forget(&connection).await;
                let subject = format!("the server `{}` did not list its tools: it", self.name);
                return Err(Error {
                    never_sent: true,
                    ..self.explain(&subject, failure, &connection.keys, Cause::Unreachable)
                });
            }
        };
        let (config, mut names, mut tools) = (self.config()?, HashSet::new(), Vec::new());
        for written in &listed {
            match definition(written, config).filter(|tool| names.insert(tool.name.clone())) {
                Some(tool) => tools.push(tool),
                None => tracing::warn!(
                    "the server `{}` lists a tool with no name of its own, which is passed over: {}",
                    self.name,
                    text::visible(&text::shorten(&written.to_string(), 200))
                ),
            }
        }
        let tools = tools.into();
        known.set(asked_at, &tools);
        Ok(tools)
    }
}

/// As plain JSON, since a list with one odd tool is not of the type that rmcp has for it.
async fn all_pages(connection: &Connection) -> Result<Vec<Value>, Failure> {
    let (mut tools, mut cursor) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let request = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor.clone()));
        let mut page = json!(connection.service.send_request(request.into()).await?);
        let Some(Value::Array(listed)) = page.get_mut("tools").map(Value::take) else {
            return Err(Failure::Words("answered with no `tools`".into()));
        };
        tools.extend(listed);
        let next = page["nextCursor"].as_str().filter(|next| !next.is_empty()).map(String::from);
        if next.is_none() || next == cursor {
            return Ok(tools);
        }
        cursor = next;
    }
    Err(Failure::Words(format!("has more than {MAX_PAGES} pages of them")))
}

fn definition(tool: &Value, config: &ServerConfig) -> Option<ToolDefinition> {
    let (name, marks) = (tool["name"].as_str().filter(|name| !name.is_empty())?, &tool["annotations"]);
    let read_only = marks["readOnlyHint"] == true || config.read_only_tools.iter().any(|glob| glob.matches(name));
    let mut input_schema = tool["inputSchema"].as_object().cloned().unwrap_or_default();
    input_schema.entry("type").or_insert("object".into());
    Some(ToolDefinition {
        input_schema,
        output_schema: tool["outputSchema"].as_object().cloned(),
        read_only,
        idempotent: marks["idempotentHint"] == true,
        // By the specification, a tool is destructive unless it says otherwise.
        sensitive: (!read_only && marks["destructiveHint"] != false) || tool["_meta"]["sensitive"] == true,
        label: tool["title"].as_str().or(marks["title"].as_str()).map(String::from),
        ..ToolDefinition::new(name, tool["description"].as_str().unwrap_or_default())
    })
}
