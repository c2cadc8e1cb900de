//! The C library's functions, as Linux has them. The linker puts each `__wrap_` one in the place of the library's own,
//! which it renames `__real_`. `link.rs` lists them.
//!
//! Inherited descriptors and devices are channels, and everything else is left to the library and WASI.

use std::{
    cell::{Cell, RefCell},
    ffi::{CStr, c_char, c_int, c_void},
    io::{self, SeekFrom},
    slice,
};

use crate::{Channel, Descriptors, Kind, block_on, files, os_error, posix, probes};

/// Above any that the library gives out.
const FIRST_OPENED: c_int = 1 << 20;
/// The host sends the permission bits above these bits of the link count.
const LINK_BITS: u32 = 16;
const BLOCK: i64 = 4096;
const SECTOR: i64 = 512;
const KILLED_BY_SIGPIPE: c_int = 141;

thread_local! {
    static OPENED: RefCell<Descriptors> = RefCell::default();
    static IGNORES_SIGPIPE: Cell<bool> = const { Cell::new(false) };
    static PRINTED: Cell<u64> = const { Cell::new(0) };
}

/// From now on, writing to a pipe that nobody reads is an error, and not the end of the process.
pub fn ignore_sigpipe() {
    IGNORES_SIGPIPE.set(true);
}

/// How many bytes have gone to standard output.
pub fn printed() -> u64 {
    PRINTED.get()
}

unsafe extern "C" {
    fn __real_open(path: *const c_char, flags: c_int, more: *const c_void) -> c_int;
    fn __real_close(descriptor: c_int) -> c_int;
    fn __real_read(descriptor: c_int, buffer: *mut u8, size: usize) -> isize;
    fn __real_write(descriptor: c_int, buffer: *const u8, size: usize) -> isize;
    fn __real_lseek(descriptor: c_int, offset: i64, whence: c_int) -> i64;
    fn __real_readlink(path: *const c_char, buffer: *mut c_char, size: usize) -> isize;
    fn __real_stat(path: *const c_char, stat: *mut libc::stat) -> c_int;
    fn __real_lstat(path: *const c_char, stat: *mut libc::stat) -> c_int;
    fn __real_fstat(descriptor: c_int, stat: *mut libc::stat) -> c_int;
    fn __real_fstatat(folder: c_int, path: *const c_char, stat: *mut libc::stat, flags: c_int) -> c_int;
    fn __errno_location() -> *mut c_int;
}

/// None if the descriptor is the library's.
fn channel(descriptor: c_int) -> Option<io::Result<Channel>> {
    match descriptor {
        0..=2 => Some(Descriptors::inherited().get(descriptor).cloned()),
        FIRST_OPENED.. => Some(OPENED.with_borrow(|opened| opened.get(descriptor).cloned())),
        _ => None,
    }
}

/// None if the path is the library's to find.
unsafe fn channel_at(path: *const c_char) -> Option<io::Result<Channel>> {
    match unsafe { CStr::from_ptr(path) }.to_str() {
        // The library would take it for the working directory.
        Ok("") => Some(Err(os_error("ENOENT".into()))),
        Ok(path) if probes::is_hidden(path) => Some(Err(os_error("ENOENT".into()))),
        Ok(path) if path.starts_with('/') => Descriptors::inherited().find(path),
        Ok(_) => None,
        Err(_) => crate::differs("a file's name is not UTF-8, and the sandbox can pass on no other"),
    }
}

