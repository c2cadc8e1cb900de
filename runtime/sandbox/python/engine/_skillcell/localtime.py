"""Local time in the `time` module."""

import logging
import math
import time
from datetime import datetime
from typing import Any, NamedTuple

from _skillcell import time_formats, zone
from _skillcell.patch import assign, replace_builtins

_stock_localtime = time.localtime
_stock_mktime = time.mktime
_stock_asctime = time.asctime

_CONSTANTS = ("timezone", "altzone", "daylight", "tzname")

_HOUR = 3600
_DAY = 24 * _HOUR
_YEAR = 365 * _DAY + 6 * _HOUR
# Within the years that `datetime` has.
_EARLIEST, _LATEST = -1968 * _YEAR, 8029 * _YEAR


class Rule(NamedTuple):
    offset: int
    is_summer: int
    name: str


def rule_at(seconds: float) -> Rule:
    local = zone.current()
    if local is None:
        return Rule(0, 0, "UTC")
    moment = datetime.fromtimestamp(min(max(seconds, _EARLIEST), _LATEST), local)
    offset = moment.utcoffset()
    assert offset is not None
    return Rule(int(offset.total_seconds()), int(bool(moment.dst())), moment.tzname() or "")


def _localtime(seconds: float | None = None, /) -> time.struct_time:
    # This also refuses what is no time.
    in_utc = _stock_localtime(seconds)
    if zone.current() is None:
        return in_utc
    whole = math.floor(time.time() if seconds is None else seconds)
    rule = rule_at(whole)
    fields = time.gmtime(whole + rule.offset)[:8]
    return time.struct_time((*fields, rule.is_summer, rule.name, rule.offset))


def _nearest_offset(seconds: float, is_summer: bool) -> int:
    """For a time said to be in summer, or not, when the zone says otherwise."""
    for distance in range(0, 7 * _YEAR, 7 * _DAY):
        for rule in (rule_at(seconds - distance), rule_at(seconds + distance)):
            if rule.is_summer == is_summer:
                return rule.offset
    return rule_at(seconds).offset + (_HOUR if is_summer else -_HOUR)


def _mktime(fields: Any, /) -> float:
    if zone.current() is None or not isinstance(fields, tuple) or len(fields) != 9:
        return _stock_mktime(fields)
    in_utc: Any = (*fields[:8], 0)
    wall = _stock_mktime(in_utc)
    before, after = rule_at(wall - _DAY), rule_at(wall + _DAY)
    # Both fit in the hour that comes twice, and neither in the hour that is skipped.
    fitting = [rule for rule in (before, after) if rule_at(wall - rule.offset) == rule]
    summer = fields[8]
    for rule in fitting or (before, after):
        if summer < 0 or rule.is_summer == (summer > 0):
            return wall - rule.offset
    return wall - _nearest_offset(wall, summer > 0)


def _asctime(*fields: Any) -> str:
    return _stock_asctime(*fields or [_localtime()])


def _ctime(seconds: float | None = None, /) -> str:
    return _stock_asctime(_localtime(seconds))


def _strftime(format: str, fields: Any = None, /) -> str:
    return time_formats.strftime(format, _localtime() if fields is None else fields)


def _constant(name: str) -> object:
    """The module's `__getattr__`, so that only a script that reads these has the zone loaded."""
    if name not in _CONSTANTS:
        raise AttributeError(f"module 'time' has no attribute {name!r}")
    january = time.time() // _YEAR * _YEAR
    winter, summer = rule_at(january), rule_at(january + _YEAR // 2)
    if winter.offset > summer.offset:
        winter, summer = summer, winter
    constants = {
        "timezone": -winter.offset,
        "altzone": -summer.offset,
        "daylight": int(winter.offset != summer.offset),
        "tzname": (winter.name, summer.name),
    }
    return constants[name]


def install() -> None:
    replace_builtins(time, localtime=_localtime, mktime=_mktime, tzset=zone.reset)
    replace_builtins(time, asctime=_asctime, ctime=_ctime, strftime=_strftime)
    for name in _CONSTANTS:
        delattr(time, name)
    public = [name for name in vars(time) if not name.startswith("_")]
    assign(time, __getattr__=_constant, __all__=[*public, *_CONSTANTS])
    assign(logging.Formatter, converter=time.localtime)
