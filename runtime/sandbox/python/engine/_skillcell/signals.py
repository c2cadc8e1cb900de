"""The signals that a script sends itself, at once or by an alarm. None comes from outside."""

import _thread
import errno
import functools
import operator
import os
import signal
import sys
from types import FrameType
from typing import Any

from _skillcell import children, scheduler, stopping
from _skillcell.layout import is_plumbing
from _skillcell.patch import assign

_ITIMER_REAL, _ITIMER_VIRTUAL, _ITIMER_PROF = range(3)
_HARMLESS = (signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH)
_SUSPENDING = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
# A shell adds the signal's number to this.
_KILLED = 128

_stock_signal = signal.signal

_interval = 0.0
_pauses: list[scheduler.Wait] = []


class ItimerError(OSError): ...


def _require_main_thread(action: str) -> None:
    if scheduler.current is not scheduler.main:
        stopping.stop(f"only the main thread can {action} in the sandbox")


def _signal(number: int, handler: Any, /) -> Any:
    if scheduler.current is not scheduler.main:
        if scheduler.current.process is scheduler.main.process:
            raise ValueError("signal only works in main thread of the main interpreter")
        if handler == signal.SIG_IGN:
            # A pool's worker, to which no signal ever comes.
            return signal.getsignal(number)
    _require_main_thread("handle a signal")
    return _stock_signal(number, handler)


def _interrupted_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame and is_plumbing(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def _deliver(number: int) -> None:
    handler = signal.getsignal(number)
    if callable(handler):
        for wait in _pauses:
            scheduler.wake(wait)
        handler(int(number), _interrupted_frame())
    elif handler != signal.SIG_IGN and number not in _HARMLESS:
        if number in _SUSPENDING:
            stopping.stop("the script suspends itself, and nothing could resume it")
        os._exit(_KILLED + number)


def _raise_signal(number: int, /) -> None:
    if scheduler.current is scheduler.main:
        _deliver(number)
    elif scheduler.alarm or scheduler.current.process is not scheduler.main.process:
        _require_main_thread("raise this signal")
    else:
        ring = functools.partial(_deliver, number)
        scheduler.set_alarm(scheduler.Alarm(scheduler.new_wait(0), ring))


def _interrupt_main(number: int = signal.SIGINT, /) -> None:
    if callable(signal.getsignal(number)):
        _raise_signal(number)


def _kill(process: int, number: int, /) -> None:
    if child := children.running.get(process):
        child.send_signal(number)
        return
    if process != os.getpid():
        # An error would read as "no such process", and a lock that is in use as stale.
        stopping.stop("the sandbox has no other processes to signal or look for")
    if number:
        _raise_signal(number)


def _ring() -> None:
    if _interval:
        scheduler.set_alarm(scheduler.Alarm(scheduler.new_wait(_interval), _ring))
    _deliver(signal.SIGALRM)


def _getitimer(which: int, /) -> tuple[float, float]:
    if which != _ITIMER_REAL:
        stopping.stop("the sandbox has no timer of processor time: use ITIMER_REAL")
    if not scheduler.alarm:
        return 0.0, 0.0
    return max(scheduler.alarm.wait.end - scheduler.now(), 0.0), _interval


def _setitimer(which: int, seconds: float, interval: float = 0.0, /) -> tuple[float, float]:
    global _interval
    _require_main_thread("set an alarm")
    if seconds < 0 or interval < 0:
        raise ItimerError(errno.EINVAL, os.strerror(errno.EINVAL))
    # One that is overdue cannot be called off.
    scheduler.give_way()
    before = _getitimer(which)
    _interval = float(interval)
    scheduler.set_alarm(scheduler.Alarm(scheduler.new_wait(seconds), _ring) if seconds else None)
    return before


def _alarm(seconds: int, /) -> int:
    left, _ = _setitimer(_ITIMER_REAL, operator.index(seconds))
    return max(round(left), 1) if left else 0


def _pause() -> None:
    _pauses.append(scheduler.new_wait(None))
    try:
        scheduler.block(_pauses[-1])
    finally:
        _pauses.pop()


def install() -> None:
    _stock_signal(signal.SIGPIPE, signal.SIG_IGN)
    assign(signal, signal=_signal, raise_signal=_raise_signal, pause=_pause)
    assign(signal, alarm=_alarm, setitimer=_setitimer, getitimer=_getitimer)
    assign(signal, ITIMER_REAL=_ITIMER_REAL, ITIMER_VIRTUAL=_ITIMER_VIRTUAL)
    assign(signal, ITIMER_PROF=_ITIMER_PROF, ItimerError=ItimerError)
    assign(os, kill=_kill, abort=lambda: os._exit(_KILLED + signal.SIGABRT))
    assign(_thread, interrupt_main=_interrupt_main)
