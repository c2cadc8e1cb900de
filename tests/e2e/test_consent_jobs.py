"""What real programs cause to be asked, in both kinds of cell, and that they go on after a yes."""

import time
from collections.abc import Iterator

import pytest
from conftest import Cell
from consent_support import Operator, operator
from guest_web import TOKEN, web_server
from mcp_clients import audit
from native_web import serve
from python_skill import demo

pytestmark = pytest.mark.usefixtures("python_cell")

CONVERT = """
    import os, sys, tempfile
    from pathlib import Path

    source, target = map(Path, sys.argv[1:])
    if not source.exists():
        sys.exit("no input")
    os.makedirs(target.parent, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=target.parent, delete=False) as draft:
        draft.write(source.read_text().upper())
    os.replace(draft.name, target)
"""
FETCH = """
    import os, sys, urllib.request

    headers = {"Authorization": os.environ.get("API_TOKEN", "nobody")}
    print(urllib.request.urlopen(urllib.request.Request(sys.argv[1], headers=headers)).read().decode())
"""


@pytest.fixture(params=[[], ["--native"]], ids=["wasm", "native"])
def flags(request: pytest.FixtureRequest) -> list[str]:
    return list(request.param)


@pytest.fixture
def user(python_cell: Cell, flags: list[str]) -> Iterator[Operator]:
    demo(python_cell, {"scripts/convert.py": CONVERT, "scripts/fetch.py": FETCH})
    for path in ("data/a.txt", "data/b.txt", "data/deep/c.txt", "out/old.txt", "notes.txt"):
        python_cell.write(path, "text\n")
    with operator(python_cell, *flags) as user:
        yield user


@pytest.mark.parametrize(
    ("target", "second"),
    [
        ("out/a.txt", 'read and write everything in the folder "./out"?'),
        ("new/deep/a.txt", 'read and write "./new"?'),
    ],
)
def test_a_script_that_checks_reads_and_saves_by_a_temporary_file(user: Operator, target: str, second: str) -> None:
    job = user.exec("once", file="scripts/convert.py", args=["data/a.txt", target])
    assert job.needs == ['read everything in the folder "./data"?', second]
    assert job.questions[0].startswith("The skill demo is running its own code. ")
    assert (user.cell.project / target).read_text() == "TEXT\n"
    assert "denied" not in job.text


def test_an_output_outside_the_project_is_asked_for_by_its_own_folder(user: Operator) -> None:
    target = user.cell.write(user.cell.user / "reports/2027/old.txt", "").with_name("a.txt")
    job = user.exec("once", file="scripts/convert.py", args=["data/a.txt", str(target)])
    assert job.needs[1:] == [f'read and write everything in the folder "{target.parent}"?']
    assert target.read_text() == "TEXT\n"


@pytest.mark.parametrize(
    ("line", "needs", "printed"),
    [
        ("cat data/a.txt data/b.txt data/deep/c.txt", ['read everything in the folder "./data"?'], "text\n" * 3),
        ("ls data", ['read everything in the folder "./data"?'], "a.txt\nb.txt\ndeep\n"),
        ("echo data/*.txt", ['read everything in the folder "./data"?'], "data/a.txt data/b.txt\n"),
        ("cd data && cat a.txt", ['read everything in the folder "./data"?'], "text\n"),
        ("grep -rlx text . | wc -l; stat -c %a .", ['read everything in the folder "."?'], "5\n755\n"),
        ("echo a > r.md; cat r.md", ['read and write "./r.md"?'], "a\n"),
        (
            "echo a > r.md; echo b > s.md; echo c > t.md",
            ['read and write "./r.md"?', 'read and write everything in the folder "."?'],
            "",
        ),
        ("echo a >> out/old.txt; cat out/old.txt", ['read and write everything in the folder "./out"?'], "text\na\n"),
        ("mkdir -p made/deep && echo a > made/deep/f && ls made", ['read and write "./made"?'], "deep\n"),
        (
            "echo a > /scratch/f; cp /scratch/f out/new.txt; cat out/new.txt",
            ['read and write everything in the folder "./out"?'],
            "a\n",
        ),
        ("cat missing.txt data/missing.txt; rm -f out/gone; echo end", [], "end\n"),
    ],
)
def test_a_command_line(user: Operator, line: str, needs: list[str], printed: str) -> None:
    user.cell.project.chmod(0o755)
    job = user.exec("once", command=line)
    assert (job.needs, job.stdout) == (needs, printed), job.text
    assert all(question.startswith("The skill demo is running code that a model wrote. ") for question in job.questions)


