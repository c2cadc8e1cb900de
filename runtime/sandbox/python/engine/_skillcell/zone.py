"""The user's time zone, which the host is asked for only when a script needs it."""

import io
import os
import re
import struct
from zoneinfo import ZoneInfo

from wit_world.imports import system

from _skillcell.layout import ZONES

_UTC_NAMES = ("", "UTC", "UTC0", "Etc/UTC")
# What the C library takes for a `TZ` that names a summer time and gives no dates.
_USUAL_DATES = ",M3.2.0,M11.1.0"

# The build has no host to ask, and runs in UTC.
_is_building = True
_is_known = False
_zone: ZoneInfo | None = None


def current() -> ZoneInfo | None:
    """None is UTC, the only zone that the C library knows."""
    global _is_known, _zone
    if not _is_known:
        _zone = _users()
        _is_known = True
    return _zone


def reset() -> None:
    """Go by `TZ`, as the script has left it."""
    global _is_known, _zone
    _zone = _named(os.environ["TZ"]) if "TZ" in os.environ else _users()
    _is_known = True


def forget_the_build() -> None:
    global _is_building, _is_known
    _is_building = _is_known = False


def _users() -> ZoneInfo | None:
    found = None if _is_building else system.time_zone()
    if found is None:
        return None
    if isinstance(found, system.Zone_Named):
        return _named(found.value)
    # The last line of a zone's file is the rule in force now, and only UTC has this one.
    if found.value.endswith(b"\nUTC0\n"):
        return None
    return ZoneInfo.from_file(io.BytesIO(found.value))


def _named(name: str) -> ZoneInfo | None:
    name = name.removeprefix(":").rpartition("/zoneinfo/")[2]
    if name in _UTC_NAMES:
        return None
    if name == "/etc/localtime":
        return _users()
    path = os.path.join(ZONES, name)
    if os.path.isfile(path):
        with open(path, "rb") as file:
            return ZoneInfo.from_file(file)
    # What is no zone and no rule is UTC, under the name that it starts with.
    letters = re.match("[A-Za-z]{3,}", name)
    for rule in (name, name + _USUAL_DATES, f"{letters[0]}0" if letters else ""):
        try:
            return _from_rule(rule) if rule else None
        except ValueError:
            continue
    return None


def _from_rule(rule: str) -> ZoneInfo:
    """Wrap a POSIX rule, such as `CET-1CEST,M3.5.0,M10.5.0/3`, in a TZif file with no history."""
    header = struct.pack(">4sc15x6l", b"TZif", b"2", 0, 0, 0, 0, 0, 0)
    return ZoneInfo.from_file(io.BytesIO(header + header + os.fsencode(f"\n{rule}\n")))
