//! The builder's settings for running things.

use std::path::PathBuf;

use futures::future::BoxFuture;
use serde_json::Value;

use crate::{
    ByteSize, Call, Cause, Error, HostBuilder, Resolver, Result, SkillName, ToolDefinition,
    terms::full_name,
    tools::{Backend, Input, Provenance, Tool},
};

impl HostBuilder {
    /// Compile components with this program, in place of your own executable. It is the `skillcell` binary of the same
    /// version, or one that calls [`serve_as_compiler`](crate::serve_as_compiler). Either way it is held to 60 s and 4 GiB.
    pub fn compiler(mut self, program: impl Into<PathBuf>) -> Self {
        self.runtime.compiler = Some(program.into());
        self
    }

    /// Where native cells find bubblewrap and the machine's programs, in the form of `PATH`. By default, the process's.
    pub fn search_path(mut self, folders: impl Into<std::ffi::OsString>) -> Self {
        self.runtime.search_path = Some(folders.into());
        self
    }

    /// Start quickly rather than call quickly, for a process that makes a call or two.
    pub fn one_shot(mut self) -> Self {
        self.is_one_shot = true;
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

    /// Send cells' requests straight to their hosts, whatever `HTTPS_PROXY` and `HTTP_PROXY` say.
    pub fn no_proxy(mut self) -> Self {
        self.runtime.network.has_no_proxy = true;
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
        let tool =
            owner.parse::<SkillName>().map_err(|why| Error::invalid(Cause::ToolName, why)).and(definition.checked());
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
