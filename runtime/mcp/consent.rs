//! Putting a call's questions to the client's user, by elicitation.
//!
//! Up to revision 2025-11-25 the server sends a request of its own. From 2026-07-28 on it answers the call with the
//! question, and the client calls again with the answer. The first call waits here meanwhile, so nothing runs twice.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer,
    model::{
        CallToolResponse, CallToolResult, ClientResult, ElicitRequest, ElicitResult, ElicitationAction, InputRequest,
        InputRequiredResult, InputResponses, ProtocolVersion,
    },
    service::{PeerRequestOptions, RequestContext},
};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::{
    Answer as Said, Question,
    mcp::Answer,
    tools::consent::{Answers, Asker},
};

type Context = RequestContext<RoleServer>;
type Asked = (Question, oneshot::Sender<Said>);

const PATIENCE: Duration = Duration::from_secs(600);
/// Each holds a cell. One more ends the oldest.
const MAX_WAITING: usize = 8;
const KEY: &str = "consent";

/// A tool call that may stop to ask.
pub(super) struct AskingCall {
    work: BoxFuture<'static, Answer<CallToolResult>>,
    questions: mpsc::UnboundedReceiver<Asked>,
}

/// The calls that have been answered with a question, for one client or for all of one listener's.
#[derive(Default)]
pub(super) struct OpenQuestions {
    waiting: Mutex<VecDeque<Waiting>>,
    /// Where each request is a session of its own, the answers that would be a session's.
    answers: Option<Arc<Answers>>,
}

struct Waiting {
    state: String,
    call: AskingCall,
    asked: Asked,
}

pub(super) fn can_elicit(context: &Context) -> bool {
    context.client_capabilities().and_then(|can| can.elicitation).is_some_and(|elicitation| elicitation.supports_form())
}

fn asks_by_result(context: &Context) -> bool {
    context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28)
}

impl AskingCall {
    pub fn new(start: impl FnOnce(Asker) -> BoxFuture<'static, Answer<CallToolResult>>) -> Self {
        let (sender, questions) = mpsc::unbounded_channel();
        let ask = move |question| -> BoxFuture<'static, Said> {
            let (reply, answer) = oneshot::channel();
            let _ = sender.send((question, reply));
            Box::pin(async { answer.await.unwrap_or(Said::Unanswered) })
        };
        Self { work: start(Arc::new(ask)), questions }
    }
}

impl OpenQuestions {
    pub fn over_http() -> Self {
        Self { answers: Some(Arc::default()), ..Self::default() }
    }

    pub fn answers_for(&self, context: &Context) -> Option<&Arc<Answers>> {
        self.answers.as_ref().filter(|_| asks_by_result(context))
    }

    /// Up to the call's end, or to a question that has to be its answer.
    pub async fn go_on(self: &Arc<Self>, mut call: AskingCall, context: &Context) -> Answer<CallToolResponse> {
        loop {
            let (question, reply) = tokio::select! {
                biased;
                result = &mut call.work => return result.map(Into::into),
                Some(asked) = call.questions.recv() => asked,
            };
            let request = elicitation(&question)?;
            if asks_by_result(context) {
                let state = self.put_by(call, (question, reply));
                let requests = [(KEY.into(), InputRequest::Elicitation(request))];
                return Ok(InputRequiredResult::new(Some(requests.into()), Some(state)).into());
            }
            tokio::select! {
                result = &mut call.work => return result.map(Into::into),
                result = elicit(request, context) => drop(reply.send(answer_to(&question, result))),
            }
        }
    }

    fn put_by(self: &Arc<Self>, call: AskingCall, asked: Asked) -> String {
        let state = hex::encode(rand::random::<[u8; 16]>());
        let mut waiting = self.waiting.lock();
        waiting.push_back(Waiting { state: state.clone(), call, asked });
        if waiting.len() > MAX_WAITING {
            waiting.pop_front();
        }
        let (open, lapsing) = (Arc::downgrade(self), state.clone());
        tokio::spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            open.upgrade().map(|open| open.take(&lapsing));
        });
        state
    }

    fn take(&self, state: &str) -> Option<Waiting> {
        let mut waiting = self.waiting.lock();
        let place = waiting.iter().position(|call| call.state == state)?;
        waiting.remove(place)
    }

    /// The call that a client has come back to, which now has its answer.
    pub fn resume(&self, state: &str, responses: Option<InputResponses>) -> Answer<AskingCall> {
        let lapsed = "the question has lapsed, and its call was stopped; make the call anew";
        let Waiting { call, asked: (question, reply), .. } =
            self.take(state).ok_or_else(|| ErrorData::invalid_params(lapsed, None))?;
        let result = responses.and_then(|mut responses| serde_json::from_value(responses.remove(KEY)?).ok());
        let _ = reply.send(answer_to(&question, result));
        Ok(call)
    }
}

/// The field has no default, which a client might send without asking anyone.
fn elicitation(question: &Question) -> Answer<ElicitRequest> {
    let (words, titles): (Vec<_>, Vec<_>) = question.choices().into_iter().unzip();
    let answer = json!({"type": "string", "title": "Allow it?", "enum": words, "enumNames": titles});
    let schema = json!({"type": "object", "properties": {"answer": answer}, "required": ["answer"]});
    let form = json!({"mode": "form", "message": question.to_string(), "requestedSchema": schema});
    serde_json::from_value(form)
        .map(ElicitRequest::new)
        .map_err(|error| ErrorData::internal_error(error.to_string(), None))
}

async fn elicit(request: ElicitRequest, context: &Context) -> Option<ElicitResult> {
    let options = PeerRequestOptions::with_timeout(PATIENCE);
    match context.peer.send_request_with_option(request.into(), options).await.ok()?.await_response().await {
        Ok(ClientResult::ElicitResult(result)) => Some(result),
        _ => None,
    }
}

/// Only one of the choices that were offered is a yes.
fn answer_to(question: &Question, result: Option<ElicitResult>) -> Said {
    match result {
        Some(ElicitResult { action: ElicitationAction::Accept, content: Some(content), .. }) => {
            let mut offered = question.choices().into_iter().map(|(choice, _)| choice);
            offered.find(|choice| content["answer"] == choice.word()).unwrap_or(Said::Unanswered)
        }
        Some(ElicitResult { action: ElicitationAction::Decline, .. }) => Said::No,
        _ => Said::Unanswered,
    }
}
