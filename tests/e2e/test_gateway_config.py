"""`mcp.json` as clients save it, what a server is given, and what its errors show."""

import json
from typing import Any

import pytest
from conftest import Cell
from gateway_servers import Gateway, gateway, mock, npm
from upstream_scripted import line_of, on_streams

KEY = "sk-live-0123456789abcdef"


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"type": "sse", "url": "http://127.0.0.1:1/sse"}, "old SSE transport"),
        ({"command": "node", "args": "server.js"}, "should be a sequence"),
        ({"command": "node", "grants": {}}, "write `grant`"),
        ({"command": "node", "grant": None}, "should be an object"),
        ({"url": "http://127.0.0.1:1/mcp", "grant": {}}, "holds only for a `command`"),
        (None, "the server `bad`"),
    ],
)
def test_a_bad_entry_costs_only_its_own_server(cell: Cell, entry: Any, words: str) -> None:
    servers = gateway(cell, "db", bad=entry)
    assert words in cell.run("list").stderr
    assert servers.call("db__list_tables")["error"] is None
    assert words in servers.call("bad__tool", code=2)["error"]["message"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_vs_code_saves_it(cell: Cell, encoding: str) -> None:
    cell.env |= {"API_KEY": "typed once", "OURS": "from here"}
    cell.write(".env", "# Local\nexport FROM_FILE='a # b'\nPORT=1 # overridden\n")
    saved = """{
      // The servers of this workspace.
      "inputs": [{"type": "promptString", "id": "api-key", "password": true}, {"id": "region", "default": "eu"}],
      "servers": {
        "My Server": {
          "type": "stdio", "command": "node", "args": SCRIPT, /* as npx would run it */
          "envFile": "${workspaceFolder}/.env",
          "env": {"KEY": "${input:api-key}", "REGION": "${input:region}", "OURS": "${env:OURS}", "PORT": 8080,
                  "PLACES": "${workspaceFolderBasename} ${userHome}", "LINK": "https://example.com//a",},
        },
      },
    }""".replace("SCRIPT", json.dumps(npm("everything")["args"]))
    cell.write(cell.home / "mcp.json", saved.replace("\n", "\r\n").encode(encoding))
    wanted = {"KEY": "typed once", "REGION": "eu", "OURS": "from here", "PORT": "8080", "FROM_FILE": "a # b"}
    wanted |= {"PLACES": f"project {cell.user}", "LINK": "https://example.com//a"}
    assert wanted.items() <= Gateway(cell).call("My-Server__get-env")["data"].items()


def test_a_server_gets_the_proxy_and_certificate_settings(cell: Cell) -> None:
    bundle = str(cell.write(cell.user / "company.pem", ""))
    settings = {"HTTPS_PROXY": "http://127.0.0.1:1", "no_proxy": "localhost", "REQUESTS_CA_BUNDLE": bundle}
    cell.env |= settings | {"NODE_EXTRA_CA_CERTS": bundle}
    env = gateway(cell, everything=npm("everything", env={"NODE_EXTRA_CA_CERTS": ""})).call("everything__get-env")
    assert (settings | {"NODE_EXTRA_CA_CERTS": ""}).items() <= env["data"].items()


@pytest.mark.parametrize(
    "entry",
    [
        {"command": "sh", "args": ["-c", "echo bad key $TOKEN >&2"], "env": {"TOKEN": KEY}},
        {"command": "sh", "args": ["-c", "echo bad key $X >&2"], "env": {"X": "${OUR_KEY}"}},
        {"command": "sh", "args": ["-c", 'echo usage: "$@" >&2', "-", "--api-key", KEY]},
        {"command": "sh", "args": ["-c", "echo cannot reach $0 >&2", f"postgres://me:{KEY}@db/shop"]},
        {"command": "sh", "args": ["-c", "echo $AUTH | cut -d\\; -f1 >&2"], "env": {"AUTH": f"session={KEY}; lang=en"}},
        {"url": f"http://127.0.0.1:1/mcp?key={KEY}"},
        {"url": f"http://127.0.0.1:1/{KEY}/mcp"},
        {"url": f"htp:/{KEY}"},
        {"url": "http://127.0.0.1:1/mcp", "headers": {"X-Key": f"{KEY}\n"}},
        {"url": "http://127.0.0.1:1/mcp", "headers": f"Authorization: {KEY}"},
    ],
)
def test_an_error_names_the_server_and_has_no_key_and_no_rust(cell: Cell, entry: dict[str, Any]) -> None:
    cell.env["OUR_KEY"] = KEY
    gateway(cell, shop=entry)
    runs = [
        cell.run(*command, code=None) for command in (["call", "shop__tool"], ["refresh"], ["search", "x"], ["log"])
    ]
    assert "the server `shop`" in runs[0].stderr
    for ran in runs:
        assert [word for word in (KEY, "::", "Error {", "Some(") if word in ran.stdout + ran.stderr] == []


def test_a_key_that_a_tools_error_repeats_is_taken_out(cell: Cell) -> None:
    servers = gateway(cell, up=on_streams() | {"env": {"API_TOKEN": KEY}})
    failed = {"isError": True, "content": [{"type": "text", "text": f"bad {KEY}"}], "structuredContent": {"key": KEY}}
    refused = json.dumps({"jsonrpc": "2.0", "id": "ID", "error": {"code": 1, "message": f"bad {KEY}"}})
    for raw in (line_of(failed), refused.replace('"ID"', "ID")):
        answer = json.dumps(servers.call("up__say", {"raw": raw}, code=1))
        assert "bad (hidden)" in answer
        assert KEY not in answer


def test_a_file_that_is_not_json_is_named_with_its_line(cell: Cell) -> None:
    cell.write(cell.home / "mcp.json", f'{{"mcpServers": {{\n"db": {json.dumps(mock(cell, "db"))}\n"other": {{}}}}}}')
    said = cell.run("call", "db__list_tables", code=2).stderr
    assert "mcp.json" in said
    assert "line 2" in said
