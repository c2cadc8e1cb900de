//! A pipe between two of a call's programs.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bytes::{Bytes, BytesMut};
use parking_lot::Mutex;
use rustix::io::Errno;
use tokio::sync::Notify;

use crate::{
    Call, Result,
    broker::files::FileResult,
    engine::{
        Channel,
        channel::{overran, to_take},
    },
    tools::{Charge, Quantity},
};

/// A writer waits while this much is unread, as on Linux.
pub(super) const PIPE_BYTES: usize = 64 << 10;

struct Pipe {
    state: Mutex<State>,
    changed: Notify,
    number: u64,
    _handle: Charge,
}

struct State {
    unread: BytesMut,
    has_reader: bool,
    has_writer: bool,
    /// For the most that has been unread at once.
    memory: Charge,
    most_unread: usize,
}

pub(crate) struct Reader(Arc<Pipe>);

pub(crate) struct Writer(Arc<Pipe>);

/// The end to read, and the end to write.
pub(crate) fn pipe(call: &Call) -> Result<(Channel, Channel)> {
    static MADE: AtomicU64 = AtomicU64::new(1 << 32);
    let _handle = Charge::of(call.meter(), Quantity::Handles, 1)?;
    let memory = Charge::new(call.meter(), Quantity::Memory);
    let state = State { unread: BytesMut::new(), has_reader: true, has_writer: true, memory, most_unread: 0 };
    let pipe = Arc::new(Pipe {
        state: Mutex::new(state),
        changed: Notify::new(),
        number: MADE.fetch_add(1, Relaxed),
        _handle,
    });
    Ok((Channel::Reader(Reader(pipe.clone()).into()), Channel::Writer(Writer(pipe).into())))
}

impl Pipe {
    async fn wait_until(&self, holds: impl Fn(&State) -> bool) {
        loop {
            let changed = self.changed.notified();
            if holds(&self.state.lock()) {
                return;
            }
            changed.await;
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let outcome = change(&mut self.state.lock());
        self.changed.notify_waiters();
        outcome
    }
}

impl State {
    fn can_be_read(&self) -> bool {
        !self.unread.is_empty() || !self.has_writer
    }

    /// A write that is let in goes in whole, so the lines of two writers do not mix.
    fn can_be_written(&self) -> bool {
        self.unread.len() < PIPE_BYTES || !self.has_reader
    }
}

impl Reader {
    pub(super) fn read(&self, most: usize, until: Option<u8>) -> Option<Bytes> {
        let mut state = self.0.state.lock();
        if !state.can_be_read() {
            return None;
        }
        let (was_full, count) = (!state.can_be_written(), to_take(&state.unread, most, until));
        let bytes = state.unread.split_to(count).freeze();
        if was_full && state.can_be_written() {
            drop(state);
            self.0.changed.notify_waiters();
        }
        Some(bytes)
    }

    pub(super) async fn readable(&self) {
        self.0.wait_until(State::can_be_read).await;
    }

    /// What a program takes for its inode.
    pub(super) fn number(&self) -> u64 {
        self.0.number
    }
}

impl Writer {
    pub(super) fn room(&self) -> FileResult<usize> {
        let state = self.0.state.lock();
        match state.can_be_written() {
            true if !state.has_reader => Err(Errno::PIPE.into()),
            true => Ok(PIPE_BYTES),
            false => Ok(0),
        }
    }

    pub(super) fn write(&self, call: &Call, bytes: &[u8]) -> FileResult<()> {
        if bytes.len() > PIPE_BYTES {
            return Err(overran(call).into());
        }
        self.0.change(|state| {
            if !state.has_reader {
                return Err(Errno::PIPE.into());
            }
            let unread = state.unread.len() + bytes.len();
            if unread > state.most_unread {
                state.memory.grow((unread - state.most_unread) as u64)?;
                state.most_unread = unread;
            }
            state.unread.extend_from_slice(bytes);
            Ok(())
        })
    }

    pub(super) async fn writable(&self) {
        self.0.wait_until(State::can_be_written).await;
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.0.change(|state| state.has_reader = false);
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.0.change(|state| state.has_writer = false);
    }
}
