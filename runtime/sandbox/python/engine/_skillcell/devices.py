"""The usual files in `/dev`, which the host's file system does not have."""

import os
import stat
from collections.abc import Buffer

from wit_world.imports import processes as host

from _skillcell import errors
from _skillcell.channels import Channel, made_up_status


class Null(Channel):
    def read(self, size: int) -> bytes:
        return b""

    def write(self, data: Buffer) -> int:
        return memoryview(data).nbytes

    def read_at(self, position: int, size: int) -> bytes:
        return self.read(size)

    def write_at(self, position: int, data: Buffer) -> int:
        return self.write(data)

    def seek(self, offset: int, whence: int) -> int:
        return 0

    def status(self) -> os.stat_result:
        return made_up_status(stat.S_IFCHR, id(type(self)))


class _Zero(Null):
    def read(self, size: int) -> bytes:
        return bytes(size)


class _Full(_Zero):
    def write(self, data: Buffer) -> int:
        raise errors.named("ENOSPC")


class _Random(Null):
    def read(self, size: int) -> bytes:
        return os.urandom(size)


DEVICES: dict[object, type[Null]] = {
    "/dev/null": Null,
    "/dev/zero": _Zero,
    "/dev/full": _Full,
    "/dev/random": _Random,
    "/dev/urandom": _Random,
}
STREAMS: dict[object, int] = {
    "/dev/stdin": 0,
    "/dev/stdout": 1,
    "/dev/stderr": 2,
    "/dev/fd/0": 0,
    "/dev/fd/1": 1,
    "/dev/fd/2": 2,
}
PATHS = frozenset(DEVICES | STREAMS)
_HOSTED = ("/dev/fd/", "/bin/", "/usr/bin/", "/usr/local/bin/")


def on_host(path: str | bytes) -> host.Channel | None:
    """An inherited descriptor beyond the first three, or one of the sandbox's programs."""
    if not isinstance(path, str) or not path.startswith(_HOSTED):
        return None
    number = path.removeprefix("/dev/fd/")
    return host.inherited(int(number)) if number.isdecimal() else host.open_built_in(path)
