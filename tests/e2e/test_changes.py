"""What a call does to the user's files is listed, is not left half done, and can be undone."""

import json
import os
import shutil
import signal
import stat
from pathlib import Path
from typing import Any

import pytest
from changes_support import kinds, signalled, tree
from conftest import REPOSITORY, Cell
from mcp_clients import GUESTS, PATIENCE, audit, text, wait_for, wire
from python_skill import demo, script
from small_disk import SmallDisk, small_disk

EDIT = """
import os
with open("data/new.txt", "w") as file: file.write("fresh\\n")
with open("data/notes.txt", "w") as file: file.write("one\\n2\\n")
os.remove("data/old.txt")
open("data/temporary", "w").close()
os.remove("data/temporary")
"""
EDITED = {"data/new.txt": "created", "data/notes.txt": "changed", "data/old.txt": "removed"}

# It finishes one file, and waits with three more half written.
HALF_DONE = """
import os, time
with open("data/finished.txt", "w") as file: file.write("whole")
files = [open("data/notes.txt", "w"), open("data/old.txt", "a"), open("data/new.txt", "w")]
for file in files:
    file.write("half")
    file.flush()
print("ready", flush=True)
time.sleep(600)
"""
FINISHED = {"data/finished.txt": "created"}


@pytest.fixture
def data(python_cell: Cell) -> Path:
    python_cell.write("data/notes.txt", "one\ntwo\n")
    return python_cell.write("data/old.txt", "stale\n").parent


def change(cell: Cell, source: str, code: int = 0) -> Any:
    return script(cell, source, "--write", "data", "--json", code=code).json


def on_record(cell: Cell, *call_id: str) -> dict[str, str]:
    return kinds(cell, cell.run("changes", *call_id, "--json").json["changes"])


def logs(cell: Cell) -> list[Path]:
    return sorted((cell.home / "store/changes").glob("*"))


def set_policy(cell: Cell, changes: str) -> None:
    cell.write(cell.home / "policy.yaml", f"changes: {{ {changes} }}")


def contents(folder: Path) -> dict[str, str]:
    return {file.name: file.read_text() for file in folder.iterdir()}


def assert_only_the_finished_file_is_new(cell: Cell, data: Path) -> None:
    assert contents(data) == {"notes.txt": "one\ntwo\n", "old.txt": "stale\n", "finished.txt": "whole"}
    assert on_record(cell) == FINISHED


def test_a_result_lists_what_was_created_changed_and_removed(python_cell: Cell, data: Path) -> None:
    result = change(python_cell, EDIT)
    assert kinds(python_cell, result["changes"]) == EDITED
    assert on_record(python_cell, result["id"]) == EDITED
    assert "more_changes" not in result


def test_plain_output_lists_changes_on_standard_error_even_after_a_failure(python_cell: Cell, data: Path) -> None:
    ran = script(python_cell, EDIT + "raise SystemExit(3)", "--write", "data", code=3)
    assert ran.stdout == ""
    for path, kind in EDITED.items():
        assert f"changed: {kind} {python_cell.project / path}" in ran.stderr.splitlines()


def test_an_mcp_result_lists_changes(python_cell: Cell, data: Path) -> None:
    with wire(python_cell, "--skills", demo(python_cell, {}), "--write", "data") as server:
        result = server.call("exec", skill="demo", code=EDIT)
    assert kinds(python_cell, result["structuredContent"]["changes"]) == EDITED
    assert on_record(python_cell, result["structuredContent"]["id"]) == EDITED


def test_an_mcp_result_tells_the_model_of_changes(python_cell: Cell, data: Path) -> None:
    with wire(python_cell, "--skills", demo(python_cell, {}), "--write", "data") as server:
        result = server.call("exec", skill="demo", code=EDIT)
    assert python_cell.run("changes", "--json").json["id"] in text(result)
    for path, kind in EDITED.items():
        assert f"{kind} {python_cell.project / path}" in text(result)


def nested_steps(data: Path) -> list[Any]:
    inner = [["write", str(data / "notes.txt"), "inner"], ["remove", str(data / "old.txt")]]
    return [["write", str(data / "new.txt"), "outer"], ["call", "helper__act", {"steps": inner}]]


def two_probes(cell: Cell) -> list[object]:
    """Flags for a probe that may call a copy of itself. A script cannot call tools."""
    helper = cell.skill("skills/helper")
    for name in ("skill.wasm", "tools.json"):
        shutil.copy(REPOSITORY / "tests/guests/probe" / name, helper)
    return [*GUESTS, "--skills", helper, "--tool", "helper__act", "--write", "data"]


