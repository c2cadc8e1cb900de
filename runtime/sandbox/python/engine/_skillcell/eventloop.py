"""An asyncio loop for tasks, timers and children. The stock one needs a socket pair."""

import _threading_local
import asyncio
import signal
from collections.abc import Callable

from wit_world.imports import processes as host

from _skillcell import errors, pipes, scheduler
from _skillcell.children import Child
from _skillcell.patch import assign

_UNIX = vars(asyncio.unix_events)


class _Selector:
    def __init__(self) -> None:
        self._wait: scheduler.Wait | None = None
        self._woken = False
        self.readers: dict[pipes.Hosted, asyncio.Handle] = {}
        self.writers: dict[pipes.Hosted, asyncio.Handle] = {}
        self.children: dict[Child, asyncio.Handle] = {}

    def select(self, timeout: float | None) -> list[asyncio.Handle]:
        if self.readers or self.writers or self.children:
            if not self._woken and not any(child.poll() is not None for child in self.children):
                pipes.wait(self._events(), timeout)
        elif timeout == 0 or self._woken:
            scheduler.give_way_if_due()
        else:
            self._wait = scheduler.new_wait(timeout)
            scheduler.block(self._wait)
        self._wait, self._woken = None, False
        ended = [child for child in self.children if child.poll() is not None]
        return [
            *(handle for pipe, handle in self.readers.items() if pipe.is_readable()),
            *(handle for pipe, handle in self.writers.items() if pipe.is_writable()),
            *map(self.children.pop, ended),
        ]

    def _events(self) -> list[host.Event]:
        return [
            *(host.Event_Readable(pipe.handle) for pipe in self.readers),
            *(host.Event_Writable(pipe.handle) for pipe in self.writers),
            *(host.Event_Ended(child.handle) for child in self.children),
        ]

    def wake(self) -> None:
        self._woken = True
        if self._wait:
            scheduler.wake(self._wait)


class EventLoop(asyncio.BaseEventLoop):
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

    def _process_events(self, ready: list[asyncio.Handle]) -> None:
        vars(self)["_ready"].extend(ready)

    def _add_reader(self, descriptor: int, callback: Callable[..., object], *args: object) -> None:
        pipe = _pipe_of(descriptor)
        # asyncio also reads the end that it writes, to learn early that the other has closed.
        if pipe.is_own_reader:
            self._selector.readers[pipe] = asyncio.Handle(callback, args, self)

    def _remove_reader(self, descriptor: int) -> None:
        self._selector.readers.pop(_pipe_of(descriptor), None)

    def _add_writer(self, descriptor: int, callback: Callable[..., object], *args: object) -> None:
        self._selector.writers[_pipe_of(descriptor)] = asyncio.Handle(callback, args, self)

    def _remove_writer(self, descriptor: int) -> None:
        self._selector.writers.pop(_pipe_of(descriptor), None)

    def _make_read_pipe_transport(self, *args: object) -> object:
        return _UNIX["_UnixReadPipeTransport"](self, *args)

    def _make_write_pipe_transport(self, *args: object) -> object:
        return _UNIX["_UnixWritePipeTransport"](self, *args)

    async def _make_subprocess_transport(self, *args: object, **options: object) -> object:
        connected = self.create_future()
        transport = _UNIX["_UnixSubprocessTransport"](self, *args, waiter=connected, **options)
        process = transport.get_extra_info("subprocess")
        self._selector.children[process._child] = asyncio.Handle(
            lambda: transport._process_exited(process.poll()), (), self
        )
        await connected
        return transport


def _pipe_of(descriptor: int) -> pipes.Hosted:
    if pipe := pipes.hosted(descriptor):
        return pipe
    raise errors.named("EPERM")


class _LoopOfThread(_threading_local.local):
    _loop = None


def install() -> None:
    assign(asyncio, EventLoop=EventLoop, SelectorEventLoop=EventLoop)
    policy = _UNIX["_DefaultEventLoopPolicy"]
    assign(policy, _loop_factory=EventLoop, _Local=_LoopOfThread)
