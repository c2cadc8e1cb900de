"""An asyncio loop for tasks and timers. The stock one needs a socket pair to wake itself."""

import _threading_local
import asyncio
import signal
from collections.abc import Callable
from typing import Any, NoReturn

from _skillcell import refusals, scheduler
from _skillcell.patch import assign, returning


class _Selector:
    def __init__(self) -> None:
        self._wait: scheduler.Wait | None = None
        self._woken = False

    def select(self, timeout: float | None) -> list[object]:
        if timeout == 0 or self._woken:
            scheduler.give_way_if_due()
        else:
            self._wait = scheduler.new_wait(timeout)
            scheduler.block(self._wait)
        self._wait, self._woken = None, False
        return []

    def wake(self) -> None:
        self._woken = True
        if self._wait:
            scheduler.wake(self._wait)


class EventLoop(asyncio.BaseEventLoop):
    _process_events = returning(None)

    def __init__(self) -> None:
        super().__init__()
        self._selector = _Selector()
        self._signals: set[int] = set()

    def time(self) -> float:
        return scheduler.now()

    def _write_to_self(self) -> None:
        self._selector.wake()

    def add_signal_handler[*Ts](
        self, sig: int, callback: Callable[[*Ts], object], *args: *Ts
    ) -> None:
        try:
            signal.signal(sig, lambda *_: self.call_soon_threadsafe(callback, *args))
        except ValueError as error:
            raise RuntimeError(str(error)) from None
        self._signals.add(sig)

    def remove_signal_handler(self, sig: int) -> bool:
        if sig not in self._signals:
            return False
        self._signals.remove(sig)
        signal.signal(sig, signal.default_int_handler if sig == signal.SIGINT else signal.SIG_DFL)
        return True

    def close(self) -> None:
        super().close()
        for sig in list(self._signals):
            self.remove_signal_handler(sig)

    async def _make_subprocess_transport(
        self, _protocol: object, args: Any, shell: bool, *_: Any, **__: Any
    ) -> NoReturn:
        if shell:
            refusals.run_shell(args)
        refusals.run_program(args)


class _LoopOfThread(_threading_local.local):
    _loop = None


def install() -> None:
    assign(asyncio, EventLoop=EventLoop, SelectorEventLoop=EventLoop)
    policy = vars(asyncio.unix_events)["_DefaultEventLoopPolicy"]
    assign(policy, _loop_factory=EventLoop, _Local=_LoopOfThread)
