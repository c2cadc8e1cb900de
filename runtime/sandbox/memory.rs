//! One allowance for all of a cell's memories and tables. wasmtime's own limits are for each by itself.

use crate::{
    Call, Result,
    sandbox::schedule,
    tools::{Charge, Quantity},
};

/// Filling memory cannot be interrupted, so a cell that has more than this leaves its caller's thread.
const LARGE: u64 = 8 << 20;
/// Filling this much takes longer than a slice.
const HUGE: u64 = 64 << 20;
/// What the host spends on a table entry.
const ENTRY_BYTES: u64 = 8;

#[derive(Default)]
pub(super) struct Memory {
    bytes: u64,
    /// While it is a call's.
    charge: Option<Charge>,
}

impl Memory {
    pub fn charge_to(&mut self, call: &Call) -> Result<()> {
        self.charge = Some(Charge::of(call.meter(), Quantity::Memory, self.bytes)?);
        Ok(())
    }

    pub fn give_back(&mut self) {
        self.charge = None;
    }

    pub fn is_large(&self) -> bool {
        self.bytes >= LARGE
    }

    pub fn is_huge(&self) -> bool {
        self.bytes >= HUGE
    }

    /// Return on a thread that suits this much memory.
    pub async fn find_thread(&mut self) {
        match self.bytes {
            HUGE.. => schedule::give_way().await,
            LARGE.. => schedule::leave_shared_thread().await,
            _ => {}
        }
    }

    async fn grow(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
        unit: u64,
    ) -> wasmtime::Result<bool> {
        if maximum.is_some_and(|maximum| desired > maximum) {
            return Ok(false);
        }
        // A trap, not a failed `grow`: the call then ends at once and names the limit.
        let more = (desired.saturating_sub(current) as u64).saturating_mul(unit);
        self.charge.as_mut().map(|charge| charge.grow(more)).transpose()?;
        self.bytes = self.bytes.saturating_add(more);
        self.find_thread().await;
        Ok(true)
    }
}

#[async_trait::async_trait]
impl wasmtime::ResourceLimiterAsync for Memory {
    async fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, 1).await
    }

    async fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, ENTRY_BYTES).await
    }

    // Each memory reserves 4 GiB of address space, however little it holds.
    fn memories(&self) -> usize {
        16
    }

    fn tables(&self) -> usize {
        64
    }

    fn instances(&self) -> usize {
        256
    }
}
