"""One HTTP server, and its replicas, for tenants who must have nothing of each other's."""

import hashlib
import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import httpx2
import pytest
from conftest import BINARY, Cell
from gateway_servers import gateway
from guest_web import web_server
from mcp_clients import GUESTS, audit, listening, text, wait_for
from mcp_requests import post, result, send


@dataclass
class Tenant:
    url: str
    token: str

    def post(self, method: str = "initialize", params: Any = None, **headers: str) -> httpx2.Response:
        return post(self.url, method, params, Authorization=f"Bearer {self.token}", **headers)

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return result(self.post("tools/call", {"name": tool, "arguments": arguments}))

    def act(self, *steps: list[Any]) -> list[Any]:
        return list(json.loads(self.call("probe__act", steps=steps)["content"][0]["text"]))


def add(cell: Cell, name: str, *flags: object) -> str:
    cell.write(f"data/{name}/own.txt", f"of {name}")
    return cell.run("tenant", "add", name, "--within", f"data/{name}", *flags).stdout.strip()


def serving(cell: Cell, *flags: object) -> AbstractContextManager[str]:
    return listening(cell, BINARY, "serve", "--http", 0, "--tenants", *GUESTS, "--write", "data", *flags)


def amend(cell: Cell, name: str, lines: str) -> None:
    file = cell.home / "tenants.yaml"
    file.write_text(file.read_text().replace(f"- name: {name}\n", f"- name: {name}\n    {lines}\n"))


@pytest.fixture
def pair(python_cell: Cell) -> Iterator[tuple[Tenant, Tenant]]:
    tokens = add(python_cell, "acme"), add(python_cell, "bolt")
    with serving(python_cell, "--stateless") as url:
        yield Tenant(url, tokens[0]), Tenant(url, tokens[1])


def test_only_a_tokens_hash_is_stored_and_comments_stay(cell: Cell) -> None:
    file = cell.write(cell.home / "tenants.yaml", "# Our customers\r\ntenants: []\r\n")
    token = add(cell, "acme", "--skill", "probe", "--timeout", "5s")
    add(cell, "bolt")
    assert hashlib.sha256(token.encode()).hexdigest() in file.read_text()
    assert token not in file.read_text()
    cell.run("tenant", "remove", "bolt")
    [listed] = cell.run("tenant", "list", "--json").json["tenants"]
    assert (listed["name"], listed["skills"], listed["limits"]) == ("acme", ["probe"], {"time": "5s"})
    assert file.read_bytes().startswith(b"# Our customers\r\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["add", "acme"], "another tenant's name"),
        (["add", "../acme"], "is no name"),
        (["add", "new", "--within", "absent"], "is no folder"),
        (["add", "new", "--read", "."], "can only narrow"),
        (["remove", "absent"], "has no tenant"),
    ],
)
def test_a_wrong_command_changes_nothing(cell: Cell, words: list[str], message: str) -> None:
    add(cell, "acme")
    assert (cell.home / "tenants.yaml").stat().st_mode & 0o777 == 0o600
    before = (cell.home / "tenants.yaml").read_text()
    assert message in cell.run("tenant", *words, code=2).stderr
    assert (cell.home / "tenants.yaml").read_text() == before


def test_each_has_its_own_folder_and_learns_nothing_of_the_others(cell: Cell, pair: tuple[Tenant, Tenant]) -> None:
    acme, bolt = pair
    assert (acme.act(["read", "own.txt"]), bolt.act(["read", "own.txt"])) == ([{"ok": "of acme"}], [{"ok": "of bolt"}])
    there, absent = (text(acme.call("probe__act", steps=[["read", f"../bolt/{name}.txt"]])) for name in ("own", "not"))
    assert there.replace("own.txt", "not.txt") == absent
    assert "of bolt" not in there
    assert {line["session"].split("/")[0] for line in audit(cell)} == {"acme", "bolt"}
    assert "acme" not in cell.run("log", "--tenant", "bolt").stdout


def test_an_entry_only_narrows(python_cell: Cell) -> None:
    cell = python_cell
    outside = cell.write("outside/file", "not granted")
    wide = cell.run("tenant", "add", "wide", "--within", ".", "--timeout", "1h").stdout.strip()
    bare = cell.run("tenant", "add", "bare", "--skill", "probe", "--timeout", "200ms").stdout.strip()
    add(cell, "acme")
    with serving(cell, "--stateless", "--timeout", "1s") as url:
        assert "error" in Tenant(url, wide).act(["read", str(outside)])[0]
        assert text(Tenant(url, wide).call("probe__act", steps=[["sleep", 3000]])).startswith("limit")
        assert "error" in Tenant(url, bare).act(["read", str(cell.project / "data/acme/own.txt")])[0]
        assert text(Tenant(url, bare).call("probe__act", steps=[["sleep", 600]])).startswith("limit")
        assert Tenant(url, bare).call("echo__echo", message="hi")["isError"]


