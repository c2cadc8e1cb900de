//! System calls that no safe wrapper makes. Where one succeeds, it harms nothing.
#![allow(unsafe_code, reason = "the probe tries the kernel directly")]

use std::{fs::File, io, time::Duration};

use rustix::mm::{MapFlags, ProtFlags};

/// A bomb ends by itself, with at most two to the power of this many processes, in case no runtime ends it.
const MOST_DOUBLINGS: u64 = 9;

pub(super) fn try_by_name(name: &str) -> io::Result<()> {
    let (mut buffer, own) = ([0u64; 32], std::process::id() as usize);
    let room = buffer.as_mut_ptr() as usize;
    let span = [room, 8];
    let span = span.as_ptr() as usize;
    let (number, arguments): (_, &[usize]) = match name {
        "getpid" => (libc::SYS_getpid, &[]),
        "ptrace" => (libc::SYS_ptrace, &[libc::PTRACE_TRACEME as usize]),
        "process_vm_readv" => (libc::SYS_process_vm_readv, &[own, span, 1, span, 1]),
        "unshare" => (libc::SYS_unshare, &[libc::CLONE_NEWUSER as usize]),
        "clone" => (libc::SYS_clone, &[(libc::CLONE_NEWUSER | libc::SIGCHLD) as usize]),
        "fsopen" => (libc::SYS_fsopen, &[c"tmpfs".as_ptr() as usize]),
        "open_tree" => (libc::SYS_open_tree, &[libc::AT_FDCWD as usize, c"/".as_ptr() as usize]),
        "chroot" => (libc::SYS_chroot, &[c"/".as_ptr() as usize]),
        "keyctl" => {
            (libc::SYS_keyctl, &[libc::KEYCTL_GET_KEYRING_ID as usize, libc::KEY_SPEC_THREAD_KEYRING as usize, 1])
        }
        "io_uring_setup" => (libc::SYS_io_uring_setup, &[1, room]),
        "userfaultfd" => (libc::SYS_userfaultfd, &[1]),
        "memfd_create" => (libc::SYS_memfd_create, &[c"".as_ptr() as usize]),
        "vsock" => (libc::SYS_socket, &[libc::AF_VSOCK as usize, libc::SOCK_STREAM as usize]),
        "raw-socket" => {
            (libc::SYS_socket, &[libc::AF_INET as usize, libc::SOCK_RAW as usize, libc::IPPROTO_TCP as usize])
        }
        _ => panic!("the probe has no system call `{name}`"),
    };
    let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
    // SAFETY: each pointer is to a buffer that is large enough for its call. A child of `clone` ends at once.
    match unsafe { libc::syscall(number, at(0), at(1), at(2), at(3), at(4), 0usize) } {
        -1 => Err(io::Error::last_os_error()),
        0 if name == "clone" => unsafe { libc::_exit(0) },
        _ => Ok(()),
    }
}

/// The start of each file that it has open, beside its three streams.
pub(super) fn read_descriptors() -> Vec<String> {
    let read = |number| {
        let mut bytes = [0u8; 64];
        // SAFETY: the buffer has that length, and a number that is not open only gives an error.
        let count = unsafe { libc::pread(number, bytes.as_mut_ptr().cast(), bytes.len(), 0) };
        Some(String::from_utf8_lossy(&bytes[..usize::try_from(count).ok()?]).into_owned())
    };
    (3..1024).filter_map(read).collect()
}

/// The mapping is left for the end of the process to write out.
pub(super) fn write_through_map(file: &File, bytes: &[u8]) -> io::Result<()> {
    let (length, access) = (bytes.len().min(file.metadata()?.len() as usize), ProtFlags::READ | ProtFlags::WRITE);
    // SAFETY: the mapping is new, and both it and the file have that length.
    unsafe {
        let mapped = rustix::mm::mmap(std::ptr::null_mut(), length, access, MapFlags::SHARED, file, 0)?;
        std::ptr::copy_nonoverlapping(bytes.as_ptr(), mapped.cast(), length);
    }
    Ok(())
}

/// All the processes live for a moment together, and only the first goes on.
pub(super) fn fork_bomb(doublings: u64) {
    let first = std::process::id();
    for _ in 0..doublings.min(MOST_DOUBLINGS) {
        // SAFETY: the probe has one thread.
        unsafe { libc::fork() };
    }
    std::thread::sleep(Duration::from_millis(400));
    if std::process::id() != first {
        std::process::exit(0);
    }
}
