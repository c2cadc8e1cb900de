//! A cgroup for one cell, where the user may make one. The kernel then holds the limits exactly.

use std::{
    fs::{self, File},
    os::{
        fd::OwnedFd,
        unix::fs::{FileExt, MetadataExt},
    },
    path::{Path, PathBuf},
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

const TOP: &str = "/sys/fs/cgroup";
const PREFIX: &str = "skillcell-";

/// The names of the files, which differ between the two versions.
struct Version {
    memory: &'static str,
    swap: &'static str,
    swap_includes_memory: bool,
    events: &'static str,
    members: &'static str,
}

const FIRST: Version = Version {
    memory: "memory.limit_in_bytes",
    swap: "memory.memsw.limit_in_bytes",
    swap_includes_memory: true,
    events: "memory.oom_control",
    members: "tasks",
};

const SECOND: Version = Version {
    memory: "memory.max",
    swap: "memory.swap.max",
    swap_includes_memory: false,
    events: "memory.events",
    members: "cgroup.procs",
};

/// Where cells' cgroups go. Memory is limited in the first folder, and processes in the last.
static PARENTS: LazyLock<Option<(Version, Vec<PathBuf>)>> = LazyLock::new(|| {
    let (version, parents) = find_parents(&fs::read_to_string("/proc/self/cgroup").ok()?)?;
    parents.iter().for_each(|parent| remove_abandoned(parent));
    Some((version, parents))
});

pub(super) struct Cgroup {
    folders: Folders,
    version: &'static Version,
    events: File,
}

struct Folders(Vec<PathBuf>);

pub(crate) fn has_cgroup() -> bool {
    Cgroup::new(1 << 30, 1).is_some()
}

impl Cgroup {
    pub fn new(memory: u64, tasks: u64) -> Option<Self> {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let (version, parents) = PARENTS.as_ref()?;
        let name = format!("{PREFIX}{}-{}", std::process::id(), MADE.fetch_add(1, Relaxed));
        let mut folders = Folders(Vec::new());
        for folder in parents.iter().map(|parent| parent.join(&name)) {
            fs::create_dir(&folder).ok()?;
            folders.0.push(folder);
        }
        let (for_memory, for_tasks) = (folders.0.first()?, folders.0.last()?);
        fs::write(for_memory.join(version.memory), memory.to_string()).ok()?;
        // A kernel that counts no swap has no such file.
        let _ =
            fs::write(for_memory.join(version.swap), if version.swap_includes_memory { memory } else { 0 }.to_string());
        fs::write(for_tasks.join("pids.max"), tasks.min(1 << 22).to_string()).ok()?;
        Some(Self { events: File::open(for_memory.join(version.events)).ok()?, folders, version })
    }

    /// A process enters by writing `0` to each.
    pub fn doors(&self) -> std::io::Result<Vec<OwnedFd>> {
        let open =
            |folder: &PathBuf| File::options().write(true).open(folder.join(self.version.members)).map(OwnedFd::from);
        self.folders.0.iter().map(open).collect()
    }

    /// Whether the kernel has killed one of its processes for want of memory.
    pub fn ran_out(&self) -> bool {
        let mut events = [0; 256];
        let length = self.events.read_at(&mut events, 0).unwrap_or(0);
        String::from_utf8_lossy(&events[..length])
            .lines()
            .any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0"))
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

fn find_parents(memberships: &str) -> Option<(Version, Vec<PathBuf>)> {
    let own = |controller: &str| {
        let path = memberships
            .lines()
            .find_map(|line| line.split_once(':')?.1.strip_prefix(controller)?.strip_prefix(":/"))?;
        Some(Path::new(TOP).join(controller).join(path))
    };
    let is_writable = |folder: &PathBuf| rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok();
    if let (Some(memory), Some(tasks)) = (own("memory"), own("pids")) {
        return Some((FIRST, vec![memory, tasks])).filter(|(_, both)| both.iter().all(is_writable));
    }
    // One that has processes cannot have limited children, so a desktop's user has them in the folder above.
    let own = own("")?;
    let is_handed_to_user = |folder: &&Path| folder.metadata().is_ok_and(|about| about.uid() != 0);
    let limits_children = |folder: &PathBuf| {
        let controllers = fs::read_to_string(folder.join("cgroup.subtree_control")).unwrap_or_default();
        controllers.contains("memory") && controllers.contains("pids")
    };
    let above = own.parent().filter(is_handed_to_user).map(PathBuf::from);
    Some((SECOND, vec![[own].into_iter().chain(above).filter(is_writable).find(limits_children)?]))
}

/// A host that is killed leaves its cgroups behind, empty.
fn remove_abandoned(parent: &Path) {
    for entry in parent.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let maker = name.strip_prefix(PREFIX).and_then(|rest| rest.split_once('-')).map(|(pid, _)| pid);
        if maker.is_some_and(|pid| !Path::new("/proc").join(pid).exists()) {
            let _ = fs::remove_dir(entry.path());
        }
    }
}
