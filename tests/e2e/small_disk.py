"""A real file system of 1 MiB, in a mount namespace of its own, which needs no privilege."""

import errno
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from mmap import PAGESIZE
from pathlib import Path

from conftest import BINARY, Cell, Ran
from mcp_clients import PATIENCE, running


@dataclass
class SmallDisk:
    cell: Cell
    # Where a command from `command` or `run` finds it.
    path: Path
    # The process that keeps the namespace.
    holder: int

    @property
    def view(self) -> Path:
        """Where the test finds it."""
        return Path(f"/proc/{self.holder}/root{self.path}")

    def command(self, *args: object) -> list[str]:
        enter = ["nsenter", f"--target={self.holder}", "--user", "--mount", "--preserve-credentials"]
        return [*enter, "env", f"--chdir={self.cell.project}", str(BINARY), *map(str, args)]

    def run(self, *args: object, code: int = 0) -> Ran:
        done = subprocess.run(
            self.command(*args), input="", capture_output=True, text=True, env=self.cell.env, timeout=5 * PATIENCE
        )
        assert "panicked" not in done.stderr
        assert done.returncode == code, done
        return Ran(done.returncode, done.stdout, done.stderr)

    def files(self) -> dict[str, bytes]:
        found = (path for path in self.view.rglob("*") if path.is_file() and path.name != "filler")
        return {str(path.relative_to(self.view)): path.read_bytes() for path in found}

    def fill(self, free_pages: int = 0) -> None:
        """A file takes whole pages, so one that exists can still grow to the end of its last."""
        with (self.view / "filler").open("wb", buffering=0) as file:
            try:
                for _ in range(1000):
                    file.write(bytes(PAGESIZE))
                raise AssertionError("the disk is not the small one")
            except OSError as error:
                assert error.errno == errno.ENOSPC
            file.truncate(file.tell() - free_pages * PAGESIZE)

    @contextmanager
    def full(self, free_pages: int = 0) -> Iterator[None]:
        self.fill(free_pages)
        yield
        (self.view / "filler").unlink()


@contextmanager
def small_disk(cell: Cell, path: Path | None = None) -> Iterator[SmallDisk]:
    path = path or cell.project.with_name("disk")
    path.mkdir(mode=0o700, exist_ok=True)
    hold = 'mount -t tmpfs -o size=1m,mode=700 tmpfs "$0" && echo mounted && exec cat'
    unshare = ("unshare", "--user", "--map-root-user", "--mount")
    with running(cell, *unshare, "sh", "-c", hold, path, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout and holder.stdout.readline(), "these tests need user namespaces"
        yield SmallDisk(cell, path, holder.pid)
