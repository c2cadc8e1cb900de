//! An open file, or bytes in memory, with the position that all who have it share.

use std::{io::SeekFrom, sync::Arc};

use bytes::Bytes;
use parking_lot::Mutex;
use rustix::io::Errno;

use crate::{
    Call, Result,
    broker::files::{FileResult, SharedFile},
    engine::{
        Channel, ChannelKind,
        channel::{Status, to_take},
    },
    tools::{Charge, Quantity},
};

/// Most lines are shorter, and what is read beyond one is thrown away.
const LINE_BYTES: usize = 512;

pub(crate) struct Positioned {
    content: Content,
    position: Mutex<u64>,
}

enum Content {
    File { file: Arc<SharedFile>, appends: bool },
    Memory { bytes: Bytes, mode: u32, _charge: Charge },
}

impl Positioned {
    /// With no position, it writes at the end.
    pub fn file(file: Arc<SharedFile>, position: Option<u64>) -> Channel {
        let content = Content::File { file, appends: position.is_none() };
        Channel::Positioned(Arc::new(Self { content, position: Mutex::new(position.unwrap_or(0)) }))
    }

    /// A file that can only be read.
    pub fn memory(call: &Call, bytes: Vec<u8>, mode: u32) -> Result<Channel> {
        let _charge = Charge::of(call.meter(), Quantity::Memory, bytes.len() as u64)?;
        let content = Content::Memory { bytes: bytes.into(), mode, _charge };
        Ok(Channel::Positioned(Arc::new(Self { content, position: Mutex::new(0) })))
    }

    pub(super) fn read(&self, most: usize, until: Option<u8>) -> FileResult<Bytes> {
        let mut position = self.position.lock();
        let mut there = match &self.content {
            Content::File { file, .. } => {
                let most = if until.is_some() { most.min(LINE_BYTES) } else { most };
                file.read(most as u64, *position)?.into()
            }
            Content::Memory { bytes, .. } => bytes.slice(bytes.len().min(*position as usize)..),
        };
        there.truncate(to_take(&there, most, until));
        *position += there.len() as u64;
        Ok(there)
    }

    pub(super) fn write(&self, bytes: &[u8]) -> FileResult<()> {
        let Content::File { file, appends } = &self.content else { return Err(Errno::BADF.into()) };
        let mut position = self.position.lock();
        file.write(bytes, (!appends).then_some(*position))?;
        *position += bytes.len() as u64;
        Ok(())
    }

    pub(super) fn seek(&self, to: SeekFrom) -> FileResult<u64> {
        let mut position = self.position.lock();
        let moved = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(offset) => position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.status()?.size.checked_add_signed(offset),
        };
        *position = moved.filter(|moved| i64::try_from(*moved).is_ok()).ok_or(Errno::INVAL)?;
        Ok(*position)
    }

    pub(super) fn status(&self) -> FileResult<Status> {
        let (mode, inode, size) = match &self.content {
            Content::File { file, .. } => file.stat().map(|stat| (stat.mode, stat.inode, stat.size))?,
            Content::Memory { bytes, mode, .. } => (*mode, 0, bytes.len() as u64),
        };
        Ok(Status { kind: ChannelKind::File, mode, inode, size })
    }
}
