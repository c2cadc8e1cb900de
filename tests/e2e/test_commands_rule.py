"""Whose code a rule is for: the skill's own, and a model's only with `commands`."""

import pytest
from conftest import Cell
from mcp_clients import text, wire

READ = "import os; print(open('private.txt').read(), os.environ['CITY'])"
SKILLS = ("--skills", "skills")


@pytest.fixture
def ruled(python_cell: Cell) -> Cell:
    """A skill with a rule for a file and a variable."""
    folder = python_cell.skill("skills/demo", body="Adapt this:\n```python\nprint(1)\n```")
    for path in ("scripts/own.py", "tool/__main__.py", "timeit/notes.txt", "scripts/timeit.py"):
        python_cell.write(folder / path, READ)
    python_cell.write("private.txt", "canary")
    python_cell.env["CITY"] = "Oslo"
    assert "--commands" in python_cell.run("allow", "demo", "--read", "private.txt", "--env", "CITY", *SKILLS).stderr
    return python_cell


def test_the_bundles_scripts_and_modules_have_the_rule(ruled: Cell) -> None:
    with wire(ruled, *SKILLS) as server:
        for program in ({"file": "scripts/own.py"}, {"module": "scripts.own"}, {"module": "own"}, {"module": "tool"}):
            assert "canary Oslo" in text(server.call("exec", skill="demo", **program))


@pytest.mark.parametrize("flags", [(), ("--native",)], ids=["wasm", "native"])
def test_a_script_is_found_by_its_path_in_the_bundle_unless_the_project_has_one(
    ruled: Cell, flags: tuple[str, ...]
) -> None:
    with wire(ruled, *SKILLS, *flags) as server:

        def said(line: str) -> str:
            return text(server.call("exec", skill="demo", command=line))

        for line in ("python scripts/own.py", "python3 -u ./scripts/own.py 'a b'", "uv run scripts/own.py"):
            assert "canary Oslo" in said(line)
        for line in ("cat scripts/own.py", "true; python scripts/own.py"):
            assert "pass /skill/scripts/own.py" in said(line)
        ruled.write("scripts/own.py", READ)
        assert "canary" not in said("python scripts/own.py")


def test_allow_lists_what_earlier_rules_gave_too(ruled: Cell) -> None:
    ruled.run("allow", "demo", "--commands", *SKILLS)
    assert "code that a model writes" in ruled.run("allow", "demo", "--env", "OTHER", *SKILLS).stdout


def test_a_models_code_has_it_only_with_commands(ruled: Cell) -> None:
    programs = [{"code": READ}, {"module": "timeit", "args": ["-n1", "-r1", READ]}]
    with wire(ruled, *SKILLS) as server:
        assert "code that you write is given: nothing" in text(server.call("skill", name="demo"))
        for program in programs:
            refused = text(server.call("exec", skill="demo", **program))
            assert "canary" not in refused and "`skillcell allow demo --commands`" in refused
        assert "None" in text(server.call("exec", skill="demo", code="import os; print(os.getenv('CITY'))"))
        assert "--commands" not in ruled.run("allow", "demo", "--commands", *SKILLS).stderr
        for program in programs:
            assert "canary Oslo" in text(server.call("exec", skill="demo", **program))
        ruled.run("revoke", "demo", "--commands", *SKILLS)
        assert "canary" not in text(server.call("exec", skill="demo", code=READ))


def test_a_models_code_has_the_defaults_and_the_flags(ruled: Cell) -> None:
    other = ruled.write("other.txt", "")
    with wire(ruled, *SKILLS, "--read", "private.txt", "--env", "CITY") as server:
        assert "canary Oslo" in text(server.call("exec", skill="demo", code=READ))
        refused = text(server.call("exec", skill="demo", code="open('other.txt')"))
    assert f"`skillcell allow demo --read {other} --commands`" in refused


def test_the_operators_own_command_line_is_no_model(ruled: Cell) -> None:
    assert ruled.run("exec", "demo", "--code", READ, *SKILLS).stdout == "canary Oslo\n"


def test_allow_says_nothing_of_commands_for_a_skill_that_asks_for_no_code(cell: Cell) -> None:
    cell.skill("skills/plain", body="Run `python3 scripts/own.py`.")
    assert "--commands" not in cell.run("allow", "plain", "--read", ".", *SKILLS).stderr
