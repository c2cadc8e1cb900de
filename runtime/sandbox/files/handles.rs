//! What a guest's handles hold, and the broker's values in WASI's terms.

use std::sync::Arc;

use rustix::fs::Timespec;

use crate::{
    broker::files::{FileKind, Listing, NewTime, SharedFile, Stat},
    sandbox::files::bindings::{
        Attempt,
        types::{Datetime, DescriptorStat, DescriptorType, ErrorCode, NewTimestamp},
    },
};

pub struct Descriptor {
    pub(in crate::sandbox) path: String,
    /// None for a folder.
    pub(in crate::sandbox) file: Option<Arc<SharedFile>>,
}

pub struct Entries {
    pub(super) folder: String,
    pub(super) listing: Listing,
}

pub(super) fn wasi_kind(kind: FileKind) -> DescriptorType {
    match kind {
        FileKind::File => DescriptorType::RegularFile,
        FileKind::Folder => DescriptorType::Directory,
        FileKind::Link => DescriptorType::SymbolicLink,
        // The C library of some guests aborts on the types that it never expects to see.
        FileKind::Special => DescriptorType::Unknown,
    }
}

pub(super) fn wasi_stat(stat: &Stat) -> DescriptorStat {
    let time = |time: Timespec| {
        Some(Datetime { seconds: time.tv_sec.try_into().unwrap_or(0), nanoseconds: time.tv_nsec as u32 })
    };
    DescriptorStat {
        type_: wasi_kind(stat.kind),
        link_count: stat.links,
        size: stat.size,
        data_access_timestamp: time(stat.accessed),
        data_modification_timestamp: time(stat.modified),
        status_change_timestamp: time(stat.changed),
    }
}

pub(super) fn new_time(time: NewTimestamp) -> Attempt<NewTime> {
    Ok(match time {
        NewTimestamp::NoChange => NewTime::Unchanged,
        NewTimestamp::Now => NewTime::Now,
        NewTimestamp::Timestamp(at) => NewTime::At(Timespec {
            tv_sec: at.seconds.try_into().map_err(|_| ErrorCode::Overflow)?,
            tv_nsec: at.nanoseconds.into(),
        }),
    })
}
