"""Decides which thread runs next. The main thread has the stack, and runs the rest while it waits.

A call to the host holds up every thread, where in `python3` it holds up one. So each thread keeps
its own clock, which counts only its own work and waits, and the one that is furthest behind goes
next. Sleeps end and timeouts expire in the order that they would if threads ran side by side.
"""

import _thread
import asyncio
import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NoReturn

from _skillcell import pausing, processes, refusals, stopping, streams, ticks
from _skillcell.pausing import Steps, turn

_TURN = 0.01
# How far a thread may get ahead of one that cannot run yet: no further than on a busy machine.
_SLACK = 0.05
_LATEST_SIGNAL = 0.25

_stock_sleep = time.sleep
_swap_asyncio_task = vars(asyncio.tasks)["_swap_current_task"]
_idents = itertools.count(1 << 30, 1 << 12)


@dataclass(eq=False)
class Wait:
    # By the threads' clocks.
    start: float
    end: float
    # The script can read the real clock, so a wait that runs its course must last by that too.
    real_end: float
    woken: bool = False


@dataclass(eq=False)
class Task:
    """One thread."""

    steps: Steps | None
    wait: Wait
    process: processes.Process
    ident: int = field(default_factory=lambda: next(_idents))
    # When its turn began.
    clock: float = 0
    event_loop: Any = None
    asyncio_task: Any = None
    on_stack: bool = False


@dataclass
class Alarm:
    """Work for the main thread, which breaks into whatever that is doing."""

    wait: Wait
    ring: Callable[[], None]


main = Task(None, Wait(0, 0, 0), processes.parent, on_stack=True)
current = main
tasks = [main]
alarm: Alarm | None = None
_discarded: list[Task] = []


def now() -> float:
    """The time by the running thread's clock."""
    return current.clock + time.monotonic() - turn.start


def new_wait(seconds: float | None) -> Wait:
    start = now()
    length = math.inf if seconds is None else seconds
    return Wait(start, start + length, time.monotonic() + length)


def wake(wait: Wait) -> None:
    wait.woken = True
    wait.end = min(wait.end, max(wait.start, now()))
    wait.real_end = 0
    ticks.resume()


def start(function: Callable[[], object]) -> Task:
    task = Task(pausing.begin(function), new_wait(0), current.process)
    tasks.append(task)
    _watch()
    return task


def discard(task: Task) -> None:
    """End a thread where it stands, as when its process is killed."""
    if task.on_stack:
        _stop_for_turns()
    if task in tasks:
        tasks.remove(task)
        # Freeing it would run its `finally` blocks.
        _discarded.append(task)


def set_alarm(new: Alarm | None) -> None:
    global alarm
    alarm = new
    _watch()


def freeze() -> None:
    """The run is ending: no other thread gets another turn, and no alarm rings."""
    _discarded.extend(tasks[1:])
    del tasks[1:]
    set_alarm(None)


def move_to(process: processes.Process) -> None:
    """Make the running thread part of another process."""
    current.process = process
    processes.switch_to(process)


def _watch() -> None:
    if alarm or len(tasks) > 1:
        ticks.start(_tick, everywhere=alarm is not None)
    else:
        ticks.stop()


def _tick() -> bool:
    """Break into the main thread's work, and say whether anything may be waiting to."""
    if current is main and pausing.is_turn_over():
        give_way()
        others = (task for task in tasks if task is not main)
        return alarm is not None or any(task.wait.end < math.inf for task in others)
    return True


def _exchange_event_loop(old: Task, new: Task) -> None:
    """asyncio keeps these in C, for what it takes to be the only thread."""
    old.event_loop = asyncio._get_running_loop()
    if old.event_loop:
        old.asyncio_task = _swap_asyncio_task(old.event_loop, None)
    asyncio._set_running_loop(new.event_loop)
    if new.event_loop:
        _swap_asyncio_task(new.event_loop, new.asyncio_task)


def _switch_to(task: Task, wait: Wait) -> None:
    """Start a turn, once the wait before it has lasted long enough."""
    global current
    if (left := wait.real_end - time.monotonic()) > 0:
        # Progress messages should not sit in a buffer while the script waits.
        streams.flush()
        _stock_sleep(left)
    if task is not current:
        _exchange_event_loop(current, task)
        processes.switch_to(task.process)
        current = task
    task.clock = max(wait.start, wait.end)
    turn.start = time.monotonic()
    turn.end = turn.start + _TURN
    turn.overrun = False


def _run_turn(task: Task) -> None:
    assert task.steps, "only the main thread has no steps, and it never leaves the stack"
    _switch_to(task, task.wait)
    task.on_stack = True
    try:
        task.wait = next(task.steps) or new_wait(0)
    except StopIteration:
        tasks.remove(task)
        _watch()
    finally:
        task.on_stack = False


def _ring(due: Alarm) -> None:
    wait = main.wait
    if wait.start - due.wait.end > _LATEST_SIGNAL:
        stopping.stop("a signal came due during a call that the sandbox cannot interrupt")
    set_alarm(None)
    _switch_to(main, Wait(wait.start, due.wait.end, due.wait.real_end))
    due.ring()
    # The handler may have had waits of its own.
    wait.start = now()
    main.wait = wait


def _stop_for_turns() -> NoReturn:
    stopping.stop(
        "a thread has to wait for another inside a generator, constructor, property or callback, "
        "where the sandbox cannot pause it: wait in a plain function or method"
    )


def _next_above(waiter: Task, first: Task) -> Task:
    """`first` should run, but lies under `waiter` on the stack. Find one that may go before it."""
    free = [task for task in tasks if task is waiter or not task.on_stack]
    task = min(free, key=lambda task: task.wait.end)
    if task.wait.end > first.wait.end + _SLACK:
        _stop_for_turns()
    return task


def block(wait: Wait) -> None:
    """Run other threads until the wait is over."""
    waiter = current
    waiter.wait = wait
    while True:
        # No tick may break in between turns.
        turn.end = math.inf
        task = min(tasks, key=lambda task: task.wait.end)
        if alarm and alarm.wait.end <= task.wait.end:
            if waiter is main:
                _ring(alarm)
                continue
            if task.wait.end > alarm.wait.end + _SLACK:
                _stop_for_turns()
        if task.wait.end == math.inf:
            stopping.stop("every thread is waiting for another, or for a signal that cannot come")
        if task.on_stack and task is not waiter:
            task = _next_above(waiter, task)
        if task is waiter:
            _switch_to(waiter, wait)
            return
        _run_turn(task)


@pausing.version_of(block)
def _pause(wait: Wait) -> Steps:
    yield wait


def give_way() -> None:
    """Let whatever is overdue happen first, now or as soon as the thread can be paused."""
    if current is not main:
        turn.overrun = True
    elif alarm or len(tasks) > 1:
        block(new_wait(0))


def give_way_if_due() -> None:
    if (alarm or len(tasks) > 1) and pausing.is_turn_over():
        give_way()


def sleep(seconds: float) -> None:
    if current is not main and refusals.is_caller_shipped():
        # A library's pause before it tries again shows nothing to other threads.
        _stock_sleep(seconds)
        give_way()
    else:
        block(new_wait(seconds))


@pausing.version_of(sleep)
def _sleep(seconds: float) -> Steps:
    yield new_wait(seconds)


def time_to_alarm() -> float:
    """For how long a call to the host may hold up the running thread."""
    return max(alarm.wait.end - now(), 0) if alarm and current is main else math.inf


def install() -> None:
    global _stock_sleep
    # By now it may be one that keeps count of the time slept.
    _stock_sleep = time.sleep
    main.ident = _thread.get_ident()
