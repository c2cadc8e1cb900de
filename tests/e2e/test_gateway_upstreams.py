"""Upstream servers: starting, calling, losing and ending them."""

import json
import os
import shutil
import signal
import sys
from contextlib import ExitStack
from typing import Any

import httpx2
import pytest
from conftest import REPOSITORY, Cell
from gateway_servers import HERE, gateway, mock, npm
from mcp_clients import GUESTS, PATIENCE, listening, script, text, wait_for, wire


def alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def test_real_servers_keep_their_images_and_structure(cell: Cell) -> None:
    note = cell.write("files/note.txt", "hello")
    memory = npm("memory", env={"MEMORY_FILE_PATH": str(cell.user / "memory.jsonl")})
    gateway(cell, everything=npm("everything"), files=npm("filesystem", note.parent), memory=memory)
    with wire(cell) as server:
        assert {"search", "call", "route"} <= set(server.tools())
        found = server.call("search", query="sum of two numbers")["structuredContent"]["matches"][0]
        assert (found["name"], found["input_schema"]["required"]) == ("everything__get-sum", ["a", "b"])
        assert [name for name in server.tools() if name.startswith(("everything", "files", "memory"))] == []
        assert text(server.call("call", name="get-sum", arguments={"a": 2, "b": 3})) == "The sum of 2 and 3 is 5."
        image = server.call("call", name="everything__get-tiny-image")["content"]
        assert [block["type"] for block in image] == ["text", "image", "text"]
        assert image[1]["data"].startswith("iVBOR")
        weather = server.call("everything__get-structured-content", location="Chicago")["structuredContent"]
        assert set(weather) == {"temperature", "conditions", "humidity"}
        assert server.call("files__read_text_file", path=str(note))["structuredContent"] == {"content": "hello"}
        ada = {"name": "Ada", "entityType": "person", "observations": ["wrote a program"]}
        server.call("memory__create_entities", entities=[ada])
        routed = server.call("route", task="search the knowledge graph for Ada")["structuredContent"]
        assert (routed["tool"], routed["result"]["entities"]) == ("memory__search_nodes", [ada])


def test_a_server_gets_a_minimal_environment(cell: Cell) -> None:
    cell.env = {name: cell.env[name] for name in ("PATH", "HOME", "SKILLCELL_HOME")}
    cell.env |= {"OUR_KEY": "passed on", "OTHER_KEY": "kept back"}
    servers = gateway(cell, everything=npm("everything", env={"KEY": "${OUR_KEY}", "MODE": "${UNSET:-plain}"}))
    env = servers.call("everything__get-env")["data"]
    assert (env.pop("KEY"), env.pop("MODE")) == ("passed on", "plain")
    assert set(env) - {"__CF_USER_TEXT_ENCODING"} == {"PATH", "HOME"}


def test_a_real_server_killed_in_mid_call_is_restarted(cell: Cell) -> None:
    everything, pid = npm("everything"), cell.user / "pid"
    gateway(
        cell, everything={"command": "sh", "args": ["-c", f'echo $$ >"{pid}"; exec node "$0"', *everything["args"]]}
    )
    with wire(cell) as server:
        request = server.start_call("everything__trigger-long-running-operation", duration=20, steps=200)
        assert server.notice("progress")["params"]["total"] == 200
        os.kill(int(pid.read_text()), signal.SIGKILL)
        lost = server.answer(request)["result"]
        assert lost["isError"]
        assert "the server `everything` ended without an answer" in text(lost)
        assert text(server.call("everything__echo", message="again")) == "Echo: again"


