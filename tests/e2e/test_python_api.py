"""The Python package, on the built command."""

import asyncio
import json
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest
from conftest import REPOSITORY, Cell
from mcp_clients import wait_for

from skillcell import Answer, AsyncHost, Host, Question, SkillcellError, Tool, ToolError

GUESTS = REPOSITORY / "tests/guests"


@pytest.fixture
def place(python_cell: Cell) -> dict[str, Any]:
    python_cell.write("docs/7/intro.md", "# Welcome")
    python_cell.write("docs/8/intro.md", "# Private")
    return {"home": python_cell.home, "cwd": python_cell.project, "log": python_cell.user / "log"}


@pytest.fixture
def host(place: dict[str, Any]) -> Iterator[Host]:
    with Host([GUESTS, REPOSITORY / "skills"], write=["docs"], **place) as host:
        yield host


def steps(*all_steps: list[Any]) -> dict[str, Any]:
    return {"steps": all_steps}


def logged(cell: Cell) -> list[dict[str, Any]]:
    file = cell.user / "log"
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def test_from_the_index_to_a_call(host: Host) -> None:
    session = host.session("tenant-7", within="docs/7")
    assert "doc-outline" in session.index()
    assert session.search("headings of a Markdown file")[0].name.startswith("doc-outline")
    skill = session.activate("doc-outline", "the intro")
    assert ("the intro" in skill.text, "doc-outline__outline" in skill.tools) == (True, True)
    assert session.call("outline", {"path": Path("intro.md")}).data["files"][0]["headings"][0]["text"] == "Welcome"


def test_a_session_only_narrows_and_a_failure_has_no_data(host: Host) -> None:
    session = host.session("ada", within="docs/7", tenant="ada")
    refused = session.narrow(within="..").call("outline", {"path": "8/intro.md"})
    assert refused.denials[0].by == "caller"
    with pytest.raises(SkillcellError, match=r"8/intro\.md") as failure:
        _ = refused.data
    assert failure.value.kind == "denied"
    assert "doc-outline" not in session.narrow(only_skills=["probe"]).narrow(only_skills=["doc-outline"]).index()
    with pytest.raises(SkillcellError, match="cannot change its tenant"):
        session.narrow(tenant="bob")
    with pytest.raises(SkillcellError, match="cannot change its `audience`"):
        session.narrow(audience="operator")


@pytest.mark.parametrize(
    "narrowing",
    [
        {"withn": "docs"},
        {"within": None},
        {"within": ""},
        {"only_skills": None},
        {"only_skills": "probe"},
        {"tenant": "A/B"},
    ],
)
def test_a_narrowing_that_is_wrong_gives_no_session(host: Host, narrowing: dict[str, Any]) -> None:
    with pytest.raises(SkillcellError):
        host.session("ada", **narrowing)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"read": ["absent"]}, "does not exist"),
        ({"reed": ["docs"]}, "unknown field `reed`"),
        ({"policy": "absent.yaml"}, "absent.yaml"),
        ({"functions": [Tool("lookup", "Look.", print)]}, "app__lookup"),
    ],
)
def test_a_host_that_is_wrong_says_why(place: dict[str, Any], settings: dict[str, Any], words: str) -> None:
    with pytest.raises(SkillcellError, match=words):
        Host(**place, **settings)


def test_exec_keeps_bytes_and_its_changes_can_be_undone(cell: Cell, host: Host) -> None:
    session, data = host.session("ada", within="docs/7", tenant="ada"), bytes(range(256)) * 4000
    ran = session.exec("probe", command='cat; echo "$1" > intro.md; exit 3', args=["new"], stdin=data)
    assert (ran.exit_code, ran.stdout == data, [change.kind for change in ran.changes]) == (3, True, ["changed"])
    assert "+new" in str(host.changes(ran.id, tenant="ada").changes[0].diff)
    assert host.undo(ran.id, tenant="ada").left == {}
    assert (cell.project / "docs/7/intro.md").read_text() == "# Welcome"
    assert session.exec("probe", code="print(6 * 7)").stdout == b"42\n"


def test_consent_is_asked_on_the_callers_thread_and_holds_for_the_session(cell: Cell, place: dict[str, Any]) -> None:
    asked: list[tuple[Question, threading.Thread]] = []

    def consent(question: Question) -> Answer:
        asked.append((question, threading.current_thread()))
        return "session" if "docs/7" in question.text else "no"

    with Host(**place) as host:
        session = host.session("ada", consent=consent)
        failed = [bool(session.call("outline", {"path": f"docs/{folder}/intro.md"}).error) for folder in "778"]
        assert failed == [False, False, True]
        with pytest.raises(ValueError, match="not one of"):
            host.session("other", consent=lambda _: "always").call("outline", {"path": "docs/7/intro.md"})
        with pytest.raises(ZeroDivisionError):
            host.session("third", consent=lambda _: 1 / 0).call("outline", {"path": "docs/7/intro.md"})
    assert [thread for _, thread in asked] == [threading.current_thread()] * 2
    assert (asked[0][0].skill, asked[0][0].choices) == ("doc-outline", ["no", "once", "session"])


