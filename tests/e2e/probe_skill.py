"""A skill named `demo` around the conformance probe, whose tool and command take the steps that they are given."""

import json
import shutil
from pathlib import Path
from typing import Any

from conftest import REPOSITORY, Cell

SKILLS = ("--skills", "skills")


def probe(cell: Cell, **manifest: Any) -> Path:
    folder = cell.skill("skills/demo")
    for name in ("skill.wasm", "command.wasm", "tools.json"):
        shutil.copy(REPOSITORY / "tests/guests/probe" / name, folder)
    if manifest:
        cell.write(folder / "skillcell.yaml", json.dumps(manifest))
    return folder


def composite(cell: Cell, calls: dict[str, Any]) -> Path:
    """As `probe`, with the tool `demo__all`, which makes these calls."""
    return probe(cell, composites=[{"name": "all", "description": "Make the calls.", "calls": calls}])


def command(*steps: list[Any]) -> list[str]:
    """The arguments of skillcell that run the probe's command. Flags go before them."""
    return [*SKILLS, "exec", "demo", "command.wasm", "--", json.dumps(steps)]


def reports(stdout: str) -> list[Any]:
    """What the command printed for each step: `{"ok": …}` or `{"error": …}`."""
    return [json.loads(line) for line in stdout.splitlines()]
