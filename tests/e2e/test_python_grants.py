"""A script is held to the same grant, limits and audit as a component."""

import pytest
from conftest import Cell
from mcp_clients import audit
from python_skill import demo, script


def test_a_read_needs_a_grant(python_cell: Cell) -> None:
    file = python_cell.write("docs/a.txt", "text")
    source = "print(open('docs/a.txt').read())"
    refused = script(python_cell, source, "--json", code=1).json
    assert "PermissionError" in refused["stderr"]
    [denial] = refused["denials"]
    assert str(file) in denial["message"] and "--read" in denial["hint"]
    assert script(python_cell, source, "--read", "docs").stdout == "text\n"


def test_a_denial_is_reported_though_the_script_swallows_it(python_cell: Cell) -> None:
    source = "try: open('a.txt', 'w').write('text')\nexcept PermissionError: print('refused')"
    ran = script(python_cell, source, "--read", ".")
    assert ran.stdout == "refused\n" and "--write" in ran.stderr
    assert not (python_cell.project / "a.txt").exists()
    assert script(python_cell, source, "--write", ".").complaints == ""
    assert (python_cell.project / "a.txt").read_text() == "text"


@pytest.mark.parametrize("act", ["open('.env')", "open('/skill/new.txt', 'w')", "open('AGENTS.md', 'w')"])
def test_what_a_write_grant_does_not_reach(python_cell: Cell, act: str) -> None:
    python_cell.write(".env", "KEY=made-up")
    ran = script(python_cell, act, "--write", ".", "--json", code=1).json
    assert "PermissionError" in ran["stderr"] and len(ran["denials"]) == 1


def test_only_granted_variables_are_seen(python_cell: Cell) -> None:
    python_cell.env |= {"GIVEN": "yes", "KEPT": "no"}
    ran = script(python_cell, "import json, os; print(json.dumps(dict(os.environ)))", "--env", "GIVEN")
    assert ran.json == {"GIVEN": "yes", "HOME": str(python_cell.user), "TMPDIR": "/scratch"}


@pytest.mark.parametrize(
    ("asks", "flags", "said"),
    [
        ("{}", ["--env", "KEY"], "`permissions.env` in the skillcell.yaml of `demo` does not ask"),
        ("{}", ["--secret", "KEY@a.test"], "`permissions.secrets` in the skillcell.yaml of `demo` does not ask"),
        ("{ secrets: [KEY] }", [], "the policy does not give it `KEY`; the operator can with `skillcell allow demo`"),
        ("{ env: [KEY] }", ["--env", "KEY"], "`KEY` is granted, and skillcell has no value for it"),
    ],
)
def test_a_failure_that_names_a_missing_variable_is_told_why(
    python_cell: Cell, asks: str, flags: list[str], said: str
) -> None:
    demo(python_cell, {"skillcell.yaml": f"permissions: {asks}"})
    assert said in script(python_cell, "import os; os.environ['KEY']", *flags, code=1).stderr
    assert "KEY" not in script(python_cell, "raise SystemExit('another cause')", *flags, code=1).stderr


def test_a_traceback_through_a_frozen_module_brings_no_refusal_and_no_wrong_hint(python_cell: Cell) -> None:
    demo(python_cell, {"skillcell.yaml": "permissions: { env: [HOME] }"})
    ran = script(python_cell, "import os; os.environ['HOME'], os.environ['OTHER']", "--json", code=1).json
    assert "<frozen os>" in ran["stderr"] and (ran["denials"], ran.get("hints", [])) == ([], [])


def test_home_is_real_with_only_granted_children(python_cell: Cell) -> None:
    for name in ("given", "kept"):
        python_cell.write(python_cell.user / name / "a.txt", name)
    source = """
        import os, pathlib
        home = pathlib.Path.home()
        print(home, os.listdir(home), (home / "given/a.txt").read_text())
        (home / "kept/a.txt").read_text()
    """
    ran = script(python_cell, source, "--read", python_cell.user / "given", code=1)
    assert ran.stdout == f"{python_cell.user} ['given'] given\n" and "PermissionError" in ran.stderr


@pytest.mark.parametrize(
    ("limit", "source", "word"),
    [
        ("time: 300ms", "while True: pass", "time"),
        ("time: 300ms", "import time; time.sleep(600)", "time"),
        ("memory: 128MiB", "bytearray(300 << 20)", "memory"),
        ("output: 64KiB", "print('x' * 100_000)", "output"),
        ("written: 64KiB", "open('/scratch/a', 'w').write('x' * 200_000)", "written"),
        ("files: 5", "for n in range(9): open(f'/scratch/{n}', 'w').close()", "files"),
    ],
)
def test_a_limit_ends_the_run_and_is_named(python_cell: Cell, limit: str, source: str, word: str) -> None:
    demo(python_cell, {"skillcell.yaml": f"limits: {{ {limit} }}"})
    error = script(python_cell, source, "--json", code=125).json["error"]
    assert error["kind"] == "limit" and word in error["message"]


def test_endless_recursion_is_an_exception_or_a_limit(python_cell: Cell) -> None:
    assert "RecursionError" in script(python_cell, "class A:\n    def __init__(self): A()\nA()", code=1).stderr
    error = script(python_cell, "import json; json.loads('[' * 200_000)", "--json", code=125).json["error"]
    assert error["kind"] == "limit" and "stack" in error["message"]


def test_a_run_and_its_denials_are_audited(python_cell: Cell) -> None:
    script(python_cell, "import os; os.path.exists('private.txt')")
    entries = [(entry["event"], entry["tool"], entry["outcome"]) for entry in audit(python_cell)]
    assert sorted(entries) == [("denial", "demo__exec", "denied"), ("exec", "demo__exec", "ok")]


def test_the_policy_can_deny_exec(python_cell: Cell) -> None:
    python_cell.write(python_cell.home / "policy.yaml", "deny: { tools: [demo__exec] }")
    ran = script(python_cell, "print('ran')", "--json", code=125).json
    assert (ran["stdout"], ran["error"]["kind"]) == ("", "denied")
