"""Tests of the built command from outside, with clients and servers that are not ours."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
# scripts/test sets these three.
BINARY = Path(os.environ["SKILLCELL_BIN"])
PREPARED_HOME = Path(os.environ["SKILLCELL_PREPARED_HOME"])
NODE_MODULES = Path(os.environ["SKILLCELL_NODE_MODULES"])

# They need namespaces, FUSE, /proc or GNU's programs. So does a test with `native` in its name or the mark `linux`.
LINUX_FILES = (
    "test_agents_",
    "test_gateway_cells",
    "test_full_disk",
    "test_host_budgets",
    "test_packages",
    "test_shell_differential",
)


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        needs_linux = (
            item.path.name.startswith(LINUX_FILES) or "native" in item.nodeid or item.get_closest_marker("linux")
        )
        if needs_linux and sys.platform != "linux":
            item.add_marker(pytest.mark.skip(reason="it needs Linux"))


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self) -> Any:
        return json.loads(self.stdout)

    @property
    def complaints(self) -> str:
        """Standard error, without the list of changed files and the hint on undoing them."""
        lines = self.stderr.splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith(("changed: ", "hint: `skillcell changes ")))


@dataclass
class Cell:
    """A user with a home, a skillcell home and a project of their own, all empty."""

    project: Path
    home: Path
    user: Path
    env: dict[str, str]

    def run(self, *args: object, stdin: str = "", code: int | None = 0, cwd: Path | None = None) -> Ran:
        """Run the command and, unless `code` is None, require that exit code."""
        command = [str(BINARY), *map(str, args)]
        done = subprocess.run(
            command, input=stdin.encode(), capture_output=True, cwd=cwd or self.project, env=self.env, timeout=600
        )
        ran = Ran(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace"))
        assert "panicked at runtime" not in ran.stderr
        assert code is None or ran.code == code, f"{command}\n{ran}"
        return ran

    def write(self, path: str | Path, content: str | bytes) -> Path:
        """Write a file, by default in the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def skill(self, folder: str | Path, frontmatter: str = "", body: str = "Do it.") -> Path:
        name = Path(folder).name
        text = f"---\nname: {name}\ndescription: The {name} skill.\n{frontmatter}---\n{body}\n"
        return self.write(Path(folder, "SKILL.md"), text).parent


@pytest.fixture
def cell(tmp_path: Path) -> Cell:
    project, home, user = (tmp_path.resolve() / name for name in ("project", "home", "user"))
    for folder in (project / ".git", home / "cache/compiled", user):
        folder.mkdir(parents=True, mode=0o700)
    # These would lead `connect --apply` to the real user's settings.
    elsewhere = ("XDG_CONFIG_HOME", "CODEX_HOME", "GEMINI_CLI_HOME")
    env = {name: value for name, value in os.environ.items() if name not in elsewhere}
    # The machine's proxy is no server of these tests.
    env = {name: value for name, value in env.items() if not name.lower().endswith("_proxy")}
    return Cell(project, home, user, {**env, "SKILLCELL_HOME": str(home), "HOME": str(user)})


@pytest.fixture
def python_cell(cell: Cell) -> Cell:
    """As `cell`, after `skillcell setup python`."""
    (cell.home / "store").mkdir()
    (cell.home / "store/python").symlink_to(PREPARED_HOME / "store/python")
    (cell.home / "cache/compiled").rmdir()
    (cell.home / "cache").rmdir()
    (cell.home / "cache").symlink_to(PREPARED_HOME / "cache")
    return cell
