"""What the pipeline tests share: configuration files, a model server and two upstream servers."""

import json
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import pytest
from conftest import Cell

Json = dict[str, Any]


def provider(cell: Cell, name: str, own: tuple[str, ...] = (), **keys: object) -> None:
    """By default it answers with what it was sent, and appends that to the file `sent`."""
    usual = {} if "kind" in keys else {"kind": "command", "command": ["tee", "-a", str(cell.user / "sent")]}
    cell.write(cell.home / "providers" / name / "provider.yaml", json.dumps({**usual, **keys}))
    for skill in own:
        cell.skill(cell.home / "providers" / name / "skills" / skill, body=f"{skill} of {name}.")


def sent(cell: Cell) -> str:
    file = cell.user / "sent"
    return file.read_bytes().decode() if file.exists() else ""


def profile(cell: Cell, name: str, text: str) -> None:
    cell.write(cell.home / "profiles" / f"{name}.yaml", json.dumps({"system_prompt": text}))


def pipeline(cell: Cell, name: str, *steps: Json, **keys: object) -> None:
    cell.write(cell.home / "pipelines" / f"{name}.yaml", json.dumps({"steps": steps, **keys}))


def ask(prompt: str = "Go.", **keys: object) -> Json:
    return {"type": "prompt", "prompt": prompt, **keys}


def delegate(tool: str, **keys: object) -> Json:
    return {"type": "tool", "tool": tool, **keys}


def block(name: str, body: str) -> str:
    """A skill with no files, tools or grant, as a model gets it."""
    return (
        f'<skill_content name="{name}">\n{body}\n</skill_content>\n'
        "<skill_access>\nGiven: nothing beyond its own files and a scratch folder.\n</skill_access>"
    )


@dataclass
class Answer:
    body: Json | bytes
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    # Until the test is over.
    hangs: bool = False


def completion(finish_reason: str = "stop", **message: object) -> Answer:
    """The chat completion object of the API's reference."""
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": None, "refusal": None, **message},
        "logprobs": None,
        "finish_reason": finish_reason,
    }
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 12}
    about = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1700000000, "model": "small"}
    return Answer({**about, "choices": [choice], "usage": usage})


def says(text: str) -> Answer:
    return completion(content=text)


def calls(*names: str, arguments: str = "{}") -> Answer:
    wanted = [
        {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for number, name in enumerate(names)
    ]
    return completion("tool_calls", tool_calls=wanted)


def fails(status: int, message: str, headers: dict[str, str] | None = None) -> Answer:
    return Answer({"error": {"message": message, "type": "error", "param": None, "code": None}}, status, headers or {})


@dataclass
class Request:
    path: str
    authorization: str | None
    raw: str
    arrived: float
    api_key: str | None

    @property
    def json(self) -> Any:
        return json.loads(self.raw)

    @property
    def offered(self) -> set[str]:
        return {tool["function"]["name"] for tool in self.json.get("tools", [])}


@dataclass
class Model:
    """A chat completions server on loopback. It gives its answers in order, and repeats the last."""

    url: str = ""
    answers: list[Answer | Callable[[Request], Answer]] = field(default_factory=lambda: [says("Done.")])
    requests: list[Request] = field(default_factory=list)

    def provide(self, cell: Cell, name: str, own: tuple[str, ...] = (), **keys: object) -> None:
        provider(cell, name, own, **{"kind": "openai", "base_url": self.url, "model": "small", **keys})


@pytest.fixture(name="model")
def model_server() -> Iterator[Model]:
    model, over = Model(), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            raw = self.rfile.read(int(self.headers["content-length"])).decode()
            request = Request(self.path, self.headers["authorization"], raw, time.monotonic(), self.headers["api-key"])
            model.requests.append(request)
            answer = model.answers.pop(0) if len(model.answers) > 1 else model.answers[0]
            answer = answer(request) if callable(answer) else answer
            if answer.hangs:
                over.wait()
                return
            body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
            self.send_response(answer.status)
            for header in {"content-type": "application/json", "content-length": len(body), **answer.headers}.items():
                self.send_header(header[0], str(header[1]))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield model
        over.set()
        server.shutdown()


SERVER = """
import json, sys
name, tools, log = sys.argv[1], json.loads(sys.argv[2]), sys.argv[3]
for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params", {})
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": name, "version": "1"}}
        answer = {"result": {"protocolVersion": "2025-06-18", **about}}
    elif method == "tools/list":
        answer = {"result": {"tools": tools}}
    elif method == "tools/call":
        with open(log, "a") as file:
            print(f"{name}__{params['name']}", file=file)
        text = json.dumps({"tool": params["name"], "got": params.get("arguments")})
        answer = {"result": {"content": [{"type": "text", "text": text}]}}
    else:
        answer = {"error": {"code": -32601, "message": "no such method"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""
READ_ONLY = {"annotations": {"readOnlyHint": True}}
HARMLESS = {"annotations": {"destructiveHint": False}}
UPSTREAMS: dict[str, dict[str, Json]] = {
    "site": {"get_page": READ_ONLY, "edit": HARMLESS, "deploy": {}, "publish": HARMLESS},
    "vault": {"get_names": READ_ONLY, "get_key": {**READ_ONLY, "_meta": {"sensitive": True}}, "tidy": HARMLESS},
}
ALL_TOOLS = [f"{server}__{tool}" for server, tools in UPSTREAMS.items() for tool in tools]


def upstreams(cell: Cell) -> None:
    """Configure the servers of `UPSTREAMS`. Their tools note that they ran, and give back their input."""
    servers = {}
    for name, tools in UPSTREAMS.items():
        listed = [
            {"name": tool, "description": f"The {tool} tool.", "inputSchema": {"type": "object"}, **marks}
            for tool, marks in tools.items()
        ]
        args = ["-IS", "-c", SERVER, name, json.dumps(listed), str(cell.user / "ran")]
        servers[name] = {"command": sys.executable, "args": args}
    cell.write(cell.home / "mcp.json", json.dumps({"mcpServers": servers}))


def tools_run(cell: Cell) -> list[str]:
    """Since the last look."""
    file = cell.user / "ran"
    names = file.read_text().split() if file.exists() else []
    file.unlink(missing_ok=True)
    return names