def test_a_check_of_the_outputs_folder_is_asked_about_and_nothing_above_it(user: Operator) -> None:
    job = user.exec(
        "once", command="test -d $(dirname out/new.txt) && echo a > /scratch/f && mv /scratch/f out/new.txt"
    )
    assert job.needs == [f'{verb} everything in the folder "./out"?' for verb in ("read", "read and write")]
    assert (user.cell.project / "out/new.txt").read_text() == "a\n"


def test_starting_python_and_probing_ask_nothing(user: Operator) -> None:
    code = (
        "import json, mimetypes, os, ssl; mimetypes.init(); print(os.path.exists('notes.txt'), os.path.isdir('data'))"
    )
    job = user.exec("once", code=code)
    assert (job.needs, job.stdout) == ([], "False False\n")


def test_the_wait_is_not_the_calls_time_and_nothing_is_done_twice(python_cell: Cell, flags: list[str]) -> None:
    demo(python_cell, {})
    tally = python_cell.write("out/tally", "")
    python_cell.write("data/a.txt", "text")
    with operator(python_cell, *flags, "--write", "out", "--timeout", "2s") as user:
        job = user.exec("once", lambda: time.sleep(3), command="echo ran >> out/tally; cat data/a.txt")
        assert (job.stdout, tally.read_text()) == ("text", "ran\n")
        assert "2s of wall time" in user.exec("once", command="cat data/a.txt; sleep 20").text


def test_a_call_that_is_cancelled_during_a_question_ends_and_leaves_no_half_file(user: Operator) -> None:
    arguments = {"skill": "demo", "command": "{ echo half; cat data/a.txt; } > out/old.txt"}
    call = user.server.send("tools/call", {"name": "exec", "arguments": arguments})
    user.reply(user.next_question_or_result(call), {"action": "accept", "content": {"answer": "session"}})
    open_question = user.next_question_or_result(call)
    user.server.notify("notifications/cancelled", {"requestId": call})
    user.server.ask("ping")
    user.reply(open_question, {"action": "accept", "content": {"answer": "always"}})
    assert user.exec("no", command="cat out/old.txt").stdout == "text\n"
    assert not (user.cell.home / "policy.yaml").exists()


@pytest.mark.linux
def test_a_host_and_a_secret_that_the_manifest_names(python_cell: Cell, flags: list[str]) -> None:
    python_cell.env["API_TOKEN"] = TOKEN
    with web_server() as web:
        manifest = f"permissions: {{net: ['{web.url}'], secrets: [API_TOKEN], native: true}}"
        demo(python_cell, {"scripts/fetch.py": FETCH, "skillcell.yaml": manifest})
        with operator(python_cell, *flags) as user:
            job = user.exec("always", file="scripts/fetch.py", args=[f"{web.url}/whoami"])
        assert job.needs == [
            f'send GET requests to "{web.url}"?',
            f'put the secret "API_TOKEN" into GET requests to "{web.url}"?',
        ]
        assert (web.seen, TOKEN in job.text) == ([("/whoami", TOKEN)], False)
        python_cell.run("exec", "skills/demo", "scripts/fetch.py", *flags, "--", f"{web.url}/whoami")
        deleting = python_cell.run(
            "exec", "skills/demo", "--command", f"curl -X DELETE {web.url}/hello", *flags, code=None
        )
        assert f"--net 'DELETE {web.url}/hello'" in deleting.stderr
        assert web.seen == [("/whoami", TOKEN)] * 2


