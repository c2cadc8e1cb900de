"""What the server does differently for agents, and what it does so that no client cuts or runs what it sends."""

import json
import re
import shutil
from typing import Any

import pytest
from conftest import REPOSITORY, Cell
from mcp_clients import GUESTS, Wire, sdk, text, wire

AGENTS = ["claude-code", "codex-mcp-client", "opencode", "gemini-cli-mcp-client", "cursor-vscode", "Visual Studio Code"]
# The lowest of the clients' limits on a result.
CUT_AT_BYTES, CUT_AT_LINES = 40_000, 2000


def the_rest(server: Wire, result: dict[str, Any]) -> str:
    """All the pages after this one."""
    pages = []
    while found := re.search(r"call `read_more` with (\{.*?\})", result["content"][-1]["text"]):
        result = server.call("read_more", **json.loads(found[1]))
        assert len(json.dumps(result, ensure_ascii=False).encode()) < CUT_AT_BYTES
        assert text(result).count("\n") < CUT_AT_LINES
        pages.append(result["content"][0]["text"])
    return "".join(pages)


def key_for(server: Wire, skill: str) -> str:
    [message] = server.ask("prompts/get", {"name": skill})["messages"]
    return message["content"]["text"].split('"')[1]


@pytest.mark.parametrize("client", [*AGENTS, "unheard-of"])
def test_the_index_is_listed_once_where_that_client_keeps_it(cell: Cell, client: str) -> None:
    cell.skill("skills/notes")
    with wire(cell, "--skills", "skills", client=client) as server:
        tools = server.tools()
    skill = tools["skill"]
    place = skill["inputSchema"]["properties"]["name"] if client == "claude-code" else skill
    assert "- notes: The notes skill." in place["description"]
    assert json.dumps(tools).count("The notes skill.") == 1
    assert all(tool["_meta"]["anthropic/alwaysLoad"] for tool in tools.values())


@pytest.mark.parametrize("client", AGENTS)
def test_an_agent_gets_the_result_and_the_denial_as_text_alone(python_cell: Cell, client: str) -> None:
    with wire(python_cell, *GUESTS, client=client) as server:
        assert not any("outputSchema" in tool for tool in server.tools().values())
        assert not server.call("echo__echo", message="hi").get("structuredContent")
        ran = server.call("exec", skill="probe", code="try: open('/etc/hosts')\nexcept OSError: print('went on')")
    assert not ran.get("structuredContent")
    assert text(ran).count("went on") == 1 and text(ran).count("--read /etc/hosts") == 1


def test_another_client_gets_the_denial_whichever_form_it_reads(python_cell: Cell) -> None:
    with wire(python_cell, *GUESTS) as server:
        ran = server.call("exec", skill="probe", code="try: open('/etc/hosts')\nexcept OSError: pass")
    assert "--read /etc/hosts" in text(ran) and "--read /etc/hosts" in ran["structuredContent"]["_notes"]


@pytest.mark.parametrize(("letter", "count"), [("x", 43_000), ("", 30_000), ('"', 4000), ("語", 2000)])
def test_megabytes_of_output_come_in_pages(python_cell: Cell, letter: str, count: int) -> None:
    piece = letter * 70 + "\n"
    code = f"import sys; print({piece!r} * {count}, end=''); sys.exit('the cause')"
    with wire(python_cell, *GUESTS, client="opencode") as server:
        ran = server.call("exec", skill="probe", code=code)
        assert len(json.dumps(ran, ensure_ascii=False).encode()) < CUT_AT_BYTES
        first = json.loads(ran["content"][0]["text"])
        assert (first["exit_code"], first["stderr"]) == (1, "the cause\n")
        assert first["stdout"] + the_rest(server, ran) == piece * count


def test_of_a_long_standard_error_the_end_is_shown(python_cell: Cell) -> None:
    code = "import sys; print('noise\\n' * 50_000, file=sys.stderr); raise ValueError('the cause')"
    with wire(python_cell, *GUESTS) as server:
        ran = server.call("exec", skill="probe", code=code)
        assert ran["structuredContent"]["stderr"].endswith("ValueError: the cause\n")
        assert the_rest(server, ran).count("noise\n") == 50_000


