"""The conformance adapter for `codex sandbox`, which must be on PATH. On Linux it reports no denials."""

import json
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from protocol import Reply, Request, run, serve


def toml(tables: Mapping[str, Mapping[str, object]]) -> str:
    lines = []
    for name, table in tables.items():
        lines += [f"[{name}]", *(f"{json.dumps(key)} = {json.dumps(value)}" for key, value in table.items())]
    return "\n".join(lines)


def answer(request: Request, home: Path) -> Reply:
    # It starts itself again inside the sandbox, from a package beside this one.
    packages = Path(shutil.which("codex") or sys.exit("codex is not on PATH")).resolve().parents[2]
    # Its globs match only files.
    sealed = [glob + below for glob in request.sealed_globs for below in ("", "/**")]
    # Its rules have no port and no scheme.
    hosts = [host.name for host in request.net]
    config: dict[str, Mapping[str, object]] = {
        "features": {"network_proxy": bool(hosts)},
        "shell_environment_policy": {"inherit": "none"},
        "shell_environment_policy.set": request.env,
        "permissions.case.filesystem": {
            "glob_scan_max_depth": 64,
            ":minimal": "read",
            **{str(path): "read" for path in [packages, *request.read, *request.read_only]},
            **{str(path): "write" for path in request.write},
            **{str(path): "deny" for path in [*request.deny, *sealed]},
        },
        "permissions.case.network": {"enabled": bool(hosts), "enable_socks5": False, "allow_upstream_proxy": False},
        "permissions.case.network.domains": dict.fromkeys(hosts, "allow"),
    }
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(toml(config))
    return run(["codex", "sandbox", "--permission-profile", "case", "--", *request.command], request, home, {})


if __name__ == "__main__":
    serve(answer)
