"""A cell does what real bash and the GNU tools do.

SKILLCELL_SEEDS=100:400 runs those generated lines, in place of the first sixty.
"""

import os
import sys
from pathlib import Path

import pytest
from conftest import Cell
from shell_lines import generate
from shell_runs import Outcome, Verdict, run_both, verdict

SEEDS = range(*map(int, os.environ.get("SKILLCELL_SEEDS", "0:60").split(":")))
# One script to a line, with ␤ for its line ends.
WRITTEN = {
    f"{file.stem}:{number}": line.replace("␤", "\n")
    for file in sorted(Path(__file__).with_name("shell_cases").iterdir())
    for number, line in enumerate(file.read_text().splitlines(), 1)
    if line and not line.startswith("#")
}

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="real bash runs under bubblewrap")


def require_the_same(cell: Cell, script: str, zone: str) -> None:
    real, ours = run_both(cell, cell.skill("skills/demo"), script, zone)
    assert (ours.stdout, ours.tree) == (real.stdout, real.tree), f"{script}\n{ours.stderr}"
    assert real.stderr or not ours.stderr or "/skill/SKILL.md" in script, f"{script}\n{ours.stderr}"
    assert verdict(real, ours) == Verdict.SAME, f"{script}\n{real.code} {real.stderr}\n{ours.code} {ours.stderr}"


@pytest.mark.parametrize("case", WRITTEN)
def test_a_written_script_does_the_same_in_a_cell(python_cell: Cell, case: str) -> None:
    require_the_same(python_cell, WRITTEN[case], "Asia/Kolkata")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_generated_line_does_the_same_in_a_cell(python_cell: Cell, seed: int) -> None:
    require_the_same(python_cell, generate(seed), "UTC")


def test_the_comparison_tells_a_loud_difference_from_a_silent_one(python_cell: Cell) -> None:
    skill = python_cell.skill("skills/demo")
    real, ours = run_both(python_cell, skill, "echo a | sed -z s/a/b/")
    assert (real.stdout, verdict(real, ours)) == (b"b\n", Verdict.LOUD)
    assert verdict(real, Outcome(0, b"a\n", real.tree, "", "")) == Verdict.SILENT
