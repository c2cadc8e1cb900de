//! A program's standard input. The host's own is read on a thread, since no deadline interrupts a pipe.

use std::{
    io::{self, Read},
    sync::Arc,
};

use bytes::Bytes;
use tokio::sync::{Mutex, mpsc};

use crate::{Call, Error, Result, engine::channel::to_take, tools::gate};

const CHUNK: usize = 64 << 10;

/// A program's standard input.
pub enum ExecInput {
    Bytes(Vec<u8>),
    /// Read only as far as the program asks.
    Stream(Box<dyn Read + Send>),
}

impl Default for ExecInput {
    fn default() -> Self {
        Self::Bytes(Vec::new())
    }
}

/// By default, it is empty.
#[derive(Clone, Default)]
pub(crate) struct Input {
    /// None if there is none, as when it is `/dev/null`.
    state: Option<Arc<Mutex<State>>>,
    /// As a terminal is.
    is_device: bool,
}

#[derive(Default)]
struct State {
    ready: Bytes,
    /// Of a stream, the bytes that have arrived.
    total: usize,
    unstarted: Option<Box<dyn Read + Send>>,
    coming: Option<mpsc::Receiver<io::Result<Bytes>>>,
    failure: Option<io::Error>,
}

impl From<ExecInput> for Input {
    fn from(input: ExecInput) -> Self {
        let state = match input {
            ExecInput::Bytes(bytes) if bytes.is_empty() => return Self::default(),
            ExecInput::Bytes(bytes) => State { ready: bytes.into(), ..State::default() },
            ExecInput::Stream(reader) => State { unstarted: Some(reader), ..State::default() },
        };
        Self { state: Some(Arc::new(Mutex::new(state))), is_device: false }
    }
}

impl Input {
    pub fn marked_as_device(self, is_device: bool) -> Self {
        Self { is_device, ..self }
    }

    /// Nothing has been piped in, so a program such as `rg` looks to its folder.
    pub(super) fn is_device(&self) -> bool {
        self.state.is_none() || self.is_device
    }

    /// There is none, as when it is `/dev/null`.
    pub fn is_empty(&self) -> bool {
        self.state.is_none()
    }

    /// Wait until there is something to read, or the end.
    pub async fn ready(&self) {
        let Some(state) = &self.state else { return };
        let mut state = state.lock().await;
        if let Some(coming) = state.awaited() {
            let next = coming.recv().await;
            state.arrived(next);
        }
    }

    /// None if nothing has come yet, and no bytes at the end.
    pub(super) fn read(&self, call: &Call, most: usize, until: Option<u8>) -> Result<Option<Bytes>> {
        let Some(state) = &self.state else { return Ok(Some(Bytes::new())) };
        let Ok(mut state) = state.try_lock() else { return Ok(None) };
        match state.awaited().map(mpsc::Receiver::try_recv) {
            Some(Err(mpsc::error::TryRecvError::Empty)) => return Ok(None),
            Some(next) => state.arrived(next.ok()),
            None => {}
        }
        // Taken for the end, it would let the program answer from a part of its input.
        if let Some(error) = state.failure.take() {
            return Err(Error::unreadable("standard input".as_ref(), error));
        }
        gate::check_size(state.total, call.grant().limits().input)?;
        let count = to_take(&state.ready, most, until);
        Ok(Some(state.ready.split_to(count)))
    }
}

impl State {
    /// Where the next bytes come from, if none are ready.
    fn awaited(&mut self) -> Option<&mut mpsc::Receiver<io::Result<Bytes>>> {
        if let Some(reader) = self.unstarted.take() {
            match start_reading(reader) {
                Ok(coming) => self.coming = Some(coming),
                Err(error) => self.failure = Some(error),
            }
        }
        self.coming.as_mut().filter(|_| self.ready.is_empty())
    }

    fn arrived(&mut self, next: Option<io::Result<Bytes>>) {
        match next {
            Some(Ok(bytes)) => {
                self.total += bytes.len();
                self.ready = bytes;
            }
            Some(Err(error)) => self.failure = Some(error),
            None => self.coming = None,
        }
    }
}

fn start_reading(mut reader: Box<dyn Read + Send>) -> io::Result<mpsc::Receiver<io::Result<Bytes>>> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::Builder::new().name("cell input".into()).spawn(move || {
        let mut buffer = vec![0; CHUNK];
        loop {
            let next = match reader.read(&mut buffer) {
                Ok(0) => return,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                read => read.map(|count| Bytes::copy_from_slice(&buffer[..count])),
            };
            let failed = next.is_err();
            if sender.blocking_send(next).is_err() || failed {
                return;
            }
        }
    })?;
    Ok(receiver)
}
