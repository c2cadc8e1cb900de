//! What a server does between two calls: wiping the last one's memory, and making an instance for the next.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures::FutureExt;
use parking_lot::Mutex;
use wasmtime::{
    Store,
    component::{Instance, InstancePre},
};

use crate::sandbox::{engine::Slot, schedule, seat::Seat};

/// A store, with the slot that must outlive it.
pub(super) struct Room {
    pub store: Store<Seat>,
    pub slot: Option<Slot>,
    /// If it was made ahead.
    pub instance: Option<Instance>,
}

/// It holds at most one small store of each kind.
#[derive(Default)]
pub(super) struct Ahead {
    /// Until a server has shown that it comes by, nothing is left for it.
    is_tended: AtomicBool,
    spent: Mutex<Option<Spent>>,
    ready: Mutex<Option<(InstancePre<Seat>, Room)>>,
}

struct Spent {
    room: Room,
    /// If making its instance asked nothing of the host. With no input, it goes the same way each time.
    repeatable: Option<InstancePre<Seat>>,
}

impl Ahead {
    /// An instance of this program that no call has touched.
    pub fn take(&self, program: &InstancePre<Seat>) -> Option<Room> {
        let is_its = |(made_of, _): &mut (InstancePre<Seat>, Room)| {
            made_of.component().image_range() == program.component().image_range()
        };
        self.is_tended.load(Relaxed).then(|| self.ready.lock().take_if(is_its)).flatten().map(|(_, room)| room)
    }

    /// For a room that its cell has left.
    pub fn wipe(&self, room: Room, repeatable: Option<&InstancePre<Seat>>) {
        let memory = &room.store.data().memory;
        if room.slot.is_none() || memory.is_huge() {
            return;
        }
        if memory.is_large() || !self.is_tended.load(Relaxed) {
            return schedule::drop_after_answer(room);
        }
        let earlier = self.spent.lock().replace(Spent { room, repeatable: repeatable.cloned() });
        drop(earlier);
    }

    pub fn tend(&self) {
        self.is_tended.store(true, Relaxed);
        let Some(Spent { room: Room { store, slot, .. }, repeatable }) = self.spent.lock().take() else { return };
        drop(store);
        let Some(program) = repeatable else { return };
        let mut room = Room { store: Seat::in_new_store(program.engine()), slot, instance: None };
        // One that would have to pause is left to its call.
        room.instance = program.instantiate_async(&mut room.store).now_or_never().and_then(Result::ok);
        let earlier = std::mem::replace(&mut *self.ready.lock(), room.instance.map(|_| (program, room)));
        drop(earlier);
    }
}
