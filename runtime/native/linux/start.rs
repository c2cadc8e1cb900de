//! Starting bubblewrap in user, mount and network namespaces that are the cell's, and that the host has a hand in.
//!
//! The kernel wants `/dev/fuse` opened in the user namespace that mounts it, and a socket belongs to the network in which
//! it was made. So a child does both before it becomes bubblewrap. It shares the host's memory and descriptors until then,
//! which hands them over with no message, and copies no page tables however large the host is.

use std::{
    ffi::{CStr, CString, c_char, c_int, c_void},
    io::Write,
    os::fd::{AsRawFd, OwnedFd},
};

use rustix::{
    fs::{Mode, OFlags},
    io::Errno,
    mount::MountFlags,
    net::{AddressFamily, Protocol, SocketFlags, SocketType},
    process::{Pid, Resource, Rlimit},
};

use crate::{Error, Remedy, native::program::cannot_be_made};

const STACK_BYTES: usize = 256 << 10;
/// The child's descriptors are moved at least this high before they get their numbers.
const OUT_OF_THE_WAY: i32 = 10;

pub(super) type SocketKind = (AddressFamily, SocketType, Option<Protocol>);

pub(super) struct Plan {
    /// The first is the program's path.
    pub words: Vec<CString>,
    pub mount_point: CString,
    /// They become 0, 1, 2 and so on. It has no others.
    pub descriptors: Vec<OwnedFd>,
    pub sockets: Vec<SocketKind>,
    pub limits: Vec<(Resource, u64)>,
    /// The files by which it enters its cgroups.
    pub cgroups: Vec<OwnedFd>,
}

pub(super) struct Started {
    pub pid: Pid,
    pub fuse: OwnedFd,
    /// Not yet bound.
    pub sockets: Vec<OwnedFd>,
}

#[derive(Clone, Copy)]
enum Step {
    Namespaces,
    OpenFuse,
    Mount,
    Confine,
    Execute,
}

/// All that the child reads and writes. It allocates nothing.
struct Child<'a> {
    plan: &'a Plan,
    words: Vec<*const c_char>,
    user: u32,
    group: u32,
    fuse: Option<OwnedFd>,
    sockets: Vec<OwnedFd>,
    failure: Option<(Step, Errno)>,
}

/// Bubblewrap dies with the thread that calls this.
pub(super) fn start(plan: Plan) -> crate::Result<Started> {
    let mut child = Child {
        plan: &plan,
        words: plan.words.iter().map(|word| word.as_ptr()).chain([std::ptr::null()]).collect(),
        user: rustix::process::geteuid().as_raw(),
        group: rustix::process::getegid().as_raw(),
        fuse: None,
        sockets: Vec::with_capacity(plan.sockets.len()),
        failure: None,
    };
    let pid = raw::clone(&mut child).map_err(|errno| explain(Step::Namespaces, errno))?;
    match (child.failure, child.fuse) {
        (None, Some(fuse)) => Ok(Started { pid, fuse, sockets: child.sockets }),
        (failure, _) => {
            reap(pid);
            let (step, errno) = failure.unwrap_or((Step::Confine, Errno::INTR));
            Err(explain(step, errno))
        }
    }
}

/// Its exit code, as a shell gives it.
pub(super) fn reap(pid: Pid) -> Option<i32> {
    let (_, status) =
        rustix::io::retry_on_intr(|| rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::empty()))
            .ok()??;
    status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal))
}

