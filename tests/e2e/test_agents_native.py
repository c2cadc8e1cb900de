"""In real agents, a skill does a job that needs the machine's programs."""

import pytest
from agent_clients import ClaudeCode, Client, Codex, Gemini, OpenCode
from agent_model import conversation, script_output
from conftest import Cell
from native_support import git

STEPS = """```sh
git log --format=%s | node /skill/scripts/list.js > CHANGES.md
git add CHANGES.md && git commit -qm Changes
```"""
LIST = "console.log(require('fs').readFileSync(0, 'utf8').trim().replace(/^/gm, '- '))"


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, OpenCode, Gemini])
def test_a_skill_reads_the_history_and_commits(cell: Cell, kind: type[Client]) -> None:
    client = kind(cell)
    cell.skill("source/changes", body=STEPS)
    cell.write("source/changes/scripts/list.js", LIST)
    for words in ("init", "config user.name Ada", "config user.email ada@example.com", "commit --allow-empty -m Start"):
        git(cell, *words.split())
    cell.run("install", "--yes", "source")
    cell.run("allow", "changes", "--native", "--commands", "--write", ".", "--write", ".git")
    client.connect()

    with conversation(client) as model:
        told = model.call("skill", name="changes")
        assert "has this machine's programs" in told
        output, _ = script_output(model.call("exec", skill="changes", command=told.split("```")[1].removeprefix("sh")))
        assert output["exit_code"] == 0, output
    assert git(cell, "show", "HEAD:CHANGES.md") == "- Start\n"
