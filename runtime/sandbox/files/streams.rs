//! Streams over open files. They are always ready, since their I/O is done in line.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi_io::{
    poll::Pollable,
    streams::{InputStream, OutputStream, StreamError, StreamResult},
};

use crate::{
    broker::files::{CHUNK, FileError, OpenFile},
    sandbox::files::bindings::Fault,
};

pub(super) struct FileStream {
    pub file: Arc<OpenFile>,
    /// None appends.
    pub offset: Option<u64>,
}

fn for_guest(error: FileError) -> StreamError {
    match error.into() {
        Fault::Code(code) => StreamError::LastOperationFailed(code.into()),
        Fault::Trap(trap) => StreamError::Trap(trap),
    }
}

/// The last holder of a file closes it, be that a stream or its descriptor.
pub(super) fn release(file: &Arc<OpenFile>) {
    if Arc::strong_count(file) == 1 {
        file.close();
    }
}

impl Drop for FileStream {
    fn drop(&mut self) {
        release(&self.file);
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
        let bytes = self.file.read(size as u64, self.offset.unwrap_or(0)).map_err(for_guest)?;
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
        self.file.write(&bytes, self.offset).map_err(for_guest)?;
        self.advance(bytes.len());
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }
}
