//! The store. A bundle is written under its digest first, and one rename of the lock file then makes it count,
//! so a crash, a full disk or a second install leaves the old state or the new.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use crate::{
    Cause, Error, Home, Pin, Remedy, Result, SkillName, Snapshot,
    base::disk,
    install::{claims::Claims, is_url},
    state::{Lock, copies, stored},
};

pub(crate) struct Store<'a> {
    pub home: &'a Home,
}

impl Store<'_> {
    /// `new` are the bundles to write, and `pins` all that the lock file is to name.
    pub fn install(&self, new: &[&Snapshot], pins: &[(SkillName, Pin)], also: Option<&Path>) -> Result<()> {
        self.change(|lock, claims| {
            claims.add(pins.iter().map(|(_, pin)| pin.digest))?;
            new.iter().try_for_each(|skill| copies::verified(skill, &self.home.bundles()).map(drop))?;
            // Another process may have removed one since it was staged.
            let mut old = pins.iter().filter(|(name, _)| !new.iter().any(|skill| skill.name() == name));
            old.try_for_each(|(name, pin)| self.stored_copy(name, pin).map(drop))?;
            lock.skills.extend(pins.iter().cloned());
            self.change_other(also, |lock, folder| {
                lock.skills.extend(pins.iter().cloned().map(|(name, pin)| (name, relative_to(folder, pin))))
            })
        })
    }

    pub fn uninstall(&self, names: &[String], also: Option<&Path>) -> Result<()> {
        self.change(|lock, _| {
            names
                .iter()
                .try_for_each(|name| lock.skills.remove(name.as_str()).map(drop).ok_or_else(|| not_installed(name)))?;
            self.change_other(also, |lock, _| lock.skills.retain(|name, _| !names.iter().any(|own| **own == **name)))
        })
    }

    pub fn installed(&self) -> Result<BTreeMap<SkillName, Pin>> {
        Ok(stored::load::<Lock>(&self.home.lock_file())?.skills)
    }

    pub fn verify(&self, lock: &Path) -> Result<Vec<(SkillName, Result<()>)>> {
        let installed = self.installed()?;
        let check = |(name, pin): (SkillName, Pin)| {
            let verdict = match installed.get(&name) {
                Some(own) => self.stored_copy(&name, own).and_then(|skill| pin.check(&skill)),
                None => Err(not_installed(&name).remedy(Remedy::InstallLocked, |how| format!("run {how}"))),
            };
            (name, verdict)
        };
        Ok(read_lock(lock)?.skills.into_iter().map(check).collect())
    }

    pub(super) fn stored_copy(&self, name: &SkillName, pin: &Pin) -> Result<Snapshot> {
        Snapshot::read(pin.folder(self.home, name)).and_then(|skill| pin.check(&skill).map(|()| skill))
    }

    fn change(&self, change: impl FnOnce(&mut Lock, &mut Claims) -> Result<()>) -> Result<()> {
        let (_turn, file) = (disk::lock_dir(&self.home.config)?, self.home.lock_file());
        let mut lock: Lock = stored::load(&file)?;
        let digests = |lock: &Lock| lock.skills.values().map(|pin| pin.digest).collect();
        let mut claims = Claims::open(self.home, digests(&lock))?;
        let changed = change(&mut lock, &mut claims).and_then(|()| stored::save(&file, &lock));
        claims.keep_only(digests(&stored::load(&file)?));
        changed
    }

    /// Only while the store's own lock is held, and before its lock file is written.
    fn change_other(&self, file: Option<&Path>, change: impl FnOnce(&mut Lock, &Path)) -> Result<()> {
        let Some(file) = file.map(disk::absolute).transpose()?.map(|file| disk::resolve(&file)) else { return Ok(()) };
        if file == disk::resolve(&self.home.lock_file()) {
            return Ok(());
        }
        // Another home may be writing it too. Our own folder is locked already.
        let folder = file.parent().unwrap_or(&file);
        let _held = (folder != disk::resolve(&self.home.config)).then(|| disk::lock_dir(folder)).transpose()?;
        let mut lock = stored::load(&file)?;
        change(&mut lock, folder);
        stored::save(&file, &lock)
    }
}

/// A lock file in a project names the project's own folders relative to itself, so that it works in any checkout.
fn relative_to(folder: &Path, pin: Pin) -> Pin {
    let inside = Path::new(&pin.source).strip_prefix(folder).ok().map(|path| format!("./{}", path.display()));
    Pin { source: inside.unwrap_or(pin.source), ..pin }
}

pub(super) fn read_lock(file: &Path) -> Result<Lock> {
    let file: PathBuf = file
        .canonicalize()
        .map_err(|error| Error::unreadable(file, error).remedy(Remedy::Install, |how| format!("{how} writes one")))?;
    let mut lock: Lock = stored::load(&file)?;
    let is_id = |commit: &str| commit.len() >= 40 && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some((name, _)) = lock.skills.iter().find(|(_, pin)| !pin.commit.as_deref().is_none_or(is_id)) {
        return Err(Error::invalid(Cause::Source, format!("the `commit` of `{name}` is no commit's whole id"))
            .at(file.display()));
    }
    for pin in lock.skills.values_mut().filter(|pin| !is_url(&pin.source)) {
        pin.source = disk::tidy(&file.with_file_name(&pin.source)).to_string_lossy().into();
    }
    Ok(lock)
}

pub(super) fn not_installed(name: &str) -> Error {
    Error::invalid(Cause::UnknownSkill, format!("`{name}` is not installed"))
}
