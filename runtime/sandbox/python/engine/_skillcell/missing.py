"""Says why a module is missing, and has the host name it even if the script carries on."""

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

from wit_world.imports.system import MissingKind

from _skillcell import refusals
from _skillcell.patch import assign

# Scripts try these to learn their platform, and `python3` lacks them too.
_WINDOWS_ONLY = frozenset({"_overlapped", "_winapi", "_wmi", "msvcrt", "nt", "winreg", "winsound"})

_stock_find_spec = vars(importlib._bootstrap)["_find_spec"]


def _look_for(
    name: str, path: Sequence[str] | None, target: ModuleType | None = None
) -> ModuleSpec | None:
    spec: ModuleSpec | None = _stock_find_spec(name, path, target)
    if spec is None and path is None and name not in _WINDOWS_ONLY:
        standard = name in sys.stdlib_module_names
        kind = MissingKind.STANDARD_MODULE if standard else MissingKind.PACKAGE
        refusals.note_search(kind, name)
    return spec


def _require(
    name: str, path: Sequence[str] | None, target: ModuleType | None = None
) -> ModuleSpec | None:
    spec = _look_for(name, path, target)
    if spec is not None or path is not None or name in _WINDOWS_ONLY:
        return spec
    if name in sys.stdlib_module_names:
        why = "this part of the standard library cannot work in the sandbox"
    else:
        why = "it is not built in, and only pure-Python packages can be pinned for the sandbox"
    raise ModuleNotFoundError(f"No module named {name!r}: {why}", name=name)


def install() -> None:
    # Not a last finder: a script may add its own behind that.
    assign(importlib._bootstrap, _find_spec=_require)
    assign(importlib.util, _find_spec=_look_for)
