"""Brings the interpreter to the state that every cell starts from. Build time only."""

import gc
import importlib
import linecache
import pkgutil
import sys
import warnings

from wit_world import imports

from _skillcell import (
    bytecode,
    databases,
    datetimes,
    descriptors,
    eventloop,
    files,
    hashing,
    localtime,
    machine,
    missing,
    modes,
    packages,
    paths,
    patterns,
    pipes,
    pools,
    process,
    refusals,
    search,
    streams,
    subprocesses,
    terminal,
    threads,
    tracebacks,
    transport,
    warmup,
    zone,
)
from _skillcell.layout import LIB
from _skillcell.library import modules_in

# These act when imported, warn when imported, or are large and of no use to a script.
_ON_DEMAND = {
    *("__main__", "antigravity", "this", "rlcompleter", "pdb", "pydoc_data", "venv"),
    *("nturl2path", "sre_compile", "sre_constants", "sre_parse"),
}
_WITH_SUBMODULES = (
    *("concurrent.futures", "email", "email.mime", "encodings", "html", "http", "importlib"),
    *("json", "logging", "string", "unittest", "urllib"),
    *("xml", "xml.dom", "xml.etree", "xml.parsers", "xml.sax"),
)
_PRIVATE = ("_colorize", "_pylong", "_strptime")


def _import_standard_library() -> None:
    names = sorted(modules_in(LIB) | set(sys.builtin_module_names))
    for package in _WITH_SUBMODULES:
        path = importlib.import_module(package).__path__
        names += [module.name for module in pkgutil.iter_modules(path, f"{package}.")]
    for name in names:
        last = name.rpartition(".")[2]
        if last not in _ON_DEMAND and not last.startswith("_"):
            try:
                importlib.import_module(name)
            except ImportError:
                # Some codecs and executors exist only on other platforms.
                if "." not in name:
                    raise
    for name in (*_PRIVATE, "__future__"):
        importlib.import_module(name)


def _import_bindings() -> None:
    """componentize-py would do it after the heap is frozen, and each run's end would walk them."""
    for module in pkgutil.iter_modules(imports.__path__, f"{imports.__name__}."):
        importlib.import_module(module.name)


def prepare() -> None:
    # First, because other modules copy what these replace with `from ... import`.
    for basic in (machine, terminal, localtime, datetimes):
        basic.install()
    for basic in (descriptors, paths, modes, files, pipes):
        basic.install()
    for early in (streams, threads, pools, refusals, subprocesses):
        early.install()
    with warnings.catch_warnings(action="ignore"):
        _import_standard_library()
    for late in (bytecode, databases, eventloop, patterns, tracebacks, transport, packages):
        late.install()
    _import_bindings()
    warmup.run()
    # The host is not there at build time, so nothing may hash after this.
    hashing.install()
    search.install()
    missing.install()
    linecache.clearcache()
    process.forget_the_build()
    zone.forget_the_build()

    gc.collect()
    # A short script then never collects, and a long one does so less often.
    gc.set_threshold(50_000)