def test_nested_calls_are_listed_and_undone_with_the_top_call(python_cell: Cell, data: Path) -> None:
    before = tree(data)
    arguments = json.dumps({"steps": nested_steps(data)})
    result = python_cell.run("call", "probe__act", arguments, *two_probes(python_cell), "--json").json
    assert kinds(python_cell, result["changes"]) == EDITED
    python_cell.run("undo", result["id"])
    assert tree(data) == before


def test_an_mcp_result_lists_the_changes_of_nested_calls(python_cell: Cell, data: Path) -> None:
    with wire(python_cell, *two_probes(python_cell)) as server:
        said = text(server.call("probe__act", steps=nested_steps(data)))
    for path, kind in EDITED.items():
        assert f"{kind} {python_cell.project / path}" in said


def test_a_long_list_is_summed_up(python_cell: Cell, data: Path) -> None:
    source = "import os\nfor n in range(130): open(f'data/{n:03}', 'w').close()\nos.remove('data/old.txt')"
    result = change(python_cell, source)
    assert len(result["changes"]) == 100
    assert result["more_changes"] == {"created": 30, "changed": 0, "removed": 1}
    assert len(on_record(python_cell)) == 131

    python_cell.run("undo")
    plain = script(python_cell, source, "--write", "data").stderr
    python_cell.run("undo")
    with wire(python_cell, "--skills", demo(python_cell, {}), "--write", "data") as server:
        for_a_model = text(server.call("exec", skill="demo", code=source))
    for said in (plain, for_a_model):
        shown = said.count(f"created {data}/")
        assert 0 < shown < 50
        assert f"{130 - shown} created, 0 changed, 1 removed" in said


def test_changes_shows_the_difference(python_cell: Cell, data: Path) -> None:
    call_id = change(python_cell, EDIT)["id"]
    assert {" one", "-two", "+2", "+fresh", "-stale"} <= set(python_cell.run("changes").stdout.splitlines())
    shown = python_cell.run("changes", "--json").json
    assert (shown["id"], shown["tool"]) == (call_id, "demo__exec")
    diffs = {Path(entry["path"]).name: entry["diff"] for entry in shown["changes"]}
    assert diffs["notes.txt"].endswith(" one\n-two\n+2\n")


def test_a_time_limit_puts_half_written_files_back(python_cell: Cell, data: Path) -> None:
    result = script(python_cell, HALF_DONE, "--write", "data", "--timeout", "3s", "--json", code=125).json
    assert (result["stdout"], result["error"]["kind"]) == ("ready\n", "limit")
    assert kinds(python_cell, result["changes"]) == FINISHED
    assert_only_the_finished_file_is_new(python_cell, data)


def test_an_mcp_cancellation_puts_half_written_files_back(python_cell: Cell, data: Path) -> None:
    last = data / "new.txt"
    with wire(python_cell, "--skills", demo(python_cell, {}), "--write", "data") as server:
        request = server.start_call("exec", skill="demo", code=HALF_DONE)
        wait_for(lambda: last.exists() and last.read_text() == "half")
        server.notify("notifications/cancelled", {"requestId": request})
        wait_for(lambda: [event for event in audit(python_cell) if event.get("cause") == "cancelled"])
        wait_for(lambda: on_record(python_cell) == FINISHED)
        assert_only_the_finished_file_is_new(python_cell, data)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_puts_half_written_files_back(python_cell: Cell, data: Path, name: str) -> None:
    ran = signalled(python_cell, HALF_DONE, signal.Signals[name])
    assert ran.code == 128 + signal.Signals[name]
    assert_only_the_finished_file_is_new(python_cell, data)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_the_command_lists_finished_files_after_a_signal(python_cell: Cell, data: Path, name: str) -> None:
    ran = signalled(python_cell, HALF_DONE, signal.Signals[name])
    assert f"changed: created {data}/finished.txt" in ran.stderr


def test_a_server_that_is_terminated_puts_half_written_files_back(python_cell: Cell, data: Path) -> None:
    last = data / "new.txt"
    with wire(python_cell, "--skills", demo(python_cell, {}), "--write", "data") as server:
        server.start_call("exec", skill="demo", code=HALF_DONE)
        wait_for(lambda: last.exists() and last.read_text() == "half")
        server.process.terminate()
        server.process.wait(PATIENCE)
    assert_only_the_finished_file_is_new(python_cell, data)