impl Child<'_> {
    fn become_bubblewrap(&mut self) -> (Step, Errno) {
        type Stage<'a> = fn(&mut Child<'a>) -> rustix::io::Result<()>;
        let stages: [(Step, Stage<'_>); 5] = [
            (Step::Namespaces, Self::keep_identity),
            (Step::OpenFuse, Self::open_fuse),
            (Step::Mount, Self::mount),
            (Step::Confine, Self::make_sockets),
            (Step::Confine, Self::confine),
        ];
        for (step, stage) in stages {
            if let Err(errno) = stage(self) {
                return (step, errno);
            }
        }
        (Step::Execute, raw::execute(&self.words))
    }

    fn keep_identity(&mut self) -> rustix::io::Result<()> {
        write_to(c"/proc/self/setgroups", format_args!("deny"))?;
        write_to(c"/proc/self/uid_map", format_args!("{0} {0} 1", self.user))?;
        write_to(c"/proc/self/gid_map", format_args!("{0} {0} 1", self.group))
    }

    fn open_fuse(&mut self) -> rustix::io::Result<()> {
        self.fuse = Some(rustix::fs::open(c"/dev/fuse", OFlags::RDWR | OFlags::CLOEXEC, Mode::empty())?);
        Ok(())
    }

    fn mount(&mut self) -> rustix::io::Result<()> {
        let (fuse, user, group) = (self.fuse.as_ref().ok_or(Errno::BADF)?.as_raw_fd(), self.user, self.group);
        let mut options = [0; 128];
        write!(&mut options[..], "fd={fuse},rootmode=40000,user_id={user},group_id={group}")
            .map_err(|_| Errno::RANGE)?;
        let options = CStr::from_bytes_until_nul(&options).map_err(|_| Errno::RANGE)?;
        let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOATIME;
        rustix::mount::mount(c"skillcell", &*self.plan.mount_point, c"fuse", flags, options)?;
        // The devices that a cell gets are the machine's own, and root would be free to change their modes.
        raw::make_read_only(c"/dev")
    }

    fn make_sockets(&mut self) -> rustix::io::Result<()> {
        for (family, kind, protocol) in &self.plan.sockets {
            let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
            self.sockets.push(rustix::net::socket_with(*family, *kind, flags, *protocol)?);
        }
        Ok(())
    }

    fn confine(&mut self) -> rustix::io::Result<()> {
        for cgroup in &self.plan.cgroups {
            rustix::io::write(cgroup, b"0")?;
        }
        // Ctrl-C must reach the host alone, which puts half-written files back before it ends the cell.
        rustix::process::setsid()?;
        write_to(c"/proc/self/oom_score_adj", format_args!("1000"))?;
        raw::keep_only(&self.plan.descriptors)?;
        for (resource, most) in &self.plan.limits {
            let most = Some(rustix::process::getrlimit(*resource).maximum.unwrap_or(u64::MAX).min(*most));
            rustix::process::setrlimit(*resource, Rlimit { current: most, maximum: most })?;
        }
        Ok(())
    }
}

