"""What `python3` does between a script's last line and its exit, without freeing anything."""

import atexit
import contextlib
import gc
import io
import sys
import traceback
import weakref

from _skillcell import pausing, scheduler, streams, threads
from _skillcell.layout import is_shipped

_INTERRUPTED = 130
_FLUSH_FAILED = 120

_BUFFERS = (io.BufferedWriter, io.BufferedRandom)
_COMMON = frozenset({dict, list, tuple, set, type, type(lambda: None)})

# An object that was finalised by hand must not be freed, and so finalised again.
_finalised: list[object] = []


def _report(error: BaseException) -> int:
    if isinstance(error, SystemExit):
        if error.code is None or isinstance(error.code, int):
            return (error.code or 0) & 0xFF
        streams.flush()
        with contextlib.suppress(Exception):
            print(error.code, file=sys.stderr)
        return 1
    streams.flush()
    try:
        sys.excepthook(type(error), error, error.__traceback__)
    except SystemExit as instead:
        return _report(instead)
    except BaseException as failure:
        for shown in (failure, error):
            sys.__excepthook__(type(shown), shown, shown.__traceback__)
    return _INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1


def _layer(value: object) -> int:
    """Outermost first, since each writes into the next."""
    if not isinstance(value, io.IOBase):
        code = getattr(type(value).__del__, "__code__", None)  # type: ignore[attr-defined]
        return -1 if code and not is_shipped(code.co_filename) else 0
    if isinstance(value, io.TextIOWrapper):
        return 1
    return 3 if isinstance(value, (*_BUFFERS, io.RawIOBase)) else 2


def _finalise() -> None:
    """Flush files and close archives that were left open.

    The snapshot's objects are frozen, so this sees only what the script made.
    """
    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) - _COMMON if hasattr(kind, "__del__")}
    if not kinds:
        return
    # A daemon thread stays where it is, and its `finally` blocks never run.
    _finalised.extend(
        each for each in objects if type(each) in kinds and not pausing.is_steps(each)
    )
    # The script's own go oldest first, as in `python3`. Of the rest, a newer may wrap an older.
    own = [value for value in _finalised if _layer(value) < 0]
    rest = [value for value in reversed(_finalised) if _layer(value) >= 0]
    for value in own + sorted(rest, key=_layer):
        try:
            if not isinstance(value, io.IOBase) or (_layer(value) == 2 and value.writable()):
                value.__del__()  # type: ignore[attr-defined]
            elif not value.closed:
                # Closing could take a standard stream with it, and the host closes the rest.
                value.flush()
        except BaseException as error:
            if isinstance(error, OSError) or _layer(value) < 0:
                _report_ignored(f"while finalizing {object.__repr__(value)}", error)


def _report_ignored(where: str, error: BaseException) -> None:
    with contextlib.suppress(Exception):
        print(f"Exception ignored {where}:", file=sys.stderr)
        traceback.print_exception(error)


def finish(ending: BaseException | None) -> int:
    code = 0 if ending is None else _report(ending)
    try:
        threads.finish()
        # An alarm that is overdue would have rung by now.
        scheduler.give_way_if_due()
    except BaseException as error:
        _report_ignored("on threading shutdown", error)
    _keep_handles()
    atexit._run_exitfuncs()
    scheduler.freeze()
    _finalise()
    if not streams.flush():
        code = code or _FLUSH_FAILED
    return code


def _keep_handles() -> None:
    """Else `weakref` drops the host's handles at exit, before their files are closed."""
    for finalizer, about in vars(weakref.finalize)["_registry"].items():
        if type(about.weakref()).__module__.startswith("wit_world."):
            finalizer.atexit = False
