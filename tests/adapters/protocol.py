"""What the adapters share. The protocol is in tests/conformance/README.md."""

import json
import os
import re
import select
import signal
import string
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

Reply = dict[str, Any]

ETC = ["alternatives", "hosts", "ld.so.cache", "nsswitch.conf", "os-release", "passwd"]
EXAMPLES = [".example", ".sample", ".template", ".dist"]
OBEYED_BY_GIT = ["config", "hooks", "info", "commondir", "objects/info", "modules", "rebase-merge", "rebase-apply"]
SECONDS_TO_START = 3


@dataclass
class Host:
    name: str
    port: int


@dataclass
class Request:
    command: list[str]
    stdin: str
    env: dict[str, str]
    net: list[Host]
    seconds: float
    read: list[Path]
    write: list[Path]
    deny: list[Path]
    read_only: list[Path]
    sealed_globs: list[str]


def host_of(grant: str) -> Host:
    """Neither peer is given a grant's methods or path."""
    address = grant.split()[-1]
    url = urlsplit(address if "://" in address else f"https://{address}")
    return Host(url.hostname or "", url.port or (80 if url.scheme == "http" else 443))


def all_but(names: list[str], folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name not in names and not path.is_symlink()]


def reserved(heading: str) -> list[str]:
    page = (Path(__file__).parents[2] / "docs/reserved.md").read_text()
    section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
    names = [name for row in re.findall(r"^\|.*", section, re.MULTILINE) for name in re.findall(r"`(.+?)`", row)]
    return [name for name in names if name not in EXAMPLES]


def unopened(names: list[str], folder: Path, grants: list[Path]) -> list[str]:
    """A peer's denial has no exceptions, so a name is left out if a grant below the folder names it."""
    named = [f"/{grant.relative_to(folder)}/".lower() for grant in grants if folder in grant.parents]
    return [name for name in names if not any(fnmatch(path, f"*/{name.lower()}/*") for path in named)]


def globs(name: str) -> list[str]:
    """Neither peer can ignore letter case or negate a glob, but both have bracket expressions."""
    any_case = re.sub("[a-zA-Z]", lambda letter: f"[{letter[0].lower()}{letter[0].upper()}]", name)
    if name != ".env.*":
        return [any_case]
    before: dict[str, str] = {}
    for end in EXAMPLES:
        for at, letter in enumerate(end):
            before[end[at + 1 :]] = before.get(end[at + 1 :], "") + letter
    usual = set(string.ascii_letters + string.digits + "._")
    return [f"{any_case}[{''.join(sorted(usual - set(letters)))}]{tail}" for tail, letters in before.items()]


def parse(asked: dict[str, Any]) -> Request:
    deny = [Path(path) for path in asked["deny"]]
    # In both peers a deeper grant would beat the denial.
    read, write = (
        [path for path in map(Path, asked[key]) if not any(map(path.is_relative_to, deny))] for key in ("read", "write")
    )
    sealed, protected = reserved("Sealed"), reserved("Read-only")
    # Inside a writable folder, a read grant serves only to unseal a name, which stays read-only.
    read_only = [path for path in read if path not in write and any(map(path.is_relative_to, write))]
    # Neither peer has patterns for writing on Linux, so these names hold only at the top of a grant.
    for folder in filter(Path.is_dir, write):
        names = unopened(OBEYED_BY_GIT if folder.name.endswith(".git") else sealed + protected, folder, write)
        paths = [folder / name for name in names if "*" not in name]
        # Codex does not start with two rules below one missing folder.
        read_only += [path if path.parent.is_dir() else path.parent for path in paths]
    return Request(
        # The empty line tells `run` that the peer has started.
        command=["/bin/sh", "-c", 'echo; exec "$@"', "sh", asked["program"], *asked["args"][1:]],
        stdin=asked["stdin"],
        env=asked["env"],
        net=[host_of(grant) for grant in asked["net"]],
        seconds=asked["limits"]["time"] / 1000,
        read=[Path(asked["program"]), Path(asked["bundle"]), *read],
        # A file's own mount would keep it from being removed, and its folder's grant is enough.
        write=[path for path in write if path.is_dir() or set(path.parents).isdisjoint(write)],
        # Neither peer can hide /etc whole and bring back a link in it, such as os-release.
        deny=deny + all_but(ETC, Path("/etc")),
        # Neither peer can make a mount point in a folder that is already read-only.
        read_only=sorted({path for path in read_only if path.parent not in read_only}),
        sealed_globs=[
            f"{folder}/**/{glob}"
            for folder in filter(Path.is_dir, read + write)
            for name in unopened(sealed, folder, read + write)
            for glob in globs(name)
        ],
    )


def kill_probes(pid: int) -> None:
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                kill_probes(int(child))
        if Path(f"/proc/{pid}/comm").read_text() == "skillcell-probe\n":
            os.kill(pid, signal.SIGKILL)


def stop(peer: subprocess.Popen[bytes]) -> None:
    """The probe goes first, since a peer that is killed leaves its mount points in the granted folders."""
    kill_probes(peer.pid)
    with suppress(subprocess.TimeoutExpired):
        peer.wait(1)
    with suppress(ProcessLookupError):
        os.killpg(peer.pid, signal.SIGKILL)


def run(command: list[str], request: Request, home: Path, env: dict[str, str]) -> Reply:
    peer = subprocess.Popen(
        command,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=home,
        env={"PATH": os.environ["PATH"], "HOME": str(home), **env},
        close_fds=False,  # Closing them is the peer's job.
        start_new_session=True,
    )
    assert peer.stdout
    # The clock starts with the probe. A peer that a short limit ended while it started would pass untested.
    started = select.select([peer.stdout], [], [], SECONDS_TO_START + request.seconds)[0] and peer.stdout.read(1)
    error = None
    try:
        stdout, stderr = peer.communicate(request.stdin.encode(), request.seconds if started else 0.1)
    except subprocess.TimeoutExpired:
        stop(peer)
        stdout, stderr = peer.communicate()
        error = {"kind": "limit"}
    if not started:
        sys.exit(f"the peer did not start the probe: {stderr.decode(errors='replace')}")
    return {
        "exit_code": peer.returncode,
        "stdout": stdout.decode(errors="replace"),
        "stderr": stderr.decode(errors="replace"),
        "error": error,
    }


def serve(answer: Callable[[Request, Path], Reply]) -> None:
    # Codex makes no helpers in a home below /tmp.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as home:
        json.dump(answer(parse(json.load(sys.stdin)), Path(home)), sys.stdout)
