//! Links, sockets and FIFOs. A program makes them only in its private folders.

use std::os::fd::AsFd;

use rustix::{
    fs::{AtFlags, FileType, Mode},
    io::Errno,
};

use crate::{
    Access,
    base::system,
    broker::files::{FileError, FileKind, FileResult, Files, locate::Site, permit::Permit},
    policy::{Act, GuestPath, Refusal},
    tools::Quantity,
};

/// On disk, a private link has this before its target. So it leads nowhere for whatever comes by on the host.
pub(crate) const DEAD_END: &str = "/dev/null/";

/// Package managers fill these with links, without which their programs do not start.
const FOLDERS_OF_PACKAGES: [&str; 3] = ["/node_modules/", "/.venv/", "/venv/"];

impl Files {
    pub fn read_link(&mut self, path: &GuestPath) -> FileResult<String> {
        self.link_and_target(path).map(|(_, target)| target)
    }

    fn link_and_target(&mut self, path: &GuestPath) -> FileResult<(Permit, String)> {
        if self.stat(path, false)?.kind != FileKind::Link {
            return Err(Errno::INVAL.into());
        }
        let Site::Disk(permit) = self.locate(&path.text, Access::Read)? else { return Err(Errno::INVAL.into()) };
        let parent = permit.parent(&self.call)?;
        let target =
            rustix::fs::readlinkat(&parent.folder, parent.name, [])?.into_string().map_err(|_| Errno::ILSEQ)?;
        let target = target.strip_prefix(DEAD_END).filter(|_| permit.scratch).unwrap_or(&target).into();
        Ok((permit, target))
    }

    /// For a kernel, which asks in one way whether it is to read a link or to follow it. Where it leads is checked anew.
    pub fn link_for_kernel(&mut self, path: &GuestPath, is_only_read: impl FnOnce() -> bool) -> FileResult<String> {
        let (permit, target) = self.link_and_target(path)?;
        let is_of_packages = FOLDERS_OF_PACKAGES.iter().any(|folder| path.text.contains(folder));
        if permit.scratch || is_of_packages || permit.is_engines || is_only_read() {
            Ok(target)
        } else {
            Err(permit.refuse_link(&self.call))
        }
    }

    pub fn make_link(&mut self, path: &GuestPath, target: &str) -> FileResult<()> {
        let permit = self.private(path)?.ok_or_else(|| self.refuse_to_link(path))?;
        let parent = permit.parent(&self.call)?;
        self.call.spend(Quantity::Files, 1)?;
        Ok(rustix::fs::symlinkat(format!("{DEAD_END}{target}"), &parent.folder, parent.name)?)
    }

    pub fn make_hard_link(&mut self, file: &GuestPath, path: &GuestPath) -> FileResult<()> {
        let new = self.private(path)?.ok_or_else(|| self.refuse_to_link(path))?;
        let old = self.private(file)?.ok_or(Errno::XDEV)?;
        let (old, new) = (old.parent(&self.call)?, new.parent(&self.call)?);
        self.call.spend(Quantity::Files, 1)?;
        Ok(rustix::fs::linkat(&old.folder, old.name, &new.folder, new.name, AtFlags::empty())?)
    }

    /// A socket or a FIFO.
    pub fn make_special(&mut self, path: &GuestPath, kind: FileType, mode: u32) -> FileResult<()> {
        let refusal = Refusal::never("a cell makes only regular files and folders there").instead("make it in /tmp");
        let permit = self.private(path)?;
        let permit = permit.ok_or_else(|| FileError::refused(&self.call, refusal, Act::new("make", &path.text)))?;
        let parent = permit.parent(&self.call)?;
        self.call.spend(Quantity::Files, 1)?;
        Ok(system::make_special(parent.folder.as_fd(), parent.name, kind, Mode::from_raw_mode((mode & 0o777) as _))?)
    }

    pub fn refuse_to_link(&self, path: &GuestPath) -> FileError {
        let refusal = match self.native {
            Some(_) => Refusal::never("a cell makes links only in its private folders")
                .instead("copy the file, or work in /tmp"),
            None => Refusal::never("a cell makes no links").instead("copy the file"),
        };
        FileError::refused(&self.call, refusal, Act::new("make the link", &path.text))
    }

    fn private(&mut self, path: &GuestPath) -> FileResult<Option<Permit>> {
        Ok(match self.look(&path.text, Access::Write)? {
            Ok(Site::Disk(permit)) if permit.scratch => Some(permit),
            _ => None,
        })
    }
}
