//! A server with a `grant`, in a native cell that lasts from call to call.

use std::{
    os::fd::OwnedFd,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::task::JoinHandle;

use crate::{
    Allow, Call, Error, Result,
    base::disk,
    engine::{Engine, Launch},
    native::NativeProgram,
    upstream::variables::Filled,
};

const SCRIPTS: [&str; 8] = ["js", "mjs", "cjs", "ts", "py", "sh", "rb", "jar"];

/// What the host needs to know to make a server's cell.
pub(crate) struct WantedCell<'a> {
    pub server: &'a str,
    pub grant: Allow,
    /// The folder of its program, if its command is a path.
    pub programs: Option<PathBuf>,
}

/// It gives the call that the cell is, and the machine's programs under that call's grant.
pub(crate) type CellMaker = Box<dyn Fn(WantedCell<'_>) -> Result<(Call, NativeProgram)> + Send + Sync>;

/// It is stopped when dropped.
pub(super) struct RunningCell {
    pub call: Call,
    pub task: JoinHandle<()>,
    failure: Arc<Mutex<Option<Error>>>,
}

impl RunningCell {
    pub fn start(make: &CellMaker, server: &str, grant: &Allow, entry: &Filled, streams: [OwnedFd; 3]) -> Result<Self> {
        let cwd = disk::resolve(&disk::absolute(entry.cwd.as_deref().unwrap_or(".").as_ref())?);
        let (mut args, mut wanted) = (entry.words.clone(), WantedCell { server, grant: grant.clone(), programs: None });
        if args[0].contains('/') {
            let program = cwd.join(&args[0]);
            // A virtual environment's Python knows itself by the link to it.
            let folder = disk::resolve(program.parent().unwrap_or(&cwd));
            if !folder.join("../pyvenv.cfg").exists() {
                args[0] = wanted.let_it_read(&program);
            }
            wanted.programs = Some(folder);
        }
        let first = args.iter_mut().skip(1).find(|word| !word.starts_with('-'));
        if let Some(script) =
            first.filter(|word| SCRIPTS.iter().any(|end| Path::new(word).extension() == Some(end.as_ref())))
        {
            *script = wanted.let_it_read(&cwd.join(&script));
        }
        let (call, program) = make(wanted)?;
        let output = streams[1].try_clone();
        let (env, cwd) = (entry.env.clone().into_iter().collect(), Some(cwd.to_string_lossy().into()));
        let launch = Launch { args, env, cwd, streams: Some(streams), ..Launch::default() };
        let (running, failure) = (call.clone(), Arc::<Mutex<Option<Error>>>::default());
        let failed = failure.clone();
        let task = tokio::spawn(async move {
            let _open_until_the_cause_is_known = output;
            *failed.lock() = program.run(&running, launch).await.err();
        });
        Ok(Self { call, task, failure })
    }

    /// What stopped it, and what it was refused since its last answer.
    pub fn fate(&self) -> Vec<String> {
        let refusal = |denial: &crate::Denial| format!("{} ({})", denial.message, denial.hint);
        let refusals: Vec<_> = self.call.record(|outcome| outcome.denials.iter().rev().take(3).map(refusal).collect());
        self.failure.lock().iter().map(Error::with_hint).chain(refusals).collect()
    }

    pub async fn ended(&mut self) {
        if !self.task.is_finished() {
            let _ = (&mut self.task).await;
        }
    }
}

impl Drop for RunningCell {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl WantedCell<'_> {
    /// One of the server's own files, with the packages that it lies among. It gives the path with no link in it.
    fn let_it_read(&mut self, file: &Path) -> String {
        let file = disk::resolve(file);
        if file.is_file() {
            let packages = file.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
            self.grant.read.push(packages.unwrap_or(&file).into());
        }
        file.to_string_lossy().into()
    }
}
