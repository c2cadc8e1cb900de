use wasmtime::component::Resource;

use crate::{
    Cause, Error,
    policy::GuestPath,
    sandbox::{
        cell::Cell,
        files::{Descriptor, Fault, types::ErrorCode},
        posix::databases::Databases,
        python::Slate,
    },
};

/// What a cell keeps for one of our engines, whose C library cannot say these things through WASI.
#[derive(Default)]
pub(in crate::sandbox) struct Posix {
    /// Of what the next `open` or `mkdir` makes.
    pub next_mode: Option<u32>,
    /// The handle that the engine means by `last-fstat`.
    pub last_fstat: Option<u32>,
    pub databases: Databases,
    pub slate: Slate,
}

impl Cell {
    /// Any component can import the interfaces, and only an engine may use them.
    pub(super) fn posix(&mut self) -> wasmtime::Result<&mut Posix> {
        let not_ours = || Error::invalid(Cause::Component, "`skillcell:posix` is for skillcell's own engines alone");
        Ok(self.posix.as_mut().ok_or_else(not_ours)?)
    }

    pub(super) fn last_fstat(&mut self) -> Result<Resource<Descriptor>, Fault> {
        let last = self.posix().map_err(Fault::Trap)?.last_fstat.take();
        let handle = Resource::new_borrow(last.ok_or(ErrorCode::BadDescriptor)?);
        self.table.get(&handle).map_err(|_| ErrorCode::BadDescriptor)?;
        Ok(handle)
    }

    pub(super) fn absolute(&mut self, path: &str) -> Result<GuestPath, Fault> {
        self.posix().map_err(Fault::Trap)?;
        Ok(self.files.resolve("/", &format!(".{path}"))?)
    }
}
