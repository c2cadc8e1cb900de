//! What is done between two calls: wiping the last one's memory, and making an instance for the next.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use futures::FutureExt;
use parking_lot::Mutex;
use wasmtime::{
    Store,
    component::{Instance, InstancePre},
};

use crate::sandbox::{cell::Code, engine::Slot, schedule, seat::Seat};

/// Of each engine. One serves the next call while the other is being made.
const MAX_READY: usize = 2;

/// A store, with the slot that must outlive it.
pub(super) struct Room {
    pub store: Store<Seat>,
    pub slot: Option<Slot>,
    /// If it was made ahead.
    pub instance: Option<Instance>,
}

#[derive(Default)]
pub(super) struct Ahead {
    /// Until a server has shown that it comes by, nothing is left for it.
    is_tended: AtomicBool,
    /// A small store, for the server to wipe.
    spent: Mutex<Option<Spent>>,
    /// What the server has made of it.
    small: Mutex<Option<Ready>>,
    /// Large stores of our own engines, made by the threads that the last ones ran on.
    engines: Arc<Mutex<Vec<Ready>>>,
}

struct Spent {
    room: Room,
    /// If making its instance asked nothing of the host. With no input, it goes the same way each time.
    repeatable: Option<InstancePre<Seat>>,
}

/// An instance that no call has touched.
struct Ready {
    program: InstancePre<Seat>,
    room: Room,
}

impl Ahead {
    pub fn take(&self, program: &InstancePre<Seat>, code: Code) -> Option<Room> {
        let of_engine = || {
            let mut engines = self.engines.lock();
            let place = engines.iter().position(|ready| ready.is_of(program))?;
            Some(engines.remove(place))
        };
        let small = || self.is_tended.load(Relaxed).then(|| self.small.lock().take_if(|ready| ready.is_of(program)))?;
        let ready = if code == Code::Engine { of_engine().or_else(small) } else { small() };
        ready.map(|ready| ready.room)
    }

    /// For a room that its cell has left.
    pub fn wipe(&self, room: Room, repeatable: Option<&InstancePre<Seat>>, code: Code) {
        let memory = &room.store.data().memory;
        if room.slot.is_none() || memory.is_huge() {
            return;
        }
        let is_large = memory.is_large();
        if !is_large && self.is_tended.load(Relaxed) {
            let earlier = self.spent.lock().replace(Spent { room, repeatable: repeatable.cloned() });
            return drop(earlier);
        }
        match repeatable.filter(|_| is_large && code == Code::Engine).cloned() {
            Some(program) => {
                let engines = self.engines.clone();
                schedule::after_answer(move || refill(&engines, room, program));
            }
            None => schedule::after_answer(move || drop(room)),
        }
    }

    pub fn tend(&self) {
        self.is_tended.store(true, Relaxed);
        let spent = self.spent.lock().take();
        let Some(Spent { room, repeatable: Some(program) }) = spent else { return };
        let ready = Ready::in_place_of(room, program, Code::Skill);
        let earlier = std::mem::replace(&mut *self.small.lock(), ready);
        drop(earlier);
    }
}

fn refill(engines: &Mutex<Vec<Ready>>, room: Room, program: InstancePre<Seat>) {
    let has_room = |engines: &[Ready], program| engines.iter().filter(|ready| ready.is_of(program)).count() < MAX_READY;
    if !has_room(&engines.lock(), &program) {
        return;
    }
    let Some(ready) = Ready::in_place_of(room, program.clone(), Code::Engine) else { return };
    let mut engines = engines.lock();
    if has_room(&engines, &program) {
        engines.push(ready);
    }
}

impl Ready {
    /// None if making it would have to pause. That is left to a call, whose limits then hold.
    fn in_place_of(spent: Room, program: InstancePre<Seat>, code: Code) -> Option<Self> {
        let Room { store, slot, .. } = spent;
        drop(store);
        let mut room = Room { store: Seat::in_new_store(program.engine()), slot, instance: None };
        if code == Code::Engine {
            // Python takes longer than a slice, and is known to end.
            room.store.set_epoch_deadline(u32::MAX.into());
        }
        room.instance = Some(program.instantiate_async(&mut room.store).now_or_never()?.ok()?);
        Some(Self { program, room })
    }

    fn is_of(&self, program: &InstancePre<Seat>) -> bool {
        self.program.component().image_range() == program.component().image_range()
    }
}
