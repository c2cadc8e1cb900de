//! The tools that a client loads into its prompt. The rest wait to be found.

use std::{collections::HashMap, sync::Arc};

use rmcp::model::{MetaObject, Tool, ToolAnnotations};
use serde_json::Map;

use crate::{
    Session, ToolInfo,
    base::text,
    mcp::{builtin, client::Client, portable},
    terms::{MAX_TOOL_NAME, short_name, split_name},
    tools::SchemaBudget,
};

/// Up to this many tools in all, each is listed.
const FEW: usize = 16;
/// Skills mark their own tools `core`, so that is bounded too.
const MAX_LISTED: usize = 40;
/// Clients put a prefix before a name, and this is the longest.
const MAX_NAME: usize = MAX_TOOL_NAME - "mcp__skillcell__".len();

pub(super) fn tools(session: &Session, client: Client) -> Vec<Tool> {
    let all = session.tools();
    let few = all.len() <= FEW && !builtin::has_gateway(session);
    let wanted = all.iter().filter(|tool| !tool.upstream && (few || tool.definition.core));
    // Listing a tool compiles its schemas, to be sure that they are valid.
    let mut budgets = HashMap::new();
    let affordable = wanted.filter(|tool| {
        let budget =
            budgets.entry(split_name(&tool.name).map(|(owner, _)| owner)).or_insert_with(SchemaBudget::of_bundle);
        let mut schemas = [&tool.definition.input_schema].into_iter().chain(&tool.definition.output_schema);
        schemas.all(|schema| budget.spend(schema).is_ok())
    });
    let direct = affordable.filter_map(|tool| direct(tool, client)).take(MAX_LISTED);
    builtin::definitions(session, client).into_iter().chain(direct).collect()
}

/// None for a tool whose definition could make a client refuse the whole list.
fn direct(tool: &ToolInfo, client: Client) -> Option<Tool> {
    let own = &tool.definition;
    let mut listed = Tool::new(
        short_name(&tool.name, MAX_NAME).into_owned(),
        text::shorten(&text::for_prompt(&own.description), 2048).into_owned(),
        portable::input(&own.input_schema)?,
    );
    // With an output schema, a client refuses a result that has no `structuredContent`.
    if !client.is_agent() {
        listed.output_schema = own.output_schema.as_ref().and_then(portable::output).map(Arc::new);
    }
    let line = |text: &String| text::shorten(&text::one_line(&text::for_prompt(text)), 200).into_owned();
    listed.title = own.label.as_ref().map(line);
    listed.annotations =
        Some(ToolAnnotations::new().read_only(own.read_only).idempotent(own.idempotent || own.read_only));
    let meta: Map<_, _> = [("source", &own.source), ("domain", &own.domain)]
        .into_iter()
        .filter_map(|(key, text)| Some((key.into(), line(text.as_ref()?).into())))
        .collect();
    listed.meta = (!meta.is_empty()).then_some(MetaObject(meta));
    Some(listed)
}

/// The full name of a tool that was listed under a shortened one.
pub(super) fn full_name(session: &Session, listed: &str) -> Option<String> {
    if listed.len() != MAX_NAME {
        return None;
    }
    session.tools().into_iter().map(|tool| tool.name).find(|name| short_name(name, MAX_NAME) == listed)
}
