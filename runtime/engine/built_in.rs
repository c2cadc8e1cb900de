//! The paths that every Linux has and no grant speaks of. None of them leads to a file that a cell could change.

use std::{fs::File, io::Read};

use bytes::Bytes;
use rustix::io::Errno;

use crate::{
    Call, Result,
    broker::{files::FileResult, time_zone::TimeZone},
    engine::{Channel, Positioned, channel::to_take},
    terms::programs,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Device {
    Null,
    Zero,
    Full,
    Random,
}

pub(crate) fn built_in(call: &Call, path: &str) -> Result<Option<Channel>> {
    let device = match path {
        "/dev/null" => Device::Null,
        "/dev/zero" => Device::Zero,
        "/dev/full" => Device::Full,
        "/dev/random" | "/dev/urandom" => Device::Random,
        _ => return file(path).map(|(bytes, mode)| Positioned::memory(call, bytes, mode)).transpose(),
    };
    Ok(Some(Channel::Device(device)))
}

/// Its content and its mode.
fn file(path: &str) -> Option<(Vec<u8>, u32)> {
    if let Some(name) = programs::name_in_system_folder(path) {
        return programs::provider(name).map(|_| (Vec::new(), 0o555));
    }
    let zone = match path {
        "/etc/localtime" => TimeZone::of_user(),
        _ => TimeZone::named(path.strip_prefix("/usr/share/zoneinfo/")?),
    };
    // An empty one is taken for UTC, where a missing one would be a refusal.
    Some((if let Some(TimeZone::Rules(rules)) = zone { rules } else { Vec::new() }, 0o444))
}

impl Device {
    pub(super) fn read(self, most: usize, until: Option<u8>) -> FileResult<Bytes> {
        let mut bytes = vec![0; if self == Self::Null { 0 } else { most }];
        if self == Self::Random {
            File::open("/dev/urandom")?.read_exact(&mut bytes)?;
        }
        bytes.truncate(to_take(&bytes, most, until));
        Ok(bytes.into())
    }

    pub(super) fn write(self) -> FileResult<()> {
        if self == Self::Full { Err(Errno::NOSPC.into()) } else { Ok(()) }
    }
}
