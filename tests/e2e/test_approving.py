"""`allow` and `revoke`: the rules that they write, and how long those hold."""

import os
import pty
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from conftest import BINARY, Cell, Ran

REQUEST = """\
permissions:
  files: read
  net: [api.example.com, cdn.example.com]
  env: [LANG]
  secrets: [TOKEN]
  tools: [doc-outline__outline]
"""


@pytest.fixture
def notes(cell: Cell) -> Path:
    folder = cell.skill(cell.user / ".agents/skills/notes")
    cell.write(folder / "skillcell.yaml", REQUEST)
    cell.write("docs/a.md", "# A\n")
    return folder


def grant(cell: Cell, *args: object, skill: object = "notes") -> dict[str, Any]:
    """What the skill is given, without its limits."""
    given = cell.run("info", skill, "--json", *args).json["grant"]
    return {key: given[key] for key in ("read", "write", "net", "env", "secrets", "tools") if given[key]}


def answering(cell: Cell, *answers: str) -> Ran:
    """Run a bare `allow notes` with a terminal at which these lines, then the end of input, are typed."""
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, "".join(f"{answer}\n" for answer in answers).encode() + b"\x04" * 10)
        done = subprocess.run(
            [BINARY, "allow", "notes"],
            stdin=terminal,
            capture_output=True,
            text=True,
            cwd=cell.project,
            env=cell.env,
            timeout=60,
        )
    finally:
        os.close(keyboard)
        os.close(terminal)
    return Ran(done.returncode, done.stdout, done.stderr)


def test_a_rule_lets_a_refused_call_through_until_it_is_revoked(cell: Cell) -> None:
    cell.write("docs/a.md", "# A\n")
    call = ("call", "doc-outline__outline", '{"path": "docs/a.md"}')
    cell.run(*call, code=3)
    cell.run("allow", "doc-outline", "--read", "docs")
    assert cell.run(*call).json["files"][0]["headings"][0]["text"] == "A"
    assert grant(cell, skill="text-search") == {}
    assert cell.run("revoke", "doc-outline", "--json").json == {"name": "doc-outline", "removed": 1}
    cell.run(*call, code=3)
    assert "no rule" in cell.run("revoke", "doc-outline", code=2).stderr


def test_a_digest_rule_is_suspended_by_any_change_and_says_so(cell: Cell, notes: Path) -> None:
    cell.run("allow", "notes", "--env", "LANG")
    assert cell.run("inspect", "notes", "--json").json["digest"] in (cell.home / "policy.yaml").read_text()
    cell.write(notes / "references/new.md", "More.")
    assert grant(cell) == {}
    for command in (["list"], ["info", "notes"], ["inspect", "notes"], ["activate", "notes"]):
        shown = cell.run(*command).stdout
        assert "suspended" in shown and "skillcell allow notes" in shown
    cell.run("allow", "notes", "--env", "LANG")
    assert grant(cell) == {"env": ["LANG"]}
    assert "suspended" not in cell.run("list").stdout


def test_a_refusal_says_that_a_rule_is_suspended(cell: Cell, notes: Path) -> None:
    cell.write("docs/a.txt", "text")
    cell.write(notes / "show.sh", "cat docs/a.txt")
    assert "suspended" not in cell.run("exec", "notes", "show.sh", code=1).stderr
    cell.run("allow", "notes", "--read", "docs")
    cell.write(notes / "references/new.md", "More.")
    assert "its rule is suspended" in cell.run("exec", "notes", "show.sh", code=1).stderr


def test_a_digest_rule_follows_the_content_and_not_the_name(cell: Cell, notes: Path) -> None:
    cell.run("allow", "notes", "--env", "LANG")
    copy = shutil.copytree(notes, cell.project / "copy/notes")
    assert grant(cell, skill=copy) == {"env": ["LANG"]}
    assert grant(cell, skill=cell.skill("impostor/notes")) == {}


def test_a_path_rule_follows_the_place_and_not_the_content(cell: Cell, notes: Path) -> None:
    cell.run("allow", "notes", "--by-path", "--env", "LANG")
    cell.write(notes / "new.md", "More.")
    assert grant(cell) == {"env": ["LANG"]}
    assert grant(cell, skill=shutil.copytree(notes, cell.project / "copy/notes")) == {}
    assert "leave out --by-path" in cell.run("allow", "csv-json", "--by-path", "--read", ".", code=2).stderr


