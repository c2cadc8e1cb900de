"""What a pool's worker has to itself, as a process would, though it runs as a thread.

A worker imports the skill's modules afresh, the main script included, as in `python3`. Those, the
environment and the working directory are exchanged whenever another process gets a turn.
"""

import atexit
import itertools
import multiprocessing.process
import os
import runpy
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from _skillcell import stopping
from _skillcell.layout import is_shipped
from _skillcell.patch import assign

_MAIN = ("__main__", "__mp_main__")
# Library modules that scripts configure as a whole.
_CONFIGURED = ("logging", "random")

_of_parent: dict[str, Callable[..., int]] = {}
_stock_register = atexit.register
_numbers = itertools.count(1)
_shared: set[str] = set()


def _is_private(name: str) -> bool:
    if name in _MAIN or name.partition(".")[0] in _CONFIGURED:
        return True
    file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
    if isinstance(file, str):
        return not is_shipped(file)
    # Built in, unless it is a folder of the skill's with no `__init__.py`.
    return any(not is_shipped(folder) for folder in getattr(sys.modules[name], "__path__", ()))


def _take_private_modules() -> dict[str, ModuleType]:
    names = sys.modules.keys() - _shared
    private = [name for name in names if _is_private(name)]
    _shared.update(names.difference(private))
    return {name: sys.modules.pop(name) for name in private}


class Process:
    def __init__(self, number: int = 0) -> None:
        self.number = number
        self.is_importing = False
        self.modules: dict[str, ModuleType] = {}
        self.remember()

    def remember(self) -> None:
        self.environment: dict[bytes, bytes] = dict(vars(os.environ)["_data"])
        self.folder = os.getcwd()
        self.search_path = list(sys.path)
        self.streams = sys.stdout, sys.stderr
        self.description = multiprocessing.process.current_process()

    def restore(self) -> None:
        sys.modules.update(self.modules)
        vars(os.environ)["_data"].clear()
        vars(os.environ)["_data"].update(self.environment)
        if os.getcwd() != self.folder:
            os.chdir(self.folder)
        sys.path.clear()
        sys.path.extend(self.search_path)
        sys.stdout, sys.stderr = self.streams
        assign(multiprocessing.process, _current_process=self.description)


parent = Process()
_active = parent


def switch_to(process: Process) -> None:
    global _active
    if process is not _active:
        _active.modules = _take_private_modules()
        _active.remember()
        process.restore()
        _active = process


def check_start(method: str | None) -> None:
    if method == "fork":
        stopping.stop("the sandbox cannot fork: use the start method `spawn`, or the default")
    if _active.is_importing:
        stopping.stop(
            "a pool's worker imports the script again, and that starts another pool: "
            'start it under `if __name__ == "__main__":`'
        )


def new_worker(kind: str) -> Process:
    # What a worker sends back names its classes by this module.
    sys.modules["__mp_main__"] = sys.modules["__main__"]
    worker = Process(next(_numbers))
    assert sys.__stdout__ and sys.__stderr__
    worker.streams = sys.__stdout__, sys.__stderr__
    worker.description = multiprocessing.process.BaseProcess(name=f"{kind}-{worker.number}")
    return worker


def import_main(original: ModuleType) -> None:
    """Give the running worker its own copy of the main script."""
    main = ModuleType("__mp_main__")
    sys.modules.update(dict.fromkeys(_MAIN, main))
    worker = _active
    worker.is_importing = True
    try:
        if original.__spec__:
            if original.__spec__.name.rpartition(".")[2] != "__main__":
                name = original.__spec__.name
                vars(main).update(runpy.run_module(name, run_name=main.__name__, alter_sys=True))
        elif "__file__" in vars(original):
            main.__file__ = original.__file__
            exec(vars(original)["__loader__"].get_code("__main__"), vars(main))
    finally:
        worker.is_importing = False


def _getpid() -> int:
    return _of_parent["getpid"]() + _active.number


def _exit(status: int) -> None:
    if _active is not parent:
        stopping.stop(f"a pool's worker exited with status {status}")
    _of_parent["exit"](status)


def _register(function: Any, /, *args: object, **kwargs: object) -> Any:
    # A worker is killed, or has ended, by the time that the parent exits.
    return _stock_register(function, *args, **kwargs) if _active is parent else function


def install() -> None:
    # By now these are the engine's own.
    _of_parent.update(getpid=os.getpid, exit=os._exit)
    assign(os, getpid=staticmethod(_getpid), _exit=staticmethod(_exit))
    assign(atexit, register=_register)
