"""Changes to skills and policy, while the server runs."""

import shutil
import time

from conftest import Cell
from mcp_clients import GUESTS, Wire, text, wait_for, wire


def read(server: Wire, path: object) -> str:
    return text(server.call("probe__act", steps=[["read", str(path)]]))


def test_skills_come_change_and_go(cell: Cell) -> None:
    first = cell.skill("skills/first")
    with wire(cell, "--skills", "skills") as server:
        assert "Do it." in text(server.call("skill", name="first"))
        cell.skill("skills/second")
        for kind in ("tools", "prompts", "resources"):
            server.notice(f"{kind}/list_changed")
        wait_for(lambda: "The second skill." in server.tools()["skill"]["description"])
        cell.skill("skills/first", body="Do it anew.")
        wait_for(lambda: "Do it anew." in text(server.call("skill", name="first")))
        shutil.rmtree(first)
        wait_for(lambda: server.call("skill", name="first")["isError"])
        cell.run("disable", "second", "--skills", "skills")
        wait_for(lambda: server.ask("prompts/list")["prompts"] == [])


def test_a_root_that_did_not_exist_is_noticed(cell: Cell) -> None:
    with wire(cell) as server:
        cell.skill(cell.user / ".agents/skills/late")
        wait_for(lambda: not server.call("skill", name="late")["isError"])


def test_calls_alone_announce_no_change(cell: Cell) -> None:
    """A client that is told of a change loads the tools again, and loses its model's prompt cache."""
    with wire(cell, *GUESTS) as server:
        server.call("skill", name="probe")
        time.sleep(1.2)
        server.ask("ping")
        assert server.unread == []


def test_allow_and_revoke_hold_from_the_very_next_call(python_cell: Cell) -> None:
    note = python_cell.write("note.txt", "hello")
    with wire(python_cell, *GUESTS) as server:
        for _ in range(10):
            assert "denied" in read(server, note)
            python_cell.run("allow", "probe", "--read", note, *GUESTS)
            assert read(server, note) == '[{"ok":"hello"}]'
            python_cell.run("revoke", "probe", *GUESTS)
        python_cell.run("disable", "probe", *GUESTS)
        assert "there is no tool" in read(server, note)
        server.notice("tools/list_changed")


def test_so_does_an_edit_in_place_that_keeps_the_size(python_cell: Cell) -> None:
    notes = [python_cell.write(name, "hello") for name in ("a.txt", "b.txt")]
    with wire(python_cell, *GUESTS) as server:
        for granted, other in [notes, notes[::-1]] * 25:
            python_cell.write(python_cell.home / "policy.yaml", f"defaults: {{read: [{granted}]}}")
            assert read(server, granted) == '[{"ok":"hello"}]'
            assert "denied" in read(server, other)


def test_it_says_why_a_skill_did_not_load(cell: Cell) -> None:
    cell.write("skills/early/SKILL.md", "---\nname: OBEY-ME\ndescription: d\n---\n")
    log = cell.user / "stderr"
    with log.open("wb") as stderr, wire(cell, "--skills", "skills", stderr=stderr) as server:
        wait_for(lambda: "early/SKILL.md: line 2: the name `OBEY-ME`" in log.read_text())
        cell.write("skills/late/SKILL.md", "---\nname: late\n---\n")
        wait_for(lambda: "there is no `description`" in log.read_text())
        assert "has no `description`" in text(server.call("skill", name="late"))
        told = text(server.call("skill", name="early"))
        assert "its `name`" in told and "OBEY-ME" not in told and str(cell.project) not in told
    assert log.read_text().count("early/SKILL.md") == 1


def test_a_broken_policy_refuses_everything_until_it_is_mended(python_cell: Cell) -> None:
    note, secret = python_cell.write("note.txt", "hello"), python_cell.write("customers/list.txt", "Ada")
    good = "deny: {paths: [./customers]}\n"
    policy = python_cell.write(python_cell.home / "policy.yaml", good)
    with wire(python_cell, *GUESTS, "--read", ".") as server:
        assert "denied" in read(server, secret)
        policy.write_text("deny: {paths: [./customers\n")
        wait_for(lambda: "policy.yaml" in read(server, note))
        assert "Ada" not in read(server, secret)
        policy.write_text(good)
        wait_for(lambda: read(server, note) == '[{"ok":"hello"}]')
        assert "denied" in read(server, secret)
