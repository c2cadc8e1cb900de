"""What a model is offered: the tools, the prompts and the skills' resources."""

import base64
import hashlib
import json
import re
import shutil
from typing import Any

from conftest import REPOSITORY, Cell
from mcp_clients import GUESTS, audit, text, wire

OWN = {"skill", "info", "read_resource", "exec", "search", "call", "read_more"}
ECHO = REPOSITORY / "tests/guests/echo"


def echo_skill(cell: Cell, name: str, **marks: Any) -> None:
    """The echo component under another name, with these marks on its `echo` tool."""
    folder = cell.skill(f"skills/{name}")
    shutil.copy(ECHO / "skill.wasm", folder)
    listed = json.loads((ECHO / "tools.json").read_text())
    listed["tools"][0] |= marks
    cell.write(folder / "tools.json", json.dumps(listed))


def test_a_listed_tool_has_its_schemas_and_marks(cell: Cell) -> None:
    echo_skill(cell, "parrot", label="Repeating", source="the caller", domain="birds")
    with wire(cell, "--skills", "skills") as server:
        tools = server.tools()
    written = json.loads((ECHO / "tools.json").read_text())["tools"][0]
    assert set(tools) == OWN | {"parrot__echo", "parrot__read-all"}
    assert "The parrot skill." in tools["skill"]["description"]
    assert tools["parrot__echo"] == {
        "name": "parrot__echo",
        "title": "Repeating",
        "description": "Give the message back.",
        "inputSchema": written["input_schema"],
        "outputSchema": written["output_schema"],
        "annotations": {"readOnlyHint": True, "idempotentHint": True},
        "_meta": {"source": "the caller", "domain": "birds"},
    }


def test_among_many_tools_only_the_core_ones_are_listed(python_cell: Cell) -> None:
    for number in range(9):
        echo_skill(python_cell, f"bird{number}", core=number == 0, hint="kookaburra" if number == 5 else None)
    with wire(python_cell, "--skills", "skills") as server:
        assert set(server.tools()) == OWN | {"bird0__echo"}
        matches = server.call("search", query="kookaburra")["structuredContent"]["matches"]
        [found] = [match for match in matches if match["kind"] == "tool"]
        assert (found["name"], found["input_schema"]["required"]) == ("bird5__echo", ["message"])
        assert "- bird5__echo: Give the message back." in text(server.call("skill", name="bird5"))
        called = server.call("call", name="bird5__echo", arguments={"message": "hi"})
        assert called["structuredContent"] == {"message": "hi"}


def test_long_names_are_shortened_and_still_work(python_cell: Cell) -> None:
    echo_skill(python_cell, "a" * 64)
    with wire(python_cell, "--skills", "skills") as server:
        echo, other = [name for name in server.tools() if name not in OWN]
        assert all(re.fullmatch(r"[\w-]{64}", f"mcp__skillcell__{name}") for name in (echo, other))
        assert server.call(echo, message="hi")["structuredContent"] == {"message": "hi"}


def test_activation_points_at_exec_and_nothing_tells_where_the_bundle_lies(python_cell: Cell) -> None:
    folder = python_cell.skill("hideout/greet", body="Greet $ARGUMENTS with {baseDir}/scripts/greet.py.")
    python_cell.write(folder / "scripts/greet.py", "raise ValueError(__file__)")
    python_cell.write(python_cell.skill("hideout/broken") / "skillcell.yaml", "nonsense: 1")
    with wire(python_cell, "--skills", "hideout") as server:
        activated = text(server.call("skill", name="greet", arguments="Ada"))
        assert "Greet Ada with /skill/scripts/greet.py." in activated
        assert "Run this skill's code with `exec`" in activated
        said = [
            activated,
            server.tools(),
            server.ask("prompts/get", {"name": "greet"}),
            server.call("search", query="greet broken"),
        ]
        for name in ("greet", "broken"):
            said += [server.call(tool, name=name) for tool in ("skill", "info")]
            said += [server.call("exec", skill=name, file=file) for file in ("scripts/greet.py", "missing.py")]
            said += [server.call("read_resource", skill=name, path="missing"), server.call(f"{name}__missing")]
            said.append(server.answer(server.send("resources/read", {"uri": f"skill://{name}/missing"})))
    assert "ValueError: /skill/scripts/greet.py" in str(said)
    assert [answer for answer in said if "hideout" in str(answer)] == []