def test_a_file_that_a_script_never_closes_is_kept_when_it_ends(python_cell: Cell, data: Path) -> None:
    result = change(python_cell, "file = open('data/notes.txt', 'w'); file.write('meant')")
    assert (data / "notes.txt").read_text() == "meant"
    assert kinds(python_cell, result["changes"]) == {"data/notes.txt": "changed"}


def test_undo_restores_contents_modes_folders_and_names(python_cell: Cell, data: Path) -> None:
    python_cell.write("data/gone/deep/run.sh", "#!/bin/sh\n").chmod(0o750)
    python_cell.write("data/gone/read-only", bytes(range(256))).chmod(0o400)
    python_cell.write("data/moved/inside.txt", "inside")
    (data / "gone/deep").chmod(0o710)
    (data / "gone/link").symlink_to("read-only")
    before = tree(data)
    source = """
        import os, shutil
        shutil.rmtree("data/gone")
        os.makedirs("data/made/deep")
        os.rename("data/moved", "data/made/deep/here")
        with open("data/made/deep/here/inside.txt", "r+") as file: file.write("IN")
        os.replace("data/old.txt", "data/notes.txt")
        os.chmod("data/notes.txt", 0o400)
    """
    result = change(python_cell, source)
    assert sorted(os.listdir(data)) == ["made", "notes.txt"]
    undone = python_cell.run("undo", "--json").json
    assert undone == {"id": result["id"], "undone": result["changes"], "left": {}}
    assert tree(data) == before


def test_each_undo_takes_back_one_more_call(python_cell: Cell, data: Path) -> None:
    for word in ("first", "second"):
        change(python_cell, f"with open('data/old.txt', 'w') as file: file.write({word!r})")
    for expected in ("first", "stale\n"):
        python_cell.run("undo")
        assert (data / "old.txt").read_text() == expected
    assert "no call has changes" in python_cell.run("undo", code=2).stderr


def test_undo_works_after_the_host_was_killed(python_cell: Cell, data: Path) -> None:
    before = tree(data)
    assert signalled(python_cell, HALF_DONE, signal.SIGKILL).code == -signal.SIGKILL
    assert (data / "notes.txt").read_text() == "half"
    python_cell.run("undo")
    assert tree(data) == before


def test_undo_leaves_what_was_changed_since(python_cell: Cell, data: Path) -> None:
    change(python_cell, EDIT + "open('data/untouched', 'w').close()")
    mine = {name: "my own work" for name in ("new.txt", "notes.txt", "old.txt")}
    for name, content in mine.items():
        (data / name).write_text(content)

    result = python_cell.run("undo", "--json", code=1).json
    assert kinds(python_cell, result["undone"]) == {"data/untouched": "created"}
    assert result["left"] == {str(data / name): "it has been changed since" for name in mine}
    again = python_cell.run("undo", code=1)
    assert "changed since" in again.stdout + again.stderr
    assert contents(data) == mine


def test_undo_leaves_a_new_folder_that_holds_the_users_file(python_cell: Cell, data: Path) -> None:
    change(python_cell, "import os; os.mkdir('data/out'); open('data/out/theirs', 'w').close()")
    (data / "out/mine").write_text("my own work")
    assert list(python_cell.run("undo", "--json", code=1).json["left"]) == [str(data / "out")]
    assert contents(data / "out") == {"mine": "my own work"}


def test_undo_leaves_what_was_changed_after_a_kill(python_cell: Cell, data: Path) -> None:
    # The log of a killed call cannot tell its own last write from one that follows within milliseconds.
    source = HALF_DONE.replace('print("ready"', 'time.sleep(0.2); print("ready"')
    signalled(python_cell, source, signal.SIGKILL)
    (data / "notes.txt").write_text("my own work")
    assert list(python_cell.run("undo", "--json", code=1).json["left"]) == [str(data / "notes.txt")]
    assert contents(data) == {"notes.txt": "my own work", "old.txt": "stale\n"}


def test_undo_leaves_an_older_folder_that_was_moved_in_after_a_kill(python_cell: Cell, data: Path) -> None:
    mine = {name: "my own work, and the only copy" for name in ("new.txt", "notes.txt", "old.txt")}
    for name, content in mine.items():
        python_cell.write(f"other/{name}", content)
    signalled(python_cell, HALF_DONE, signal.SIGKILL)
    data.rename(python_cell.project / "broken")
    (python_cell.project / "other").rename(data)
    ran = python_cell.run("undo", code=None)
    assert (contents(data), ran.code) == (mine, 1)


