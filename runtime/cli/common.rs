//! The flags that every command takes, and the host that they describe.

use std::{io::Read, path::PathBuf};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::{
    Allow, Audience, ByteSize, Cause, Error, HintStyle, Home, Host, HostBuilder, Result, Session,
    base::{disk, system, text},
    bundle::SKILL_FILES,
    cli::{
        grant_flags::{GrantFlags, check_exists},
        output, terminal,
    },
};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Common options")]
pub(super) struct Common {
    /// A bundle or a folder of bundles, in place of all the default roots
    #[arg(long, global = true, value_name = "DIR")]
    pub skills: Vec<PathBuf>,
    /// Use this policy in place of policy.yaml in the configuration folder
    #[arg(long, global = true, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Upstream MCP servers, as `mcpServers` JSON, in place of mcp.json in the configuration folder
    #[arg(long, global = true, value_name = "FILE")]
    pub mcp_config: Option<PathBuf>,
    /// Rank the tools in this cache file, with no server needed
    #[arg(long, global = true, value_name = "FILE")]
    pub cache: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Write nothing to the audit log
    #[arg(long, global = true)]
    no_audit: bool,
    /// Refuse what the policy does not allow, without asking anyone
    #[arg(long, global = true)]
    pub no_ask: bool,
    /// Report what discovery and the engine do
    #[arg(long, short, global = true)]
    pub verbose: bool,

    #[command(flatten)]
    grant_flags: GrantFlags,
}

impl Common {
    /// The grant flags, with absolute paths.
    pub fn grants(&self) -> Result<Allow> {
        let allow = self.named_grants()?;
        allow.paths().try_for_each(|(path, access)| check_exists(path, access))?;
        Ok(allow)
    }

    /// As [`Self::grants`], whether or not the paths exist.
    pub fn named_grants(&self) -> Result<Allow> {
        self.grant_flags.parse()
    }

    /// These options, but for the grant flags.
    pub fn without_grants(&self) -> Self {
        Self { grant_flags: GrantFlags::default(), ..self.clone() }
    }

    /// These options again, with absolute paths, since a client starts its servers wherever it likes.
    pub fn as_arguments(&self) -> Result<Vec<String>> {
        let (grants, flags) = (self.grants()?, &self.grant_flags);
        let mut words = Vec::new();
        let mut add = |flag: &str, values: Vec<String>| {
            words.extend(values.into_iter().flat_map(|value| [format!("--{flag}"), value]))
        };
        let named = [
            ("skills", &self.skills[..]),
            ("policy", self.policy.as_slice()),
            ("mcp-config", self.mcp_config.as_slice()),
            ("cache", self.cache.as_slice()),
        ];
        for (flag, paths) in named.into_iter().chain([("read", &grants.read[..]), ("write", &grants.write)]) {
            add(
                flag,
                paths.iter().map(|path| Ok(disk::absolute(path)?.to_string_lossy().into())).collect::<Result<_>>()?,
            );
        }
        add("net", flags.net.iter().map(ToString::to_string).collect());
        add("env", flags.env.clone());
        add("secret", flags.secret.clone());
        add("tool", flags.tools.iter().map(ToString::to_string).collect());
        add("timeout", flags.timeout.iter().map(ToString::to_string).collect());
        add("memory", flags.memory.iter().map(ToString::to_string).collect());
        words.extend(flags.native.then(|| "--native".into()));
        words.extend(self.no_audit.then(|| "--no-audit".into()));
        words.extend(self.no_ask.then(|| "--no-ask".into()));
        Ok(words)
    }

    pub fn builder(&self) -> Result<HostBuilder> {
        let mut builder =
            own_builder(Home::from_env()?)?.flags(&self.grants()?).secrets_from_env().users_policy().users_upstreams();
        builder = self.mcp_config.iter().fold(builder, HostBuilder::upstreams);
        builder = self.cache.iter().fold(builder, HostBuilder::tool_cache);
        if !self.no_audit {
            builder = builder.users_log();
        }
        builder = self.policy.iter().fold(builder, HostBuilder::policy_file);
        Ok(self.skills.iter().fold(builder, HostBuilder::skills))
    }

