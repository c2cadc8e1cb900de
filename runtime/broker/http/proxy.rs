//! The proxy that the machine's variables name, through which many networks' requests have to go.

use hyper::{Request, StatusCode, header, header::HeaderValue};
use hyper_util::{client::proxy::matcher::Matcher, rt::TokioIo};

use crate::{
    broker::http::{HttpError, network::Socket},
    terms::Endpoint,
};

pub(super) struct Proxy {
    pub endpoint: Endpoint,
    pub credentials: Option<HeaderValue>,
}

impl Proxy {
    /// None if a request to this endpoint goes straight there.
    pub fn for_endpoint(target: &Endpoint) -> Result<Option<Self>, HttpError> {
        let name = if target.tls { "HTTPS_PROXY" } else { "HTTP_PROXY" };
        let Some(address) = variable(name) else { return Ok(None) };
        // It may hold a password, so no message repeats it.
        let unusable = || HttpError::Proxy(format!("{name} is not an address such as `http://proxy.example.com:3128`"));
        let exceptions = exceptions(&variable("NO_PROXY").unwrap_or_default(), target.port);
        let matcher = Matcher::builder().all(address).no(exceptions).build_strict().map_err(|_| unusable())?;
        let uri = format!("http://{}", target.host).parse().map_err(|_| HttpError::BadAddress)?;
        let Some(found) = matcher.intercept(&uri) else { return Ok(None) };
        let endpoint = Endpoint::parse(found.uri().to_string().trim_end_matches('/')).ok_or_else(unusable)?;
        // To a proxy on another machine, this machine's own names mean that machine.
        let is_of_use = endpoint.host.is_this_machine() || !target.host.is_this_machine();
        Ok(is_of_use.then(|| Self { endpoint, credentials: found.basic_auth().cloned() }))
    }

    /// A connection to `target`, made of one to the proxy. TLS runs through it from end to end.
    pub async fn tunnel(&self, socket: Box<dyn Socket>, target: &Endpoint) -> Result<Box<dyn Socket>, HttpError> {
        let authority = format!("{}:{}", target.host, target.port);
        let request = Request::connect(&authority).header(header::HOST, &authority);
        let mut request = request.body(String::new()).map_err(|_| HttpError::BadAddress)?;
        self.sign(&mut request);
        let broken = |error: hyper::Error| self.failed(&format!("gave no answer to CONNECT: {error}"));
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(socket)).await.map_err(broken)?;
        let mut task = tokio::task::JoinSet::new();
        task.spawn(connection.with_upgrades());
        let response = sender.send_request(request).await.map_err(broken)?;
        if !response.status().is_success() {
            return Err(self.refused(response.status()));
        }
        Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(broken)?)))
    }

    pub fn sign<B>(&self, request: &mut Request<B>) {
        request.headers_mut().remove(header::PROXY_AUTHORIZATION);
        request.headers_mut().extend(self.credentials.clone().map(|value| (header::PROXY_AUTHORIZATION, value)));
    }

    pub fn refused(&self, status: StatusCode) -> HttpError {
        let wants_password = status == StatusCode::PROXY_AUTHENTICATION_REQUIRED;
        let advice = if wants_password { "; its variable takes `http://USER:PASSWORD@HOST:PORT`" } else { "" };
        self.failed(&format!("answered {status}{advice}"))
    }

    pub fn failed(&self, how: &str) -> HttpError {
        HttpError::Proxy(format!("the proxy {} {how}", self.endpoint))
    }
}

/// The name in lower case comes first, as it does for curl.
fn variable(name: &str) -> Option<String> {
    let values = [name.to_lowercase(), name.into()].map(|name| std::env::var(name).ok());
    values.into_iter().flatten().map(|value| value.trim().to_owned()).find(|value| !value.is_empty())
}

/// The entries of `NO_PROXY` that hold for a port, without the `*.` and the ports that people write in them.
fn exceptions(list: &str, port: u16) -> String {
    let entries = list.split([',', ' ']).map(|entry| entry.strip_prefix("*.").unwrap_or(entry));
    let for_port = |entry: &'_ str| match entry.split_once(':') {
        Some((host, own)) if !own.contains(':') => (own.parse() == Ok(port)).then(|| host.to_owned()),
        _ => Some(entry.to_owned()),
    };
    entries.filter_map(for_port).collect::<Vec<_>>().join(",")
}
