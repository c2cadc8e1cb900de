"""Local time in the `datetime` module, whose C code asks the C library and so gets UTC."""

import time
from datetime import UTC, date, datetime, timezone, tzinfo
from types import SimpleNamespace
from typing import Any

from _skillcell import zone
from _skillcell.patch import amend_type

_stock = SimpleNamespace(**vars(datetime))


def _date_from_timestamp(cls: type[date], timestamp: float, /) -> date:
    if timestamp is None:
        raise TypeError("'NoneType' object cannot be interpreted as an integer")
    return cls(*time.localtime(timestamp)[:3])


def _today(cls: type[date]) -> date:
    return cls.fromtimestamp(time.time())


def _now(cls: type[datetime], tz: tzinfo | None = None) -> Any:
    if tz is None and (local := zone.current()):
        return _naive(cls, _stock.now(datetime, local))
    return _stock.now(cls, tz)


def _from_timestamp(cls: type[datetime], timestamp: float, tz: tzinfo | None = None) -> Any:
    if tz is None and (local := zone.current()):
        return _naive(cls, _stock.fromtimestamp(datetime, timestamp, local))
    return _stock.fromtimestamp(cls, timestamp, tz)


def _naive(cls: type[datetime], moment: datetime) -> datetime:
    return cls.combine(moment.date(), moment.time())


def _timestamp(moment: datetime, /) -> Any:
    if moment.tzinfo is None and (local := zone.current()):
        moment = datetime.combine(moment.date(), moment.time(), local)
    return _stock.timestamp(moment)


def _astimezone(moment: datetime, /, tz: tzinfo | None = None) -> Any:
    is_naive = moment.utcoffset() is None
    local = zone.current() if is_naive or tz is None else None
    if local is None:
        return _stock.astimezone(moment, tz)
    if is_naive:
        moment = moment.replace(tzinfo=local)
    moment = _stock.astimezone(moment, UTC)
    if tz is None:
        there = _stock.astimezone(moment, local)
        tz = timezone(there.utcoffset(), there.tzname())
    return _stock.astimezone(moment, tz)


def _named(name: str, function: Any) -> Any:
    """A bound method is pickled by its name, as `default_factory=datetime.now` may be."""
    function.__name__ = name
    return classmethod(function)


def install() -> None:
    amend_type(date, today=_named("today", _today))
    amend_type(date, fromtimestamp=_named("fromtimestamp", _date_from_timestamp))
    amend_type(datetime, now=_named("now", _now))
    amend_type(datetime, fromtimestamp=_named("fromtimestamp", _from_timestamp))
    amend_type(datetime, timestamp=_timestamp, astimezone=_astimezone)
