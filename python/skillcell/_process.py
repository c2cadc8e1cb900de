"""The `skillcell` process behind a host, and the sockets that lead to it."""

import json
import logging
import os
import socket
import subprocess
import weakref
from collections import deque
from contextlib import suppress
from importlib import metadata
from typing import Any

from ._values import Json, SkillcellError, build

CHUNK = 64 << 10
IDLE_LINES = 64
SECONDS_TO_END = 10

log = logging.getLogger("skillcell")


def _as_json(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"a {type(value).__name__} is not JSON")


_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":"), default=_as_json).encode


def encode(message: object) -> bytes:
    return _encode(message).encode() + b"\n"


def ended() -> SkillcellError:
    return SkillcellError("failed", "host", "the host has been closed, or its process has ended")


def is_whole(chunks: list[bytes]) -> bool:
    """Only one message is ever on its way."""
    if not chunks[-1]:
        raise ended()
    return chunks[-1].endswith(b"\n")


def decode(chunks: list[bytes]) -> Json:
    message: Json = json.loads(b"".join(chunks).decode())
    return message


def exchange(line: socket.socket, message: bytes) -> Json:
    try:
        line.sendall(message)
        chunks = [line.recv(CHUNK)]
        while not is_whole(chunks):
            chunks.append(line.recv(CHUNK))
    except ConnectionError as error:
        raise ended() from error
    return decode(chunks)


def value_of(reply: Json) -> Any:
    if "error" in reply:
        raise build(SkillcellError, reply["error"])
    return reply["ok"]


def hang_up(line: socket.socket) -> None:
    """Closing alone would not end it while a forked process has a copy."""
    with line, suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)


def own_program() -> str:
    """The command of this very wheel, whatever `PATH` has."""
    if named := os.environ.get("SKILLCELL_BIN"):
        return named
    with suppress(metadata.PackageNotFoundError):
        for file in metadata.files("skillcell") or ():
            if file.name == "skillcell":
                return os.path.abspath(str(file.locate()))
    raise SkillcellError("invalid", "host", "the `skillcell` command is not installed", "name it with SKILLCELL_BIN")


def _end(
    child: "subprocess.Popen[bytes]", control: socket.socket, idle: dict[bool, deque[socket.socket]], owner: int
) -> None:
    for lines in idle.values():
        while lines:
            lines.pop().close()
    if os.getpid() != owner:
        control.close()
        return
    hang_up(control)
    try:
        child.wait(SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


class Process:
    def __init__(self, cwd: str | os.PathLike[str] | None, settings: Json) -> None:
        command, first = [own_program(), "bridge"], encode(settings)
        self._control, theirs = socket.socketpair()
        self._control.setblocking(True)
        with theirs:
            # In a session of its own, a Ctrl-C at the terminal stops only the call that it interrupts.
            child = subprocess.Popen(
                command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, cwd=cwd, start_new_session=True
            )
        # By whether they block.
        self._idle: dict[bool, deque[socket.socket]] = {True: deque(), False: deque()}
        self._pid = os.getpid()
        self.close = weakref.finalize(self, _end, child, self._control, self._idle, self._pid)
        try:
            for warning in value_of(exchange(self._control, first)):
                log.warning("%s", warning["message"])
        except BaseException:
            self.close()
            raise

    def take_line(self, blocking: bool) -> socket.socket:
        # After a fork, two processes on one line would get each other's answers.
        if self._pid != os.getpid():
            for lines in self._idle.values():
                lines.clear()
            self._pid = os.getpid()
        try:
            return self._idle[blocking].pop()
        except IndexError:
            return self._new_line(blocking)

    def _new_line(self, blocking: bool) -> socket.socket:
        ours, theirs = socket.socketpair()
        with theirs:
            try:
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
            except OSError as error:
                ours.close()
                raise ended() from error
        ours.setblocking(blocking)
        return ours

    def give_back(self, line: socket.socket, blocking: bool) -> None:
        if len(self._idle[blocking]) < IDLE_LINES and self.close.alive:
            self._idle[blocking].append(line)
        else:
            hang_up(line)
