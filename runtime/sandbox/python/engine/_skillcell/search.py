"""`sys.path`, and letting what is on it win over modules that the snapshot already holds."""

import os
import sys
from collections.abc import Iterable
from importlib.machinery import (
    BYTECODE_SUFFIXES,
    SOURCE_SUFFIXES,
    FileFinder,
    FrozenImporter,
    ModuleSpec,
    SourceFileLoader,
    SourcelessFileLoader,
)
from types import ModuleType
from typing import Any, SupportsIndex

from _skillcell import packages, refusals
from _skillcell.layout import LIB, PACKAGES, SKILL
from _skillcell.library import modules_in

_LOADERS = ((SourceFileLoader, SOURCE_SUFFIXES), (SourcelessFileLoader, BYTECODE_SUFFIXES))

# The modules in the snapshot that a fresh `python3` would not have yet, by top-level name.
_preloaded: dict[str, list[str]] = {}


class _ShippedFinder(FileFinder):
    """Knows its folder's contents, so that a miss costs no call to the host."""

    def __init__(self, path: str) -> None:
        super().__init__(path, *_LOADERS)
        self.names = modules_in(path)

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        return super().find_spec(fullname, target) if fullname in self.names else None


_standard = _ShippedFinder(LIB)
_third_party = _ShippedFinder(PACKAGES)


class _SearchPath(list[str]):
    """Notices a folder put ahead of the library, as `sys.path.insert(0, ...)` does."""

    def insert(self, index: SupportsIndex, folder: str, /) -> None:
        known = folder in self[:1]
        super().insert(index, folder)
        if not known and LIB in self and self.index(folder) < self.index(LIB):
            give_way_to(folder)

    def __setitem__(self, index: Any, value: Any, /) -> None:
        before = set(self)
        super().__setitem__(index, value)
        for folder in self[: self.index(LIB)] if LIB in self else ():
            if folder not in before:
                give_way_to(folder)

    def __radd__(self, front: list[str], /) -> _SearchPath:
        joined = _SearchPath(self)
        joined[:0] = front
        return joined


def _forget(names: Iterable[str]) -> None:
    for name in names:
        for module in _preloaded.pop(name, ()):
            sys.modules.pop(module, None)


def give_way_to(folder: object) -> None:
    if not isinstance(folder, str):
        return
    folder = folder or "."
    try:
        entries = os.listdir(folder)
    except OSError, ValueError:
        return
    for entry in entries:
        name = entry.removesuffix(".py")
        # A folder without `__init__.py` loses to a module of that name anywhere on the path.
        if name in _preloaded and (name != entry or os.path.isfile(f"{folder}/{name}/__init__.py")):
            _forget([name])


def _add_site(site: str) -> None:
    # Behind the standard library, as in a virtual environment: old backports must not replace it.
    sys.path.insert(sys.path.index(PACKAGES), site)
    refusals.pinned_folders.append(site)
    pinned = {entry.removesuffix(".py") for entry in os.listdir(site)}
    if pinned & (_third_party.names | packages.COMPANIONS):
        # They hold references to one another, so all are imported afresh.
        _forget(_third_party.names)


def start(first: str, *last: str) -> None:
    """Search `first`, the library, the bundle's root, and then `last`."""
    sys.path = _SearchPath(dict.fromkeys((first, LIB, PACKAGES, SKILL, *last)))
    if "SKILLCELL_SITE" in os.environ:
        _add_site(os.environ.pop("SKILLCELL_SITE"))
    if "PYTHONPATH" in os.environ:
        sys.path[1:1] = map(os.path.abspath, filter(None, os.environ["PYTHONPATH"].split(":")))
    give_way_to(first)


def install() -> None:
    for module in sys.modules:
        name = module.partition(".")[0]
        shipped = name in _standard.names or name in _third_party.names
        if shipped and name != "encodings" and not FrozenImporter.find_spec(name):
            _preloaded.setdefault(name, []).append(module)
    sys.path[:] = [LIB, PACKAGES]
    # Folders first: the zip importer would examine each of them before declining.
    sys.path_hooks[:] = [FileFinder.path_hook(*_LOADERS), sys.path_hooks[0]]
    sys.path_importer_cache.clear()
    sys.path_importer_cache.update({LIB: _standard, PACKAGES: _third_party})
