"""The standard streams, made ahead and buffered as `python3` buffers them."""

import io
import os
import sys

from _skillcell.patch import assign


def _stream(descriptor: int, name: str, mode: str, errors: str) -> io.TextIOWrapper:
    raw = io.FileIO(descriptor, mode, closefd=False)
    raw.name = name
    buffer = io.BufferedReader(raw) if mode == "r" else io.BufferedWriter(raw, 8192)
    stream = io.TextIOWrapper(buffer, "utf-8", errors, "\n", line_buffering=descriptor == 2)
    assign(stream, mode=mode)
    return stream


stdin = _stream(0, "<stdin>", "r", "surrogateescape")
stdout = _stream(1, "<stdout>", "w", "surrogateescape")
stderr = _stream(2, "<stderr>", "w", "backslashreplace")


def connect() -> None:
    if os.isatty(1) or "PYTHONUNBUFFERED" in os.environ:
        stdout.reconfigure(line_buffering=True)
    if "PYTHONIOENCODING" in os.environ:
        encoding, _, errors = os.environ["PYTHONIOENCODING"].partition(":")
        for stream in (stdin, stdout):
            stream.reconfigure(encoding=encoding or None, errors=errors or None)
        stderr.reconfigure(encoding=encoding or None, errors=stderr.errors)


def flush() -> bool:
    """Send on what the script has printed, and say whether that worked."""
    worked = True
    for stream in (sys.stdout, stdout, sys.stderr, stderr):
        try:
            stream.flush()
        except OSError:
            worked = False
        except Exception:
            # Closed, detached, or replaced by something that is no stream.
            continue
    return worked


def install() -> None:
    assign(sys, stdin=stdin, stdout=stdout, stderr=stderr)
    assign(sys, __stdin__=stdin, __stdout__=stdout, __stderr__=stderr)
