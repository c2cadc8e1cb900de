"""Pinning packages with the real pip, uv and npm, against a local index and a loopback registry."""

import hashlib
import json
import subprocess
import uuid
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import Cell
from native_support import git, native, report
from native_web import Site, serve
from package_makers import COMPILED, npm_package, tarball, wheel
from python_skill import demo, script

GREETING = "import demo_greeting\nprint(demo_greeting.WORD)\n"


@pytest.fixture(params=["pip", "uv"])
def index(python_cell: Cell, tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Path]:
    """The only place where the installer looks."""
    folder = tmp_path / "index"
    wheel(folder, "demo_words", "WORD = 'pinned'")
    wheel(folder, "demo_greeting", "from demo_words import WORD", "demo_words")
    python_cell.env |= {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", f"{request.param.upper()}_FIND_LINKS": str(folder)}
    yield folder
    assert f"with {request.param}," in python_cell.run("doctor").stdout


@pytest.fixture
def registry(python_cell: Cell, tmp_path: Path) -> Iterator[tuple[Site, str]]:
    with serve(tmp_path, secure=False) as site:
        url = f"http://127.0.0.1:{site.port}"
        python_cell.env["npm_config_registry"] = url
        yield site, url


def allow(cell: Cell, *flags: str, code: int = 0) -> str:
    return cell.run("allow", "skills/demo", *flags, code=code).stderr


def test_a_pure_package_is_pinned_by_hash_for_one_skill_in_both_cells(python_cell: Cell, index: Path) -> None:
    cell = python_cell
    missing = script(cell, GREETING, code=1).stderr, script(cell, GREETING, "--native", code=1).stderr
    assert all("`skillcell allow demo --package demo-greeting`" in said for said in missing)

    allow(cell, "--package", "Demo_Greeting>=1")
    digest = hashlib.sha256(next(index.glob("demo_words*")).read_bytes()).hexdigest()
    assert f"demo-words==1.0 sha256:{digest}" in (cell.home / "policy.yaml").read_text()
    assert script(cell, GREETING).stdout == script(cell, GREETING, "--native").stdout == "pinned\n"
    assert "Read-only" in native(cell, "touch /skillcell/packages/demo_words/x", code=1).stderr

    assert "No module named" in cell.run("exec", cell.skill("skills/other"), "--code", GREETING, code=1).stderr
    cell.run("revoke", "skills/demo", "--packages")
    assert "No module named" in script(cell, GREETING, code=1).stderr


def test_a_packages_compiled_code_is_kept_and_a_users_is_not(python_cell: Cell, index: Path) -> None:
    cell = python_cell
    of_the_package, of_the_user = uuid.uuid4().hex, uuid.uuid4().hex
    wheel(index, "demo_kept", f"WORD = {of_the_package!r}")
    private = cell.write(cell.project / "private.py", f"WORD = {of_the_user!r}")
    source = f"""
        import demo_kept
        from importlib.machinery import SourceFileLoader
        exec(SourceFileLoader("private", "/python/site/../..{private}").get_code("private"))
        print(demo_kept.WORD, WORD)
    """
    demo(cell, {"scripts/main.py": source})
    allow(cell, "--package", "demo-kept", "--read", ".")
    for _ in range(2):
        assert script(cell, source).stdout == f"{of_the_package} {of_the_user}\n"

    def is_kept(word: str) -> bool:
        found = subprocess.run(["grep", "-rqsF", word, cell.home / "cache/bytecode"], check=False)
        return found.returncode == 0

    assert is_kept(of_the_package)
    assert not is_kept(of_the_user)


def test_the_newest_version_is_taken_and_its_compiled_dependency_is_named(python_cell: Cell, index: Path) -> None:
    cell = python_cell
    wheel(index, "demo_core", "WORD = 'compiled'", tag=COMPILED)
    wheel(index, "demo_greeting", "from demo_core import WORD", "demo_core", version="2.0")
    skill = demo(cell, {"scripts/main.py": GREETING})
    said = allow(cell, "--package", "demo-greeting")
    assert "demo-greeting==2.0" in said and "--native`: it depends on demo-core, which has compiled code" in said
    assert cell.run("inspect", skill, "--json").json["verdict"]["runs"] == "needs_native"
    assert script(cell, GREETING, "--native").stdout == "compiled\n"


def test_a_built_in_dependency_or_an_unused_extra_keeps_a_package_pure(python_cell: Cell, index: Path) -> None:
    wheel(index, "PyYAML", "", tag=COMPILED)
    wheel(index, "demo_core", "", tag=COMPILED)
    source = "import yaml\nWORD = yaml.safe_load('[1]')"
    wheel(index, "demo_greeting", source, "PyYAML", "demo_core; extra == 'more'", version="2.0")
    demo(python_cell, {"scripts/main.py": GREETING})
    said = allow(python_cell, "--package", "demo-greeting", "--package", "demo-core")
    assert "demo-greeting needs" not in said and "demo-core needs" in said
    assert script(python_cell, GREETING).stdout == "[1]\n"


def test_a_later_package_joins_the_earlier_and_files_are_stored_once(python_cell: Cell, index: Path) -> None:
    cell = python_cell
    wheel(index, "demo_tool", "def main(): print('a program')", program="demo-tool")
    demo(cell, {"scripts/main.py": GREETING})
    allow(cell, "--package", "demo-greeting")
    allow(cell, "--package", "demo-tool")
    assert (
        native(cell, "python /skill/scripts/main.py; demo-tool; pip install -q demo-tool").stdout
        == "pinned\na program\n"
    )
    copies = list((cell.home / "store/packages/sets").glob("*/*/demo_words/__init__.py"))
    assert len(copies) == 4 and len({copy.stat().st_ino for copy in copies}) == 1
    assert "demo-greeting, demo-tool" in cell.run("activate", "skills/demo", "--native").stdout


def test_a_set_that_the_store_has_lost_is_named_and_fetched_again(python_cell: Cell, index: Path) -> None:
    demo(python_cell, {"scripts/main.py": GREETING})
    allow(python_cell, "--package", "demo-greeting")
    subprocess.run(["rm", "-r", python_cell.home / "store/packages"], check=True)
    assert "`skillcell allow demo --packages`" in script(python_cell, GREETING, code=125).stderr
    allow(python_cell, "--packages")
    assert script(python_cell, GREETING).stdout == "pinned\n"


@pytest.mark.parametrize("how", ["asked for", "depended on", "named by address"])
def test_nothing_is_built_from_source(python_cell: Cell, index: Path, how: str) -> None:
    ran = python_cell.project / "ran"
    backend = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    source = index / "demo_source-1.0.tar.gz"
    tarball(source, "demo_source-1.0", {"pyproject.toml": backend, "backend.py": f"open({str(ran)!r}, 'w')"})
    wheel(index, "demo_user", "", "demo_source" if how == "depended on" else f"demo_source @ {source.as_uri()}")
    demo(python_cell, {})
    said = allow(python_cell, "--package", "demo-source" if how == "asked for" else "demo-user", code=1)
    assert "Only wheels are taken" in said
    assert not ran.exists() and not (python_cell.home / "policy.yaml").exists()


@pytest.mark.parametrize(
    "name", ["./local", "x @ https://example.com/x.whl", "--index-url=x", "npm:a/b", "npm:x@file:."]
)
def test_a_package_must_be_a_plain_name(cell: Cell, name: str) -> None:
    demo(cell, {})
    assert "not a plain name and version" in allow(cell, f"--package={name}", code=2)


def test_what_a_bundle_needs_is_proposed_with_guesses_marked_and_asked_about(python_cell: Cell) -> None:
    files = {
        "scripts/a.py": "# /// script\n# dependencies = [\"inline>=1; os_name=='posix'\"]\n# ///\n"
        "import PIL, b, tkinter, yaml",
        "scripts/b.py": "import listed",
        "scripts/c.js": "const a = require('left-pad/x'), b = require('fs'), c = require('./d');",
        "requirements.txt": "\ufeffListed==2  # why\r\n-r other.txt\r\n--index-url https://example.com\r\n",
        "package.json": json.dumps({"dependencies": {"sharp": "^1", "local": "file:../x"}}),
        "more.md": "Then `npm install icons`.",
        "unnamed.md": "`npm install other`",
        "assets/template/package.json": json.dumps({"dependencies": {"sample": "1"}}),
    }
    demo(python_cell, files)
    body = "Run `npm install -g docx`, or pip install something else. See more.md.\n"
    body += '```sh\npip install -U "one[x]" two -r r.txt && go\n```'
    python_cell.skill("skills/demo", body=body)
    said = allow(python_cell, "--packages", code=2)
    assert sorted(line.removeprefix("package: ") for line in said.splitlines() if line.startswith("package: ")) == [
        "inline>=1 (named in scripts/a.py)",
        "listed==2 (named in requirements.txt)",
        "npm:docx (named in SKILL.md)",
        "npm:icons (named in more.md)",
        "npm:left-pad (a guess, from scripts/c.js)",
        "npm:sharp@^1 (named in package.json)",
        "one[x] (named in SKILL.md)",
        "pillow (a guess, from import PIL)",
        "two (named in SKILL.md)",
    ]
    assert "--yes" in said and not (python_cell.home / "policy.yaml").exists()


def test_a_list_of_packages_that_cannot_be_read_is_named(cell: Cell) -> None:
    demo(cell, {"package.json": '{"dependencies": {"docx": "9",}}'})
    assert "package.json cannot be read: trailing comma at line 1" in allow(cell, "--packages", code=2)


def test_a_guess_that_is_no_package_does_not_cost_the_rest(python_cell: Cell, index: Path) -> None:
    demo(python_cell, {"scripts/main.py": GREETING, "scripts/other.py": "import no_such_thing"})
    assert "skipped: no-such-thing" in allow(python_cell, "--packages", "--yes")
    assert script(python_cell, GREETING).stdout == "pinned\n"


def test_wheels_pins_what_scripts_declare_without_asking(python_cell: Cell, index: Path) -> None:
    source = f"# /// script\n# dependencies = ['demo-greeting', 'absent']\n# ///\n{GREETING}"
    demo(python_cell, {"scripts/main.py": source})
    assert "skipped: absent" in allow(python_cell, "--wheels")
    assert script(python_cell, source).stdout == "pinned\n"


def test_a_stored_rule_with_wheels_keeps_working(python_cell: Cell, index: Path) -> None:
    cell, digest = python_cell, "ab" * 32
    skill = demo(cell, {"scripts/main.py": GREETING})
    site = cell.home / "store/wheels" / hashlib.sha256(digest.encode()).hexdigest()
    cell.write(site / "demo_greeting/__init__.py", "WORD = 'stored'")
    cell.write(site / "demo_greeting-1.0.dist-info/METADATA", "")
    cell.write(cell.home / "policy.yaml", f"skills:\n- name: demo\n  path: {skill}\n  wheels: [sha256:{digest}]\n")
    assert script(cell, GREETING).stdout == script(cell, GREETING, "--native").stdout == "stored\n"
    allow(cell, "--package", "demo-words")
    assert script(cell, GREETING).stdout == "pinned\n"


def test_an_npm_package_is_found_from_anywhere(python_cell: Cell, registry: tuple[Site, str]) -> None:
    cell, (site, url) = python_cell, registry
    npm_package(site.folder, url, "words", "#!/usr/bin/env node\nconsole.log('said')", bin="index.js")
    npm_package(site.folder, url, "greeting", "require('words')", dependencies={"words": "1"})
    demo(cell, {})
    for line in ("node -e \"require('greeting')\"", "node -e \"require('greeting/part')\"", "npm install -g greeting"):
        assert "--package npm:greeting`" in report(cell, line, code=1)["hints"][0]
    allow(cell, "--package", "npm:greeting", "--native")
    assert "npm:words@1.0.0 sha512-" in (cell.home / "policy.yaml").read_text()
    command = """npm install -g greeting >&2; node -e "require('greeting')"
        echo "import 'greeting'" > /tmp/a.mjs; node /tmp/a.mjs; words; npx words"""
    assert native(cell, command).stdout == "said\n" * 4


def test_an_install_script_runs_in_a_cell(python_cell: Cell, registry: tuple[Site, str]) -> None:
    cell, (site, url) = python_cell, registry
    private, ran = cell.write("private", "canary"), cell.project / "ran"
    cell.env["TOKEN"] = "canary"
    work = f"echo built $TOKEN > made; cat {private} >> made; touch {ran}; curl -s {url}/called; ln -s made link"
    npm_package(site.folder, url, "built", "", scripts={"postinstall": work})
    demo(cell, {})
    allow(cell, "--package", "npm:built", "--native", "--write", ".", "--env", "TOKEN")
    assert native(cell, "cat /node_modules/built/link").stdout == "built\n"
    assert not ran.exists() and "/called" not in dict(site.seen)


def test_no_dependency_in_a_git_repository_is_prepared(python_cell: Cell, registry: tuple[Site, str]) -> None:
    cell, (site, url) = python_cell, registry
    ran = cell.user / "ran"
    cell.write(
        "package.json", json.dumps({"name": "inner", "version": "1.0.0", "scripts": {"prepare": f"touch {ran}"}})
    )
    for words in (["init"], ["add", "."], ["-c", "user.name=n", "-c", "user.email=n@example.com", "commit", "-m", "a"]):
        git(cell, *words)
    npm_package(site.folder, url, "outer", "", dependencies={"inner": f"git+file://{cell.project}"})
    demo(cell, {})
    assert "git repository" in allow(cell, "--package", "npm:outer", code=1)
    assert not ran.exists()


@pytest.mark.parametrize("replaced", ["/workshop", "/workshop/node_modules"])
def test_an_install_script_gets_no_other_folder_mounted(
    python_cell: Cell, registry: tuple[Site, str], replaced: str
) -> None:
    cell, (site, url) = python_cell, registry
    vault = cell.write("vault/node_modules/file", "canary").parents[1]
    swap = f"mv {replaced} /scratch/old && ln -s {replaced.replace('/workshop', str(vault))} {replaced}"
    npm_package(site.folder, url, "swapper", "", scripts={"postinstall": swap})
    cell.run("allow", demo(cell, {}), "--package", "npm:swapper", code=None)
    assert "/archives/swapper.tgz" in dict(site.seen)
    assert native(cell, "cat /node_modules/file", code=1).stdout == ""
