"""Programs that a script starts, each in a cell of its own."""

import os
import posix
import signal
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from wit_world.imports import processes as host

from _skillcell import descriptors, devices, paths, pipes, stopping
from _skillcell.channels import LAST_STANDARD_STREAM, Appending, Channel

_HARMLESS = (0, signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH)
_SUSPENDING = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


@dataclass
class _SharedFile:
    """A file that children have. Their position and the script's are joined at the end."""

    channel: Channel
    inode: int
    start: int
    handle: host.Channel
    users: int = 0


# Both hold only what is still running.
running: dict[int, Child] = {}
_shared: dict[tuple[int, int], _SharedFile] = {}


class Child:
    def __init__(
        self,
        words: Iterable[Any],
        streams: Mapping[int, int],
        variables: Mapping[Any, Any] | None = None,
        folder: Any = None,
    ) -> None:
        """`streams` says which of the script's descriptors each of the child's is."""
        program, *arguments = map(_text, words)
        given = os.environ if variables is None else variables
        environment = {_text(name): _text(value) for name, value in given.items()}
        self._files: list[_SharedFile] = []
        self._code: int | None = None
        command = host.Command(
            program=program,
            search_path=environment.get("PATH"),
            arguments=arguments,
            variables=list(environment.items()),
            folder=os.getcwd() if folder is None else _entered(folder),
            channels=[(number, self._share(ours)) for number, ours in streams.items()],
        )
        try:
            self.handle = pipes.asking(host.start, command)
        except OSError as error:
            self._leave_files()
            raise OSError(error.errno, error.strerror, program) from None
        self.pid = self.handle.id()
        running[self.pid] = self

    def poll(self) -> int | None:
        """Its exit code, or minus the signal that ended it."""
        if self._code is None and (ending := self.handle.ending()):
            self._code = ending.value if isinstance(ending, host.Ending_Exited) else -ending.value
            del running[self.pid]
            self.handle.__exit__(None, None, None)
            self._leave_files()
        return self._code

    def wait(self, seconds: float | None = None) -> int | None:
        end = None if seconds is None else time.monotonic() + seconds
        while (code := self.poll()) is None and (end is None or time.monotonic() < end):
            pipes.wait([host.Event_Ended(self.handle)], end and end - time.monotonic())
        return code

    def send_signal(self, number: int) -> None:
        if number in _SUSPENDING:
            stopping.stop("the sandbox cannot suspend a program")
        if number not in _HARMLESS and self.poll() is None:
            self.handle.kill(int(number))

    def _share(self, descriptor: int) -> host.Channel:
        channel = descriptors.channel(descriptor)
        if isinstance(channel, pipes.Hosted):
            channel.is_own_reader = False
            return channel.handle
        if isinstance(channel, devices.Null):
            path = next(path for path, kind in devices.DEVICES.items() if kind is type(channel))
            return host.open_built_in(str(path)) or _closed()
        if channel.real <= LAST_STANDARD_STREAM:
            return host.inherited(channel.real) or _closed()
        shared = _share_file(channel)
        shared.users += 1
        self._files.append(shared)
        return shared.handle

    def _leave_files(self) -> None:
        for shared in self._files:
            shared.users -= 1
            if not shared.users:
                _take_back(shared)


def _closed() -> host.Channel:
    return host.holding(b"")


def _text(word: Any) -> str:
    text = os.fsdecode(word)
    if "\0" in text:
        raise ValueError("embedded null byte")
    if any("\udc80" <= character <= "\udcff" for character in text if not text.isascii()):
        stopping.stop("a program would get an argument or a variable that is not UTF-8")
    return text


def _entered(folder: Any) -> str:
    # It fails as `chdir` would.
    posix.stat(os.path.join(os.fsdecode(paths.checked(folder)), ""))
    return os.path.realpath(_text(folder))


def _share_file(channel: Channel) -> _SharedFile:
    start = channel.seek(0, os.SEEK_CUR)
    # This is also what tells the host which file is meant.
    inode = posix.fstat(channel.real).st_ino
    if (channel.real, inode) not in _shared:
        position = None if isinstance(channel, Appending) else start
        handle = pipes.asking(host.share_last_fstat, position)
        _shared[channel.real, inode] = _SharedFile(channel, inode, start, handle)
    return _shared[channel.real, inode]


def _take_back(shared: _SharedFile) -> None:
    del _shared[shared.channel.real, shared.inode]
    with shared.handle:
        theirs = shared.handle.seek(0, host.Whence.CURRENT)
    try:
        is_open = posix.fstat(shared.channel.real).st_ino == shared.inode
    except OSError:
        is_open = False
    if not is_open or isinstance(shared.channel, Appending) or theirs == shared.start:
        return
    if shared.channel.seek(0, os.SEEK_CUR) != shared.start:
        stopping.stop(
            "a script and its child use one open file at the same time: open it to append"
        )
    shared.channel.seek(theirs, os.SEEK_SET)
