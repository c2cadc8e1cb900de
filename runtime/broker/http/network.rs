//! Name lookup, TLS and one request on one connection.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::{Arc, OnceLock},
};

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::{Request, Response, StatusCode, body::Incoming};
use hyper_util::rt::TokioIo;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::{
    TlsConnector,
    rustls::{self, ClientConfig, pki_types::ServerName},
};

use crate::{
    broker::http::{HttpError, proxy::Proxy},
    terms::{Endpoint, Target},
};

pub(crate) type AnyError = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type AnyBody = UnsyncBoxBody<Bytes, AnyError>;

/// A stand-in for the system's name lookup. Its answers are checked like any other.
pub type Resolver = Arc<dyn Fn(&str) -> io::Result<Vec<IpAddr>> + Send + Sync>;

pub(super) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

#[derive(Default)]
pub(crate) struct Network {
    pub resolver: Option<Resolver>,
    /// PEM, trusted beside the system's authorities.
    pub authorities: Vec<Vec<u8>>,
    /// Whatever the machine's variables say.
    pub has_no_proxy: bool,
    tls: OnceLock<Option<Arc<ClientConfig>>>,
}

impl Network {
    pub(super) async fn resolve(&self, name: &str) -> Result<Vec<IpAddr>, HttpError> {
        let found = match &self.resolver {
            Some(resolver) => resolver(name),
            None => tokio::net::lookup_host((name, 0)).await.map(|found| found.map(|address| address.ip()).collect()),
        };
        found.map_err(|error| HttpError::NameNotFound(error.to_string()))
    }

    pub(super) fn proxy_for(&self, endpoint: &Endpoint) -> Result<Option<Proxy>, HttpError> {
        if self.has_no_proxy { Ok(None) } else { Proxy::for_endpoint(endpoint) }
    }

    /// Connect to exactly these addresses, which have been checked: the name is not looked up again.
    pub(super) async fn send(
        &self,
        endpoint: &Endpoint,
        addresses: &[IpAddr],
        request: Request<AnyBody>,
    ) -> Result<(Response<Incoming>, Connection), HttpError> {
        send_on(self.connect(endpoint, addresses).await?, request).await
    }

    /// The proxy is given the name, since that is what its own rules go by.
    pub(super) async fn send_through(
        &self,
        proxy: &Proxy,
        endpoint: &Endpoint,
        mut request: Request<AnyBody>,
    ) -> Result<(Response<Incoming>, Connection), HttpError> {
        let connect = async {
            let addresses = match &proxy.endpoint.host {
                Target::Name(name) => self.resolve(name).await?,
                Target::Address(address) => vec![*address],
            };
            self.connect(&proxy.endpoint, &addresses).await
        };
        let socket = connect.await.map_err(|error| proxy.failed(&format!("cannot be reached: {error}")))?;
        if endpoint.tls {
            return send_on(self.secure(endpoint, proxy.tunnel(socket, endpoint).await?).await?, request).await;
        }
        *request.uri_mut() = format!("{endpoint}{}", request.uri()).parse().map_err(|_| HttpError::BadAddress)?;
        proxy.sign(&mut request);
        let (response, connection) = send_on(socket, request).await?;
        match response.status() {
            StatusCode::PROXY_AUTHENTICATION_REQUIRED => Err(proxy.refused(response.status())),
            _ => Ok((response, connection)),
        }
    }

    async fn connect(&self, endpoint: &Endpoint, addresses: &[IpAddr]) -> Result<Box<dyn Socket>, HttpError> {
        let addresses: Vec<_> = addresses.iter().map(|address| SocketAddr::new(*address, endpoint.port)).collect();
        let socket = TcpStream::connect(&addresses[..]).await.map_err(|_| HttpError::ConnectionRefused)?;
        let _ = socket.set_nodelay(true);
        if endpoint.tls { self.secure(endpoint, Box::new(socket)).await } else { Ok(Box::new(socket)) }
    }

    async fn secure(&self, endpoint: &Endpoint, socket: Box<dyn Socket>) -> Result<Box<dyn Socket>, HttpError> {
        let name = match &endpoint.host {
            Target::Name(name) => ServerName::try_from(name.clone()).map_err(|_| HttpError::BadAddress)?,
            Target::Address(address) => ServerName::from(*address),
        };
        let secured = TlsConnector::from(self.tls().ok_or(HttpError::Tls)?).connect(name, socket).await;
        let fault = |error: io::Error| match error.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(_)) => HttpError::BadCertificate,
            _ => HttpError::Tls,
        };
        Ok(Box::new(secured.map_err(fault)?))
    }

    fn tls(&self) -> Option<Arc<ClientConfig>> {
        self.tls.get_or_init(|| crate::base::tls::config(&self.authorities).map(Arc::new)).clone()
    }
}

/// Closed when dropped.
pub(super) type Connection = tokio::task::JoinSet<hyper::Result<()>>;

async fn send_on(
    socket: Box<dyn Socket>,
    request: Request<AnyBody>,
) -> Result<(Response<Incoming>, Connection), HttpError> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(socket)).await?;
    let mut task = Connection::new();
    task.spawn(connection);
    Ok((sender.send_request(request).await?, task))
}
