//! One upstream server: started on first use, and again after it has died.

use std::{
    collections::HashMap,
    process::Stdio,
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use parking_lot::Mutex;
use rmcp::{
    ClientHandler, RoleClient, ServiceExt,
    model::{ClientConfig, Implementation, ProgressNotificationParam, ProgressToken},
    service::{NotificationContext, RunningService},
    transport::{
        StreamableHttpClientTransport, TokioChildProcess, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::io::AsyncReadExt;

use crate::{
    Call, Cause, Error, Progress, Result, ToolDefinition,
    base::{text, tls},
    upstream::{
        config::{ServerConfig, expand},
        tool,
    },
};

/// A package runner may have to download the server first.
const START: Duration = Duration::from_secs(60);
const MAX_PAGES: usize = 1000;
const MAX_MESSAGE: usize = 64 << 20;
/// All that a server gets of our environment, beside its own `env`.
const INHERITED: [&str; 8] = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TMPDIR"];

pub(crate) struct Server {
    pub name: String,
    pub(super) config: ServerConfig,
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
    /// Whether asking it for want of a cache has failed, so that not every search waits for it.
    pub(super) given_up: AtomicBool,
}

pub(super) type Connection = RunningService<RoleClient, Listener>;

#[derive(Default)]
pub(super) struct Listener {
    /// Forgotten when the server says that they have changed.
    tools: Mutex<Option<Arc<[ToolDefinition]>>>,
    /// The calls under way, each with its last notice.
    pub watching: Mutex<HashMap<ProgressToken, (Call, Option<Progress>)>>,
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new("skillcell", env!("CARGO_PKG_VERSION")))
    }

    async fn on_progress(&self, step: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let progress = Progress { done: step.progress, total: step.total, message: step.message };
        let call = self.watching.lock().get_mut(&step.progress_token).map(|(call, last)| {
            *last = Some(progress.clone());
            call.clone()
        });
        call.inspect(|call| call.progress(progress));
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools.lock().take();
    }
}

impl Server {
    pub(super) fn new(name: String, config: ServerConfig) -> Arc<Self> {
        Arc::new(Self { name, config, connection: Default::default(), given_up: false.into() })
    }

    pub(super) async fn connection(&self) -> Result<Arc<Connection>> {
        let mut slot = self.connection.lock().await;
        if let Some(connection) = slot.as_ref().filter(|connection| !connection.is_transport_closed()) {
            return Ok(connection.clone());
        }
        let late = |_| Err(Error::unreachable("no answer within 60 s"));
        let started = tokio::time::timeout(START, Box::pin(self.start())).await.unwrap_or_else(late);
        let connection = started.map_err(|error| error.at(format_args!("the server `{}` did not start", self.name)))?;
        Ok(slot.insert(connection.into()).clone())
    }

    async fn start(&self) -> Result<Connection> {
        let failed = |why: String| Error::unreachable(text::shorten(&text::one_line(&why), 1000));
        let config = &self.config;
        let Some(program) = &config.command else {
            let header = |(name, value): (&String, &String)| {
                name.parse()
                    .ok()
                    .zip(expand(value)?.parse().ok())
                    .ok_or_else(|| Error::invalid(Cause::Upstream, format!("the header `{name}` is not valid")))
            };
            let url = expand(config.url.as_deref().unwrap_or_default())?;
            let settings = StreamableHttpClientTransportConfig::with_uri(&*url)
                .custom_headers(config.headers.iter().map(header).collect::<Result<_>>()?);
            let transport = StreamableHttpClientTransport::with_client(tls::client(false)?, settings);
            return Listener::default().serve(transport).await.map_err(|error| failed(self.without_url(&error)));
        };
        let mut command = tokio::process::Command::new(expand(program)?);
        command.env_clear().envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        command.args(config.args.iter().map(|arg| expand(arg)).collect::<Result<Vec<_>>>()?);
        for (name, value) in &config.env {
            command.env(name, expand(value)?);
        }
        if let Some(cwd) = &config.cwd {
            command.current_dir(cwd);
        }
        let spawned = TokioChildProcess::builder(command)
            .stderr(Stdio::piped())
            .max_line_length(MAX_MESSAGE)
            .process_tree_cleanup(true)
            .spawn();
        let (transport, errors) = spawned.map_err(|error| failed(format!("cannot run `{program}`: {error}")))?;
        // Read to its end, or the server would block on it. Its start is kept, to say why a start failed.
        let said = tokio::spawn(async move {
            let (mut start, mut errors) = (Vec::new(), errors?);
            (&mut errors).take(2000).read_to_end(&mut start).await.ok()?;
            tokio::io::copy(&mut errors, &mut tokio::io::sink())
                .await
                .ok()
                .map(|_| String::from_utf8_lossy(&start).into_owned())
        });
        match Listener::default().serve(transport).await {
            Ok(connection) => Ok(connection),
            Err(error) => {
                let said =
                    tokio::time::timeout(Duration::from_millis(200), said).await.ok().and_then(Result::ok).flatten();
                Err(failed(said.filter(|said| !said.trim().is_empty()).unwrap_or_else(|| error.to_string())))
            }
        }
    }

    /// An address may hold a key, and the HTTP client's messages quote it.
    pub(super) fn without_url(&self, error: &(dyn std::error::Error + 'static)) -> String {
        let words = tls::with_causes(error);
        words
            .split(' ')
            .map(|word| if self.config.url.is_some() && word.contains("://") { "(its address)" } else { word })
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub async fn tools(&self, afresh: bool) -> Result<Arc<[ToolDefinition]>> {
        let connection = self.connection().await?;
        if let Some(tools) = connection.service().tools.lock().clone().filter(|_| !afresh) {
            return Ok(tools);
        }
        let failed =
            |why: String| Error::unreachable(format!("the server `{}` did not list its tools: {why}", self.name));
        let listed = tokio::time::timeout(START, connection.list_all_tools_with_max_pages(MAX_PAGES))
            .await
            .map_err(|error| failed(error.to_string()))?;
        let tools = listed
            .map_err(|error| failed(self.without_url(&error)))?
            .items
            .into_iter()
            .map(|listed| tool::definition(listed, &self.config));
        Ok(connection.service().tools.lock().insert(tools.collect()).clone())
    }

    /// Let go of a connection that has failed, so that the next call makes a new one.
    pub(super) async fn forget(&self, failed: &Arc<Connection>) {
        self.connection.lock().await.take_if(|current| Arc::ptr_eq(current, failed));
    }

    pub(super) async fn stop(&self) {
        if let Some(mut connection) = self.connection.lock().await.take().and_then(Arc::into_inner) {
            let _ = connection.close_with_timeout(Duration::from_secs(4)).await;
        }
    }
}
