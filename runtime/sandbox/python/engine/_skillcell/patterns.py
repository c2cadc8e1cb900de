"""Compiles a source file's literal regular expressions along with it.

`re` compiles in pure Python, which for a short script can take longer than all the rest.
"""

import ast
import importlib
import marshal
import re
import warnings

from _skillcell.patch import assign

_sre = importlib.import_module("_sre")
_compiler = importlib.import_module("re._compiler")
_parser = importlib.import_module("re._parser")
_stock_compile = _compiler.compile

# Marshalled arguments of `_sre.compile`, so that a pattern that is never used costs one copy.
type Compiled = dict[tuple[str, int], bytes]
ready: Compiled = {}

_FLAGS_POSITION = {
    "compile": 1,
    **dict.fromkeys(("match", "fullmatch", "search", "findall", "finditer"), 2),
    "split": 3,
    **dict.fromkeys(("sub", "subn"), 4),
}


def _flags(node: ast.expr) -> int:
    match node:
        case ast.Attribute(attr=name) if name != "DEBUG":
            return re.RegexFlag[name].value
        case ast.BinOp(left, ast.BitOr(), right):
            return _flags(left) | _flags(right)
    raise ValueError("flags are not literal")


def _compile_ahead(pattern: str, flags: int) -> bytes:
    parsed = _parser.parse(pattern, flags)
    code = [int(word) for word in _compiler._code(parsed, flags)]
    state = parsed.state
    names: list[str | None] = [None] * state.groups
    for name, index in state.groupdict.items():
        names[index] = name
    return marshal.dumps((flags | state.flags, code, state.groups - 1, state.groupdict, (*names,)))


def precompile(source: bytes) -> Compiled:
    compiled: Compiled = {}
    # Walking the tree costs more than compiling it.
    if not any(f"re.{function}(".encode() in source for function in _FLAGS_POSITION):
        return compiled
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(
                ast.Attribute(ast.Name("re"), function), [ast.Constant(str(pattern)), *_]
            ) if function in _FLAGS_POSITION:
                given = node.args[_FLAGS_POSITION[function] :]
                given += [keyword.value for keyword in node.keywords if keyword.arg == "flags"]
                try:
                    with warnings.catch_warnings(action="error"):
                        flags = _flags(given[0]) if given else 0
                        compiled[pattern, flags] = _compile_ahead(pattern, flags)
                except Exception:
                    # Left to run time, where its error or warning belongs.
                    continue
    return compiled


def _compile(pattern: object, flags: int = 0) -> object:
    if type(pattern) is str and (packed := ready.get((pattern, flags))):
        return _sre.compile(pattern, *marshal.loads(packed))
    return _stock_compile(pattern, flags)


def install() -> None:
    assign(_compiler, compile=_compile)
