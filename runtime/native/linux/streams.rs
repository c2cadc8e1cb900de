//! Pipes between a cell and its call's input and output.

use std::{io, os::fd::OwnedFd};

use bytes::Bytes;
use rustix::pipe::{PipeFlags, pipe_with};
use tokio::{io::AsyncWriteExt, net::unix::pipe};

use crate::{
    Call, Result,
    broker::files::{FileError, FileResult},
    engine::{Channel, Channels},
};

const CHUNK: usize = 64 << 10;

pub(super) struct Streams {
    input: Option<(pipe::Sender, Channel)>,
    outputs: [Outlet; 2],
}

/// None once whoever reads the call's output has gone.
struct Outlet(Option<(pipe::Receiver, Channel)>);

impl Streams {
    /// With the cell's ends.
    pub fn new(channels: &Channels) -> io::Result<(Self, [OwnedFd; 3])> {
        let (input, stdin) = match channels.get(0) {
            Some(Channel::Input(input)) if !input.is_empty() => {
                let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
                (Some((pipe::Sender::from_owned_fd(writer)?, Channel::Input(input.clone()))), reader)
            }
            _ => {
                let (reader, _closed) = pipe_with(PipeFlags::CLOEXEC)?;
                (None, reader)
            }
        };
        let outlet = |number| -> io::Result<_> {
            let (reader, writer) = pipe_with(PipeFlags::CLOEXEC)?;
            Ok((Outlet(Some(pipe::Receiver::from_owned_fd(reader)?).zip(channels.get(number).cloned())), writer))
        };
        let ((out, stdout), (errors, stderr)) = (outlet(1)?, outlet(2)?);
        Ok((Self { input, outputs: [out, errors] }, [stdin, stdout, stderr]))
    }

    pub fn has_input(&self) -> bool {
        self.input.is_some()
    }

    /// It ends only with an error.
    pub async fn carry(&mut self, call: &Call) -> crate::Error {
        let [out, errors] = &mut self.outputs;
        match tokio::try_join!(feed(self.input.take(), call), out.carry(call), errors.carry(call)) {
            Ok(_) => std::future::pending().await,
            Err(error) => error,
        }
    }

    /// What the cell wrote last. Bubblewrap may hold the pipes a little longer, so their end is not waited for.
    pub async fn carry_the_rest(&mut self, call: &Call) -> Result<()> {
        for outlet in &mut self.outputs {
            while outlet.carry_once(call, |pipe, bytes| Ok(rustix::io::read(pipe, bytes)?)).await? {}
        }
        Ok(())
    }

    /// Of a cell that never ran.
    pub fn complaint(&self) -> String {
        let mut bytes = vec![0; CHUNK];
        let count = self.outputs[1].0.as_ref().and_then(|(pipe, _)| rustix::io::read(pipe, &mut bytes).ok());
        String::from_utf8_lossy(&bytes[..count.unwrap_or(0)]).into()
    }
}

async fn feed(input: Option<(pipe::Sender, Channel)>, call: &Call) -> Result<()> {
    let Some((mut pipe, channel)) = input else { return Ok(()) };
    loop {
        channel.readable().await;
        match unless_closed(channel.read(call, CHUNK, None))? {
            Some(None) => {}
            Some(Some(bytes)) if !bytes.is_empty() && pipe.write_all(&bytes).await.is_ok() => {}
            _ => return Ok(()),
        }
    }
}

impl Outlet {
    async fn carry(&mut self, call: &Call) -> Result<()> {
        while let Some((pipe, _)) = &self.0
            && pipe.readable().await.is_ok()
        {
            self.carry_once(call, |pipe, bytes| pipe.try_read(bytes)).await?;
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    /// Whether there was anything. It reads only once there is room, so nothing is lost if it is dropped.
    async fn carry_once(
        &mut self,
        call: &Call,
        read: impl Fn(&pipe::Receiver, &mut [u8]) -> io::Result<usize>,
    ) -> Result<bool> {
        let Some((pipe, channel)) = &self.0 else { return Ok(false) };
        channel.writable().await;
        let mut bytes = vec![0; CHUNK];
        let goes_on = match read(pipe, &mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(false),
            Ok(count @ 1..) => {
                let written = channel.room().and_then(|_| channel.write(call, Bytes::copy_from_slice(&bytes[..count])));
                unless_closed(written)?.is_some()
            }
            _ => false,
        };
        if !goes_on {
            self.0 = None;
        }
        Ok(goes_on)
    }
}

fn unless_closed<T>(result: FileResult<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(FileError::Os(_)) => Ok(None),
        Err(FileError::Fatal(error)) => Err(error),
    }
}
