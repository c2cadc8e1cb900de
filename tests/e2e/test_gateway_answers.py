"""What upstream servers answer, well or badly, by each transport."""

import json
from collections.abc import Iterator
from typing import Any

import pytest
from conftest import Cell
from gateway_servers import Gateway, gateway
from mcp_clients import text, wire
from upstream_scripted import line_of, on_streams, over_http

IMAGE = {"type": "image", "data": "aGk=", "mimeType": "image/png"}


@pytest.fixture(params=["streams", "json", "events"])
def servers(cell: Cell, request: pytest.FixtureRequest) -> Iterator[Gateway]:
    if request.param == "streams":
        yield gateway(cell, up=on_streams())
        return
    with over_http(events=request.param == "events") as (url, _):
        yield gateway(cell, up={"url": url})


def words(said: str) -> dict[str, str]:
    return {"type": "text", "text": said}


def say(servers: Gateway, raw: str, code: int = 0) -> Any:
    """A call that waited for its time limit would end with another code."""
    return servers.call("up__say", {"raw": raw}, "--timeout", "20s", code=code)


def test_text_beside_structure_reaches_a_program_and_a_model(servers: Gateway) -> None:
    result = {"content": [words("Only the first 2 of 900 rows.")], "structuredContent": {"rows": [1, 2]}}
    assert say(servers, line_of(result))["data"] == result
    with wire(servers.cell) as server:
        passed = server.call("up__say", raw=line_of(result))
        assert (passed["content"][0], passed["structuredContent"]) == (result["content"][0], {"rows": [1, 2]})
    with wire(servers.cell, client="claude-code") as server:
        assert text(server.call("up__say", raw=line_of(result))) == 'Only the first 2 of 900 rows.\n{"rows":[1,2]}'


def test_text_that_only_repeats_the_structure_is_given_once(servers: Gateway) -> None:
    result = {"content": [words('{ "rows": [1, 2] }')], "structuredContent": {"rows": [1, 2]}}
    assert say(servers, line_of(result))["data"] == {"rows": [1, 2]}


def test_blocks_keep_their_order_and_long_text_beside_an_image_is_paged(cell: Cell) -> None:
    gateway(cell, up=on_streams())
    with wire(cell, client="claude-code") as server:
        blocks = [words("Before."), IMAGE, words("After.")]
        assert server.call("up__say", raw=line_of({"content": blocks}))["content"] == blocks
        paged = server.call("up__say", raw=line_of({"content": [words("a line\n" * 30_000), IMAGE]}))
        assert IMAGE in paged["content"]
        assert len(text(paged)) < 50_000
        assert "more" in text(paged).splitlines()[-1]


def test_large_integers_keep_every_digit(servers: Gateway) -> None:
    numbers = {"snowflake": 2**63 - 1, "unsigned": 2**64 - 1, "wei": 10**30 + 1}
    data = say(servers, line_of({"content": [], "structuredContent": numbers}))["data"]
    assert data == numbers | {"wei": str(10**30 + 1)}


def test_an_error_that_has_only_structure_keeps_it(servers: Gateway) -> None:
    why = {"code": "quota", "retry_in": 30}
    error = say(servers, line_of({"isError": True, "structuredContent": why}), code=1)["error"]
    assert json.loads(error["message"]) == why


def test_half_an_emoji_costs_only_that_half(servers: Gateway) -> None:
    assert say(servers, line_of({"content": [words("whole 😀, half \ud83d")]}))["data"] == "whole 😀, half \ufffd"


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ('{"jsonrpc": "2.0", "id": ID, "result": {"content": [], "structuredContent": {"x": NaN}}}', "is not JSON"),
        ('{"jsonrpc": "2.0", "id": ID, "result": {"content": [{"type": "te', "is not JSON"),
        ('{"jsonrpc": "2.0", "result": {"content": Infinity}, "id": ID}', "is not JSON"),
        ('{"jsonrpc": "2.0", "id": ID, "error": "no"}', "no JSON-RPC message"),
        ('{"jsonrpc": "2.0", "id": ID, "result": {"content": "plain"}}', "no list `content`"),
    ],
)
def test_an_answer_that_does_not_parse_ends_its_call_with_the_cause(servers: Gateway, raw: str, cause: str) -> None:
    message = say(servers, raw, code=1)["error"]["message"]
    assert "the server `up` gave an answer that does not parse" in message
    assert cause in message


def test_the_server_goes_on_after_a_bad_answer_and_a_line_of_its_log(cell: Cell) -> None:
    gateway(cell, up=on_streams())
    with wire(cell) as server:
        assert server.call("up__say", raw='{"jsonrpc": "2.0", "id": ID, "result": NaN}')["isError"]
        log = 'listening\n{"level": "info", "error": null}\n'
        assert text(server.call("up__say", raw=log + line_of({"content": [words("Still here.")]}))) == "Still here."


def test_one_bad_tool_costs_only_itself(cell: Cell) -> None:
    odd = [
        {"name": "no_schema"},
        {"name": "null_schema", "inputSchema": None, "description": None, "annotations": {"readOnlyHint": "yes"}},
        {"name": "bad_schema", "inputSchema": {"type": "object", "properties": {"a": {"type": "texty"}}}},
        {"description": "It has no name"},
        "no object",
    ]
    servers = gateway(cell, up=on_streams(*odd))
    assert cell.run("refresh", "--json").json["tool_count"] == 4
    for tool in ("say", "no_schema", "null_schema", "bad_schema"):
        assert servers.call(f"up__{tool}")["error"] is None


def test_a_redirect_is_followed_within_the_origin_and_no_key_leaves_it(cell: Cell) -> None:
    with over_http() as (elsewhere, leaked), over_http(moved={"/mcp": "/mcp/", "/mcp2": elsewhere}) as (url, keys):
        headers = {"X-Key": "open-sesame"}
        servers = gateway(cell, up={"url": url, "headers": headers}, away={"url": f"{url}2", "headers": headers})
        assert say(servers, line_of({"content": [words("Moved.")]}))["data"] == "Moved."
        assert "another origin" in servers.call("away__say", code=1)["error"]["message"]
    assert (set(keys), leaked) == ({"open-sesame"}, [])
