//! What a process that waits for a link's target is doing. The request itself does not say.

use std::time::{Duration, Instant};

/// It has sent the request, and takes a moment more to fall asleep.
const PATIENCE: Duration = Duration::from_secs(1);

/// False if it is following the link, or if that cannot be told.
///
/// It stays in that system call until it has its answer, so nothing can change in between.
pub(super) fn is_in_readlink(thread: u32) -> bool {
    let (file, end) = (format!("/proc/{thread}/syscall"), Instant::now() + PATIENCE);
    loop {
        match std::fs::read_to_string(&file) {
            Ok(state) if state.starts_with("running") && Instant::now() < end => std::thread::yield_now(),
            Ok(state) => return state.split(' ').next().and_then(|number| number.parse().ok()).is_some_and(reads_link),
            Err(_) => return false,
        }
    }
}

fn reads_link(call: libc::c_long) -> bool {
    #[cfg(target_arch = "x86_64")]
    if call == libc::SYS_readlink {
        return true;
    }
    call == libc::SYS_readlinkat
}
