"""Looking at a tree of files, and stopping a script that is changing it."""

import stat
import subprocess
from pathlib import Path
from typing import Any, NamedTuple

from conftest import BINARY, Cell, Ran
from mcp_clients import PATIENCE, running
from python_skill import demo


class Entry(NamedTuple):
    mode: str
    """As `ls -l` shows it, so with the entry's type."""
    content: bytes | Path | None


def tree(top: Path) -> dict[str, Entry]:
    entries = {}
    for path in top.rglob("*"):
        content: bytes | Path | None = None
        if path.is_symlink():
            content = path.readlink()
        elif path.is_file():
            content = path.read_bytes()
        entries[str(path.relative_to(top))] = Entry(stat.filemode(path.lstat().st_mode), content)
    return entries


def kinds(cell: Cell, changes: list[dict[str, Any]]) -> dict[str, str]:
    """Each change's kind, by its path in the project."""
    return {str(Path(change["path"]).relative_to(cell.project)): change["kind"] for change in changes}


def signalled(cell: Cell, source: str, signal: int, after: str = "ready") -> Ran:
    """Run a script that may write `data`, and send skillcell a signal once the script has printed a line."""
    folder = demo(cell, {"scripts/main.py": source})
    command = [BINARY, "exec", folder, "scripts/main.py", "--write", "data", "--timeout", "10m"]
    with running(cell, *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout and process.stderr
        assert f"{after}\n".encode() in process.stdout, process.stderr.read()
        process.send_signal(signal)
        stdout, stderr = process.communicate(timeout=PATIENCE)
    return Ran(process.returncode, stdout.decode(), stderr.decode())
