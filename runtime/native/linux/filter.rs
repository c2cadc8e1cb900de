//! The seccomp filter: the kernel's riskier calls fail as on a kernel that lacks them.

use libc::{BPF_ABS, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;

/// `fchmodat2`. What came after it is not known to be safe, and x32's numbers lie above it too.
const NEWEST: u32 = 452;

#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    // Other processes.
    libc::SYS_ptrace, libc::SYS_process_vm_readv, libc::SYS_process_vm_writev, libc::SYS_pidfd_getfd, libc::SYS_kcmp,
    libc::SYS_process_madvise, libc::SYS_move_pages, libc::SYS_migrate_pages,
    // Namespaces and mounts. The flags of `clone3` are out of a filter's sight, and C libraries fall back on `clone`.
    libc::SYS_clone3, libc::SYS_setns, libc::SYS_mount, libc::SYS_umount2, libc::SYS_pivot_root, libc::SYS_chroot,
    libc::SYS_open_tree, libc::SYS_move_mount, libc::SYS_fsopen, libc::SYS_fsconfig, libc::SYS_fsmount, libc::SYS_fspick,
    libc::SYS_mount_setattr, libc::SYS_name_to_handle_at, libc::SYS_open_by_handle_at,
    // Large parts of the kernel that ordinary programs do without.
    libc::SYS_bpf, libc::SYS_perf_event_open, libc::SYS_userfaultfd, libc::SYS_io_uring_setup, libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register, libc::SYS_fanotify_init, libc::SYS_vmsplice,
    // No namespace keeps the user's keys or the kernel's log apart.
    libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_syslog,
    // Memory that no process's size would show.
    libc::SYS_memfd_create, libc::SYS_memfd_secret, libc::SYS_shmget, libc::SYS_msgget, libc::SYS_semget,
    // The machine itself.
    libc::SYS_init_module, libc::SYS_finit_module, libc::SYS_delete_module, libc::SYS_kexec_load, libc::SYS_reboot,
    libc::SYS_swapon, libc::SYS_swapoff, libc::SYS_acct, libc::SYS_quotactl,
];

const NEW_NAMESPACES: i32 = libc::CLONE_NEWUSER
    | libc::CLONE_NEWNS
    | libc::CLONE_NEWPID
    | libc::CLONE_NEWNET
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWUTS
    | libc::CLONE_NEWCGROUP;

/// Offsets into `seccomp_data`. Of an argument, the low half counts.
const NUMBER_AT: u32 = 0;
const ARCHITECTURE_AT: u32 = 4;
const ARGUMENT_AT: [u32; 3] = [16, 24, 32];

type Instructions = Vec<libc::sock_filter>;

/// As bubblewrap reads it.
pub(super) fn program() -> Vec<u8> {
    let allow = || answer(libc::SECCOMP_RET_ALLOW);
    let fail = |errno: i32| answer(libc::SECCOMP_RET_ERRNO | errno as u32);
    let is = |value: i32, then| when(BPF_JEQ, value as u32, then);
    let makes_namespace =
        || [load(ARGUMENT_AT[0]), when(BPF_JSET, NEW_NAMESPACES as u32, fail(libc::EPERM)), allow()].concat();
    let types_into_terminal =
        [libc::TIOCSTI, libc::TIOCLINUX].map(|request| is(request as i32, fail(libc::EPERM))).concat();
    // Some families, such as a virtual machine's way to its host, pay no heed to namespaces.
    let socket = [
        load(ARGUMENT_AT[0]),
        [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6].map(|family| is(family, allow())).concat(),
        is(
            libc::AF_NETLINK,
            [load(ARGUMENT_AT[2]), is(libc::NETLINK_ROUTE, allow()), fail(libc::EAFNOSUPPORT)].concat(),
        ),
        fail(libc::EAFNOSUPPORT),
    ];
    let calls = [
        load(NUMBER_AT),
        when(BPF_JGT, NEWEST, fail(libc::ENOSYS)),
        is(libc::SYS_ioctl as i32, [load(ARGUMENT_AT[1]), types_into_terminal, allow()].concat()),
        is(libc::SYS_clone as i32, makes_namespace()),
        is(libc::SYS_unshare as i32, makes_namespace()),
        is(libc::SYS_socket as i32, socket.concat()),
        is(libc::SYS_socketpair as i32, socket.concat()),
        REFUSED.iter().flat_map(|number| is(*number as i32, fail(libc::ENOSYS))).collect(),
        allow(),
    ];
    let whole =
        [load(ARCHITECTURE_AT), is(ARCHITECTURE as i32, calls.concat()), answer(libc::SECCOMP_RET_KILL_PROCESS)];
    let bytes = |it: libc::sock_filter| [&it.code.to_ne_bytes()[..], &[it.jt, it.jf], &it.k.to_ne_bytes()].concat();
    whole.concat().into_iter().flat_map(bytes).collect()
}

fn load(offset: u32) -> Instructions {
    vec![libc::sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset }]
}

fn answer(action: u32) -> Instructions {
    vec![libc::sock_filter { code: (BPF_RET | BPF_K) as u16, jt: 0, jf: 0, k: action }]
}

/// `then` ends in an answer. It is skipped unless the comparison holds for what was last loaded.
fn when(comparison: u32, value: u32, then: Instructions) -> Instructions {
    let skipped = u8::try_from(then.len()).expect("a short filter");
    [vec![libc::sock_filter { code: (BPF_JMP | comparison | BPF_K) as u16, jt: 0, jf: skipped, k: value }], then]
        .concat()
}
