"""Puts the scheduler under `threading`, in place of real threads. The rest is stock code."""

import _thread
import _threading_local
import concurrent.futures.thread
import functools
import importlib
import math
import operator
import queue
import sys
import threading
import time
import traceback
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from _skillcell import locks, pausing, scheduler, signals
from _skillcell.patch import assign


class _Handle:
    """As `_thread._ThreadHandle`."""

    def __init__(self, ident: int = 0) -> None:
        self.ident = ident
        self._done = False
        self._waits: list[scheduler.Wait] = []

    def is_done(self) -> bool:
        return self._done

    def join(self, timeout: float | None = None) -> None:
        if not self._done:
            wait = scheduler.new_wait(timeout)
            self._waits.append(wait)
            try:
                scheduler.block(wait)
            finally:
                self._waits.remove(wait)

    def _set_done(self) -> None:
        self._done = True
        _awaited.pop(self, None)
        for wait in self._waits:
            scheduler.wake(wait)


# The threads that the run outlasts.
_awaited: dict[_Handle, None] = {}


def _run(function: Callable[[], object], handle: _Handle) -> None:
    try:
        function()
    except SystemExit:
        pass
    except BaseException:
        print(f"Exception ignored in thread started by {function!r}:", file=sys.stderr)
        traceback.print_exc()
    scheduler.give_way_if_due()
    handle._set_done()


def _start(
    function: Callable[[], object], handle: _Handle | None = None, daemon: bool = True
) -> _Handle:
    handle = handle or _Handle()
    handle.ident = scheduler.start(functools.partial(_run, function, handle)).ident
    if not daemon:
        _awaited[handle] = None
    return handle


def _start_new_thread(function: Any, args: Any, kwargs: Any = None, /) -> int:
    return _start(functools.partial(function, *args, **kwargs or {})).ident


def _get_ident() -> int:
    return scheduler.current.ident


def _sleep(seconds: float, /) -> None:
    if not isinstance(seconds, float):
        seconds = operator.index(seconds)
    if math.isnan(seconds):
        raise ValueError("Invalid value NaN (not a number)")
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    if seconds > threading.TIMEOUT_MAX:
        raise OverflowError("timestamp out of range for C PyTime_t")
    scheduler.sleep(seconds)


def _join_all() -> None:
    while _awaited:
        next(iter(_awaited)).join()


def finish() -> None:
    """Wait for the threads that `python3` waits for before it exits."""
    if len(scheduler.tasks) > 1:
        vars(threading)["_shutdown"]()


def _rewrite_ahead() -> None:
    """What every thread runs, so that no cell has to."""
    futures = concurrent.futures
    for module in (threading, queue, futures._base, futures.thread, locks, sys.modules[__name__]):
        for value in list(vars(module).values()):
            for member in vars(value).values() if isinstance(value, type) else [value]:
                if isinstance(member, FunctionType):
                    pausing.substitute(member)
    pausing.substitute(vars(pausing)["_call"])
    # The build's clock means nothing in a cell.
    pausing.turn.start = pausing.turn.end = 0


def install() -> None:
    scheduler.install()
    assign(threading.main_thread(), _os_thread_handle=_Handle(scheduler.main.ident))
    # Importing keeps the stock locks, which are faster and cannot wait through the scheduler.
    assign(importlib._bootstrap, _thread=SimpleNamespace(**vars(_thread)))
    assign(_thread, get_ident=_get_ident, allocate_lock=locks.Lock, LockType=locks.Lock)
    assign(_thread, start_new_thread=_start_new_thread)
    assign(threading, _start_joinable_thread=_start, _thread_shutdown=_join_all)
    assign(threading, _ThreadHandle=_Handle, _make_thread_handle=_Handle)
    assign(threading, get_ident=_get_ident, get_native_id=_get_ident, _HAVE_THREAD_NATIVE_ID=True)
    assign(threading.Thread, native_id=threading.Thread.ident, _set_native_id=lambda _self: None)
    assign(threading, Lock=locks.Lock, _allocate_lock=locks.Lock, _CRLock=locks.RLock)
    assign(threading, local=_threading_local.local)
    assign(queue, SimpleQueue=vars(queue)["_PySimpleQueue"])
    # It is held while a worker starts, and the worker may want it.
    assign(concurrent.futures.thread, _global_shutdown_lock=locks.Lock())

    # Static, so that a class that keeps it as an attribute gets no method, as with a C function.
    assign(time, sleep=staticmethod(_sleep))
    # These count down a timeout over several waits.
    assign(threading, _time=scheduler.now)
    assign(queue, time=scheduler.now)
    assign(concurrent.futures._base, time=SimpleNamespace(monotonic=scheduler.now))

    signals.install()
    _rewrite_ahead()
