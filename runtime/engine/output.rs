//! A program's two output streams. The host's own are written on a thread, since no deadline interrupts a pipe.

use std::{
    io::{self, Write},
    sync::{Arc, mpsc},
};

use bytes::Bytes;
use parking_lot::Mutex;
use rustix::io::Errno;
use tokio::sync::Notify;

use crate::{Call, Error, Result, broker::files::FileResult, engine::channel::overran, tools::Quantity};

const CHUNK: usize = 64 << 10;
/// A program waits while this many bytes of its output are still unwritten.
const BACKLOG: usize = 256 << 10;
/// Each of a call's programs may have been told of room at the same time.
const MAX_BACKLOG: usize = BACKLOG + 64 * CHUNK;

const LAST_ERRORS: usize = 2000;

/// Where a program's output goes.
#[derive(Default)]
pub enum ExecOutput {
    /// Into the outcome, up to the output limit.
    #[default]
    Capture,
    /// To these writers as it comes, for as long as the call's time lasts.
    Stream { stdout: Box<dyn Write + Send>, stderr: Box<dyn Write + Send> },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// By default, it captures.
#[derive(Clone, Default)]
pub(crate) struct Output {
    pipes: Arc<Pipes>,
}

#[derive(Default)]
struct Pipes {
    state: Mutex<State>,
    /// Some of the backlog has been written.
    written: Notify,
}

/// Each pair is of standard output and standard error.
#[derive(Default)]
struct State {
    captured: [Vec<u8>; 2],
    last_errors: Vec<u8>,
    streaming: bool,
    unstarted: Option<[Box<dyn Write + Send>; 2]>,
    queue: Option<mpsc::Sender<(Stream, Bytes)>>,
    backlog: usize,
    failures: [Option<io::Error>; 2],
    /// Standard output is captured for a file, and counts as written.
    for_file: bool,
}

impl Output {
    pub fn new(output: ExecOutput, stdout_is_for_file: bool) -> Self {
        let writers = match output {
            ExecOutput::Capture => None,
            ExecOutput::Stream { stdout, stderr } => Some([stdout, stderr]),
        };
        let state = State {
            streaming: writers.is_some(),
            unstarted: writers,
            for_file: stdout_is_for_file,
            ..State::default()
        };
        Self { pipes: Arc::new(Pipes { state: Mutex::new(state), written: Notify::new() }) }
    }

    /// How many bytes the next write may have. After any failure, it is as if the reader had gone.
    pub(super) fn room(&self, stream: Stream) -> FileResult<usize> {
        let state = self.pipes.state.lock();
        match state.failures[stream as usize] {
            Some(_) => Err(Errno::PIPE.into()),
            None => Ok(if state.backlog > BACKLOG { 0 } else { CHUNK }),
        }
    }

    pub async fn wait_for_room(&self) {
        self.wait_for_backlog(BACKLOG).await;
    }

    pub(super) fn write(&self, call: &Call, stream: Stream, bytes: Bytes) -> FileResult<()> {
        let mut state = self.pipes.state.lock();
        let for_file = state.for_file && stream == Stream::Stdout;
        if stream == Stream::Stderr {
            state.last_errors.extend_from_slice(&bytes[bytes.len().saturating_sub(LAST_ERRORS)..]);
            let excess = state.last_errors.len().saturating_sub(LAST_ERRORS);
            state.last_errors.drain(..excess);
        }
        if !state.streaming || for_file {
            let quantity = if for_file { Quantity::Written } else { Quantity::Output };
            call.spend(quantity, bytes.len() as u64)?;
            state.captured[stream as usize].extend_from_slice(&bytes);
            return Ok(());
        }
        if state.backlog > MAX_BACKLOG || bytes.len() > CHUNK {
            return Err(overran(call).into());
        }
        if let Some(writers) = state.unstarted.take() {
            let started = self.start_writing(writers);
            state.queue = Some(started.map_err(|error| Error::unwritable("its output".as_ref(), error))?);
        }
        let count = bytes.len();
        if count > 0 {
            state.queue.as_ref().and_then(|queue| queue.send((stream, bytes)).ok()).ok_or(Errno::PIPE)?;
        }
        state.backlog += count;
        Ok(())
    }

    /// Wait until all that was streamed has been written. A reader that has gone is no failure.
    pub async fn drain(&self) -> Result<()> {
        self.wait_for_backlog(0).await;
        let mut state = self.pipes.state.lock();
        for (name, failure) in ["standard output", "standard error"].into_iter().zip(&mut state.failures) {
            if let Some(error) = failure.take_if(|error| error.kind() != io::ErrorKind::BrokenPipe) {
                return Err(Error::unwritable(name.as_ref(), error));
            }
        }
        Ok(())
    }

    pub fn take(&self, stream: Stream) -> Vec<u8> {
        std::mem::take(&mut self.pipes.state.lock().captured[stream as usize])
    }

    /// The end of standard error.
    pub fn last_errors(&self) -> String {
        String::from_utf8_lossy(&self.pipes.state.lock().last_errors).into()
    }

    /// What a panic has left on standard error, unless that has been shown already.
    pub fn last_words(&self) -> Option<String> {
        let is_shown = self.pipes.state.lock().streaming;
        let tail = if is_shown { String::new() } else { self.last_errors() };
        let is_wanted = |line: &&str| !line.is_empty() && !line.starts_with("note: run with");
        let lines: Vec<_> = tail.lines().map(str::trim).filter(is_wanted).collect();
        (!lines.is_empty()).then(|| lines[lines.len().saturating_sub(4)..].join(" "))
    }

    async fn wait_for_backlog(&self, most: usize) {
        loop {
            let written = self.pipes.written.notified();
            if self.pipes.state.lock().backlog <= most {
                return;
            }
            written.await;
        }
    }

    fn start_writing(&self, mut writers: [Box<dyn Write + Send>; 2]) -> io::Result<mpsc::Sender<(Stream, Bytes)>> {
        let (sender, receiver) = mpsc::channel::<(Stream, Bytes)>();
        let pipes = Arc::downgrade(&self.pipes);
        std::thread::Builder::new().name("cell output".into()).spawn(move || {
            for (stream, bytes) in receiver {
                let writer = &mut writers[stream as usize];
                let written = writer.write_all(&bytes).and_then(|()| writer.flush());
                let Some(pipes) = pipes.upgrade() else { return };
                let mut state = pipes.state.lock();
                state.backlog -= bytes.len();
                if let Err(error) = written {
                    state.failures[stream as usize].get_or_insert(error);
                }
                pipes.written.notify_waiters();
            }
        })?;
        Ok(sender)
    }
}