def test_undo_works_after_a_stop_in_a_renamed_folder(python_cell: Cell, data: Path) -> None:
    python_cell.write("data/a/precious", "the only copy")
    before = tree(data)
    source = """
        import os, time
        held = open("data/a/log", "w")
        os.rename("data/a", "data/b")
        os.remove("data/b/precious")
        print("ready", flush=True)
        time.sleep(600)
    """
    signalled(python_cell, source, signal.SIGTERM)
    ran = python_cell.run("undo", code=None)
    assert (tree(data), ran.code) == (before, 0), ran


def test_no_mcp_tool_undoes(python_cell: Cell, data: Path) -> None:
    call_id = change(python_cell, EDIT)["id"]
    with wire(python_cell, "--skills", demo(python_cell, {}), "--write", "data") as server:
        tools = server.tools()
        assert "exec" in tools and not [name for name in tools if "undo" in name]
        assert server.call("call", name="undo", arguments={"id": call_id})["isError"]
    assert on_record(python_cell) == EDITED


def test_the_log_is_private_whatever_the_umask(python_cell: Cell, data: Path) -> None:
    umask = os.umask(0)
    try:
        change(python_cell, EDIT)
    finally:
        os.umask(umask)
    [log] = logs(python_cell)
    assert b"stale" in log.read_bytes()
    assert [stat.filemode(path.stat().st_mode) for path in (log.parent, log)] == ["drwx------", "-rw-------"]


def test_no_grant_reaches_the_log(python_cell: Cell, data: Path) -> None:
    change(python_cell, EDIT)
    [log] = logs(python_cell)
    kept = log.read_bytes()
    source = """
        import os, sys
        log = sys.argv[1]
        print(open("data/new.txt").read(), end="")
        for act in open, os.remove, lambda path: open(path, "w"), lambda path: os.listdir(os.path.dirname(path)):
            try: act(log)
            except OSError as error: print(type(error).__name__)
    """
    ran = script(python_cell, source, "--write", python_cell.home.parent, "--", log)
    assert ran.stdout.splitlines() == ["fresh", *["PermissionError"] * 4]
    assert log.read_bytes() == kept


DESTROYING = {
    "rewrite": "open('data/big', 'w')",
    "overwrite": "open('data/big', 'r+b', buffering=0).write(bytes(2 << 20))",
    "truncate": "import os; os.truncate('data/big', 1)",
    "remove": "import os; os.remove('data/big')",
    "rename over": "import os; os.replace('data/old.txt', 'data/big')",
}


@pytest.mark.parametrize("act", DESTROYING)
def test_a_change_whose_old_content_is_too_large_is_refused(python_cell: Cell, data: Path, act: str) -> None:
    set_policy(python_cell, "size: 32KiB")
    python_cell.write("data/big", b"x" * (2 << 20))
    before = tree(data)
    result = change(python_cell, DESTROYING[act], code=1)
    assert "PermissionError" in result["stderr"]
    assert "changes.size" in result["denials"][0]["hint"]
    assert tree(data) == before
    assert not result.get("changes")


def test_a_policy_that_keeps_nothing_still_lists(python_cell: Cell, data: Path) -> None:
    set_policy(python_cell, "keep: false")
    result = change(python_cell, EDIT)
    assert kinds(python_cell, result["changes"]) == EDITED
    assert (result.get("id"), logs(python_cell)) == (None, [])


def test_the_oldest_logs_are_dropped_to_stay_within_the_size(python_cell: Cell, data: Path) -> None:
    set_policy(python_cell, "size: 250KiB")
    python_cell.write("data/big", bytes(100_000))
    ids = [change(python_cell, "open('data/big', 'w').write('x' * 100_000)")["id"] for _ in range(3)]
    assert [log.name for log in logs(python_cell)] == ids[1:]


def test_a_log_is_dropped_when_it_is_too_old(python_cell: Cell, data: Path) -> None:
    call_id = change(python_cell, EDIT)["id"]
    set_policy(python_cell, "age: 1ms")
    assert "no record" in python_cell.run("undo", call_id, code=2).stderr
    assert logs(python_cell) == []


