//! The parts of a host that run things.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::Semaphore;

use crate::{
    ByteSize, Call, Error, Host, HostBuilder, Resolver, Result, SkillName, ToolDefinition, ToolInfo, Workflow,
    broker::http::Network,
    host::builder::Settings,
    sandbox::{Sandbox, SandboxConfig},
    state::stored,
    terms::{full_name, split_name},
    tools::{Backend, Input, Meter, Provenance, Tool, Workflows},
};

const CONCURRENCY: usize = 128;
const MEMORY: u64 = 4 << 30;

#[derive(Default)]
pub(super) struct Options {
    compiler: Option<PathBuf>,
    one_shot: bool,
    memory: Option<ByteSize>,
    secrets_from_env: bool,
    network: Network,
    functions: Vec<Result<Arc<Tool>>>,
    #[cfg(feature = "gateway")]
    pub upstreams: crate::upstream::Upstreams,
}

impl HostBuilder {
    /// Compile components with this program, in place of your own executable. It is the `skillcell` binary of the same
    /// version, or one that calls [`serve_as_compiler`](crate::serve_as_compiler). Either way it is held to 60 s and 4 GiB.
    pub fn compiler(mut self, program: impl Into<PathBuf>) -> Self {
        self.runtime.compiler = Some(program.into());
        self
    }

    /// Start quickly rather than call quickly, for a process that makes a call or two.
    pub fn one_shot(mut self) -> Self {
        self.runtime.one_shot = true;
        self
    }

    /// The memory of all cells together: 4 GiB by default. One session may hold half of it.
    pub fn total_memory(mut self, bytes: ByteSize) -> Self {
        self.runtime.memory = Some(bytes);
        self
    }

    /// Take the value of a secret that a session does not have from the process's environment.
    pub fn secrets_from_env(mut self) -> Self {
        self.runtime.secrets_from_env = true;
        self
    }

    /// Look up the hosts of cells' requests with this.
    pub fn resolver(mut self, resolver: Resolver) -> Self {
        self.runtime.network.resolver = Some(resolver);
        self
    }

    /// Trust these PEM certificates for cells' requests, beside the system's.
    pub fn trust_certificates(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.runtime.network.authorities.push(pem.into());
        self
    }

    /// Offer a function of your own as the tool `<owner>__<name>`. It passes the gate like any other, unsandboxed.
    pub fn tool<F, Answer>(mut self, owner: &str, definition: ToolDefinition, function: F) -> Self
    where
        F: Fn(Value, Call) -> Answer + Send + Sync + 'static,
        Answer: Future<Output = Result<Value>> + Send + 'static,
    {
        let tool = owner.parse::<SkillName>().map_err(|why| Error::invalid("tool-name", why)).and(definition.checked());
        self.runtime.functions.push(
            tool.and_then(|tool| Tool::new(&full_name(owner, &tool.name), tool, Provenance::Host, Function(function))),
        );
        self
    }
}

struct Function<F>(F);

impl<F: Fn(Value, Call) -> Answer + Send + Sync + 'static, Answer: Future<Output = Result<Value>> + Send + 'static>
    Backend for Function<F>
{
    fn run<'a>(&'a self, call: &'a Call, input: Input) -> BoxFuture<'a, Result<Value>> {
        Box::pin(self.0(input.value, call.clone()))
    }
}

pub(super) struct Runtime {
    pub sandbox: Arc<Sandbox>,
    pub queue: Arc<Semaphore>,
    pub secrets_from_env: bool,
    meter: Arc<Meter>,
    allowance: (u64, u64),
    functions: Vec<Arc<Tool>>,
    #[cfg(feature = "gateway")]
    pub upstreams: crate::upstream::Upstreams,
}

/// The tools of one world that are no skill's, and those of its skills that have been called.
#[derive(Default)]
pub(super) struct Toolbox {
    pub workflows: Workflows,
    pub functions: Vec<Arc<Tool>>,
    pub made: Mutex<HashMap<String, Arc<Tool>>>,
    #[cfg(feature = "gateway")]
    pub gateway: crate::upstream::Gateway,
    #[cfg(feature = "pipelines")]
    pub pipelines: crate::pipeline::Pipelines,
}

