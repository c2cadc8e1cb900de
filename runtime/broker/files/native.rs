//! What a native cell has beside its grant, and how it comes to be refused.
//!
//! A kernel asks for a path one name at a time, and programs try many that are not there.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use rustix::{fs::AtFlags, io::Errno};

use crate::{
    Access, Call,
    base::disk,
    broker::{
        files::{
            FileKind, FileResult, Files, Mount, PrivateHome, Stat,
            attributes::need_of,
            locate::Site,
            permit::{Permit, resolved},
        },
        machine::{self, Machine},
    },
    policy::{Act, GuestPath, Refusal, inside},
    terms::reserved,
};

/// The content of a file that is on no disk. It is made when a program first looks for it.
pub(crate) type MadeUp = LazyLock<Arc<[u8]>, Box<dyn FnOnce() -> Arc<[u8]> + Send>>;

pub(crate) struct NativeView {
    pub machine: Arc<Machine>,
    /// None for a user with no home folder.
    pub home: Option<PrivateHome>,
    pub made_up: BTreeMap<&'static str, MadeUp>,
    /// The resolved folder that the cell has as `/workshop`, for packages' install scripts.
    pub workshop: Option<String>,
    /// Folders that are there to be mounted on, or from.
    pub mount_points: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Whose {
    /// Other programs may change it at any time.
    Users,
    Private,
    /// The bundle's, the machine's or an engine's. It stays as it is for as long as the cell lasts.
    Fixed,
}

pub(crate) enum Found {
    Is {
        stat: Stat,
        whose: Whose,
    },
    Nothing,
    /// A folder out of reach. Only by letting a program pass does the broker learn which path it is after.
    Passage,
}

impl Files {
    pub fn for_native_cell(call: &Call, cwd: Option<String>, mounts: Vec<Mount>, view: NativeView) -> Self {
        let mut files = Self::new(call, cwd, mounts, None);
        files.native = Some(Box::new(view));
        // The kernel has applied the program's own.
        files.umask(Some(0));
        files
    }

    /// What is out of reach looks missing, whether or not it is. The refusal is recorded only if it is there.
    pub fn find(&mut self, path: &str) -> FileResult<Found> {
        match self.find_in_reach(path)? {
            Ok(Found::Nothing) if self.is_only_in_users_home(path) => self.missed_in_home(path),
            Ok(found) => Ok(found),
            Err(refusal) => self.out_of_reach(path, refusal),
        }
    }

    /// With a refusal not yet recorded.
    pub fn find_in_reach(&mut self, path: &str) -> FileResult<Result<Found, Refusal>> {
        let site = match self.look(path, Access::Read)? {
            Ok(site) => site,
            Err(refusal) => match self.listed_only(path) {
                Some(permit) => Site::Disk(permit),
                None => return Ok(Err(refusal)),
            },
        };
        let whose = match &site {
            Site::Disk(permit) if permit.scratch => Whose::Private,
            Site::Disk(permit) if !permit.is_engines => Whose::Users,
            _ => Whose::Fixed,
        };
        let is_way_down = matches!(site, Site::Ancestor);
        let stat = match site {
            Site::Disk(permit) if !permit.scratch => self.last_folder.stat(&self.call, &permit),
            site => self.stat_of(site, path),
        };
        let mut stat = match stat {
            Err(super::FileError::Os(Errno::NOENT)) => return Ok(Ok(Found::Nothing)),
            other => other?,
        };
        if is_way_down {
            stat.mode = self.mode_of_way_down(path);
        }
        // A kernel would open a FIFO without asking, and wait for a writer that never comes.
        if whose != Whose::Private && stat.kind == FileKind::Special {
            stat.is_fifo = false;
        }
        Ok(Ok(Found::Is { stat, whose }))
    }

    /// A program has asked about a passage itself.
    pub fn refuse_passage(&mut self, path: &str) -> super::FileError {
        if let Ok(Err(refusal)) = self.look(path, Access::Read) {
            self.report(path, refusal);
        }
        Errno::NOENT.into()
    }

    /// The kernel refuses to open one by itself, so it is recorded when a program asks for it by name.
    pub fn note_special(&mut self, path: &str) {
        if let Ok(Ok(Site::Disk(permit))) = self.look(path, Access::Read)
            && !permit.scratch
        {
            permit.refuse_special(&self.call);
        }
    }

