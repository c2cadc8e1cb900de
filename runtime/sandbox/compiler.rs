//! Compiling a component. wasmtime bounds neither the time nor the memory that takes, so it is done in a child process.

use std::{
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{ExitCode, Stdio},
    time::Duration,
};

use rustix::process::{Resource, Rlimit, setrlimit};
use tokio::io::AsyncWriteExt;

use crate::{
    Cause, Error, Remedy, Result,
    base::{system, text},
    sandbox::engine,
};

const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_MEMORY: u64 = 4 << 30;

/// The argument that makes a program the compiler.
const ARGUMENT: &str = "--skillcell-compile";

/// Set for a child that is to become the compiler before its `main` starts.
const BEFORE_MAIN: &str = "SKILLCELL_COMPILE_BEFORE_MAIN";

/// An embedder that names no compiler gets its own executable for one, which must not go on to its `main`.
#[used]
#[allow(unsafe_code, reason = "a constructor is placed by its section's name")]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn before_main() {
        if std::env::var_os(BEFORE_MAIN).is_some() {
            std::process::exit(compile_standard_input().into());
        }
    }
    before_main
};

/// Act as the compiler if this process was started as one, and give the code to exit with.
///
/// A program that is passed to [`HostBuilder::compiler`](crate::HostBuilder::compiler) calls this first thing in `main`.
pub fn serve_as_compiler() -> Option<ExitCode> {
    std::env::args_os().nth(1).filter(|argument| argument == ARGUMENT).map(|_| compile_standard_input().into())
}

fn compile_standard_input() -> u8 {
    let compile = || -> std::result::Result<(), Box<dyn std::error::Error>> {
        // The time limit ends a compiler whose parent was killed.
        let seconds = MAX_TIME.as_secs() * std::thread::available_parallelism().map_or(1, usize::from) as u64 + 1;
        for (resource, most) in [(Resource::Data, MAX_MEMORY), (Resource::Core, 0), (Resource::Cpu, seconds)] {
            let most = Some(rustix::process::getrlimit(resource).current.unwrap_or(most).min(most));
            setrlimit(resource, Rlimit { current: most, maximum: most })?;
        }
        let mut wasm = Vec::new();
        std::io::stdin().read_to_end(&mut wasm)?;
        let (mut out, compiled) = (std::io::stdout(), in_process(&wasm)?);
        out.write_all(&compiled)?;
        Ok(out.flush()?)
    };
    let Err(error) = compile() else { return 0 };
    let _ = write!(std::io::stderr(), "{error}");
    1
}

/// With no `program`, this process's own executable is the compiler.
pub(super) async fn compile(wasm: Vec<u8>, program: Option<&Path>) -> Result<Vec<u8>> {
    check_kind(&wasm)?;
    let mut command = tokio::process::Command::new(program.map_or_else(own_executable, |program| Ok(program.into()))?);
    command.arg(ARGUMENT).env_clear().envs(program.is_none().then_some((BEFORE_MAIN, "1")));
    tokio::time::timeout(MAX_TIME, in_child(&wasm, command)).await.unwrap_or_else(|_| Err(too_costly()))
}

/// Where skillcell is a part of a shared library, the executable does not have the constructor.
fn own_executable() -> Result<PathBuf> {
    let unusable = || {
        Error::failed(
            Cause::Compile,
            "skillcell is not a part of this process's executable, so that cannot compile for it",
        )
        .hint("name the `skillcell` binary with `HostBuilder::compiler`")
    };
    system::own_executable().ok().filter(|_| system::is_in_executable(CONSTRUCTOR as usize)).ok_or_else(unusable)
}

fn check_kind(wasm: &[u8]) -> Result<()> {
    let error = |message| Err(Error::invalid(Cause::Component, message));
    match wasm {
        _ if wasmparser::Parser::is_component(wasm) => Ok(()),
        _ if wasmparser::Parser::is_core_wasm(wasm) => error("it is a core module, not a component"),
        _ if wasm.starts_with(b"version https://git-lfs") => {
            return error("it is a Git LFS pointer; fetch the file with `git lfs pull`");
        }
        _ => error("it is not a WebAssembly component"),
    }
    .map_err(|error| error.remedy(Remedy::Build, |how| format!("build it for `wasm32-wasip2`, as {how} does")))
}

fn in_process(wasm: &[u8]) -> Result<Vec<u8>> {
    engine::on_demand()
        .and_then(|engine| engine.precompile_component(wasm))
        .map_err(|error| does_not_compile(&format!("{error:#}")))
}

async fn in_child(wasm: &[u8], mut command: tokio::process::Command) -> Result<Vec<u8>> {
    let program = command.as_std().get_program().display().to_string();
    let failed = |error| Error::failed(Cause::Compile, format!("cannot run the compiler {program}: {error}"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = command.spawn().map_err(failed)?;
    if let Some(mut input) = child.stdin.take() {
        // If it ends early, its status says why.
        let _ = input.write_all(wasm).await;
    }
    let output = child.wait_with_output().await.map_err(failed)?;
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(_) => Err(Error::invalid(Cause::Component, String::from_utf8_lossy(&output.stderr)).needs_rebuild()),
        None => Err(too_costly()),
    }
}

fn does_not_compile(why: &str) -> Error {
    Error::invalid(Cause::Component, format!("it does not compile: {}", text::shorten(&text::one_line(why), 500)))
        .needs_rebuild()
}

fn too_costly() -> Error {
    Error::limit(Cause::Compile, "compiling it went past the limit of 60 s or 4 GiB")
        .hint("build it with optimisation, and without what it does not use")
}
