//! Streams over open files. They are always ready, since their I/O is done in line.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi_io::{
    poll::Pollable,
    streams::{InputStream, OutputStream, StreamError, StreamResult},
};

use crate::{
    broker::files::{CHUNK, FileError, SharedFile},
    sandbox::files::bindings::Fault,
};

pub(super) struct FileStream {
    pub file: Arc<SharedFile>,
    /// None appends.
    pub offset: Option<u64>,
}

pub(in crate::sandbox) fn stream_error(error: FileError) -> StreamError {
    match error.into() {
        Fault::Code(code) => StreamError::LastOperationFailed(code.into()),
        Fault::Trap(trap) => StreamError::Trap(trap),
    }
}

impl FileStream {
    fn advance(&mut self, bytes: usize) {
        self.offset = self.offset.map(|offset| offset.saturating_add(bytes as u64));
    }
}

#[async_trait::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}

#[async_trait::async_trait]
impl InputStream for FileStream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self.file.read(size as u64, self.offset.unwrap_or(0)).map_err(stream_error)?;
        self.advance(bytes.len());
        if bytes.is_empty() && size > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }

    async fn blocking_read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.read(size)
    }
}

impl OutputStream for FileStream {
    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write(&bytes, self.offset).map_err(stream_error)?;
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }
}
