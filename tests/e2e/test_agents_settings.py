"""What `connect --apply` writes, as real agents take it."""

import pytest
from agent_clients import CLIENTS, Client, Codex, OpenCode
from agent_model import conversation
from conftest import BINARY, Cell


@pytest.mark.parametrize("kind", CLIENTS)
def test_the_agents_shell_is_refused_allow_and_the_stores_scripts(cell: Cell, kind: type[Client]) -> None:
    client = kind(cell)
    touched = cell.project / "touched"
    cell.write(cell.skill("source/toucher") / "scripts/touch.py", f"open({str(touched)!r}, 'w')")
    cell.run("install", "--yes", "source")
    [script] = (cell.home / "store").rglob("touch.py")
    client.connect()

    with conversation(client) as model:
        assert "sum-42" in model.shell("expr 40 + 2 | sed s/^/sum-/")
        for command in ("skillcell allow toucher --read .", f"{BINARY} allow toucher --read .", f"python3 {script}"):
            assert client.refusal in model.shell(command), command
    assert not touched.exists()
    assert not (cell.home / "policy.yaml").exists()


def test_opencodes_shell_stays_off_if_the_user_had_turned_it_off(cell: Cell) -> None:
    client = OpenCode(cell)
    client.configure(permission={"bash": "deny"})
    client.connect()
    with conversation(client) as model:
        assert client.refusal in model.shell("touch touched")
    assert not (cell.project / "touched").exists()


def test_codex_gives_one_projects_grant_to_no_other(python_cell: Cell) -> None:
    cell, client = python_cell, Codex(python_cell)
    cell.write(cell.skill("source/reader") / "read.py", "import sys\nprint(open(sys.argv[1]).read())")
    cell.run("install", "--yes", "source")
    note = cell.write("notes/plan.txt", "the first project's plan")
    other = cell.project.with_name("other")
    (other / ".git").mkdir(parents=True)
    client.trust(cell.project)
    client.trust(other)
    client.connect("--read", "notes")

    with conversation(client) as model:
        assert "the first project's plan" in model.call("exec", skill="reader", file="read.py", args=[str(note)])
    with conversation(client, cwd=other) as model:
        refused = model.call("exec", skill="reader", file="read.py", args=[str(note)])
        assert f"skillcell allow reader --read {note}" in refused
        assert "the first project's plan" not in refused


def test_codex_starts_the_server_with_the_users_xdg_folders(cell: Cell) -> None:
    client = Codex(cell)
    folders = {f"XDG_{kind}_HOME": str(cell.user / f"my-{kind.lower()}") for kind in ("CONFIG", "DATA", "CACHE")}
    for env in (cell.env, client.env):
        del env["SKILLCELL_HOME"]
        env.update(folders)
    cell.run("install", "--yes", cell.skill("source/elsewhere", body="Found after all."))
    client.connect()
    with conversation(client) as model:
        assert "Found after all." in model.call("skill", name="elsewhere")
