use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use wasmtime::component::{ComponentType, Lower};

use crate::{
    Call, Cause, Digest, Error, Remedy, Result,
    base::disk,
    broker::files::Mount,
    engine::{Engine, Launch},
    sandbox::{
        Export, Sandbox,
        cell::{Ended, Guest},
        program::Program,
        python::{Installation, bytecode::Known},
    },
};

/// Where a cell sees the skill's pinned packages.
pub(super) const SITE: &str = "/python/site";

/// What Python runs as `__main__`.
#[derive(Clone, Debug, PartialEq, ComponentType, Lower)]
#[component(variant)]
pub(crate) enum PythonMain {
    /// By its path in the cell, which may be relative.
    #[component(name = "file")]
    File(String),
    #[component(name = "module")]
    Module(String),
    #[component(name = "code")]
    Code(String),
    #[component(name = "standard-input")]
    StandardInput,
}

pub(crate) struct PythonProgram {
    pub sandbox: Arc<Sandbox>,
    pub main: PythonMain,
    /// The folder of the skill's pinned packages.
    pub site: Option<PathBuf>,
    /// Variables that say what `python3`'s flags would.
    pub settings: Vec<(String, String)>,
}

impl Engine for PythonProgram {
    fn run<'a>(&'a self, call: &'a Call, mut launch: Launch) -> BoxFuture<'a, Result<i32>> {
        Box::pin(async move {
            let interpreter = self.sandbox.python_interpreter().await?;
            let mut mounts = vec![interpreter.library.clone()];
            if let Some(site) = &self.site {
                mounts.push(mount(SITE, site));
                launch.env.push(("SKILLCELL_SITE".into(), SITE.into()));
            }
            launch.env.extend(self.settings.iter().cloned());
            launch.env.extend(launch.unbuffered.then(|| ("PYTHONUNBUFFERED".into(), "1".into())));
            let name = match &self.main {
                PythonMain::File(path) => path,
                PythonMain::Module(_) => "-m",
                PythonMain::Code(_) => "-c",
                PythonMain::StandardInput => "-",
            };
            launch.args.insert(0, name.into());
            let (program, guest) = (&interpreter.program, Guest::Engine { mounts });
            let ended = self.sandbox.invoke(program, Export::RunPython, guest, call, launch, (self.main.clone(),));
            Ok(match ended.await? {
                Ended::<(u8,)>::Returned((code,)) => code.into(),
                Ended::Exited(code) => code,
            })
        })
    }
}

#[derive(Default)]
pub(in crate::sandbox) struct Python {
    interpreter: OnceLock<Interpreter>,
    pub(super) bytecode: Mutex<Known>,
}

pub(crate) struct Interpreter {
    pub(super) program: Arc<Program>,
    pub(super) digest: Digest,
    pub(super) library: Mount,
}

impl Sandbox {
    pub(crate) async fn python_interpreter(self: &Arc<Self>) -> Result<&Interpreter> {
        if let Some(interpreter) = self.python.interpreter.get() {
            return Ok(interpreter);
        }
        let installation = Installation::within(&self.config.store);
        let (digest, path) = (installation.digest()?, installation.0.join(Installation::COMPONENT));
        let read = move || {
            let wasm = std::fs::read(&path).map_err(|error| Error::unreadable(&path, error))?;
            let changed = || {
                Error::failed(Cause::NoPython, "the Python engine has changed since it was built")
                    .remedy(Remedy::SetUpPython { again: true }, |how| format!("run {how}"))
            };
            if Digest::of(&wasm) == digest { Ok(wasm) } else { Err(changed()) }
        };
        let (program, library) = (self.program(digest, read).await?, mount("/python/lib", &installation.0.join("lib")));
        Ok(self.python.interpreter.get_or_init(|| Interpreter { program, digest, library }))
    }
}

fn mount(in_cell: &str, folder: &Path) -> Mount {
    Mount { in_cell: in_cell.into(), on_disk: disk::resolve(folder).to_string_lossy().into() }
}
