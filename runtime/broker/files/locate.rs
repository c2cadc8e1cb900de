//! Where a guest's path leads. Every operation starts here, so each permission is checked in one place.

use std::{collections::BTreeSet, path::Path, sync::Arc};

use rustix::io::Errno;

use crate::{
    Access, Snapshot,
    broker::files::{
        FileError, FileResult, Files,
        permit::{Permit, resolved},
    },
    policy::{Act, Place, Refusal, inside},
};

pub(super) enum Site<'a> {
    /// A path from the top of the snapshot.
    Bundle(Arc<Snapshot>, &'a str),
    Disk(Permit),
    /// A file that is on no disk.
    MadeUp(Arc<[u8]>),
    /// A folder above what the cell may reach, which shows only the names that lead down to that.
    Ancestor,
}

impl Files {
    /// Where a path leads, with a refusal not yet recorded.
    pub(super) fn look<'a>(&mut self, path: &'a str, need: Access) -> FileResult<Result<Site<'a>, Refusal>> {
        let read_only = |site, why| match need {
            Access::Write => Err(Refusal::never(why).instead("write to /scratch or a granted folder")),
            _ => Ok(site),
        };
        if let (Some(rest), Some(skill)) = (inside("/skill", path), self.call.skill()) {
            return Ok(read_only(Site::Bundle(skill.clone(), rest), "a skill's own files are read-only"));
        }
        if inside("/scratch", path).is_some() {
            let real = format!("{}{}", self.inherited.scratch.get()?.files, &path["/scratch".len()..]);
            return Ok(Ok(Site::Disk(Permit::in_scratch(real))));
        }
        if let Some(mount) = self.mounts.iter().find(|mount| inside(&mount.in_cell, path).is_some()) {
            let permit = Permit::of_engine(format!("{}{}", mount.on_disk, &path[mount.in_cell.len()..]));
            return Ok(read_only(Site::Disk(permit), "the engine's own files are read-only"));
        }
        if let Some(permit) = self.in_workshop(path) {
            return Ok(Ok(Site::Disk(permit)));
        }
        if let Some(content) = self.made_up(path) {
            return Ok(read_only(Site::MadeUp(content), "the engine's own files are read-only"));
        }
        if need == Access::Read && self.is_machines(path) {
            return Ok(Ok(Site::Disk(Permit::of_engine(path.into()))));
        }
        if let Some(permit) = self.in_private_home(path, need)? {
            return Ok(Ok(Site::Disk(permit)));
        }
        if path == "/" && need == Access::Read {
            return Ok(Ok(Site::Ancestor));
        }
        if self.is_made_in_tmp(path) {
            return self.in_private_tmp(path).map(Ok);
        }
        let refusal = match Permit::granted(&self.call, path, need) {
            Ok(permit) => return Ok(Ok(Site::Disk(permit))),
            Err(refusal) => refusal,
        };
        if need == Access::Read && self.is_ancestor(path) {
            return Ok(Ok(Site::Ancestor));
        }
        if name_in_tmp(path).is_some_and(|name| is_missing(&Path::new("/tmp").join(name))) {
            return self.in_private_tmp(path).map(Ok);
        }
        Ok(Err(refusal))
    }

    pub(super) fn locate<'a>(&mut self, path: &'a str, need: Access) -> FileResult<Site<'a>> {
        let verb = if need == Access::Write { "write" } else { "read" };
        self.look(path, need)?.map_err(|refusal| match self.is_machines(path) {
            // As the kernel answers for those that it serves. Programs try to keep their caches there.
            true => Errno::ROFS.into(),
            false => FileError::refused(&self.call, refusal, Act::new(verb, path)),
        })
    }

    pub(super) fn writable(&mut self, path: &str) -> FileResult<Permit> {
        self.call.check_time()?;
        self.last_folder.forget();
        match self.locate(path, Access::Write)? {
            Site::Disk(permit) => Ok(permit),
            Site::Bundle(..) | Site::MadeUp(_) | Site::Ancestor => Err(Errno::ACCESS.into()),
        }
    }

    /// Whether the grant lets the program read this path. Asking records no refusal.
    pub fn may_read(&mut self, path: &str) -> bool {
        matches!(self.look(path, Access::Read), Ok(Ok(_)))
    }

    /// As `may_read`, but not for a folder that shows only the way down.
    pub fn may_list(&mut self, path: &str) -> bool {
        matches!(self.look(path, Access::Read), Ok(Ok(Site::Bundle(..) | Site::Disk(_))))
    }

    /// A sealed or denied entry of a folder that the cell may list. Its name, type and size show, and no more.
    pub(super) fn listed_only(&self, path: &str) -> Option<Permit> {
        let (folder, name) = path.rsplit_once('/')?;
        let folder = Permit::granted(&self.call, if folder.is_empty() { "/" } else { folder }, Access::Read).ok()?;
        Some(Permit::to_look_at(format!("{}/{name}", folder.real().trim_end_matches('/'))))
    }

    fn is_made_in_tmp(&self, path: &str) -> bool {
        let made = self.inherited.scratch.if_made().zip(name_in_tmp(path));
        made.is_some_and(|(scratch, name)| !is_missing(&Path::new(&scratch.tmp).join(name)))
    }

    /// Scripts spell out `/tmp`. A name that the host's does not have is the cell's own, and as private as `/scratch`.
    fn in_private_tmp(&mut self, path: &str) -> FileResult<Site<'static>> {
        Ok(Site::Disk(Permit::in_scratch(format!("{}{}", self.inherited.scratch.get()?.tmp, &path["/tmp".len()..]))))
    }

    fn is_ancestor(&self, path: &str) -> bool {
        path == "/tmp"
            || inside(path, self.cwd()).is_some()
            || self.is_own_folder(path)
            || !self.names_leading_down(path).is_empty()
    }

    /// The names in this folder that lead to something the cell may reach.
    pub(super) fn names_leading_down(&self, path: &str) -> BTreeSet<&str> {
        let (grant, real) = (self.call.grant(), resolved(&self.call, path));
        let reach = || grant.reach().iter().map(|(place, _)| place);
        let mut rests = Vec::new();
        for place in reach() {
            rests.extend(place.rest_from(&real).filter(|_| grant.check_path(&place.real, Access::Read).is_ok()));
        }
        let is_reached =
            |named: &&Place| reach().any(|place| place.contains(&named.real) || named.contains(&place.real));
        rests.extend(grant.respelled().filter(is_reached).filter_map(|place| place.spelled_rest_from(path)));
        let own = self
            .call
            .skill()
            .map(|_| "/skill")
            .into_iter()
            .chain(["/scratch"])
            .chain(self.mounts.iter().map(|mount| &*mount.in_cell));
        rests.extend(own.chain(self.native_tops()).filter_map(|top| inside(path, top)));
        rests.into_iter().filter_map(|rest| rest.split('/').next().filter(|name| !name.is_empty())).collect()
    }
}

fn name_in_tmp(path: &str) -> Option<&str> {
    path.strip_prefix("/tmp/")?.split('/').next()
}

fn is_missing(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}
