//! What a process that waits for an answer is doing. The kernel's request does not always say.

use std::time::{Duration, Instant};

use libc::c_long;

use crate::{broker::files::Purpose, native::linux::fuse::handles::opening};

/// It has sent the request, and takes a moment more to fall asleep.
const PATIENCE: Duration = Duration::from_secs(1);

/// False if it is following the link, or if that cannot be told.
pub(super) fn is_in_readlink(thread: u32) -> bool {
    system_call(thread).is_some_and(|(call, _)| match call {
        #[cfg(target_arch = "x86_64")]
        libc::SYS_readlink => true,
        _ => call == libc::SYS_readlinkat,
    })
}

/// Why it has the kernel look a name up.
pub(super) fn purpose(thread: u32) -> Purpose {
    let Some((call, arguments)) = system_call(thread) else { return Purpose::Look };
    let of_flags = |place: usize| match arguments.get(place).map(|flags| *flags as i32) {
        Some(flags) if flags & libc::O_PATH == 0 => opening(flags).purpose(),
        _ => Purpose::Look,
    };
    match call {
        libc::SYS_openat => of_flags(2),
        libc::SYS_execve => Purpose::Read,
        libc::SYS_mkdirat => Purpose::MakeFolder,
        libc::SYS_unlinkat | libc::SYS_renameat2 | libc::SYS_fchmodat => Purpose::Change,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => of_flags(1),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_mkdir => Purpose::MakeFolder,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink | libc::SYS_rename | libc::SYS_renameat | libc::SYS_chmod => Purpose::Change,
        _ => Purpose::Look,
    }
}

/// Its number and arguments. The thread stays in it until it has its answer, so nothing can change in between.
fn system_call(thread: u32) -> Option<(c_long, Vec<u64>)> {
    let (file, end) = (format!("/proc/{thread}/syscall"), Instant::now() + PATIENCE);
    let state = loop {
        match std::fs::read_to_string(&file).ok()? {
            state if state.starts_with("running") && Instant::now() < end => std::thread::yield_now(),
            state => break state,
        }
    };
    let mut words = state.split_whitespace();
    let call = words.next()?.parse().ok()?;
    Some((call, words.map_while(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()).collect()))
}