def test_exec_takes_arguments_input_a_folder_and_an_output_file(python_cell: Cell) -> None:
    code = "import os, sys\nprint(sys.argv[1:], sys.stdin.read(), os.getcwd())"
    python_cell.write(python_cell.skill("skills/show") / "show.py", code)
    work = python_cell.write("work/keep", "").parent
    with wire(python_cell, "--skills", "skills", "--write", work) as server:
        given = {"skill": "show", "file": "show.py", "args": ["a b"], "stdin": "in", "cwd": "work"}
        assert server.call("exec", **given)["structuredContent"]["stdout"] == f"['a b'] in {work}\n"
        assert not server.call("exec", **given, stdout_to=str(work / "out"))["isError"]
        assert (work / "out").read_text() == f"['a b'] in {work}\n"
        assert server.call("exec", **given, stdout_to=str(python_cell.project / "out"))["isError"]
        assert not (python_cell.project / "out").exists()
        failed = server.call("exec", skill="show", code="raise SystemExit(3)")
        assert (failed["isError"], failed["structuredContent"]["exit_code"]) == (True, 3)


def test_resources_come_in_pages_or_as_images(cell: Cell) -> None:
    folder = cell.skill("skills/big")
    cell.write(folder / "long.txt", "a" * 30_000 + "the end")
    cell.write(folder / "logo.png", b"\x89PNG\0")
    cell.write("skills/outside.txt", "outside")
    with wire(cell, "--skills", "skills") as server:
        assert "up to byte 30000 of 30007" in text(server.call("read_resource", skill="big", path="long.txt"))
        assert text(server.call("read_resource", skill="big", path="long.txt", offset=30_000)) == "the end"
        [image] = server.call("read_resource", skill="big", path="logo.png")["content"]
        assert (image["mimeType"], base64.b64decode(image["data"])) == ("image/png", b"\x89PNG\0")
        assert server.call("read_resource", skill="big", path="../outside.txt")["isError"]
        for uri in ("skill://big/../outside.txt", "skill://big/%2e%2e/outside.txt", f"file://{folder}/long.txt"):
            assert "error" in server.answer(server.send("resources/read", {"uri": uri}))


def test_failures_are_results_that_say_what_to_do(python_cell: Cell) -> None:
    note = python_cell.write("docs/note.txt", "hello")
    with wire(python_cell, *GUESTS, "--timeout", "2s") as server:
        denied = text(server.call("probe__act", steps=[["read", str(note)]]))
        assert f"skillcell allow probe --read {note}" in denied
        failures: list[tuple[str, dict[str, Any], str]] = [
            ("probe__act", {"steps": [["fail", "no luck"]]}, "failed: no luck"),
            ("probe__act", {"steps": [["sleep", 25_000]]}, "skillcell allow probe --timeout"),
            ("probe__act", {}, "steps"),
            ("probe__akt", {}, "probe__act"),
            ("skill", {"name": "prob"}, "`probe`"),
            ("skill", {}, "missing field `name`"),
            ("exec", {"skill": "probe"}, "give one of `file`, `command`, `module` and `code`"),
        ]
        for tool, arguments, words in failures:
            result = server.call(tool, **arguments)
            assert result["isError"]
            assert words in text(result)


def test_prompts_are_for_users_and_tools_for_models(cell: Cell) -> None:
    cell.skill("skills/both", "argument-hint: a name\n", "Greet $ARGUMENTS.")
    cell.skill("skills/for-models", "user-invocable: false\n")
    cell.skill("skills/for-users", "disable-model-invocation: true\n")
    with wire(cell, "--skills", "skills") as server:
        prompts = server.ask("prompts/list")["prompts"]
        assert [prompt["name"] for prompt in prompts] == ["both", "for-users"]
        assert prompts[0]["arguments"] == [{"name": "arguments", "description": "a name", "required": False}]
        [message] = server.ask("prompts/get", {"name": "both", "arguments": {"arguments": "Ada"}})["messages"]
        assert 'the name "both"' in message["content"]["text"] and message["content"]["text"].endswith("words: Ada")
        assert 'the name "for-users:' in str(server.ask("prompts/get", {"name": "for-users"}))
        assert server.answer(server.send("prompts/get", {"name": "for-models"}))["error"]["code"] == -32602
        assert "for-users" not in str([server.tools(), server.call("search", query="users skill")])
        assert server.call("skill", name="for-users")["isError"]
        assert not server.call("skill", name="for-models")["isError"]


