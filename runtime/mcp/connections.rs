//! Keeping room for clients that have the token, whatever others open and leave open.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Instant,
};

use hyper::HeaderMap;
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::{SessionManager, session::local::LocalSessionManager};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

/// Connections that have not shown the token yet. A new one closes the oldest.
const MAX_STRANGERS: usize = 256;

#[derive(Default)]
pub(super) struct Connections {
    strangers: VecDeque<Arc<Connection>>,
}

#[derive(Default)]
pub(super) struct Connection {
    pub closed: CancellationToken,
    /// Once it has shown a token.
    seat: Mutex<Option<OwnedSemaphorePermit>>,
}

impl Connections {
    pub fn accept(&mut self) -> Arc<Connection> {
        self.strangers.retain(|known| Arc::strong_count(known) > 1 && known.seat.lock().is_none());
        if self.strangers.len() >= MAX_STRANGERS
            && let Some(oldest) = self.strangers.pop_front()
        {
            oldest.closed.cancel();
        }
        let connection = Arc::<Connection>::default();
        self.strangers.push_back(connection.clone());
        connection
    }
}

impl Connection {
    /// It has shown a token. This gives false if there is no room for it all the same.
    pub fn admit(&self, seats: &Arc<Semaphore>) -> bool {
        let mut seat = self.seat.lock();
        // A proxy may send several tenants over one connection.
        if !seat.as_ref().is_some_and(|seat| Arc::ptr_eq(seat.semaphore(), seats)) {
            *seat = seats.clone().try_acquire_owned().ok();
        }
        seat.is_some()
    }
}

pub(super) struct Sessions {
    /// One more closes the one that has been unused for longest.
    most: usize,
    pub manager: Arc<LocalSessionManager>,
    last_used: Mutex<HashMap<Arc<str>, Instant>>,
}

impl Sessions {
    pub fn new(most: usize) -> Self {
        Self { most, manager: Arc::default(), last_used: Mutex::default() }
    }

    pub async fn close_all(&self) {
        let open: Vec<_> = self.manager.sessions.read().await.keys().cloned().collect();
        for id in open {
            let _ = self.manager.close_session(&id).await;
        }
    }

    /// For the headers of each request and each response.
    pub async fn note_use(&self, headers: &HeaderMap) {
        let Some(id) = headers.get("mcp-session-id").and_then(|id| id.to_str().ok()) else { return };
        let oldest = {
            let open = self.manager.sessions.read().await;
            let mut last_used = self.last_used.lock();
            if open.contains_key(id) {
                last_used.insert(id.into(), Instant::now());
            }
            if last_used.len() <= self.most {
                return;
            }
            last_used.retain(|id, _| open.contains_key(id));
            let oldest = last_used.iter().min_by_key(|(_, time)| **time).map(|(id, _)| id.clone());
            oldest.filter(|_| last_used.len() > self.most)
        };
        if let Some(id) = oldest {
            let _ = self.manager.close_session(&id).await;
        }
    }
}
