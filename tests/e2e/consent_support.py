"""An operator who answers questions: behind an MCP client, and at a terminal."""

import fcntl
import json
import os
import pty
import select
import subprocess
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from conftest import BINARY, Cell
from mcp_clients import PATIENCE, Wire, hello, text, wire

PROMPT = "or [N]o? "


@dataclass
class Job:
    questions: list[str]
    # Each question from "May it" on, with the project's path left out.
    needs: list[str]
    text: str
    failed: bool

    @property
    def stdout(self) -> str:
        return str(json.JSONDecoder().raw_decode(self.text)[0]["stdout"])


class Operator:
    def __init__(self, cell: Cell, server: Wire) -> None:
        self.cell, self.server = cell, server

    def exec(self, answer: str, meanwhile: Callable[[], object] = lambda: None, **arguments: Any) -> Job:
        """Run something as `demo`, and give the same answer to each question, once `meanwhile` has returned."""
        call = self.server.send("tools/call", {"name": "exec", "arguments": {"skill": "demo", **arguments}})
        questions = []
        while "method" in (message := self.next_question_or_result(call)):
            questions.append(message["params"]["message"])
            meanwhile()
            self.reply(message, {"action": "accept", "content": {"answer": answer}})
        needs = [question.partition("May it ")[2].replace(str(self.cell.project), ".") for question in questions]
        return Job(questions, needs, text(message["result"]), message["result"].get("isError", False))

    def next_question_or_result(self, call: int) -> dict[str, Any]:
        def is_wanted(message: dict[str, Any]) -> bool:
            return bool(message["method"] == "elicitation/create" if "method" in message else message["id"] == call)

        return self.server.take(is_wanted)

    def reply(self, question: dict[str, Any], result: object) -> None:
        self.server.write(json.dumps({"jsonrpc": "2.0", "id": question["id"], "result": result}).encode())


@contextmanager
def operator(cell: Cell, *flags: object) -> Iterator[Operator]:
    """Of revision 2025-11-25, with the skills in `skills`."""
    with wire(cell, "--skills", "skills", *flags, greet=False) as server:
        server.ask("initialize", {**hello(), "capabilities": {"elicitation": {}}})
        server.notify("notifications/initialized")
        yield Operator(cell, server)


class Terminal:
    def __init__(self, process: subprocess.Popen[bytes], keyboard: int) -> None:
        self.process, self.keyboard = process, keyboard

    def type(self, keys: str) -> None:
        os.write(self.keyboard, keys.encode())

    def read_until(self, words: str | None) -> str:
        """What shows up to these words, or else to the command's end."""
        shown = b""
        while words is None or not shown.endswith(words.encode()):
            assert select.select([self.keyboard], [], [], PATIENCE)[0], shown
            try:
                shown += os.read(self.keyboard, 1)
            except OSError:
                assert words is None, shown
                break
        return shown.decode().replace("\r\n", "\n")


@contextmanager
def at_terminal(cell: Cell, *args: object, stdin: int | None = None) -> Iterator[Terminal]:
    keyboard, screen = pty.openpty()
    process = subprocess.Popen(
        [BINARY, *map(str, args)],
        stdin=screen if stdin is None else stdin,
        stdout=screen,
        stderr=screen,
        cwd=cell.project,
        env={**cell.env, "NO_COLOR": "1"},
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(1, termios.TIOCSCTTY, 0),
    )
    os.close(screen)
    try:
        yield Terminal(process, keyboard)
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
