"""Turns the gathered sources into the `/python/lib` that cells mount. Build time only."""

import os
import pkgutil
import py_compile
import shutil
import sys
import warnings

from _skillcell.layout import LIB, PACKAGES

# Each needs a C module that this CPython lacks. Removed, they are missing under the name that a
# script asks for, which is what `missing` goes by.
_BROKEN = ("bz2.py", "ctypes", "curses", "lzma.py", "pty.py", "tkinter", "tty.py", "turtle.py")
_USELESS = ("__pycache__", "config-3.14-wasm32-wasi", "ensurepip", "idlelib", "turtledemo")
_STAND_INS = ("fcntl.py", "ssl.py")


def prepare() -> None:
    for name in _BROKEN + _USELESS:
        path = f"{LIB}/{name}"
        if os.path.isdir(path):
            shutil.rmtree(path)
        elif os.path.exists(path):
            os.unlink(path)
    for name in _STAND_INS:
        os.replace(f"{LIB}/_skillcell/{name}", f"{LIB}/{name}")
    with warnings.catch_warnings(action="ignore"):
        for folder, _, files in os.walk(LIB):
            for name in files:
                if name.endswith(".py"):
                    # Copying changes timestamps, and the folder is read-only from here on.
                    py_compile.compile(
                        f"{folder}/{name}",
                        doraise=True,
                        invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH,
                    )


def modules_in(folder: str) -> frozenset[str]:
    return frozenset(module.name for module in pkgutil.iter_modules([folder]))


def importable() -> list[str]:
    names = modules_in(LIB) | modules_in(PACKAGES) | set(sys.builtin_module_names)
    return sorted(names - {"_skillcell", "componentize_py_runtime"})
