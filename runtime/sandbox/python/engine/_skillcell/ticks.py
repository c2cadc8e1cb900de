"""Calls back from running code, which a cell has no timer to interrupt.

That slows the code, so it is on only while there is another thread, or an alarm is set.
"""

import sys
from collections.abc import Callable
from types import CodeType

from _skillcell import pausing
from _skillcell.layout import LIB, is_plumbing, is_shipped

# One of the two numbers that no kind of tool has a claim to.
_TOOL = 4
_EVENTS = sys.monitoring.events
# The first two keep the books of locks and threads, and must not be left half way. The others run
# while a value from the host is made, where an exception would be lost or would crash the cell.
_DELICATE = tuple(f"{LIB}/{name}.py" for name in ("threading", "_weakrefset", "weakref", "enum"))

_tick: Callable[[], bool] | None = None
_everywhere = False
_resting = False


def _on_event(code: CodeType, *_offsets: int) -> object:
    global _resting
    file = code.co_filename
    if is_shipped(file) and (not _everywhere or is_plumbing(file) or file in _DELICATE):
        return sys.monitoring.DISABLE
    is_dataclass_constructor = file == "<string>" and code.co_name == "__init__"
    if is_dataclass_constructor or pausing.is_step_code(code):
        return sys.monitoring.DISABLE
    if _tick and _tick():
        return None
    _resting = True
    return sys.monitoring.DISABLE


def start(tick: Callable[[], bool], *, everywhere: bool) -> None:
    """Call `tick` in the skill's loops, or in all loops and calls.

    Where it answers `False`, it is not called again before `resume`.
    """
    global _tick, _everywhere
    if _tick and everywhere == _everywhere:
        resume()
        return
    if not sys.monitoring.get_tool(_TOOL):
        sys.monitoring.use_tool_id(_TOOL, "skillcell")
        for event in (_EVENTS.JUMP, _EVENTS.PY_START):
            sys.monitoring.register_callback(_TOOL, event, _on_event)
    _tick, _everywhere = tick, everywhere
    sys.monitoring.set_events(_TOOL, _EVENTS.JUMP | (_EVENTS.PY_START if everywhere else 0))
    sys.monitoring.restart_events()


def resume() -> None:
    global _resting
    if _resting:
        _resting = False
        sys.monitoring.restart_events()


def stop() -> None:
    global _tick
    if _tick:
        _tick = None
        sys.monitoring.set_events(_TOOL, 0)
