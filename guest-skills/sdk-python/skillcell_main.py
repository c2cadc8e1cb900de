"""The component's entry: the author's `tools.py` behind the contract's `tools` interface."""

import importlib
import json
import sys
import traceback

from componentize_py_types import Err
from wit_world import exports

from skillcell import InvalidInput, ToolError, _snapshot, log
from skillcell._encode import dumps
from skillcell._errors import to_wit
from skillcell._tool import collect

# Else the build leaves a `__pycache__` in the author's folder.
sys.dont_write_bytecode = True
# Done on import, so that a mistake in a tool's definition fails the build.
importlib.import_module("tools")
_TOOLS = collect()
_DESCRIPTION = dumps({"tools": [tool.definition for tool in _TOOLS.values()]})
_snapshot.prepare()


class Tools(exports.Tools):
    """componentize-py finds this class by the name of the interface."""

    def describe(self) -> str:
        """The content of `tools.json`."""
        return _DESCRIPTION

    def call(self, name: str, input: str) -> str:
        """Run one tool."""
        try:
            _snapshot.resume()
            return dumps(_run(name, input))
        # Whatever escapes, `SystemExit` included, would be a trap without its message.
        except BaseException as error:
            if not isinstance(error, ToolError | PermissionError | MemoryError):
                _log_frames(error)
            raise Err(to_wit(error)) from None
        finally:
            _snapshot.flush()


def _run(name: str, text: str) -> object:
    tool = _TOOLS.get(name)
    if tool is None:
        raise InvalidInput(f"no tool is named `{name}`")
    try:
        value = json.loads(text)
    except ValueError as error:
        raise InvalidInput(f"the input is not JSON: {error}") from error
    return tool.function(**tool.input.decode(value, "input"))


def _log_frames(error: BaseException) -> None:
    frames = [
        f"at {frame.f_code.co_qualname} ({frame.f_globals.get('__name__')}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals is not globals()
    ]
    if frames:
        log("\n".join(frames[::-1][:20]), "debug")
