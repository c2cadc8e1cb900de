//! An upstream's tool as one of ours.

use std::sync::{Arc, Weak};

use futures::future::BoxFuture;
use rmcp::{
    ServiceError,
    model::{
        CallToolRequest, CallToolRequestParams, CallToolResult, CancelledNotificationParam, ContentBlock,
        ProgressToken, RequestId, RequestMetaObject, ServerResult,
    },
    service::PeerRequestOptions,
};
use serde_json::{Value, json};

use crate::{
    Call, Cause, Error, Result, ToolDefinition,
    base::text,
    terms::full_name,
    tools::{Backend, Input, Provenance, Quantity, Schema, Tool, json},
    upstream::{Server, config::ServerConfig, server::Connection},
};

pub(super) fn definition(tool: rmcp::model::Tool, config: &ServerConfig) -> ToolDefinition {
    let marks = tool.annotations.unwrap_or_default();
    let read_only =
        marks.read_only_hint == Some(true) || config.read_only_tools.iter().any(|glob| glob.matches(&tool.name));
    ToolDefinition {
        input_schema: Arc::unwrap_or_clone(tool.input_schema),
        output_schema: tool.output_schema.map(Arc::unwrap_or_clone),
        read_only,
        idempotent: marks.idempotent_hint == Some(true),
        sensitive: (!read_only && marks.destructive_hint == Some(true))
            || tool.meta.is_some_and(|meta| meta.0.get("sensitive") == Some(&true.into())),
        label: tool.title.or(marks.title),
        ..ToolDefinition::new(tool.name, tool.description.unwrap_or_default())
    }
}

pub(crate) fn upstream_tool(
    server: &Arc<Server>,
    list: &Arc<[ToolDefinition]>,
    definition: &ToolDefinition,
    category: Option<String>,
) -> Result<Arc<Tool>> {
    // A server checks its own input, so a schema that we cannot read is no reason to lose its tool.
    let schema = Schema::new(&definition.input_schema)
        .or_else(|_| Schema::new(&[("type".into(), "object".into())].into_iter().collect()))?;
    let (name, backend) = (
        full_name(&server.name, &definition.name).into(),
        Box::new(Remote { server: server.clone(), name: definition.name.clone(), list: Arc::downgrade(list) }),
    );
    Ok(Arc::new(Tool {
        name,
        definition: definition.clone(),
        provenance: Provenance::Upstream(category),
        schema,
        backend,
    }))
}

struct Remote {
    server: Arc<Server>,
    name: String,
    /// The list that it came from, which the connection holds until the server changes it.
    list: Weak<[ToolDefinition]>,
}

impl Backend for Remote {
    fn is_current(&self) -> bool {
        self.list.strong_count() > 0
    }

    fn run<'a>(&'a self, call: &'a Call, input: Input) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let (server, connection) = (&self.server, self.server.connection().await?);
            let mut params = CallToolRequestParams::new(self.name.clone());
            params.arguments = if let Value::Object(arguments) = input.value { Some(arguments) } else { None };
            let mut options = PeerRequestOptions::no_options();
            if let Some(trace) = &call.options().trace_id {
                options.meta.insert(RequestMetaObject::new()).0.set_traceparent(trace);
            }
            let lost = |error: &ServiceError| {
                format!("the server `{}` gave no answer: {}", server.name, server.without_url(error))
            };
            let sent = connection
                .send_cancellable_request(CallToolRequest::new(params).into(), options)
                .await
                .map_err(|error| Error::unreachable(lost(&error)))?;
            let mut pending =
                Pending { connection: &connection, request: Some(sent.id.clone()), token: sent.progress_token.clone() };
            connection.service().watching.lock().insert(pending.token.clone(), (call.clone(), None));
            let answer = sent.await_response().await;
            pending.request = None;
            match answer {
                Ok(ServerResult::CallToolResult(result)) => value_of(call, result),
                Ok(_) => Err(Error::failed(
                    Cause::Upstream,
                    format!("the server `{}` answered with something other than a result", server.name),
                )),
                Err(ServiceError::McpError(error)) if error.code == rmcp::model::ErrorCode::INVALID_PARAMS => {
                    Err(Error::invalid(Cause::Input, error.message))
                }
                Err(ServiceError::McpError(error)) => Err(Error::failed(Cause::Upstream, error.message)),
                Err(error) => {
                    server.forget(&connection).await;
                    Err(Error::failed(Cause::Upstream, lost(&error)))
                }
            }
        })
    }
}

/// Tells the server when we stop waiting.
struct Pending<'a> {
    connection: &'a Arc<Connection>,
    request: Option<RequestId>,
    token: ProgressToken,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let watched = self.connection.service().watching.lock().remove(&self.token);
        // How far it got is all the partial result that there is.
        if let Some((call, Some(last))) = watched.filter(|_| self.request.is_some()) {
            let total = last.total.map(|total| format!(" of {total}")).unwrap_or_default();
            let message = last.message.map(|message| format!(": {}", text::shorten(&message, 500))).unwrap_or_default();
            call.note("info", format!("got as far as {}{total}{message}", last.done));
        }
        if let Some((request, runtime)) = self.request.take().zip(tokio::runtime::Handle::try_current().ok()) {
            let peer = self.connection.peer().clone();
            runtime.spawn(
                async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(request), None)).await },
            );
        }
    }
}

/// Only objects and lists, since `007` is text, and only if no number has more digits than would survive.
fn as_json(text: &str) -> Option<Value> {
    let too_long = |number: &str| {
        let digits = number.trim_start_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count();
        digits > 17 && number.parse::<i64>().is_err()
    };
    let whole = text.trim_start().starts_with(['{', '['])
        && !text.split(|c: char| !c.is_ascii_digit() && c != '.').any(too_long);
    whole.then(|| serde_json::from_str(text).ok())?
}

/// Structured content if there is any, else the text, as JSON if it is that. With images and the like, all of `content`.
fn value_of(call: &Call, result: CallToolResult) -> Result<Value> {
    let texts: Option<Vec<_>> = result
        .content
        .iter()
        .map(|block| if let ContentBlock::Text(text) = block { Some(&*text.text) } else { None })
        .collect();
    let value = match (texts.map(|texts| texts.join("\n")), result.structured_content) {
        (Some(text), _) if result.is_error == Some(true) => {
            return Err(Error::failed(Cause::Upstream, text::shorten(&text, 4000)));
        }
        (None, _) if result.is_error == Some(true) => {
            return Err(Error::failed(Cause::Upstream, "the tool failed").partial(json!({"content": result.content})));
        }
        (Some(_), Some(structured)) => structured,
        (Some(text), None) => as_json(&text).unwrap_or(text.into()),
        (None, None) => json!({"content": result.content}),
        (None, Some(structured)) => json!({"content": result.content, "structuredContent": structured}),
    };
    call.spend(Quantity::Output, json::weight(&value) as u64).map(|()| value)
}
