//! Children and channels, each function a thin call into `engine/`.

use std::{io::SeekFrom, time::Duration};

use futures::{FutureExt, future::select_all};
use rustix::io::Errno;
use wasmtime::component::Resource;

use crate::{
    broker::files::{self, FileResult, SharedFile},
    engine::{self, Channel, ChannelKind, Channels, Child, Positioned, search},
    sandbox::{
        cell::Cell,
        files::{Fault, before_changing, types::ErrorCode},
        posix::{
            errors::{Answer, answer},
            skillcell::posix::processes::{
                Command, Ending, Event, Host, HostChannel, HostChild, Kind, Opening, Status, Whence,
            },
        },
    },
};

pub struct ChannelHandle(Channel);

pub struct ChildHandle(Child);

type Handle = Resource<ChannelHandle>;

impl Cell {
    fn hand_over(&mut self, channel: Channel) -> wasmtime::Result<Handle> {
        self.posix()?;
        Ok(self.table.push(ChannelHandle(channel))?)
    }

    fn channel(&self, handle: &Handle) -> wasmtime::Result<&Channel> {
        Ok(&self.table.get(handle)?.0)
    }

    async fn open_channel(&mut self, path: &str, flags: Opening) -> Result<Handle, Fault> {
        let path = self.absolute(path)?;
        let how = files::Opening {
            read: flags.contains(Opening::READ),
            write: flags.contains(Opening::WRITE),
            create: flags.contains(Opening::CREATE),
            truncate: flags.contains(Opening::TRUNCATE),
            ..files::Opening::default()
        };
        if how.changes() {
            before_changing(&path.text).await;
        }
        self.files.ask_for(&path.text, how.purpose()).await;
        let file = self.files.open(&path, how)?.ok_or(Errno::ISDIR)?;
        let position = (!flags.contains(Opening::APPEND)).then_some(0);
        self.hand_over(Positioned::file(SharedFile::new(file), position)).map_err(Fault::Trap)
    }
}

impl Host for Cell {
    fn descriptors(&mut self) -> wasmtime::Result<Vec<u32>> {
        Ok(self.launch.channels.0.iter().map(|(number, _)| *number).collect())
    }

    fn inherited(&mut self, number: u32) -> wasmtime::Result<Option<Handle>> {
        self.launch.channels.get(number).cloned().map(|channel| self.hand_over(channel)).transpose()
    }

    fn pipe(&mut self) -> wasmtime::Result<(Handle, Handle)> {
        let (reader, writer) = engine::pipe(&self.call)?;
        Ok((self.hand_over(reader)?, self.hand_over(writer)?))
    }

    fn holding(&mut self, bytes: Vec<u8>) -> wasmtime::Result<Handle> {
        self.hand_over(Positioned::memory(&self.call, bytes, 0o600)?)
    }

    async fn open(&mut self, path: String, flags: Opening) -> Answer<Handle> {
        answer(self.open_channel(&path, flags).await)
    }

    fn open_built_in(&mut self, path: String) -> wasmtime::Result<Option<Handle>> {
        self.posix()?;
        engine::built_in(&self.call, &path)?.map(|channel| self.hand_over(channel)).transpose()
    }

    fn share_last_fstat(&mut self, position: Option<u64>) -> Answer<Handle> {
        answer(self.last_fstat().and_then(|handle| {
            let file = self.table.get(&handle)?.file.clone().ok_or(ErrorCode::IsDirectory)?;
            self.hand_over(Positioned::file(file, position)).map_err(Fault::Trap)
        }))
    }

    fn find_programs(&mut self, name: String, search_path: String, folder: String) -> wasmtime::Result<Vec<String>> {
        self.posix()?;
        Ok(search::find(&mut self.files, &name, &search_path, &folder).collect())
    }