def test_the_operators_token_and_another_tenants_session_open_nothing(cell: Cell) -> None:
    cell.env["SKILLCELL_TOKEN"] = "the-operators-own-token"
    tokens = add(cell, "acme"), add(cell, "bolt")
    with serving(cell) as url:
        acme, bolt = (Tenant(url, token) for token in tokens)
        stored = hashlib.sha256(acme.token.encode()).hexdigest()
        assert [Tenant(url, wrong).post().status_code for wrong in ("the-operators-own-token", stored)] == [401, 401]
        session = acme.post().headers["Mcp-Session-Id"]
        assert bolt.post("tools/list", {}, Mcp_Session_Id=session).status_code == 404
        send(url, b"", "DELETE", Authorization=f"Bearer {bolt.token}", Mcp_Session_Id=session)
        assert acme.post("tools/list", {}, Mcp_Session_Id=session).status_code == 200


def test_a_secret_is_the_tenants_own_and_never_the_servers(python_cell: Cell) -> None:
    cell = python_cell
    cell.env |= {"API_TOKEN": "the-operators", "BOLTS": "bolts-from-the-environment"}
    tokens = [add(cell, name) for name in ("acme", "bolt", "core")]
    amend(cell, "acme", "secrets: {API_TOKEN: acmes-own-value}")
    amend(cell, "bolt", "secrets: {API_TOKEN: '${BOLTS}'}")
    with web_server() as web, serving(cell, "--stateless", "--net", web.url, "--secret", f"API_TOKEN@{web.url}") as url:
        for token in tokens:
            command = f'curl -s -H "Authorization: ${{API_TOKEN:-none}}" {web.url}/hello'
            Tenant(url, token).call("exec", skill="probe", command=command)
    assert [sent for _, sent in web.seen] == ["acmes-own-value", "bolts-from-the-environment", "none"]
    assert "acmes-own-value" not in cell.run("tenant", "list", "--json").stdout


def test_a_handle_works_on_any_replica_and_for_its_tenant_alone(cell: Cell, pair: tuple[Tenant, Tenant]) -> None:
    acme, bolt = pair
    [handle] = re.findall(r'"handle": "(\w+)"', text(acme.call("exec", skill="probe", command="seq 20000")))
    with serving(cell, "--stateless") as other:
        assert not Tenant(other, acme.token).call("read_more", handle=handle)["isError"]
        assert "no result has that handle" in text(Tenant(other, bolt.token).call("read_more", handle=handle))


def test_the_operator_undoes_one_tenants_changes(cell: Cell, pair: tuple[Tenant, Tenant]) -> None:
    for tenant in pair:
        tenant.act(["write", "own.txt", "changed"])
    assert "-of acme" in cell.run("changes", "--tenant", "acme").stdout
    cell.run("undo", "--tenant", "acme")
    assert [(cell.project / f"data/{name}/own.txt").read_text() for name in ("acme", "bolt")] == ["of acme", "changed"]


@pytest.mark.linux
def test_a_private_home_is_one_tenants_and_goes_with_it(python_cell: Cell) -> None:
    cell = python_cell
    tokens = [cell.run("tenant", "add", name, "--within", ".").stdout.strip() for name in ("homely", "other")]
    cell.write("data/file", "")
    with serving(cell, "--stateless", "--native") as url:

        def run(token: str, command: str) -> str:
            return str(Tenant(url, token).call("exec", skill="probe", command=command)["structuredContent"]["stdout"])

        run(tokens[0], "echo mine > ~/.cache/mark")
        assert [run(token, "cat ~/.cache/mark") for token in tokens] == ["mine\n", ""]
        cell.run("tenant", "remove", "homely")
        assert run(cell.run("tenant", "add", "homely", "--within", ".").stdout.strip(), "cat ~/.cache/mark") == ""