fn write_to(file: &CStr, text: std::fmt::Arguments<'_>) -> rustix::io::Result<()> {
    let mut line = std::io::Cursor::new([0; 64]);
    line.write_fmt(text).map_err(|_| Errno::RANGE)?;
    let file = rustix::fs::open(file, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
    rustix::io::write(file, &line.get_ref()[..line.position() as usize]).map(drop)
}

fn explain(step: Step, errno: Errno) -> Error {
    let cause = std::io::Error::from(errno);
    let is_restricted =
        || std::fs::read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").is_ok_and(|on| on == b"1\n");
    match (step, errno) {
        (Step::Execute, Errno::TOOBIG) => Error::limit(crate::Cause::Input, "the arguments are too long for Linux")
            .hint("pass long text on standard input or in a file"),
        (Step::Execute, _) => cannot_be_made(&format!("bubblewrap does not start: {cause}")).hint("install it again"),
        (Step::OpenFuse, _) => cannot_be_made(&format!("/dev/fuse does not open: {cause}"))
            .hint("install fuse3, which lets users open it; a container has to be given that device"),
        (Step::Namespaces | Step::Mount, _) if is_restricted() => cannot_be_made("AppArmor restricts user namespaces")
            .hint("give the skillcell program a profile with the rule `userns,`, as docs/native.md shows"),
        (Step::Namespaces | Step::Mount, _) => cannot_be_made(&format!("it may not have its own namespaces and mounts: {cause}"))
            .hint("set the sysctl `user.max_user_namespaces` above 0; a container needs seccomp and AppArmor profiles that allow them"),
        (Step::Confine, _) => cannot_be_made(&format!("its limits and sockets cannot be set up: {cause}"))
            .remedy(Remedy::Doctor, |how| format!("{how} shows what this machine has")),
    }
}

#[allow(unsafe_code, reason = "no library starts a process in this way")]
mod raw {
    use super::*;

    fn checked(result: impl Into<i64>) -> rustix::io::Result<i32> {
        match result.into() {
            -1 => Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::INVAL)),
            value => Ok(value as i32),
        }
    }

    /// It returns once the child has become bubblewrap, or has failed.
    pub(super) fn clone(child: &mut Child<'_>) -> rustix::io::Result<Pid> {
        extern "C" fn run(child: *mut c_void) -> c_int {
            // SAFETY: the thread that owns it is suspended until this process ends or executes a program.
            let child = unsafe { &mut *child.cast::<Child<'_>>() };
            child.failure = Some(child.become_bubblewrap());
            1
        }
        let shared = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_FILES;
        let flags = shared | libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWNET | libc::SIGCHLD;
        let mut stack = Vec::<u128>::with_capacity(STACK_BYTES / size_of::<u128>());
        // SAFETY: the stack and `child` outlive the child's use of them. With every signal blocked, none of the host's
        // handlers runs in it.
        let pid = unsafe {
            let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
            let top = stack.as_mut_ptr().add(stack.capacity());
            let pid = checked(libc::clone(run, top.cast(), flags, std::ptr::from_mut(child).cast()));
            libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
            pid?
        };
        Pid::from_raw(pid).ok_or(Errno::SRCH)
    }

    /// With all that is mounted below it.
    pub(super) fn make_read_only(folder: &CStr) -> rustix::io::Result<()> {
        let attributes = [libc::MOUNT_ATTR_RDONLY, 0, 0, 0];
        let (start, size) = (attributes.as_ptr(), size_of_val(&attributes));
        // SAFETY: the array has the layout of `mount_attr`, and is only read.
        checked(unsafe {
            libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, folder.as_ptr(), libc::AT_RECURSIVE, start, size)
        })
        .map(drop)
    }

    /// Stop sharing descriptors with the host, and leave the next program just these.
    pub(super) fn keep_only(descriptors: &[OwnedFd]) -> rustix::io::Result<()> {
        let mut moved = [0; OUT_OF_THE_WAY as usize];
        // SAFETY: from the first line on, this changes only the child's own copy of the table.
        unsafe {
            checked(libc::unshare(libc::CLONE_FILES))?;
            checked(libc::syscall(libc::SYS_close_range, 0, u32::MAX, libc::CLOSE_RANGE_CLOEXEC))?;
            for (descriptor, moved) in descriptors.iter().zip(&mut moved) {
                *moved = checked(libc::fcntl(descriptor.as_raw_fd(), libc::F_DUPFD_CLOEXEC, OUT_OF_THE_WAY))?;
            }
            for (number, moved) in (0..).zip(&moved[..descriptors.len()]) {
                checked(libc::dup2(*moved, number))?;
            }
        }
        Ok(())
    }

    /// With no variables, and no signal ignored or blocked.
    pub(super) fn execute(words: &[*const c_char]) -> Errno {
        // SAFETY: both lists end in a null pointer. The child has its own table of signal handlers.
        let failed = unsafe {
            (1..libc::SIGRTMAX()).for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
            libc::pthread_sigmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
            checked(libc::execve(words[0], words.as_ptr(), [std::ptr::null()].as_ptr()))
        };
        failed.err().unwrap_or(Errno::INVAL)
    }
}