def test_a_server_over_http_gets_its_headers_and_may_restart(cell: Cell) -> None:
    cell.env["KEY"] = "open-sesame"
    everything = script(cell, "everything.mjs")
    with wire(cell) as server:
        with listening(cell, "node", everything) as url:
            servers = gateway(cell, web={"url": url, "headers": {"X-Key": "${KEY}"}}, bare={"url": f"{url}?k=hush"})
            wait_for(lambda: "route" in server.tools())
            assert text(server.call("web__echo", message="hi")) == "Echo: hi"
            refused = servers.call("bare__echo", {"message": "hi"}, code=3)["error"]["message"]
            assert "the server `bare` did not start" in refused
            assert "401" in refused
            assert "hush" not in refused
        with listening(cell, "node", everything, httpx2.URL(url).port):
            routed = server.call("route", task='web__echo {"message": "again"}')
            assert routed["structuredContent"]["result"] == "Echo: again"


@pytest.mark.parametrize("ending", ["end of input", "SIGTERM", "SIGKILL"])
def test_a_server_starts_on_first_use_stays_and_ends_with_us(cell: Cell, ending: str) -> None:
    servers = gateway(cell, "db", "github")
    with wire(cell) as server:
        server.tools()
        assert servers.events() == []
        for _ in range(2):
            assert not server.call("db__list_tables")["isError"]
        [pid] = servers.started("db")
        assert servers.started("github") == []
        assert server.process.stdin
        if ending == "end of input":
            server.process.stdin.close()
        else:
            server.process.send_signal(signal.Signals[ending])
        server.process.wait(PATIENCE)
    wait_for(lambda: not alive(pid))


def test_a_server_that_outstays_its_input_is_ended_with_its_children(cell: Cell) -> None:
    db, pid = mock(cell, "db"), cell.user / "pid"
    stubborn = {
        "command": "sh",
        "args": ["-c", f'sleep 100 & echo $! >"{pid}"; "$@"; wait', "-", db["command"], *db["args"]],
    }
    gateway(cell, db=stubborn).call("db__list_tables")
    wait_for(lambda: not alive(int(pid.read_text())))


def test_cancellation_and_time_limits_reach_the_server(cell: Cell) -> None:
    servers = gateway(cell, "odd")
    with wire(cell, "--timeout", "2s") as server:
        request = server.start_call("odd__stall")
        server.notice("progress")
        server.notify("notifications/cancelled", {"requestId": request})
        wait_for(lambda: servers.called() == ["odd__stall", "odd__cancelled"])
        assert text(server.call("odd__stall")).startswith("limit:")
        wait_for(lambda: servers.called() == ["odd__stall", "odd__cancelled"] * 2)


def test_a_tool_that_a_server_adds_can_be_called(cell: Cell) -> None:
    gateway(cell, "odd")
    with wire(cell) as server:
        assert server.call("odd__sprout")["isError"]
        server.call("odd__grow")
        wait_for(lambda: not server.call("odd__sprout")["isError"])


@pytest.mark.parametrize("said", ["007", "{not json", '{"id":123456789012345678901234567890}'])
def test_text_is_not_damaged_by_being_read_as_json(cell: Cell, said: str) -> None:
    gateway(cell, "odd")
    with wire(cell) as server:
        assert text(server.call("odd__verbatim", text=said)) == said


def test_servers_and_tools_have_separate_allowlists(cell: Cell) -> None:
    servers = gateway(cell, "db", "github")
    cell.write(cell.home / "policy.yaml", "servers: [db]\ndeny: {tools: ['*__reset']}\n")
    servers.call("db__list_tables")
    servers.call("db__reset", code=3)
    servers.call("github__search_code", {"q": "x"}, code=3)
    found = [match["name"] for match in cell.run("search", "empty every table, code", "--json").json["matches"]]
    assert "db__list_tables" in found
    assert [name for name in found if name.startswith(("github", "db__reset"))] == []
    assert (servers.called(), servers.started("github")) == (["db__list_tables"], [])


