"""Linux's error numbers in place of WASI's, where 2 means EACCES and ENOENT is 44.

Scripts compare `errno` with literal numbers, and print it. The C library goes on using WASI's, so
each is translated as its `OSError` is made.
"""

import array
import errno
import gc
import os
from typing import Any

from _skillcell.linux_errors import ERRORS
from _skillcell.patch import replace_builtins
from _skillcell.stopping import stop

_MESSAGES = dict(ERRORS.values())

# What the C library raises with, and the name of that error.
_WASI_NAMES = {**errno.errorcode, errno.EPIPE: "EPIPE", vars(errno)["ENOTCAPABLE"]: "EACCES"}
_FROM_WASI = {(number, os.strerror(number)): name for number, name in _WASI_NAMES.items()}
_WASI_EINTR = errno.EINTR

# The interpreter's own table of which subclass `OSError(number, ...)` makes.
[_subclass_table] = (
    table
    for table in gc.get_objects()
    if type(table) is dict and table.get(errno.ENOENT) is FileNotFoundError
)
_SUBCLASSES = {ERRORS[_WASI_NAMES[number]][0]: kind for number, kind in _subclass_table.items()}


class _NoInterruption(float):
    """Equals and prints as an `int`, but C code cannot read it as one.

    Linux's EFBIG is WASI's EINTR, after which the `io` module would write again, for ever.
    """

    def __repr__(self) -> str:
        return str(int(self))


class _Untranslated(OSError):
    """What every `OSError` with a number is, until its `__init__` returns."""

    __slots__ = ()

    def __init__(self, number: Any, message: object, *paths: object) -> None:
        name = _FROM_WASI.get((number, message)) if type(message) is str else None
        if name == "EILSEQ":
            stop("a file's name is not UTF-8, and the sandbox can pass on no other")
        if name:
            number, message = ERRORS[name]
        if number == _WASI_EINTR:
            number = _NoInterruption(number)
        super().__init__(number, message, *paths)
        self.__class__ = _SUBCLASSES.get(number, OSError)


_TRANSLATING = dict.fromkeys((*_MESSAGES, *_WASI_NAMES), _Untranslated)


def named(name: str, *paths: object) -> OSError:
    """The error called `name`, such as `ENOENT`, about no path, one or two."""
    if len(paths) == 2:
        # Between the two goes Windows's error number.
        paths = (paths[0], None, paths[1])
    return OSError(*ERRORS.get(name, ERRORS["EIO"]), *paths)


def _strerror(number: int, /) -> str:
    return _MESSAGES.get(number, f"Unknown error {number}")


def renumber() -> None:
    """Comes before any module that copies a number from `errno` is imported."""
    for name in [name for name in vars(errno) if name.startswith("E")]:
        delattr(errno, name)
    errno.errorcode.clear()  # type: ignore[attr-defined]
    for name, (number, _) in ERRORS.items():
        setattr(errno, name, number)
        errno.errorcode.setdefault(number, name)  # type: ignore[attr-defined]
    replace_builtins(os, strerror=_strerror)


def classes() -> array.array[int]:
    """The addresses of the classes that `immortal.py` must let an error change into."""
    return array.array("I", map(id, {OSError, *_SUBCLASSES.values()}))


def translate() -> None:
    """Called as a run starts, since it works only once `immortal.py` has done its part."""
    _subclass_table.update(_TRANSLATING)