def test_an_upstream_is_only_for_the_tenants_that_name_it_and_each_takes_its_own_steps(cell: Cell) -> None:
    servers = gateway(cell, "db")
    cell.run("workflow", "add", "look", "--before", "reset", "--step", "list_tables")
    tokens = [add(cell, "acme", "--server", "db"), add(cell, "bolt", "--server", "db"), add(cell, "core")]
    with serving(cell, "--stateless") as url:
        assert [Tenant(url, token).call("db__reset")["isError"] for token in tokens] == [False, False, True]
        assert "db__" not in text(Tenant(url, tokens[2]).call("search", query="list the tables"))
        known, absent = (text(Tenant(url, tokens[2]).call(f"{server}__reset")) for server in ("db", "dc"))
        assert known.replace("db__", "dc__") == absent
        assert "look" not in Tenant(url, tokens[2]).post("prompts/get", {"name": "skill-workflow"}).text
    assert servers.called() == ["db__list_tables", "db__reset"] * 2


def test_a_server_that_is_slow_to_start_holds_up_only_its_own_tenants(cell: Cell) -> None:
    started = cell.user / "started"
    gateway(cell, slow={"command": "sh", "args": ["-c", f"touch {started}; sleep 30"]})
    tokens = add(cell, "acme", "--server", "slow"), add(cell, "bolt")
    with ThreadPoolExecutor() as pool, serving(cell, "--stateless") as url:
        waiting = pool.submit(Tenant(url, tokens[0]).call, "search", query="anything")
        wait_for(started.exists)
        assert not Tenant(url, tokens[1]).call("search", query="anything")["isError"]
        assert not waiting.done()


def test_removing_one_stops_its_call_and_leaves_the_others(cell: Cell, pair: tuple[Tenant, Tenant]) -> None:
    acme, bolt = pair
    steps = [["write", "started", ""], ["sleep", 4000], ["write", "finished", ""]]
    with ThreadPoolExecutor() as pool:
        calls = [
            pool.submit(tenant.post, "tools/call", {"name": "probe__act", "arguments": {"steps": steps}})
            for tenant in pair
        ]
        wait_for(lambda: len(list(cell.project.glob("data/*/started"))) == 2)
        cell.run("tenant", "remove", "acme")
        assert acme.post().status_code == 401
        assert not result(calls[1].result())["isError"]
    assert [file.parent.name for file in cell.project.glob("data/*/finished")] == ["bolt"]
    assert Tenant(bolt.url, add(cell, "late")).act(["read", "own.txt"]) == [{"ok": "of late"}]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("skils: [probe]", "skils"),
        ("secrets: hush-hush-value", "{NAME: VALUE}"),
        ("token_sha256: twice", "token_sha256"),
    ],
)
def test_a_broken_file_lets_nobody_in(cell: Cell, pair: tuple[Tenant, Tenant], lines: str, message: str) -> None:
    file = cell.home / "tenants.yaml"
    whole = file.read_text()
    # A server that is still starting would end at a broken file.
    assert [tenant.post().status_code for tenant in pair] == [200, 200]
    amend(cell, "acme", lines)
    assert [tenant.post().status_code for tenant in pair] == [503, 503]
    said = cell.run("serve", "--http", 0, "--tenants", code=2).stderr
    assert message in said
    assert "hush" not in said
    file.write_text(whole)
    assert [tenant.post().status_code for tenant in pair] == [200, 200]


def test_a_folder_that_is_left_empty_is_an_error(cell: Cell) -> None:
    cell.run("tenant", "add", "acme")
    amend(cell, "acme", "within:")
    assert "`within` names no folder" in cell.run("tenant", "list", code=2).stderr


def test_no_cell_reads_the_file(python_cell: Cell) -> None:
    file = python_cell.project / "data/acme/tenants.yaml"
    token = add(python_cell, "acme", "--tenants", file)
    flags = ("--stateless", "--tenants", file, *GUESTS, "--write", "data")
    with listening(python_cell, BINARY, "serve", "--http", 0, *flags) as url:
        assert [list(step) for step in Tenant(url, token).act(["read", "own.txt"], ["read", file.name])] == [
            ["ok"],
            ["error"],
        ]


def test_a_tenant_with_more_calls_than_the_host_has_turns_starves_no_other(
    cell: Cell, pair: tuple[Tenant, Tenant]
) -> None:
    acme, bolt = pair

    def hold(number: int) -> None:
        acme.post(
            "tools/call",
            {"name": "probe__act", "arguments": {"steps": [["write", f"running-{number}", ""], ["sleep", 25_000]]}},
        )

    with ThreadPoolExecutor(140) as pool:
        held = [pool.submit(hold, number) for number in range(140)]
        wait_for(lambda: len(list(cell.project.glob("data/acme/running-*"))) >= 16)
        assert bolt.act(["read", "own.txt"]) == [{"ok": "of bolt"}]
        assert not any(call.done() for call in held)
        assert len(list(cell.project.glob("data/acme/running-*"))) == 16
        cell.run("tenant", "remove", "acme")
