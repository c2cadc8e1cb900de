"""In real agents, the model sees the installed skills and tools, and can use them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from agent_clients import CLIENTS, ClaudeCode, Client, Codex, Gemini, OpenCode
from agent_model import conversation, script_output
from conftest import REPOSITORY, Cell

BUILT_IN = ".codex/skills/.system"
SUBJECTS = ["invoice", "pdf", "kubernetes", "brand-voice", "sql", "incident", "slides", "terraform", "seo", "contract"]
TASKS = ["review", "builder", "migration-planner", "audit", "tools", "report-writer", "qa", "setup", "fixer", "coach"]
SENTENCE = 'Use it when the user asks to "check", draft or change one, even if they do not name the format. '


def skill_creator_of_codex(cell: Cell) -> Path:
    """A skill that is not ours. Codex writes it out when it starts, here in a home of its own."""
    user = cell.user.with_name("codex-user")
    other = Cell(cell.project, cell.home, user, {**cell.env, "HOME": str(user)})
    codex = Codex(other)
    codex.connect()
    with conversation(codex):
        return user / BUILT_IN / "skill-creator"


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_real_skill_is_seen_activated_refused_and_then_run(python_cell: Cell, kind: type[Client]) -> None:
    cell, client = python_cell, kind(python_cell)
    cell.run("install", "--yes", skill_creator_of_codex(cell))
    client.connect()
    drafts = cell.project / "drafts"
    drafts.mkdir()
    create = {"skill": "skill-creator", "file": "scripts/init_skill.py", "args": ["tide-table", "--path", str(drafts)]}

    with conversation(client) as model:
        [index] = re.findall(r"<available_skills>\n- .*?</available_skills>", model.first_text, re.DOTALL)
        assert "- skill-creator: Create or update a Codex skill" in index

        activated = model.call("skill", name="skill-creator")
        assert "# Skill Creator" in activated
        assert "- scripts/init_skill.py" in activated

        refused = model.call("exec", **create)
        assert f"skillcell allow skill-creator --write {drafts}" in refused
        assert list(drafts.iterdir()) == []

        cell.run("allow", "skill-creator", "--write", drafts)
        output, _ = script_output(model.call("exec", **create))
        assert output["exit_code"] == 0, output
        assert "Skill 'tide-table' initialized successfully" in output["stdout"]
        assert "name: tide-table" in (drafts / "tide-table/SKILL.md").read_text()

        assert "`command` for a bash command line" in activated
        check = f"cd {drafts}; sed -i 's/^description:.*/description: Tides./' */SKILL.md && grep -h ^desc */SKILL.md"
        refused = model.call("exec", skill="skill-creator", command=check)
        assert "--commands" in refused

        cell.run("allow", "skill-creator", "--commands")
        both = f"{check} | tr a-z A-Z; python3 /skill/scripts/init_skill.py --help | head -c 6"
        output, _ = script_output(model.call("exec", skill="skill-creator", command=both))
        assert (output["exit_code"], output["stdout"]) == (0, "DESCRIPTION: TIDES.\nusage:"), output
        assert "description: Tides.\n" in (drafts / "tide-table/SKILL.md").read_text()


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_hundred_skills_are_in_the_first_request_once(cell: Cell, kind: type[Client]) -> None:
    client = kind(cell)
    openings = {}
    for number, name in enumerate(f"{subject}-{task}" for subject in SUBJECTS for task in TASKS):
        openings[name] = f"Does job {number:03} from start to end, and says what it changed."
        description = f"{openings[name]} {SENTENCE * (number * 7 % 10)}".strip()
        cell.write(f"source/{name}/SKILL.md", f"---\nname: {name}\ndescription: {description}\n---\nDo it.\n")
    cell.skill("source/marked-for-claude", "disable-model-invocation: true\n")
    marked = cell.skill("source/marked-for-codex")
    cell.write(marked / "agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    cell.run("install", "--yes", "source")
    shutil.rmtree(cell.project / "source")
    client.connect()

    with conversation(client) as model:
        text = model.first_text
    assert [name for name, opening in openings.items() if f"- {name}: {opening}" not in text] == []
    assert [name for name, opening in openings.items() if (text.count(name), text.count(opening)) != (1, 1)] == []
    assert "marked-for-" in cell.run("list").stdout
    assert "marked-for-" not in text


def test_the_skills_that_come_with_codex_are_not_listed_by_us(cell: Cell) -> None:
    client = Codex(cell)
    cell.skill(cell.user / ".codex/skills/written-by-the-user")
    client.connect()
    with conversation(client):
        assert (cell.user / BUILT_IN / "skill-creator/SKILL.md").exists()
    with conversation(client) as model:
        [index] = re.findall(r"<available_skills>\n- .*?</available_skills>", model.first_text, re.DOTALL)
    listed = set(re.findall(r"^- ([\w-]+):", index, re.MULTILINE))
    assert "written-by-the-user" in listed
    assert listed.isdisjoint(folder.name for folder in (cell.user / BUILT_IN).iterdir())


@pytest.mark.parametrize("kind", [ClaudeCode, Codex, OpenCode, Gemini])
def test_a_listed_tool_fits_the_model_apis(python_cell: Cell, kind: type[Client]) -> None:
    cell, client = python_cell, kind(python_cell)
    folder = cell.skill("source/parrot-" + "long" * 14)
    shutil.copy(REPOSITORY / "tests/guests/echo/skill.wasm", folder)
    branches = [{"properties": {field: {"type": "string"}}, "required": [field]} for field in ("message", "path")]
    echo = {"name": "echo", "description": "Repeat.", "input_schema": {"type": "object", "anyOf": branches}}
    cell.write(folder / "tools.json", json.dumps({"tools": [echo]}))
    cell.run("install", "--yes", folder)
    client.connect()
    # Otherwise it holds back every tool but our own few until the model searches.
    client.env["ENABLE_TOOL_SEARCH"] = "false"

    with conversation(client) as model:
        schemas = client.api.schemas(model.first_request)
        [name] = [name for name in schemas if "parrot" in name]
        assert re.fullmatch(r"[\w-]{1,64}", name)
        assert "anyOf" not in schemas[name]
        assert set(schemas[name]["properties"]) >= {"message", "path"}
        assert json.loads(model.call(name.removeprefix(client.prefix), message="hi")) == {"message": "hi"}
