//! A call's programs: the first, and those that it starts. They share its grant, its limits and its fate.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::{SetOnce, oneshot};

use crate::{
    Call, Cause, Error, Result,
    broker::files::{FileResult, Files},
    engine::{Channels, Engine, Launch},
    policy::GuestPath,
    tools::{Charge, Quantity, over_limit},
};

/// Above the number of any real process.
const FIRST_ID: u32 = 1 << 22;
const SIGKILL: u8 = 9;

/// What a program asks to have started.
pub(crate) struct Command {
    /// A path, or a name to look for along the search path.
    pub program: String,
    pub search_path: Option<String>,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    pub folder: String,
    pub channels: Channels,
}

impl Command {
    fn bytes(&self) -> u64 {
        let texts = self.args.iter().chain(self.env.iter().flat_map(|(name, value)| [name, value]));
        texts.map(|text| (size_of::<String>() + text.len()) as u64).sum()
    }
}

/// An engine, and the arguments that are left for it.
pub(crate) struct Loaded {
    pub engine: Box<dyn Engine>,
    pub args: Vec<String>,
}

/// What a call can run.
pub(crate) trait Programs: Send + Sync {
    /// As `execvp` finds it.
    fn load<'a>(
        &'a self,
        call: &'a Call,
        files: &'a mut Files,
        command: &'a Command,
    ) -> BoxFuture<'a, FileResult<Loaded>>;
}

pub(crate) struct Family {
    programs: Box<dyn Programs>,
    failure: SetOnce<Error>,
}

/// One running program's place in its family.
pub(crate) struct Process {
    pub id: u32,
    family: Arc<Family>,
    children: Vec<Child>,
    /// One for itself and each program above it but the first. A program has ended when none holds its own.
    lives: Vec<Arc<oneshot::Sender<()>>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Exited(u8),
    Signalled(u8),
}

#[derive(Clone)]
pub(crate) struct Child(Arc<ChildState>);

struct ChildState {
    id: u32,
    ending: SetOnce<Ending>,
    killer: Mutex<Option<oneshot::Sender<u8>>>,
}

impl Family {
    pub fn new(programs: impl Programs + 'static) -> Arc<Self> {
        Arc::new(Self { programs: Box::new(programs), failure: SetOnce::new() })
    }

    /// Run the first program. It ends at once if any of the others meets a limit.
    pub async fn run(self: Arc<Self>, call: &Call, engine: &dyn Engine, launch: Launch) -> Result<i32> {
        let first = Process { id: next_id(), family: self.clone(), children: Vec::new(), lives: Vec::new() };
        let ended = tokio::select! {
            biased;
            failure = self.failure.wait() => Err(failure.clone()),
            ended = engine.run(call, Launch { process: Some(first), ..launch }) => ended,
        };
        self.failure.get().cloned().map_or(ended, Err)
    }

    /// Only the first failure counts: the rest follow from it.
    fn fail(&self, error: Error) {
        let _ = self.failure.set(error);
    }
}

/// Scripts put it in the names of files, to keep out of the way of other runs.
fn next_id() -> u32 {
    static STARTED: AtomicU32 = AtomicU32::new(0);
    static BASE: OnceLock<u32> = OnceLock::new();
    let base = BASE.get_or_init(|| std::process::id().wrapping_mul(7919));
    FIRST_ID + base.wrapping_add(STARTED.fetch_add(1, Relaxed)) % (1 << 28)
}

impl Process {
    pub fn is_child(&self) -> bool {
        !self.lives.is_empty()
    }

    /// End the whole call.
    pub fn fail(&self, error: Error) {
        self.family.fail(error);
    }

    pub async fn start(&mut self, call: &Call, files: &mut Files, command: Command) -> FileResult<Child> {
        let most = call.grant().limits().depth;
        if self.lives.len() as u64 >= most {
            return Err(over_limit(Cause::Depth, &format!("{most} programs started one by another")).into());
        }
        let handle = Charge::of(call.meter(), Quantity::Handles, 1)?;
        let cwd = GuestPath::seen_from(&command.folder, ".")?.text;
        let Loaded { engine, args } = self.family.programs.load(call, files, &command).await?;
        let memory = Charge::of(call.meter(), Quantity::Memory, engine.bytes_in_host() + command.bytes())?;

        let ((life, gone), (killer, killed)) = (oneshot::channel(), oneshot::channel());
        let (id, family) = (next_id(), self.family.clone());
        let lives = self.lives.iter().cloned().chain([Arc::new(life)]).collect();
        let process = Self { id, family: family.clone(), children: Vec::new(), lives };
        let launch = Launch {
            streams: None,
            args,
            env: command.env,
            cwd: Some(cwd),
            channels: command.channels,
            unbuffered: false,
            files: Some(files.for_child()),
            process: Some(process),
        };
        let child = Child(Arc::new(ChildState { id, ending: SetOnce::new(), killer: Mutex::new(Some(killer)) }));
        let (call, state) = (call.clone(), child.0.clone());
        let mut running = Box::pin(async move {
            let ended = tokio::select! {
                biased;
                signal = killed => Ok(Ending::Signalled(signal.unwrap_or(SIGKILL))),
                code = engine.run(&call, launch) => code.map(|code| Ending::Exited(code as u8)),
            };
            // A cell on a thread of its own takes a moment to stop, and could write until then.
            let _ = gone.await;
            drop((handle, memory));
            match ended {
                Ok(ending) => _ = state.ending.set(ending),
                Err(error) => family.fail(error),
            }
        });
        // Most programs end within their first turn, which then takes no other thread.
        if futures::poll!(&mut running).is_pending() {
            tokio::spawn(running);
            self.children.retain(|child| child.ending().is_none());
            self.children.push(child.clone());
        }
        Ok(child)
    }

    pub fn has_children(&self) -> bool {
        !self.children.is_empty()
    }

    pub async fn wait_for_children(&self) {
        for child in &self.children {
            child.ended().await;
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        for child in &self.children {
            child.kill(SIGKILL);
        }
    }
}

impl Child {
    pub fn id(&self) -> u32 {
        self.0.id
    }

    /// None while it runs.
    pub fn ending(&self) -> Option<Ending> {
        self.0.ending.get().copied()
    }

    pub async fn ended(&self) {
        self.0.ending.wait().await;
    }

    pub fn kill(&self, signal: u8) {
        if let Some(killer) = self.0.killer.lock().take() {
            let _ = killer.send(signal);
        }
    }
}
