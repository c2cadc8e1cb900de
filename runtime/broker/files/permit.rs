use std::os::fd::{AsFd, OwnedFd};

use cap_std::fs::Dir;
use rustix::{
    fs::{AtFlags, CWD, OFlags},
    io::Errno,
};

use crate::{
    Access, Call,
    base::disk,
    broker::files::{FileError, FileResult, Stat},
    journal::Entry,
    policy::{Act, Refusal},
};

/// A resolved host path that has passed its checks. Nothing else is ever opened for a guest.
pub(super) struct Permit {
    real: String,
    /// It lies in the scratch folder, where no rule holds and nothing lasts.
    pub scratch: bool,
    /// It is an engine's own or the machine's, and so does not change while a cell lasts.
    pub is_engines: bool,
}

/// A handle on the folder that holds a permit's path, and the name there.
pub(super) struct Parent<'a> {
    pub folder: Dir,
    pub name: &'a str,
    path: &'a str,
}

impl Permit {
    pub fn granted(call: &Call, path: &str, need: Access) -> Result<Self, Refusal> {
        let real = resolved(call, path);
        call.grant().check_path(&real, need).map(|()| Self::to_look_at(real))
    }

    pub fn in_scratch(real: String) -> Self {
        Self { scratch: true, ..Self::to_look_at(real) }
    }

    pub fn of_engine(real: String) -> Self {
        Self { is_engines: true, ..Self::to_look_at(real) }
    }

    /// For seeing that a name is there in a folder that may be listed.
    pub fn to_look_at(real: String) -> Self {
        Self { real, scratch: false, is_engines: false }
    }

    pub fn real(&self) -> &str {
        &self.real
    }

    pub fn open(&self, call: &Call, flags: OFlags) -> FileResult<OwnedFd> {
        disk::open_no_links(CWD, self.real.as_ref(), flags).map_err(|errno| self.explain(call, errno))
    }

    pub fn parent(&self, call: &Call) -> FileResult<Parent<'_>> {
        let (folder, name) = disk::open_parent(&self.real).map_err(|errno| self.explain(call, errno))?;
        Ok(Parent { folder, name, path: &self.real })
    }

    fn explain(&self, call: &Call, errno: Errno) -> FileError {
        match errno {
            Errno::LOOP => self.refuse_link(call),
            Errno::NXIO => self.refuse_special(call),
            other => other.into(),
        }
    }

    pub fn refuse_link(&self, call: &Call) -> FileError {
        let refusal = Refusal::never("it is a symlink or lies behind one").instead("name and grant the real path");
        FileError::refused(call, refusal, Act::new("open", &self.real))
    }

    pub fn refuse_special(&self, call: &Call) -> FileError {
        let refusal = Refusal::never("a cell opens only regular files and folders");
        FileError::refused(call, refusal, Act::new("open", &self.real))
    }
}

impl Parent<'_> {
    pub fn stat(&self) -> FileResult<Stat> {
        Ok(Stat::on_disk(&rustix::fs::statat(&self.folder, self.name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub fn entry(&self) -> Entry<'_> {
        Entry { folder: self.folder.as_fd(), name: self.name, path: self.path }
    }
}

/// The path in the spelling that rules compare.
pub(super) fn resolved(call: &Call, path: &str) -> String {
    let respelled =
        call.grant().respelled().filter_map(|place| Some((place.spelled.len(), place.respell(path)?))).max();
    respelled.map_or_else(|| path.into(), |(_, real)| real)
}
