//! MCP over Streamable HTTP. Every request needs the bearer token, and its `Host` and `Origin` are checked.

use std::{convert::Infallible, path::Path, sync::Arc, time::Duration};

use http_body_util::{BodyExt, Full};
use hyper::{Request, Response, StatusCode, body::Incoming, header, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::StreamableHttpServerConfig;
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;

use crate::{
    Cause, Digest, Error, Host, Result, Session,
    base::disk,
    mcp::{
        MAX_MESSAGE,
        connections::{Connection, Connections},
        endpoint::{Endpoint, Holder, HttpAnswer, Listening},
        keys::Keys,
        tenants::Tenants,
        watch,
    },
};

const SHORTEST_TOKEN: usize = 16;
/// How long a call of a tenant that was removed may run on, if no request comes.
const LOOK_AT_TENANTS: Duration = Duration::from_millis(200);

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
        if self.token.len() < SHORTEST_TOKEN {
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
    let (keys, token) = (Keys::from_token(&options.token), Digest::of(&options.token).hex());
    let (endpoint, _open) = Endpoint::open(&listening(host, &listener, options)?, Holder::Operator, keys, narrow);
    // Digests are compared, which tells nothing of the token's length.
    let is_ours = move |given: Digest| bool::from(given.hex().as_bytes().ct_eq(token.as_bytes()));
    accept(listener, Arc::new(move |given| Ok(is_ours(given).then(|| endpoint.clone())))).await
}

/// Serve the tenants of this file until dropped, and nobody else: `options.token` is not used. Each request sees the
/// file as it is then. Give the file to [`HostBuilder::protect`](crate::HostBuilder::protect) too.
pub async fn serve_tenants(host: Host, listener: TcpListener, options: HttpOptions, file: &Path) -> Result<()> {
    let tenants = Arc::new(Mutex::new(Tenants::load(disk::absolute(file)?, listening(host, &listener, options)?)?));
    // The connections must not keep the tenants in once this has been dropped.
    let reached = Arc::downgrade(&tenants);
    let find = move |token| reached.upgrade().map_or(Ok(None), |tenants| tenants.lock().endpoint(token));
    let look = async {
        loop {
            tokio::time::sleep(LOOK_AT_TENANTS).await;
            tenants.lock().catch_up();
        }
    };
    tokio::select! { ended = accept(listener, Arc::new(find)) => ended, ended = look => ended }
}

fn listening(host: Host, listener: &TcpListener, options: HttpOptions) -> Result<Listening> {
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
    Ok(Listening { changes: watch::start(host.clone()), host, config })
}

/// From a token's digest to what it opens.
type Find = dyn Fn(Digest) -> Result<Option<Endpoint>> + Send + Sync;

async fn accept(listener: TcpListener, find: Arc<Find>) -> Result<()> {
    let mut connections = Connections::default();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = socket.set_nodelay(true);
        let (find, connection) = (find.clone(), connections.accept());
        let closed = connection.closed.clone();
        let answer = service_fn(move |request: Request<Incoming>| {
            let admitted = admit(&request, &connection, &*find);
            async move {
                Ok::<_, Infallible>(match admitted {
                    Ok(endpoint) => endpoint.answer(request).await,
                    Err((status, words)) => refusal(status, words),
                })
            }
        });
        // With a timer, hyper closes a connection that sends no request for 30 s.
        let served = http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(socket), answer);
        tokio::spawn(closed.run_until_cancelled_owned(served));
    }
}

fn admit(
    request: &Request<Incoming>,
    connection: &Connection,
    find: &Find,
) -> Result<Endpoint, (StatusCode, &'static str)> {
    let given = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, given)| given.trim());
    let found = if given.len() < SHORTEST_TOKEN { Ok(None) } else { find(Digest::of(given)) };
    match found {
        Err(_) => Err((StatusCode::SERVICE_UNAVAILABLE, "the server cannot read its list of tenants\n")),
        Ok(None) => Err((StatusCode::UNAUTHORIZED, "a bearer token is needed\n")),
        _ if request.uri().path().trim_end_matches('/') != "/mcp" => {
            Err((StatusCode::NOT_FOUND, "the endpoint is /mcp\n"))
        }
        Ok(Some(endpoint)) if connection.admit(&endpoint.seats) => Ok(endpoint),
        Ok(Some(_)) => Err((StatusCode::SERVICE_UNAVAILABLE, "too many connections are open\n")),
    }
}

fn refusal(status: StatusCode, words: &'static str) -> HttpAnswer {
    let mut response = Response::new(Full::from(words).boxed());
    *response.status_mut() = status;
    let (name, value) = match status {
        StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
        _ => (header::CONNECTION, "close"),
    };
    response.headers_mut().insert(name, header::HeaderValue::from_static(value));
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
