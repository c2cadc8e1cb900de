"""In real agents, a question reaches the user, and after a yes the job goes on."""

import json
import sys
from pathlib import Path

import pytest
from agent_clients import CLIENTS, ClaudeCode, Client, Codex, CodexInCodeMode
from agent_model import conversation, script_output
from conftest import Cell

pytestmark = pytest.mark.usefixtures("python_cell")

LINE = "echo ran >> out/tally; cat data/a.txt"


def set_up(cell: Cell, client: Client) -> None:
    cell.skill("source/notes")
    cell.write("data/a.txt", "text")
    cell.write("out/tally", "")
    cell.run("install", "--yes", "source")
    cell.run("allow", "notes", "--commands", "--write", "out")
    client.connect("--write", "out")


def with_a_user(client: Client, answer: str, forms: Path) -> list[str]:
    """The command of an agent whose user gives this answer. Each form that they see is added to `forms`."""
    command = client.command("Hello.")
    if isinstance(client, Codex):
        driver = Path(__file__).with_name("agent_codex_app.py")
        return [sys.executable, str(driver), answer, str(forms), *command[:2], *command[-3:-1]]
    reply = {"hookSpecificOutput": {"hookEventName": "Elicitation", "action": "accept", "content": {"answer": answer}}}
    hook = {"type": "command", "command": f"cat >> {forms}; echo '{json.dumps(reply)}'"}
    return [*command, "--settings", json.dumps({"hooks": {"Elicitation": [{"hooks": [hook]}]}})]


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, CodexInCodeMode])
def test_a_yes_for_the_session(cell: Cell, kind: type[Client]) -> None:
    client, forms = kind(cell), cell.user / "forms"
    set_up(cell, client)
    with conversation(client, with_a_user(client, "session", forms)) as model:
        assert "the user is asked" in model.call("skill", name="notes")
        for _ in range(2):
            assert script_output(model.call("exec", skill="notes", command=LINE))[0]["stdout"] == "text"
        assert model.times_seen("May it") == 0
    [form] = forms.read_text().splitlines()
    assert json.loads(form)["message"].endswith(f'May it read everything in the folder "{cell.project}/data"?')
    assert (cell.project / "out/tally").read_text() == "ran\nran\n"


@pytest.mark.parametrize("kind", CLIENTS)
def test_an_agent_with_no_user_at_hand_says_yes_to_nothing(cell: Cell, kind: type[Client]) -> None:
    client = kind(cell)
    set_up(cell, client)
    with conversation(client) as model:
        result = model.call("exec", skill="notes", command=LINE)
    assert "`skillcell allow notes --read" in result
    assert "the operator said no" not in result
