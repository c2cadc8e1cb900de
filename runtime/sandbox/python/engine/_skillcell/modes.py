"""Permission bits and the umask, which WASI lacks and the host supplies."""

import os
import posix
import stat
from typing import Any

from componentize_py_types import Err
from wit_world.imports import system

from _skillcell import descriptors, devices, errors, paths, pipes
from _skillcell.patch import amend_type, replace_builtins
from _skillcell.process import USER

# The host sends the permission bits above these bits of the link count, of which CPython keeps 31.
_LINK_BITS = 16
_BLOCK = 4096
_SECTOR = 512

_stock_entry_stat = os.DirEntry.stat


def _complete(found: os.stat_result) -> os.stat_result:
    recipe: Any = found.__reduce__()
    fields, named = recipe[1]
    kind, inode, device, packed, _, _, size, *times = fields
    permissions, links = divmod(packed, 1 << _LINK_BITS)
    blocks = (size + _BLOCK - 1) // _BLOCK
    named.update(st_blksize=_BLOCK, st_blocks=blocks * _BLOCK // _SECTOR)
    fields = (kind | permissions, inode, device, links, USER, USER, size, *times)
    return os.stat_result(fields, named)


def _fstat(fd: int) -> os.stat_result:
    return _complete(descriptors.channel(fd).status())


def _stat(path: Any, *, dir_fd: int | None = None, follow_symlinks: bool = True) -> os.stat_result:
    if isinstance(path, int):
        return _fstat(path)
    path = paths.checked(path, dir_fd)
    if path in devices.STREAMS:
        return _fstat(devices.STREAMS[path])
    if path in devices.DEVICES:
        return _complete(devices.DEVICES[path](-1).status())
    if handle := devices.on_host(path):
        return _complete(pipes.status_of(handle))
    return _complete(posix.stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks))


def _lstat(path: Any, *, dir_fd: int | None = None) -> os.stat_result:
    return _stat(os.fspath(path), dir_fd=dir_fd, follow_symlinks=False)


def _entry_stat(entry: os.DirEntry[Any], /, *, follow_symlinks: bool = True) -> os.stat_result:
    return _complete(_stock_entry_stat(entry, follow_symlinks=follow_symlinks))


def _set_mode(target: system.Target, mode: int, *path: object) -> None:
    try:
        system.set_mode(target, mode & 0o7777)
    except Err as error:
        raise errors.named(error.value, *path) from None


def _fchmod(fd: int, mode: int) -> None:
    if stat.S_IFMT(descriptors.channel(fd).status().st_mode) in (stat.S_IFCHR, stat.S_IFIFO):
        raise errors.named("EPERM")
    _set_mode(system.Target_LastFstat(), mode)


def _chmod(
    path: Any, mode: int, *, dir_fd: int | None = None, follow_symlinks: bool = True
) -> None:
    if isinstance(path, int):
        _fchmod(path, mode)
        return
    # This also refuses a name that could not be sent to the host.
    if stat.S_ISLNK(_stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks).st_mode):
        raise NotImplementedError("chmod: follow_symlinks unavailable on this platform")
    path = paths.checked(path, dir_fd)
    if dir_fd is None:
        _set_mode(system.Target_Path(paths.absolute(path)), mode, path)
        return
    descriptor = posix.open(path, os.O_RDONLY, dir_fd=dir_fd)
    try:
        _fchmod(descriptor, mode)
    finally:
        posix.close(descriptor)


def _mkdir(path: Any, mode: int = 0o777, *, dir_fd: int | None = None) -> None:
    path = paths.checked(path, dir_fd)
    system.next_mode(mode & 0o7777)
    try:
        posix.mkdir(path, mode, dir_fd=dir_fd)
    except BaseException:
        # It may have failed before the host took the mode, which the next file would then get.
        system.next_mode(None)
        raise


def _umask(mask: int, /) -> int:
    return system.umask(mask & 0o777)


def _access(
    path: Any,
    mode: int,
    *,
    dir_fd: int | None = None,
    effective_ids: bool = False,
    follow_symlinks: bool = True,
) -> bool:
    try:
        found = _stat(path, dir_fd=dir_fd, follow_symlinks=follow_symlinks).st_mode
    except OSError:
        return False
    if mode == os.F_OK:
        return True
    is_on_disk = (stat.S_ISREG(found) or stat.S_ISDIR(found)) and not devices.on_host(path)
    if dir_fd is None and is_on_disk:
        return system.access(paths.absolute(paths.checked(path)), mode)
    owners_bits = found >> 6
    return owners_bits & mode == mode


def install() -> None:
    replace_builtins(os, stat=_stat, lstat=_lstat, fstat=_fstat, access=_access)
    replace_builtins(os, chmod=_chmod, fchmod=_fchmod, mkdir=_mkdir, umask=_umask)
    os.supports_fd.add(os.chmod)
    amend_type(os.DirEntry, stat=_entry_stat)
