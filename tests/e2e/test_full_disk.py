"""On a full disk each write fails with a clear error, leaves the old content whole, and works once there is room."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from mmap import PAGESIZE

import pytest
from conftest import BINARY, PREPARED_HOME, Cell
from gateway_servers import mock
from mcp_clients import PATIENCE, Wire, running, text
from probe_skill import SKILLS, command, probe, reports
from small_disk import SmallDisk, small_disk

NO_ROOM = "No space left on device"
OLD = b"precious\n" * 100


@pytest.fixture
def disk(python_cell: Cell) -> Iterator[SmallDisk]:
    with small_disk(python_cell) as disk:
        yield disk


@pytest.fixture
def home(disk: SmallDisk) -> SmallDisk:
    """The disk holds the user's home and skillcell's, but for the cache of compiled code."""
    disk.cell.env |= {"SKILLCELL_HOME": str(disk.path), "HOME": str(disk.path / "user")}
    (disk.view / "user").mkdir()
    (disk.view / "cache").symlink_to(PREPARED_HOME / "cache")
    return disk


@contextmanager
def serving(disk: SmallDisk, *args: object) -> Iterator[Wire]:
    words = disk.command("serve", *SKILLS, *args)
    with running(disk.cell, *words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        server = Wire(process)
        server.greet()
        yield server


def fails_whole_then_works(disk: SmallDisk, *args: object, free_pages: int = 0) -> None:
    before = disk.files()
    with disk.full(free_pages):
        said = disk.run(*args, code=1).stderr
        assert NO_ROOM in said
        assert str(disk.path) in said
        assert disk.files() == before
    disk.run(*args)
    assert disk.files() != before


@pytest.mark.parametrize(
    ("earlier", "edit"),
    [
        ("allow notes --read docs --yes", "allow notes --write docs --yes"),
        ("allow notes --read docs --yes", "revoke notes"),
        ("disable csv-json", "disable notes"),
        ("disable notes", "enable notes"),
        ("disable csv-json", "allow --project --yes"),
        ("workflow add --template browser", "workflow add --template database"),
    ],
)
def test_editing_the_policy_and_the_state(home: SmallDisk, earlier: str, edit: str) -> None:
    home.cell.skill(home.view / "user/.agents/skills/notes")
    home.cell.skill(".agents/skills/local")
    home.cell.write("docs/a.md", "")
    home.run(*earlier.split())
    fails_whole_then_works(home, *edit.split())


def test_editing_a_client_s_settings(home: SmallDisk) -> None:
    home.cell.write(home.view / "user/.codex/config.toml", 'model = "mine"\n')
    fails_whole_then_works(home, "connect", "codex", "--apply")


def test_refreshing_the_list_of_tools(home: SmallDisk) -> None:
    for kind in ("db", "browser"):
        home.cell.write(f"{kind}.json", json.dumps({"mcpServers": {kind: mock(home.cell, kind)}}))
    (home.view / "cache").unlink()
    home.run("refresh", "--mcp-config", "db.json")
    fails_whole_then_works(home, "refresh", "--mcp-config", "browser.json")


@pytest.mark.parametrize("free_pages", [0, 1, 2, 4])
@pytest.mark.parametrize("change", ["install vendor/other --yes", "update --yes"])
def test_changing_the_store(home: SmallDisk, change: str, free_pages: int) -> None:
    """With more room, a later one of its writes is the one that fails."""
    home.run("install", home.cell.skill("vendor/notes", body="First."), "--yes")
    for name in ("notes", "other"):
        home.cell.write(home.cell.skill(f"vendor/{name}", body="Second.") / "data.txt", "x" * 3 * PAGESIZE)
    fails_whole_then_works(home, *change.split(), free_pages=free_pages)
    home.run("verify")


def test_removing_a_skill(home: SmallDisk) -> None:
    home.run("install", home.cell.skill("vendor/notes"), "--yes")
    fails_whole_then_works(home, "remove", "notes")


def test_writing_a_project_s_lock_file(disk: SmallDisk) -> None:
    lock = ("--lock", disk.path / "skillcell.lock")
    disk.run("install", disk.cell.skill("vendor/notes"), "--yes", *lock)
    fails_whole_then_works(disk, "install", disk.cell.skill("vendor/other"), "--yes", *lock)
    disk.run("verify", *lock)


def refusals(home: SmallDisk) -> list[str]:
    return [event["cause"] for event in reports(home.run("log", "--denied", "--json").stdout) if "by" in event]


def tear_at_next_write(home: SmallDisk) -> None:
    """Pad the audit log's last line, so that its page has room for only the start of another."""
    [log] = home.view.glob("**/audit*")
    lines = log.read_bytes().removesuffix(b"\n")
    log.write_bytes(lines + b" " * (-(len(lines) + 60) % PAGESIZE) + b"\n")


