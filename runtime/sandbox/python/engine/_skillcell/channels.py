"""What a descriptor reads and writes: POSIX's "open file description"."""

import errno
import os
import posix
import stat
from collections.abc import Buffer

from _skillcell import errors

LAST_STANDARD_STREAM = 2


class Channel:
    """A descriptor of the C library's, which gives EIO for whatever goes wrong with a stream.

    Writing at an offset uses no stream, so trying that finds the true error.
    """

    def __init__(self, real: int) -> None:
        self.real = real
        self.users = 1

    def read(self, size: int) -> bytes:
        try:
            return posix.read(self.real, size)
        except OSError as error:
            if not self._is_vague(error):
                raise
        # All that is left to go wrong, short of a broken disk.
        raise errors.named("EBADF")

    def write(self, data: Buffer) -> int:
        try:
            return posix.write(self.real, data)
        except OSError as error:
            if not self._is_vague(error):
                raise
        return self._write_again(self.seek(0, os.SEEK_CUR), data)

    def read_at(self, position: int, size: int) -> bytes:
        # The C library's `pread` corrupts memory when it fails.
        before = self.seek(0, os.SEEK_CUR)
        self.seek(position, os.SEEK_SET)
        try:
            return self.read(size)
        finally:
            self.seek(before, os.SEEK_SET)

    def write_at(self, position: int, data: Buffer) -> int:
        return posix.pwrite(self.real, data, position)

    def seek(self, offset: int, whence: int) -> int:
        if self.real <= LAST_STANDARD_STREAM and self._is_stream():
            raise errors.named("ESPIPE")
        position = posix.lseek(self.real, offset, whence)
        if whence == os.SEEK_END:
            # The C library does not count going to the end as a move.
            self._start_at(position)
        return position

    def status(self) -> os.stat_result:
        found = posix.fstat(self.real)
        if found.st_mode:
            return found
        return made_up_status(stat.S_IFCHR if posix.isatty(self.real) else stat.S_IFIFO, self.real)

    def close(self) -> None:
        """Its last descriptor has been closed."""

    def _start_at(self, position: int) -> None:
        # Only a seek that moves makes the C library drop the streams that it has open.
        posix.lseek(self.real, position + 1, os.SEEK_SET)
        posix.lseek(self.real, position, os.SEEK_SET)

    def _write_again(self, position: int, data: Buffer) -> int:
        count = posix.pwrite(self.real, data, position)
        self.seek(position + count, os.SEEK_SET)
        return count

    def _is_vague(self, error: OSError) -> bool:
        return error.errno == errno.EIO and not self._is_stream()

    def _is_stream(self) -> bool:
        return not posix.fstat(self.real).st_mode


class Updating(Channel):
    """Both reads and writes, for which the C library keeps two positions that only a seek joins."""

    def __init__(self, real: int) -> None:
        super().__init__(real)
        self.is_writing = False

    def read(self, size: int) -> bytes:
        self._turn(is_writing=False)
        return super().read(size)

    def write(self, data: Buffer) -> int:
        self._turn(is_writing=True)
        return super().write(data)

    def _turn(self, is_writing: bool) -> None:
        if is_writing != self.is_writing:
            self._start_at(self.seek(0, os.SEEK_CUR))
            self.is_writing = is_writing


class Appending(Channel):
    """Keeps its own position: asked for that, the C library moves to the end of the file."""

    def __init__(self, real: int, position: int) -> None:
        super().__init__(real)
        self.position = position

    def read(self, size: int) -> bytes:
        self._start_at(self.position)
        data = super().read(size)
        self.position += len(data)
        return data

    def write(self, data: Buffer) -> int:
        end = posix.lseek(self.real, 0, os.SEEK_END)
        try:
            count = posix.write(self.real, data)
        except OSError as error:
            if not self._is_vague(error):
                raise
            # What fitted must not be written twice.
            count = posix.fstat(self.real).st_size - end or self._write_again(end, data)
        if count:
            self.position = end + count
        return count

    def seek(self, offset: int, whence: int) -> int:
        if whence == os.SEEK_CUR:
            offset, whence = self.position + offset, os.SEEK_SET
        self.position = posix.lseek(self.real, offset, whence)
        return self.position


def made_up_status(kind: int, inode: int, mode: int = 0o666, size: int = 0) -> os.stat_result:
    """For a stream, a device, or a file that only the host has."""
    times = {"st_atime_ns": 0, "st_mtime_ns": 0, "st_ctime_ns": 0}
    return os.stat_result((kind | mode, inode, 0, 1, 0, 0, size, 0, 0, 0), times)