@pytest.mark.usefixtures("notes")
def test_a_rule_gives_no_more_than_is_requested(cell: Cell) -> None:
    ran = cell.run("allow", "notes", "--write", "docs", "--net", "other.example.com")
    assert "no more than it asks for" in ran.stderr
    assert grant(cell) == {"read": [str(cell.project / "docs")]}


@pytest.mark.usefixtures("notes")
def test_rules_add_up_and_are_written_once(cell: Cell) -> None:
    for flags in (["--env", "LANG"], ["--net", "api.example.com"], ["--env", "LANG"]):
        cell.run("allow", "notes", *flags, "--policy", "team.yaml")
    assert grant(cell, "--policy", "team.yaml") == {"env": ["LANG"], "net": ["api.example.com"]}
    assert grant(cell) == {}
    assert cell.run("revoke", "notes", "--policy", "team.yaml", "--json").json["removed"] == 2


POLICIES = {
    "indented": "# Ours\nskills:  # rules\n  # Ann\n  - name: a  # kept\n    path: /a\n\n# No\ndeny: {tools: [x]}\n",
    "flush": "skills:\n- {name: a, path: /a}  # kept\n# The end\n",
    "crlf": "# Ours\r\nskills:\r\n  - name: a\r\n    path: /a\r\n",
    "no-rules-yet": "skills:\n# none\ndefaults:\n  net: []  # offline\n",
}


@pytest.mark.usefixtures("notes")
@pytest.mark.parametrize("layout", POLICIES)
def test_the_rest_of_the_policy_stays_byte_for_byte(cell: Cell, layout: str) -> None:
    file = cell.write(cell.home / "policy.yaml", POLICIES[layout])
    cell.run("allow", "notes", "--env", "LANG")
    assert grant(cell) == {"env": ["LANG"]}
    assert set(POLICIES[layout].encode().splitlines(True)) < set(file.read_bytes().splitlines(True))
    cell.run("revoke", "notes")
    assert file.read_bytes() == POLICIES[layout].encode()


@pytest.mark.usefixtures("notes")
@pytest.mark.parametrize("policy", ["skills: [{name: a, path: /a}]\n", "defaults: [\n"])
def test_a_policy_that_cannot_be_edited_is_left_alone(cell: Cell, policy: str) -> None:
    file = cell.write(cell.home / "policy.yaml", policy)
    assert str(file) in cell.run("allow", "notes", "--env", "LANG", code=2).stderr
    assert file.read_text() == policy


@pytest.mark.usefixtures("notes")
def test_a_policy_that_a_dotfile_manager_links_stays_linked(cell: Cell) -> None:
    real = cell.write(cell.user / "dotfiles/policy.yaml", "# Mine\n")
    (cell.home / "policy.yaml").symlink_to(real)
    cell.run("allow", "notes", "--env", "LANG")
    assert (cell.home / "policy.yaml").is_symlink() and "LANG" in real.read_text()


@pytest.mark.usefixtures("notes")
def test_bare_allow_goes_through_the_request(cell: Cell) -> None:
    ran = answering(cell, "docs", "y", "n", "", "YES", "y")
    assert ran.code == 0
    assert ran.stderr.split(" [y/N] ")[:5] == [
        "A folder that it may read (empty for none): May it reach api.example.com?",
        "May it reach cdn.example.com?",
        "May it see the value of LANG?",
        "May it call doc-outline__outline?",
        "May it send the secret TOKEN to api.example.com?",
    ]
    given = grant(cell)
    assert given.keys() == {"read", "net", "tools", "secrets"}
    assert (given["read"], given["net"]) == ([str(cell.project / "docs")], ["api.example.com"])
    assert "cdn" not in str(given["secrets"])


@pytest.mark.usefixtures("notes")
@pytest.mark.parametrize("answers", [[], ["", "n", "n", "n", "n"], ["no-such-folder"]])
def test_bare_allow_writes_nothing_unless_something_is_approved(cell: Cell, answers: list[str]) -> None:
    assert answering(cell, *answers).code == 2
    assert not (cell.home / "policy.yaml").exists()


