//! Bounding what the server holds for one client: its requests, and the answers that it has not read.

use std::sync::Arc;

use rmcp::ErrorData;
use tokio::sync::{Semaphore, SemaphorePermit, watch};

use crate::mcp::Answer;

/// The calls that have been taken on, in KiB of their input. Each counts as at least 64.
const MAX_WAITING: usize = 256 << 10;
const LEAST: usize = 64;
/// The calls whose results may be in the making. As many as a session runs at once.
const MAX_RUNNING: usize = 32;
/// Past this many unread bytes, no request is read and no call is started.
const MAX_UNREAD: usize = 16 << 20;

pub(super) struct Backlog {
    waiting: Semaphore,
    running: Semaphore,
    unread: watch::Sender<usize>,
}

/// An answer that is on its way to the client.
pub(super) struct Unread {
    backlog: Arc<Backlog>,
    bytes: usize,
}

impl Backlog {
    pub fn new() -> Arc<Self> {
        let (waiting, running) = (Semaphore::new(MAX_WAITING), Semaphore::new(MAX_RUNNING));
        Arc::new(Self { waiting, running, unread: watch::Sender::new(0) })
    }

    /// Wait for a call's turn, which lasts while the result is held.
    pub async fn admit(&self, input_bytes: usize) -> Answer<[SemaphorePermit<'_>; 2]> {
        let busy = || ErrorData::internal_error("too many calls are waiting; wait for some answers first", None);
        let share = (input_bytes >> 10).clamp(LEAST, MAX_WAITING) as u32;
        let waiting = self.waiting.try_acquire_many(share).map_err(|_| busy())?;
        let running = self.running.acquire().await.map_err(|_| busy())?;
        self.until_read().await;
        Ok([waiting, running])
    }

    pub async fn until_read(&self) {
        if *self.unread.borrow() > MAX_UNREAD {
            let _ = self.unread.subscribe().wait_for(|bytes| *bytes <= MAX_UNREAD).await;
        }
    }

    /// It counts until the result is dropped.
    pub fn sending(self: &Arc<Self>, message: &[u8]) -> Unread {
        // Its task takes memory too.
        let bytes = message.len() + 1024;
        self.unread.send_if_modified(|unread| {
            *unread += bytes;
            false
        });
        Unread { backlog: self.clone(), bytes }
    }
}

impl Drop for Unread {
    fn drop(&mut self) {
        self.backlog.unread.send_if_modified(|unread| {
            let was_full = *unread > MAX_UNREAD;
            *unread -= self.bytes;
            was_full
        });
    }
}
