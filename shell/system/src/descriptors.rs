use std::{cell::RefCell, collections::BTreeMap, io, sync::Arc};

use crate::{Channel, Opening, host};

/// A table of descriptors. A copy is cheap, and changes by itself.
#[derive(Clone, Default)]
pub struct Descriptors(Arc<BTreeMap<i32, Channel>>);

pub struct StandIn(Descriptors);

impl Drop for StandIn {
    fn drop(&mut self) {
        INHERITED.set(std::mem::take(&mut self.0));
    }
}

thread_local! {
    static INHERITED: RefCell<Descriptors> = {
        let inherited = |number| Some((number as i32, host::inherited(number)?.into()));
        RefCell::new(Descriptors(Arc::new(host::descriptors().into_iter().filter_map(inherited).collect())))
    };
}

impl Descriptors {
    /// Those that this process started with.
    pub fn inherited() -> Self {
        INHERITED.with_borrow(Self::clone)
    }

    /// Until the result is dropped, `/dev/stdin` and the like lead to these.
    pub fn stand_in_for_inherited(&self) -> StandIn {
        StandIn(INHERITED.replace(self.clone()))
    }

    pub fn get(&self, number: i32) -> io::Result<&Channel> {
        self.0.get(&number).ok_or_else(|| io::Error::from_raw_os_error(libc::EBADF))
    }

    pub fn is_open(&self, number: i32) -> bool {
        self.0.contains_key(&number)
    }

    /// Give back what it was. None is closed.
    pub fn replace(&mut self, number: i32, channel: Option<Channel>) -> Option<Channel> {
        match channel {
            Some(channel) => Arc::make_mut(&mut self.0).insert(number, channel),
            None => Arc::make_mut(&mut self.0).remove(&number),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (i32, &Channel)> {
        self.0.iter().map(|(number, channel)| (*number, channel))
    }

    /// The descriptor that a path such as `/dev/stdin` or `/dev/fd/63` stands for.
    pub fn number_in(path: &str) -> Option<i32> {
        match path {
            "/dev/stdin" => Some(0),
            "/dev/stdout" => Some(1),
            "/dev/stderr" => Some(2),
            _ => path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"))?.parse().ok(),
        }
    }

    /// None if the path is for the file system to find.
    pub fn find(&self, path: &str) -> Option<io::Result<Channel>> {
        match Self::number_in(path) {
            Some(number) => Some(self.get(number).cloned().map_err(|_| io::Error::from_raw_os_error(libc::ENOENT))),
            None => host::open_built_in(path).map(|built_in| Ok(built_in.into())),
        }
    }

    /// The path is absolute.
    pub fn open(&self, path: &str, how: Opening) -> io::Result<Channel> {
        self.find(path).unwrap_or_else(|| Channel::open(path, how))
    }
}
