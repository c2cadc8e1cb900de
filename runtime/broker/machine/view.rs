use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::{
    Access, Grant,
    base::disk,
    broker::machine::{
        installations::{Finder, is_runnable},
        system,
    },
    policy::{Place, inside},
    terms::reserved::{self, Reserved},
};

/// Where a host is, and whose.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub search_path: OsString,
    /// The user's home folder, resolved.
    pub user: Option<PathBuf>,
    pub project: PathBuf,
}

/// All its paths are resolved.
pub(crate) struct Machine {
    pub(super) grant: Grant,
    surroundings: Surroundings,
    /// Each with all below it.
    pub(super) shown: Vec<String>,
    /// Inside those. Where both lists have a say, the deeper path has it.
    pub(super) withheld: Vec<String>,
    /// In the order of `PATH`. Of one that is not `shown`, a cell has the entries and nothing below them.
    pub program_folders: Vec<String>,
    /// Finding these takes a look at every link on `PATH`, which few calls need.
    behind_links: OnceLock<Vec<String>>,
}

impl Machine {
    pub fn new(surroundings: &Surroundings, grant: &Grant) -> Self {
        Self::with_folders(surroundings, grant, |_, _| true)
    }

    /// For a script that may do more than a model's code, which could have put a program of its own on `PATH`.
    pub fn with_trusted_programs(surroundings: &Surroundings, grant: &Grant) -> Self {
        Self::with_folders(surroundings, grant, Self::is_trusted)
    }

    fn with_folders(surroundings: &Surroundings, grant: &Grant, counts: fn(&Self, &str) -> bool) -> Self {
        let personal = texts(surroundings.user.iter().chain([&surroundings.project]).cloned());
        let has_entries =
            |folder: &&str| Path::new(folder).read_dir().is_ok_and(|mut entries| entries.next().is_some());
        let mut withheld: Vec<_> = system::NOT_THE_SYSTEMS.into_iter().filter(has_entries).map(String::from).collect();
        withheld.extend(personal.iter().filter(|place| !system::is_standard_folder(place)).cloned());
        let mut machine = Self {
            grant: grant.clone(),
            surroundings: surroundings.clone(),
            shown: system::FOLDERS.into_iter().filter(|folder| Path::new(folder).exists()).map(String::from).collect(),
            withheld,
            program_folders: Vec::new(),
            behind_links: OnceLock::new(),
        };
        let named = std::env::split_paths(&surroundings.search_path).filter(|folder| folder.is_absolute());
        for folder in named.chain(["/usr/bin", "/bin"].map(PathBuf::from)) {
            if let Some(folder) = machine.resolve(&folder).filter(|folder| counts(&machine, folder)) {
                machine.add_programs(folder);
            }
        }
        machine
    }

    /// Whoever wrote the project chose where its links lead.
    fn resolve(&self, folder: &Path) -> Option<String> {
        let real = folder.canonicalize().ok()?;
        let is_projects = |link: &Place| self.finder().is_in_project(&link.real);
        let is_redirected = real != folder && Place::with_links(folder).ok()?.1.iter().any(is_projects);
        texts([real]).pop().filter(|_| !is_redirected)
    }

    /// Whether neither the project nor this call could have put a program there.
    fn is_trusted(&self, folder: &str) -> bool {
        system::is_standard_folder(folder) || !(self.finder().is_in_project(folder) || self.may_write(folder))
    }

    pub(super) fn may_write(&self, path: &str) -> bool {
        self.grant.reach().iter().any(|(place, access)| *access == Access::Write && place.contains(path))
            && self.grant.check_path(path, Access::Write).is_ok()
    }

