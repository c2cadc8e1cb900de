//! One upstream server: started on first use, and again after it has died.

use std::{
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use rmcp::{
    RoleClient,
    model::ProtocolVersion,
    service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService},
    transport::{
        StreamableHttpClientTransport, auth::AuthClient, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::task::AbortHandle;

use crate::{
    Call, Cause, Error, Remedy, Result,
    base::text,
    upstream::{
        cell::{CellMaker, RunningCell},
        config::ServerConfig,
        failure::Failure,
        http::Http,
        listener::Listener,
        process::{Pipes, Process},
        stdio::Stdio,
        tokens::Tokens,
        variables::{Filled, Filler, Keys},
    },
};

/// A package runner may have to download the server first.
pub(super) const START: Duration = Duration::from_secs(60);

/// What all of a host's servers share.
pub(super) struct Surroundings {
    pub project: PathBuf,
    pub logins: PathBuf,
    pub cells: Arc<OnceLock<CellMaker>>,
}

pub(crate) struct Server {
    pub name: String,
    pub(super) config: Result<ServerConfig>,
    surroundings: Arc<Surroundings>,
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
    /// Of its latest cell.
    cell: Mutex<Option<AbortHandle>>,
    /// It has refused the greeting of the revisions before 2026-07-28.
    has_no_greeting: AtomicBool,
    /// Whether asking it for want of a cache has failed, so that not every search waits for it.
    pub(super) given_up: AtomicBool,
    /// Its tools are no longer those in the cache.
    pub cache_is_behind: Arc<AtomicBool>,
}

pub(super) struct Connection {
    pub service: RunningService<RoleClient, Listener>,
    pub keys: Keys,
    /// The call that its cell is, if it has one.
    pub cell: Option<Call>,
    /// What a cell changes can be put down to a call only if no other is under way.
    pub turn: tokio::sync::RwLock<()>,
}

type Greeted = Result<RunningService<RoleClient, Listener>, ClientInitializeError>;

impl Server {
    pub(super) fn new(name: String, config: Result<ServerConfig>, surroundings: &Arc<Surroundings>) -> Arc<Self> {
        Arc::new(Self {
            name,
            config,
            surroundings: surroundings.clone(),
            connection: Default::default(),
            cell: Mutex::default(),
            has_no_greeting: false.into(),
            given_up: false.into(),
            cache_is_behind: Arc::default(),
        })
    }

    pub(super) fn config(&self) -> Result<&ServerConfig> {
        self.config.as_ref().map_err(Clone::clone)
    }

    pub(super) fn filler(&self) -> Result<Filler<'_>> {
        Ok(Filler { config: self.config()?, project: &self.surroundings.project, keys: Keys::default() })
    }

    pub(super) fn tokens(&self, address: &str) -> Tokens {
        Tokens {
            file: Tokens::file(&self.surroundings.logins, &self.name),
            address: address.into(),
            client_secret: None,
        }
    }

    pub(super) async fn connection(&self) -> Result<Arc<Connection>> {
        self.config()?;
        let mut slot = self.connection.lock().await;
        if let Some(connection) = slot.as_ref().filter(|connection| !connection.service.is_transport_closed()) {
            return Ok(connection.clone());
        }
        let late = |_| Err(Error::unreachable("it gave no answer within 60 s"));
        let started = tokio::time::timeout(START, Box::pin(self.start())).await.unwrap_or_else(late);
        let connection = started.map_err(|error| error.at(format_args!("the server `{}` did not start", self.name)))?;
        Ok(slot.insert(connection.into()).clone())
    }

    /// Some older servers never answer a request that they do not know, so the older greeting comes first.
    async fn start(&self) -> Result<Connection> {
        let has_no_greeting = self.has_no_greeting.load(Relaxed);
        let (failure, keys) = match self.connect(has_no_greeting).await? {
            Ok(connection) => return Ok(connection),
            Err((Failure::Refused(words), keys)) => match self.connect(!has_no_greeting).await? {
                Ok(connection) => {
                    self.has_no_greeting.store(!has_no_greeting, Relaxed);
                    return Ok(connection);
                }
                Err((Failure::Refused(_), _)) => (Failure::Words(words), keys),
                Err(failed) => failed,
            },
            Err(failed) => failed,
        };
        Err(Error { never_sent: true, ..self.explain("it", failure, &keys, Cause::Unreachable) })
    }

    async fn connect(&self, without_greeting: bool) -> Result<Result<Connection, (Failure, Keys)>> {
        let lifecycle = match without_greeting {
            true => ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] },
            false => ClientLifecycleMode::Initialize,
        };
        let (mut entry, listener) = (self.filler()?.fill_all()?, Listener::new(&self.cache_is_behind));
        let greeting = async {
            if entry.words.is_empty() {
                return Ok((self.greet_over_http(&entry, listener, lifecycle).await?, None));
            }
            let (transport, cell) = self.run(&mut entry)?;
            Ok((listener.serve_with_lifecycle(transport, lifecycle).await, cell))
        };
        let greeted: Result<(Greeted, _)> = greeting.await;
        let keys = entry.keys;
        let (service, cell) = match greeted.map_err(|error| Error { message: keys.hide(&error.message), ..error })? {
            (Ok(service), cell) => (service, cell),
            (Err(error), _) => return Ok(Err((error.into(), keys))),
        };
        let tells_of_changes = |info: Arc<rmcp::model::ServerPeerInfo>| {
            info.capabilities.tools.as_ref().is_some_and(|tools| tools.list_changed == Some(true))
        };
        if without_greeting && service.peer_info().is_some_and(tells_of_changes) {
            service.service().tools.clone().subscribe(service.peer()).await;
        }
        Ok(Ok(Connection { service, keys, cell, turn: Default::default() }))
    }

    fn run(&self, entry: &mut Filled) -> Result<(Stdio, Option<Call>)> {
        let (pipes, streams) =
            Pipes::new().map_err(|error| Error::unreachable(format!("it cannot have pipes: {error}")))?;
        let (process, cell) = match &self.config()?.grant {
            None => (Process::start(entry, streams)?, None),
            Some(grant) => {
                let make =
                    self.surroundings.cells.get().ok_or_else(|| Error::unreachable("the host has no cells yet"))?;
                let cell = RunningCell::start(make, &self.name, &self.filler()?.fill_grant(grant)?, entry, streams)?;
                *self.cell.lock() = Some(cell.task.abort_handle());
                let call = cell.call.clone();
                (Process::Confined(cell), Some(call))
            }
        };
        Ok((Stdio::new(process, pipes, entry.keys.clone()), cell))
    }

    async fn greet_over_http(
        &self,
        entry: &Filled,
        listener: Listener,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Greeted> {
        let header = |(name, value): &(String, String)| {
            let invalid = || Error::invalid(Cause::Upstream, format!("the header `{name}` is not valid"));
            name.parse().ok().zip(value.parse().ok()).ok_or_else(invalid)
        };
        let headers = entry.headers.iter().map(header).collect::<Result<_>>()?;
        let settings = StreamableHttpClientTransportConfig::with_uri(&*entry.url).custom_headers(headers);
        Ok(match self.tokens(&entry.url).logged_in().await? {
            Some(manager) => {
                let transport =
                    StreamableHttpClientTransport::with_client(AuthClient::new(Http::new()?, manager), settings);
                listener.serve_with_lifecycle(transport, lifecycle).await
            }
            None => {
                listener
                    .serve_with_lifecycle(StreamableHttpClientTransport::with_client(Http::new()?, settings), lifecycle)
                    .await
            }
        })
    }

    /// `subject` is what the sentence calls the server.
    pub(super) fn explain(&self, subject: &str, failure: Failure, keys: &Keys, cause: Cause) -> Error {
        match failure {
            Failure::Words(words) | Failure::Refused(words) => {
                Error::failed(cause, format!("{subject} {}", text::shorten(&text::one_line(&keys.hide(&words)), 2000)))
            }
            Failure::WantsLogin => Error::denied(Cause::Login, format!("{subject} wants a login (401 Unauthorized)"))
                .remedy(Remedy::LogIn { server: self.name.clone() }, |how| {
                    format!("the operator can log in with {how}, or check the key in its `headers`")
                }),
        }
    }

    /// Forget its tokens. False if there were none.
    pub fn log_out(&self) -> bool {
        std::fs::remove_file(Tokens::file(&self.surroundings.logins, &self.name)).is_ok()
    }

    /// Let go of a connection that has failed, so that the next call makes a new one.
    pub(super) async fn forget(&self, failed: &Arc<Connection>) {
        self.connection.lock().await.take_if(|current| Arc::ptr_eq(current, failed));
    }

    pub(super) fn stop_cell(&self) {
        self.cell.lock().take().inspect(AbortHandle::abort);
        // The cell's call holds on to the host's view, and so to this server.
        if let Ok(mut connection) = self.connection.try_lock() {
            connection.take_if(|connection| connection.cell.is_some());
        }
    }

    pub(super) async fn stop(&self) {
        if let Some(mut connection) = self.connection.lock().await.take().and_then(Arc::into_inner) {
            let _ = connection.service.close_with_timeout(Duration::from_secs(4)).await;
        }
        self.stop_cell();
    }
}
