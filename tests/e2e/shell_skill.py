"""Runs command lines as a skill named `demo`."""

from conftest import Cell, Ran
from python_skill import demo


def line(cell: Cell, command: str, *flags: object, stdin: str = "", code: int | None = 0) -> Ran:
    return cell.run("exec", demo(cell, {}), f"--command={command}", *flags, stdin=stdin, code=code)
