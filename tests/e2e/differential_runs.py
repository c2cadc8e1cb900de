"""Runs one program in a cell and in native CPython, from the same tree at the same path."""

import hashlib
import os
import resource
import shutil
import signal
import stat
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from conftest import BINARY, Cell
from differential_programs import Program
from python_skill import demo

STDIN = b"first\nsecond\r\n\xc3\xa9\n" * 5


@dataclass
class Outcome:
    code: int
    stdout: list[str]
    tree: dict[str, str]
    stderr: str = field(compare=False)


def plant(root: Path) -> None:
    shutil.rmtree(root, ignore_errors=True)
    (root / "d/e").mkdir(parents=True)
    for name, mode in {"a": 0o644, "b": 0o664, "d/x": 0o644, "run.sh": 0o755, "private": 0o600}.items():
        (root / name).write_text(f"this is {name}\nand more\n")
        (root / name).chmod(mode)


def describe(path: Path) -> str:
    mode = stat.filemode(path.lstat().st_mode)
    # A database holds the version of the SQLite that wrote it. Its rows are in the output.
    if path.is_dir() or ".db" in path.name:
        return mode
    content = path.read_bytes()
    return f"{mode} {len(content)} {content[:20]!r} {hashlib.sha256(content).hexdigest()[:8]}"


def run(command: list[object], program: Program, root: Path, env: dict[str, str]) -> Outcome:
    def limit_files() -> None:
        if program.largest_file:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (program.largest_file, program.largest_file))

    plant(root)
    done = subprocess.run(
        list(map(str, command)),
        input=STDIN,
        capture_output=True,
        cwd=root,
        env=env | {"TZ": program.zone},
        umask=program.umask,
        preexec_fn=limit_files,
        timeout=60,
    )
    tree = {str(path.relative_to(root)): describe(path) for path in sorted(root.rglob("*"))}
    stdout, stderr = (data.decode(errors="backslashreplace") for data in (done.stdout, done.stderr))
    return Outcome(done.returncode, stdout.split("\n"), tree, stderr)


def run_both(cell: Cell, python: str, program: Program) -> tuple[Outcome, Outcome]:
    """The outcome in native CPython, and that in a cell."""
    skill, root = demo(cell, {"main.py": program.source}), cell.project / "work"
    if program.largest_file:
        # The limit is on all of skillcell's files, and so on its copies of what a run changes.
        cell.write(cell.home / "policy.yaml", "changes: { keep: false }")
    native = run([python, "-I", skill / "main.py"], program, root, {"PATH": os.defpath, "LANG": "C.UTF-8"})
    return native, run([BINARY, "exec", skill, "main.py", "--write", cell.project], program, root, cell.env)
