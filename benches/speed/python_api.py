"""Time the Python API beside a bare round trip to another process. The group `python-api` runs it."""

import asyncio
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial

from skillcell import AsyncHost, Host

TURNS, CALLS = 30, 200
Timer = Callable[[], list[float]]


def timed(work: Callable[[], object], calls: int) -> list[float]:
    times = []
    for _ in range(calls):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return times


def race(what: str, timers: dict[str, Timer]) -> None:
    """In turns, so that drift falls on all."""
    turns = [{name: timer() for name, timer in timers.items()} for _ in range(TURNS)]
    medians = {name: statistics.median(time for turn in turns[1:] for time in turn[name]) for name in timers}
    print(f"| {what} | " + " | ".join(f"{name} {median * 1e6:.0f} µs" for name, median in medians.items()) + " |")


def main(home: str) -> None:
    ours, theirs = socket.socketpair()
    loop = asyncio.new_event_loop()
    with (
        subprocess.Popen(["cat"], stdin=theirs.fileno(), stdout=theirs.fileno()),
        ours,
        Host("tests/guests", home=home) as host,
    ):
        async_host = AsyncHost("tests/guests", home=home)
        session, async_session = host.session("bench"), async_host.session("bench")

        def bare(message: bytes) -> None:
            ours.sendall(message)
            ours.recv(len(message), socket.MSG_WAITALL)

        def blocking(message: str) -> None:
            assert session.call("echo__echo", {"message": message}).error is None

        async def awaiting(message: str) -> list[float]:
            times = []
            for _ in range(CALLS):
                start = time.perf_counter()
                assert (await async_session.call("echo__echo", {"message": message})).error is None
                times.append(time.perf_counter() - start)
            return times

        def in_loop(message: str) -> list[float]:
            return loop.run_until_complete(awaiting(message))

        for size in (5, 50_000):
            message = "x" * size
            timers: dict[str, Timer] = {
                "Host": partial(timed, partial(blocking, message), CALLS),
                "AsyncHost": partial(in_loop, message),
                "bare socket": partial(timed, partial(bare, message.encode()), CALLS),
            }
            race(f"A call in a fresh cell, {size:,} bytes each way", timers)
        race("A new session", {"Host": partial(timed, partial(host.session, "new", within="."), CALLS)})
        race("Starting and closing", {"Host": partial(timed, lambda: Host(home=home).close(), 3)})
        async_host.close()


with tempfile.TemporaryDirectory() as folder:
    main(folder)
