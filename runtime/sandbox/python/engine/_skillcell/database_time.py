"""SQLite's `localtime` and `utc` modifiers, for which its build for WASI gives NULL.

Its date functions are replaced by ones that turn each of the two into a shift by so many seconds,
and leave the rest to the stock functions on a connection of their own.
"""

import calendar
import functools
import re
import time
from sqlite3 import Connection
from typing import Any

from _skillcell.localtime import rule_at

_FUNCTIONS = ("date", "time", "datetime", "julianday", "unixepoch", "strftime")
_ALREADY_UTC = re.compile(r"^(now|subsec|subsecond)$|:\d\d(\.\d+)?\s*(z|[-+]\d\d:\d\d)\s*$", re.I)
# Outside these moments, SQLite goes by the same day of a year near 2000.
_FIRST, _LAST = 0, 2_147_385_600


@functools.cache
def _calculator() -> Connection:
    return Connection(":memory:", check_same_thread=False)


def _stock(name: str, *args: object) -> Any:
    marks = ",".join("?" * len(args))
    return _calculator().execute(f"select {name}({marks})", args).fetchone()[0]


def _offset_at(seconds: int) -> int:
    if not _FIRST <= seconds <= _LAST:
        year, *rest = time.gmtime(seconds)[:6]
        seconds = calendar.timegm((2000 + year % 4, *rest))
    return rule_at(seconds).offset


def _shift_to_utc(wall: int) -> int:
    shift = 0
    # As many guesses as SQLite makes, which decides the answer in an hour that is skipped.
    for _ in range(3):
        shift = -_offset_at(wall + shift)
    return shift


def _call(name: str, *args: object) -> object:
    start = 1 if name == "strftime" else 0
    done = list(args[: start + 1])
    reached = None
    for modifier in args[start + 1 :]:
        wanted = modifier.lower() if isinstance(modifier, str) else None
        if wanted not in ("localtime", "utc"):
            done.append(modifier)
            continue
        if reached is None and _ALREADY_UTC.search(str(args[start])):
            reached = "utc"
        seconds = _stock("unixepoch", *done[start:])
        if seconds is None:
            return None
        if wanted != reached:
            shift = _offset_at(seconds) if wanted == "localtime" else _shift_to_utc(seconds)
            done.append(f"{shift:+} seconds")
        reached = wanted
    return _stock(name, *done)


def add_to(connection: Connection) -> None:
    for name in _FUNCTIONS:
        function = functools.partial(_call, name)
        # Or else no index and no generated column could use it.
        Connection.create_function(connection, name, -1, function, deterministic=True)  # type: ignore[arg-type]