def test_the_extension_pages_and_gives_digests(cell: Cell) -> None:
    names = [f"s{number:03}" for number in range(101)]
    folders = [cell.skill(f"skills/{name}") for name in names]
    with wire(cell, "--skills", "skills") as server:
        first = server.ask("skills/list")
        second = server.ask("skills/list", {"cursor": first["nextCursor"]})
    assert "nextCursor" not in second
    assert [skill["frontmatter"]["name"] for skill in first["skills"] + second["skills"]] == names
    content = (folders[0] / "SKILL.md").read_bytes()
    assert first["skills"][0]["resources"] == [
        {
            "uri": "skill://s000/SKILL.md",
            "digest": f"sha256:{hashlib.sha256(content).hexdigest()}",
            "size": len(content),
        }
    ]


def test_what_the_extension_cannot_carry_works_through_the_tools(cell: Cell) -> None:
    cell.write(cell.skill("skills/heavy") / "data.bin", bytes(17 << 20))
    cell.skill("skills/invisible", body="Do\U000e0041 it.")
    many = cell.skill("skills/many")
    for number in range(512):
        cell.write(many / f"{number}.txt", "")
    cell.skill("skills/inline", body="Today is !`date`.")
    cell.skill("skills/hooked", "hooks: {Stop: []}\n")
    cell.skill("skills/approving", "allowed-tools: Bash\n")
    with wire(cell, "--skills", "skills") as server:
        assert server.ask("skills/list")["skills"] == []
        for name in ("inline", "hooked", "approving"):
            assert "error" in server.answer(server.send("resources/read", {"uri": f"skill://{name}/SKILL.md"}))
        for name in ("heavy", "invisible", "many", "inline", "hooked", "approving"):
            refusal = server.answer(server.send("skills/get", {"uri": f"skill://{name}/SKILL.md"}))
            assert "use the `skill` tool" in refusal["error"]["message"]
            activated = text(server.call("skill", name=name))
            assert f'<skill_content name="{name}">' in activated
            assert "\U000e0041" not in activated


def test_the_audit_log_has_each_event_and_no_arguments(python_cell: Cell) -> None:
    note, granted = python_cell.write("note.txt", "private-words"), python_cell.write("granted.txt", "")
    with wire(python_cell, *GUESTS, "--read", granted) as server:
        server.call("skill", name="probe", arguments="private-words")
        server.call("probe__act", steps=[["read", str(note)]])
        server.call("exec", skill="probe", file="command.wasm", args=['[["repeat", "private-words", 1]]'])
        server.call("probe__act", steps=[["fail", "private-words"]])
    events = audit(python_cell)
    assert [(event["event"], event["outcome"]) for event in events] == [
        ("activate", "ok"),
        ("denial", "denied"),
        ("call", "ok"),
        ("exec", "ok"),
        ("call", "failed"),
    ]
    digest = python_cell.run("activate", "probe", "--json", "--no-audit", *GUESTS).json["digest"]
    assert {(event["session"], event["skill"], event["digest"]) for event in events} == {("stdio", "probe", digest)}
    assert events[2]["duration_us"] > 0
    assert str(granted) in str(events[2]["grant"])
    assert "private-words" not in str(events)
    assert "refused by the policy: read" in python_cell.run("log", "--denied").stdout


def test_the_audit_log_is_bounded_and_can_be_turned_off(cell: Cell) -> None:
    log = cell.write(cell.home / "store/audit.jsonl", b"\n" * (8 << 20))
    cell.write(cell.home / "store/audit.jsonl.1", "the oldest")
    for flags in (["--no-audit"], []):
        with wire(cell, *GUESTS, *flags) as server:
            server.call("skill", name="probe")
    assert json.loads(log.read_text())["event"] == "activate"
    assert log.with_name("audit.jsonl.1").stat().st_size == 8 << 20
