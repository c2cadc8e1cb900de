//! A pool for each core that calls. Cores that share one wait for each other's reference counts.

use std::{
    cell::LazyCell,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use crate::sandbox::{
    engine::Pool,
    schedule::{self, Clock},
};

pub(super) const MAX_POOLS: usize = 8;
/// Every program is loaded for this pool. The others have copies of small tools.
pub(super) const MAIN: usize = 0;

/// Cells beyond this many, and components too large for a slot, are allocated on demand.
const MAIN_SLOTS: u32 = 64;
/// Cells beyond this many go to the main pool.
const OTHER_SLOTS: u32 = 8;

#[derive(Default)]
pub(super) struct Pools([OnceLock<Option<Arc<Pool>>>; MAX_POOLS]);

impl Pools {
    pub fn get(&self, number: usize, clock: &Clock) -> Option<&Arc<Pool>> {
        let make = || {
            let pool = Pool::new(if number == MAIN { MAIN_SLOTS } else { OTHER_SLOTS });
            let pool = pool.inspect_err(|error| tracing::info!("cells are allocated on demand: {error:#}")).ok()?;
            clock.drive(&pool.engine);
            Some(pool)
        };
        self.0[number].get_or_init(make).as_ref()
    }
}

/// Threads take the pools in turn, as they make their first call.
pub(super) fn of_this_thread() -> usize {
    static CALLERS: AtomicUsize = AtomicUsize::new(MAIN);
    thread_local! {
        static NUMBER: LazyCell<usize> = LazyCell::new(|| {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            CALLERS.fetch_add(1, Relaxed) % cores.min(MAX_POOLS)
        });
    }
    if schedule::is_on_own_thread() { MAIN } else { NUMBER.with(|number| **number) }
}
