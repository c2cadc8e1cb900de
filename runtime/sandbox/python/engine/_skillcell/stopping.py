"""Ending a run where it would differ from `python3`, in a way that no script can catch."""

from typing import NoReturn

from wit_world.imports import system

from _skillcell import streams


def stop(reason: str) -> NoReturn:
    streams.flush()
    system.stop(reason)
    raise AssertionError("the host does not return from `stop`")
