"""Running command lines in a native cell, as a skill named `demo`."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from conftest import Cell, Ran
from shell_skill import line


def native(cell: Cell, command: str, *flags: object, stdin: str = "", code: int | None = 0) -> Ran:
    return line(cell, command, "--native", *flags, stdin=stdin, code=code)


def report(cell: Cell, command: str, *flags: object, code: int | None = 0) -> Any:
    return native(cell, command, "--json", *flags, code=code).json


def only_programs(cell: Cell, *names: str) -> Path:
    """Leave just these on PATH. A cell has the system's own too."""
    folder = cell.home.parent / "programs"
    folder.mkdir()
    for name in names:
        (folder / name).symlink_to(shutil.which(name) or f"{name} is not on PATH")
    cell.env["PATH"] = str(folder)
    return folder


def executable(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def git(cell: Cell, *words: str) -> str:
    """The user's own, outside any cell."""
    done = subprocess.run(["git", *words], cwd=cell.project, env=cell.env, capture_output=True, text=True, check=True)
    return done.stdout


def processes_with(marker: str) -> list[str]:
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            words = file.read_bytes().decode(errors="replace").split("\0")
        except OSError:
            continue
        if marker in words:
            found.append(" ".join(words))
    return found
