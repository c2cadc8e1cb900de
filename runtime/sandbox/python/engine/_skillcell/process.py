"""Who and what the process is: its user, its number, and the processor time that it has used."""

import getpass
import os
import platform
import sys
import time

from wit_world.imports import exit as wasi_exit
from wit_world.imports import processes

from _skillcell.patch import assign, replace_builtins, returning

# Not root, whom some scripts refuse and others trust too far.
USER = 1000
_USER_NAME = "sandbox"
_WHILE_BUILDING = 42

_EXECUTABLE = "/usr/bin/python3"

_stock_sleep = time.sleep
_slept_ns = 0
# The build has no host to ask.
is_running = False


def _user_name() -> str:
    return os.environ.get("LOGNAME") or os.environ.get("USER") or _USER_NAME


def _pid() -> int:
    """WASI's is always 42, and scripts put it in file names to keep out of each other's way."""
    return processes.id() if is_running else _WHILE_BUILDING


def _sleep(seconds: float, /) -> None:
    global _slept_ns
    start = time.perf_counter_ns()
    try:
        _stock_sleep(seconds)
    finally:
        _slept_ns += time.perf_counter_ns() - start


def _busy_ns() -> int:
    # The cell's clock starts with the run.
    return time.perf_counter_ns() - _slept_ns


def _busy() -> float:
    return _busy_ns() / 1e9


def _times() -> os.times_result:
    return os.times_result((_busy(), 0.0, 0.0, 0.0, time.perf_counter()))


def install() -> None:
    assign(sys, executable=_EXECUTABLE, _base_executable=_EXECUTABLE)
    # WASI's plain `exit` can only say 0 or 1.
    assign(os, _exit=lambda status: wasi_exit.exit_with_code(status & 0xFF))
    replace_builtins(os, getpid=_pid, getppid=returning(1), times=_times)
    for name in ("getuid", "geteuid", "getgid", "getegid"):
        setattr(os, name, returning(USER))
    assign(os, getlogin=_user_name)
    assign(getpass, getuser=_user_name)
    assign(os, cpu_count=returning(1), process_cpu_count=returning(1))
    assign(platform, libc_ver=returning(("", "")))
    replace_builtins(time, sleep=_sleep, process_time=_busy, process_time_ns=_busy_ns)
    replace_builtins(time, thread_time=_busy, thread_time_ns=_busy_ns)


def forget_the_build() -> None:
    global is_running
    is_running = True
