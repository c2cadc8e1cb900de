//! One method for each of the kernel's requests.

use std::{ffi::OsStr, io, path::Path};

use fuser::{
    AccessFlags, Errno, FileHandle, FileType, Filesystem, Generation, INodeNo, InitFlags, KernelConfig, LockOwner,
    LockType, Mode, OpenFlags, Owner, RenameFlags, ReplyAttr, ReplyCreate, ReplyData, ReplyDirectoryPlus, ReplyEmpty,
    ReplyEntry, ReplyLock, ReplyOpen, ReplyStatfs, ReplyWrite, Request, RequestId, SecurityContext, SetAttr,
    WriteFlags,
};

use crate::{
    broker::files::{CHUNK, FileKind, LockKind, Purpose},
    native::linux::fuse::{
        intent,
        locks::{self, Wanted},
        served::Server,
    },
};

const WANTED: InitFlags = InitFlags::FUSE_DO_READDIRPLUS
    .union(InitFlags::FUSE_ATOMIC_O_TRUNC)
    .union(InitFlags::FUSE_AUTO_INVAL_DATA)
    .union(InitFlags::FUSE_PARALLEL_DIROPS)
    .union(InitFlags::FUSE_POSIX_LOCKS)
    .union(InitFlags::FUSE_FLOCK_LOCKS);

impl Filesystem for Server {
    fn init(&mut self, _: &Request, config: &mut KernelConfig) -> io::Result<()> {
        let _ = config.set_max_write(CHUNK as u32);
        // A close waits in this queue when it is full, and until then its file counts as open.
        let _ = config.set_max_background(64);
        config.add_capabilities(WANTED).map_err(|lacking| io::Error::other(format!("the kernel lacks {lacking:?}")))
    }

    fn interrupt(&self, _: &Request, id: RequestId) -> Result<(), Errno> {
        self.waiting.lock().remove(&id);
        Ok(())
    }

    fn lookup(&self, request: &Request, folder: INodeNo, name: &OsStr, reply: ReplyEntry) {
        self.answer_entry(reply, self.with(request.pid(), |tree| tree.look_up(folder.0, name, request.pid())));
    }

    fn forget(&self, _: &Request, node: INodeNo, mentions: u64) {
        let _ = self.with(0, |tree| {
            tree.nodes.forget(node.0, mentions);
            Ok(())
        });
    }

    fn getattr(&self, request: &Request, node: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        self.answer_attributes(reply, self.with(request.pid(), |tree| tree.describe(node.0)));
    }

    fn setattr(
        &self,
        request: &Request,
        node: INodeNo,
        changes: SetAttr,
        handle: Option<FileHandle>,
        _: bool,
        reply: ReplyAttr,
    ) {
        self.answer_attributes(
            reply,
            self.with(request.pid(), |tree| tree.change(node.0, &changes, handle.map(|handle| handle.0))),
        );
    }

    fn access(&self, request: &Request, node: INodeNo, wanted: AccessFlags, reply: ReplyEmpty) {
        let allowed = self.with(request.pid(), |tree| {
            let path = tree.path_in_reach(node.0, Purpose::Look)?;
            Ok(tree.files.allows_natively(&path, wanted.bits() as u32))
        });
        self.answer(reply, allowed.and_then(|allowed| allowed.then_some(()).ok_or(Errno::EACCES)));
    }

    fn readlink(&self, request: &Request, node: INodeNo, reply: ReplyData) {
        let is_only_read = || intent::is_in_readlink(request.pid());
        let target =
            self.with(request.pid(), |tree| tree.files.link_for_kernel(&tree.nodes.path(node.0)?, is_only_read));
        self.answer_data(reply, target);
    }

    fn mknod(
        &self,
        request: &Request,
        folder: INodeNo,
        name: &OsStr,
        kind: FileType,
        mode: Mode,
        _: Mode,
        _: u32,
        _: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let mode = mode.bits().into();
        let made = self.with(request.pid(), |tree| {
            let kind = match kind {
                FileType::Socket => rustix::fs::FileType::Socket,
                FileType::NamedPipe => rustix::fs::FileType::Fifo,
                FileType::RegularFile => {
                    let (entry, (handle, _)) = tree.create(folder.0, name, mode, libc::O_WRONLY | libc::O_EXCL)?;
                    tree.release(entry.attributes.ino.0, handle);
                    return Ok(entry);
                }
                _ => return Err(rustix::io::Errno::PERM.into()),
            };
            tree.make(folder.0, name, |files, path| files.make_special(path, kind, mode))
        });
        self.answer_entry(reply, made);
    }

