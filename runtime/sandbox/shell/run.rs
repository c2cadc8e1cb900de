use std::{
    io::Read,
    sync::{Arc, OnceLock},
};

use futures::future::BoxFuture;

use crate::{
    Call, Cause, Error, Result,
    engine::{Engine, Launch},
    sandbox::{Sandbox, cell::Guest, program::Program},
    terms::programs::Provider,
};

struct Packed {
    gzipped: &'static [u8],
    /// Of the component, so that a run which finds it compiled need not unpack it.
    digest: &'static str,
}

const BASH: Packed = Packed { gzipped: include_bytes!("bash.wasm.gz"), digest: include_str!("bash.wasm.digest") };
const TOOLS: Packed = Packed { gzipped: include_bytes!("tools.wasm.gz"), digest: include_str!("tools.wasm.digest") };

#[derive(Default)]
pub(in crate::sandbox) struct Shell {
    bash: OnceLock<Arc<Program>>,
    tools: OnceLock<Arc<Program>>,
}

/// `bash`, or one of the programs that come with it.
pub(crate) struct ShellProgram {
    sandbox: Arc<Sandbox>,
    program: Arc<Program>,
    name: String,
}

impl ShellProgram {
    pub async fn load(sandbox: &Arc<Sandbox>, provider: Provider, name: String) -> Result<Self> {
        Ok(Self { sandbox: sandbox.clone(), program: sandbox.shell_component(provider).await?, name })
    }
}

impl Engine for ShellProgram {
    fn run<'a>(&'a self, call: &'a Call, mut launch: Launch) -> BoxFuture<'a, Result<i32>> {
        launch.args.insert(0, self.name.clone());
        Box::pin(self.sandbox.run_command(&self.program, Guest::Engine { mounts: Vec::new() }, call, launch))
    }
}

impl Sandbox {
    /// The first time on a machine, this compiles them.
    pub(crate) async fn prepare_shell(self: &Arc<Self>) -> Result<()> {
        tokio::try_join!(self.shell_component(Provider::Bash), self.shell_component(Provider::Tools)).map(drop)
    }

    async fn shell_component(self: &Arc<Self>, provider: Provider) -> Result<Arc<Program>> {
        let (loaded, packed) =
            if provider == Provider::Bash { (&self.shell.bash, BASH) } else { (&self.shell.tools, TOOLS) };
        if let Some(program) = loaded.get() {
            return Ok(program.clone());
        }
        let digest = packed.digest.trim_end().parse().map_err(|_| damaged())?;
        let program = self.program(digest, move || packed.unpack()).await?;
        Ok(loaded.get_or_init(|| program).clone())
    }
}

impl Packed {
    fn unpack(&self) -> Result<Vec<u8>> {
        let mut wasm = Vec::new();
        flate2::read::GzDecoder::new(self.gzipped).read_to_end(&mut wasm).map_err(|_| damaged())?;
        Ok(wasm)
    }
}

fn damaged() -> Error {
    Error::failed(Cause::Engine, "the shell that is built into skillcell is damaged").hint("install skillcell again")
}

#[test]
fn each_digest_is_its_components() {
    for packed in [BASH, TOOLS] {
        assert_eq!(crate::Digest::of(packed.unpack().unwrap()).to_string(), packed.digest.trim_end());
    }
}