def test_bare_allow_offers_what_a_suspended_rule_had(cell: Cell, notes: Path) -> None:
    cell.run("allow", "notes", "--read", "docs")
    cell.write(notes / "new.md", "More.")
    assert "Keep that?" in answering(cell, "y").stderr
    assert grant(cell) == {"read": [str(cell.project / "docs")]}


@pytest.mark.usefixtures("notes")
def test_without_a_terminal_it_takes_yes_which_grants_no_folder(cell: Cell) -> None:
    refused = cell.run("allow", "notes", stdin="y\n" * 9, code=2).stderr
    assert "api.example.com" in refused and "--yes" in refused
    cell.run("allow", "notes", "--yes")
    assert grant(cell).keys() == {"net", "env", "secrets", "tools"}


def test_a_link_that_later_replaces_an_allowed_folder_is_not_followed(cell: Cell) -> None:
    docs = cell.project / "docs"
    docs.mkdir()
    cell.run("allow", "doc-outline", "--read", "docs")
    docs.rmdir()
    docs.symlink_to(cell.write(cell.user / "private/a.md", "# Private").parent)
    for cwd in (cell.project, cell.user):
        ran = cell.run("call", "doc-outline__outline", f'{{"path": "{docs}/a.md"}}', code=3, cwd=cwd)
        assert "passed over" in ran.stderr
    assert "a link in the project" in cell.run("allow", "doc-outline", "--read", "docs", code=2).stderr


def test_a_limit_can_go_back_to_an_earlier_value(cell: Cell) -> None:
    for time in ("1m", "2m", "1m"):
        cell.run("allow", "doc-outline", "--timeout", time)
    assert cell.run("info", "doc-outline", "--json").json["grant"]["limits"]["time"] == "1m"


def test_a_secret_allowed_for_two_hosts_survives_a_change(cell: Cell) -> None:
    skill = cell.skill(cell.user / ".skillcell/skills/notes")
    for host in ("a.test", "b.test"):
        cell.run("allow", "--skills", skill, "notes", "--secret", f"TOKEN@{host}")
    cell.write(skill / "more.md", "")
    assert "a.test, b.test" in cell.run("allow", "--skills", skill, "notes", "--yes").stdout


def test_the_log_names_a_skill_that_was_refused_before_it_was_opened(cell: Cell) -> None:
    cell.run("disable", "csv-json")
    for words in (["activate", "csv-json"], ["call", "csv-json__convert", "{}"], ["exec", "csv-json", "--code", "1"]):
        assert cell.run(*words, code=None).code != 0
    assert [line.split()[1] for line in cell.run("log", "csv-json").stdout.splitlines()] == ["activate", "call", "exec"]


def test_revoke_with_a_flag_takes_only_that_grant(cell: Cell) -> None:
    folder = cell.skill(cell.user / ".agents/skills/notes")
    policy = cell.write(
        cell.home / "policy.yaml",
        f"""skills:
  - name: notes   # for the wiki
    path: {folder}
    read: [./docs, "./a #b"]
    # asked for in March
    write: [./gone]
    net: [a.example.com, b.example.com]
    secrets: {{TOKEN: [a.example.com, b.example.com]}}
    limits: {{time: 2m, memory: 1GiB}}
  - {{name: notes, path: {folder}, env: [LANG]}}
deny: {{tools: [x__y]}}
""",
    )
    flags = ["--write", "gone", "--net", "a.example.com", "--secret", "TOKEN@a.example.com", "--timeout", "1s"]
    said = cell.run("revoke", "notes", *flags, "--env", "LANG").stdout
    assert "2 rule(s)" in said and "reach b.example.com" in said and "gone" not in said
    grant = cell.run("inspect", "notes", "--json").json["grant"]
    assert grant["read"] == [str(cell.project / "docs"), str(cell.project / "a #b")]
    assert (grant["write"], grant["env"], grant["secret_hosts"]) == ([], [], ["b.example.com"])
    assert (grant["limits"]["time"], grant["limits"]["memory"]) == ("30s", "1GiB")
    kept = policy.read_text()
    assert "# for the wiki" in kept and "# asked for in March" in kept and kept.count("name: notes") == 1
    assert "it may read" in cell.run("revoke", "notes", "--read", "docs/below", code=2).stderr
    assert policy.read_text() == kept
