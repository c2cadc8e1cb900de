//! MCP over Streamable HTTP. Every request needs the bearer token, and its `Host` and `Origin` are checked.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use http_body_util::{BodyExt, Full};
use hyper::{Request, Response, StatusCode, body::Incoming, header, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

use crate::{
    Cause, Digest, Error, Host, Result, Session,
    mcp::{
        MAX_MESSAGE,
        backlog::Backlog,
        connections::{Connections, Sessions},
        consent::OpenQuestions,
        keys::Keys,
        server::Server,
        watch,
    },
};

/// How [`serve_http`] guards its endpoint, which is `/mcp`.
#[derive(Clone, Default)]
pub struct HttpOptions {
    /// At least 16 characters.
    pub token: String,
    /// The names that clients may reach it by, beside loopback's.
    pub hosts: Vec<String>,
    /// The web pages that may call it, such as `https://app.example.com:443`. By default, none.
    pub origins: Vec<String>,
    /// Keep no session between requests, so that any replica can answer any of them.
    pub stateless: bool,
}

impl HttpOptions {
    pub(crate) fn check(&self) -> Result<()> {
        if self.token.len() < 16 {
            Err(Error::invalid(Cause::Token, "the bearer token has fewer than 16 characters"))
        } else {
            Ok(())
        }
    }
}

/// Serve until dropped. `narrow` is given each new client's session.
pub async fn serve_http(
    host: Host,
    listener: TcpListener,
    options: HttpOptions,
    narrow: impl Fn(Session) -> Session + Send + Sync + 'static,
) -> Result<()> {
    options.check()?;
    let address = listener.local_addr().map_err(|error| Error::failed(Cause::Http, error.to_string()))?;
    let hosts = ["localhost", "127.0.0.1", "::1"]
        .map(String::from)
        .into_iter()
        .chain(options.hosts)
        .chain((!address.ip().is_unspecified()).then(|| address.ip().to_string()));
    let own_origins = ["localhost", "127.0.0.1", "[::1]"].map(|name| format!("http://{name}:{}", address.port()));
    let config = StreamableHttpServerConfig::default()
        .with_allowed_hosts(hosts)
        .with_allowed_origins(own_origins.into_iter().chain(options.origins.into_iter().map(with_port)))
        .with_legacy_session_mode(!options.stateless)
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_MESSAGE);
    let _stop = config.cancellation_token.clone().drop_guard();
    let (changes, clients) = (watch::start(host.clone()), AtomicU64::new(1));
    let (keys, questions) = (Keys::from_token(&options.token), Arc::new(OpenQuestions::over_http()));
    let client = move || {
        Ok(Server::new(
            narrow(host.session(format!("http-{}", clients.fetch_add(1, Ordering::Relaxed)))),
            keys,
            Backlog::new(),
            questions.clone(),
            changes.clone(),
        ))
    };
    let sessions = Arc::new(Sessions::default());
    let service = StreamableHttpService::new(client, sessions.manager.clone(), config);
    let (token, mut connections) = (Digest::of(&options.token).hex(), Connections::new());
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = socket.set_nodelay(true);
        let (service, sessions, token) = (service.clone(), sessions.clone(), token.clone());
        let connection = connections.accept();
        let closed = connection.closed.clone();
        let answer = service_fn(move |request: Request<Incoming>| {
            let refusal = refusal(&request, &token).or_else(|| (!connection.admit()).then(no_room));
            let (service, sessions) = (service.clone(), sessions.clone());
            async move {
                if let Some(refusal) = refusal {
                    return Ok::<_, Infallible>(refusal.map(|words| Full::from(words).boxed()));
                }
                sessions.note_use(request.headers()).await;
                let response = service.handle(request).await;
                sessions.note_use(&response.headers().clone()).await;
                Ok(response)
            }
        });
        // With a timer, hyper closes a connection that sends no request for 30 s.
        let served = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(socket), answer);
        tokio::spawn(closed.run_until_cancelled_owned(served));
    }
}

fn no_room() -> Response<&'static str> {
    let mut response = Response::new("too many connections are open\n");
    *response.status_mut() = StatusCode::SERVICE_UNAVAILABLE;
    response.headers_mut().insert(header::CONNECTION, header::HeaderValue::from_static("close"));
    response
}

/// To rmcp, an origin with no port stands for every port.
fn with_port(origin: String) -> String {
    let origin = origin.trim_end_matches('/');
    match origin.split_once("://") {
        Some((scheme, host)) if !host.contains(':') || host.ends_with(']') => {
            format!("{origin}:{}", if scheme == "http" { 80 } else { 443 })
        }
        _ => origin.into(),
    }
}

/// `token` is the hex digest of the real one, so that the comparison tells nothing of its length.
fn refusal(request: &Request<Incoming>, token: &str) -> Option<Response<&'static str>> {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, given)| given.trim());
    if !bool::from(Digest::of(given).hex().as_bytes().ct_eq(token.as_bytes())) {
        let mut response = Response::new("a bearer token is needed\n");
        *response.status_mut() = StatusCode::UNAUTHORIZED;
        response.headers_mut().insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
        return Some(response);
    }
    let mut response = Response::new("the endpoint is /mcp\n");
    *response.status_mut() = StatusCode::NOT_FOUND;
    (request.uri().path().trim_end_matches('/') != "/mcp").then_some(response)
}