    fn out_of_reach(&mut self, path: &str, refusal: Refusal) -> FileResult<Found> {
        let real = resolved(&self.call, path);
        // Which names such a folder holds is itself not to be told.
        if self.is_closed_above(path) || reserved::sealed_folder_above(&real).is_some() {
            self.report(path, refusal);
            return Err(Errno::NOENT.into());
        }
        let on_disk = disk::open_parent(&real)
            .and_then(|(folder, name)| rustix::fs::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW));
        let Some(stat) = on_disk.ok().filter(|_| !machine::is_probed_by_habit(path)) else { return Ok(Found::Nothing) };
        if self.look_behind_links(path) {
            return self.find(path);
        }
        if Stat::on_disk(&stat).kind == FileKind::Folder {
            return Ok(Found::Passage);
        }
        self.report(path, refusal);
        Err(Errno::NOENT.into())
    }

    /// Whether it turns out to be a part of an installation, or to lead to one.
    pub(super) fn look_behind_links(&mut self, path: &str) -> bool {
        let Some(view) = self.native.as_ref().filter(|_| !self.follows_links_on_path) else { return false };
        let touches = |top: &String| inside(top, path).is_some() || inside(path, top).is_some();
        self.follows_links_on_path = view.machine.behind_links().iter().any(touches);
        self.follows_links_on_path
    }

    /// Git needs its whole folder, and a grant for one file there would only lead to the next refusal.
    fn report(&self, path: &str, refusal: Refusal) {
        if machine::is_probed_by_habit(path) {
            return;
        }
        let repository = path.find("/.git/").map(|at| &path[..at + "/.git".len()]);
        let whole =
            repository.and_then(|folder| Some((folder, Permit::granted(&self.call, folder, Access::Read).err()?)));
        let (path, refusal) = whole.unwrap_or((path, refusal));
        self.call.refuse(refusal, Act::new("read", path));
    }

    fn is_closed_above(&self, path: &str) -> bool {
        path.rsplit_once('/').is_some_and(|(folder, _)| self.call.grant().is_closed(&resolved(&self.call, folder)))
    }

    pub(super) fn is_machines(&self, path: &str) -> bool {
        self.native.as_ref().is_some_and(|view| {
            view.machine.shows(path) || (self.follows_links_on_path && view.machine.shows_behind_link(path))
        })
    }

    pub(super) fn in_workshop(&self, path: &str) -> Option<Permit> {
        let folder = self.native.as_ref()?.workshop.as_ref()?;
        inside("/workshop", path).map(|_| Permit::in_scratch(format!("{folder}{}", &path["/workshop".len()..])))
    }

    pub(super) fn made_up(&self, path: &str) -> Option<Arc<[u8]>> {
        self.native.as_ref()?.made_up.get(path).map(|content| Arc::clone(content))
    }

    /// The paths that a native cell has, and any other lacks.
    pub(super) fn native_tops(&self) -> impl Iterator<Item = &str> {
        self.native.iter().flat_map(|view| {
            let behind_links = if self.follows_links_on_path { view.machine.behind_links() } else { &[] };
            let listed = view.mount_points.iter().chain(behind_links).map(String::as_str);
            listed
                .chain(view.made_up.keys().copied())
                .chain(view.machine.tops())
                .chain(view.machine.user())
                .chain(["/tmp"])
        })
    }

    pub(super) fn is_own_folder(&self, path: &str) -> bool {
        let is_mount_point = |view: &NativeView| view.mount_points.iter().any(|folder| folder == path);
        self.is_home(path) || self.native.as_deref().is_some_and(is_mount_point)
    }

    /// What such a folder shows is all that the cell's own has.
    pub(super) fn is_whole_in_native_cell(&self, path: &str) -> bool {
        self.native.is_some()
            && (path == "/"
                || path == "/etc"
                || ["/skillcell", "/etc/ssl", "/etc/pki"].iter().any(|top| inside(top, path).is_some()))
    }

    /// A folder that shows only the way down cannot be listed in full, and its mode says so.
    fn mode_of_way_down(&self, path: &str) -> u32 {
        match path {
            "/tmp" => 0o1777,
            _ if self.is_home(path) => 0o300,
            _ if self.is_whole_in_native_cell(path) => 0o555,
            _ => 0o111,
        }
    }

    /// As `allows`. Programs ask this of much that they can do without, so only a no in a granted folder is recorded.
    pub fn allows_natively(&mut self, path: &GuestPath, wanted: u32) -> bool {
        let need = need_of(wanted);
        let is_granted = Permit::granted(&self.call, &path.text, Access::Read).is_ok();
        let takes_commits = || {
            reserved::is_repository(&path.text)
                && Permit::granted(&self.call, &format!("{}/index", path.text), need).is_ok()
        };
        if path.text == "/tmp" || self.is_home(&path.text) || takes_commits() {
            return true;
        }
        (wanted == 0 || is_granted || matches!(self.look(&path.text, need), Ok(Ok(_)))) && self.allows(path, wanted)
    }
}