impl Runtime {
    pub fn new(settings: &Settings, options: Options) -> Result<Self> {
        let Options { compiler, one_shot, memory, secrets_from_env, network, functions, .. } = options;
        let (cache, store) = (settings.home.cache.clone(), settings.home.store.clone());
        // Cells leave half of the process's file descriptors to the host.
        let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(1 << 20);
        let allowance = (memory.map_or(MEMORY, |bytes| bytes.0), descriptors / 2);
        Ok(Self {
            sandbox: Sandbox::new(SandboxConfig { cache, store, compiler, pooled: !one_shot, network: network.into() }),
            queue: Arc::new(Semaphore::new(CONCURRENCY)),
            secrets_from_env,
            meter: Meter::shared("host", None, allowance.0, allowance.1),
            allowance,
            #[cfg(feature = "gateway")]
            upstreams: options.upstreams,
            functions: functions.into_iter().collect::<Result<_>>()?,
        })
    }

    pub fn session_meter(&self) -> Arc<Meter> {
        Meter::shared("session", Some(self.meter.clone()), self.allowance.0 / 2, self.allowance.1 / 2)
    }

    /// The files and folders that [`Self::toolbox`] obeys.
    pub fn files(&self, settings: &Settings) -> Vec<PathBuf> {
        #[allow(unused_mut, reason = "only features add to it")]
        let mut files = vec![settings.home.workflows_file()];
        #[cfg(feature = "gateway")]
        files.extend(self.upstreams.files(&settings.home, &settings.project));
        #[cfg(feature = "pipelines")]
        files.extend(crate::pipeline::Pipelines::folders(&settings.home, &settings.project));
        files
    }

    /// `project` is there if it is trusted.
    #[allow(unused_variables, reason = "only features read the project")]
    pub fn toolbox(&self, settings: &Settings, project: Option<&std::path::Path>) -> Result<Toolbox> {
        let file = settings.home.workflows_file();
        let workflows: Workflows = stored::load(&file)?;
        workflows.workflows.iter().try_for_each(Workflow::check).map_err(|error| error.at(file.display()))?;
        Ok(Toolbox {
            workflows,
            functions: self.functions.clone(),
            made: Mutex::default(),
            #[cfg(feature = "gateway")]
            gateway: self.upstreams.gateway(&settings.home, project)?,
            #[cfg(feature = "pipelines")]
            pipelines: crate::pipeline::Pipelines::find(&settings.home, project),
        })
    }
}

impl Toolbox {
    /// The names that no skill may have, since their tools would be taken for its own.
    pub fn owners(&self) -> Vec<&str> {
        let owners = self.functions.iter().filter_map(|tool| Some(split_name(&tool.name)?.0));
        #[cfg(feature = "gateway")]
        let owners = owners.chain(self.gateway.names());
        #[cfg(feature = "pipelines")]
        let owners = owners.chain(self.pipelines.any().then_some(crate::pipeline::OWNER));
        owners.collect()
    }

    pub fn tools(&self) -> Vec<ToolInfo> {
        let tools = self.functions.iter().cloned();
        #[cfg(feature = "pipelines")]
        let tools = tools.chain(self.pipelines.tools());
        let tools = tools.map(|tool| ToolInfo::new(&tool.name, &tool.definition));
        #[cfg(feature = "gateway")]
        let tools = tools.chain(self.gateway.directory().tools.iter().cloned());
        tools.collect()
    }
}

impl Host {
    /// End the upstream servers, and wait for the cells of abandoned calls to stop and clean up.
    /// Call it before the process ends.
    pub async fn shutdown(&self) {
        #[cfg(feature = "gateway")]
        self.0.runtime.upstreams.stop().await;
        // A cell stops within a tick, unless it is in the middle of filling memory or the disk has stalled.
        let _ = tokio::time::timeout(std::time::Duration::from_secs(5), self.0.runtime.sandbox.settle()).await;
    }

    pub fn workflows(&self) -> Vec<Workflow> {
        self.world().toolbox.workflows.workflows.clone()
    }

    /// Change the stored workflows.
    pub fn edit_workflows(&self, change: impl FnOnce(&mut Vec<Workflow>) -> Result<()>) -> Result<()> {
        stored::update(&self.home().workflows_file(), |stored: &mut Workflows| {
            change(&mut stored.workflows)?;
            stored.workflows.iter().try_for_each(Workflow::check)
        })?;
        self.reload()
    }
}
