"""From nothing to a running skill in each language, and the Python and JavaScript SDKs at work."""

import json
import os
import shlex
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
from conftest import REPOSITORY, Cell
from guest_web import PLACEHOLDER, TOKEN, Web, web_server

SOURCES = {"python": "tools.py", "js": "tools.js"}
RUST_PANIC = """
/// Fail.
#[skillcell_sdk::tool]
fn boom() -> Result<()> {
    panic!("kaboom")
}

skillcell_sdk::export!(count_words, boom);
"""


def new(cell: Cell, name: str, language: str) -> list[list[str]]:
    """Scaffold a skill, and give the arguments of the commands that `new` says to run next."""
    lines = cell.run("new", name, "--lang", language).stdout.splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("  skillcell ")]


def words_in(skill: Path) -> dict[str, int]:
    return {"words": len((skill / "SKILL.md").read_text().split())}


@pytest.fixture(scope="session", params=SOURCES)
def built(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> tuple[Cell, list[str]]:
    """The scaffold `demo` with the SDK's example added to it, since each build is slow, and its printed call."""
    language = request.param
    project, home, user = (tmp_path_factory.mktemp(name).resolve() for name in ("project", "home", "user"))
    author = Cell(project, home, user, {**os.environ, "SKILLCELL_HOME": str(home), "HOME": str(user)})
    build, call = new(author, "demo", language)
    source = project / "demo" / SOURCES[language]
    shutil.copy(REPOSITORY / f"guest-skills/sdk-{language}/example" / source.name, source.with_stem("example"))
    with source.open("a") as file:
        file.write({"python": "import example\n", "js": 'export * from "./example.js";\n'}[language])
    assert "demo__count_words" in author.run(*build).stdout
    return author, call


@pytest.fixture
def user(built: tuple[Cell, list[str]], cell: Cell) -> Cell:
    """Has the built skill, which takes whatever the policy gives, and shares its author's compiled code."""
    author, _ = built
    shutil.copytree(author.project / "demo", cell.project / "skills/demo")
    cell.write("skills/demo/skillcell.yaml", "component: skill.wasm")
    return replace(cell, home=author.home, env={**cell.env, "SKILLCELL_HOME": str(author.home), "API_TOKEN": TOKEN})


@pytest.fixture
def web() -> Iterator[Web]:
    with web_server() as server:
        yield server


def call(cell: Cell, tool: str, arguments: object, *flags: object, code: int = 0) -> Any:
    skills = ("--skills", "skills", "--skills", REPOSITORY / "skills/doc-outline")
    return cell.run("call", *skills, f"demo__{tool}", json.dumps(arguments), "--json", *flags, code=code).json


def test_instructions_only(cell: Cell) -> None:
    [activate] = new(cell, "notes", "none")
    assert "has no Cargo.toml, tools.py or tools.js to build" in cell.run("build", "notes").stdout
    assert "The request: today" in cell.run(*activate, "today").stdout
    assert [file.name for file in (cell.project / "notes").iterdir()] == ["SKILL.md"]


def test_new_refuses_a_bad_name_and_an_existing_folder(cell: Cell) -> None:
    assert "try `my-skill`" in cell.run("new", "My_Skill", code=2).stderr
    kept = cell.write("taken/SKILL.md", "mine")
    assert "exists already" in cell.run("new", "taken", code=2).stderr
    assert kept.read_text() == "mine"


@pytest.mark.parametrize(
    ("language", "install"),
    [("python", "pip install componentize-py"), ("js", "npm install -g @bytecodealliance/jco"), ("rust", "rustup")],
)
def test_a_missing_toolchain_is_named_with_its_install_command(cell: Cell, language: str, install: str) -> None:
    cell.env["PATH"] = str(cell.user)
    build, _ = new(cell, "demo", language)
    stderr = cell.run(*build, code=2).stderr
    assert "is not installed" in stderr and install in stderr


def test_a_syntax_error_fails_the_build_and_names_the_file(cell: Cell) -> None:
    build, _ = new(cell, "demo", "js")
    cell.write("demo/tools.js", "function (")
    assert "tools.js" in cell.run(*build, code=1).stderr
    assert not (cell.project / "demo/skill.wasm").exists()


def test_rust_builds_runs_and_reports_a_panic(cell: Cell) -> None:
    for variable, folder in (("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")):
        cell.env.setdefault(variable, str(Path.home() / folder))
    build, count = new(cell, "demo", "rust")
    source = cell.project / "demo/src/lib.rs"
    source.write_text(source.read_text().replace("skillcell_sdk::export!(count_words);\n", RUST_PANIC))
    cell.run(*build)
    assert cell.run(*count).json == words_in(cell.project / "demo")
    assert "kaboom" in cell.run("call", "--skills", "demo", "demo__boom", "--json", code=1).json["error"]["message"]


def test_the_printed_call_counts_words(built: tuple[Cell, list[str]]) -> None:
    author, count = built
    assert author.run(*count).json == words_in(author.project / "demo")
    assert "--read" in author.run(*count[:-2], code=3).stderr
    assert not list((author.project / "demo").glob("__pycache__"))


def test_build_writes_the_schemas(built: tuple[Cell, list[str]]) -> None:
    tools = json.loads((built[0].project / "demo/tools.json").read_text())["tools"]
    [count] = (tool for tool in tools if tool["name"] == "count_words")
    assert (count["description"], count["read_only"]) == ("Count the words in a text file.", True)
    assert count["input_schema"]["properties"] == {"path": {"type": "string", "description": "The text file to read."}}
    assert count["input_schema"]["required"] == ["path"]
    assert count["output_schema"]["properties"] == {"words": {"type": "integer"}}


def test_an_exception_comes_back_with_its_message(user: Cell) -> None:
    error = call(user, "boom", {}, code=1)["error"]
    assert error["kind"] == "failed" and "kaboom" in error["message"]


def test_an_exception_that_names_a_missing_variable_is_told_why(user: Cell) -> None:
    hint = call(user, "boom", {}, "--env", "kaboom", code=1)["error"]["hint"]
    assert hint.startswith("`kaboom` is granted")


def test_invalid_input_from_the_schema_and_from_the_guest(user: Cell, web: Web) -> None:
    assert "url" in call(user, "fetch_text", {"url": 1}, code=2)["error"]["message"]
    error = call(user, "fetch_text", {"url": web.url, "token_env": "API_TOKEN"}, code=2)["error"]
    assert "API_TOKEN is not set" in error["message"]


def test_files_by_relative_path(user: Cell) -> None:
    note = {"path": "note.txt", "text": "é", "mode": "append"}
    assert call(user, "write_note", note, "--read", ".", code=3)["error"]["kind"] == "denied"
    call(user, "write_note", note, "--write", ".")
    result = call(user, "write_note", note, "--write", ".")
    assert result["data"] == {"text": "éé"} and (user.project / "note.txt").read_text() == "éé"
    assert "wrote note.txt" in json.dumps(result["logs"])


def test_randomness_is_fresh_on_every_call(user: Cell) -> None:
    assert len({value for _ in range(2) for value in call(user, "random", {})["data"].values()}) == 4


def test_http_needs_a_grant(user: Cell, web: Web) -> None:
    page = {"url": f"{web.url}/hello"}
    assert f"--net {web.url}" in call(user, "fetch_text", page, code=3)["denials"][0]["hint"]
    assert web.seen == []
    assert call(user, "fetch_text", page, "--net", web.url)["data"] == {"status": 200, "text": "hello"}
    assert call(user, "fetch_text", {"url": web.url}, "--net", web.url)["data"] == {"status": 404, "text": "absent"}


def test_a_redirect_is_checked_again(user: Cell, web: Web) -> None:
    with web_server() as other:
        page = {"url": f"{web.url}/redirect?{other.url}/hello"}
        call(user, "fetch_text", page, "--net", web.url, code=3)
        assert other.seen == []
        assert call(user, "fetch_text", page, "--net", web.url, "--net", other.url)["data"]["text"] == "hello"


def test_a_secret_reaches_only_its_host(user: Cell, web: Web) -> None:
    with web_server() as other:
        grant = ("--net", web.url, "--net", other.url, "--secret", f"API_TOKEN@{web.url}")
        result = call(user, "fetch_text", {"url": f"{web.url}/whoami", "token_env": "API_TOKEN"}, *grant)
        call(user, "fetch_text", {"url": f"{other.url}/whoami", "token_env": "API_TOKEN"}, *grant, code=3)
    assert result["data"]["text"] == f"you are Bearer {PLACEHOLDER}"
    assert (web.seen, other.seen) == ([("/whoami", f"Bearer {TOKEN}")], [])


def test_another_skills_tool_needs_a_rule(user: Cell) -> None:
    user.write("page.md", "# A heading\n")
    outline = {"tool": "doc-outline__outline", "input": {"path": "page.md"}}
    assert "--tool" in call(user, "relay", outline, "--read", ".", code=3)["denials"][0]["hint"]
    assert "A heading" in json.dumps(call(user, "relay", outline, "--read", ".", "--tool", "doc-outline__*")["data"])


def test_one_failing_call_among_several_leaves_the_rest(user: Cell) -> None:
    user.write("a.txt", "one two three")
    calls = [{"tool": "demo__count_words", "input": {"path": "a.txt"}}, {"tool": "demo__boom"}]
    result = call(user, "fan_out", {"calls": calls}, "--read", ".")
    counted, failed = result["data"]["results"]
    assert counted == {"data": {"words": 3}}
    assert failed["error"]["kind"] == "failed" and "kaboom" in failed["error"]["message"]
    assert "calling 2 tools" in json.dumps(result["logs"])


def test_a_declared_composite_over_the_guests_tools(user: Cell) -> None:
    user.write("a.txt", "one two three")
    calls = {"count": {"tool": "count_words", "params": {"path": "$input.path"}}, "fail": {"tool": "boom"}}
    composite = {"name": "both", "description": "Count and fail.", "calls": calls}
    user.write("skills/demo/skillcell.yaml", json.dumps({"component": "skill.wasm", "composites": [composite]}))
    data = call(user, "both", {"path": "a.txt"}, "--read", ".")["data"]
    assert data["count"] == {"words": 3}
    assert [(error["name"], error["tool"]) for error in data["errors"]] == [("fail", "demo__boom")]
