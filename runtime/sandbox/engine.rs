//! How wasmtime is set up.

use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use rustix::process::{Resource, getrlimit};
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

const TABLES: u32 = 4;
const CORE_INSTANCES: u32 = 64;
/// Of a slot's dirty pages, this many bytes are reset in place, which is far quicker than faulting them in again.
const KEEP_RESIDENT: usize = 8 << 20;

/// All engines share these settings, so that any of them can load what another compiled.
fn config() -> Config {
    let mut config = Config::new();
    config
        .epoch_interruption(true)
        .max_wasm_stack(2 << 20)
        .async_stack_size(4 << 20)
        .wasm_memory64(false)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false)
        .memory_guaranteed_dense_image_size(256 << 20);
    if has_little_address_space() {
        // Memories then move as they grow, and the code checks each access, which is slower.
        config.memory_reservation(0).memory_reservation_for_growth(64 << 20).memory_guard_size(64 << 10);
    }
    config
}

/// As under `ulimit -v`. Otherwise each memory reserves over 4 GiB of it, however little it holds.
fn has_little_address_space() -> bool {
    getrlimit(Resource::As).current.is_some_and(|bytes| bytes < 1 << 40)
}

pub(super) fn on_demand() -> wasmtime::Result<Engine> {
    Engine::new(&config())
}

pub(super) struct Pool {
    pub engine: Engine,
    slots: u32,
    taken: AtomicU32,
}

impl Pool {
    /// This fails where the address space is limited.
    pub fn new(slots: u32) -> wasmtime::Result<Arc<Self>> {
        wasmtime::ensure!(!has_little_address_space(), "the address space is limited");
        let mut pool = PoolingAllocationConfig::new();
        pool.total_component_instances(slots)
            .total_stacks(slots)
            .total_memories(slots)
            .total_tables(slots * TABLES)
            .total_core_instances(slots * CORE_INSTANCES)
            .max_memories_per_component(1)
            .max_tables_per_component(TABLES)
            .max_tables_per_module(TABLES)
            .max_core_instances_per_component(CORE_INSTANCES)
            .table_elements(1 << 17)
            .max_unused_warm_slots(16)
            .linear_memory_keep_resident(KEEP_RESIDENT)
            .table_keep_resident(1 << 20)
            .pagemap_scan(Enabled::Auto);
        let engine = Engine::new(config().allocation_strategy(InstanceAllocationStrategy::Pooling(pool)))?;
        Ok(Arc::new(Self { engine, slots, taken: AtomicU32::new(0) }))
    }

    pub fn take(self: &Arc<Self>) -> Option<Slot> {
        let free = |taken| (taken < self.slots).then_some(taken + 1);
        self.taken.fetch_update(Ordering::Acquire, Ordering::Relaxed, free).ok().map(|_| Slot(self.clone()))
    }
}

/// Room for one cell. It must outlive that cell's store.
pub(super) struct Slot(Arc<Pool>);

impl Drop for Slot {
    fn drop(&mut self) {
        self.0.taken.fetch_sub(1, Ordering::Release);
    }
}
