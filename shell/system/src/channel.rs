use std::{
    io::{self, SeekFrom},
    sync::Arc,
};

pub use crate::host::{Kind, Opening};
use crate::{
    host, os_error,
    reactor::{Awaited, park},
};

/// The most that one call to the host moves.
pub(crate) const CHUNK: usize = 64 << 10;

/// A pipe's end, an open file or a device. It closes with its last copy, in whichever process that is.
#[derive(Clone)]
pub struct Channel(pub(crate) Arc<host::Channel>);

impl From<host::Channel> for Channel {
    fn from(channel: host::Channel) -> Self {
        Self(Arc::new(channel))
    }
}

impl PartialEq for Channel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Channel {
    /// The end to read, and the end to write.
    pub fn pipe() -> (Self, Self) {
        let (reader, writer) = host::pipe();
        (reader.into(), writer.into())
    }

    pub fn holding(bytes: &[u8]) -> Self {
        host::holding(bytes).into()
    }

    pub fn null() -> Self {
        host::open_built_in("/dev/null").expect("every cell has it").into()
    }

    /// The path is absolute.
    pub(crate) fn open(path: &str, how: Opening) -> io::Result<Self> {
        host::open(path, how).map(Self::from).map_err(os_error)
    }

    /// No bytes only at the end. It takes nothing that follows the byte `until`.
    pub async fn read(&self, most: usize, until: Option<u8>) -> io::Result<Vec<u8>> {
        loop {
            match self.0.read(most.min(CHUNK) as u32, until).map_err(os_error)? {
                Some(bytes) => return Ok(bytes),
                None => park(Awaited::Readable(Arc::downgrade(&self.0))).await,
            }
        }
    }

    /// Add to `bytes` until they end in `until`, or there are no more.
    pub async fn read_until(&self, until: Option<u8>, bytes: &mut Vec<u8>) -> io::Result<()> {
        loop {
            let more = self.read(CHUNK, until).await?;
            bytes.extend_from_slice(&more);
            if more.is_empty() || more.last().copied() == until {
                return Ok(());
            }
        }
    }

    pub async fn read_to_end(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_until(None, &mut bytes).await?;
        Ok(bytes)
    }

    /// Whether a read would return at once.
    pub fn is_ready(&self) -> bool {
        self.0.read(0, None) != Ok(None)
    }

    pub async fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.0.write(&bytes[..bytes.len().min(CHUNK)]).map_err(os_error)? {
                0 => park(Awaited::Writable(Arc::downgrade(&self.0))).await,
                count => bytes = &bytes[count as usize..],
            }
        }
        Ok(())
    }

    pub fn seek(&self, to: SeekFrom) -> io::Result<u64> {
        let moved = match to {
            SeekFrom::Start(offset) => self.0.seek(offset as i64, host::Whence::Start),
            SeekFrom::Current(offset) => self.0.seek(offset, host::Whence::Current),
            SeekFrom::End(offset) => self.0.seek(offset, host::Whence::End),
        };
        moved.map_err(os_error)
    }

    pub fn kind(&self) -> Kind {
        self.0.status().kind
    }
}
