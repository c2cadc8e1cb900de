"""The table of descriptors, for those that are not simply the C library's.

Those are devices, files that append or both read and write, and what `dup` and `dup2` make. Each
holds a descriptor of the C library's with the same number, so that nothing else is given it.
"""

import os
import posix
from collections.abc import Buffer, Callable
from typing import Any

from _skillcell import errors
from _skillcell.channels import LAST_STANDARD_STREAM, Channel
from _skillcell.layout import LIB
from _skillcell.patch import replace_builtins

_ANY_FILE = f"{LIB}/keyword.py"
# The C library finds every path from this one. To a script it is not open, and it is never closed.
ROOT = 3

# None is a closed descriptor whose copies still use the C library's.
table: dict[int, Channel | None] = {}


def channel(descriptor: int) -> Channel:
    if descriptor not in table and descriptor != ROOT:
        return Channel(descriptor)
    found = table.get(descriptor)
    if found is None:
        raise errors.named("EBADF")
    return found


def reserve() -> int:
    return posix.open(_ANY_FILE, os.O_RDONLY)


def _reserve_exactly(descriptor: int) -> None:
    others = []
    try:
        while (reserved := reserve()) != descriptor:
            others.append(reserved)
    finally:
        for other in others:
            posix.close(other)


def _is_held(descriptor: int) -> bool:
    try:
        posix.fstat(descriptor)
    except OSError:
        return False
    return True


def _share(descriptor: int) -> Channel:
    shared = channel(descriptor)
    # A descriptor that is not open fails here.
    shared.status()
    table[descriptor] = shared
    shared.users += 1
    return shared


def _leave(descriptor: int) -> None:
    left = channel(descriptor)
    left.users -= 1
    table[descriptor] = None
    if not left.users:
        left.close()
    if left.users or left.real == descriptor or left.real <= LAST_STANDARD_STREAM:
        return
    posix.close(left.real)
    if table[left.real] is None:
        del table[left.real]
    else:
        # `dup2` has given its number to another file.
        _reserve_exactly(left.real)


def release(descriptor: int) -> bool:
    """Close a descriptor in the table, and say whether the C library's can be closed too."""
    left = channel(descriptor)
    _leave(descriptor)
    if any(each and each.users and each.real == descriptor for each in (left, *table.values())):
        return False
    del table[descriptor]
    return descriptor != ROOT


def dup(descriptor: int, /) -> int:
    shared = _share(descriptor)
    copy = reserve()
    table[copy] = shared
    return copy


def _dup2(fd: int, fd2: int, inheritable: bool = True) -> int:
    if fd2 < 0:
        raise errors.named("EBADF")
    shared = _share(fd)
    if fd2 > LAST_STANDARD_STREAM:
        _closerange(fd2, fd2 + 1)
    elif table.get(fd2):
        _leave(fd2)
    if not _is_held(fd2):
        _reserve_exactly(fd2)
    table[fd2] = shared
    return fd2


def _close(fd: int) -> None:
    if fd == ROOT and fd not in table:
        raise errors.named("EBADF")
    if fd not in table or release(fd):
        posix.close(fd)


def _closerange(low: int, high: int, /) -> None:
    for descriptor in range(low, high):
        if table.get(descriptor, descriptor != ROOT) and _is_held(descriptor):
            _close(descriptor)


def _read(descriptor: int, size: int, /) -> bytes:
    return channel(descriptor).read(size)


def readinto(descriptor: int, buffer: Buffer, /) -> int:
    view = memoryview(buffer).cast("B")
    data = channel(descriptor).read(len(view))
    view[: len(data)] = data
    return len(data)


def _write(descriptor: int, data: Buffer, /) -> int:
    return channel(descriptor).write(data)


def _pread(descriptor: int, size: int, offset: int, /) -> bytes:
    return channel(descriptor).read_at(offset, size)


def _pwrite(descriptor: int, data: Buffer, offset: int, /) -> int:
    return channel(descriptor).write_at(offset, data)


def _lseek(descriptor: int, offset: int, whence: int, /) -> int:
    return channel(descriptor).seek(offset, whence)


def _on_the_real_one(stock: Callable[..., object]) -> Callable[..., object]:
    def call(fd: Any, *args: object) -> object:
        descriptor = fd.fileno() if hasattr(fd, "fileno") else fd
        return stock(channel(descriptor).real, *args)

    return call


def _isatty(descriptor: int, /) -> bool:
    found = table.get(descriptor, Channel(descriptor))
    return found is not None and posix.isatty(found.real)


def install() -> None:
    replace_builtins(os, dup=dup, dup2=_dup2, close=_close, closerange=_closerange)
    replace_builtins(os, read=_read, readinto=readinto, write=_write, lseek=_lseek, isatty=_isatty)
    replace_builtins(os, pread=_pread, pwrite=_pwrite)
    for name in ("ftruncate", "fsync", "fdatasync"):
        replace_builtins(os, **{name: _on_the_real_one(getattr(posix, name))})
