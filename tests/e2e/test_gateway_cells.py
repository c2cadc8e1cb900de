"""A server with a `grant` runs in a native cell."""

import json
import os
import signal
from pathlib import Path
from typing import Any

import pytest
from conftest import Cell
from gateway_servers import Gateway, gateway, npm
from mcp_clients import audit, text, wait_for, wire
from native_support import processes_with


@pytest.fixture
def servers(cell: Cell) -> Gateway:
    """The real filesystem server, configured for the whole machine."""
    cell.write("docs/guide.md", "Read me.")
    cell.write("out/old.txt", "old")
    cell.write("private.txt", "in the project")
    cell.write(cell.user / ".ssh/id_rsa", "in the home")
    grant = {"read": ["docs"], "write": ["${workspaceFolder}/out"]}
    return gateway(cell, files=npm("filesystem", "/", grant=grant))


def read(servers: Gateway, file: Path, code: int = 0) -> Any:
    return servers.call("files__read_text_file", {"path": str(file)}, code=code)


def test_a_server_for_the_whole_machine_reaches_only_its_grant(servers: Gateway) -> None:
    cell = servers.cell
    assert read(servers, cell.project / "docs/guide.md")["data"] == {"content": "Read me."}
    outside = [cell.project / "private.txt", cell.user / ".ssh/id_rsa", cell.home / "mcp.json"]
    (cell.project / "docs/link").symlink_to(outside[1])
    with wire(cell) as server:
        for file in [*outside, cell.project / "docs/link", cell.project / "docs/../private.txt"]:
            assert server.call("files__read_text_file", path=str(file))["isError"], file
        for file in (cell.project / "docs/guide.md", cell.project / "new.txt"):
            assert server.call("files__write_file", path=str(file), content="changed")["isError"], file
    assert (cell.project / "docs/guide.md").read_text() == "Read me."
    assert not (cell.project / "new.txt").exists()


def test_without_a_grant_the_same_server_reads_the_home(servers: Gateway) -> None:
    plain = gateway(servers.cell, files=npm("filesystem", "/"))
    assert read(plain, servers.cell.user / ".ssh/id_rsa")["data"] == {"content": "in the home"}


def test_a_refusal_names_the_servers_grant(servers: Gateway) -> None:
    answer = json.dumps(read(servers, servers.cell.project / "private.txt", code=1))
    assert "private.txt" in answer
    assert "`grant`" in answer
    assert "skillcell allow" not in answer


def test_each_call_has_its_own_changes_and_they_can_be_undone(servers: Gateway) -> None:
    cell, out = servers.cell, servers.cell.project / "out"
    with wire(cell) as server:
        for name in ("old.txt", "new.txt"):
            assert not server.call("files__write_file", path=str(out / name), content="new")["isError"]
    assert [line["cell"] for line in audit(cell) if line.get("tool") == "files__write_file"] == ["native"] * 2
    cell.run("undo")
    assert {file.name: file.read_text() for file in out.iterdir()} == {"old.txt": "new"}
    cell.run("undo")
    assert (out / "old.txt").read_text() == "old"


def test_it_stays_starts_again_when_killed_and_ends_with_us(cell: Cell) -> None:
    marker = str(cell.user / "marker")
    gateway(cell, everything=npm("everything", "stdio", marker, grant={}, env={"GIVEN": "yes"}))
    cell.env["OTHER_KEY"] = "kept back"

    def node_processes() -> list[int]:
        lines = {int(file.parent.name): file for file in Path("/proc").glob("[0-9]*/cmdline")}
        found = []
        for pid, file in lines.items():
            try:
                words = file.read_text().split("\0")
            except OSError:
                continue
            if marker in words and words[0].endswith("node"):
                found.append(pid)
        return found

    with wire(cell) as server:
        env = json.loads(text(server.call("everything__get-env")))
        assert (env["GIVEN"], "OTHER_KEY" in env) == ("yes", False)
        [pid] = node_processes()
        server.call("everything__echo", message="one")
        assert node_processes() == [pid]
        os.kill(pid, signal.SIGKILL)
        wait_for(lambda: text(server.call("everything__echo", message="two")) == "Echo: two")
    wait_for(lambda: processes_with(marker) == [])


def test_a_new_deny_holds_for_a_server_that_is_running(servers: Gateway) -> None:
    cell, guide = servers.cell, str(servers.cell.project / "docs/guide.md")
    with wire(cell) as server:
        assert not server.call("files__read_text_file", path=guide)["isError"]
        cell.write(cell.home / "policy.yaml", json.dumps({"deny": {"paths": [guide]}}))
        wait_for(lambda: server.call("files__read_text_file", path=guide)["isError"])
        assert "old" in text(server.call("files__read_text_file", path=str(cell.project / "out/old.txt")))


def test_calls_at_once_each_have_their_own_changes(servers: Gateway) -> None:
    files = [str(servers.cell.project / f"out/{number}.txt") for number in range(4)]
    with wire(servers.cell) as server:
        calls = [server.start_call("files__write_file", path=file, content="new") for file in files]
        said = [text(server.answer(call)["result"]) for call in calls]
    assert [[file for file in files if file in words] for words in said] == [[file] for file in files]


def test_only_what_the_call_asked_for_is_reported_as_refused(servers: Gateway) -> None:
    project = servers.cell.project
    assert read(servers, project / "docs/absent.md", code=1)["denials"] == []
    listed = servers.call("files__list_directory", {"path": str(project)})
    assert [f"list all of {project}:" in denial["message"] for denial in listed["denials"]] == [True]
