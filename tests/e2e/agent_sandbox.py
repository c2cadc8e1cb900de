"""Starting an agent under bubblewrap, with no network but loopback and none of the user's files or variables."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from conftest import BINARY, NODE_MODULES, PREPARED_HOME

HERE = Path(__file__).resolve().parent
SYSTEM = ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/hosts", "/etc/ld.so.cache", "/etc/passwd"]
SECONDS = 180


def program(name: str) -> Path:
    found = shutil.which(name)
    assert found, f"{name} is not on PATH; `. scripts/tools` puts it there"
    return Path(found).resolve()


def start(command: list[str], env: dict[str, str], folder: Path, cwd: Path, log: Path) -> subprocess.Popen[str]:
    """Start the command behind `agent_relay.py`. `folder` is the test's own, and holds all that the agent may keep."""
    python, node, bubblewrap = Path(sys.executable), program("node"), program("bwrap")
    sandbox = [str(bubblewrap), "--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]
    sandbox += ["--new-session", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    for system_path in SYSTEM:
        sandbox += ["--ro-bind-try", system_path, system_path]
    # Node from conda-forge has its libraries beside `bin`.
    for path in (sys.base_prefix, sys.prefix, node, node.parent.parent / "lib", NODE_MODULES, HERE, BINARY):
        sandbox += ["--ro-bind-try", str(path), str(path)]
    sandbox += ["--ro-bind", str(bubblewrap.parents[1]), str(bubblewrap.parents[1])]
    for path in (PREPARED_HOME, folder):
        sandbox += ["--bind", str(path), str(path)]
    sandbox += ["--dev-bind-try", "/dev/fuse", "/dev/fuse", "--chdir", str(cwd)]
    if os.geteuid() == 0:
        # For root, bubblewrap covers parts of /proc, and then the kernel gives a native cell no /proc of its own.
        sandbox += ["--dir", "/whole-proc", "sh", "-c", 'mount -t proc proc /whole-proc && exec "$@"', "sh"]

    search_path = f"{BINARY.parent}:{python.parent}:{node.parent}:{bubblewrap.parent}:/usr/bin:/bin"
    relay = [str(python), "-B", str(HERE / "agent_relay.py"), str(SECONDS), str(log)]
    with log.open("a") as errors:
        return subprocess.Popen(
            [*sandbox, *relay, *command],
            env={"PATH": search_path, "PWD": str(cwd), **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        )
