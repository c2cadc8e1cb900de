//! What one token opens over HTTP. Its sessions and connections are no other token's.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use bytes::Bytes;
use http_body_util::combinators::BoxBody;
use hyper::{Method, Request, Response, StatusCode, body::Incoming};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{
    Host, Session,
    mcp::{backlog::Backlog, connections::Sessions, consent::OpenQuestions, keys::Keys, server::Server},
};

pub(super) type HttpAnswer = Response<BoxBody<Bytes, Infallible>>;

/// What all of a listener's endpoints have in common.
pub(super) struct Listening {
    pub host: Host,
    pub config: StreamableHttpServerConfig,
    pub changes: watch::Receiver<()>,
}

/// A tenant's clients have one backlog between them, and fewer connections and sessions.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Holder {
    Operator,
    Tenant,
}

#[derive(Clone)]
pub(super) struct Endpoint {
    service: StreamableHttpService<Server, LocalSessionManager>,
    sessions: Arc<Sessions>,
    /// One for each connection.
    pub seats: Arc<Semaphore>,
}

impl Endpoint {
    /// Its calls and sessions end when the guard is dropped.
    pub fn open(
        listening: &Listening,
        holder: Holder,
        keys: Keys,
        narrow: impl Fn(Session) -> Session + Send + Sync + 'static,
    ) -> (Self, DropGuard) {
        let (host, changes, clients) = (listening.host.clone(), listening.changes.clone(), AtomicU64::new(1));
        let (questions, ended) = (Arc::new(OpenQuestions::over_http()), CancellationToken::new());
        let (backlog, end) = ((holder == Holder::Tenant).then(Backlog::new), ended.clone());
        let client = move || {
            let session = narrow(host.session(format!("http-{}", clients.fetch_add(1, Ordering::Relaxed))));
            let backlog = backlog.clone().unwrap_or_else(Backlog::new);
            Ok(Server::new(session, keys, backlog, questions.clone(), changes.clone()).ending_with(end.clone()))
        };
        let most = if holder == Holder::Tenant { 256 } else { 1024 };
        let sessions = Arc::new(Sessions::new(most));
        let config = listening.config.clone().with_cancellation_token(ended.clone());
        let service = StreamableHttpService::new(client, sessions.manager.clone(), config);
        let (to_close, end) = (sessions.clone(), ended.clone());
        tokio::spawn(async move {
            end.cancelled().await;
            to_close.close_all().await;
        });
        (Self { service, sessions, seats: Arc::new(Semaphore::new(most)) }, ended.drop_guard())
    }

    pub async fn answer(&self, request: Request<Incoming>) -> HttpAnswer {
        self.sessions.note_use(request.headers()).await;
        let is_farewell = request.method() == Method::DELETE;
        let mut response = self.service.handle(request).await;
        // The official Python SDK takes 202 for a failure.
        if is_farewell && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        self.sessions.note_use(&response.headers().clone()).await;
        response
    }
}
