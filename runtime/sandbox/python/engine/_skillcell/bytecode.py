"""Compiled code for a skill and its packages, which the host keeps from one cell to the next."""

import _imp
import marshal
import posixpath
import warnings
from importlib.machinery import SourceFileLoader
from types import CodeType

from wit_world.imports import loader

from _skillcell import patterns
from _skillcell.layout import SITE, SKILL
from _skillcell.patch import assign

_KEPT = (f"{SKILL}/", f"{SITE}/")

_stock_get_code = SourceFileLoader.get_code


def pack(path: str, source: bytes) -> bytes | None:
    try:
        # Code that draws a warning is left to the run, where the warning belongs.
        with warnings.catch_warnings(action="error"):
            code = compile(source, path, "exec", dont_inherit=True)
            return marshal.dumps((code, patterns.precompile(source)))
    except Exception:
        return None


def unpack(packed: bytes) -> CodeType:
    parts: tuple[CodeType, patterns.Compiled] = marshal.loads(packed)
    code, compiled_patterns = parts
    patterns.ready.update(compiled_patterns)
    return code


def load(path: str) -> CodeType:
    normal = posixpath.normpath(path)
    packed = loader.bytecode(normal) if normal.startswith(_KEPT) else None
    if packed is None:
        with open(path, "rb") as file:
            return compile(file.read(), path, "exec", dont_inherit=True)
    code = unpack(packed)
    # The host may have compiled the same bytes under another name.
    _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
    return code


def _get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    if self.path.startswith(_KEPT):
        return load(self.path)
    return _stock_get_code(self, fullname)


def install() -> None:
    # On the class, so that `spec_from_file_location` is served too.
    assign(SourceFileLoader, get_code=_get_code)
