//! Starting a server's program, as it is or in a native cell, and ending it.

use std::{io, os::fd::OwnedFd, time::Duration};

use rustix::process::Signal;
use tokio::{
    net::unix::pipe::{Receiver, Sender},
    process::{Child, Command},
    time::timeout,
};

use crate::{
    Error, Result,
    base::group::Group,
    upstream::{cell::RunningCell, variables::Filled},
};

/// All that a server outside a cell gets of our environment, beside its own `env` and what follows.
const INHERITED: [&str; 8] = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "LANG", "TMPDIR"];
/// In either letter case. Without them, `npx` and `uvx` get nowhere on a company's network.
#[rustfmt::skip]
const OF_THE_NETWORK: [&str; 16] = [
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "NPM_CONFIG_CAFILE", "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS",
];

/// Our ends of its standard streams.
pub(super) struct Pipes {
    pub input: Sender,
    pub output: Receiver,
    pub errors: Receiver,
}

impl Pipes {
    /// With the program's ends.
    pub fn new() -> io::Result<(Self, [OwnedFd; 3])> {
        let pipe = || io::pipe().map(|(reader, writer)| (OwnedFd::from(reader), OwnedFd::from(writer)));
        let ((stdin, input), (output, stdout), (errors, stderr)) = (pipe()?, pipe()?, pipe()?);
        let (output, errors) = (Receiver::from_owned_fd(output)?, Receiver::from_owned_fd(errors)?);
        Ok((Self { input: Sender::from_owned_fd(input)?, output, errors }, [stdin, stdout, stderr]))
    }
}

/// It is killed when dropped.
pub(super) enum Process {
    Plain(Child, Group),
    Confined(RunningCell),
}

impl Process {
    pub fn start(entry: &mut Filled, [stdin, stdout, stderr]: [OwnedFd; 3]) -> Result<Self> {
        let mut command = Command::new(&entry.words[0]);
        command.args(&entry.words[1..]).stdin(stdin).stdout(stdout).stderr(stderr).process_group(0).env_clear();
        let of_network = OF_THE_NETWORK.iter().flat_map(|name| [name.to_string(), name.to_lowercase()]);
        for name in INHERITED.map(String::from).into_iter().chain(of_network) {
            if let Some(value) = std::env::var_os(&name) {
                entry.keys.add_of_address(&value.to_string_lossy());
                command.env(name, value);
            }
        }
        command.envs(&entry.env);
        if let Some(cwd) = &entry.cwd {
            std::fs::metadata(cwd)
                .map_err(|error| Error::unreachable(format!("its `cwd` {cwd} is not there: {error}")))?;
            command.current_dir(cwd);
        }
        let child =
            command.spawn().map_err(|error| Error::unreachable(format!("cannot run `{}`: {error}", entry.words[0])))?;
        let group = Group::of(&child);
        Ok(Self::Plain(child, group))
    }

    /// What we know of why it ended.
    pub fn fate(&mut self) -> Vec<String> {
        match self {
            Self::Plain(child, _) => {
                child.try_wait().ok().flatten().map(|status| status.to_string()).into_iter().collect()
            }
            Self::Confined(cell) => cell.fate(),
        }
    }

    /// Its input has been closed, and it gets a moment to end by itself.
    pub async fn end(&mut self) {
        const MOMENT: Duration = Duration::from_millis(1500);
        match self {
            Self::Confined(cell) => drop(timeout(MOMENT, cell.ended()).await),
            Self::Plain(child, group) => {
                if timeout(MOMENT, child.wait()).await.is_err() {
                    group.send(Signal::TERM);
                    let _ = timeout(MOMENT, child.wait()).await;
                }
                group.send(Signal::KILL);
                group.forget();
            }
        }
    }
}
