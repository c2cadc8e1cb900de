"""An upstream server that sends the very bytes that a test gives it. Run as a program, it is on standard streams.

The tool `say` answers with its `raw` argument, in which `ID` stands for the request's id.
"""

import json
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

SAY = {"name": "say", "description": "Say it", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}


def line_of(result: object) -> str:
    """An answer with this result, to whichever request."""
    return f'{{"jsonrpc": "2.0", "id": ID, "result": {json.dumps(result)}}}'


def answer(request: dict[str, Any], tools: list[Any]) -> str | None:
    if "id" not in request:
        return None
    if request["method"] == "initialize":
        info = {"name": "scripted", "version": "1"}
        line = line_of({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info})
    elif request["method"] == "tools/list":
        line = line_of({"tools": [SAY, *tools]})
    else:
        line = request["params"].get("arguments", {}).get("raw", line_of({"content": []}))
    return line.replace("ID", json.dumps(request["id"]))


def on_streams(*tools: object) -> dict[str, Any]:
    """Its entry in mcp.json."""
    return {"command": sys.executable, "args": ["-S", __file__, json.dumps(tools)]}


@contextmanager
def over_http(*, events: bool = False, moved: dict[str, str] | None = None) -> Iterator[tuple[str, list[str]]]:
    """Give its address, and the `X-Key` of each request that it gets. `moved` has the paths that redirect."""
    keys: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            keys.append(self.headers.get("x-key", ""))
            if moved and self.path in moved:
                self.send(307, "", {"location": moved[self.path]})
            elif (line := answer(request, [])) is None:
                self.send(202, "", {})
            elif events:
                self.send(200, f"event: message\ndata: {line}\n\n", {"content-type": "text/event-stream"})
            else:
                self.send(200, line, {"content-type": "application/json"})

        def send(self, status: int, body: str, headers: dict[str, str]) -> None:
            self.send_response(status)
            for name, value in {**headers, "content-length": str(len(body.encode()))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/mcp", keys
        finally:
            server.shutdown()


if __name__ == "__main__":
    for received in sys.stdin:
        if said := answer(json.loads(received), json.loads(sys.argv[1])):
            print(said, flush=True)
