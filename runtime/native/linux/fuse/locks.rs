//! Locks are taken on the real file, so that programs outside the cell see them.

use std::{collections::HashMap, sync::Arc};

use fuser::LockType;
use rustix::io::Errno;

use crate::{
    broker::files::{FileResult, LockHolder, LockKind, LockRange},
    native::linux::fuse::tree::Tree,
};

/// SQLite's connections share a file of this name by mapping it, which does not work across the edge of a cell.
/// So a cell takes all of SQLite's locks on it for itself, and its own programs lock bytes further on.
const SHARED_MEMORY: &str = "-shm";
const SQLITES_BYTES: LockRange = LockRange { kind: LockKind::Exclusive, start: 120, length: 9 };
const FURTHER_ON: u64 = 1 << 40;

#[derive(Default)]
pub(super) struct Locks {
    /// By the node and the process, with the handle through which it first locked.
    holders: HashMap<(u64, u64), (Arc<LockHolder>, u64)>,
    shared_memory: HashMap<u64, LockHolder>,
}

#[derive(Clone, Copy)]
pub(super) struct Wanted {
    pub node: u64,
    pub handle: u64,
    pub kind: LockKind,
    /// The process, and the first and last byte. None is the whole file, as with `flock`.
    pub part: Option<(u64, u64, u64)>,
}

impl Locks {
    /// A process loses its locks on a file when it closes any descriptor for it.
    pub fn release_owner(&mut self, node: u64, owner: u64) {
        self.holders.remove(&(node, owner));
    }

    pub fn release_handle(&mut self, handle: u64) {
        self.holders.retain(|_, (_, through)| *through != handle);
    }

    pub fn release_file(&mut self, node: u64) {
        self.shared_memory.remove(&node);
    }
}

impl Tree {
    /// Without waiting.
    pub fn lock(&mut self, wanted: Wanted) -> FileResult<()> {
        let is_shared_memory = self.is_shared_memory(wanted.node);
        match self.holder(wanted)? {
            Some((holder, range)) => {
                if is_shared_memory && wanted.kind != LockKind::Unlocked {
                    self.keep_others_out(wanted)?;
                }
                holder.set(range)?;
            }
            None if wanted.part.is_some() => {}
            None => self.file(wanted.handle)?.lock(wanted.kind)?,
        }
        // Whoever had the lock before may have written.
        if wanted.kind != LockKind::Unlocked && !is_shared_memory {
            self.nodes.get(wanted.node)?.is_suspect = true;
            self.outdate(wanted.node);
        }
        Ok(())
    }

    pub fn lock_in_the_way(&mut self, wanted: Wanted) -> FileResult<Option<LockRange>> {
        let Some((holder, range)) = self.holder(wanted)? else { return Ok(None) };
        let moved_by = if self.is_shared_memory(wanted.node) { FURTHER_ON } else { 0 };
        Ok(holder.in_the_way_of(range)?.map(|found| LockRange { start: found.start.saturating_sub(moved_by), ..found }))
    }

    fn holder(
        &mut self,
        Wanted { node, handle, kind, part }: Wanted,
    ) -> FileResult<Option<(Arc<LockHolder>, LockRange)>> {
        let Some((owner, first, last)) = part else { return Ok(None) };
        let length = if last >= i64::MAX as u64 { 0 } else { last.saturating_sub(first) + 1 };
        let start = if self.is_shared_memory(node) { first.saturating_add(FURTHER_ON) } else { first };
        let known = self.locks.holders.get(&(node, owner)).map(|(holder, _)| holder.clone());
        let holder = match known.filter(|holder| holder.can_write || kind != LockKind::Exclusive) {
            Some(holder) => holder,
            None => {
                let Some(holder) = self.file(handle)?.new_lock_holder()?.map(Arc::new) else { return Ok(None) };
                self.locks.holders.insert((node, owner), (holder.clone(), handle));
                holder
            }
        };
        Ok(Some((holder, LockRange { kind, start, length })))
    }

    fn is_shared_memory(&self, node: u64) -> bool {
        self.nodes.path(node).is_ok_and(|path| path.text.ends_with(SHARED_MEMORY))
    }

    fn keep_others_out(&mut self, wanted: Wanted) -> FileResult<()> {
        if !self.locks.shared_memory.contains_key(&wanted.node) {
            let holder = self.file(wanted.handle)?.new_lock_holder()?.ok_or(Errno::NOLCK)?;
            holder.set(LockRange {
                kind: if holder.can_write { LockKind::Exclusive } else { LockKind::Shared },
                ..SQLITES_BYTES
            })?;
            self.locks.shared_memory.insert(wanted.node, holder);
        }
        Ok(())
    }
}

pub(super) fn kind(kind: LockType) -> LockKind {
    match kind {
        LockType::Read => LockKind::Shared,
        LockType::Write => LockKind::Exclusive,
        LockType::Unlock => LockKind::Unlocked,
    }
}
