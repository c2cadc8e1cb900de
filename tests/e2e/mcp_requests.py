"""Bare HTTP requests to an MCP endpoint."""

import json
from typing import Any

import httpx2
from mcp_clients import PATIENCE, TOKEN, hello

HEADERS = {
    "Authorization": f"Bearer {TOKEN}",
    "Accept": "application/json, text/event-stream",
    "Content-Type": "application/json",
}


def send(url: str, body: bytes, verb: str = "POST", **headers: str) -> httpx2.Response:
    """An empty header is left out."""
    given = HEADERS | {name.replace("_", "-"): value for name, value in headers.items()}
    kept = {name: value for name, value in given.items() if value}
    return httpx2.request(verb, url, content=body, headers=kept, trust_env=False, timeout=PATIENCE)


def post(url: str, method: str = "initialize", params: Any = None, **headers: str) -> httpx2.Response:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": hello() if params is None else params}
    return send(url, json.dumps(message).encode(), **headers)


def result(response: httpx2.Response) -> Any:
    """From a JSON body, or from the last event of a stream."""
    assert response.status_code == 200, response.text
    lines = [line.removeprefix("data: ") for line in response.text.splitlines()]
    return json.loads([line for line in lines if line.startswith("{")][-1])["result"]
