"""What a client leaves open or unread neither grows without bound nor shuts another out."""

import json
import os
import resource
import select
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPResponse
from typing import Any
from urllib.parse import urlsplit

import pytest
from conftest import BINARY, Cell
from mcp_clients import GUESTS, PATIENCE, TOKEN, Wire, audit, hello, http_server, running, wait_for

# As in runtime/mcp/connections.rs and backlog.rs.
MAX_STRANGERS, MAX_CLIENTS, MAX_SESSIONS, MAX_UNREAD = 256, 1024, 1024, 16 << 20
# A pipe that stays full this long counts as not being read. A slow machine cannot make a test fail by it.
QUIET_SECONDS = 2


def request(method: str, params: Any = None, id: int | str = 1) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params or {}}).encode() + b"\n"


def connect(url: str) -> closing[HTTPConnection]:
    return closing(HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=PATIENCE))


def post(connection: HTTPConnection, body: bytes, session: str | None = None) -> HTTPResponse:
    headers = {
        "Authorization": f"Bearer {TOKEN}",
        "Accept": "application/json, text/event-stream",
        "Content-Type": "application/json",
    }
    connection.request("POST", "/mcp", body, headers | ({"Mcp-Session-Id": session} if session else {}))
    response = connection.getresponse()
    response.read()
    return response


def open_session(connection: HTTPConnection) -> str:
    response = post(connection, request("initialize", hello()))
    assert response.status == 200
    return response.headers["Mcp-Session-Id"]


def is_open(idle: socket.socket) -> bool:
    idle.setblocking(False)
    try:
        return idle.recv(1, socket.MSG_PEEK) != b""
    except BlockingIOError:
        return True
    except ConnectionResetError:
        return False


@pytest.fixture
def many_descriptors() -> Iterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * MAX_CLIENTS), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.mark.usefixtures("many_descriptors")
def test_idle_connections_do_not_shut_out_a_client(cell: Cell) -> None:
    with http_server(cell) as url, connect(url) as earlier, connect(url) as later, ExitStack() as stack:
        session = open_session(earlier)
        address = ("127.0.0.1", urlsplit(url).port)
        idle = [stack.enter_context(socket.create_connection(address, PATIENCE)) for _ in range(MAX_CLIENTS)]
        open_session(later)
        # They were closed to make room. Had the server waited for them to time out, the newest would be gone too.
        wait_for(lambda: sum(map(is_open, idle)) <= MAX_STRANGERS)
        assert is_open(idle[-1])
        assert post(earlier, request("ping"), session).status == 200


def test_a_session_too_many_closes_the_one_unused_for_longest(cell: Cell) -> None:
    with http_server(cell) as url, connect(url) as client:
        sessions = [open_session(client) for _ in range(MAX_SESSIONS)]
        assert post(client, request("ping"), sessions[0]).status == 200
        newest = open_session(client)
        statuses = [post(client, request("ping"), session).status for session in (*sessions[:3], newest)]
        assert statuses == [200, 404, 200, 200]


@contextmanager
def unread_server(cell: Cell, *args: object) -> Iterator[subprocess.Popen[bytes]]:
    """A server on standard streams, of whose answers only the first has been read."""
    with running(cell, BINARY, "serve", *args, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdin and process.stdout
        os.write(process.stdin.fileno(), request("initialize", hello()))
        assert "result" in json.loads(process.stdout.readline())
        os.write(process.stdin.fileno(), b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        yield process


def ping_until_unheard(process: subprocess.Popen[bytes]) -> list[str]:
    """The ids of the pings that the server took. They are long, and each comes back in its answer."""
    assert process.stdin
    ids: list[str] = []
    while select.select([], [process.stdin], [], QUIET_SECONDS)[1]:
        # Less than PIPE_BUF, so that the write cannot block.
        ids.append(f"{len(ids):04000}")
        os.write(process.stdin.fileno(), request("ping", id=ids[-1]))
        assert len(ids) * 4000 < 4 * MAX_UNREAD, "the server goes on reading"
    return ids


def test_unread_answers_stop_the_reading_and_none_is_lost(cell: Cell) -> None:
    with unread_server(cell) as process:
        ids = ping_until_unheard(process)
        server = Wire(process)
        assert sorted(server.take(lambda _: True)["id"] for _ in ids) == ids
        assert server.ask("ping") == {}


def test_unread_answers_hold_back_the_calls_already_taken(python_cell: Cell) -> None:
    size, count = 1 << 20, 80
    call = {"name": "probe__act", "arguments": {"steps": [["repeat", "x" * 1024, size // 1024]]}}
    with unread_server(python_cell, *GUESTS) as process:
        assert process.stdin
        os.write(process.stdin.fileno(), b"".join(request("tools/call", call, number) for number in range(count)))
        wait_for(lambda: len(audit(python_cell)) >= MAX_UNREAD // size)
        pings = ping_until_unheard(process)
        assert len(audit(python_cell)) < count
        server = Wire(process)
        answers = (server.take(lambda _: True) for _ in range(count + len(pings)))
        succeeded = [answer["id"] for answer in answers if answer["result"].get("isError") is False]
        assert sorted(succeeded) == list(range(count))
