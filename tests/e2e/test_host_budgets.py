"""What the host does with a skill's data is charged to a budget, so a skill with no grant cannot stop it."""

import json
import re
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest
from conftest import BINARY, Cell
from mcp_clients import PATIENCE, Wire, text, wire
from probe_skill import SKILLS, command, composite, probe, reports

GIB = 1 << 30
# These end a host that has lost its own bounds, before it harms the machine.
MOST_DATA, MOST_SECONDS = 3 * GIB, 120


def act(*steps: list[Any], **more: Any) -> dict[str, Any]:
    """A composite's call of the probe, which passes over `more`."""
    return {"tool": "act", "params": {"steps": steps, **more}, "required": True}


def with_table(cell: Cell, calls: dict[str, Any]) -> None:
    """In the calls, `$table.0.ok` is 2 MB of JSON text, and `$table.0.ok.rows` a million numbers from it."""
    folder = composite(cell, {"table": act(["read", "/skill/table.json"])} | calls)
    cell.write(folder / "table.json", json.dumps({"rows": [7] * 1_000_000}, separators=(",", ":")))


@contextmanager
def bounded_server(cell: Cell) -> Iterator[Wire]:
    with wire(cell, *SKILLS) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MOST_DATA, MOST_DATA))
        resource.prlimit(server.process.pid, resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
        yield server


def peak_memory(server: Wire) -> int:
    found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{server.process.pid}/status").read_text())
    assert found
    return int(found[1]) << 10


def limited(cell: Cell, limit: str, *args: str) -> subprocess.CompletedProcess[str]:
    """Run the command under one of `prlimit`'s limits."""
    words = ["prlimit", limit, str(BINARY), *args]
    return subprocess.run(
        words, input="", capture_output=True, text=True, cwd=cell.project, env=cell.env, timeout=5 * PATIENCE
    )


@pytest.mark.parametrize(
    ("calls", "limit"),
    [
        pytest.param({"copy": act(copies=["$table.0.ok"] * 3000)}, "64 MiB", id="in a list"),
        pytest.param({"copy": act(copies="$table.0.ok " * 3000)}, "64 MiB", id="in a text"),
        pytest.param(
            {f"copy{number}": act(["sleep", 1000], copy="$table.0.ok.rows") for number in range(80)},
            "memory",
            id="in many steps",
        ),
    ],
)
def test_references_that_multiply_a_result_are_refused(python_cell: Cell, calls: dict[str, Any], limit: str) -> None:
    with_table(python_cell, calls)
    with bounded_server(python_cell) as server:
        refused = server.call("demo__all")
        assert refused["isError"]
        assert limit in text(refused).splitlines()[0]
        assert peak_memory(server) < 1.5 * GIB
        assert json.loads(text(server.call("demo__act", steps=[["count"]]))) == [{"ok": 1}]


def test_the_refusal_is_a_limit(python_cell: Cell) -> None:
    with_table(python_cell, {"copy": act(copies=["$table.0.ok"] * 40)})
    assert python_cell.run("call", "demo__all", *SKILLS, "--json", code=4).json["error"]["kind"] == "limit"


def test_many_small_references_into_a_large_result_do_not_hold_the_server(python_cell: Cell) -> None:
    """Parsing the table anew for each would outlast any patience."""
    with_table(python_cell, {"pick": act(["repeat", "$table.0.ok.rows.5," * 10_000, 1])})
    with bounded_server(python_cell) as server:
        call = server.start_call("demo__all")
        assert server.ask("ping") == {}
        assert json.loads(text(server.answer(call)["result"]))["pick"] == [{"ok": "7," * 10_000}]


def letters(count: int) -> list[str]:
    """Short patterns, each of which compiles to hundreds of KiB."""
    return [rf"^\p{{L}}{{10}}-{number}$" for number in range(count)]


def with_schemas(cell: Cell, *schemas: dict[str, Any]) -> None:
    tools = [
        {"name": f"tool{number}", "description": "A tool.", "input_schema": {"type": "object", **schema}}
        for number, schema in enumerate(schemas)
    ]
    cell.write(probe(cell) / "tools.json", json.dumps({"tools": tools}))


@pytest.mark.parametrize(
    "schemas",
    [
        pytest.param([{"patternProperties": {pattern: {} for pattern in letters(9000)}}], id="names"),
        pytest.param([{"properties": {pattern: {"pattern": pattern} for pattern in letters(4000)}}], id="values"),
        pytest.param([{"patternProperties": {pattern: {} for pattern in letters(40)}}] * 100, id="many tools"),
    ],
)
def test_validate_refuses_patterns_that_would_take_gigabytes(cell: Cell, schemas: list[dict[str, Any]]) -> None:
    with_schemas(cell, *schemas)
    done = limited(cell, f"--data={GIB}", "validate", "skills", "--json")
    assert done.returncode == 2, done
    [refused] = json.loads(done.stdout)["skipped"]
    assert refused["code"] == "schema"
    assert "MiB" in refused["message"]


def test_validate_takes_a_few_of_the_same_patterns(python_cell: Cell) -> None:
    with_schemas(python_cell, {"patternProperties": {pattern: {} for pattern in letters(3)}})
    assert python_cell.run("validate", "skills", "--json").json["skipped"] == []


def test_components_run_in_4_gib_of_address_space(python_cell: Cell) -> None:
    probe(python_cell)
    steps: list[list[Any]] = [["grow", 100], ["count"]]
    called = limited(python_cell, f"--as={4 * GIB}", *SKILLS, "call", "demo__act", json.dumps({"steps": steps}))
    assert called.returncode == 0, called
    ran = limited(python_cell, f"--as={4 * GIB}", *command(*steps))
    assert ran.returncode == 0, ran
    assert json.loads(called.stdout) == reports(ran.stdout) == [{"ok": None}, {"ok": 1}]
