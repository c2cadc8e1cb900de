"""`open` and `os.open`, and file objects that go by the table of descriptors."""

import builtins
import errno
import io
import os
import posix
from collections.abc import Buffer
from types import SimpleNamespace
from typing import Any

from wit_world.imports import system

from _skillcell import descriptors, devices, paths, pipes
from _skillcell.channels import LAST_STANDARD_STREAM, Appending, Channel, Updating
from _skillcell.descriptors import channel, table
from _skillcell.patch import amend_type, replace_builtins

_stock_open = io.open
_stock = SimpleNamespace(**vars(io.FileIO))

# Marks a file object that is closed, though copies of its descriptor keep the C library's open.
_CLOSED = "_closed_before_its_copies"


def _os_open(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    path = paths.checked(path, dir_fd)
    if path in devices.STREAMS:
        return descriptors.dup(devices.STREAMS[path])
    if path in devices.DEVICES:
        descriptor = descriptors.reserve()
        table[descriptor] = devices.DEVICES[path](descriptor)
        return descriptor
    if handle := devices.on_host(path):
        return pipes.adopt(handle)
    if not flags & os.O_ACCMODE:
        # Elsewhere this flag is 0, so scripts leave it out.
        flags |= os.O_RDONLY
    if flags & os.O_CREAT:
        system.next_mode(mode & 0o7777)
    try:
        descriptor = posix.open(path, flags, mode, dir_fd=dir_fd)
    except BaseException:
        system.next_mode(None)
        raise
    if flags & os.O_APPEND:
        table[descriptor] = Appending(descriptor, 0)
    elif flags & os.O_ACCMODE == os.O_RDWR:
        table[descriptor] = Updating(descriptor)
    return descriptor


def _open(
    file: Any,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    closefd: bool = True,
    opener: Any = None,
) -> object:
    if opener is None and not hasattr(file, "__index__"):
        file = paths.checked(file)
        if file in devices.PATHS or devices.on_host(file):
            opener = _os_open
    opened = _stock_open(file, mode, buffering, encoding, errors, newline, closefd, opener)
    if isinstance(opened, io.FileIO):
        # Where it starts is noted now. A buffer asks for that by itself.
        _channel(opened)
    return opened


def _channel(file: io.FileIO) -> Channel | None:
    """The file's entry in the table, if it has or needs one."""
    descriptor = file.fileno()
    if descriptor in table:
        if _CLOSED in vars(file):
            raise ValueError("I/O operation on closed file")
        return channel(descriptor)
    if descriptor <= LAST_STANDARD_STREAM or type(file.name) is int:
        return None
    if "a" in file.mode:
        table[descriptor] = Appending(descriptor, _stock.tell(file))
    elif "+" in file.mode:
        table[descriptor] = Updating(descriptor)
    return table.get(descriptor)


def _read(file: io.FileIO, size: int | None = -1, /) -> Any:
    found = _channel(file)
    if not found or not file.readable():
        return _stock.read(file, size)
    return _readall(file) if size is None or size < 0 else found.read(size)


def _readall(file: io.FileIO, /) -> Any:
    found = _channel(file)
    if not found or not file.readable():
        return _stock.readall(file)
    return b"".join(iter(lambda: found.read(io.DEFAULT_BUFFER_SIZE), b""))


def _readinto(file: io.FileIO, buffer: Buffer, /) -> Any:
    if not _channel(file) or not file.readable():
        return _stock.readinto(file, buffer)
    return descriptors.readinto(file.fileno(), buffer)


def _write(file: io.FileIO, data: Buffer, /) -> Any:
    if not _channel(file) or not file.writable():
        try:
            return _stock.write(file, data)
        except OSError as error:
            # A channel finds out what is behind this one.
            if error.errno != errno.EIO:
                raise
    return channel(file.fileno()).write(data)


def _seek(file: io.FileIO, offset: int, whence: int = os.SEEK_SET, /) -> Any:
    found = _channel(file)
    if whence == os.SEEK_END:
        found = channel(file.fileno())
    return found.seek(offset, whence) if found else _stock.seek(file, offset, whence)


def _tell(file: io.FileIO, /) -> Any:
    return _seek(file, 0, os.SEEK_CUR)


def _seekable(file: io.FileIO, /) -> Any:
    if file.fileno() not in table:
        return _stock.seekable(file)
    try:
        _tell(file)
    except OSError:
        return False
    return True


def _truncate(file: io.FileIO, size: int | None = None, /) -> Any:
    found = _channel(file)
    if not found or not file.writable():
        return _stock.truncate(file, size)
    if size is None:
        size = _tell(file)
    posix.ftruncate(found.real, size)
    return size


def _isatty(file: io.FileIO, /) -> bool:
    return os.isatty(file.fileno())


def _closed(file: io.FileIO) -> bool:
    return _stock.closed.__get__(file) or _CLOSED in vars(file)


def _close(file: io.FileIO, /) -> None:
    if _closed(file):
        return
    if file.closefd and file.fileno() in table and not descriptors.release(file.fileno()):
        vars(file)[_CLOSED] = True
    else:
        _stock.close(file)


def install() -> None:
    replace_builtins(builtins, open=_open)
    vars(io)["open"] = builtins.open
    replace_builtins(os, open=_os_open)
    amend_type(io.FileIO, read=_read, readall=_readall, readinto=_readinto, write=_write)
    amend_type(io.FileIO, seek=_seek, tell=_tell, seekable=_seekable, truncate=_truncate)
    amend_type(io.FileIO, isatty=_isatty, close=_close, closed=property(_closed))
