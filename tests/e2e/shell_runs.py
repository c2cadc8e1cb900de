"""Runs one script in a cell and in real bash under bubblewrap, from the same tree at the same path."""

import atexit
import os
import re
import shutil
import stat
import subprocess
import tempfile
from dataclasses import dataclass, field
from enum import Enum
from functools import cache
from pathlib import Path

from agent_sandbox import SYSTEM, program
from conftest import BINARY, PREPARED_HOME, REPOSITORY, Cell

# scripts/tools puts them there.
GNU = BINARY.parent / "gnu"
REAL_PATH = f"{GNU}/bin:{os.environ['PATH']}"
TABLE = (REPOSITORY / "runtime/terms/programs.rs").read_text()
PROGRAMS = " ".join(re.findall(r'const (?:BASH|TOOLS|PYTHON): &str = "\\?([^"]*)"', TABLE)).replace("\\", "").split()
STDIN = b"first line\nsecond\tline\n\xc3\xa9 third\n"
MODIFIED = 1_700_000_000
SECONDS = 10
FILES: dict[str, bytes] = {
    "words.txt": b"banana\nApple pie\ncherry  tart \n\napple\nbanana\n\xc3\xa9clair\n10 figs\n9 dates\nlast",
    "data.csv": b'name,age,city\nann,31,Oslo\nbob,4,"Rome, IT"\ncy,100,Lima\nann,-2.5,oslo\n',
    "data.json": b'{"name":"x","items":[{"id":2,"tags":["a","b"],"n":1.5},{"id":1,"tags":[],"n":null}],"ok":true}\n',
    "log.txt": b"2024-01-02 INFO start id=7\n2024-01-02 ERROR disk full id=8\n2024-01-03 WARN a.b [x]\tid=9\r\n",
    "bytes.bin": bytes(range(256)),
    "latin.txt": b"caf\xe9\nna\xefve x\n",
    "empty": b"",
    ".hidden": b"secret\n",
    "a b.txt": b"spaced\n",
    "src/main.py": b"# TODO one\nimport os\n\ndef main():\n    return 1  # TODO two\n",
    "src/lib/util.js": b"export const x = 1; // FIXME\n",
    "run.sh": b'#!/bin/sh\necho "ran $# $1"\nexit "${2:-0}"\n',
}


@dataclass
class Outcome:
    code: int
    stdout: bytes
    tree: dict[str, tuple[str, bytes]]
    stderr: str = field(compare=False)
    hints: str = field(compare=False)


class Verdict(Enum):
    SAME = "the same"
    LOUD = "failed and said so"
    SILENT = "differed silently"


def verdict(real: Outcome, ours: Outcome) -> Verdict:
    """Two runs that both fail count as the same if they print and leave the same, whatever their codes."""
    both_fail = real.code != 0 and ours.code != 0 and bool(real.stderr) and bool(ours.stderr)
    if (real.stdout, real.tree) == (ours.stdout, ours.tree) and (real.code == ours.code or both_fail):
        return Verdict.SAME
    says_more = len(ours.stderr.splitlines()) > len(real.stderr.splitlines())
    return Verdict.LOUD if says_more or (ours.stderr and ours.code not in (0, real.code)) else Verdict.SILENT


def plant(root: Path) -> None:
    if root.exists():
        subprocess.run(["chmod", "-R", "u+rwx", root], check=True)
        shutil.rmtree(root)
    for name, content in FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
        (root / name).chmod(0o755 if name.endswith(".sh") else 0o644)
    for path in root.rglob("*"):
        os.utime(path, (MODIFIED, MODIFIED))


def run(command: list[object], root: Path, env: dict[str, str]) -> Outcome:
    plant(root)
    words = list(map(str, command))
    done = subprocess.run(words, input=STDIN, capture_output=True, cwd=root, env=env, umask=0o022, timeout=3 * SECONDS)
    tree = {}
    for path in root.rglob("*"):
        mode = path.lstat().st_mode
        tree[str(path.relative_to(root))] = (stat.filemode(mode), path.read_bytes() if stat.S_ISREG(mode) else b"")
    lines = done.stderr.decode(errors="replace").splitlines(keepends=True)
    said = "".join(line for line in lines if not line.startswith(("changed: ", "hint: ")))
    hints = "".join(line for line in lines if line.startswith("hint: "))
    return Outcome(done.returncode, done.stdout, tree, said, hints)


@cache
def real_programs() -> Path:
    """A folder with the real program for each that a cell has, and no others."""
    folder = Path(tempfile.mkdtemp(prefix="programs-"))
    atexit.register(shutil.rmtree, folder)
    for name in set(PROGRAMS) - {"uv", "xxd"}:
        real = shutil.which("python3.14" if name.startswith("python") else name, path=REAL_PATH)
        assert real, f"{name} is not installed: source scripts/tools"
        (folder / name).symlink_to(real)
    return folder


@cache
def built_in_packages() -> Path:
    return next(PREPARED_HOME.glob("store/python/*/lib/**/openpyxl")).parent


def in_real_bash(cell: Cell, skill: Path, script: str, zone: str) -> Outcome:
    root, python = cell.project / "work", program("python3.14")
    sandbox: list[object] = [program("timeout"), "-s", "KILL", SECONDS, program("bwrap"), "--unshare-all"]
    sandbox += ["--uid", 1000, "--gid", 1000, "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
    sandbox += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/scratch"]
    for path in (*SYSTEM, GNU, python.parent.parent):
        sandbox += ["--ro-bind-try", path, path]
    sandbox += ["--ro-bind", real_programs(), "/programs", "--ro-bind", built_in_packages(), "/packages"]
    sandbox += ["--ro-bind", skill, "/skill", "--bind", root, root, "--remount-ro", "/", "--chdir", root]
    env = {"PATH": "/programs", "HOME": str(cell.user), "LANG": "C.UTF-8", "TMPDIR": "/scratch", "TZ": zone}
    # Else pip tries for a long time to reach a network.
    env["PIP_NO_INDEX"] = "1"
    env |= {"PYTHONPATH": "/packages", "PYTHONDONTWRITEBYTECODE": "1"}
    return run([*sandbox, GNU / "bin/bash", "-c", "--", script, "bash"], root, env)


def run_both(cell: Cell, skill: Path, script: str, zone: str = "UTC") -> tuple[Outcome, Outcome]:
    """The outcome in real bash, and that in a cell."""
    root = cell.project / "work"
    command = [BINARY, "exec", skill, "--write", root, "--timeout", f"{SECONDS}s", f"--command={script}"]
    return in_real_bash(cell, skill, script, zone), run(command, root, cell.env | {"TZ": zone})
