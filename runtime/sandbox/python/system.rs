//! `skillcell:python/system`: what POSIX has and WASI lacks. `engine/python.wit` describes it.

use wasmtime::component::Resource;

pub(in crate::sandbox) use self::skillcell::python::system::add_to_linker;
use self::skillcell::python::system::{Host, LockKind, MissingKind, Target, Zone};
use crate::{
    Cause, Error,
    base::text,
    broker::{files, time_zone::TimeZone},
    policy::GuestPath,
    sandbox::{
        cell::Cell,
        files::{Descriptor, Fault, types::ErrorCode},
        python::Posix,
    },
};

wasmtime::component::bindgen!({
    path: ["wit", "runtime/sandbox/python/engine/python.wit"],
    interfaces: "import skillcell:python/system;",
    imports: { default: trappable },
});

pub(in crate::sandbox) const SYSTEM: &str = "skillcell:python/system";

type Answer = wasmtime::Result<Result<(), String>>;

impl Cell {
    /// Any component can import the interface, and only the engine may use it.
    fn posix(&mut self) -> wasmtime::Result<&mut Posix> {
        let not_python =
            || Error::invalid(Cause::Component, format!("`{SYSTEM}` is for skillcell's Python engine alone"));
        Ok(self.posix.as_mut().ok_or_else(not_python)?)
    }

    fn last_fstat(&mut self) -> Result<Resource<Descriptor>, Fault> {
        let last = self.posix().map_err(Fault::Trap)?.last_fstat.take();
        let handle = Resource::new_borrow(last.ok_or(ErrorCode::BadDescriptor)?);
        self.table.get(&handle).map_err(|_| ErrorCode::BadDescriptor)?;
        Ok(handle)
    }

    fn absolute(&mut self, path: &str) -> Result<GuestPath, Fault> {
        self.posix().map_err(Fault::Trap)?;
        Ok(self.files.resolve("/", &format!(".{path}"))?)
    }
}

impl Host for Cell {
    fn set_mode(&mut self, target: Target, mode: u32) -> Answer {
        let path = match target {
            Target::Path(path) => self.absolute(&path),
            Target::LastFstat => self.last_fstat().and_then(|handle| self.own_path(&handle)),
        };
        answer(path.and_then(|path| Ok(self.files.set_mode(&path, mode)?)))
    }

    fn next_mode(&mut self, mode: Option<u32>) -> wasmtime::Result<()> {
        self.posix()?.next_mode = mode;
        Ok(())
    }

    fn umask(&mut self, new: Option<u32>) -> wasmtime::Result<u32> {
        self.posix()?;
        Ok(self.files.umask(new))
    }

    fn access(&mut self, path: String, wanted: u32) -> wasmtime::Result<bool> {
        self.posix()?;
        Ok(self.absolute(&path).is_ok_and(|path| self.files.allows(&path, wanted)))
    }

    fn lock(&mut self, kind: LockKind, range: Option<(u64, u64)>) -> Answer {
        let kind = match kind {
            LockKind::Shared => files::LockKind::Shared,
            LockKind::Exclusive => files::LockKind::Exclusive,
            LockKind::Unlocked => files::LockKind::Unlocked,
        };
        answer(self.last_fstat().and_then(|handle| {
            let file = self.table.get(&handle)?.file.as_ref().ok_or(ErrorCode::IsDirectory)?;
            Ok(range.map_or_else(|| file.lock(kind), |(start, length)| file.lock_range(kind, start, length))?)
        }))
    }

    fn time_zone(&mut self) -> wasmtime::Result<Option<Zone>> {
        self.posix()?;
        Ok(TimeZone::of_user().map(|zone| match zone {
            TimeZone::Rules(file) => Zone::Rules(file),
            TimeZone::Named(name) => Zone::Named(name),
        }))
    }

    fn missing(&mut self, kind: MissingKind, name: String) -> wasmtime::Result<()> {
        self.posix()?;
        // The name is the script's, and goes among our own words.
        let is_plain = |c: &char| c.is_alphanumeric() || "._-+/".contains(*c);
        let name: String = name.chars().take_while(is_plain).take(80).collect();
        self.call.suggest(match kind {
            MissingKind::Package => format!("the script wanted the package `{name}`, which is not built in or pinned"),
            MissingKind::StandardModule => format!("the script wanted the module `{name}`, which the sandbox lacks"),
            MissingKind::Program => format!("the script wanted the program `{name}`, and the sandbox starts none"),
            MissingKind::Socket => "the script wanted a socket, and the sandbox has only HTTP to granted hosts".into(),
        });
        Ok(())
    }

    fn stop(&mut self, reason: String) -> wasmtime::Result<()> {
        self.posix()?;
        let reason = text::one_line(&text::shorten(&reason, 500));
        Err(Error::failed(Cause::Differs, format!("the run would differ from python3 here: {reason}")).into())
    }
}

fn answer(result: Result<(), Fault>) -> Answer {
    let code = match result {
        Ok(()) => return Ok(Ok(())),
        Err(Fault::Trap(trap)) => return Err(trap),
        Err(Fault::Code(code)) => code,
    };
    let name = match code {
        ErrorCode::Access => "EACCES",
        ErrorCode::BadDescriptor => "EBADF",
        ErrorCode::Invalid => "EINVAL",
        ErrorCode::IsDirectory => "EISDIR",
        ErrorCode::NameTooLong => "ENAMETOOLONG",
        ErrorCode::NoEntry => "ENOENT",
        ErrorCode::NotDirectory => "ENOTDIR",
        ErrorCode::NotPermitted => "EPERM",
        ErrorCode::ReadOnly => "EROFS",
        ErrorCode::WouldBlock => "EAGAIN",
        _ => "EIO",
    };
    Ok(Err(name.into()))
}
