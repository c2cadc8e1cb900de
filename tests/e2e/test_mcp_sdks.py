"""The official Python and TypeScript SDKs as clients, over both transports."""

import asyncio
import json
import subprocess
from contextlib import ExitStack
from typing import Any

import pytest
from conftest import BINARY, Cell
from mcp import MCPError
from mcp.extensions.skills.client import SkillsClientExtension
from mcp.types import TextContent
from mcp_clients import GUESTS, PATIENCE, audit, http_server, script, sdk, text, wait_for

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("transport", ["stdio", "http"])]
ERAS = pytest.mark.parametrize(("mode", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
OWN = ["skill", "info", "read_resource", "exec", "search", "call", "read_more"]


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


def cancelled(cell: Cell) -> list[str]:
    return [event["tool"] for event in audit(cell) if event.get("cause") == "cancelled"]


@ERAS
async def test_python_lists_calls_and_cancels(python_cell: Cell, transport: str, mode: str, revision: str) -> None:
    async with sdk(python_cell, transport, *GUESTS, mode=mode) as client:
        assert client.protocol_version == revision
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names == [*OWN, "echo__echo", "echo__read-all", "probe__act", "probe__look"]
        assert (await client.call_tool("echo__echo", {"message": "hé"})).structured_content == {"message": "hé"}
        assert (await client.call_tool("echo__echo", {"message": 1})).is_error
        with pytest.raises(MCPError, match="there is no tool `nothing`"):
            await client.call_tool("nothing")
        [message] = (await client.get_prompt("probe")).messages
        assert isinstance(message.content, TextContent)
        assert 'with the name "probe"' in message.content.text
        assert [str(found.uri) for found in (await client.list_resources()).resources] == [
            "skill://echo/SKILL.md",
            "skill://probe/SKILL.md",
        ]
        assert (await client.list_resource_templates()).resource_templates == []

        notices: asyncio.Queue[Any] = asyncio.Queue()

        async def note(progress: float, total: float | None, message: str | None) -> None:
            notices.put_nowait((progress, total, message))

        steps = [["progress", 40, "asleep"], ["sleep", 25_000]]
        slow = asyncio.create_task(client.call_tool("probe__act", {"steps": steps}, progress_callback=note))
        assert await asyncio.wait_for(notices.get(), PATIENCE) == (40, 100, "asleep")
        assert text(await client.call_tool("echo__echo", {"message": "meanwhile"})) == '{"message":"meanwhile"}'
        assert not slow.done()
        slow.cancel()
        assert await asyncio.to_thread(wait_for, lambda: cancelled(python_cell)) == ["probe__act"]


@ERAS
async def test_python_verifies_the_skills_extension(cell: Cell, transport: str, mode: str, revision: str) -> None:
    folder = cell.skill("skills/notes", "license: MIT\n")
    files = {"references/a b#1.md": "hé\r\n".encode(), "logo.bin": bytes(range(256)), "bom.txt": b"\xef\xbb\xbfa"}
    for path, content in files.items():
        cell.write(folder / path, content)
    async with sdk(cell, transport, "--skills", "skills", mode=mode, extensions=[SkillsClientExtension()]) as client:
        skills = client.extension(SkillsClientExtension)
        [skill] = (await skills.list_skills()).skills
        assert dict(skill.frontmatter) == {"name": "notes", "description": "The notes skill.", "license": "MIT"}
        assert (await skills.get_skill("skill://notes/SKILL.md")).skill == skill
        assert (await skills.read_file(skill)).content == (folder / "SKILL.md").read_bytes()
        for path, content in files.items():
            assert (await skills.read_file(skill, path)).content == content


async def test_python_listens_for_changes(cell: Cell, transport: str) -> None:
    cell.skill("skills/first")
    async with sdk(cell, transport, "--skills", "skills") as client, client.listen(prompts_list_changed=True) as events:
        cell.skill("skills/second")
        async with asyncio.timeout(PATIENCE):
            async for _ in events:
                if [prompt.name for prompt in (await client.list_prompts()).prompts] == ["first", "second"]:
                    return
        raise AssertionError("the subscription ended")


def test_typescript(python_cell: Cell, transport: str) -> None:
    with ExitStack() as stack:
        stdio = [str(BINARY), "serve", *map(str, GUESTS)]
        target = [stack.enter_context(http_server(python_cell, *GUESTS))] if transport == "http" else stdio
        command = ["node", str(script(python_cell, "client.mjs")), *target]
        seen = json.loads(subprocess.check_output(command, env=python_cell.env, cwd=python_cell.project, timeout=300))
        assert wait_for(lambda: cancelled(python_cell)) == ["probe__act"]
    assert (seen["server"], seen["tools"][: len(OWN)], seen["progress"]) == ("skillcell", OWN, [10, 60])
    assert "enough" in seen["cancelled"]
    assert seen["echo"]["structuredContent"] == {"message": "hé"}
    assert seen["invalid"]["isError"]
    assert 'with the name "probe"' in seen["prompt"]["messages"][0]["content"]["text"]
    assert seen["resources"] == ["skill://echo/SKILL.md", "skill://probe/SKILL.md"]
    assert seen["read"]["contents"][0]["text"].startswith("---\nname: probe\n")