def test_a_skill_calls_upstream_tools_under_its_grant(python_cell: Cell) -> None:
    servers = gateway(python_cell, "db")
    steps = {"steps": [["call", "db__list_tables", {}], ["call", "db__reset", {}]]}
    for tool, flags, allowed in [
        ("probe__act", [], [False, False]),
        ("probe__act", ["--tool", "db__list_*"], [True, False]),
        ("probe__look", ["--tool", "db__*"], [True, False]),
    ]:
        assert ["ok" in step for step in servers.call(tool, steps, *GUESTS, *flags)["data"]] == allowed
    assert servers.called() == ["db__list_tables"] * 2


def test_only_the_operator_names_servers(cell: Cell) -> None:
    config = json.dumps({"mcpServers": {"db": mock(cell, "db")}})
    for name in (".mcp.json", "mcp.json", ".skillcell/mcp.json"):
        cell.write(name, config)
    cell.run("allow", "--project")
    cell.run("call", "db__list_tables", code=2)
    assert cell.run("call", "db__list_tables", "--mcp-config", ".mcp.json").json == {"called": "list_tables"}


def test_a_skill_cannot_take_a_servers_name(cell: Cell) -> None:
    servers = gateway(cell, "db")
    folder = cell.skill("skills/db")
    for name in ("skill.wasm", "tools.json"):
        shutil.copy(REPOSITORY / "tests/guests/echo" / name, folder)
    listed = cell.run("list", "--json", "--skills", "skills").json
    assert (listed["skills"], len(listed["skipped"])) == ([], 1)
    servers.call("db__echo", {"message": "hi"}, "--skills", "skills", code=2)


@pytest.mark.parametrize(
    ("config", "code", "words"),
    [
        ({}, 2, "needs either a `command` or a `url`"),
        ({"command": "no-such-program"}, 1, "cannot run `no-such-program`"),
        ({"command": "sh", "args": ["-c", "echo no key was given >&2"]}, 1, "no key was given"),
        ({"command": "sh", "env": {"KEY": "${UNSET}"}}, 2, "the variable UNSET is not set"),
        ({"command": "sh", "disabled": True}, 2, "there is no tool"),
    ],
)
def test_a_server_that_cannot_start_says_why(cell: Cell, config: dict[str, Any], code: int, words: str) -> None:
    assert words in gateway(cell, bad=config).call("bad__tool", code=code)["error"]["message"]


def test_a_changed_definition_replaces_the_one_that_a_session_has_used(cell: Cell) -> None:
    gateway(cell, "odd")
    with wire(cell) as server:
        assert "called" in text(server.call("call", name="odd__peek"))
        server.call("call", name="odd__grow")
        assert wait_for(lambda: '"loudly" is a required' in text(server.call("call", name="odd__peek")))


def test_data_with_a_content_list_is_not_taken_for_blocks(cell: Cell) -> None:
    gateway(cell, "odd")
    data = {"id": "42", "content": [{"type": "text", "text": "hi"}]}
    with wire(cell) as server:
        result = server.call("call", name="odd__verbatim", arguments={"text": json.dumps(data)})
    assert result["structuredContent"] == data


def test_search_follows_a_list_that_has_changed(cell: Cell) -> None:
    gateway(cell, "odd")
    cell.run("refresh")
    with wire(cell) as server:
        assert "odd__sprout" not in text(server.call("search", query="a tool that came later"))
        server.call("odd__grow")
        wait_for(lambda: "odd__sprout" in text(server.call("search", query="a tool that came later")))


@pytest.mark.parametrize("transport", ["streams", "http"])
def test_a_server_that_speaks_only_the_newest_revision(cell: Cell, transport: str) -> None:
    command = [sys.executable, str(HERE / "upstream_newest.py")]
    with ExitStack() as stack:
        if transport == "http":
            gateway(cell, new={"url": stack.enter_context(listening(cell, *command, "http"))})
        else:
            gateway(cell, new={"command": command[0], "args": command[1:]})
        server = stack.enter_context(wire(cell))
        assert server.call("new__revision")["structuredContent"] == {"result": "2026-07-28"}
        server.call("new__grow")
        wait_for(lambda: "new__sprout" in text(server.call("search", query="a tool that came later")))
