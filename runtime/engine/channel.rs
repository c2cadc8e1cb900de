//! What a descriptor reads or writes. Programs hand these to their children.

use std::{io::SeekFrom, sync::Arc};

use bytes::Bytes;
use rustix::io::Errno;

use crate::{
    Call,
    broker::files::FileResult,
    engine::{
        Input, Output, Positioned, Stream,
        built_in::Device,
        pipe::{PIPE_BYTES, Reader, Writer},
    },
};

#[derive(Clone)]
pub(crate) enum Channel {
    /// The call's own streams.
    Input(Input),
    Output(Output, Stream),
    Reader(Arc<Reader>),
    Writer(Arc<Writer>),
    Positioned(Arc<Positioned>),
    Device(Device),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ChannelKind {
    File,
    Pipe,
    Device,
}

pub(crate) struct Status {
    pub kind: ChannelKind,
    pub mode: u32,
    pub inode: u64,
    pub size: u64,
}

/// A program's descriptors, by their numbers.
#[derive(Clone, Default)]
pub(crate) struct Channels(pub Vec<(u32, Channel)>);

impl Channels {
    pub fn standard(input: Input, output: &Output) -> Self {
        let writing = |stream| Channel::Output(output.clone(), stream);
        Self(vec![(0, Channel::Input(input)), (1, writing(Stream::Stdout)), (2, writing(Stream::Stderr))])
    }

    pub fn get(&self, number: u32) -> Option<&Channel> {
        self.0.iter().find(|(known, _)| *known == number).map(|(_, channel)| channel)
    }
}

/// How many of the bytes that are there a read takes.
pub(super) fn to_take(there: &[u8], most: usize, until: Option<u8>) -> usize {
    let there = &there[..most.min(there.len())];
    until.and_then(|last| memchr::memchr(last, there)).map_or(there.len(), |at| at + 1)
}

impl Channel {
    /// None if nothing has come yet, and no bytes at the end. It stops after the byte `until`.
    pub fn read(&self, call: &Call, most: usize, until: Option<u8>) -> FileResult<Option<Bytes>> {
        match self {
            Self::Input(input) => Ok(input.read(call, most, until)?),
            Self::Reader(reader) => Ok(reader.read(most, until)),
            Self::Positioned(file) => file.read(most, until).map(Some),
            Self::Device(device) => device.read(most.min(PIPE_BYTES), until).map(Some),
            Self::Output(..) | Self::Writer(_) => Err(Errno::BADF.into()),
        }
    }

    pub async fn readable(&self) {
        match self {
            Self::Input(input) => input.ready().await,
            Self::Reader(reader) => reader.readable().await,
            _ => {}
        }
    }

    /// How many bytes the next write may have.
    pub fn room(&self) -> FileResult<usize> {
        match self {
            Self::Output(output, stream) => output.room(*stream),
            Self::Writer(writer) => writer.room(),
            Self::Positioned(_) | Self::Device(_) => Ok(PIPE_BYTES),
            Self::Input(_) | Self::Reader(_) => Err(Errno::BADF.into()),
        }
    }

    /// All of the bytes, for which there must have been room.
    pub fn write(&self, call: &Call, bytes: Bytes) -> FileResult<()> {
        match self {
            Self::Output(output, stream) => output.write(call, *stream, bytes),
            Self::Writer(writer) => writer.write(call, &bytes),
            Self::Positioned(file) => file.write(&bytes),
            Self::Device(device) => device.write(),
            Self::Input(_) | Self::Reader(_) => Err(Errno::BADF.into()),
        }
    }

    pub async fn writable(&self) {
        match self {
            Self::Output(output, _) => output.wait_for_room().await,
            Self::Writer(writer) => writer.writable().await,
            _ => {}
        }
    }

    /// Say something short in a program's name, if there is anyone to hear it.
    pub async fn tell(&self, call: &Call, message: String) {
        self.writable().await;
        let _ = self.write(call, message.into());
    }

    pub fn seek(&self, to: SeekFrom) -> FileResult<u64> {
        match self {
            Self::Positioned(file) => file.seek(to),
            Self::Device(_) => Ok(0),
            _ => Err(Errno::SPIPE.into()),
        }
    }

    pub fn status(&self) -> FileResult<Status> {
        let (kind, inode) = match self {
            Self::Positioned(file) => return file.status(),
            Self::Device(device) => (ChannelKind::Device, *device as u64 + 1),
            Self::Input(input) if input.is_device() => (ChannelKind::Device, 0),
            Self::Reader(reader) => (ChannelKind::Pipe, reader.number()),
            _ => (ChannelKind::Pipe, 0),
        };
        Ok(Status { kind, mode: 0o666, inode, size: 0 })
    }
}

/// For an adapter whose program may claim to have had room.
pub(super) fn overran(call: &Call) -> crate::Error {
    let message = format!("`{}` crashed: it wrote more than `check-write` allowed", call.name());
    crate::Error::failed(crate::Cause::Tool, message)
}
