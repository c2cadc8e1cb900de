"""The component's exports."""

import builtins
import linecache
import logging
import os
import posix
import runpy
import sys
import time
from importlib.machinery import SourceFileLoader
from types import CodeType, ModuleType
from typing import cast

from wit_world import exports
from wit_world.exports.runner import Program, Program_Code, Program_File, Program_Module
from wit_world.imports import environment, system

from _skillcell import bytecode, errors, refusals, search, shutdown, streams
from _skillcell.layout import SKILL


class Runner(exports.Runner):
    def run(self, program: Program) -> int:
        # By now componentize-py has filled `os.environ` and `sys.argv`, and seeded `random`.
        errors.translate()
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main)["__builtins__"] = builtins
        try:
            refusals.start()
            cwd = _enter()
            exec(_load(program, main, cwd), vars(main))
        except BaseException as error:
            ending: BaseException | None = error
        else:
            ending = None
        return shutdown.finish(ending)

    def compile(self, path: str, source: bytes) -> bytes | None:
        return bytecode.pack(path, source)


def _enter() -> str:
    sys.argv[:] = environment.get_arguments() or [""]
    vars(logging)["_startTime"] = time.time_ns()
    streams.connect()
    cwd = environment.initial_cwd() or "/"
    try:
        # The host has resolved it, which `os.chdir` would do again.
        posix.chdir(cwd)
    except OSError:
        # A script that uses no relative path can still run, and from the root all are refused.
        return "/"
    return cwd


def _load(program: Program, main: ModuleType, cwd: str) -> CodeType:
    imports_from_cwd = os.environ.pop("SKILLCELL_CWD", None)
    if isinstance(program, Program_File):
        return _load_file(os.path.join(cwd, program.value), main)
    # Python would search the working directory, which the skill may not be allowed to list.
    is_searched = cwd.startswith(f"{SKILL}/") or (imports_from_cwd and system.can_list(cwd))
    search.start(cwd if is_searched else SKILL, f"{SKILL}/scripts")
    if isinstance(program, Program_Module):
        return _load_module(program.value, main)
    if not isinstance(program, Program_Code):
        vars(main).update(__file__="<stdin>", __cached__=None)
        return compile(sys.stdin.buffer.read(), "<stdin>", "exec", dont_inherit=True)
    code = compile(program.value, "<string>", "exec", dont_inherit=True)
    linecache._register_code(code, program.value, "<string>")  # type: ignore[attr-defined]
    return code


def _load_file(path: str, main: ModuleType) -> CodeType:
    search.start(os.path.normpath(path.rpartition("/")[0] or "/"))
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    try:
        return bytecode.load(path)
    except OSError as error:
        reason = f"[Errno {error.errno}] {error.strerror}"
        print(f"python3: can't open file {path!r}: {reason}", file=sys.stderr)
        raise SystemExit(2) from None


def _load_module(name: str, main: ModuleType) -> CodeType:
    internals = vars(runpy)
    try:
        _, spec, code = internals["_get_module_details"](name, internals["_Error"])
    except internals["_Error"] as error:
        raise SystemExit(f"python3: {error}") from None
    sys.argv[0] = spec.origin
    vars(main).update(
        __file__=spec.origin,
        __cached__=None,
        __loader__=spec.loader,
        __package__=spec.parent,
        __spec__=spec,
    )
    return cast(CodeType, code)
