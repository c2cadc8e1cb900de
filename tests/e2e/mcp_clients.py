"""Ways to start `skillcell serve` and talk to it: the official Python SDK, and bare lines."""

import json
import queue
import re
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any

import httpx2
from conftest import BINARY, NODE_MODULES, REPOSITORY, Cell
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

GUESTS = ("--skills", REPOSITORY / "tests/guests")
TOKEN = "a-token-for-these-tests"
PATIENCE = 60


def hello(revision: str = "2025-11-25", client: str = "test") -> dict[str, Any]:
    return {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": client, "version": "1"}}


def wait_for(condition: Callable[[], Any]) -> Any:
    """The condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return value


def audit(cell: Cell) -> list[dict[str, Any]]:
    return [json.loads(line) for line in cell.run("log", "--json", "-n", 1000).stdout.splitlines()]


def text(result: CallToolResult | dict[str, Any]) -> str:
    blocks = CallToolResult.model_validate(result).content
    return "\n".join(block.text for block in blocks if isinstance(block, TextContent))


class Wire:
    """A server's standard streams. Every line that it prints has to be JSON-RPC."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process
        self.unread: list[dict[str, Any]] = []
        self.lines: queue.Queue[bytes] = queue.Queue()
        self.last_id = 0
        threading.Thread(target=self.pump, daemon=True).start()

    def pump(self) -> None:
        for line in self.process.stdout or ():
            self.lines.put(line)
        self.lines.put(b"")

    def write(self, line: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(line + b"\n")
        self.process.stdin.flush()

    def notify(self, method: str, params: Any = None, **envelope: Any) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **envelope, "method": method, "params": params or {}}).encode())

    def send(self, method: str, params: Any = None) -> int:
        self.last_id += 1
        self.notify(method, params, id=self.last_id)
        return self.last_id

    def take(self, wanted: Callable[[dict[str, Any]], bool]) -> dict[str, Any]:
        while not (found := next(filter(wanted, self.unread), None)):
            line = self.lines.get(timeout=PATIENCE)
            assert line, "the server has ended"
            self.unread.append(json.loads(line))
            assert self.unread[-1]["jsonrpc"] == "2.0"
        self.unread.remove(found)
        return found

    def answer(self, request: int | None) -> dict[str, Any]:
        return self.take(lambda message: "method" not in message and message.get("id") == request)

    def notice(self, kind: str) -> dict[str, Any]:
        return self.take(lambda message: message.get("method") == f"notifications/{kind}")

    def ask(self, method: str, params: Any = None) -> Any:
        answer = self.answer(self.send(method, params))
        assert "result" in answer, answer
        return answer["result"]

    def start_call(self, tool: str, /, **arguments: Any) -> int:
        return self.send("tools/call", {"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}})

    def call(self, tool: str, /, **arguments: Any) -> Any:
        return self.ask("tools/call", {"name": tool, "arguments": arguments})

    def tools(self) -> dict[str, Any]:
        return {tool["name"]: tool for tool in self.ask("tools/list")["tools"]}

    def greet(self, revision: str = "2025-11-25", client: str = "test") -> Any:
        result = self.ask("initialize", hello(revision, client))
        self.notify("notifications/initialized")
        return result


@contextmanager
def running(cell: Cell, *command: object, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    process = subprocess.Popen([str(word) for word in command], cwd=cell.project, env=cell.env, **streams)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(PATIENCE)


@contextmanager
def wire(cell: Cell, *args: object, greet: bool = True, client: str = "test", stderr: Any = None) -> Iterator[Wire]:
    with running(cell, BINARY, "serve", *args, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr) as process:
        server = Wire(process)
        if greet:
            server.greet(client=client)
        yield server


@contextmanager
def listening(cell: Cell, *command: object) -> Iterator[str]:
    """Run a server that names its address on standard error, and give that address."""
    with running(cell, *command, stderr=subprocess.PIPE) as process:
        said = b""
        for line in process.stderr or ():
            said += line
            if found := re.search(rb"http://127\.0\.0\.1:\d+/mcp", line):
                yield found[0].decode()
                return
        raise AssertionError(f"it did not start: {said!r}")


@contextmanager
def http_server(cell: Cell, *args: object) -> Iterator[str]:
    cell.env["SKILLCELL_TOKEN"] = TOKEN
    with listening(cell, BINARY, "serve", "--http", 0, *args) as url:
        yield url


@asynccontextmanager
async def sdk(cell: Cell, transport: str, *args: object, **options: Any) -> AsyncIterator[Client]:
    """The Python SDK's client, over `stdio` or `http`."""
    async with AsyncExitStack() as stack:
        server: Any = StdioServerParameters(
            command=str(BINARY), args=["serve", *map(str, args)], env=cell.env, cwd=cell.project
        )
        if transport == "http":
            http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False, timeout=PATIENCE)
            url = stack.enter_context(http_server(cell, *args))
            server = streamable_http_client(url, http_client=await stack.enter_async_context(http))
        yield await stack.enter_async_context(Client(server, read_timeout_seconds=PATIENCE, **options))


def script(cell: Cell, name: str) -> Path:
    """A copy of one of our Node scripts, in a place from which it finds the npm packages."""
    packages = cell.user / "node_modules"
    if not packages.exists():
        packages.symlink_to(NODE_MODULES)
    return cell.write(cell.user / name, (Path(__file__).parent / "mcp_js" / name).read_bytes())
