//! A store's data. A store is made before its cell, and wiped after it, so that neither need keep a caller waiting.

use std::{
    ops::{Deref, DerefMut},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use wasmtime::{Engine, Store, UpdateDeadline};

use crate::{
    Result,
    sandbox::{cell::Cell, memory::Memory, schedule},
};

#[derive(Default)]
pub(super) struct Seat {
    /// First, so that it is given back before a parent learns of this program's end.
    pub memory: Memory,
    cell: Option<Cell>,
    was_asked: AtomicBool,
}

impl Seat {
    pub fn in_new_store(engine: &Engine) -> Store<Self> {
        let mut store = Store::new(engine, Self::default());
        store.limiter_async(|seat| &mut seat.memory);
        store.set_epoch_deadline(2);
        store.epoch_deadline_callback(|store| {
            store.data().cell.as_ref().map(|cell| cell.call.check_time()).transpose()?;
            Ok(UpdateDeadline::YieldCustom(4, Box::pin(schedule::give_way())))
        });
        store
    }

    /// What the store holds already counts against the cell's call.
    pub fn take(&mut self, cell: Cell) -> Result<()> {
        let charged = self.memory.charge_to(&cell.call);
        self.cell = Some(cell);
        charged
    }

    /// Everything of the call goes: its handles, its files and what it was charged. Only the guest's memory is left.
    pub fn leave(&mut self) {
        self.memory.give_back();
        self.cell = None;
    }

    /// Whether the guest has reached the host since this was last asked.
    pub fn was_asked(&self) -> bool {
        self.was_asked.swap(false, Relaxed)
    }
}

const TAKEN: &str = "a guest runs with no cell only where it has been seen not to need one";

impl Deref for Seat {
    type Target = Cell;

    fn deref(&self) -> &Cell {
        self.was_asked.store(true, Relaxed);
        self.cell.as_ref().expect(TAKEN)
    }
}

impl DerefMut for Seat {
    fn deref_mut(&mut self) -> &mut Cell {
        *self.was_asked.get_mut() = true;
        let cell = self.cell.as_mut().expect(TAKEN);
        cell.calls += 1;
        cell
    }
}
