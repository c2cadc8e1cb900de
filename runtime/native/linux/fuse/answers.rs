//! Replying to the kernel, and waiting for its next request.

use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use fuser::{Errno, FileHandle, Generation, ReplyAttr, ReplyData, ReplyEmpty, ReplyEntry, ReplyOpen};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::native::linux::fuse::{handles::Opened, served::Server, tree::Entry};

/// About as long as it takes to wake a sleeping core, and so as long as a program takes to come back with more.
const LINGER: Duration = Duration::from_micros(60);

impl Server {
    /// Requests come in runs. Waking this thread for each would cost more than most take to answer.
    pub fn linger(&self) {
        static HAS_CORES: LazyLock<bool> =
            LazyLock::new(|| std::thread::available_parallelism().is_ok_and(|cores| cores.get() > 1));
        let has_request = || poll(&mut [PollFd::new(&self.device, PollFlags::IN)], Some(&Timespec::default())) != Ok(0);
        let end = Instant::now() + LINGER;
        while *HAS_CORES && !has_request() && Instant::now() < end {
            std::thread::yield_now();
        }
    }

    pub fn answer(&self, reply: ReplyEmpty, result: Result<(), Errno>) {
        match result {
            Ok(()) => reply.ok(),
            Err(errno) => reply.error(errno),
        }
        self.linger();
    }

    pub fn answer_entry(&self, reply: ReplyEntry, entry: Result<Entry, Errno>) {
        match entry {
            Ok(entry) => {
                reply.entry_with_ttls(&entry.attributes_last, &entry.name_lasts, &entry.attributes, Generation(0))
            }
            Err(errno) => reply.error(errno),
        }
        self.linger();
    }

    pub fn answer_attributes(&self, reply: ReplyAttr, entry: Result<Entry, Errno>) {
        match entry {
            Ok(entry) => reply.attr(&entry.attributes_last, &entry.attributes),
            Err(errno) => reply.error(errno),
        }
        self.linger();
    }

    pub fn answer_data(&self, reply: ReplyData, data: Result<impl AsRef<[u8]>, Errno>) {
        match data {
            Ok(data) => reply.data(data.as_ref()),
            Err(errno) => reply.error(errno),
        }
        self.linger();
    }

    pub fn answer_open(&self, reply: ReplyOpen, opened: Result<Opened, Errno>) {
        match opened {
            Ok((handle, flags)) => reply.opened(FileHandle(handle), flags),
            Err(errno) => reply.error(errno),
        }
        self.linger();
    }
}