def test_a_skill_calls_the_hosts_functions_under_its_grant(place: dict[str, Any]) -> None:
    def lookup(arguments: dict[str, Any], name: str) -> Any:
        if arguments["id"] == "absent":
            raise ToolError("no such customer")
        if arguments["id"] == "crash":
            raise RuntimeError("the password is hunter2")
        return [name, session.call("echo", {"message": arguments["id"]}).data]

    tools = [Tool("crm__lookup", "Find a customer.", lookup, {"type": "object", "required": ["id"]})]
    tools.append(Tool("crm__wipe", "Forget them all.", lambda *_: pytest.fail("it was not granted")))
    with Host(GUESTS, functions=tools, tools=["crm__lookup"], **place) as host:
        session = host.session("ada", tenant="acme")
        calls = [["call", "crm__lookup", {"id": id}] for id in ("7", "absent", "crash")]
        found, *refused = session.call(
            "act", steps(*calls, ["call", "crm__lookup", {}], ["call", "crm__wipe", {}])
        ).data
    assert found == {"ok": ["acme/ada", {"message": "7"}]}
    assert ["error" in step for step in refused] == [True] * 4
    assert "no such customer" in str(refused)
    assert "hunter2" not in str(refused)


def test_a_function_that_outlasts_its_call_does_not_answer_the_next(place: dict[str, Any]) -> None:
    def slow(*_: object) -> str:
        time.sleep(0.5)
        return "late" * 1_000_000

    with Host(GUESTS, functions=[Tool("app__slow", "Wait.", slow)], **place) as host:
        session = host.session("ada")
        assert str(session.narrow(limits={"time": "100ms"}).call("slow").error).startswith("the call went past")
        assert session.call("echo", {"message": "next"}).data == {"message": "next"}


def test_other_threads_run_during_a_call(cell: Cell, host: Host) -> None:
    session = host.session("ada", within="docs")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(session.call, "act", steps(["write", "started", ""], ["read-for", "go", 2000]))
        wait_for((cell.project / "docs/started").exists)
        echoes = pool.map(lambda number: session.call("echo", {"message": str(number)}).data["message"], range(50))
        assert list(echoes) == [str(number) for number in range(50)]
        cell.write("docs/go", "seen")
        assert "seen" in str(waiting.result().data)


def test_an_interrupt_stops_the_cell(cell: Cell, host: Host) -> None:
    session, before = host.session("ada"), signal.signal(signal.SIGALRM, signal.default_int_handler)
    session.call("act", steps())
    signal.setitimer(signal.ITIMER_REAL, 0.3)
    with pytest.raises(KeyboardInterrupt):
        session.call("act", steps(["sleep", 20_000]))
    signal.signal(signal.SIGALRM, before)
    wait_for(lambda: [line for line in logged(cell) if line.get("cause") == "cancelled"])
    assert session.call("act", steps()).data == []


def test_asyncio_with_async_functions_and_cancelling(cell: Cell, place: dict[str, Any]) -> None:
    async def double(arguments: dict[str, Any], _: str) -> int:
        await asyncio.sleep(0)
        return int(arguments["n"]) * 2

    async def consent(_: Question) -> Answer:
        return "once"

    async def main() -> None:
        async with AsyncHost(GUESTS, functions=[Tool("app__double", "Double.", double)], **place) as host:
            session = host.session("ada", consent=consent)
            assert "probe" in await session.index()
            doubled = await asyncio.gather(*(session.call("double", {"n": number}) for number in range(200)))
            assert [outcome.data for outcome in doubled] == list(range(0, 400, 2))
            assert (await session.call("act", steps(["read", "docs/7/intro.md"]))).data == [{"ok": "# Welcome"}]
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(session.exec("probe", command="sleep 20"), 1)
            wait_for(lambda: [line for line in logged(cell) if line.get("cause") == "cancelled"])

    asyncio.run(main())


def test_a_closed_host_refuses_and_stops_what_was_running(cell: Cell, host: Host) -> None:
    session = host.session("ada", within="docs")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(session.call, "act", steps(["write", "started", ""], ["sleep", 20_000]))
        wait_for((cell.project / "docs/started").exists)
        host.close()
        for result in (waiting.result, session.index):
            with pytest.raises(SkillcellError, match="has been closed"):
                result()


FORKING = """
import os, sys
from skillcell import Host
session = Host(sys.argv[1]).session("shared")
session.call("echo", {"message": "before"})
child = os.fork()
for number in range(300):
    assert session.call("echo", {"message": f"{child} {number}"}).data == {"message": f"{child} {number}"}
if child:
    assert os.waitpid(child, 0)[1] == 0
    print(session.call("echo", {"message": "after"}).data["message"], flush=True)
    os.kill(os.getpid(), 9)
"""


def test_forked_workers_get_their_own_answers_and_the_process_ends_with_python(python_cell: Cell) -> None:
    env = python_cell.env | {"PYTHONPATH": str(REPOSITORY / "python")}
    # The host's process has standard error too, so this returns only once that has ended.
    done = subprocess.run([sys.executable, "-c", FORKING, GUESTS], env=env, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("after\n", "")


def test_a_models_bad_call_is_text_for_the_model(host: Host) -> None:
    session = host.session("ada")
    assert {"skill", "exec", "doc-outline__outline"} <= {tool["name"] for tool in session.model_tools()}
    for tool, arguments in [("made_up", "{}"), ("skill", "{"), ("skill", "[]"), ("skill", '{"name": "absent"}')]:
        assert session.answer(tool, arguments).startswith("invalid: ")