/// A C function gives -1 for an error, and leaves its number in `errno`.
fn in_c<T: From<i8>>(result: io::Result<T>) -> T {
    result.unwrap_or_else(|error| {
        // SAFETY: the library gives the address of its own variable.
        unsafe { *__errno_location() = error.raw_os_error().unwrap_or(libc::EIO) };
        T::from(-1)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_open(path: *const c_char, flags: c_int, more: *const c_void) -> c_int {
    let Some(found) = (unsafe { channel_at(path) }) else { return unsafe { __real_open(path, flags, more) } };
    in_c(found.map(|channel| {
        OPENED.with_borrow_mut(|opened| {
            let free = (FIRST_OPENED..).find(|number| !opened.is_open(*number)).expect("the range has no end");
            opened.replace(free, Some(channel));
            free
        })
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_close(descriptor: c_int) -> c_int {
    if descriptor < FIRST_OPENED {
        return unsafe { __real_close(descriptor) };
    }
    OPENED.with_borrow_mut(|opened| opened.replace(descriptor, None));
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_read(descriptor: c_int, buffer: *mut u8, size: usize) -> isize {
    let Some(channel) = channel(descriptor) else {
        let count = unsafe { __real_read(descriptor, buffer, size) };
        return if count < 0 && is_folder(descriptor) { in_c(Err(os_error("EISDIR".into()))) } else { count };
    };
    in_c(channel.and_then(|channel| block_on(channel.read(size, None))).map(|bytes| {
        unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        bytes.len() as isize
    }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_write(descriptor: c_int, buffer: *const u8, size: usize) -> isize {
    let Some(channel) = channel(descriptor) else { return unsafe { __real_write(descriptor, buffer, size) } };
    let bytes = unsafe { slice::from_raw_parts(buffer, size) };
    match channel.and_then(|channel| block_on(channel.write_all(bytes))) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe && !IGNORES_SIGPIPE.get() => {
            __wrap_exit(KILLED_BY_SIGPIPE)
        }
        written => {
            if descriptor == 1 {
                PRINTED.set(PRINTED.get() + size as u64);
            }
            in_c(written.map(|()| size as isize))
        }
    }
}

/// Like the library's own, these two move only the first buffer that is not empty.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_readv(descriptor: c_int, buffers: *const libc::iovec, count: c_int) -> isize {
    let first = unsafe { slice::from_raw_parts(buffers, count as usize) }.iter().find(|buffer| buffer.iov_len > 0);
    first.map_or(0, |buffer| unsafe { __wrap_read(descriptor, buffer.iov_base.cast(), buffer.iov_len) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_writev(descriptor: c_int, buffers: *const libc::iovec, count: c_int) -> isize {
    let first = unsafe { slice::from_raw_parts(buffers, count as usize) }.iter().find(|buffer| buffer.iov_len > 0);
    first.map_or(0, |buffer| unsafe { __wrap_write(descriptor, buffer.iov_base.cast(), buffer.iov_len) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_lseek(descriptor: c_int, offset: i64, whence: c_int) -> i64 {
    let Some(channel) = channel(descriptor) else { return unsafe { __real_lseek(descriptor, offset, whence) } };
    let to = match whence {
        libc::SEEK_SET => SeekFrom::Start(offset as u64),
        libc::SEEK_CUR => SeekFrom::Current(offset),
        _ => SeekFrom::End(offset),
    };
    in_c(channel.and_then(|channel| channel.seek(to)).map(|position| position as i64))
}

/// The answer for a channel, or else the library's with what WASI leaves out.
unsafe fn stat_of(channel: Option<io::Result<Channel>>, stat: *mut libc::stat, real: impl FnOnce() -> c_int) -> c_int {
    unsafe { stat.write_bytes(0, 1) };
    match channel {
        Some(Err(error)) => return in_c(Err(error)),
        Some(Ok(channel)) => {
            let (stat, status) = (unsafe { &mut *stat }, channel.0.status());
            stat.st_mode = match status.kind {
                Kind::File => libc::S_IFREG,
                Kind::Pipe => libc::S_IFIFO,
                Kind::Device => libc::S_IFCHR,
            };
            stat.st_nlink = 1 | u64::from(status.mode) << LINK_BITS;
            stat.st_ino = status.inode;
            stat.st_size = status.size as i64;
        }
        None if real() < 0 => return -1,
        None => {}
    }
    let stat = unsafe { &mut *stat };
    stat.st_mode |= (stat.st_nlink >> LINK_BITS) as u32;
    stat.st_nlink &= (1 << LINK_BITS) - 1;
    stat.st_uid = crate::USER_ID;
    stat.st_gid = crate::USER_ID;
    stat.st_blksize = BLOCK as _;
    stat.st_blocks = (stat.st_size + BLOCK - 1) / BLOCK * (BLOCK / SECTOR);
    0
}

/// The folders above the paths that are built in look like the root, which every cell may see.
unsafe fn visible(path: *const c_char) -> *const c_char {
    let folders = [c"/bin", c"/dev", c"/dev/fd", c"/usr", c"/usr/bin"];
    if folders.contains(&unsafe { CStr::from_ptr(path) }) { c"/".as_ptr() } else { path }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_readlink(path: *const c_char, buffer: *mut c_char, size: usize) -> isize {
    match unsafe { channel_at(path) } {
        Some(_) => in_c(Err(os_error("EINVAL".into()))),
        None => unsafe { __real_readlink(visible(path), buffer, size) },
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_stat(path: *const c_char, stat: *mut libc::stat) -> c_int {
    unsafe { stat_of(channel_at(path), stat, || __real_stat(visible(path), stat)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_lstat(path: *const c_char, stat: *mut libc::stat) -> c_int {
    unsafe { stat_of(channel_at(path), stat, || __real_lstat(visible(path), stat)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_fstat(descriptor: c_int, stat: *mut libc::stat) -> c_int {
    unsafe { stat_of(channel(descriptor), stat, || __real_fstat(descriptor, stat)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_fstatat(folder: c_int, path: *const c_char, stat: *mut libc::stat, flags: c_int) -> c_int {
    unsafe { stat_of(channel_at(path), stat, || __real_fstatat(folder, path, stat, flags)) }
}

/// It also makes the descriptor the one that the host takes `last-fstat` for.
fn kind_of(descriptor: c_int) -> Option<libc::mode_t> {
    // SAFETY: zeros are a valid `stat`, which the library then fills.
    let mut stat = unsafe { std::mem::zeroed() };
    (unsafe { __real_fstat(descriptor, &mut stat) } == 0).then_some(stat.st_mode & libc::S_IFMT)
}

fn is_folder(descriptor: c_int) -> bool {
    kind_of(descriptor) == Some(libc::S_IFDIR)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_chmod(path: *const c_char, mode: libc::mode_t) -> c_int {
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    in_c(files::set_mode((*path).as_ref(), mode).map(|()| 0))
}

#[unsafe(no_mangle)]
extern "C" fn __wrap_fchmod(descriptor: c_int, mode: libc::mode_t) -> c_int {
    if channel(descriptor).is_some() || kind_of(descriptor).is_none() {
        return in_c(Err(os_error("EPERM".into())));
    }
    in_c(posix::set_mode(&posix::Target::LastFstat, mode & 0o7777).map(|()| 0).map_err(os_error))
}

/// WASI's plain `exit` can only say 0 or 1.
#[unsafe(no_mangle)]
extern "C" fn __wrap_exit(code: c_int) -> ! {
    wasip2::cli::exit::exit_with_code(code as u8);
    unreachable!("the host has ended the process")
}