def test_the_audit_log_records_refusals_after_a_torn_line(home: SmallDisk) -> None:
    probe(home.cell)
    home.run(*command(["count"]))
    tear_at_next_write(home)
    with home.full():
        assert NO_ROOM in home.run(*command(["count"])).stderr
    home.run(*command(["read", str(home.cell.write("private.txt", ""))]))
    assert refusals(home) == ["read"]


def test_a_server_records_the_refusals_that_it_could_not_write(home: SmallDisk) -> None:
    probe(home.cell)
    private = str(home.cell.write("private.txt", ""))
    home.run(*command(["count"]))
    tear_at_next_write(home)
    with serving(home) as server:
        with home.full():
            server.call("demo__act", steps=[["write", private, "new"]])
            assert refusals(home) == []
        server.call("demo__act", steps=[["read", private]])
    assert refusals(home) == ["write", "read"]


def test_saving_a_program_s_output(disk: SmallDisk) -> None:
    probe(disk.cell)
    disk.cell.write(disk.view / "report.txt", OLD)
    steps = json.dumps([["repeat", "x", 10 * PAGESIZE]])
    arguments = {"skill": "demo", "file": "command.wasm", "args": [steps], "stdout_to": str(disk.path / "report.txt")}
    with serving(disk, "--write", disk.path) as server:
        with disk.full(free_pages=2):
            failed = server.call("exec", **arguments)
            assert failed["isError"]
            assert NO_ROOM in text(failed)
            assert disk.files() == {"report.txt": OLD}
        assert not server.call("exec", **arguments)["isError"]
    assert reports((disk.view / "report.txt").read_text()) == [{"ok": "x" * 10 * PAGESIZE}]


def test_a_script_is_told_that_the_disk_is_full(disk: SmallDisk) -> None:
    source = f"with open('{disk.path}/new.txt', 'w') as file: file.write('text')"
    with disk.full():
        ran = disk.run("exec", disk.cell.skill("skills/demo"), "--code", source, "--write", disk.path, code=1)
    assert f"OSError: [Errno 28] {NO_ROOM}" in ran.stderr


@pytest.mark.parametrize(
    ("args", "code"),
    [
        pytest.param([*SKILLS, "exec", "demo", "--code", "print(1)"], 125, id="exec"),
        pytest.param([*SKILLS, "exec", "demo", "--code", "print('x' * 2**20)"], 125, id="exec with much output"),
        pytest.param([*SKILLS, "call", "demo__act", '{"steps": []}'], 1, id="call"),
        pytest.param([*SKILLS, "activate", "demo"], 1, id="activate"),
    ],
)
def test_standard_output_that_cannot_be_written_fails_the_command(
    python_cell: Cell, args: list[str], code: int
) -> None:
    probe(python_cell)
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [BINARY, *args],
            input=b"",
            stdout=full,
            stderr=subprocess.PIPE,
            cwd=python_cell.project,
            env=python_cell.env,
            timeout=5 * PATIENCE,
        )
    assert done.returncode == code
    assert NO_ROOM in done.stderr.decode()


def test_exec_names_the_full_disk_when_the_program_crashes_on_it(python_cell: Cell) -> None:
    test_standard_output_that_cannot_be_written_fails_the_command(python_cell, command(["repeat", "x", 1 << 20]), 125)


def test_a_rewrite_that_a_full_disk_cut_short_is_listed_and_can_be_undone(disk: SmallDisk) -> None:
    disk.cell.write("prices.csv", "item,price\n" + "tea,3\n" * 5000)
    disk.cell.write(disk.view / "prices.json", OLD)
    arguments = json.dumps({"input": "prices.csv", "output": str(disk.path / "prices.json"), "overwrite": True})
    with disk.full():
        failed = disk.run("call", "csv-to-json", arguments, "--read", ".", "--write", disk.path, code=1)
        assert f"changed: changed {disk.path}/prices.json" in failed.stderr
        disk.run("undo")
    assert disk.files() == {"prices.json": OLD}
