"""What `/tmp` and `..` mean in a cell."""

import os
import tempfile
import uuid
from pathlib import Path

import pytest
from conftest import Cell
from probe_skill import command, probe, reports
from python_skill import script


@pytest.fixture
def new_name() -> Path:
    return Path(f"/tmp/skillcell-test-{uuid.uuid4()}")


def test_a_new_name_in_tmp_is_private_to_the_run(python_cell: Cell, new_name: Path) -> None:
    source = f"""
        import os
        print(os.path.exists("{new_name}"))
        with open("{new_name}", "w") as file:
            file.write("rough")
        print(open("{new_name}").read())
    """
    for _ in range(2):
        ran = script(python_cell, source)
        assert (ran.stdout, ran.stderr) == ("False\nrough\n", "")
        assert not new_name.exists()


def test_a_hint_names_what_was_left_in_tmp(python_cell: Cell, new_name: Path) -> None:
    source = f"""
        import os
        for ending in ("left", "removed"):
            with open(f"{new_name}.{{ending}}", "w") as file:
                file.write("text")
        os.remove("{new_name}.removed")
    """
    outcome = script(python_cell, source, "--json").json
    [hint] = outcome["hints"]
    assert f"{new_name}.left" in hint
    assert f"{new_name}.removed" not in hint
    assert outcome["denials"] == []
    assert hint in script(python_cell, source).stderr
    assert list(new_name.parent.glob(f"{new_name.name}*")) == []


def test_what_the_host_has_in_tmp_needs_a_grant(python_cell: Cell) -> None:
    probe(python_cell)
    with tempfile.NamedTemporaryFile(dir="/tmp") as file:
        Path(file.name).write_text("the host's")
        steps = (["read", file.name], ["write", file.name, "the cell's"], ["remove", file.name])
        assert reports(python_cell.run(*command(*steps)).stdout) == [{"error": "PermissionDenied"}] * 3
        assert Path(file.name).name not in python_cell.run(*command(["list", "/tmp"])).stdout
        granted = python_cell.run("--read", file.name, *command(["read", file.name]))
        assert reports(granted.stdout) == [{"ok": "the host's"}]


@pytest.mark.parametrize("path", ["missing/../file", "file/../file", "folder/missing/../../file", "folder/../file"])
def test_a_path_that_goes_up_again_ends_as_on_linux(python_cell: Cell, path: str) -> None:
    python_cell.write("file", "text")
    (python_cell.project / "folder").mkdir()
    try:
        os.stat(f"{python_cell.project}/{path}")
        expected = "ok"
    except OSError as error:
        expected = type(error).__name__
    source = f"""
        import os
        for act in (os.stat, open, lambda path: open(path, "a"), os.remove):
            try:
                act("{path}")
                print("ok")
            except OSError as error:
                print(type(error).__name__)
    """
    assert script(python_cell, source, "--write", ".").stdout.split() == [expected] * 4