    fn add_programs(&mut self, folder: String) {
        if self.program_folders.contains(&folder) || self.grant.is_closed(&folder) {
            return;
        }
        if !system::is_standard_folder(&folder) {
            let is_projects = self.finder().is_in_project(&folder) || self.finder().holds_personal(folder.as_ref());
            let parts = self.add_installation(folder.as_ref());
            if parts == 0 && is_projects && self.grant.check_path(&folder, Access::Read).is_err() {
                return;
            }
            // As `/usr/local/cargo` is in a container.
            let above =
                folder.rsplit_once('/').map(|(above, _)| above).filter(|above| above.starts_with("/usr/local/"));
            self.withheld.extend(above.filter(|above| Path::new(above).join("bin/cargo").exists()).map(String::from));
        }
        self.program_folders.push(folder);
    }

    /// Show what the programs in this folder need, and count the parts.
    pub fn add_installation(&mut self, folder: &Path) -> usize {
        let parts = texts(self.finder().parts(folder));
        let count = parts.len();
        for part in parts {
            if !self.shown.contains(&part) {
                self.shown.push(part);
            }
        }
        count
    }

    pub fn user(&self) -> Option<&str> {
        self.surroundings.user.as_deref().and_then(Path::to_str).filter(|user| !system::is_standard_folder(user))
    }

    /// Whether a cell may read it with no grant.
    pub fn shows(&self, path: &str) -> bool {
        let depth = |tops: &[String]| tops.iter().filter(|top| inside(top, path).is_some()).map(String::len).max();
        let is_shown = depth(&self.shown) > depth(&self.withheld) || system::is_setting(path) || self.is_program(path);
        is_shown && !self.grant.is_closed(path)
    }

    /// As `shows`, for what only a link on `PATH` leads to.
    pub fn shows_behind_link(&self, path: &str) -> bool {
        self.behind_links().iter().any(|top| inside(top, path).is_some()) && !self.grant.is_closed(path)
    }

    /// The paths that `shows` has, as far as they can be listed.
    pub fn tops(&self) -> impl Iterator<Item = &str> {
        let settings = system::SETTINGS.iter().copied().filter(|setting| !setting.ends_with('*'));
        self.shown.iter().chain(&self.program_folders).map(String::as_str).chain(settings)
    }

    pub fn behind_links(&self) -> &[String] {
        self.behind_links.get_or_init(|| {
            let folders = self.program_folders.iter().filter(|folder| !self.finder().is_in_project(folder));
            let mut found = texts(folders.flat_map(|folder| self.finder().behind_links_in(folder.as_ref())));
            found.sort();
            found.dedup();
            found.retain(|path| !self.shows(path) && !self.finder().is_in_project(path));
            found
        })
    }

    /// The program that a cell would find by this name.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        self.program_folders
            .iter()
            .filter_map(|folder| program_in(folder, name))
            .find(|path| !self.grant.is_closed(&path.to_string_lossy()))
    }

    /// As `find`, for the host itself to run.
    pub fn find_for_host(&self, name: &str) -> Option<PathBuf> {
        self.program_folders.iter().filter(|folder| self.is_trusted(folder)).find_map(|folder| program_in(folder, name))
    }

    fn is_program(&self, path: &str) -> bool {
        let (above, name) = path.rsplit_once('/').unwrap_or_default();
        let mut folders = self.program_folders.iter().filter(|folder| *folder == path || *folder == above);
        folders.any(|folder| !self.finder().is_in_project(folder) && !self.finder().holds_personal(folder.as_ref()))
            && reserved::of_name("", name) != Some(Reserved::Sealed)
    }

    fn finder(&self) -> Finder<'_> {
        Finder { user: self.surroundings.user.as_deref(), project: &self.surroundings.project }
    }
}

fn program_in(folder: &str, name: &str) -> Option<PathBuf> {
    let path = Path::new(folder).join(name);
    is_runnable(&path).then_some(path)
}

/// A cell's paths are UTF-8.
fn texts(paths: impl IntoIterator<Item = PathBuf>) -> Vec<String> {
    paths.into_iter().filter_map(|path| disk::tidy(&path).into_os_string().into_string().ok()).collect()
}
