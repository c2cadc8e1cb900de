"""`subprocess`, `os.system` and their like, on the host's children in place of `fork`."""

import os
import shutil
import subprocess
import time
from collections.abc import Mapping
from typing import Any, NoReturn

from wit_world.imports import processes as host
from wit_world.imports.system import MissingKind

from _skillcell import children, errors, pipes, process, refusals, stopping
from _skillcell.children import Child
from _skillcell.patch import assign, replace_builtins

_STANDARD = {0: 0, 1: 1, 2: 2}
_NO_DESCRIPTOR = -1
_KILLED = 128
# In a wait status, the exit code lies above the signal.
_SIGNAL_BITS = 8
_SIGNAL_MASK = 0x7F


def _execute_child(
    self: Any,
    args: Any,
    executable: Any,
    preexec_fn: object,
    _close_fds: bool,
    pass_fds: tuple[int, ...],
    cwd: Any,
    env: Mapping[Any, Any] | None,
    _startupinfo: object,
    _creationflags: int,
    shell: bool,
    *rest: Any,
) -> None:
    ends, (_, *identity, umask, _, _) = rest[:6], rest[6:]
    child_in, _, _, child_out, _, child_errors = ends
    # A child and those that it starts are killed together anyway.
    if preexec_fn not in (None, os.setsid) or any(each is not None for each in identity):
        stopping.stop("the sandbox cannot run `preexec_fn` in a child, or change its user")
    words = [args] if isinstance(args, str | bytes | os.PathLike) else list(args)
    if shell:
        words = ["/bin/sh", "-c", *words]
    if refusals.is_probe() and not _which(words[0]):
        raise errors.named("ENOENT")
    given = enumerate((child_in, child_out, child_errors))
    streams = _STANDARD | {number: ours for number, ours in given if ours != _NO_DESCRIPTOR}
    streams |= {number: number for number in pass_fds}
    own_umask = os.umask(umask) if umask >= 0 else None
    try:
        self._child = Child([executable or words[0], *words[1:]], streams, env, cwd)
    finally:
        if own_umask is not None:
            os.umask(own_umask)
    self.pid, self._child_created = self._child.pid, True
    self._close_pipe_fds(*ends)


def _poll(self: Any, _deadstate: object = None) -> int | None:
    code: int | None = self._child.poll()
    self.returncode = code
    return code


def _wait(self: Any, timeout: float | None) -> int:
    code: int | None = self._child.wait(timeout)
    if code is None:
        raise subprocess.TimeoutExpired(self.args, timeout or 0)
    self.returncode = code
    return code


def _send_signal(self: Any, number: int) -> None:
    self._child.send_signal(number)


def _communicate(self: Any, given: Any, end: float | None, timeout: float) -> tuple[Any, Any]:
    if not self._communication_started:
        self._received = {file: [] for file in (self.stdout, self.stderr) if file}
        self._save_input(given)
        if self.stdin and not self.stdin.closed:
            _flush_quietly(self.stdin)
    while events := [*_send(self), *_receive(self)]:
        left = None if end is None else end - time.monotonic()
        if left is not None and left <= 0:
            pieces = (self._received.get(self.stdout), self._received.get(self.stderr))
            self._check_timeout(end, timeout, *pieces, skip_check_and_raise=True)
        pipes.wait(events, left)
    self.wait(timeout=self._remaining_time(end))
    return _received(self, self.stdout), _received(self, self.stderr)


def _flush_quietly(file: Any) -> None:
    try:
        file.flush()
    except BrokenPipeError:
        return


def _send(self: Any) -> list[host.Event]:
    if not self.stdin or self.stdin.closed or not (pipe := pipes.hosted(self.stdin)):
        return []
    left = memoryview(self._input or b"").cast("B")[vars(self).get("_input_offset", 0) :]
    try:
        if left:
            self._input_offset += pipe.try_write(left)
            return [host.Event_Writable(pipe.handle)]
        self.stdin.close()
    except BrokenPipeError:
        self._input = None
        self.stdin.close()
    return []


def _receive(self: Any) -> list[host.Event]:
    events: list[host.Event] = []
    for file, pieces in self._received.items():
        if file.closed or not (pipe := pipes.hosted(file)):
            continue
        data = pipe.try_read(pipes.CHUNK + len(pipe.read_ahead))
        if data == b"":
            file.close()
        else:
            pieces.append(data or b"")
            events.append(host.Event_Readable(pipe.handle))
    return events


def _received(self: Any, file: Any) -> Any:
    if not file:
        return None
    data = b"".join(self._received[file])
    return self._translate_newlines(data, file.encoding, file.errors) if self.text_mode else data


def _run_to_the_end(words: list[Any], variables: Mapping[Any, Any] | None = None) -> int:
    code = Child(words, _STANDARD, variables).wait()
    assert code is not None, "there is no timeout"
    return code


def _system(command: Any) -> int:
    code = _run_to_the_end(["/bin/sh", "-c", command])
    return code << _SIGNAL_BITS if code >= 0 else -code


def _exit_code(status: int) -> int:
    return -(status & _SIGNAL_MASK) or status >> _SIGNAL_BITS


def _replace_this(program: Any, args: Any, env: Mapping[Any, Any] | None = None) -> NoReturn:
    code = _run_to_the_end([program, *list(args)[1:]], env)
    os._exit(code if code >= 0 else _KILLED - code)


def _which(cmd: Any, mode: int = os.F_OK | os.X_OK, path: Any = None) -> Any:
    if not process.is_running:
        return None
    search_path = os.environ.get("PATH", os.defpath) if path is None else os.fsdecode(path)
    found = host.find_programs(os.fsdecode(cmd), search_path, os.getcwd())
    if not found:
        refusals.note_search(MissingKind.PROGRAM, os.fsdecode(cmd))
        return None
    return os.fsencode(found[0]) if isinstance(cmd, bytes) else found[0]


def _kill_group(pid: int, number: int, /) -> None:
    if pid not in children.running:
        refusals.control_process()
    children.running[pid].send_signal(number)


def install() -> None:
    assign(subprocess, _can_fork_exec=True)
    assign(subprocess.Popen, _execute_child=_execute_child, _communicate=_communicate)
    assign(subprocess.Popen, _internal_poll=_poll, _wait=_wait, send_signal=_send_signal)
    replace_builtins(os, system=_system, killpg=_kill_group, getpgid=lambda pid: pid)
    replace_builtins(os, waitstatus_to_exitcode=_exit_code)
    replace_builtins(os, WEXITSTATUS=lambda status: status >> _SIGNAL_BITS)
    replace_builtins(os, WTERMSIG=lambda status: status & _SIGNAL_MASK)
    replace_builtins(os, WIFEXITED=lambda status: not status & _SIGNAL_MASK)
    replace_builtins(os, WIFSIGNALED=lambda status: bool(status & _SIGNAL_MASK))
    for name in ("execv", "execve", "execvp", "execvpe"):
        replace_builtins(os, **{name: _replace_this})
    assign(shutil, which=_which)
    assign(os, defpath="/usr/bin:/bin")
