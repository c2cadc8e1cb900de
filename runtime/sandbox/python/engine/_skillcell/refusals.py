"""What a cell cannot do: errors that say why, hints that outlast them, and ending the run."""

import errno
import itertools
import multiprocessing.process
import os
import socket
import sys
from collections.abc import Iterator
from types import FrameType
from typing import NoReturn

from wit_world.imports import system
from wit_world.imports.system import MissingKind

from _skillcell.layout import ENGINE, LIB, PACKAGES, is_plumbing, is_shipped
from _skillcell.patch import assign, returning
from _skillcell.stopping import stop

_AF_UNIX = 3
_NO_SOCKETS = "the sandbox has no sockets or name lookup: use urllib.request or requests"
# These import on their caller's behalf.
_IMPORTERS = (f"{LIB}/importlib/", f"{LIB}/pkgutil.py", "<frozen importlib", "<frozen runpy")
# These try a socket or a program of their own accord, and do as well without.
_PROBERS = (f"{LIB}/platform.py", f"{LIB}/uuid.py", f"{PACKAGES}/urllib3/")
# `python3` acts on these as it starts, which the engine did when it was built.
_START_UP_VARIABLES = (b"PYTHONHASHSEED", b"PYTHONOPTIMIZE", b"PYTHONWARNINGS", b"PYTHONDEVMODE")

# Where the skill's pinned packages are, if it has any.
pinned_folders: list[str] = []
# The build has none to tell.
_has_host = False


def start() -> None:
    """A run begins."""
    global _has_host
    _has_host = True
    variables = vars(os.environ)["_data"]
    for name in _START_UP_VARIABLES:
        if variables.get(name, b"") not in (b"", b"random"):
            stop(f"{name.decode()} can have no effect in the sandbox: leave it out of the grant")


def is_caller_shipped() -> bool:
    """Whether the engine was called by a library, rather than by the skill's code."""
    return is_shipped(next(_callers(), ENGINE))


def _callers() -> Iterator[str]:
    """The files of the calls that led here, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if not is_plumbing(frame.f_code.co_filename):
            yield frame.f_code.co_filename
        frame = frame.f_back


def _tell_host(kind: MissingKind, name: str) -> None:
    """Scripts often swallow an error and carry on with less, so the result's hints name it."""
    if _has_host:
        system.missing(kind, name.encode(errors="backslashreplace").decode())


def note_search(kind: MissingKind, name: str) -> None:
    """Libraries look for much that is optional, so only the skill's own searches count."""
    caller = next((file for file in _callers() if not file.startswith(_IMPORTERS)), None)
    if caller and not is_shipped(caller) and not caller.startswith(tuple(pinned_folders)):
        _tell_host(kind, name)


def is_probe() -> bool:
    return any(file.startswith(_PROBERS) for file in itertools.takewhile(is_shipped, _callers()))


def _note_use(kind: MissingKind, name: str) -> None:
    if not is_probe():
        _tell_host(kind, name)


def _copy_process(*_args: object) -> NoReturn:
    raise OSError(errno.ENOTSUP, "the sandbox cannot fork: use `subprocess` or a pool")


def control_process(*_args: object, **_kwargs: object) -> NoReturn:
    stop("the sandbox has no other processes to signal or detach from")


def use_socket(*_args: object, **_kwargs: object) -> NoReturn:
    _note_use(MissingKind.SOCKET, "socket")
    raise OSError(errno.ENOTSUP, _NO_SOCKETS)


def _look_up(*_args: object, **_kwargs: object) -> NoReturn:
    _note_use(MissingKind.SOCKET, "socket")
    raise socket.gaierror(socket.EAI_FAIL, _NO_SOCKETS)


def install() -> None:
    assign(multiprocessing.process.BaseProcess, start=_copy_process)
    assign(os, fork=_copy_process, forkpty=_copy_process, setsid=control_process)

    assign(socket.socket, __init__=use_socket)
    # So that asking for such a socket gets as far as the refusal.
    assign(socket, AF_UNIX=_AF_UNIX)
    assign(socket, socketpair=use_socket, gethostname=returning("localhost"))
    assign(socket, getfqdn=lambda name="": name or "localhost")
    for lookup in ("getaddrinfo", "getnameinfo", "gethostbyaddr", "gethostbyname"):
        setattr(socket, lookup, _look_up)
    assign(socket, gethostbyname_ex=_look_up)
