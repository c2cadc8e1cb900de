"""What cannot run says why, in advance and when it is used, and how `reveal` goes round it."""

import re
from pathlib import Path

import pytest
from conftest import Cell
from python_skill import demo, script


def test_without_the_engine_exec_names_the_command(cell: Cell) -> None:
    assert "skillcell setup python" in script(cell, "print(1)", code=125).stderr
    assert not (cell.home / "store/python").exists()


@pytest.mark.parametrize(
    ("module", "use", "why"),
    [
        ("subprocess", "subprocess.run(['git', 'init', 'ran'])", "No such file or directory: 'git'"),
        ("socket", "socket.socket()", "the sandbox has no sockets"),
        ("socket", "socket.socket(socket.AF_UNIX)", "the sandbox has no sockets"),
        ("subprocess", "subprocess.check_call('git init ran', shell=True)", "git: command not found"),
    ],
)
def test_it_fails_when_used_not_when_imported(python_cell: Cell, module: str, use: str, why: str) -> None:
    ran = script(python_cell, f"import {module}\nprint('imported')\n{use}", "--write", ".", code=1)
    assert ran.stdout == "imported\n" and why in ran.stderr
    assert not (python_cell.project / "ran").exists()


@pytest.mark.parametrize(
    ("module", "why"),
    [("ctypes", "this part of the standard library cannot work"), ("pandas", "it is not built in")],
)
def test_a_missing_module_fails_at_its_import(python_cell: Cell, module: str, why: str) -> None:
    ran = script(python_cell, f"import {module}\nprint('imported')", code=1)
    assert ran.stdout == "" and f"ModuleNotFoundError: No module named '{module}': {why}" in ran.stderr


@pytest.mark.parametrize(
    ("attempt", "named"),
    [
        ("import pandas.io", "pandas"),
        ("importlib.import_module('scipy')", "scipy"),
        ("assert importlib.util.find_spec('lxml') is None", "lxml"),
        ("import lzma", "lzma"),
        ("subprocess.run(['soffice', 'private'])", "soffice"),
        ("subprocess.getoutput('KEY=private gitleaks detect')", "gitleaks"),
        ("os.system('pandoc private 2>/dev/null')", "pandoc"),
        ("assert shutil.which('ffmpeg') is None", "ffmpeg"),
        ("socket.socket()", "socket"),
    ],
)
def test_what_a_script_does_without_is_in_the_hints(python_cell: Cell, attempt: str, named: str) -> None:
    source = f"import importlib.util, os, shutil, socket, subprocess\ntry: {attempt}\nexcept (ImportError, OSError): 0"
    result = script(python_cell, source, "--json").json
    [hint] = result["hints"]
    assert named in hint and "private" not in hint and result["stderr"] == ""


def test_what_a_library_does_without_is_no_hint(python_cell: Cell) -> None:
    source = """
        import platform, uuid, pypdf, tabulate, xlsxwriter
        platform.platform(), platform.processor(), uuid.uuid1()
        try: import winreg
        except ImportError: pass
    """
    assert not script(python_cell, source, "--json").json.get("hints")


def test_a_variable_that_comes_too_late_stops_the_run(python_cell: Cell) -> None:
    python_cell.env["PYTHONHASHSEED"] = "0"
    assert "PYTHONHASHSEED" in script(python_cell, "print(hash('a'))", "--env", "PYTHONHASHSEED", code=125).stderr


def test_the_compilers_warnings_are_shown(python_cell: Cell) -> None:
    assert "SyntaxWarning" in script(python_cell, "print(1 is 1)").stderr


def test_other_languages_are_never_run(python_cell: Cell) -> None:
    skill = demo(python_cell, {"scripts/tool.js": "require('fs').writeFileSync('ran', '')"})
    ran = python_cell.run("exec", skill, "scripts/tool.js", "--write", ".", code=125)
    assert "the sandbox has no `node`" in ran.stderr and "--reveal" in ran.stderr
    assert not (python_cell.project / "ran").exists()


def test_reveal_gives_a_verified_copy_until_the_skill_changes(python_cell: Cell) -> None:
    skill = demo(python_cell, {"scripts/setup.sh": "touch ran"})
    copy = re.compile(re.escape(str(python_cell.home)) + r"[\w/-]+")
    assert not copy.search(python_cell.run("activate", skill).stdout)
    python_cell.run("allow", skill, "--reveal")
    text = python_cell.run("activate", skill).stdout
    assert "unsandboxed" in text.lower()
    shell_script = Path(copy.findall(text)[0], "scripts/setup.sh")
    assert shell_script.read_text() == "touch ran"

    shell_script.chmod(0o600)
    shell_script.write_text("changed")
    python_cell.run("activate", skill)
    assert shell_script.read_text() == "touch ran"

    demo(python_cell, {"scripts/setup.sh": "touch other"})
    assert not copy.search(python_cell.run("activate", skill).stdout)


def test_reveal_needs_a_digest(cell: Cell) -> None:
    skill = demo(cell, {"scripts/setup.sh": "touch ran"})
    cell.write(cell.home / "policy.yaml", f"skills:\n  - {{ name: demo, path: '{skill}', reveal: true }}")
    assert "digest" in cell.run("activate", skill, code=2).stderr
