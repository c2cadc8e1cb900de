//! What a cell's processes use together, as its own `/proc` tells it.

use std::{
    fs::File,
    io::{self, Read},
};

use cap_std::fs::Dir;
use rustix::process::Pid;

/// What the kernel holds for a file in `/dev/shm`, beside its content.
const BYTES_PER_FILE: u64 = 1024;

pub(super) struct Watch {
    processes: Dir,
    shared_memory: File,
}

#[derive(Default)]
pub(super) struct Usage {
    /// Without files that are mapped or cached, which the kernel can drop.
    pub memory: u64,
    /// Processes and threads, but for the cell's first.
    pub tasks: u64,
}

impl Watch {
    /// By the first process's descriptors. A path would lead through the cell's root, which this very process serves.
    pub fn new(first: Pid) -> io::Result<Self> {
        let held = |number: u32| File::open(format!("/proc/{}/fd/{number}", first.as_raw_nonzero()));
        Ok(Self { processes: Dir::from_std_file(held(5)?), shared_memory: held(6)? })
    }

    /// `most` is the limit on memory. Below it, a page that a parent and its child share may be counted for both.
    pub fn measure(&self, most: u64) -> io::Result<Usage> {
        let space = rustix::fs::fstatvfs(&self.shared_memory)?;
        let in_files =
            (space.f_blocks - space.f_bfree) * space.f_bsize + (space.f_files - space.f_ffree) * BYTES_PER_FILE;
        let (mut usage, mut sizes) = (Usage { memory: in_files, tasks: 0 }, Vec::new());
        for entry in self.processes.entries()? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name == "1" || !name.starts_with(|first: char| first.is_ascii_digit()) {
                continue;
            }
            let Some((task, status)) = self.living_thread(name) else { continue };
            usage.tasks += sum(&status, &["Threads:"]).unwrap_or(1);
            sizes.push((task, sum(&status, &["RssAnon:", "RssShmem:", "VmSwap:", "VmPTE:"]).unwrap_or(0) << 10));
        }
        let is_over = in_files + sizes.iter().map(|(_, size)| size).sum::<u64>() > most;
        for (task, size) in sizes {
            usage.memory += if is_over { self.own_share(&task).unwrap_or(size) } else { size };
        }
        Ok(usage)
    }

    /// Its folder and its status. A process whose first thread has ended shows its memory only in the others.
    fn living_thread(&self, process: String) -> Option<(String, String)> {
        let status = self.read(&process, "status")?;
        if status.contains("\nRssAnon:") {
            return Some((process, status));
        }
        let threads = self.processes.read_dir(format!("{process}/task")).ok()?.flatten();
        let folders = threads.map(|thread| format!("{process}/task/{}", thread.file_name().display()));
        let mut statuses = folders.filter_map(|folder| self.read(&folder, "status").map(|status| (folder, status)));
        statuses.find(|(_, status)| status.contains("\nRssAnon:")).or(Some((process, status)))
    }

    fn own_share(&self, task: &str) -> Option<u64> {
        let tables = sum(&self.read(task, "status")?, &["VmPTE:"])?;
        Some((sum(&self.read(task, "smaps_rollup")?, &["Pss_Anon:", "Pss_Shmem:", "SwapPss:"])? + tables) << 10)
    }

    /// A program may give itself a name that is not UTF-8.
    fn read(&self, task: &str, file: &str) -> Option<String> {
        let mut bytes = Vec::with_capacity(4096);
        self.processes.open(format!("{task}/{file}")).ok()?.read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).into())
    }
}

fn sum(text: &str, keys: &[&str]) -> Option<u64> {
    let value = |key: &&str| {
        text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse::<u64>().ok())
    };
    keys.iter().map(value).sum()
}
