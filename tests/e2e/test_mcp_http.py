"""The HTTP endpoint's guards, sessions and stateless mode."""

import httpx2
import pytest
from conftest import BINARY, Cell
from mcp_clients import TOKEN, audit, hello, http_server, listening
from mcp_requests import post, result, send

ACTIVATE = {"name": "skill", "arguments": {"name": "csv-json"}}


def open_session(url: str, revision: str = "2025-11-25") -> str:
    response = post(url, params=hello(revision))
    assert result(response)["protocolVersion"] == revision
    session = response.headers["Mcp-Session-Id"]
    ready = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'
    assert send(url, ready, Mcp_Session_Id=session).status_code == 202
    return session


def test_every_request_needs_the_token(cell: Cell) -> None:
    with http_server(cell) as url:
        session = open_session(url)
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}", TOKEN):
            refused = post(url, Authorization=wrong)
            assert (refused.status_code, refused.headers["WWW-Authenticate"]) == (401, "Bearer")
        for verb in ("GET", "POST", "DELETE", "OPTIONS"):
            assert send(url, b"", verb, Authorization="", Mcp_Session_Id=session).status_code == 401
        assert post(url, Authorization=f"bearer {TOKEN}").status_code == 200
        assert post(url.replace("/mcp", "/other")).status_code == 404


def test_a_token_is_made_once_and_kept_private(cell: Cell) -> None:
    tokens = set()
    for _ in range(2):
        with listening(cell, BINARY, "serve", "--http", 0) as url:
            tokens.add(token := (cell.home / "token").read_text())
            assert post(url, Authorization=f"Bearer {token}").status_code == 200
    assert [len(token) for token in tokens] == [64]
    assert (cell.home / "token").stat().st_mode & 0o777 == 0o600


def test_a_token_file_wins_and_no_skill_can_read_it(python_cell: Cell) -> None:
    file = python_cell.write("key.txt", "another-token-entirely\n")
    mine = {"Authorization": "Bearer another-token-entirely"}
    with http_server(python_cell, "--token-file", file, "--stateless", "--read", ".") as url:
        assert post(url).status_code == 401
        outline = {"name": "doc-outline__outline", "arguments": {"path": str(file)}}
        refused = result(post(url, "tools/call", outline, **mine))
        assert refused["isError"]
        assert "denied" in str(refused)


@pytest.mark.parametrize("token", ["", "short"])
def test_a_weak_token_is_refused(cell: Cell, token: str) -> None:
    cell.env["SKILLCELL_TOKEN"] = token
    refused = cell.run("serve", "--http", 0, code=2).stderr
    assert "fewer than 16 characters" in refused
    assert "serving" not in refused


def test_origin_and_host_are_checked(cell: Cell) -> None:
    with http_server(cell, "--allow-host", "skills.test", "--allow-origin", "https://app.test") as url:
        own = url.removesuffix("/mcp")
        origins = {
            own: 200,
            "https://app.test": 200,
            "http://app.test": 403,
            "https://app.test:8443": 403,
            "https://app.test.other.test": 403,
            "http://127.0.0.1:1": 403,
            "null": 403,
        }
        assert {origin: post(url, Origin=origin).status_code for origin in origins} == origins
        hosts = {
            "localhost": 200,
            "skills.test": 200,
            "skills.test:8080": 200,
            "other.test": 403,
            "localhost.test": 403,
        }
        assert {host: post(url, Host=host).status_code for host in hosts} == hosts


def test_each_client_is_a_session_in_its_own_revision(cell: Cell) -> None:
    with http_server(cell) as url:
        for revision in ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"):
            own = {"Mcp_Session_Id": open_session(url, revision), "MCP_Protocol_Version": revision}
            assert not result(post(url, "tools/call", ACTIVATE, **own))["isError"]
        assert send(url, b"", "DELETE", **own).is_success
        assert post(url, "tools/call", ACTIVATE, **own).status_code == 404
    assert len({event["session"] for event in audit(cell)}) == 4


def test_bad_requests_are_refused_and_the_session_goes_on(cell: Cell) -> None:
    with http_server(cell) as url:
        own = {"Mcp_Session_Id": open_session(url)}
        assert post(url, "tools/list", {}).is_client_error
        assert post(url, "tools/list", {}, Mcp_Session_Id="made-up").status_code == 404
        assert post(url, "tools/list", {}, MCP_Protocol_Version="1999-01-01", **own).status_code == 400
        assert post(url, "tools/list", {}, Content_Type="text/plain", **own).status_code == 415
        assert post(url, "tools/list", {"cursor": "x" * (32 << 20)}, **own).status_code == 413
        for body in (b"", b"not json", b"[]", b'{"jsonrpc":"2.0","id":1}', b"[" * 100_000):
            assert send(url, body, **own).is_client_error
        assert result(post(url, "ping", {}, **own)) == {}


def test_stateless_replicas_answer_each_others_clients(cell: Cell) -> None:
    with http_server(cell, "--stateless") as first:
        assert "Mcp-Session-Id" not in post(first).headers
    with http_server(cell, "--stateless") as second:
        assert not result(post(second, "tools/call", ACTIVATE, MCP_Protocol_Version="2025-11-25"))["isError"]


def test_a_bad_or_busy_address_is_named(cell: Cell) -> None:
    with http_server(cell) as url:
        port = httpx2.URL(url).port
        assert f"cannot listen on 127.0.0.1:{port}" in cell.run("serve", "--http", port, code=1).stderr
    assert "takes a port" in cell.run("serve", "--http", "eighty", code=2).stderr
