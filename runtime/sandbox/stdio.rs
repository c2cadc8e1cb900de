//! A program's standard streams as WASI's.

use bytes::Bytes;
use wasmtime::component::Resource;
use wasmtime_wasi::p2::bindings::cli::{stderr, stdin, stdout};
use wasmtime_wasi_io::{
    poll::Pollable,
    streams::{DynInputStream, DynOutputStream, InputStream, OutputStream, StreamError, StreamResult},
};

use crate::{
    Call,
    engine::{Input, Output, OutputError, Stream},
    sandbox::cell::Cell,
};

struct Reading {
    input: Input,
    call: Call,
}

#[async_trait::async_trait]
impl Pollable for Reading {
    async fn ready(&mut self) {
        self.input.ready().await;
    }
}

impl InputStream for Reading {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.input.read(&self.call, size).map_err(|error| StreamError::Trap(error.into()))?.ok_or(StreamError::Closed)
    }
}

struct Writing {
    output: Output,
    stream: Stream,
    call: Call,
}

#[async_trait::async_trait]
impl Pollable for Writing {
    async fn ready(&mut self) {
        self.output.wait_for_room().await;
    }
}

impl OutputStream for Writing {
    fn check_write(&mut self) -> StreamResult<usize> {
        self.output.room(self.stream).map_err(for_guest)
    }

    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.output.write(&self.call, self.stream, bytes).map_err(for_guest)
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }
}

fn for_guest(error: OutputError) -> StreamError {
    match error {
        OutputError::Closed => StreamError::Closed,
        OutputError::Fatal(error) => StreamError::Trap(error.into()),
    }
}

impl Cell {
    fn writing(&mut self, stream: Stream) -> wasmtime::Result<Resource<DynOutputStream>> {
        let writing = Writing { output: self.launch.output.clone(), stream, call: self.call.clone() };
        Ok(self.table.push(Box::new(writing) as DynOutputStream)?)
    }
}

impl stdin::Host for Cell {
    fn get_stdin(&mut self) -> wasmtime::Result<Resource<DynInputStream>> {
        let reading = Reading { input: self.launch.input.clone(), call: self.call.clone() };
        Ok(self.table.push(Box::new(reading) as DynInputStream)?)
    }
}

impl stdout::Host for Cell {
    fn get_stdout(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.writing(Stream::Stdout)
    }
}

impl stderr::Host for Cell {
    fn get_stderr(&mut self) -> wasmtime::Result<Resource<DynOutputStream>> {
        self.writing(Stream::Stderr)
    }
}
