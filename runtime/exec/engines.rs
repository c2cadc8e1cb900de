//! Loading the engine for a program, be it a call's first or one that another starts.

use std::{sync::Arc, task::Poll};

use futures::future::BoxFuture;
use rustix::io::Errno;
use tokio::sync::Mutex;

use crate::{
    Call, Cause, Digest, Error, Result, Snapshot,
    broker::files::{FileResult, Files},
    engine::{Command, Engine, Launch, Loaded, Programs, search},
    exec::runnable::{Kind, Runnable},
    native::NativeHost,
    policy::GuestPath,
    sandbox::{
        ComponentProgram, Sandbox,
        python::{Packages, PythonProgram},
        shell::ShellProgram,
    },
    terms::programs,
};

const USAGE_ERROR: i32 = 2;

/// The engines as one skill has them.
#[derive(Clone)]
pub(crate) struct Engines {
    pub sandbox: Arc<Sandbox>,
    pub native: Arc<NativeHost>,
    /// Calls with the same key have the same private home in a native cell.
    pub home_key: Digest,
    pub skill: Arc<Snapshot>,
    pub packages: Packages,
    /// Whether `python3 -c` and `-m` import from the working directory, as they do elsewhere. A model may have written
    /// what is there, so they do not in a call that may do more than a model's code.
    pub imports_from_cwd: bool,
    pub turn_to_compile: Arc<Mutex<()>>,
}

impl Engines {
    /// Loaded and compiled.
    pub(super) async fn load_runnable(&self, Runnable { kind, args }: Runnable, is_child: bool) -> Result<Loaded> {
        let engine: Box<dyn Engine> = match kind {
            Kind::Shell { provider, name } => Box::new(ShellProgram::load(&self.sandbox, provider, name).await?),
            Kind::Component(path) => Box::new(self.load_component(path).await?),
            Kind::Machine(program) => Box::new(Complaint(format!("{program}: the sandbox has no such program\n"))),
            Kind::Unsupported(message) => Box::new(Complaint(message)),
            Kind::Python { main, unbuffered } => {
                self.sandbox.python_interpreter().await?;
                let switches = [("PYTHONUNBUFFERED", unbuffered), ("SKILLCELL_CWD", is_child && self.imports_from_cwd)];
                let settings = switches.iter().filter(|(_, on)| *on).map(|(name, _)| (name.to_string(), "1".into()));
                let (sandbox, site) = (self.sandbox.clone(), self.packages.site()?);
                Box::new(PythonProgram { sandbox, main, site, settings: settings.collect() })
            }
        };
        Ok(Loaded { engine, args })
    }

    /// Compiling goes on when the program that asked is killed, so a call may have only one under way.
    async fn load_component(&self, path: String) -> Result<ComponentProgram> {
        let turn = self.turn_to_compile.clone().lock_owned().await;
        let (sandbox, skill) = (self.sandbox.clone(), self.skill.clone());
        let mut loading = Box::pin(async move {
            let _turn = turn;
            ComponentProgram::load(&sandbox, &skill, &path).await
        });
        match futures::poll!(&mut loading) {
            Poll::Ready(loaded) => loaded,
            Poll::Pending => {
                tokio::spawn(loading).await.map_err(|error| Error::failed(Cause::Engine, error.to_string()))?
            }
        }
    }
}

impl Programs for Engines {
    fn load<'a>(
        &'a self,
        call: &'a Call,
        files: &'a mut Files,
        command: &'a Command,
    ) -> BoxFuture<'a, FileResult<Loaded>> {
        Box::pin(async move { Ok(self.load_runnable(find(call, files, command)?, true).await?) })
    }
}

fn find(call: &Call, files: &mut Files, command: &Command) -> FileResult<Runnable> {
    let Command { program, args, folder, .. } = command;
    let missing = |program: &str| {
        search::note_missing(call, program);
        Errno::NOENT
    };
    let search_path = command.search_path.as_deref().unwrap_or(programs::SEARCH_PATH);
    let spelled = match program.contains('/') {
        true => program.clone(),
        false => search::find(files, program, search_path, folder).next().ok_or_else(|| missing(program))?,
    };
    let path = GuestPath::seen_from(folder, &spelled)?;
    if let Some(name) = programs::name_in_system_folder(&path.text) {
        return Ok(Runnable::built_in(name, args.clone()).ok_or_else(|| missing(name))?);
    }
    let head = search::head(files, &path)?;
    if head.starts_with(b"\0asm") {
        let bundled = path.text.strip_prefix("/skill/").ok_or(Errno::NOEXEC)?;
        return Ok(Runnable { kind: Kind::Component(bundled.into()), args: args.clone() });
    }
    if search::is_machine_code(&head) {
        search::note_missing(call, program);
        return Err(Errno::NOEXEC.into());
    }
    Ok(Runnable::script(&spelled, &head, args).map_err(|interpreter| missing(&interpreter))?)
}

/// A program that only says what is wrong with its arguments.
struct Complaint(String);

impl Engine for Complaint {
    fn run<'a>(&'a self, call: &'a Call, launch: Launch) -> BoxFuture<'a, Result<i32>> {
        Box::pin(async move {
            if let Some(errors) = launch.channels.get(2) {
                errors.tell(call, crate::text::shorten(&self.0, 500).to_string()).await;
            }
            Ok(USAGE_ERROR)
        })
    }
}
