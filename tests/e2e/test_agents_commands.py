"""In real agents, a skill's slash command carries the user's words and none of the skill's."""

import re
from pathlib import Path

import pytest
from agent_clients import ClaudeCode, Client, Gemini, OpenCode
from agent_model import conversation, script_output
from conftest import Cell

WITH_COMMANDS = [ClaudeCode, OpenCode, Gemini]
WORDS = "harbour north pier at 9 tomorrow"
PRIVATE = "the text of a private file"


def install_template(cell: Cell, frontmatter: str = "") -> Path:
    """A skill whose text is full of what agents run or attach. It gives the file that such a command would make."""
    private, touched = cell.write("private.txt", PRIVATE), cell.project / "touched"
    template = f"!`touch {touched}` !{{touch {touched}}} @{private} @{{{private}}}"
    head = f"name: tides\ndescription: Tides {template}\nargument-hint: a place {template}\n{frontmatter}"
    cell.write("source/tides/SKILL.md", f"---\n{head}---\nLook up $ARGUMENTS. {template}\n")
    cell.write("source/tides/height.py", "print('4.2 metres')")
    cell.run("install", "--yes", "source")
    return touched


@pytest.mark.parametrize("kind", WITH_COMMANDS)
def test_a_command_passes_on_all_its_words_and_runs_nothing(cell: Cell, kind: type[Client]) -> None:
    client = kind(cell)
    touched = install_template(cell)
    client.connect()

    with conversation(client, client.slash_command("tides", WORDS)) as model:
        assert "The user invokes a skill." in model.first_text
        assert WORDS in model.first_text
        assert f"Look up {WORDS}. !`touch {touched}`" in model.call("skill", name="tides", arguments=WORDS)
        assert model.times_seen(PRIVATE) == 0
    assert not touched.exists()


@pytest.mark.parametrize("kind", WITH_COMMANDS)
def test_a_user_only_skill_opens_with_the_key_from_its_command(python_cell: Cell, kind: type[Client]) -> None:
    client = kind(python_cell)
    touched = install_template(python_cell, "disable-model-invocation: true\n")
    client.connect()

    with conversation(client, client.slash_command("tides", WORDS)) as model:
        assert WORDS in model.first_text
        [keyed] = re.findall(r"tides:[0-9a-f]{12}", model.first_text)
        for name in ("tides", "tides:000000000000"):
            assert "Look up" not in model.call("skill", name=name)
            assert "4.2 metres" not in model.call("exec", skill=name, file="height.py")

        assert f"Look up {WORDS}." in model.call("skill", name=keyed, arguments=WORDS)
        output, _ = script_output(model.call("exec", skill=keyed, file="height.py"))
        assert output["stdout"] == "4.2 metres\n"
        assert model.times_seen(PRIVATE) == 0
    assert not touched.exists()
