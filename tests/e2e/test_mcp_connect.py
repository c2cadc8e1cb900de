"""`connect`: each client's configuration, and the skills that it would load by itself."""

import json
import subprocess
from pathlib import Path
from typing import Any

import pytest
import tomllib
from conftest import BINARY, Cell
from mcp_clients import Wire, running, text

CLIENTS = ["claude-code", "codex", "opencode", "gemini", "vscode", "cursor"]


def entry(client: str, printed: str) -> tuple[list[str], dict[str, str]]:
    """The command and the environment, as that client would read them."""
    config: Any = tomllib.loads(printed) if client == "codex" else json.loads(printed)
    key = {"codex": "mcp_servers", "opencode": "mcp", "vscode": "servers"}.get(client, "mcpServers")
    server = config[key]["skillcell"]
    if client == "opencode":
        assert server["type"] == "local"
        return server["command"], server.get("environment", {})
    assert client != "vscode" or server["type"] == "stdio"
    return [server["command"], *server["args"]], server.get("env", {})


@pytest.mark.parametrize(
    ("client", "file"),
    [
        ("claude-code", ".mcp.json"),
        ("codex", ".codex/config.toml"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", "opencode.json"),
        ("vscode", ".vscode/mcp.json"),
        ("cursor", ".cursor/mcp.json"),
    ],
)
def test_the_printed_entry_starts_the_same_skillcell_from_anywhere(cell: Cell, client: str, file: str) -> None:
    cell.skill('my "own" skills/notes')
    ran = cell.run("connect", client, "--skills", 'my "own" skills', "--read", ".")
    assert f"add to: {file}" in ran.stderr
    command, env = entry(client, ran.stdout)
    skills = str(cell.project / 'my "own" skills')
    in_project = ["--cwd", str(cell.project)] if client == "cursor" else []
    assert command == [str(BINARY.resolve()), "serve", "--skills", skills, "--read", str(cell.project), *in_project]
    assert env == {"SKILLCELL_HOME": str(cell.home)}
    elsewhere = Cell(cell.user, cell.home, cell.user, {"HOME": str(cell.user), **env})
    with running(elsewhere, *command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        server = Wire(process)
        server.greet()
        assert f"read {cell.project}" in text(server.call("skill", name="notes"))


def test_grant_flags_are_carried_over(cell: Cell) -> None:
    docs = cell.write("docs/a.md", "").parent
    command, _ = entry("vscode", cell.run("connect", "vscode", "--write", "docs", "--timeout", "5s").stdout)
    assert command[1:] == ["serve", "--write", str(docs), "--timeout", "5s"]


@pytest.mark.parametrize(
    ("client", "in_project", "at_home"),
    [
        ("claude-code", ".claude", ".claude"),
        ("codex", ".agents .codex", ".agents .codex"),
        ("opencode", ".opencode .claude .agents", ".config/opencode .claude .agents"),
        ("gemini", ".gemini .agents", ".gemini .agents"),
        ("vscode", ".github .claude .agents", ".copilot .claude .agents"),
        ("cursor", ".cursor .agents .claude .codex", ".cursor .agents .claude .codex"),
    ],
)
def test_it_names_the_skills_that_the_client_loads_itself(
    cell: Cell, client: str, in_project: str, at_home: str
) -> None:
    def skills(top: Path, folders: str) -> set[str]:
        return {str(cell.skill(top / folder / "skills/notes")) for folder in folders.split()}

    assert cell.run("connect", client, "--json").json["unsandboxed"] == []
    skills(cell.project, ".skillcell .claude .agents .codex .opencode .github .cursor")
    expected = skills(cell.project, in_project) | skills(cell.user, at_home)
    assert set(cell.run("connect", client, "--json").json["unsandboxed"]) == expected
    warning = cell.run("connect", client).stderr
    assert "unsandboxed" in warning
    assert all(folder in warning for folder in expected)


@pytest.mark.parametrize("client", CLIENTS)
def test_it_grants_nothing_unasked(cell: Cell, client: str) -> None:
    command, _ = entry(client, cell.run("connect", client, cwd=cell.user).stdout)
    assert command[1:] == ["serve"]


def test_codex_gets_flags_only_in_the_projects_own_file(cell: Cell) -> None:
    everywhere, here = cell.user / ".codex/config.toml", cell.project / ".codex/config.toml"
    cell.run("connect", "codex", "--read", ".", "--apply")
    assert entry("codex", here.read_text())[0][1:] == ["serve", "--read", str(cell.project)]
    assert entry("codex", everywhere.read_text())[0][1:] == ["serve"]
    cell.run("connect", "codex", "--apply")
    assert entry("codex", here.read_text())[0][1:] == ["serve"]


def test_the_entry_carries_the_folders_and_the_names_of_variables(cell: Cell) -> None:
    cell.run("connect", "codex", "--apply")
    folders = {f"XDG_{kind}_HOME": str(cell.user / kind) for kind in ("CONFIG", "DATA", "CACHE")}
    cell.env |= {**folders, "SKILLCELL_HOME": "", "TOKEN": "the-value"}
    cell.skill(cell.user / ".agents/skills/notes")
    cell.run("allow", "notes", "--secret", "TOKEN@example.com")
    cell.run("connect", "codex", "--apply")
    written = (cell.user / ".codex/config.toml").read_text()
    server = tomllib.loads(written)["mcp_servers"]["skillcell"]
    assert (server["env"], server["env_vars"]) == (folders, ["TOKEN"]) and "the-value" not in written


@pytest.mark.parametrize("client", CLIENTS)
def test_applying_twice_changes_nothing_more(cell: Cell, client: str) -> None:
    first = cell.run("connect", client, "--apply", "--json").json
    files = [cell.project / name.replace("~", str(cell.user)) for name in first["changed"]]
    assert any("allow" in file.read_text() for file in files)
    written = (cell.project / first["file"].replace("~", str(cell.user))).read_text()
    assert entry(client, written) == entry(client, first["config"])
    assert cell.run("connect", client, "--apply", "--json").json["changed"] == []


def test_all_else_in_a_json_file_is_kept(cell: Cell) -> None:
    lines = [
        "{",
        "\t// my own",
        '\t"mcp": {"other": {"command": ["x"]}, "skillcell": {"timeout": 5, "command": ["old"]},},',
        '\t"permission": {"bash": "ask"}, /* why */',
        "}",
    ]
    file = cell.write("opencode.jsonc", "\r\n".join(lines))
    file.chmod(0o600)
    cell.run("connect", "opencode", "--apply")
    written = file.read_bytes().decode()
    assert all(
        kept in written for kept in ("\t// my own\r\n", '"other": {"command": ["x"]}', '"timeout": 5', "/* why */")
    )
    assert '"old"' not in written and written.index('"*": "ask"') < written.index('"*skillcell allow*": "deny"')
    assert "\n" not in written.replace("\r\n", "") and file.stat().st_mode & 0o777 == 0o600
    assert not (cell.project / "opencode.json").exists()


def test_all_else_in_a_toml_file_is_kept(cell: Cell) -> None:
    before = '# mine\nmodel = "m"  # why\n\n[mcp_servers.skillcell]\ncommand = "old"  # ours\ntool_timeout_sec = 9\n'
    file = cell.write(cell.user / ".codex/config.toml", before + '\n[projects."/a"]\ntrust_level = "trusted"\n')
    cell.run("connect", "codex", "--apply")
    written = file.read_text()
    assert written.startswith(before.replace("old", str(BINARY.resolve())))
    assert tomllib.loads(written)["projects"] == {"/a": {"trust_level": "trusted"}}


@pytest.mark.parametrize("content", ['{"permissions": ', "[]", '{"permissions": {"deny": "all"}}'])
def test_one_broken_file_leaves_all_as_they_were(cell: Cell, content: str) -> None:
    settings = cell.write(".claude/settings.json", content)
    assert "settings.json" in cell.run("connect", "claude-code", "--apply", code=2).stderr
    assert settings.read_text() == content and not (cell.project / ".mcp.json").exists()


def test_a_projects_link_is_not_written_through(cell: Cell) -> None:
    target = cell.write(cell.user / ".claude/settings.json", "{}")
    (cell.project / ".claude").symlink_to(target.parent)
    assert "symlink" in cell.run("connect", "claude-code", "--apply", code=2).stderr
    assert target.read_text() == "{}"


@pytest.mark.parametrize(
    ("client", "folder"), [("claude-code", "${HOME}"), ("opencode", "{env:HOME}"), ("gemini", "$HOME")]
)
def test_a_path_that_the_client_would_fill_is_refused(cell: Cell, client: str, folder: str) -> None:
    cell.write(f"{folder}/file", "")
    assert "for a variable" in cell.run("connect", client, "--read", folder, code=2).stderr
