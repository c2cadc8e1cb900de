//! Keeping the host responsive. A cell gets one short slice on its caller's thread. If it needs more, or
//! waits, or grows large, it moves to a thread of its own, where it may block.

use std::{
    cell::Cell,
    pin::Pin,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    task::Poll,
    thread::{self, Thread},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{sync::Semaphore, time::timeout};
use wasmtime::Engine;

use crate::{Cause, Error, Result};

const TICK: Duration = Duration::from_micros(500);
/// The clock stops after this many ticks with no cell. Starting it for each call would cost a system call.
const IDLE_TICKS: u32 = 200;
/// For a turn. The cells that have them may be stuck in a system call.
const LONGEST_WAIT: Duration = Duration::from_millis(100);

thread_local! {
    static OWN_THREAD: Cell<bool> = const { Cell::new(false) };
    static GIVES_WAY: Cell<bool> = const { Cell::new(false) };
    static AFTER_ANSWER: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// Drives `cell` to its end. Dropping this future drops the cell.
pub(super) async fn run<T: Send + 'static>(mut cell: Pin<Box<dyn Future<Output = Result<T>> + Send>>) -> Result<T> {
    if let Poll::Ready(result) = futures::poll!(cell.as_mut()) {
        return result;
    }
    let (mut sender, receiver) = tokio::sync::oneshot::channel();
    let runtime = tokio::runtime::Handle::current();
    let drive = move || {
        OWN_THREAD.set(true);
        let ended = runtime.block_on(async {
            tokio::select! {
                biased;
                () = sender.closed() => None,
                result = in_turns(cell) => Some(result),
            }
        });
        ended.map(|result| sender.send(result));
        if let Some(work) = AFTER_ANSWER.take() {
            work();
        }
    };
    let no_thread = |error| Error::limit(Cause::Threads, format!("the host has no thread to spare: {error}"));
    thread::Builder::new().name("cell".into()).spawn(drive).map_err(no_thread)?;
    receiver.await.unwrap_or_else(|_| Err(Error::failed(Cause::Host, "the cell's thread ended without an answer")))
}

/// No more long-running cells run at once than there are cores. Otherwise one that holds the kernel's lock on the
/// address space waits for a core behind all the others, and every short call waits for that lock.
async fn in_turns<F: Future + Unpin>(mut cell: F) -> F::Output {
    static TURNS: LazyLock<Semaphore> =
        LazyLock::new(|| Semaphore::new(thread::available_parallelism().map_or(1, usize::from)));
    loop {
        let turn = if GIVES_WAY.get() { timeout(LONGEST_WAIT, TURNS.acquire()).await.ok() } else { None };
        if let Poll::Ready(result) = futures::poll!(&mut cell) {
            return result;
        }
        drop(turn);
        futures::pending!();
    }
}

async fn pause() {
    let mut yielded = false;
    std::future::poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

/// On a cell's own thread, its caller need not wait for this. On any other it is dropped at once, undone.
pub(super) fn after_answer(work: impl FnOnce() + 'static) {
    if OWN_THREAD.get() {
        AFTER_ANSWER.set(Some(Box::new(work)));
    }
}

pub(super) fn is_on_own_thread() -> bool {
    OWN_THREAD.get()
}

/// Return on a thread that may block.
pub(super) async fn leave_shared_thread() {
    if !OWN_THREAD.get() {
        pause().await;
    }
}

/// Return on a thread that lets short calls go first.
pub(super) async fn give_way() {
    pause().await;
    GIVES_WAY.set(true);
    crate::base::system::lower_priority_of_thread();
}

/// Advances the engines' epochs while any cell runs.
#[derive(Default)]
pub(super) struct Clock {
    engines: Mutex<Vec<Engine>>,
    running: AtomicUsize,
    used: AtomicBool,
    stopped: AtomicBool,
    thread: OnceLock<Option<Thread>>,
}

impl Clock {
    pub fn drive(&self, engine: &Engine) {
        self.engines.lock().push(engine.clone());
    }

    /// The clock runs for as long as the result is held.
    pub fn start(self: &Arc<Self>) -> Result<Running> {
        let spawn = || {
            let clock = Arc::downgrade(self);
            let tick = move || {
                let mut idle = 0;
                while let Some(stopped) = clock.upgrade().map(|clock| clock.tick(&mut idle)) {
                    if stopped { thread::park() } else { thread::sleep(TICK) }
                }
            };
            thread::Builder::new().name("epochs".into()).spawn(tick).ok().map(|handle| handle.thread().clone())
        };
        let thread = self
            .thread
            .get_or_init(spawn)
            .as_ref()
            .ok_or_else(|| Error::limit(Cause::Threads, "the host has no thread for its clock"))?;
        self.running.fetch_add(1, SeqCst);
        self.used.store(true, SeqCst);
        if self.stopped.load(SeqCst) {
            thread.unpark();
        }
        Ok(Running(self.clone()))
    }

    /// Whether to stop until the next cell.
    fn tick(&self, idle: &mut u32) -> bool {
        self.engines.lock().iter().for_each(Engine::increment_epoch);
        // Said before looking, so that a cell that starts now either is seen or sees this.
        self.stopped.store(*idle >= IDLE_TICKS, SeqCst);
        let busy = self.used.swap(false, SeqCst) || self.is_busy();
        let stop = !busy && *idle >= IDLE_TICKS;
        *idle = if busy { 0 } else { idle.saturating_add(1) };
        stop
    }

    pub fn is_busy(&self) -> bool {
        self.running.load(SeqCst) > 0
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        self.thread.get().into_iter().flatten().for_each(Thread::unpark);
    }
}

pub(super) struct Running(Arc<Clock>);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.running.fetch_sub(1, SeqCst);
    }
}
