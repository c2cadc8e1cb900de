//! Taking a cell's connections, and handing each request in them to the broker.

use std::{
    io,
    net::SocketAddr,
    os::fd::{AsFd, OwnedFd},
    sync::Arc,
    time::Duration,
};

use hyper::{Request, Response, body::Incoming, header, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream, UdpSocket},
    task::JoinSet,
};
use tokio_rustls::TlsAcceptor;

use crate::{
    Call, HostPattern,
    broker::http::{AnyBody, Client, HttpError},
    native::linux::{
        fate::Fate,
        net::{Authority, Sockets, knocks::Knocks, names::Names},
    },
    policy::{Act, Refusal},
    terms::{Endpoint, Target},
    tools::{Charge, Quantity},
};

const TLS_HANDSHAKE: u8 = 0x16;
const MAX_HEAD_BYTES: usize = 128 << 10;
const ONLY_HTTP: &str = "a cell speaks only HTTP/1.1 and HTTPS to other hosts";
/// SSH, mail and databases: no grant would make these work.
const NOT_HTTP: [u16; 9] = [22, 25, 465, 587, 993, 3306, 5432, 6379, 27017];

/// It serves until it is dropped.
pub(in crate::native::linux) struct Proxy {
    parts: Arc<Parts>,
    _tasks: JoinSet<()>,
}

struct Parts {
    call: Call,
    client: Client,
    authority: Arc<Authority>,
    fate: Arc<Fate>,
    names: Names,
    knocks: Knocks,
}

impl Proxy {
    pub fn start(
        sockets: Sockets,
        call: &Call,
        client: Client,
        authority: Arc<Authority>,
        fate: &Arc<Fate>,
    ) -> io::Result<Self> {
        let (names, knocks) = (Names::default(), Knocks::new(sockets.knocks)?);
        let parts = Arc::new(Parts { call: call.clone(), client, authority, fate: fate.clone(), names, knocks });
        let mut tasks = JoinSet::new();
        tasks.spawn(parts.clone().answer_names(UdpSocket::from_std(sockets.names)?));
        let knocked_at = parts.clone();
        tasks.spawn(async move { knocked_at.knocks.listen().await });
        for listener in sockets.listeners {
            tasks.spawn(parts.clone().accept(TcpListener::from_std(listener)?));
        }
        Ok(Self { parts, _tasks: tasks })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        for address in self.parts.knocks.unanswered() {
            if !self.parts.call.grant().summary().net.iter().any(self.parts.names_it(address.into())) {
                self.parts.refuse(address.into());
            }
        }
    }
}

impl Parts {
    async fn answer_names(self: Arc<Self>, socket: UdpSocket) {
        let mut message = [0; 512];
        while let Ok((length, asker)) = socket.recv_from(&mut message).await {
            if let Some(answer) = self.names.answer(&self.call, &message[..length]) {
                let _ = socket.send_to(&answer, asker).await;
            }
        }
    }

    async fn accept(self: Arc<Self>, listener: TcpListener) {
        let mut connections = JoinSet::new();
        loop {
            match listener.accept().await {
                Ok((socket, _)) => drop(connections.spawn(self.clone().serve(socket))),
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            }
            while connections.try_join_next().is_some() {}
        }
    }

    async fn serve(self: Arc<Self>, socket: TcpStream) -> io::Result<()> {
        let address = socket.local_addr()?;
        let handle = Charge::of(self.call.meter(), Quantity::Handles, 1).map_err(|limit| self.fate.fail(limit));
        let mut first = [0];
        if !self.call.may_come_to_reach(self.names_it(address)) {
            self.refuse(address);
            return socket.set_zero_linger();
        }
        if handle.is_err() || socket.peek(&mut first).await? == 0 {
            return socket.set_zero_linger();
        }
        let client = match self.call.can_ask() {
            true => self.client.for_program_that(has_hung_up(socket.as_fd().try_clone_to_owned()?)),
            false => self.client.clone(),
        };
        socket.set_nodelay(true)?;
        let endpoint =
            Endpoint { tls: first == [TLS_HANDSHAKE], host: self.names.meant_by(address.ip()), port: address.port() };
        if !endpoint.tls {
            self.serve_http(socket, &client, &endpoint).await;
            return Ok(());
        }
        let server = self.authority.server_for(&endpoint.host).ok_or(io::ErrorKind::InvalidInput)?;
        match TlsAcceptor::from(server).accept(socket).await {
            Ok(socket) => self.serve_http(socket, &client, &endpoint).await,
            Err(_) => self.call.suggest(format!(
                "a client broke off TLS with {endpoint}; in a cell it has to take HTTP/1.1, and trust $SSL_CERT_FILE"
            )),
        }
        Ok(())
    }

