"""`inspect`, `install` and activation say whether a skill's code can run here, and what it lacks."""

import re
from typing import Any

import pytest
from conftest import REPOSITORY, Cell
from python_skill import demo
from shell_skill import line

GIVES_UP = "try:\n    import numpy\nexcept ImportError:\n    print('install it')\n    sys.exit(1)"
GOES_ON = "try:\n    import numpy\nexcept ImportError:\n    numpy = None"


def inspect(cell: Cell, files: dict[str, str], body: str = "Do it.") -> Any:
    demo(cell, files)
    return cell.run("inspect", cell.skill("skills/demo", body=body), "--json").json


@pytest.mark.parametrize(
    ("source", "programs", "packages"),
    [
        ("print('subprocess.run([\"git\"])')  # import numpy\n'''\nimport pandas\n'''", [], []),
        ("import os, numpy as np; from lxml.etree import (\n  parse)", [], ["lxml", "numpy"]),
        ("def draw():\n    import matplotlib.pyplot", [], ["matplotlib"]),
        ("if TYPE_CHECKING:\n    import numpy", [], []),
        (GIVES_UP, [], ["numpy"]),
        (GOES_ON, [], []),
        ("import subprocess, sys\nsubprocess.run(['jq', '.']); subprocess.run([sys.executable])", [], []),
        ("import subprocess\ncmd = [\n 'soffice', x]\nsubprocess.check_call(cmd)", ["soffice"], []),
        ("import os\nos.system(f'git log | pandoc -o {out}')", ["git", "pandoc"], []),
        ("from concurrent.futures import ProcessPoolExecutor", [], []),
    ],
)
def test_python_is_read_as_code(python_cell: Cell, source: str, programs: list[str], packages: list[str]) -> None:
    verdict = inspect(python_cell, {"scripts/a.py": source})["verdict"]
    assert (verdict["programs"], verdict["packages"]) == (programs, packages)
    assert verdict["runs"] == ("needs_native" if programs or packages else "in_wasm")


def test_a_script_needs_what_it_imports_and_starts(python_cell: Cell) -> None:
    files = {
        "scripts/run.sh": 'source "$DIR/lib.sh"\nhelper | sort\npython3 "$DIR/pack.py"',
        "scripts/lib.sh": "helper() { git log; }",
        "scripts/pack.py": "from checks import Word",
        "scripts/checks/__init__.py": "from .docx import Word",
        "scripts/checks/docx.py": "import lxml, docx",
        "scripts/plain.py": "import json, yaml",
        "scripts/tool.js": "",
    }
    assert {script["file"]: script["obstacle"] for script in inspect(python_cell, files)["scripts"]} == {
        "scripts/run.sh": "needs the program git, and the packages docx, lxml",
        "scripts/lib.sh": "needs the program git",
        "scripts/pack.py": "needs the packages docx, lxml",
        "scripts/checks/__init__.py": "needs the packages docx, lxml",
        "scripts/checks/docx.py": "needs the packages docx, lxml",
        "scripts/plain.py": None,
        "scripts/tool.js": "needs the program node",
    }


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("Use git.\n```json\n{}\n```", "runs nothing"),
        ("```bash\ncommand -v git\ncat <file> | jq . # or yq\n```", "runs in wasm"),
        ("```sh\nif <it really does that>; then :; fi\n```", "runs in wasm"),
        ("```console\n$ ls\nsome output\n```", "runs in wasm"),
        ("1. Run\n   ```sh\n   A=1 npx x $(gh api)\n   ```", "needs `native` for the programs gh, npx"),
        ("```bash\npython3 - <<END\nimport fitz\nEND\n```", "needs `native` for the package fitz"),
        (f"```python\n{GOES_ON}\n```", "runs in wasm; goes on without the package numpy"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_inspect_and_install_open_with_the_verdict(python_cell: Cell, body: str, verdict: str, line_end: str) -> None:
    skill = python_cell.skill("skills/demo", body=body.replace("\n", line_end))
    for command in (["inspect"], ["install", "--yes"]):
        assert python_cell.run(*command, skill).stdout.splitlines()[0] == f"demo: {verdict}"


def test_without_python_the_verdict_says_what_it_does_not_know(cell: Cell) -> None:
    assert (
        "not checked until you run `skillcell setup python`"
        in cell.run("inspect", demo(cell, {"a.py": "import x"})).stdout
    )


def test_a_long_list_of_files_is_folded_but_no_script_is(python_cell: Cell) -> None:
    files = {f"assets/{number}.txt": "x" for number in range(30)} | {"assets/deep/run.sh": ""}
    listed = python_cell.run("inspect", demo(python_cell, files)).stdout
    assert "assets/ (30 files that are not scripts, 30 bytes)" in listed and "assets/deep/run.sh (0 bytes)" in listed
    assert len(inspect(python_cell, {})["files"]) == 32


def test_activation_says_how_to_run_commands_and_what_is_lacking(python_cell: Cell) -> None:
    assert "<skill_commands>" not in python_cell.run("activate", python_cell.skill("skills/prose")).stdout
    told = python_cell.run("activate", demo(python_cell, {"scripts/a.sh": "pandoc x"})).stdout
    assert "`command` for a bash command line" in told and "- scripts/a.sh (needs the program pandoc)" in told
    assert "It lacks the program pandoc" in told and "`skillcell allow demo --native`" in told

    [(programs, packages)] = re.findall(r"The sandbox has (.*), and Python 3.14 with (.*)\.", told)
    line(python_cell, "type " + programs.replace("the common coreutils", "").replace(",", ""))
    pinned = (REPOSITORY / "runtime/sandbox/python/engine/requirements/packages.txt").read_text()
    assert [name for name in packages.lower().split(", ") if f"\n{name}==" not in f"\n{pinned}"] == []


@pytest.mark.parametrize(
    "piece", ["$(", "(", "`", "a <<b ", "a=(", "${", "try:", "x(", "'\\", "python3 -c 'os.system(\""]
)
def test_deep_nesting_is_read_without_harm(python_cell: Cell, piece: str) -> None:
    text = piece * (1_000_000 // len(piece))
    assert inspect(python_cell, {"a.sh": text, "a.py": text})["verdict"]["runs"] != "nothing"


def test_a_script_too_large_to_read_is_said_to_be(python_cell: Cell) -> None:
    skill = demo(python_cell, {"a.py": "import numpy\n" * 100_000})
    assert python_cell.run("inspect", skill).stdout.startswith(
        "demo: runs in wasm; some scripts are too large to check"
    )
