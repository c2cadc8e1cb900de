//! An upstream's tool as one of ours.

use std::sync::{Arc, Weak};

use futures::future::BoxFuture;
use rmcp::{
    ServiceError,
    model::{
        CallToolRequest, CallToolRequestParams, CancelledNotificationParam, ErrorCode, ProgressToken, RequestId,
        RequestMetaObject, ServerResult,
    },
    service::PeerRequestOptions,
};
use serde_json::{Value, json};

use crate::{
    Call, Cause, Error, Result, ToolDefinition,
    base::text,
    terms::full_name,
    tools::{Backend, Input, Provenance, Quantity, Schema, Tool, json},
    upstream::{Server, messages::NO_ANSWER, result, server::Connection},
};

/// From revision 2026-07-28 on, a server may answer that it is to be called again.
const MAX_ROUNDS: usize = 10;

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
        Box::new(Remote {
            server: server.clone(),
            name: definition.name.clone(),
            is_read_only: definition.read_only,
            list: Arc::downgrade(list),
        }),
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
    is_read_only: bool,
    /// The list that it came from, which the connection holds until the server changes it.
    list: Weak<[ToolDefinition]>,
}

impl Backend for Remote {
    fn is_current(&self) -> bool {
        self.list.strong_count() > 0
    }

    fn run<'a>(&'a self, call: &'a Call, input: Input) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let connection = self.server.connection().await?;
            let _turn = match &connection.cell {
                None => (None, None),
                Some(_) if self.is_read_only => (Some(connection.turn.read().await), None),
                Some(_) => (None, Some(connection.turn.write().await)),
            };
            let mut params = CallToolRequestParams::new(self.name.clone());
            params.arguments = if let Value::Object(arguments) = input.value { Some(arguments) } else { None };
            let result = self.result_of(call, &connection, params).await;
            if let Some(cell) = &connection.cell {
                call.take_over_from(cell, &input.json).await;
            }
            let value = result::value_of(&self.server.name, result?, &connection.keys)?;
            call.spend(Quantity::Output, json::weight(&value) as u64).map(|()| value)
        })
    }
}

impl Remote {
    async fn result_of(
        &self,
        call: &Call,
        connection: &Arc<Connection>,
        mut params: CallToolRequestParams,
    ) -> Result<Value> {
        for _ in 0..MAX_ROUNDS {
            match self.ask(call, connection, params.clone()).await? {
                ServerResult::InputRequiredResult(more)
                    if more.input_requests.as_ref().is_none_or(|asked| asked.is_empty()) =>
                {
                    params.request_state = more.request_state;
                }
                ServerResult::InputRequiredResult(_) => break,
                result => return Ok(json!(result)),
            }
        }
        let message =
            format!("the server `{}` wants input from its client's user, which is not passed on", self.server.name);
        Err(Error::failed(Cause::Upstream, message))
    }

    async fn ask(
        &self,
        call: &Call,
        connection: &Arc<Connection>,
        params: CallToolRequestParams,
    ) -> Result<ServerResult> {
        let (server, mut options) = (&self.server, PeerRequestOptions::no_options());
        if let Some(trace) = &call.options().trace_id {
            options.meta.insert(RequestMetaObject::new()).0.set_traceparent(trace);
        }
        let lost = |error: ServiceError, cause| {
            server.explain(&format!("the server `{}`", server.name), error.into(), &connection.keys, cause)
        };
        let sent = connection.service.send_cancellable_request(CallToolRequest::new(params).into(), options).await;
        let sent = sent.map_err(|error| Error { never_sent: true, ..lost(error, Cause::Unreachable) })?;
        let mut pending = Pending { connection, request: Some(sent.id.clone()), token: sent.progress_token.clone() };
        connection.service.service().watching.lock().insert(pending.token.clone(), (call.clone(), None));
        let answer = sent.await_response().await;
        pending.request = None;
        match answer {
            Ok(result) => Ok(result),
            Err(ServiceError::McpError(error)) if error.code != NO_ANSWER => {
                let details = error.data.map(|data| format!(" {data}")).unwrap_or_default();
                let said = connection.keys.hide(&format!("{}{details}", error.message));
                let message = format!("the server `{}` answered: {}", server.name, text::shorten(&said, 4000));
                let is_input = error.code == ErrorCode::INVALID_PARAMS;
                Err(if is_input {
                    Error::invalid(Cause::Input, message)
                } else {
                    Error::failed(Cause::Upstream, message)
                })
            }
            // One answer that does not parse is no reason to lose the server's state.
            Err(error @ ServiceError::McpError(_)) => Err(lost(error, Cause::Upstream)),
            Err(error) => {
                server.forget(connection).await;
                Err(lost(error, Cause::Upstream))
            }
        }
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
        let watched = self.connection.service.service().watching.lock().remove(&self.token);
        // How far it got is all the partial result that there is.
        if let Some((call, Some(last))) = watched.filter(|_| self.request.is_some()) {
            let total = last.total.map(|total| format!(" of {total}")).unwrap_or_default();
            let message = last.message.map(|message| format!(": {}", text::shorten(&message, 500))).unwrap_or_default();
            call.note("info", format!("got as far as {}{total}{message}", last.done));
        }
        if let Some((request, runtime)) = self.request.take().zip(tokio::runtime::Handle::try_current().ok()) {
            let peer = self.connection.service.peer().clone();
            runtime.spawn(
                async move { peer.notify_cancelled(CancelledNotificationParam::new(Some(request), None)).await },
            );
        }
    }
}
