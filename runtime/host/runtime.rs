//! The parts of a host that run things.

use std::{collections::HashMap, ffi::OsString, path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::Semaphore;

use crate::{
    ByteSize, Result, ToolInfo, Workflow,
    base::disk,
    broker::{http::Network, machine::Surroundings},
    host::settings::Settings,
    native::NativeHost,
    sandbox::{Sandbox, SandboxConfig},
    state::stored,
    terms::split_name,
    tools::{Meter, Tool, Workflows},
};

const CONCURRENCY: usize = 128;
const MEMORY: u64 = 4 << 30;
/// A tenant's sessions together have this many of the host's turns, and this part of its memory and handles.
const TENANTS_CONCURRENCY: usize = 16;
const TENANTS_PART: u64 = 4;

#[derive(Default)]
pub(super) struct Options {
    pub compiler: Option<PathBuf>,
    pub search_path: Option<OsString>,
    pub memory: Option<ByteSize>,
    pub secrets_from_env: bool,
    pub network: Network,
    pub functions: Vec<Result<Arc<Tool>>>,
    #[cfg(feature = "gateway")]
    pub upstreams: crate::upstream::Upstreams,
}

pub(super) struct Runtime {
    pub sandbox: Arc<Sandbox>,
    pub native: Arc<NativeHost>,
    pub queue: Arc<Semaphore>,
    pub secrets_from_env: bool,
    pub abandoned: crate::journal::Abandoned,
    meter: Arc<Meter>,
    allowance: (u64, u64),
    shares: Mutex<HashMap<String, Share>>,
    functions: Vec<Arc<Tool>>,
    #[cfg(feature = "gateway")]
    pub upstreams: crate::upstream::Upstreams,
}

/// What all of one tenant's sessions draw on.
#[derive(Clone)]
pub(super) struct Share {
    pub queue: Arc<Semaphore>,
    meter: Arc<Meter>,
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
        let Options { compiler, search_path, memory, secrets_from_env, network, functions, .. } = options;
        let (cache, store) = (settings.home.cache.clone(), settings.home.store.clone());
        // Cells leave half of the process's file descriptors to the host.
        let descriptors = rustix::process::getrlimit(rustix::process::Resource::Nofile).current.unwrap_or(1 << 20);
        let allowance = (memory.map_or(MEMORY, |bytes| bytes.0), descriptors / 2);
        let network = Arc::new(network);
        let surroundings = Surroundings {
            search_path: search_path.or_else(|| std::env::var_os("PATH")).unwrap_or_default(),
            user: settings.user.as_deref().map(disk::resolve),
            project: settings.project.clone(),
        };
        Ok(Self {
            native: NativeHost::new(surroundings, network.clone()),
            sandbox: Sandbox::new(SandboxConfig { cache, store, compiler, pooled: !settings.is_one_shot, network }),
            queue: Arc::new(Semaphore::new(CONCURRENCY)),
            secrets_from_env,
            abandoned: Default::default(),
            meter: Meter::shared("host", None, allowance.0, allowance.1),
            allowance,
            shares: Mutex::default(),
            #[cfg(feature = "gateway")]
            upstreams: options.upstreams,
            functions: functions.into_iter().collect::<Result<_>>()?,
        })
    }

    pub fn session_meter(&self, share: Option<&Share>) -> Arc<Meter> {
        let above = share.map_or(&self.meter, |share| &share.meter);
        Meter::shared("session", Some(above.clone()), self.allowance.0 / 2, self.allowance.1 / 2)
    }

    pub fn share_of(&self, tenant: &str) -> Share {
        let mut shares = self.shares.lock();
        if let Some(share) = shares.get(tenant) {
            return share.clone();
        }
        // Before the table would grow, it loses the tenants that have no session.
        if shares.len() == shares.capacity() {
            shares.retain(|_, share| Arc::strong_count(&share.queue) > 1);
        }
        let (memory, handles) = (self.allowance.0 / TENANTS_PART, self.allowance.1 / TENANTS_PART);
        let meter = Meter::shared("tenant", Some(self.meter.clone()), memory, handles);
        let share = Share { queue: Arc::new(Semaphore::new(TENANTS_CONCURRENCY)), meter };
        shares.insert(tenant.into(), share.clone());
        share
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

    #[allow(unused_variables, reason = "only features read the project")]
    pub fn toolbox(&self, settings: &Settings, policy: &crate::Policy, trusts_project: bool) -> Result<Toolbox> {
        let file = settings.home.workflows_file();
        let workflows: Workflows = stored::load(&file)?;
        workflows.workflows.iter().try_for_each(Workflow::check).map_err(|error| error.at(file.display()))?;
        Ok(Toolbox {
            workflows,
            functions: self.functions.clone(),
            made: Mutex::default(),
            #[cfg(feature = "gateway")]
            gateway: self.upstreams.gateway(
                &settings.home,
                &settings.project,
                trusts_project,
                policy.closed_paths(),
            )?,
            #[cfg(feature = "pipelines")]
            pipelines: crate::pipeline::Pipelines::find(&settings.home, trusts_project.then_some(&*settings.project)),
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
