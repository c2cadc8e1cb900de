"""The manual's walkthroughs, run as they are written, and its links."""

import os
import re
import subprocess

import pytest
from conftest import BINARY, REPOSITORY, Cell

SECTIONS = (REPOSITORY / "docs/walkthroughs.md").read_text().split("\n## ")[1:]
# A command, with the text of its here-document if it has one, and then the lines that it is shown to print.
STEP = re.compile(r"^\$ (.*<<'END'\n(?s:.*?)^END|.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.splitlines()[0])
def test_a_walkthrough(python_cell: Cell, section: str) -> None:
    path = f"{BINARY.parent}{os.pathsep}{python_cell.env['PATH']}"
    env = python_cell.env | {"PATH": path, "PYTHONPATH": str(REPOSITORY / "python")}
    steps = [step for block in re.findall(r"```console\n(.*?)```", section, re.DOTALL) for step in STEP.findall(block)]
    assert len(steps) == section.count("\n$ ") > 0
    for command, shown in steps:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(["bash", "-c", command], cwd=python_cell.project, env=env, text=True, **streams)
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        for line in shown.splitlines():
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert re.search(f"^{pattern}$", done.stdout, re.MULTILINE), f"{command}\n{line}\n{done.stdout}"


@pytest.mark.parametrize(
    "path", ["README.md", "CHANGELOG.md", "SECURITY.md", "docs", "tests/README.md", "shell/README.md"]
)
def test_every_link_leads_somewhere(python_cell: Cell, path: str) -> None:
    files = python_cell.run("call", "outline", f'{{"path": "{path}"}}', "--read", ".", cwd=REPOSITORY).json["files"]
    assert files
    assert [(file["path"], link) for file in files for link in file["broken_links"]] == []
