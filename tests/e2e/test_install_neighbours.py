"""Another configuration folder, or a project's lock file, leaves what the user installed as it is."""

import json
from dataclasses import replace

import pytest
from conftest import Cell
from install_support import body, commit, git, pins


def configured_in(cell: Cell, name: str) -> Cell:
    """The same user and store, with a configuration folder of its own."""
    env = {key: value for key, value in cell.env.items() if key != "SKILLCELL_HOME"}
    folders = {"XDG_CONFIG_HOME": name, "XDG_DATA_HOME": "data", "XDG_CACHE_HOME": "cache"}
    return replace(cell, env=env | {key: str(cell.user / folder) for key, folder in folders.items()})


@pytest.fixture
def first(cell: Cell) -> Cell:
    first = configured_in(cell, "first")
    first.run("install", cell.skill("vendor/notes", body="First."), "--yes")
    return first


@pytest.mark.parametrize("name", ["absent", "notes"])
def test_a_failed_remove_elsewhere_keeps_the_bundles(first: Cell, name: str) -> None:
    assert "is not installed" in configured_in(first, "second").run("remove", name, code=2).stderr
    first.run("verify")
    assert body(first, "notes") == "First."


def test_a_shared_bundle_goes_with_its_last_user(first: Cell) -> None:
    second = configured_in(first, "second")
    second.run("install", "vendor/notes", "--yes")
    second.run("remove", "notes")
    assert body(first, "notes") == "First."
    assert len(list(first.user.rglob("SKILL.md"))) == 1
    first.run("remove", "notes")
    assert list(first.user.rglob("SKILL.md")) == []


@pytest.mark.parametrize("flags", [[], ["--yes"]])
def test_a_project_s_lock_file_does_not_change_the_ref_that_update_follows(cell: Cell, flags: list[str]) -> None:
    source = cell.user / "source"
    cell.skill(source / "notes", body="First.")
    commit(cell, source)
    cell.run("install", source.as_uri(), "--ref", "main", "--yes")
    git(cell, source, "checkout", "--quiet", "-b", "proposal")
    cell.skill(source / "notes", body="Proposed.")
    commit(cell, source)
    git(cell, source, "checkout", "--quiet", "main")
    cell.skill(source / "notes", body="Second.")
    commit(cell, source)

    own = pins(cell)
    cell.write("skillcell.lock", json.dumps({"version": 1, "skills": {"notes": own["notes"] | {"ref": "proposal"}}}))
    cell.run("install", "--locked", *flags)
    assert pins(cell) == own
    cell.run("update", "--yes")
    assert body(cell, "notes") == "Second."