    async fn serve_http(&self, socket: impl AsyncRead + AsyncWrite + Unpin, client: &Client, endpoint: &Endpoint) {
        let service = service_fn(|request| self.pass_on(client, request, endpoint.clone()));
        let mut server = http1::Builder::new();
        server.max_buf_size(MAX_HEAD_BYTES).auto_date_header(false).preserve_header_case(true).half_close(true);
        let served = server.serve_connection(TokioIo::new(socket), service).await;
        if served.is_err_and(|error| error.is_parse()) {
            self.call.refuse(Refusal::never(ONLY_HTTP), Act::new("reach", &endpoint.to_string()));
        }
    }

    /// A failure breaks the connection off. Any answer made up here would be taken for the host's.
    async fn pass_on(
        &self,
        client: &Client,
        mut request: Request<Incoming>,
        mut endpoint: Endpoint,
    ) -> io::Result<Response<AnyBody>> {
        let named = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()?.split(':').next());
        if named == Some("localhost") && is_loopback(&endpoint.host) {
            endpoint.host = Target::Name("localhost".into());
        }
        // The request goes where the connection went, whatever it says itself.
        let shown = endpoint.to_string();
        let authority = shown.trim_start_matches("http://");
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        let uri = hyper::Uri::builder()
            .scheme(if endpoint.tls { "https" } else { "http" })
            .authority(authority)
            .path_and_query(path);
        *request.uri_mut() = uri.build().map_err(io::Error::other)?;
        request.headers_mut().insert(header::HOST, authority.parse().map_err(io::Error::other)?);

        let fate = self.fate.clone();
        let failure = match client.stream(request, move |limit| fate.fail(limit)).await {
            Ok(response) => return Ok(response),
            Err(failure) => failure,
        };
        if !matches!(failure, HttpError::Denied) {
            self.call.suggest(format!("a request to {shown} failed: {failure}"));
        }
        Err(io::ErrorKind::ConnectionAborted.into())
    }

    /// The test of whether a host is the one that a connection is to, by whatever scheme.
    fn names_it(&self, address: SocketAddr) -> impl Fn(&HostPattern) -> bool {
        let host = self.names.meant_by(address.ip());
        let localhost = is_loopback(&host).then(|| Target::Name("localhost".into()));
        move |granted| {
            granted.port() == address.port() && [&host].into_iter().chain(&localhost).any(|name| granted.names(name))
        }
    }

    /// Its scheme is not known yet, so the hint has the likelier one.
    fn refuse(&self, address: SocketAddr) {
        let (host, port) = (self.names.meant_by(address.ip()), address.port());
        let endpoint = Endpoint { tls: port % 1000 == 443, host, port };
        let by_grant = self.call.grant().check_host(&endpoint).err().filter(|_| !NOT_HTTP.contains(&port));
        self.call.refuse(by_grant.unwrap_or(Refusal::never(ONLY_HTTP)), Act::new("reach", &endpoint.to_string()));
    }
}

fn has_hung_up(socket: OwnedFd) -> impl Fn() -> bool {
    move || poll(&mut [PollFd::new(&socket, PollFlags::RDHUP)], Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
}

fn is_loopback(host: &Target) -> bool {
    matches!(host, Target::Address(address) if address.is_loopback())
}