    pub fn host(&self) -> Result<Host> {
        build(self.builder()?.one_shot())
    }

    /// For SKILL, which is a path if it holds a `/`: a host that has it, and its name there.
    pub fn host_with(&self, skill: &str) -> Result<(Host, String)> {
        if !skill.contains('/') {
            return Ok((self.host()?, skill.into()));
        }
        let path = disk::absolute(skill.as_ref())?;
        let folder = disk::resolve(if SKILL_FILES.iter().any(|file| path.ends_with(file)) {
            path.parent().unwrap_or(&path)
        } else {
            &path
        });
        // Its own faults come first, or another skill of its name would stand in for it.
        crate::Snapshot::read(&folder)?;
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into();
        Ok((build(self.builder()?.one_shot().first_root(folder))?, name))
    }
}

/// For a host that has this process to itself.
pub(super) fn own_builder(home: Home) -> Result<HostBuilder> {
    let files = getrlimit(Resource::Nofile);
    let current = files.current.max(Some(files.maximum.unwrap_or(10_240).min(65_536)));
    let _ = setrlimit(Resource::Nofile, Rlimit { current, ..files });
    Ok(Host::builder().home(home).compiler(system::own_executable().map_err(not_found)?))
}

pub(super) fn build(builder: HostBuilder) -> Result<Host> {
    let host = builder.build()?;
    host.warnings().iter().for_each(|warning| output::note("warning", &warning.message));
    // The process ends with the command, which frees it all at once.
    std::mem::forget(host.clone());
    Ok(host)
}

pub(super) fn session(host: &Host, audience: Audience) -> Session {
    host.session("command").audience(audience).hints(HintStyle::Flag)
}

impl Common {
    /// For running things. It asks at the terminal, if there is one.
    pub fn asking_session(&self, host: &Host, audience: Audience) -> Session {
        let session = session(host, audience);
        if !self.no_ask && terminal::has_operator() { session.consent(terminal::ask) } else { session }
    }
}

pub(super) fn own_program() -> Result<PathBuf> {
    std::env::current_exe().map_err(not_found)
}

fn not_found(error: std::io::Error) -> Error {
    Error::failed(Cause::Host, format!("cannot find this program: {error}"))
}

/// Run to the end on this thread, or until Ctrl-C, and let the cells clean up either way.
pub(super) fn block_on<T>(host: &Host, work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Error::failed(Cause::Host, error.to_string()))?;
    block_on_with(runtime, host, work)
}

pub(super) fn block_on_with<T>(
    runtime: tokio::runtime::Runtime,
    host: &Host,
    work: impl Future<Output = T>,
) -> Result<T> {
    let ended = runtime.block_on(async {
        let ended = tokio::select! {
            biased;
            done = work => Ok(done),
            signal = interrupted() => Err(signal),
        };
        host.shutdown().await;
        ended
    });
    runtime.shutdown_background();
    ended.map_err(|signal| {
        if let Some(changes) = host.take_abandoned_changes() {
            output::changes(&changes);
        }
        std::process::exit(128 + signal)
    })
}

async fn interrupted() -> i32 {
    use tokio::signal::unix::{SignalKind, signal};
    let wait = async |kind: SignalKind| match signal(kind) {
        Ok(mut signals) => signals.recv().await.map_or(0, |()| kind.as_raw_value()),
        Err(_) => std::future::pending().await,
    };
    tokio::select! {
        signal = wait(SignalKind::interrupt()) => signal,
        signal = wait(SignalKind::terminate()) => signal,
        signal = wait(SignalKind::hangup()) => signal,
    }
}

/// The argument, or standard input if it is `-`.
pub(super) fn text_or_stdin(argument: String) -> Result<String> {
    const MAX_BYTES: u64 = 1 << 30;
    if argument != "-" {
        return Ok(argument);
    }
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Error::unreadable("standard input".as_ref(), error))?;
    crate::tools::gate::check_size(bytes.len(), ByteSize(MAX_BYTES))?;
    Ok(text::decode(&bytes).map_err(|error| error.at("standard input"))?.into())
}
