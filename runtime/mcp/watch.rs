//! Noticing changes to skills and policy. Polling needs no watch for each folder, and its cost can be bounded.

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use tokio::sync::watch;

use crate::{Error, Host, Remedy, base::text};

const QUICKEST: Duration = Duration::from_millis(500);
/// The pause after a look is this many times as long as the look.
const REST: u32 = 50;
/// Of the skills that one reload leaves out, this many are named.
const MAX_NAMED: usize = 20;

/// It marks each reload, and ends when the last receiver is dropped.
pub(super) fn start(host: Host) -> watch::Receiver<()> {
    let (reloaded, changes) = watch::channel(());
    let mut watcher = Watcher { reloads: host.reloads(), host, fault: None, skipped: None };
    tokio::spawn(async move {
        let mut pause = QUICKEST;
        while tokio::time::timeout(pause, reloaded.closed()).await.is_err() {
            let look = move || (watcher.look(), watcher);
            let Ok(((changed, took), same_watcher)) = tokio::task::spawn_blocking(look).await else { return };
            watcher = same_watcher;
            pause = QUICKEST.max(took * REST);
            if changed {
                reloaded.send_replace(());
            }
        }
    });
    changes
}

/// What has been told so far.
struct Watcher {
    host: Host,
    reloads: u64,
    fault: Option<Error>,
    /// None before the first look.
    skipped: Option<HashSet<String>>,
}

impl Watcher {
    /// Whether clients should list again, and how long it took to check the files.
    fn look(&mut self) -> (bool, Duration) {
        let started = Instant::now();
        let stale = self.host.is_stale();
        let took = started.elapsed();
        if stale {
            let _ = self.host.reload();
        }
        // A call may have reloaded too.
        let (reloads, fault) = (self.host.reloads(), self.host.fault());
        let changed = reloads != self.reloads && (fault.is_none() || fault != self.fault);
        match &fault {
            Some(error) if changed => {
                tracing::warn!("everything is refused until this is mended: {}", error.with_hint());
            }
            None if changed || self.skipped.is_none() => self.report_skipped(),
            _ => {}
        }
        (self.reloads, self.fault) = (reloads, fault);
        (changed, took)
    }

    fn report_skipped(&mut self) {
        let all: Vec<_> = self.host.skipped().iter().map(|skipped| text::one_line(&skipped.with_place())).collect();
        let known = self.skipped.take().unwrap_or_default();
        let new: Vec<_> = all.iter().filter(|line| !known.contains(*line)).collect();
        for line in new.iter().take(MAX_NAMED) {
            tracing::warn!("a skill did not load: {}", text::visible(line));
        }
        if new.len() > MAX_NAMED {
            tracing::warn!("{} more did not load; {} names them", new.len() - MAX_NAMED, Remedy::List);
        }
        self.skipped = Some(all.into_iter().collect());
    }
}