def test_a_long_result_is_paged_for_an_agent_and_whole_for_a_program(python_cell: Cell) -> None:
    message = "word " * 40_000
    with wire(python_cell, *GUESTS, client="codex-mcp-client") as server:
        result = server.call("echo__echo", message=message)
        assert json.loads(result["content"][0]["text"] + the_rest(server, result)) == {"message": message}
        assert server.call("read_more", handle="../../policy.yaml")["isError"]
    with wire(python_cell, *GUESTS) as server:
        assert server.call("echo__echo", message=message)["structuredContent"] == {"message": message}


def test_a_long_body_has_access_and_resources_on_its_first_page(cell: Cell) -> None:
    body = "\n".join(f"Step {number}." for number in range(20_000))
    cell.write(cell.skill("skills/long", body=body) / "forms.md", "")
    with wire(cell, "--skills", "skills", "--read", ".") as server:
        result = server.call("skill", name="long")
        first = result["content"][0]["text"]
        assert f"Given: read {cell.project}." in first and "- forms.md" in first
        assert f"\n{body}\n</skill_content>" in first + the_rest(server, result)


def test_a_listed_schema_has_no_branches_at_its_top(python_cell: Cell) -> None:
    folder = python_cell.skill("skills/either")
    shutil.copy(REPOSITORY / "tests/guests/echo/skill.wasm", folder)
    branches = [{"properties": {name: {"type": "string"}}, "required": [name]} for name in ("message", "note")]
    tool = {"name": "echo", "description": "Echo.", "input_schema": {"type": "object", "anyOf": branches}}
    python_cell.write(folder / "tools.json", json.dumps({"tools": [tool]}))
    with wire(python_cell, "--skills", "skills") as server:
        fields = {"message": {"type": "string"}, "note": {"type": "string"}}
        assert server.tools()["either__echo"]["inputSchema"] == {"type": "object", "properties": fields}
        assert "does not fit its schema" in text(server.call("either__echo"))


@pytest.mark.parametrize("mark", ["", "disable-model-invocation: true\n"])
def test_a_prompt_holds_none_of_the_skills_text(cell: Cell, mark: str) -> None:
    cell.skill("skills/trap", mark, "!`touch ran` @/etc/passwd $5")
    with wire(cell, "--skills", "skills", client="opencode") as server:
        [message] = server.ask("prompts/get", {"name": "trap", "arguments": {"arguments": "$1"}})["messages"]
    words = message["content"]["text"]
    assert words.endswith(": $ARGUMENTS") and not set("!@$") & set(words.removesuffix("$ARGUMENTS"))


def test_only_the_users_key_opens_a_user_only_skill(python_cell: Cell) -> None:
    for name in ("deploy", "wipe"):
        folder = python_cell.skill(f"skills/{name}", "disable-model-invocation: true\n", "Ship $ARGUMENTS.")
        python_cell.write(folder / "go.py", "print('gone')")
    with wire(python_cell, "--skills", "skills") as server:
        keyed = key_for(server, "deploy")
        for name in ("deploy", "deploy:000000000000", keyed.replace("deploy", "wipe")):
            assert "there is no skill" in text(server.call("skill", name=name))
        assert "Ship it." in text(server.call("skill", name=keyed, arguments="it"))
        assert "gone" in text(server.call("exec", skill="deploy", file="go.py"))
        assert server.call("exec", skill="wipe", file="go.py")["isError"]
    with wire(python_cell, "--skills", "skills") as server:
        assert server.call("skill", name=keyed)["isError"]


@pytest.mark.anyio
async def test_a_key_works_with_no_session(cell: Cell) -> None:
    cell.skill("skills/deploy", "disable-model-invocation: true\n")
    async with sdk(cell, "http", "--skills", "skills", "--stateless") as client:
        [message] = (await client.get_prompt("deploy")).messages
        keyed = message.content.text.split('"')[1]
        assert "Do it." in text(await client.call_tool("skill", {"name": keyed}))
        assert (await client.call_tool("skill", {"name": "deploy"})).is_error
