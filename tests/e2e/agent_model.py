"""A mock model that a test plays: it reads what a real agent sends, and chooses each call in turn."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import agent_sandbox
from agent_apis import Call, Json, visible_text
from agent_clients import Client


def script_output(result: str) -> tuple[Json, str]:
    """A result of `exec` as its exit code and streams, and the notes that follow them."""
    output, end = json.JSONDecoder().raw_decode(result)
    return output, result[end:]


class Model:
    def __init__(self, client: Client, process: subprocess.Popen[str], log: Path) -> None:
        assert process.stdin and process.stdout
        self.client = client
        self.log = log
        self.answers = process.stdin
        self.requests = process.stdout
        self.turn = 0
        self.first_request = self.next_request()
        self.first_text = visible_text(self.first_request)
        self.last_request = self.first_request

    def call(self, tool: str, /, **arguments: Any) -> str:
        """Call one of skillcell's tools, and give its result as the model gets it."""
        return self.client.unwrap(self.make(self.client.tool_call(tool, arguments)))

    def shell(self, command: str) -> str:
        """Call the agent's own shell."""
        return self.make(self.client.shell_call(command))

    def times_seen(self, text: str) -> int:
        """How often the text is in the conversation so far."""
        return visible_text(self.last_request).count(text)

    def make(self, call: Call) -> str:
        self.send(self.client.api.answer(self.turn, call))
        self.last_request = self.next_request()
        return self.client.api.last_result(self.last_request)

    def finish(self) -> None:
        self.send(self.client.api.answer(self.turn, None))
        for _ in self.requests:
            self.send(None)

    def next_request(self) -> Json:
        for line in self.requests:
            request = json.loads(line)
            body: Json = request["body"]
            if self.client.api.is_turn(request["path"], body):
                self.turn += 1
                return body
            self.send(None)
        raise AssertionError(f"{self.client.name} ended early:\n{self.log.read_text()[-4000:]}")

    def send(self, events: str | None) -> None:
        """None refuses the request."""
        self.answers.write(json.dumps(events) + "\n")
        self.answers.flush()


@contextmanager
def conversation(client: Client, command: list[str] | None = None, cwd: Path | None = None) -> Iterator[Model]:
    """Run the agent for one prompt, by default a greeting in the project. It must end well."""
    folder = client.cell.user.parent
    log = folder / "agent.log"
    command = command or client.command("Hello.")
    with agent_sandbox.start(command, client.env, folder, cwd or client.cell.project, log) as process:
        try:
            model = Model(client, process, log)
            yield model
            model.finish()
            assert process.wait() == 0, log.read_text()[-4000:]
        finally:
            process.kill()