    fn mkdir(
        &self,
        request: &Request,
        folder: INodeNo,
        name: &OsStr,
        mode: Mode,
        _: Mode,
        _: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let mode = mode.bits().into();
        self.answer_entry(reply, self.with(request.pid(), |tree| tree.make_folder(folder.0, name, mode)));
    }

    fn symlink(
        &self,
        request: &Request,
        folder: INodeNo,
        name: &OsStr,
        target: &Path,
        _: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyEntry,
    ) {
        let Some(target) = target.to_str() else { return reply.error(Errno::EILSEQ) };
        self.answer_entry(
            reply,
            self.with(request.pid(), |tree| tree.make(folder.0, name, |files, path| files.make_link(path, target))),
        );
    }

    fn link(&self, request: &Request, node: INodeNo, folder: INodeNo, name: &OsStr, reply: ReplyEntry) {
        let made = self.with(request.pid(), |tree| {
            let file = tree.nodes.path(node.0)?;
            tree.make(folder.0, name, |files, path| files.make_hard_link(&file, path))
        });
        self.answer_entry(reply, made);
    }

    fn unlink(&self, request: &Request, folder: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.answer(reply, self.with(request.pid(), |tree| tree.remove(folder.0, name, FileKind::File)));
    }

    fn rmdir(&self, request: &Request, folder: INodeNo, name: &OsStr, reply: ReplyEmpty) {
        self.answer(reply, self.with(request.pid(), |tree| tree.remove(folder.0, name, FileKind::Folder)));
    }

    fn rename(
        &self,
        request: &Request,
        folder: INodeNo,
        name: &OsStr,
        new_folder: INodeNo,
        new_name: &OsStr,
        flags: RenameFlags,
        _: Option<Owner>,
        reply: ReplyEmpty,
    ) {
        if !flags.difference(RenameFlags::RENAME_NOREPLACE).is_empty() {
            return reply.error(Errno::EINVAL);
        }
        self.answer(
            reply,
            self.with(request.pid(), |tree| tree.rename((folder.0, name), (new_folder.0, new_name), flags.is_empty())),
        );
    }

    fn open(&self, request: &Request, node: INodeNo, flags: OpenFlags, _: bool, reply: ReplyOpen) {
        self.answer_open(reply, self.with(request.pid(), |tree| tree.open(node.0, flags.0)));
    }

