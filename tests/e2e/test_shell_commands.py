"""Command lines and shell scripts: what they can start, and what they are told of the rest."""

import json
import os
import subprocess

import pytest
from conftest import BINARY, Cell
from mcp_clients import text, wire
from probe_skill import probe, reports
from python_skill import demo, script
from shell_runs import PROGRAMS
from shell_skill import line

ROWS = "import csv, json, sys\njson.dump(list(csv.DictReader(open(sys.argv[1]))), sys.stdout)"
NAMES = 'python3 /skill/scripts/rows.py data.csv | jq -r ".[].name" | sort -u'
# These take any word as an operand, as the real ones do.
WITHOUT_FLAGS = {"[", "echo", "expr", "false", "test", "true"}


@pytest.fixture
def rows(python_cell: Cell) -> Cell:
    demo(python_cell, {"scripts/rows.py": ROWS})
    python_cell.write("data.csv", "name,age\nbob,4\nann,31\nbob,5\n")
    return python_cell


def test_a_script_in_a_pipeline(rows: Cell) -> None:
    ran = line(rows, NAMES, "--read", ".")
    assert (ran.stdout, ran.stderr) == ("ann\nbob\n", "")


def test_a_command_over_mcp(rows: Cell) -> None:
    with wire(rows, "--skills", "skills", "--read", ".") as server:
        names = server.call("exec", skill="demo", command=NAMES)
        given = server.call("exec", skill="demo", command='tr a-z A-Z; echo "$1"', stdin="in ", args=["a b"])
        missing = server.call("exec", skill="demo", command="git status")
    assert names["structuredContent"] == {"exit_code": 0, "stdout": "ann\nbob\n", "stderr": ""}
    assert given["structuredContent"]["stdout"] == "IN a b\n"
    assert missing["isError"] and "skillcell allow demo --native" in text(missing)


def test_the_shell_needs_no_set_up(cell: Cell) -> None:
    skill = demo(cell, {"scripts/check.sh": 'set -eu\n. "$(dirname "$0")/lib.sh"\ngreet "$@"\nexit 3'})
    cell.write(skill / "scripts/lib.sh", 'greet() { echo "hello $1"; }')
    assert cell.run("exec", skill, "scripts/check.sh", "--", "a b", code=3).stdout == "hello a b\n"
    assert "skillcell setup python" in line(cell, "python3 -V; :", code=None).stderr


def test_scripts_start_by_their_first_lines(python_cell: Cell) -> None:
    files = {
        "a": "#!/usr/bin/env python3\nprint('python')",
        "b.py": "#!/usr/bin/env -S uv run --script\nprint('uv')",
        "c": "#!/bin/sh -e\necho shell; false; echo never",
        "d": "#!/usr/bin/env node\n",
    }
    demo(python_cell, files)
    ran = line(python_cell, "cd /skill; ./a; ./b.py; uv run b.py; python b.py; ./c; ./d", code=127)
    assert ran.stdout == "python\nuv\nuv\nuv\nshell\n"
    assert "`node`" in ran.stderr


def test_a_component_is_a_program(python_cell: Cell) -> None:
    probe(python_cell)
    python_cell.write("a.txt", "text")
    steps = json.dumps([["read", str(python_cell.project / "a.txt")]])
    assert reports(line(python_cell, f"/skill/command.wasm '{steps}' | cat", "--read", ".").stdout) == [{"ok": "text"}]


def test_another_program_is_not_found_and_the_hint_names_native(python_cell: Cell) -> None:
    ran = line(python_cell, "git status; echo $?; /usr/bin/perl -v", code=127)
    assert ran.stdout == "127\n"
    assert "git: command not found" in ran.stderr and "skillcell allow demo --native" in ran.stderr
    assert "`git`" in line(python_cell, "git status 2>/dev/null || true").stderr


def test_command_v_tells_the_truth(python_cell: Cell) -> None:
    asked = " ".join([*PROGRAMS, "git", "node", "tar", "sudo", "wget", "make", "ps"])
    found = line(python_cell, f"set -f; for name in {asked}; do ! command -v $name >/dev/null || echo $name; done")
    assert found.stdout.split() == PROGRAMS


def test_an_unknown_flag_is_an_error(python_cell: Cell) -> None:
    names = " ".join(sorted(set(PROGRAMS) - WITHOUT_FLAGS))
    check = 'said=$($name $flag </dev/null 2>&1 >/dev/null) || [ -z "$said" ] || continue; echo $name $flag'
    loops = f"for name in {names}; do for flag in --no-such-flag -@; do {check}; done; done"
    assert line(python_cell, loops, "--timeout", "5m").stdout == ""


