//! Running futures on a cell's one thread. When none can go on, the host waits for what they are parked on.

use std::{
    cell::RefCell,
    future::poll_fn,
    pin::pin,
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
    time::{Duration, Instant},
};

use crate::host;

/// The references are weak, so that a future that has been dropped keeps no pipe open.
pub(crate) enum Awaited {
    Readable(Weak<host::Channel>),
    Writable(Weak<host::Channel>),
    Ended(Weak<host::Child>),
    Time(Instant),
}

thread_local! {
    static PARKED: RefCell<Vec<(Awaited, Waker)>> = const { RefCell::new(Vec::new()) };
}

/// Return once this may have happened. The caller checks whether it has.
pub(crate) async fn park(awaited: Awaited) {
    let mut awaited = Some(awaited);
    poll_fn(|context| match awaited.take() {
        Some(awaited) => {
            PARKED.with_borrow_mut(|parked| parked.push((awaited, context.waker().clone())));
            Poll::Pending
        }
        None => Poll::Ready(()),
    })
    .await;
}

pub async fn sleep(duration: Duration) {
    let Some(end) = Instant::now().checked_add(duration) else { return std::future::pending().await };
    while Instant::now() < end {
        park(Awaited::Time(end)).await;
    }
}

/// None if the time ran out first.
pub async fn timeout<F: Future>(duration: Duration, future: F) -> Option<F::Output> {
    let (mut future, mut alarm) = (pin!(future), pin!(sleep(duration)));
    poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => alarm.as_mut().poll(context).map(|()| None),
    })
    .await
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

/// It may be called from within a future, which then holds up all the others.
pub fn block_on<F: Future>(future: F) -> F::Output {
    let woken = Arc::new(Woken::default());
    let waker = Waker::from(woken.clone());
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        let (awaited, wakers): (Vec<_>, Vec<_>) = PARKED.take().into_iter().unzip();
        if !woken.0.load(Relaxed) {
            wait_for_any(&awaited);
        }
        wakers.into_iter().for_each(Waker::wake);
        woken.0.store(false, Relaxed);
    }
}

fn wait_for_any(awaited: &[Awaited]) {
    let (mut readers, mut writers, mut children, mut times) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for each in awaited {
        match each {
            Awaited::Readable(channel) => readers.extend(channel.upgrade()),
            Awaited::Writable(channel) => writers.extend(channel.upgrade()),
            Awaited::Ended(child) => children.extend(child.upgrade()),
            Awaited::Time(end) => times.push(end.saturating_duration_since(Instant::now())),
        }
    }
    let mut events = Vec::new();
    events.extend(readers.iter().map(|channel| host::Event::Readable(channel)));
    events.extend(writers.iter().map(|channel| host::Event::Writable(channel)));
    events.extend(children.iter().map(|child| host::Event::Ended(child)));
    host::wait(&events, times.iter().min().map(|time| time.as_nanos().try_into().unwrap_or(u64::MAX)));
}
