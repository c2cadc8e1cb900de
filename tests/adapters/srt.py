"""The conformance adapter for Anthropic's sandbox runtime, whose `srt` must be on PATH."""

import json
import shlex
import shutil
import sys
from pathlib import Path

from protocol import Reply, Request, all_but, run, serve

# What the `srt` command does, but with the violation monitor, which only the library offers.
DRIVER = """
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";

const [library, command] = process.argv.slice(1);
const { SandboxManager: srt, SandboxRuntimeConfigSchema: schema } = await import(library);
await srt.initialize(schema.parse(JSON.parse(readFileSync("settings.json"))), undefined, true);
const child = spawn(await srt.wrapWithSandbox(command), { shell: true, stdio: "inherit" });
const [code] = await once(child, "exit");
await new Promise(setImmediate);
writeFileSync("violations.json", JSON.stringify(srt.getSandboxViolationStore().getViolations()));
srt.cleanupAfterCommand();
process.exit(code ?? 1);
"""


def literal(paths: list[Path]) -> list[dict[str, object]]:
    return [{"path": str(path), "literal": True} for path in paths]


def answer(request: Request, home: Path) -> Reply:
    package = Path(shutil.which("srt") or sys.exit("srt is not on PATH")).resolve().parents[1]
    hidden = all_but(["bin", "dev", "etc", "lib", "lib64", "proc", "sbin", "usr"], Path("/"))
    # A readable folder is mounted over a writable one inside it, unless that has a denial of its own to come back from.
    hidden += [path for path in request.write if path.is_dir() and not set(path.parents).isdisjoint(request.read)]
    settings = {
        "filesystem": {
            "denyRead": [*literal(hidden + request.deny), *request.sealed_globs],
            # Its seccomp helper runs inside the sandbox, and reports to a socket in the home folder.
            "allowRead": literal([package / "vendor", home, *request.read]),
            "allowWrite": literal(request.write),
            "denyWrite": literal(request.deny + request.read_only),
        },
        "network": {
            "allowedDomains": [f"{host.name}:{host.port}" for host in request.net],
            "deniedDomains": [],
            "strictAllowlist": True,
            "requireHostMatch": True,
        },
        "credentials": {
            "envVars": [{"name": name, "mode": "deny"} for name in ("HOME", "PATH") if name not in request.env]
        },
    }
    (home / "settings.json").write_text(json.dumps(settings))
    command = ["node", "--input-type=module", "-e", DRIVER, str(package / "dist/index.js"), shlex.join(request.command)]
    reply = run(command, request, home, {"TMPDIR": str(home), **request.env})
    report = home / "violations.json"
    violations = json.loads(report.read_text()) if report.exists() else []
    return reply | {"denials": [{"message": one["line"], "hint": "", "by": "policy", "count": 1} for one in violations]}


if __name__ == "__main__":
    serve(answer)