@pytest.mark.parametrize("command", ["exec -c env", "pushd -n /skill", "coproc cat", "sort -c /skill/SKILL.md"])
def test_what_would_differ_ends_the_call(python_cell: Cell, command: str) -> None:
    ran = line(python_cell, f"if {command}; then :; fi 2>/dev/null; echo after", code=125)
    assert ran.stdout == "" and "would differ" in ran.stderr


def test_bytes_stay_bytes(python_cell: Cell) -> None:
    data = bytes(range(256)) * 1000
    copy = "python3 -c 'import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())'"
    command = [BINARY, "exec", demo(python_cell, {}), "--command", f"cat | gzip | gunzip | {copy} | xxd -p | xxd -r -p"]
    assert subprocess.run(command, input=data, capture_output=True, env=python_cell.env).stdout == data


def test_pipes_stream(python_cell: Cell) -> None:
    endless = "yes | sed s/y/n/ | python3 -c 'for l in open(0): print(l, end=\"\")' 2>/dev/null | head -n 2"
    assert line(python_cell, endless).stdout == "n\nn\n"
    command = [BINARY, "exec", demo(python_cell, {}), "--command", 'cat | while read -r l; do echo "<$l>"; done']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=python_cell.env) as running:
        assert running.stdin and running.stdout
        os.write(running.stdin.fileno(), b"one\n")
        assert running.stdout.readline() == b"<one>\n"


def test_more_data_than_the_memory_limit_passes_through(python_cell: Cell) -> None:
    ran = line(
        python_cell, "yes 0123456789 | head -c 200000000 | grep 5 | wc -c", "--memory", "64MiB", "--timeout", "5m"
    )
    assert ran.stdout == "199999998\n"


def test_python_starts_python_and_the_shell(python_cell: Cell) -> None:
    source = """
        import asyncio, os, shutil, subprocess, sys
        print(subprocess.check_output([sys.executable, "-c", "print(input()[::-1])"], input="ab", text=True), end="")
        print(subprocess.run("echo $V | tr a b; exit 3", shell=True, env={"V": "a"}, capture_output=True))
        first = subprocess.Popen(["seq", "100000"], stdout=subprocess.PIPE)
        print(subprocess.check_output(["tail", "-n1"], stdin=first.stdout), first.wait())
        print(os.waitstatus_to_exitcode(os.system("exit 2")), repr(os.popen("pwd").read() == os.getcwd() + "\\n"))
        print(shutil.which("jq"), shutil.which("git"))
        try: subprocess.run(["sleep", "60"], timeout=0.05)
        except subprocess.TimeoutExpired: print("timed out")
        try: subprocess.run(["git", "status"])
        except FileNotFoundError as error: print(error.filename)
        async def main():
            child = await asyncio.create_subprocess_exec("rev", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            print(await child.communicate(b"abc\\n"))
        asyncio.run(main())
    """
    ran = script(python_cell, source)
    assert ran.stdout.splitlines() == [
        "ba",
        "CompletedProcess(args='echo $V | tr a b; exit 3', returncode=3, stdout=b'b\\n', stderr=b'')",
        "b'100000\\n' 0",
        "2 True",
        "/usr/bin/jq None",
        "timed out",
        "git",
        "(b'cba\\n', None)",
    ]
    assert "--native" in ran.stderr


@pytest.mark.parametrize(
    "folder", ["~/.claude/skills/demo", "$HOME/.codex/skills/demo", ".agents/skills/demo", "/mnt/skills/public/demo"]
)
def test_another_agents_path_gets_its_skill_path_as_a_hint(rows: Cell, folder: str) -> None:
    assert "use /skill/scripts/rows.py" in line(rows, f"python3 {folder}/scripts/rows.py data.csv", code=2).stderr


@pytest.mark.parametrize("saved", [b"if true; then\r\n  exit\r\nfi\r\n", b"\xef\xbb\xbfset -e; exit\n"])
def test_a_script_saved_for_windows_says_so(python_cell: Cell, saved: bytes) -> None:
    python_cell.write(demo(python_cell, {}) / "run.sh", saved)
    ran = python_cell.run("exec", "skills/demo", "run.sh", code=None)
    assert ran.code != 0 and "saved for Windows" in ran.stderr


def test_rg_follows_the_ignore_files_that_it_may_read_and_asks_for_no_others(python_cell: Cell) -> None:
    for name, content in {".gitignore": "built/\n", "src/a.txt": "word", "src/built/a.txt": "word"}.items():
        python_cell.write(name, content)
    ran = line(python_cell, "cd src; rg -l word .", "--read", ".")
    assert (ran.stdout, ran.stderr) == ("./a.txt\n", "")
    assert "--read /etc/gitconfig" in line(python_cell, "rg a /etc/gitconfig", code=2).stderr