    async fn start(&mut self, command: Command) -> Answer<Resource<ChildHandle>> {
        self.posix()?;
        let mut channels = Channels::default();
        for (number, handle) in &command.channels {
            channels.0.push((*number, self.channel(handle)?.clone()));
        }
        let Command { program, search_path, arguments: args, variables: env, folder, .. } = command;
        let command = engine::Command { program, search_path, args, env, folder, channels };
        let Some(process) = &mut self.launch.process else { return answer(Err(Errno::PERM)) };
        let started = answer(process.start(&self.call, &mut self.files, command).await)?;
        Ok(match started {
            Ok(child) => Ok(self.table.push(ChildHandle(child))?),
            Err(name) => Err(name),
        })
    }

    fn id(&mut self) -> wasmtime::Result<u32> {
        Ok(self.launch.process.as_ref().map_or(0, |process| process.id))
    }

    async fn wait(&mut self, events: Vec<Event>, nanoseconds: Option<u64>) -> wasmtime::Result<()> {
        let alarm = async move {
            match nanoseconds {
                Some(nanoseconds) => tokio::time::sleep(Duration::from_nanos(nanoseconds)).await,
                None => std::future::pending().await,
            }
        };
        let mut awaited = vec![alarm.boxed()];
        for event in &events {
            awaited.push(match event {
                Event::Readable(handle) => self.channel(handle)?.readable().boxed(),
                Event::Writable(handle) => self.channel(handle)?.writable().boxed(),
                Event::Ended(handle) => self.table.get(handle)?.0.ended().boxed(),
            });
        }
        select_all(awaited).await;
        Ok(())
    }
}

impl HostChannel for Cell {
    fn read(&mut self, handle: Handle, most: u32, until: Option<u8>) -> Answer<Option<Vec<u8>>> {
        answer(self.channel(&handle)?.read(&self.call, most as usize, until).map(|bytes| bytes.map(Vec::from)))
    }

    fn write(&mut self, handle: Handle, mut bytes: Vec<u8>) -> Answer<u32> {
        let channel = self.channel(&handle)?;
        answer(channel.room().and_then(|room| -> FileResult<u32> {
            bytes.truncate(room);
            let count = bytes.len() as u32;
            channel.write(&self.call, bytes.into()).map(|()| count)
        }))
    }

    fn has_room(&mut self, handle: Handle) -> wasmtime::Result<bool> {
        Ok(!matches!(self.channel(&handle)?.room(), Ok(0)))
    }

    fn seek(&mut self, handle: Handle, offset: i64, whence: Whence) -> Answer<u64> {
        answer(self.channel(&handle)?.seek(match whence {
            Whence::Start => SeekFrom::Start(offset as u64),
            Whence::Current => SeekFrom::Current(offset),
            Whence::End => SeekFrom::End(offset),
        }))
    }

    fn status(&mut self, handle: Handle) -> wasmtime::Result<Status> {
        let status = answer(self.channel(&handle)?.status())?.map_err(wasmtime::Error::msg)?;
        let kind = match status.kind {
            ChannelKind::File => Kind::File,
            ChannelKind::Pipe => Kind::Pipe,
            ChannelKind::Device => Kind::Device,
        };
        Ok(Status { kind, mode: status.mode, inode: status.inode, size: status.size })
    }

    fn drop(&mut self, handle: Handle) -> wasmtime::Result<()> {
        Ok(self.table.delete(handle).map(drop)?)
    }
}

impl HostChild for Cell {
    fn id(&mut self, handle: Resource<ChildHandle>) -> wasmtime::Result<u32> {
        Ok(self.table.get(&handle)?.0.id())
    }

    fn ending(&mut self, handle: Resource<ChildHandle>) -> wasmtime::Result<Option<Ending>> {
        Ok(self.table.get(&handle)?.0.ending().map(|ending| match ending {
            engine::Ending::Exited(code) => Ending::Exited(code),
            engine::Ending::Signalled(signal) => Ending::Signalled(signal),
        }))
    }

    fn kill(&mut self, handle: Resource<ChildHandle>, signal: u8) -> wasmtime::Result<()> {
        self.table.get(&handle)?.0.kill(signal);
        Ok(())
    }

    fn drop(&mut self, handle: Resource<ChildHandle>) -> wasmtime::Result<()> {
        Ok(self.table.delete(handle).map(drop)?)
    }
}
