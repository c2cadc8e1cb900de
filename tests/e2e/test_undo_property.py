"""Whatever a script does to a tree, and wherever it stops, `undo` gives the tree back.

SKILLCELL_SEEDS=100:400 runs those seeds in place of the first few. A failure shows the script.
"""

import os
import signal
from pathlib import Path
from random import Random

import pytest
from changes_support import kinds, signalled, tree
from conftest import Cell
from python_skill import demo, script

SEEDS = range(*map(int, os.environ.get("SKILLCELL_SEEDS", "0:25").split(":")))
STOPS = ["end", "exception", "limit", "SIGTERM", "SIGKILL"]
# Few names, so that one act often takes a name that another has given up.
NAMES = "abcdef"
# The owner keeps access, so that no act fails.
FILE_MODES = [0o600, 0o640, 0o644, 0o755]
FOLDER_MODES = [0o700, 0o750, 0o755]
# The last is more than the journal copies at once.
SIZES = [0, 1, 10, 300, 5000, 70_000, 1_200_000]

PREAMBLE = """
import os, random, time

def noise(size, seed):
    return random.Random(seed).randbytes(size)

held = []
open("data/begun", "w").close()
"""


class Author:
    """Writes acts that will succeed, by following which paths exist."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.files: list[str] = []
        self.folders = ["data"]
        self.held = 0

    def plant(self, project: Path) -> None:
        (project / "data").mkdir()
        for _ in range(self.random.randint(2, 5)):
            self.folders.append(self.free_path())
            folder = project / self.folders[-1]
            folder.mkdir()
            folder.chmod(self.random.choice(FOLDER_MODES))
        for _ in range(self.random.randint(3, 9)):
            file = project / self.new_file()
            file.write_bytes(self.random.randbytes(self.size()))
            file.chmod(self.random.choice(FILE_MODES))

    def act(self) -> str:
        acts = [self.write, self.make_folder, self.chmod_folder, self.leave_open]
        if self.files:
            acts += [self.append, self.overwrite, self.truncate, self.rename, self.remove, self.chmod]
        if self.folders[1:]:
            acts += [self.rename_folder]
        if self.empty_folders():
            acts += [self.remove_folder]
        if self.held:
            acts += [self.write_held, self.write_held, self.close_held]
        return self.random.choice(acts)()

    def write(self) -> str:
        return f"with open({self.old_or_new_file()!r}, 'wb') as file: file.write({self.noise()})"

    def append(self) -> str:
        return f"with open({self.old_file()!r}, 'ab') as file: file.write({self.noise()})"

    def overwrite(self) -> str:
        return f"with open({self.old_file()!r}, 'r+b') as file: file.seek({self.size()}); file.write({self.noise()})"

    def truncate(self) -> str:
        return f"os.truncate({self.old_file()!r}, {self.size()})"

    def rename(self) -> str:
        source, target = self.old_file(), self.old_or_new_file()
        if source != target:
            self.files.remove(source)
        return f"os.replace({source!r}, {target!r})"

    def remove(self) -> str:
        path = self.old_file()
        self.files.remove(path)
        return f"os.remove({path!r})"

    def chmod(self) -> str:
        return f"os.chmod({self.old_file()!r}, {self.random.choice(FILE_MODES):#o})"

    def make_folder(self) -> str:
        self.folders.append(self.free_path())
        return f"os.mkdir({self.folders[-1]!r})"

    def remove_folder(self) -> str:
        path = self.random.choice(self.empty_folders())
        self.folders.remove(path)
        return f"os.rmdir({path!r})"

    def chmod_folder(self) -> str:
        if not self.folders[1:]:
            return self.make_folder()
        return f"os.chmod({self.random.choice(self.folders[1:])!r}, {self.random.choice(FOLDER_MODES):#o})"

    def rename_folder(self) -> str:
        source, target = self.random.choice(self.folders[1:]), self.free_path()
        while is_within(target, source):
            target = self.free_path()

        def moved(path: str) -> str:
            return target + path.removeprefix(source) if is_within(path, source) else path

        self.files = [moved(path) for path in self.files]
        self.folders = [moved(path) for path in self.folders]
        return f"os.rename({source!r}, {target!r})"

    def leave_open(self) -> str:
        self.held += 1
        mode = self.random.choice(["wb", "ab", "r+b"] if self.files else ["wb"])
        path = self.old_file() if mode == "r+b" else self.old_or_new_file()
        return f"held.append(open({path!r}, {mode!r}, buffering=0)); held[-1].write({self.noise()})"

    def write_held(self) -> str:
        file = f"held[{self.random.randrange(self.held)}]"
        return f"{file}.seek({self.size()}); {file}.write({self.noise()})"

    def close_held(self) -> str:
        self.held -= 1
        return f"held.pop({self.random.randint(0, self.held)}).close()"

    def old_file(self) -> str:
        return self.random.choice(self.files)

    def new_file(self) -> str:
        self.files.append(self.free_path())
        return self.files[-1]

    def old_or_new_file(self) -> str:
        return self.old_file() if self.files and self.random.random() < 0.6 else self.new_file()

    def free_path(self) -> str:
        path = f"{self.random.choice(self.folders)}/{self.random.choice(NAMES)}"
        while path in self.files or path in self.folders:
            path += self.random.choice(NAMES)
        return path

    def empty_folders(self) -> list[str]:
        parents = {os.path.dirname(path) for path in self.files + self.folders}
        return [folder for folder in self.folders[1:] if folder not in parents]

    def size(self) -> int:
        return self.random.choice(SIZES)

    def noise(self) -> str:
        return f"noise({self.size()}, {self.random.randrange(1000)})"


def is_within(path: str, top: str) -> bool:
    return Path(path).is_relative_to(top)


def run(cell: Cell, acts: list[str], stop: str, point: int) -> None:
    """A signal is sent at the point and races with the acts after it. The other stops come exactly there."""
    done, rest = acts[:point], acts[point:]
    endings = {
        "end": [],
        "exception": ["raise RuntimeError('stopped')"],
        "limit": ["for number in range(1000): open(f'/scratch/{number}', 'w').close()"],
    }
    racing = ["print('ready', flush=True)", *rest, "time.sleep(600)"]
    source = "\n".join([PREAMBLE, *done, *endings.get(stop, racing)])
    print(source)
    if stop == "end":
        script(cell, source, "--write", "data")
    elif stop == "exception":
        assert "RuntimeError: stopped" in script(cell, source, "--write", "data", code=1).stderr
    elif stop == "limit":
        demo(cell, {"skillcell.yaml": "limits: { files: 100 }"})
        assert script(cell, source, "--write", "data", "--json", code=125).json["error"]["kind"] == "limit"
    else:
        ran = signalled(cell, source, signal.Signals[stop])
        assert ran.code == {"SIGTERM": 143, "SIGKILL": -9}[stop], ran


@pytest.mark.parametrize("seed", SEEDS)
def test_undo_gives_the_tree_back(python_cell: Cell, seed: int) -> None:
    random, data = Random(seed), python_cell.project / "data"
    author = Author(random)
    author.plant(python_cell.project)
    before = tree(data)
    acts = [author.act() for _ in range(60)]

    run(python_cell, acts, STOPS[seed % len(STOPS)], point=random.randint(5, 50))

    after = tree(data)
    assert "begun" in after
    listed = kinds(python_cell, python_cell.run("changes", "--json").json["changes"])
    for path in before.keys() | after.keys():
        if before.get(path) != after.get(path):
            # A folder that has moved stands for all that is in it.
            assert any(is_within(f"data/{path}", top) for top in listed), f"{path} is not listed"

    assert not python_cell.run("undo", "--json").json["left"]
    assert tree(data) == before