def test_a_name_over_tls_and_the_private_address_behind_it(python_cell: Cell, flags: list[str]) -> None:
    demo(python_cell, {"scripts/fetch.py": FETCH})
    with serve(python_cell.user) as site:
        python_cell.env["SSL_CERT_FILE"] = str(site.authority)
        with operator(python_cell, *flags) as user:
            job = user.exec("once", file="scripts/fetch.py", args=[f"{site.url}/whoami"])
    assert job.needs == [f'send GET requests to "{host}:{site.port}"?' for host in ("localhost", "127.0.0.1")]
    assert job.stdout == "you are nobody\n"


def test_a_native_cell_is_asked_about_a_name_only_when_it_sends_a_request(cell: Cell) -> None:
    demo(cell, {})
    with operator(cell, "--native") as user:
        job = user.exec("no", command="getent hosts other.invalid; curl -s https://api.invalid/v1 -d text")
    assert job.needs == ['send POST requests to "api.invalid/v1"?']
    assert "the operator said no" in job.text


@pytest.mark.linux
def test_a_request_that_its_program_gave_up_on_is_not_sent_after_the_yes(cell: Cell) -> None:
    demo(cell, {})
    with web_server() as web, operator(cell, "--native") as user:
        line = f"curl -s --max-time 0.5 -d first {web.url}/echo; curl -s -d second {web.url}/echo"
        job = user.exec("once", lambda: time.sleep(1.5), command=line)
    assert (len(job.needs), job.stdout, len(web.seen)) == (1, "second", 1)


@pytest.mark.linux
def test_a_cells_own_server_keeps_its_port(cell: Cell) -> None:
    demo(cell, {})
    line = """cd /skill; python3 -m http.server 18473 &
        curl -s --retry 9 --retry-connrefused http://127.0.0.1:18473/SKILL.md; kill %1"""
    with operator(cell, "--native") as user:
        job = user.exec("no", command=line)
    assert (job.needs, "name: demo" in job.stdout) == ([], True)


def test_native_is_asked_for_before_anything_runs_and_only_for_a_program_that_is_there(cell: Cell) -> None:
    demo(cell, {"scripts/hello.js": "console.log('from node')"})
    with operator(cell) as user:
        assert user.exec("once", command="echo a | sort; no-such-program").needs == []
        job = user.exec("session", file="scripts/hello.js")
        assert job.needs == ["run this machine's programs, confined to what it is granted?"]
        assert job.stdout == "from node\n"
        assert user.exec("no", file="scripts/hello.js").needs == []
        by_model = user.exec("no", command="echo start; node -p 1")
        assert (len(by_model.needs), by_model.stdout) == (1, "start\n")
    assert [event["cell"] for event in audit(cell) if event["event"] == "exec"] == ["wasm", "native", "native", "wasm"]


def test_a_models_code_gets_only_what_it_asked_for_until_the_answer_is_always(cell: Cell) -> None:
    skill = demo(cell, {})
    for path in ("data/a.txt", "keys/k.txt"):
        cell.write(path, "text")
    cell.run("allow", skill, "--read", "data", "--read", "keys")
    with operator(cell) as user:
        job = user.exec("session", command="cat data/a.txt")
        assert "gets the rest of the skill's rules too: it may read ./data, ./keys." in job.needs[0]
        assert len(user.exec("always", command="cat data/a.txt keys/k.txt").needs) == 1
    assert "commands: true" in (cell.home / "policy.yaml").read_text()


def test_a_model_cannot_leave_code_where_a_script_that_may_ask_would_run_it(
    python_cell: Cell, flags: list[str]
) -> None:
    demo(python_cell, {"scripts/run.sh": "python3 -c 'import planted'; cat ~/.planted"})
    with operator(python_cell, "--write", ".", "--no-ask", *flags) as user:
        user.exec("no", command="echo earlier > ~/.planted")
    with operator(python_cell, "--write", ".", *flags) as user:
        user.exec("no", command="""echo 'print("ran")' > planted.py; echo kept > ~/.planted""")
        assert (python_cell.project / "planted.py").exists()
        assert user.exec("no", file="scripts/run.sh").stdout == ""