def test_a_call_that_writes_nothing_makes_no_log(python_cell: Cell, data: Path) -> None:
    result = change(python_cell, "print(open('data/old.txt', 'r+').read()); open('/scratch/a', 'w').write('a')")
    assert not result.get("id") and not result.get("changes")
    assert not (python_cell.home / "store/changes").exists()


def test_appending_does_not_copy_the_file(python_cell: Cell, data: Path) -> None:
    big = python_cell.write("data/big.log", "")
    os.truncate(big, 1 << 30)
    change(python_cell, "with open('data/big.log', 'a') as file: file.write('line\\n')")
    [log] = logs(python_cell)
    assert big.stat().st_size == (1 << 30) + 5
    assert log.stat().st_size < 4096
    python_cell.run("undo")
    assert big.stat().st_size == 1 << 30


def change_on(disk: SmallDisk, source: str, code: int = 0) -> Any:
    skill = demo(disk.cell, {"scripts/main.py": source})
    return disk.run("exec", skill, "scripts/main.py", "--write", "data", "--json", code=code).json


@pytest.mark.linux
def test_a_store_that_fills_up_refuses_the_change_and_can_undo_the_rest(python_cell: Cell, data: Path) -> None:
    big = python_cell.write("data/big", b"x" * (2 << 20))
    before = tree(data)
    with small_disk(python_cell, python_cell.home / "store/changes") as disk:
        result = change_on(disk, EDIT + DESTROYING["rewrite"], code=1)
        assert "No space left" in result["denials"][0]["message"]
        assert big.read_bytes() == before["big"].content
        assert kinds(python_cell, result["changes"]) == EDITED
        disk.run("undo")
    assert tree(data) == before


@pytest.mark.linux
def test_nothing_is_changed_while_the_store_is_full(python_cell: Cell, data: Path) -> None:
    before = tree(data)
    with small_disk(python_cell, python_cell.home / "store/changes") as disk:
        disk.fill()
        [denial] = change_on(disk, "open('data/notes.txt', 'w')", code=1)["denials"]
    assert "No space left" in denial["message"] and "keep: false" in denial["hint"]
    assert tree(data) == before


@pytest.mark.linux
def test_undo_works_when_the_store_is_full(python_cell: Cell, data: Path) -> None:
    before = tree(data)
    with small_disk(python_cell, python_cell.home / "store/changes") as disk:
        change_on(disk, EDIT)
        disk.fill()
        disk.run("undo")
    assert tree(data) == before


@pytest.mark.linux
def test_undo_restores_a_file_whose_rewrite_filled_its_disk(python_cell: Cell, data: Path) -> None:
    with small_disk(python_cell, data) as disk:
        (disk.view / "report").write_bytes(b"old" * 200_000)
        before = tree(disk.view)
        result = change_on(disk, "with open('data/report', 'wb') as file: file.write(bytes(2 << 20))", code=1)
        assert "No space left" in result["stderr"]
        assert kinds(python_cell, result["changes"]) == {"data/report": "changed"}
        disk.run("undo")
        assert tree(disk.view) == before


@pytest.mark.linux
def test_an_undo_that_finds_no_room_can_be_tried_again(python_cell: Cell, data: Path) -> None:
    with small_disk(python_cell, data) as disk:
        (disk.view / "report").write_bytes(b"old" * 200_000)
        before = tree(disk.view)
        change_on(disk, "import os; os.remove('data/report')")
        disk.fill()
        assert "No space left" in disk.run("undo", "--json", code=1).json["left"][str(data / "report")]
        (disk.view / "filler").unlink()
        disk.run("undo")
        assert tree(disk.view) == before


def test_a_removal_that_a_kill_forestalled_is_not_listed(python_cell: Cell, data: Path) -> None:
    made = data / "made"
    result = change(python_cell, "open('data/made', 'w').close()")
    found = made.stat()
    modified = divmod(found.st_mtime_ns, 10**9)
    before = {"kind": "file", "mode": stat.S_IMODE(found.st_mode), "size": 0, "modified": modified}
    action = {"remove": {"owner": [found.st_uid, found.st_gid], "target": None}}
    with (python_cell.home / "store/changes" / result["id"]).open("a") as log:
        print(json.dumps({"begin": {"action": action, "path": str(made), "before": before, "time": 0}}), file=log)
    assert on_record(python_cell, result["id"]) == {"data/made": "created"}
    python_cell.run("undo")
    assert not made.exists()
