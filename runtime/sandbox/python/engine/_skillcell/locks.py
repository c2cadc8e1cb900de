"""Locks that wait through the scheduler. Events, queues and futures are built on them."""

import threading

from _skillcell import scheduler


class Lock:
    __slots__ = ("__weakref__", "_locked", "_waits")

    def __init__(self) -> None:
        self._locked = False
        self._waits: list[scheduler.Wait] = []

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        if timeout != -1:
            _check_timeout(blocking, timeout)
        if not self._locked:
            self._locked = True
            return True
        if not blocking:
            return False
        wait = scheduler.new_wait(None if timeout == -1 else timeout)
        self._waits.append(wait)
        try:
            scheduler.block(wait)
        except BaseException:
            # A signal's handler has raised.
            if wait.woken:
                self.release()
            raise
        finally:
            if not wait.woken:
                self._waits.remove(wait)
        return wait.woken

    def release(self) -> None:
        if not self._locked:
            raise RuntimeError("release unlocked lock")
        if self._waits:
            # It stays locked, for the thread that has waited longest.
            scheduler.wake(self._waits.pop(0))
        else:
            self._locked = False

    def locked(self) -> bool:
        return self._locked

    def __enter__(self) -> bool:
        # What follows may be seen by other threads, so those with earlier business go first.
        scheduler.give_way_if_due()
        return self.acquire()

    def __exit__(self, *_exception: object) -> None:
        self.release()

    def __reduce__(self) -> str:
        raise TypeError("cannot pickle '_thread.lock' object")


class RLock(threading._PyRLock):  # type: ignore[name-defined, misc]
    def __enter__(self) -> object:
        if not self._is_owned():
            scheduler.give_way_if_due()
        return self.acquire()


def _check_timeout(blocking: bool, timeout: float) -> None:
    if not blocking:
        raise ValueError("can't specify a timeout for a non-blocking call")
    if timeout < 0:
        raise ValueError("timeout value must be a non-negative number")
    if timeout > threading.TIMEOUT_MAX:
        raise OverflowError("timestamp out of range for C PyTime_t")
