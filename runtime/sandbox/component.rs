//! The things that are done with a skill's component: call a tool, ask what tools it has, run it as a command.

use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
use serde_json::Value;

use crate::{
    Call, Cause, Digest, Error, Result, Snapshot,
    broker::http,
    engine::{self, Channels, Engine, Launch, Output, Stream},
    sandbox::{
        Export, Sandbox,
        cell::{Ended, Guest},
        failure,
        guest_host::GuestError,
        program::Program,
    },
    tools::{Backend, Input, Quantity},
};

pub(crate) struct ComponentTool {
    sandbox: Arc<Sandbox>,
    skill: Arc<Snapshot>,
    name: Arc<str>,
    program: OnceLock<Arc<Program>>,
}

impl ComponentTool {
    pub fn new(sandbox: &Arc<Sandbox>, skill: &Arc<Snapshot>, name: &str) -> Self {
        Self { sandbox: sandbox.clone(), skill: skill.clone(), name: name.into(), program: OnceLock::new() }
    }

    async fn program(&self) -> Result<&Program> {
        if let Some(program) = self.program.get() {
            return Ok(program);
        }
        let program =
            Box::pin(self.sandbox.bundled_program(&self.skill, self.skill.interface().component(), Export::Call))
                .await?;
        Ok(self.program.get_or_init(|| program))
    }
}

impl Backend for ComponentTool {
    fn prepare(&self) -> Option<BoxFuture<'_, Result<()>>> {
        self.program.get().is_none().then(|| Box::pin(async { self.program().await.map(drop) }) as _)
    }

    fn run<'a>(&'a self, call: &'a Call, input: Input) -> BoxFuture<'a, Result<Value>> {
        Box::pin(async move {
            let printed = Printed { call, output: Output::default() };
            let launch =
                Launch { channels: Channels::standard(engine::Input::default(), &printed.output), ..Launch::default() };
            let ended = self
                .sandbox
                .invoke(
                    self.program().await?,
                    Export::Call,
                    Guest::Skills,
                    call,
                    launch,
                    (self.name.clone(), input.json),
                )
                .await;
            let (result,): (Result<String, GuestError>,) =
                returned(call, ended).map_err(|error| redacted(call, error))?;
            let json = result.map_err(|error| redacted(call, failure::from_guest(call, error)))?;
            call.spend(Quantity::Output, json.len() as u64)?;
            call.parse_json(json).await?.map_err(|error| {
                Error::failed(Cause::Output, format!("the result of `{}` is not JSON: {error}", call.name()))
            })
        })
    }
}

/// Puts what a tool printed into the logs, however the call ends.
struct Printed<'a> {
    call: &'a Call,
    output: Output,
}

impl Drop for Printed<'_> {
    fn drop(&mut self) {
        for (level, stream) in [("stdout", Stream::Stdout), ("stderr", Stream::Stderr)] {
            let bytes = self.output.take(stream);
            if !bytes.is_empty() {
                self.call.note(level, http::redact(self.call, String::from_utf8_lossy(&bytes).trim_end().into()));
            }
        }
    }
}

fn redacted(call: &Call, mut error: Error) -> Error {
    error.message = http::redact(call, error.message);
    error
}

fn returned<R>(call: &Call, ended: Result<Ended<R>>) -> Result<R> {
    match ended? {
        Ended::Returned(results) => Ok(results),
        Ended::Exited(code) => Err(failure::from_guest(
            call,
            GuestError::Failed(format!("`{}` exited with code {code} and gave no result", call.name())),
        )),
    }
}

/// The JSON of a component's `describe` export.
pub(crate) async fn describe(
    sandbox: &Arc<Sandbox>,
    wasm: Vec<u8>,
) -> Result<impl AsyncFnOnce(&Call) -> Result<String> + use<>> {
    let (sandbox, program) = (sandbox.clone(), sandbox.program(Digest::of(&wasm), || Ok(wasm)).await?);
    Ok(async move |call: &Call| {
        let ended = sandbox.invoke(&program, Export::Describe, Guest::Skills, call, Launch::unheard(), ()).await;
        returned(call, ended).map(|(json,)| json)
    })
}

/// A `wasi:cli/run` component of a bundle.
pub(crate) struct ComponentProgram {
    sandbox: Arc<Sandbox>,
    program: Arc<Program>,
    name: String,
}

impl ComponentProgram {
    pub async fn load(sandbox: &Arc<Sandbox>, skill: &Arc<Snapshot>, path: &str) -> Result<Self> {
        let program = sandbox.bundled_program(skill, path, Export::Run).await?;
        Ok(Self { sandbox: sandbox.clone(), program, name: format!("/skill/{path}") })
    }
}

impl Engine for ComponentProgram {
    fn run<'a>(&'a self, call: &'a Call, mut launch: Launch) -> BoxFuture<'a, Result<i32>> {
        launch.args.insert(0, self.name.clone());
        Box::pin(self.sandbox.run_command(&self.program, Guest::Skills, call, launch))
    }

    /// It may have next to no memory of its own, and fill its handles with HTTP headers.
    fn bytes_in_host(&self) -> u64 {
        32 << 20
    }
}

impl Sandbox {
    /// Run a `wasi:cli/run` component, and give its exit code.
    pub(super) async fn run_command(
        self: &Arc<Self>,
        program: &Program,
        guest: Guest,
        call: &Call,
        launch: Launch,
    ) -> Result<i32> {
        Ok(match self.invoke(program, Export::Run, guest, call, launch, ()).await? {
            Ended::<(Result<(), ()>,)>::Returned((result,)) => result.is_err().into(),
            Ended::Exited(code) => code,
        })
    }
}
