"""The MCP `exec` tool."""

from typing import Any

from conftest import Cell
from mcp_clients import text, wire
from python_skill import demo

FILES = {
    "scripts/shout.py": "import sys\nif __name__ == '__main__': print(sys.stdin.read().upper(), *sys.argv[1:])",
    "scripts/show.py": "import sys\nprint(open(sys.argv[1]).read())",
    "words.txt": "from the bundle",
}


def execute(cell: Cell, *calls: dict[str, Any], flags: tuple[str, ...] = ()) -> list[dict[str, Any]]:
    """The results of calls to one server."""
    with wire(cell, "--skills", demo(cell, FILES), *flags) as server:
        return [server.call("exec", skill="demo", **call) for call in calls]


def test_file_module_code_and_cwd(python_cell: Cell) -> None:
    results = execute(
        python_cell,
        {"file": "scripts/shout.py", "stdin": "a", "args": ["b"]},
        {"module": "scripts.shout", "stdin": "c"},
        {"code": "import shout; print(shout.__file__, repr(shout.sys.stdin.read()))"},
        {"file": "scripts/show.py", "args": ["words.txt"], "cwd": "/skill"},
    )
    assert [result["structuredContent"] for result in results] == [
        {"exit_code": 0, "stdout": stdout, "stderr": ""}
        for stdout in ("A b\n", "C\n", "/skill/scripts/shout.py ''\n", "from the bundle\n")
    ]


def test_a_failure_says_what_to_do(python_cell: Cell) -> None:
    hinted, both = execute(python_cell, {"file": "scripts/show.py", "args": ["words.txt"]}, {"file": "a", "code": "b"})
    assert hinted["isError"] and hinted["structuredContent"]["exit_code"] == 1
    assert "pass /skill/words.txt" in text(hinted) and "denied: " in text(hinted)
    assert both["isError"] and "give one of `file`, `command`, `module` and `code`" in text(both)


def test_nothing_passes_from_one_run_to_the_next(python_cell: Cell) -> None:
    code = """
import json, os, random
print(hasattr(json, 'mark'), os.listdir('/scratch'), random.random())
json.mark = open('/scratch/mark', 'w')
"""
    outputs = {result["structuredContent"]["stdout"] for result in execute(python_cell, *[{"code": code}] * 12)}
    assert len(outputs) == 12 and all(output.startswith("False [] ") for output in outputs)


def test_a_cell_that_was_made_ahead_is_held_to_its_calls_limits(python_cell: Cell) -> None:
    python_cell.write("skills/demo/skillcell.yaml", "limits: { time: 2s, memory: 128MiB }")
    short = [{"code": "import time; time.sleep(0.1)"}] * 3
    results = execute(python_cell, *short, {"code": "while True: pass"}, *short, {"code": "bytearray(110 << 20)"})
    assert [result["isError"] for result in results] == [False, False, False, True] * 2
    assert "wall time" in text(results[3]) and "128MiB of memory" in text(results[7])


def test_stdout_to_saves_a_successful_run_where_the_grant_allows(python_cell: Cell) -> None:
    kept = python_cell.write("out/kept.txt", "old")
    saved, failed, refused = execute(
        python_cell,
        {"code": "import sys; sys.stdout.buffer.write(bytes(range(256)))", "stdout_to": "out/bytes"},
        {"code": "print('half'); raise SystemExit(3)", "stdout_to": "out/kept.txt"},
        {"code": "open('out/ran', 'w')", "stdout_to": "elsewhere.txt"},
        flags=("--write", "out"),
    )
    assert saved["structuredContent"]["changes"] == [{"path": f"{python_cell.project}/out/bytes", "kind": "created"}]
    assert (saved["structuredContent"]["exit_code"], saved["structuredContent"]["stdout"]) == (0, "")
    assert (python_cell.project / "out/bytes").read_bytes() == bytes(range(256))
    assert (failed["structuredContent"]["stdout"], kept.read_text()) == ("half\n", "old")
    assert refused["isError"] and text(refused).startswith("denied: ")
    assert not (python_cell.project / "elsewhere.txt").exists() and not (python_cell.project / "out/ran").exists()
