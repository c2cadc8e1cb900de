"""Questions at the terminal of a command."""

import subprocess

import pytest
from conftest import Cell
from consent_support import PROMPT, at_terminal
from guest_web import web_server
from python_skill import demo

pytestmark = pytest.mark.usefixtures("python_cell")

OUTLINE = ("call", "doc-outline__outline", '{"path": "docs/a.md"}')


@pytest.fixture(autouse=True)
def files(cell: Cell) -> None:
    cell.write("docs/a.md", "# Welcome\n")


@pytest.mark.parametrize(
    ("keys", "code", "next_time"),
    [("o\n", 0, 3), ("what\ny\n", 0, 3), ("A\n", 0, 0), ("\n", 3, 3), ("\x04", 3, 3), ("\x03", 130, 3)],
)
def test_each_answer(cell: Cell, keys: str, code: int, next_time: int) -> None:
    with at_terminal(cell, *OUTLINE) as terminal:
        assert f'May it read everything in the folder "{cell.project}/docs"?' in terminal.read_until(PROMPT)
        terminal.type(keys)
        assert ("Welcome" in terminal.read_until(None)) == (code == 0)
        assert terminal.process.wait() == code
    cell.run(*OUTLINE, code=next_time)


@pytest.mark.parametrize(("flags", "stdin"), [(["--no-ask"], None), ([], subprocess.DEVNULL)])
def test_a_script_can_say_that_nobody_is_there(cell: Cell, flags: list[str], stdin: int | None) -> None:
    with at_terminal(cell, *OUTLINE, *flags, stdin=stdin) as terminal:
        assert "May it" not in terminal.read_until(None)
        assert terminal.process.wait() == 3


@pytest.mark.parametrize("flags", [[], ["--native"]], ids=["wasm", "native"])
def test_a_cell_neither_hears_the_answer_nor_writes_over_the_question(cell: Cell, flags: list[str]) -> None:
    line = "cat docs/a.md >/scratch/f & { sleep 0.5; echo MEANWHILE; } & "
    line += 'read -r typed; wait; cat /scratch/f; echo "got $typed"'
    with at_terminal(cell, "exec", demo(cell, {}), "--command", line, *flags) as terminal:
        assert "code that you gave it" in terminal.read_until(PROMPT)
        with pytest.raises(subprocess.TimeoutExpired):
            terminal.process.wait(1.5)
        terminal.type("o\n")
        assert terminal.read_until("MEANWHILE") == "o\nMEANWHILE"
        terminal.type("words\n")
        assert "# Welcome\ngot words\n" in terminal.read_until(None)


def test_what_was_typed_ahead_is_no_answer(cell: Cell) -> None:
    with at_terminal(cell, "exec", demo(cell, {}), "--command", "echo ready; sleep 1; cat docs/a.md") as terminal:
        terminal.read_until("ready")
        terminal.type("a\n")
        terminal.read_until(PROMPT)
        terminal.type("n\n")
        assert "the operator said no" in terminal.read_until(None)


def test_piped_input_still_reaches_the_program(cell: Cell) -> None:
    with at_terminal(cell, "exec", demo(cell, {}), "--command", "cat docs/a.md -", stdin=subprocess.PIPE) as terminal:
        assert terminal.process.stdin
        terminal.process.stdin.write(b"piped\n")
        terminal.process.stdin.close()
        terminal.read_until(PROMPT)
        terminal.type("o\n")
        assert "# Welcome\npiped\n" in terminal.read_until(None)


def test_a_question_that_the_program_does_not_wait_for_lapses_as_a_refusal(cell: Cell) -> None:
    with web_server() as web:
        skill = demo(cell, {})
        with at_terminal(
            cell, "exec", skill, "--command", f"curl -s --max-time 1 {web.url}/hello; sleep 1"
        ) as terminal:
            shown = terminal.read_until(None)
        assert ("has lapsed" in shown, "stopped waiting for the operator" in shown, web.seen) == (True, True, [])
        assert web.url in cell.run("allow", skill, "--denied", "--yes").stdout