    fn create(
        &self,
        request: &Request,
        folder: INodeNo,
        name: &OsStr,
        mode: Mode,
        _: Mode,
        flags: OpenFlags,
        _: bool,
        _: Owner,
        _: &[SecurityContext<'_>],
        reply: ReplyCreate,
    ) {
        match self.with(request.pid(), |tree| tree.create(folder.0, name, mode.bits().into(), flags.0)) {
            Ok((entry, (handle, flags))) => {
                reply.created(&entry.name_lasts, &entry.attributes, Generation(0), FileHandle(handle), flags)
            }
            Err(errno) => reply.error(errno),
        }
    }

    fn read(
        &self,
        _: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        length: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        self.answer_data(reply, self.with(0, |tree| tree.read(handle.0, offset, length as usize)));
    }

    fn write(
        &self,
        request: &Request,
        _: INodeNo,
        handle: FileHandle,
        offset: u64,
        bytes: &[u8],
        how: WriteFlags,
        flags: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let is_mapped = how.contains(WriteFlags::FUSE_WRITE_CACHE);
        let offset = Some(offset).filter(|_| is_mapped || flags.0 & libc::O_APPEND == 0);
        match self.with(if is_mapped { 0 } else { request.pid() }, |tree| tree.file(handle.0)?.write(bytes, offset)) {
            Ok(()) => reply.written(bytes.len() as u32),
            Err(errno) => reply.error(errno),
        }
        self.linger();
    }

    fn fsync(&self, request: &Request, _: INodeNo, handle: FileHandle, _: bool, reply: ReplyEmpty) {
        self.answer(reply, self.with(request.pid(), |tree| tree.file(handle.0)?.sync()));
    }

    fn flush(&self, _: &Request, node: INodeNo, _: FileHandle, owner: LockOwner, reply: ReplyEmpty) {
        let flushed = self.with(0, |tree| {
            tree.locks.release_owner(node.0, owner.0);
            Ok(())
        });
        self.answer(reply, flushed);
    }

    fn release(
        &self,
        _: &Request,
        node: INodeNo,
        handle: FileHandle,
        flags: OpenFlags,
        _: Option<LockOwner>,
        _: bool,
        reply: ReplyEmpty,
    ) {
        // Its process may have been killed for want of memory, and then the file is not finished.
        if flags.0 & libc::O_ACCMODE != libc::O_RDONLY {
            self.fate.check_memory();
        }
        let released = self.with(0, |tree| {
            tree.release(node.0, handle.0);
            Ok(())
        });
        self.answer(reply, released);
    }

    fn opendir(&self, request: &Request, node: INodeNo, _: OpenFlags, reply: ReplyOpen) {
        self.answer_open(reply, self.with(request.pid(), |tree| tree.open_folder(node.0)));
    }

    fn readdirplus(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        offset: u64,
        mut reply: ReplyDirectoryPlus,
    ) {
        match self.with(request.pid(), |tree| tree.list(node.0, handle.0, offset, &mut reply)) {
            Ok(()) => reply.ok(),
            Err(errno) => reply.error(errno),
        }
        self.linger();
    }

    fn releasedir(&self, request: &Request, node: INodeNo, handle: FileHandle, _: OpenFlags, reply: ReplyEmpty) {
        self.release(request, node, handle, OpenFlags(libc::O_RDONLY), None, false, reply);
    }

    fn statfs(&self, request: &Request, node: INodeNo, reply: ReplyStatfs) {
        let space = self.with(request.pid(), |tree| {
            let path = tree.path_in_reach(node.0, Purpose::Look)?;
            tree.files.space(&path.text)
        });
        match space {
            Ok(it) => {
                let (block, longest_name) = (it.f_frsize as u32, it.f_namemax as u32);
                reply.statfs(it.f_blocks, it.f_bfree, it.f_bavail, it.f_files, it.f_ffree, block, longest_name, block);
            }
            Err(errno) => reply.error(errno),
        }
    }

    fn getlk(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: LockOwner,
        first: u64,
        last: u64,
        kind: LockType,
        reply: ReplyLock,
    ) {
        let wanted =
            Wanted { node: node.0, handle: handle.0, kind: locks::kind(kind), part: Some((owner.0, first, last)) };
        match self.with(request.pid(), |tree| tree.lock_in_the_way(wanted)) {
            Ok(None) => reply.locked(first, last, LockType::Unlock, 0),
            Ok(Some(found)) => {
                let last = found.length.checked_sub(1).map_or(i64::MAX as u64, |more| found.start + more);
                reply.locked(
                    found.start,
                    last,
                    if found.kind == LockKind::Shared { LockType::Read } else { LockType::Write },
                    0,
                );
            }
            Err(errno) => reply.error(errno),
        }
    }

    fn setlk(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        owner: LockOwner,
        first: u64,
        last: u64,
        kind: LockType,
        _: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        let wanted =
            Wanted { node: node.0, handle: handle.0, kind: locks::kind(kind), part: Some((owner.0, first, last)) };
        self.lock(request, wanted, waits, reply);
    }

    fn flock(
        &self,
        request: &Request,
        node: INodeNo,
        handle: FileHandle,
        _: LockOwner,
        kind: LockType,
        _: u32,
        waits: bool,
        reply: ReplyEmpty,
    ) {
        self.lock(
            request,
            Wanted { node: node.0, handle: handle.0, kind: locks::kind(kind), part: None },
            waits,
            reply,
        );
    }
}
