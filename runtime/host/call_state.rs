//! What a session keeps between its calls.

use std::{collections::HashMap, sync::Arc};

use parking_lot::RwLock;
use tokio::sync::Semaphore;

use crate::{
    Host,
    audit::Audit,
    host::session_settings::SessionSettings,
    tools::{Bound, Caller},
};

pub(super) struct CallState {
    pub host: Host,
    /// It outlives reloads.
    pub caller: Arc<Caller>,
    /// By the name as it was given.
    pub bound: RwLock<HashMap<String, Arc<Bound>>>,
}

impl CallState {
    pub fn new(host: &Host, settings: &SessionSettings, audit: &Audit, before: Option<&Self>) -> Self {
        let runtime = &host.0.runtime;
        let tenant = settings.tenant.as_deref();
        let share = tenant.filter(|_| before.is_none()).map(|name| runtime.share_of(name));
        let caller = || Caller {
            own_home: host.home().of_tenant(tenant),
            cwd: settings.cwd.to_string_lossy().into(),
            home: host.home().clone(),
            hints: settings.hints,
            named_policy: host.0.settings.named_policy(),
            secrets: settings.secrets.clone(),
            secrets_from_env: runtime.secrets_from_env && tenant.is_none(),
            meter: runtime.session_meter(share.as_ref()),
            queues: [
                Some(Arc::new(Semaphore::new(settings.concurrency))),
                share.as_ref().map(|share| share.queue.clone()),
                Some(runtime.queue.clone()),
            ],
            audit: audit.clone(),
            steps_taken: Default::default(),
        };
        Self {
            host: host.clone(),
            caller: before.map_or_else(|| caller().into(), |before| before.caller.clone()),
            bound: RwLock::default(),
        }
    }
}
