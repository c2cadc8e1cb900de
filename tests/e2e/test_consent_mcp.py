"""Questions over MCP: in both revisions with the official SDK, and what is no yes."""

from typing import Any

import pytest
from conftest import Cell
from consent_support import operator
from mcp.types import ElicitResult
from mcp_clients import audit, sdk, text, wire
from python_skill import demo

pytestmark = pytest.mark.usefixtures("python_cell")

LINE = "echo ran >> out/tally; cat data/a.txt other/b.txt"
ARGUMENTS = {"skill": "demo", "command": LINE}
FLAGS = ("--skills", "skills", "--write", "out")
NEW_REVISION = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}},
}


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture(autouse=True)
def files(cell: Cell) -> None:
    demo(cell, {})
    for path, content in {"data/a.txt": "first", "other/b.txt": "second", "out/tally": ""}.items():
        cell.write(path, content)


class Answering:
    def __init__(self, answer: str) -> None:
        self.answer = answer
        self.asked: list[Any] = []

    async def __call__(self, _: object, question: Any) -> ElicitResult:
        self.asked.append(question)
        return ElicitResult(action="accept", content={"answer": self.answer})


@pytest.mark.anyio
@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize(("answer", "questions"), [("once", 4), ("session", 2), ("always", 2), ("no", 2)])
async def test_each_answer_over_two_calls(cell: Cell, transport: str, mode: str, answer: str, questions: int) -> None:
    user = Answering(answer)
    async with sdk(cell, transport, *FLAGS, mode=mode, elicitation_callback=user) as client:
        assert "the user is asked" in text(await client.call_tool("skill", {"name": "demo"}))
        results = [text(await client.call_tool("exec", ARGUMENTS)) for _ in range(2)]
    assert all(("firstsecond" in result) == (answer != "no") for result in results), results
    assert (cell.project / "out/tally").read_text() == "ran\nran\n"
    assert len(user.asked) == questions
    assert user.asked[0].requested_schema["properties"]["answer"]["enum"] == ["no", "once", "session", "always"]
    assert [event["answer"] for event in audit(cell) if event["event"] == "consent"] == [answer] * questions
    assert (cell.home / "policy.yaml").exists() == (answer == "always")


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("transport", "flag"),
    [("stdio", "--no-ask"), ("http", "--no-ask"), ("http", "--stateless"), ("http", "--allow-host=skills.example.com")],
)
async def test_a_client_that_may_not_be_the_operator_is_never_asked(cell: Cell, transport: str, flag: str) -> None:
    user = Answering("always")
    async with sdk(cell, transport, *FLAGS, flag, elicitation_callback=user) as client:
        assert "the user is asked" not in text(await client.call_tool("skill", {"name": "demo"}))
        assert "may not read" in text(await client.call_tool("exec", ARGUMENTS))
    assert user.asked == []


def test_a_client_that_cannot_ask_is_refused_with_a_hint(cell: Cell) -> None:
    with wire(cell, *FLAGS) as server:
        assert "`skillcell allow demo --read" in text(server.call("exec", **ARGUMENTS))
        assert server.unread == []


@pytest.mark.parametrize(
    ("result", "logged"),
    [
        ({"action": "accept"}, "none"),
        ({"action": "accept", "content": {}}, "none"),
        ({"action": "accept", "content": {"answer": True}}, "none"),
        ({"action": "cancel", "content": {"answer": "always"}}, "none"),
        ({"action": "decline", "content": {"answer": "always"}}, "no"),
        ({"something": "else"}, "none"),
    ],
)
def test_only_a_chosen_yes_is_a_yes(cell: Cell, result: object, logged: str) -> None:
    with operator(cell) as user:
        call = user.server.start_call("exec", skill="demo", command="cat data/a.txt")
        question = user.next_question_or_result(call)
        assert "default" not in question["params"]["requestedSchema"]["properties"]["answer"]
        user.reply(question, result)
        assert "may not read" in text(user.server.answer(call)["result"])
    assert [event["answer"] for event in audit(cell) if event["event"] == "consent"] == [logged]


def test_an_answer_counts_once_and_only_with_the_state_of_its_question(cell: Cell) -> None:
    call = {"name": "exec", "arguments": ARGUMENTS, "_meta": NEW_REVISION}
    yes = {"consent": {"action": "accept", "content": {"answer": "once"}}}
    with wire(cell, *FLAGS, greet=False) as server:
        first = server.ask("tools/call", {**call, "inputResponses": yes})
        assert first["resultType"] == "input_required"
        second = server.ask("tools/call", {**call, "inputResponses": yes, "requestState": first["requestState"]})
        for state in ("made-up", first["requestState"]):
            again = server.answer(server.send("tools/call", {**call, "inputResponses": yes, "requestState": state}))
            assert "has lapsed" in again["error"]["message"]
        unanswered = text(server.ask("tools/call", {**call, "requestState": second["requestState"]}))
        assert "first" in unanswered and "may not read" in unanswered
    assert (cell.project / "out/tally").read_text() == "ran\n"


def test_calls_whose_questions_are_left_open_are_bounded_and_hold_no_other_up(cell: Cell) -> None:
    call = {"name": "exec", "arguments": {"skill": "demo", "command": "cat data/a.txt"}, "_meta": NEW_REVISION}
    with wire(cell, *FLAGS, greet=False) as server:
        states = [server.ask("tools/call", call)["requestState"] for _ in range(40)]
        assert "error" in server.answer(server.send("tools/call", {**call, "requestState": states[-9]}))
        assert "may not read" in text(server.ask("tools/call", {**call, "requestState": states[-8]}))
    assert [event["event"] for event in audit(cell)].count("exec") == 40


def test_revoking_takes_an_always_back_at_once(cell: Cell) -> None:
    with operator(cell) as user:
        assert user.exec("always", command="cat data/a.txt").stdout == "first"
        cell.run("revoke", "demo")
        assert user.exec("no", command="cat data/a.txt").stdout == ""
