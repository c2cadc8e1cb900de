"""Hints that work when they are pasted, `allow --denied`, and rules for one project."""

import re
import shlex

import pytest
import yaml
from conftest import Cell
from consent_support import at_terminal
from guest_web import web_server
from mcp_clients import text, wire
from python_skill import demo

pytestmark = pytest.mark.usefixtures("python_cell")


def rules(cell: Cell) -> list[dict[str, object]]:
    return list(yaml.safe_load((cell.home / "policy.yaml").read_text())["skills"])


@pytest.mark.parametrize("flags", [[], ["--native"]], ids=["wasm", "native"])
@pytest.mark.parametrize(
    "line",
    [
        "cat 'data/a b.txt'",
        "cat data/.ssh/id",
        "cat missing/a.txt data/missing.txt data/.ssh/missing; true",
        "mkdir -p new/deep && echo a > new/deep/f",
        "echo a > $(mktemp data/tmp.XXXXXXXX)",
        "sleep 1.2",
        "curl -sf URL/hello",
        "curl -sf -X PUT URL/echo",
    ],
)
def test_pasting_the_hints_in_another_terminal_lets_the_job_finish(cell: Cell, line: str, flags: list[str]) -> None:
    for path in ("data/a b.txt", "data/.ssh/id"):
        cell.write(path, "text")
    with web_server() as web:
        demo(cell, {"scripts/job.sh": line.replace("URL", web.url)})
        policy = cell.write("../own policy.yaml", f"defaults: {{net: ['GET {web.url}/other'], limits: {{time: 1s}}}}\n")
        with wire(cell, "--skills", "skills", "--policy", policy, *flags) as server:
            for _ in range(3):
                result = server.call("exec", skill="demo", file="scripts/job.sh")
                for hint in re.findall(r"`skillcell (allow [^`]*)`", text(result)):
                    assert "It may now:\n  " in cell.run(*shlex.split(hint), cwd=cell.user).stdout
            assert not result.get("isError"), text(result)


def test_a_hint_for_a_missing_file_offers_no_command(cell: Cell) -> None:
    ran = cell.run("exec", demo(cell, {}), "--command", "cat missing.txt", code=1)
    assert "hint: nothing would allow it, since it does not exist" in ran.stderr


def test_allow_says_what_it_allowed(cell: Cell) -> None:
    skill = demo(cell, {"skillcell.yaml": "permissions: {files: read}"})
    assert "use up to 2m of `time` in a call" in cell.run("allow", skill, "--timeout", "2m").stdout
    ran = cell.run("allow", skill, "--net", "GET a.test/v1")
    assert "do no more than before" in ran.stdout
    assert "does not ask for GET a.test/v1" in ran.stderr


@pytest.mark.linux
def test_denied_writes_one_rule_of_sensible_units(cell: Cell) -> None:
    for path in ("data/a.txt", "data/deep/b.txt", "data/.env", "out/old.txt"):
        cell.write(path, "text")
    with web_server() as web:
        line = f"cat data/deep/b.txt data/a.txt out/old.txt; echo a > out/new.txt; curl -sf {web.url}/hello"
        skill = demo(
            cell, {"scripts/job.sh": line, "scripts/nosy.sh": "cat data/.env missing; ls ~", "scripts/a.js": "1"}
        )
        for script in ("job.sh", "nosy.sh", "a.js"):
            assert cell.run("exec", skill, f"scripts/{script}", code=None).code != 0
        assert 'read and write everything in the folder "' in cell.run("allow", "demo", "--denied", code=2).stderr
        cell.run("allow", "demo", "--denied", "--yes", "--here")
        [rule] = rules(cell)
        del rule["digest"]
        folders = {"project": str(cell.project), "read": [f"{cell.project}/data"], "write": [f"{cell.project}/out"]}
        assert rule == {"name": "demo", **folders, "net": [f"GET {web.url}"], "native": True}
        assert cell.run("exec", skill, "scripts/job.sh").stdout == "texttexttexthello"
    assert "refused nothing that it still lacks" in cell.run("allow", "demo", "--denied", "--yes", code=2).stderr


def test_denied_asks_about_each_and_knows_other_content_and_projects_apart(cell: Cell) -> None:
    for path in ("a/f", "b/f", "c/f", "../elsewhere/d/f"):
        cell.write(path, "text")
    skill = demo(cell, {})
    cell.run("exec", skill, "--command", "cat c/f", code=1)
    cell.write(skill / "new.md", "It has changed.")
    cell.run("exec", skill, "--command", "cat d/f", code=1, cwd=cell.project / "../elsewhere")
    with wire(cell, "--skills", "skills") as server:
        server.call("exec", skill="demo", command="cat a/f b/f")
    assert "it takes `--commands`" in cell.run("allow", "demo", "--denied", "--yes", code=2).stderr
    with at_terminal(cell, "allow", "demo", "--denied") as terminal:
        for folder, keys in (("a", "n\n"), ("b", "y\n")):
            assert f'/{folder}", with code that a model writes?' in terminal.read_until("[y/N] ")
            terminal.type(keys)
        assert "It may now" in terminal.read_until(None)
    assert [(rule["read"], rule["commands"]) for rule in rules(cell)] == [([f"{cell.project}/b"], True)]


def test_a_rule_for_here_holds_in_this_project_alone(cell: Cell) -> None:
    shared, other = cell.write("../shared/f", "text").resolve(), cell.write("vendor/other/.git/HEAD", "").parents[1]
    skill = demo(cell, {})
    reading = ("exec", skill, "--command", f"cat {shared}")
    assert f"and to the project {cell.project}." in cell.run("allow", skill, "--here", "--read", shared).stdout
    cell.run(*reading, cwd=cell.project / "vendor")
    cell.run(*reading, cwd=other, code=1)

    cell.write(skill / "new.md", "It has changed.")
    cell.run("allow", skill, "--yes")
    cell.run(*reading)
    cell.run(*reading, cwd=other, code=1)

    cell.run("allow", skill, "--net", "a.test")
    cell.run("revoke", "demo", "--here", cwd=other, code=2)
    cell.run("revoke", "demo", "--here")
    assert [rule.get("net") for rule in rules(cell)] == [["a.test"]]


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("skills: [{name: a, path: a, project: .}]", "must be a folder's whole path"),
        ("skills: [{name: a, path: a, project: }]", "project"),
        ("defaults: {net: [GET,POST a.test]}", "an entry with a comma needs quotes"),
        ("defaults: {net: [FETCH a.test]}", "only HTTP methods"),
        ("defaults: {net: [a.test/v1/*]}", "takes no `*`"),
        ("defaults: {net: ['a.test/v1?key=1']}", "takes no query"),
        ("log: {path: audit.jsonl}", "must be a file's whole path"),
        ("log: {size: 1KiB}", "at least 64KiB"),
    ],
)
def test_a_policy_that_would_not_mean_what_it_says_is_refused(cell: Cell, policy: str, words: str) -> None:
    cell.write(cell.home / "policy.yaml", policy)
    assert words in cell.run("list", code=2).stderr


def test_a_part_of_a_host_as_people_type_it(cell: Cell) -> None:
    flags = ["--net", "post, get  https://API.test/@acme/", "--secret", "KEY@GET api.test/@acme/a%2Fb"]
    grant = cell.run("info", demo(cell, {}), "--json", *flags).json["grant"]
    assert (grant["net"], grant["secret_hosts"]) == (["GET,POST api.test/@acme"], ["GET api.test/@acme/a%2Fb"])
