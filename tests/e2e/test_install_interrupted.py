"""A kill, a full disk or a second install leaves the old state or the new one."""

import json
import resource
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import BINARY, Cell
from install_support import body, pins, store_is_tidy, with_home

NAMES = ("one", "two", "three")


def version(cell: Cell, label: str, size: int = 10) -> Path:
    """A source whose three skills all say `label`. The last to be written has a file of `size` bytes."""
    for name in NAMES:
        cell.skill(f"{label}/{name}", body=label)
        for number in range(20):
            cell.write(f"{label}/{name}/files/{number}", f"{label} {number}")
    cell.write(f"{label}/two/large", bytes(size))
    return cell.project / label


def state(cell: Cell) -> str:
    """The one version that all the skills are at, once they have been found whole."""
    assert cell.run("verify", "--lock", cell.home / "skillcell.lock").stdout == "ok one\nok three\nok two\n"
    [source] = {pin["source"] for pin in pins(cell).values()}
    assert body(cell, "two") == Path(source).name
    return Path(source).name


def start(cell: Cell, *args: object, prepare: Callable[[], None] | None = None) -> subprocess.Popen[bytes]:
    command = [str(BINARY), *map(str, args), "--yes"]
    return subprocess.Popen(
        command, cwd=cell.project, env=cell.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, preexec_fn=prepare
    )


def test_a_kill_at_many_moments(cell: Cell) -> None:
    sources = {label: version(cell, label) for label in ("old", "new")}
    cell.run("install", sources["old"], "--yes")
    watched = [cell.home, cell.home / "store/bundles"]

    def look() -> list[set[Path]]:
        return [set(folder.iterdir()) for folder in watched]

    # Each kill comes after one more visible change than the last, so the moments cover the writing on any machine.
    now, killed = "old", 0
    for changes in [*range(12)] * 2:
        wanted = "new" if now == "old" else "old"
        seen, child = look(), start(cell, "install", sources[wanted])
        while changes and child.poll() is None:
            before, seen = seen, look()
            changes -= before != seen
            time.sleep(0.0002)
        child.kill()
        child.communicate()
        killed += child.returncode == -signal.SIGKILL
        now = state(cell)
        assert child.returncode == -signal.SIGKILL or (child.returncode, now) == (0, wanted)
    assert killed >= 2

    cell.run("install", sources["new"], "--yes")
    assert (state(cell), store_is_tidy(cell)) == ("new", True)


def room_for(size: int) -> Callable[[], None]:
    """Writing a larger file then fails, as it does on a full disk."""

    def limit() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


@pytest.mark.parametrize(
    ("size", "room", "file"), [(10, 0, "store/claims"), (100_000, 50_000, "/two"), (10, 1000, "skillcell.lock")]
)
def test_a_full_disk(cell: Cell, size: int, room: int, file: str) -> None:
    cell.run("install", version(cell, "old"), "--yes")
    files = set(cell.home.rglob("*"))
    child = start(cell, "install", version(cell, "new", size), prepare=room_for(room))
    message = child.communicate()[1].decode()
    assert child.returncode == 1
    assert file in message
    assert "File too large" in message
    assert set(cell.home.rglob("*")) == files
    assert state(cell) == "old"


def test_a_full_disk_under_the_project_s_lock_file_leaves_the_store_as_it_was(cell: Cell) -> None:
    with_home(cell, "colleague").run("install", version(cell, "old"), "--yes", "--lock", "skillcell.lock")
    before = (cell.project / "skillcell.lock").read_bytes()
    child = start(cell, "install", cell.skill("small"), "--lock", "skillcell.lock", prepare=room_for(1000))
    assert b"File too large" in child.communicate()[1]
    assert ((cell.project / "skillcell.lock").read_bytes(), pins(cell)) == (before, {})


def finish(children: list[subprocess.Popen[bytes]]) -> None:
    assert [(child.communicate()[1], child.returncode) for child in children] == [(b"", 0)] * len(children)


def test_installs_of_the_same_skills_at_once_leave_one_version(cell: Cell) -> None:
    for attempt in range(4):
        labels = [f"{side}{attempt}" for side in ("left", "right")]
        sources = [version(cell, label) for label in labels]
        finish([start(cell, "install", source, "--lock", "skillcell.lock") for source in sources])
        assert state(cell) in labels
        assert store_is_tidy(cell)
        # The project's lock file has the same winner.
        cell.run("verify")


def test_installs_of_different_skills_at_once_lose_none(cell: Cell) -> None:
    names = [f"skill-{number}" for number in range(6)]
    sources = [cell.skill(name) for name in names]
    finish([start(cell, "install", source, "--lock", "skillcell.lock") for source in sources])
    assert list(pins(cell)) == list(json.loads((cell.project / "skillcell.lock").read_text())["skills"]) == names
    assert cell.run("verify").stdout == "".join(f"ok {name}\n" for name in names)


def test_installs_from_different_homes_at_once_lose_none_from_a_project_s_lock_file(cell: Cell) -> None:
    names = [f"skill-{number}" for number in range(8)]
    sources = {name: cell.skill(name) for name in names}
    finish([start(with_home(cell, name), "install", sources[name], "--lock", "skillcell.lock") for name in names])
    assert list(json.loads((cell.project / "skillcell.lock").read_text())["skills"]) == names
