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
use hyper::{Request, Response, StatusCode, body::Incoming, header, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use subtle::ConstantTimeEq;
use tokio::{net::TcpListener, sync::Semaphore};

use crate::{
    Digest, Error, Host, Result, Session,
    mcp::{MAX_MESSAGE, keys::Keys, server::Server, watch},
};

const MAX_CONNECTIONS: usize = 1024;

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
            Err(Error::invalid("token", "the bearer token has fewer than 16 characters"))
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
    let address = listener.local_addr().map_err(|error| Error::failed("http", error.to_string()))?;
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
    let keys = Keys::from_token(&options.token);
    let client = move || {
        Ok(Server::new(
            narrow(host.session(format!("http-{}", clients.fetch_add(1, Ordering::Relaxed)))),
            keys,
            changes.clone(),
        ))
    };
    let service = StreamableHttpService::new(client, Arc::new(LocalSessionManager::default()), config);
    let (token, room) = (Digest::of(&options.token).hex(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let (Ok(turn), Ok((socket, _))) = (room.clone().acquire_owned().await, listener.accept().await) else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = socket.set_nodelay(true);
        let (service, token) = (service.clone(), token.clone());
        let answer = service_fn(move |request: Request<Incoming>| {
            let (service, refusal) = (service.clone(), refusal(&request, &token));
            async move {
                Ok::<_, Infallible>(match refusal {
                    Some(refusal) => refusal.map(|words| Full::from(words).boxed()),
                    None => service.handle(request).await,
                })
            }
        });
        tokio::spawn(async move {
            let _ = hyper::server::conn::http1::Builder::new()
                .timer(TokioTimer::new())
                .serve_connection(TokioIo::new(socket), answer)
                .await;
            drop(turn);
        });
    }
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
