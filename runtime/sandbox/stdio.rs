//! A program's standard streams as WASI's.

use bytes::Bytes;
use rustix::io::Errno;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::cli::{stderr, stdin, stdout};
use wasmtime_wasi_io::{
    poll::Pollable,
    streams::{DynInputStream, DynOutputStream, InputStream, OutputStream, StreamError, StreamResult},
};

use crate::{
    Call,
    broker::files::FileError,
    engine::Channel,
    sandbox::{cell::Cell, files::stream_error},
};

struct Standard {
    /// None if the program's parent has closed it.
    channel: Option<Channel>,
    call: Call,
    is_input: bool,
}

impl Standard {
    fn channel(&self) -> StreamResult<&Channel> {
        self.channel.as_ref().ok_or_else(|| stream_error(Errno::BADF.into()))
    }
}

#[async_trait::async_trait]
impl Pollable for Standard {
    async fn ready(&mut self) {
        match &self.channel {
            Some(channel) if self.is_input => channel.readable().await,
            Some(channel) => channel.writable().await,
            None => {}
        }
    }
}

impl InputStream for Standard {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        match self.channel()?.read(&self.call, size, None).map_err(stream_error)? {
            Some(bytes) if bytes.is_empty() && size > 0 => Err(StreamError::Closed),
            bytes => Ok(bytes.unwrap_or_default()),
        }
    }
}

impl OutputStream for Standard {
    fn check_write(&mut self) -> StreamResult<usize> {
        self.channel()?.room().map_err(write_error)
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.channel()?.write(&self.call, bytes).map_err(write_error)
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }
}

fn write_error(error: FileError) -> StreamError {
    match error {
        FileError::Os(Errno::PIPE) => StreamError::Closed,
        other => stream_error(other),
    }
}

impl Cell {
    fn standard(&self, number: u32) -> Box<Standard> {
        let channel = self.launch.channels.get(number).cloned();
        Box::new(Standard { channel, call: self.call.clone(), is_input: number == 0 })
    }
}

impl stdin::Host for Cell {
    fn get_stdin(&mut self) -> wasmtime::Result<Resource<DynInputStream>> {
        Ok(self.table.push(self.standard(0) as DynInputStream)?)
    }
}

impl stdout::Host for Cell {
    fn get_stdout(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        Ok(self.table.push(self.standard(1) as DynOutputStream)?)
    }
}

impl stderr::Host for Cell {
    fn get_stderr(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        Ok(self.table.push(self.standard(2) as DynOutputStream)?)
    }
}
