//! What a server tells us unasked.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use parking_lot::Mutex;
use rmcp::{
    ClientHandler, Peer, RoleClient,
    model::{ClientConfig, Implementation, ProgressNotificationParam, ProgressToken, SubscriptionFilter},
    service::NotificationContext,
};

use crate::{Call, Progress, ToolDefinition};

pub(super) struct Listener {
    pub tools: Arc<KnownTools>,
    /// The calls under way, each with its last notice.
    pub watching: Mutex<HashMap<ProgressToken, (Call, Option<Progress>)>>,
}

/// One connection's list.
pub(super) struct KnownTools {
    /// With how often it has changed. It is forgotten at each change.
    list: Mutex<(u64, Option<Arc<[ToolDefinition]>>)>,
    /// The server's own flag: the cache that `search` ranks no longer has its tools.
    cache_is_behind: Arc<AtomicBool>,
}

impl KnownTools {
    /// The list, or else the number with which to hand in a new one.
    pub fn get(&self, afresh: bool) -> Result<Arc<[ToolDefinition]>, u64> {
        let list = self.list.lock();
        list.1.clone().filter(|_| !afresh).ok_or(list.0)
    }

    /// A list that has changed since it was asked for is not kept.
    pub fn set(&self, asked_at: u64, tools: &Arc<[ToolDefinition]>) {
        let mut list = self.list.lock();
        if list.0 == asked_at {
            list.1 = Some(tools.clone());
        }
    }

    fn forget(&self) {
        let mut list = self.list.lock();
        *list = (list.0 + 1, None);
        self.cache_is_behind.store(true, SeqCst);
    }

    /// From revision 2026-07-28 on, a server tells of changes only to those who ask.
    pub async fn subscribe(self: Arc<Self>, peer: &Peer<RoleClient>) {
        let mut wanted = SubscriptionFilter::default();
        wanted.tools_list_changed = Some(true);
        let patience = std::time::Duration::from_secs(2);
        let Ok(Ok(mut changes)) = tokio::time::timeout(patience, peer.listen(wanted)).await else { return };
        tokio::spawn(async move {
            while let Ok(Some(_)) = changes.next().await {
                self.forget();
            }
        });
    }
}

impl Listener {
    pub fn new(cache_is_behind: &Arc<AtomicBool>) -> Self {
        let tools = KnownTools { list: Mutex::default(), cache_is_behind: cache_is_behind.clone() };
        Self { tools: tools.into(), watching: Mutex::default() }
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(Default::default(), Implementation::new("skillcell", env!("CARGO_PKG_VERSION")))
    }

    async fn on_progress(&self, step: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        let progress = Progress { done: step.progress, total: step.total, message: step.message };
        let call = self.watching.lock().get_mut(&step.progress_token).map(|(call, last)| {
            *last = Some(progress.clone());
            call.clone()
        });
        call.inspect(|call| call.progress(progress));
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools.forget();
    }
}
