"""Random programs do in a cell what they do in native CPython 3.14.

SKILLCELL_SEEDS=100:400 runs those seeds of every kind of program, in place of the first few.
"""

import os
import shutil
import sys

import pytest
from conftest import Cell
from differential_programs import KINDS, generate
from differential_runs import run_both

SEEDS = range(*map(int, os.environ.get("SKILLCELL_SEEDS", "0:4").split(":")))
ENDED_BY_SKILLCELL = 125

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a cell follows Python on Linux")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_program_does_the_same_in_a_cell(python_cell: Cell, kind: str, seed: int) -> None:
    python = shutil.which("python3.14")
    assert python, "python3.14 is not on PATH: source scripts/tools"
    native, cell = run_both(python_cell, python, generate(kind, seed))
    assert any(" -> " in line for line in native.stdout), native.stderr
    if kind == "threads" and cell.code == ENDED_BY_SKILLCELL:
        printed = cell.stdout[:-1]
        assert printed == native.stdout[: len(printed)] and "thread" in cell.stderr
        pytest.xfail("skillcell ended the run, and said why")
    for wanted, got in zip(native.stdout, cell.stdout, strict=False):
        assert got == wanted, cell.stderr
    assert cell.tree == native.tree
    assert cell == native, cell.stderr
