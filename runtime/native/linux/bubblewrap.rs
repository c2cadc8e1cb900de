//! What bubblewrap is told.

use std::{
    fs::File,
    io::{Seek, Write},
    os::fd::OwnedFd,
    path::PathBuf,
};

use rustix::fs::MemfdFlags;

use crate::{
    Result,
    broker::{
        files::Mount,
        machine::{Bind, Machine},
    },
    native::{own_files::HOST_NAME, program::cannot_be_made},
};

/// Before it, the limit on processes counted all of the user's, and not only the cell's.
const OLDEST_LINUX: [u32; 2] = [5, 14];

/// Its network namespace is made before it starts.
#[rustfmt::skip]
const APART: &[&str] = &[
    "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--cap-drop", "ALL",
    "--new-session", "--die-with-parent", "--hostname", HOST_NAME,
];

pub(super) fn find(machine: &Machine) -> Result<PathBuf> {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    let version: Vec<u32> = release.split(['.', '-']).take(2).filter_map(|number| number.parse().ok()).collect();
    if version[..] < OLDEST_LINUX[..] {
        return Err(cannot_be_made(&format!("Linux is at {release}")).hint("it needs 5.14 or later"));
    }
    machine.find_for_host("bwrap").ok_or_else(|| {
        cannot_be_made("bubblewrap (`bwrap`) is not on PATH")
            .hint("install bubblewrap 0.8 or later, as with `apt install bubblewrap` or from conda-forge")
    })
}

/// The cell's namespaces and files: the broker's mount as the root, and on it what the kernel can serve by itself.
pub(super) fn options(root: &str, binds: &[Bind], packages: &[Mount], memory: u64) -> Vec<String> {
    let mut options = Vec::new();
    let mut add = |words: &[&str]| options.extend(words.iter().map(|word| word.to_string()));
    add(APART);
    add(&["--bind", root, "/"]);
    for bind in binds {
        match bind {
            Bind::Machine(folder) => add(&["--ro-bind", folder, folder]),
            Bind::Broker(folder) => add(&["--bind", &format!("{root}{folder}"), folder]),
        }
    }
    for Mount { in_cell, on_disk } in packages {
        add(&["--ro-bind", on_disk, in_cell]);
    }
    // Root owns the files of `/proc` even with no capabilities, and their modes are the whole machine's.
    add(&["--proc", "/proc", "--remount-ro", "/proc"]);
    add(&["--dev", "/dev", "--size", &memory.max(1).to_string(), "--tmpfs", "/dev/shm", "--remount-ro", "/dev"]);
    options
}

/// A file that is in memory only, to be read from its start.
pub(super) fn to_read(bytes: &[u8]) -> std::io::Result<OwnedFd> {
    let mut file = File::from(rustix::fs::memfd_create("for bubblewrap", MemfdFlags::CLOEXEC)?);
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file.into())
}

/// It stopped before the cell's first process ran, and said this.
pub(super) fn failure(said: &str) -> crate::Error {
    let said = crate::text::one_line(&crate::text::shorten(said.trim(), 500));
    let hint = match () {
        () if said.contains("Unknown option") => "install bubblewrap 0.8 or later",
        () if said.contains("mount proc") => {
            "a container needs its /proc unmasked, as by Docker's option systempaths=unconfined"
        }
        () => "see whether `bwrap --unshare-all --ro-bind / / true` works",
    };
    cannot_be_made(&format!("bubblewrap failed: {said}")).hint(hint)
}
