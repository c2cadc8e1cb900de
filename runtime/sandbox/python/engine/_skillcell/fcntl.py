"""The `fcntl` module: locks on files, which other programs see."""

import os
import time
from typing import Any, NoReturn

from componentize_py_types import Err
from wit_world.imports import system

from _skillcell import descriptors, errors
from _skillcell.stopping import stop

LOCK_SH, LOCK_EX, LOCK_NB, LOCK_UN = 1, 2, 4, 8
F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETLK, F_SETLK, F_SETLKW = range(8)
F_RDLCK, F_WRLCK, F_UNLCK = range(3)
FD_CLOEXEC = 1

_KINDS = {
    LOCK_SH: system.LockKind.SHARED,
    LOCK_EX: system.LockKind.EXCLUSIVE,
    LOCK_UN: system.LockKind.UNLOCKED,
}
_SECONDS_BETWEEN_TRIES = 0.005

# The descriptor that holds the process's `lockf` locks on each file, by inode.
_holders: dict[int, int] = {}


def _descriptor(file: Any) -> int:
    descriptor = file.fileno() if hasattr(file, "fileno") else file
    if not isinstance(descriptor, int):
        raise TypeError("argument must be an int, or have a fileno() method.")
    return descriptor


def _lock(descriptor: int, operation: int, span: tuple[int, int] | None) -> None:
    kind = _KINDS[operation & ~LOCK_NB]
    while True:
        # This tells the host which file is meant. A stream or a device is no file of the host's.
        if not descriptors.channel(descriptor).status().st_dev:
            return
        try:
            system.lock(kind, span)
        except Err as error:
            if error.value != "EAGAIN" or operation & LOCK_NB:
                raise errors.named(error.value) from None
        else:
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)


def _holder(descriptor: int) -> int:
    """A process never waits for its own `lockf`, but the host's locks belong to one open file."""
    inode = os.fstat(descriptor).st_ino
    try:
        if os.fstat(_holders[inode]).st_ino == inode:
            return _holders[inode]
    except KeyError, OSError:
        pass
    return descriptor


def flock(fd: Any, operation: int, /) -> None:
    if operation & ~LOCK_NB not in _KINDS:
        raise errors.named("EINVAL")
    _lock(_descriptor(fd), operation, None)


def lockf(fd: Any, cmd: int, len: int = 0, start: int = 0, whence: int = 0, /) -> None:
    if cmd & ~LOCK_NB not in _KINDS:
        raise ValueError("unrecognized lockf argument")
    descriptor = _descriptor(fd)
    if whence == os.SEEK_CUR:
        start += os.lseek(descriptor, 0, os.SEEK_CUR)
    elif whence == os.SEEK_END:
        start += os.fstat(descriptor).st_size
    if len < 0:
        start, len = start + len, -len
    if start < 0:
        raise errors.named("EINVAL")
    holder = _holder(descriptor)
    _lock(holder, cmd, (start, len))
    _holders[os.fstat(holder).st_ino] = holder


def fcntl(fd: Any, cmd: int, arg: Any = 0, /) -> int:
    descriptor = _descriptor(fd)
    os.fstat(descriptor)
    if cmd not in (F_GETFD, F_SETFD):
        stop(f"`fcntl.fcntl` cannot do command {cmd}, though `flock` and `lockf` work")
    # No other program is ever started, so it does not matter what one would inherit.
    return FD_CLOEXEC if cmd == F_GETFD else 0


def ioctl(fd: Any, request: int, arg: Any = 0, mutate_flag: bool = True, /) -> NoReturn:
    raise errors.named("ENOTTY")
