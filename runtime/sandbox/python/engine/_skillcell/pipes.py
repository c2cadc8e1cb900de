"""Descriptors whose other end is the host's: pipes, and what this process has inherited."""

import os
import select
import selectors
import stat
import time
from collections.abc import Buffer, Callable, Iterable
from typing import Any

from componentize_py_types import Err
from wit_world.imports import processes as host

from _skillcell import descriptors, errors, scheduler, slate
from _skillcell.channels import Channel, made_up_status
from _skillcell.patch import assign, replace_builtins

CHUNK = 1 << 16
# While the main thread waits for the host, other threads and alarms get a turn this often.
_TURN = 0.01
_KINDS = {
    host.Kind.FILE: stat.S_IFREG,
    host.Kind.PIPE: stat.S_IFIFO,
    host.Kind.DEVICE: stat.S_IFCHR,
}

_stock_select = select.select
_stock_set_blocking = os.set_blocking


def asking[T](function: Callable[..., T], *args: object) -> T:
    """Call the host, whose errors are the names of error numbers."""
    try:
        return function(*args)
    except Err as error:
        raise errors.named(error.value) from None


class Hosted(Channel):
    def __init__(self, real: int, handle: host.Channel, is_own_reader: bool = False) -> None:
        super().__init__(real)
        self.handle = handle
        self.blocks = True
        # It reads a pipe that no child has been given, so reading ahead takes nothing from anyone.
        self.is_own_reader = is_own_reader
        self.read_ahead = bytearray()

    def read(self, size: int) -> bytes:
        while (data := self.try_read(size)) is None:
            self._wait(host.Event_Readable(self.handle))
        return data

    def try_read(self, size: int) -> bytes | None:
        if not self.read_ahead:
            return asking(self.handle.read, min(size, CHUNK), None)
        data = bytes(self.read_ahead[:size])
        del self.read_ahead[:size]
        return data

    def write(self, data: Buffer) -> int:
        whole = memoryview(data).cast("B")
        count = 0
        while count < len(whole):
            written = self.try_write(whole[count:])
            count += written
            if not written and count and not self.blocks:
                break
            if not written:
                self._wait(host.Event_Writable(self.handle))
        return count

    def try_write(self, data: memoryview) -> int:
        return asking(slate.write_to, self.handle, data[:CHUNK])

    def is_readable(self) -> bool:
        return self.try_read(0) is not None

    def is_writable(self) -> bool:
        return self.handle.has_room()

    def seek(self, offset: int, whence: int) -> int:
        return asking(self.handle.seek, offset, host.Whence(whence))

    def status(self) -> os.stat_result:
        return status_of(self.handle)

    def close(self) -> None:
        self.handle.__exit__(None, None, None)

    def _wait(self, event: host.Event) -> None:
        if not self.blocks:
            raise errors.named("EAGAIN")
        wait([event])


def status_of(handle: host.Channel) -> os.stat_result:
    found = handle.status()
    return made_up_status(_KINDS[found.kind], found.inode, found.mode, found.size)


def adopt(handle: host.Channel, is_own_reader: bool = False) -> int:
    descriptor = descriptors.reserve()
    descriptors.table[descriptor] = Hosted(descriptor, handle, is_own_reader)
    return descriptor


def hosted(file: Any) -> Hosted | None:
    found = descriptors.table.get(file if isinstance(file, int) else file.fileno())
    return found if isinstance(found, Hosted) else None


def wait(events: list[host.Event], seconds: float | None = None) -> None:
    """Return when one of the events may have happened."""
    has_threads = len(scheduler.tasks) > 1
    if has_threads:
        events = events + _read_ahead(events)
    takes_turns = scheduler.current is scheduler.main and (has_threads or scheduler.alarm)
    if takes_turns:
        seconds = _TURN if seconds is None else min(seconds, _TURN)
    host.wait(events, None if seconds is None else int(max(seconds, 0) * 1e9))
    if takes_turns:
        scheduler.give_way()


def _read_ahead(awaited: list[host.Event]) -> list[host.Event]:
    """A thread that would empty a child's other pipe cannot run while this one waits."""
    handles = [event.value for event in awaited]
    events: list[host.Event] = []
    for channel in descriptors.table.values():
        if isinstance(channel, Hosted) and channel.is_own_reader and channel.handle not in handles:
            while data := channel.handle.read(CHUNK, None):
                channel.read_ahead += data
            if data is None:
                events.append(host.Event_Readable(channel.handle))
    return events


def _pipe() -> tuple[int, int]:
    reader, writer = host.pipe()
    return adopt(reader, is_own_reader=True), adopt(writer)


def _set_blocking(descriptor: int, blocks: bool, /) -> None:
    if channel := hosted(descriptor):
        channel.blocks = bool(blocks)
    else:
        _stock_set_blocking(descriptor, blocks)


def _select(
    reading: Iterable[Any], writing: Iterable[Any], others: Any, timeout: float | None = None, /
) -> tuple[list[Any], list[Any], list[Any]]:
    readers = {file: hosted(file) for file in reading}
    writers = {file: hosted(file) for file in writing}
    if not any((*readers.values(), *writers.values())):
        return _stock_select(readers, writers, others, timeout)
    end = None if timeout is None else time.monotonic() + timeout
    while True:
        readable = [file for file, pipe in readers.items() if not pipe or pipe.is_readable()]
        writable = [file for file, pipe in writers.items() if not pipe or pipe.is_writable()]
        left = None if end is None else end - time.monotonic()
        if readable or writable or (left is not None and left <= 0):
            return readable, writable, []
        events: list[host.Event] = [host.Event_Readable(it.handle) for it in readers.values() if it]
        events += [host.Event_Writable(pipe.handle) for pipe in writers.values() if pipe]
        wait(events, left)


def install() -> None:
    replace_builtins(os, pipe=_pipe, set_blocking=_set_blocking)
    replace_builtins(select, select=_select)
    assign(selectors.SelectSelector, _select=select.select)
    assign(selectors, DefaultSelector=selectors.SelectSelector)
