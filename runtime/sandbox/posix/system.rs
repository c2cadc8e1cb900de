//! Modes, locks, the time zone, and what an engine has to report.

use crate::{
    Cause, Error,
    base::text,
    broker::{files, time_zone::TimeZone},
    engine::search,
    inspect::packages::{package_of_module, pin_hint},
    sandbox::{
        cell::Cell,
        files::types::ErrorCode,
        posix::{
            errors::{Answer, answer},
            skillcell::posix::system::{Host, LockKind, MissingKind, Target, Zone},
        },
    },
};

impl Host for Cell {
    async fn set_mode(&mut self, target: Target, mode: u32) -> Answer<()> {
        let path = match target {
            Target::Path(path) => self.absolute(&path),
            Target::LastFstat => self.last_fstat().and_then(|handle| self.own_path(&handle)),
        };
        if let Ok(path) = &path {
            self.files.ask_for(&path.text, files::Purpose::Change).await;
        }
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

    async fn access(&mut self, path: String, wanted: u32) -> wasmtime::Result<bool> {
        self.posix()?;
        let Ok(path) = self.absolute(&path) else { return Ok(false) };
        self.files.ask_for(&path.text, files::Purpose::Look).await;
        Ok(self.files.allows(&path, wanted))
    }

    fn can_list(&mut self, path: String) -> wasmtime::Result<bool> {
        self.posix()?;
        Ok(self.absolute(&path).is_ok_and(|path| self.files.may_list(&path.text)))
    }

    fn lock(&mut self, kind: LockKind, range: Option<(u64, u64)>) -> Answer<()> {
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
        let (call, plain) = (&self.call, text::plain_name(&name));
        match kind {
            MissingKind::Program => search::note_missing(call, &name),
            MissingKind::Package => {
                let wanted = format!("the script wanted the package `{plain}`, which is not built in or pinned");
                let pin = call.skill().zip(package_of_module(&name)).map(|(skill, package)| pin_hint(skill, &package));
                call.suggest([wanted].into_iter().chain(pin).collect::<Vec<_>>().join("; "));
            }
            MissingKind::StandardModule => {
                call.suggest(format!("the script wanted the module `{plain}`, which the sandbox lacks"));
            }
            MissingKind::Socket => {
                call.suggest("the script wanted a socket, and the sandbox has only HTTP to granted hosts".into());
            }
        }
        Ok(())
    }

    fn stop(&mut self, reason: String) -> wasmtime::Result<()> {
        self.posix()?;
        let reason = text::one_line(&text::shorten(&reason, 500));
        Err(Error::failed(Cause::Differs, format!("the run would differ from the real program here: {reason}")).into())
    }
}
