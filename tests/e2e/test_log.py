"""What the audit log can say after an incident, and what it never holds."""

import json
import stat

import pytest
from conftest import Cell
from guest_web import TOKEN, web_server
from mcp_clients import audit, wire
from python_skill import demo

pytestmark = pytest.mark.usefixtures("python_cell")

JOB = """
    curl -s -H "Authorization: $API_TOKEN" "$1/whoami?private-query" "$1/whoami"
    curl -s -d private-body "$1/bot$PLAIN/send"
    echo private-content > out/new.txt; rm out/old.txt; cat vault/key
"""


@pytest.mark.parametrize(("kind", "flags"), [("wasm", []), ("native", ["--native"])])
def test_one_call_whole(cell: Cell, kind: str, flags: list[str]) -> None:
    demo(cell, {"scripts/job.sh": JOB})
    for path in ("out/old.txt", "vault/key"):
        cell.write(path, "private-content")
    cell.env |= {"API_TOKEN": TOKEN, "PLAIN": "private-plain-token"}
    with web_server() as web:
        grants = ["--net", web.url, "--secret", f"API_TOKEN@{web.url}", "--env", "PLAIN", "--write", "out"]
        with wire(cell, "--skills", "skills", *grants, *flags) as server:
            ran = server.call("exec", skill="demo", command=f"bash /skill/scripts/job.sh {web.url} private-argument")
            server.call("exec", skill="demo", command="echo private-line")
    denial, own, by_model = audit(cell)
    assert (own["program"], own["author"], own["cell"]) == ("scripts/job.sh", "skill", kind)
    assert (by_model["program"], by_model["author"]) == ("command", "model")
    assert denial["call"] == own["call"] != by_model["call"]
    assert own["requests"] == [
        {"method": "GET", "host": web.url, "path": "/whoami", "status": 200, "count": 2},
        {"method": "POST", "host": web.url, "path": "/…", "status": 404, "count": 1},
    ]
    stored = (cell.home / "store/audit.jsonl").read_text()
    assert "private-" not in stored and TOKEN not in stored

    whole = cell.run("log", own["call"]).stdout
    assert whole == cell.run("log", ran["structuredContent"]["id"]).stdout
    for line in (
        f"refused by the policy: read {cell.project}/vault/key",
        "demo__exec scripts/job.sh failed",
        "  code by  the skill's author",
        f"  cell     {kind}",
        f"  sent     GET {web.url}/whoami: 200, 2 times",
        f"  changed  {cell.project}/out/new.txt (created)",
        f"  changed  {cell.project}/out/old.txt (removed)",
    ):
        assert line in whole
    assert cell.run("changes", own["call"]).stdout == cell.run("changes", ran["structuredContent"]["id"]).stdout
    assert "changed no files" in cell.run("undo", by_model["call"], code=2).stderr
    assert "code by  a model" in cell.run("log", "--last").stdout
    assert "no such call" in cell.run("log", "0123456789ab", code=2).stderr


def test_a_request_shows_even_if_the_call_ends_before_its_answer(cell: Cell) -> None:
    with web_server() as web:
        cell.run(
            "exec", demo(cell, {}), "--command", f"curl {web.url}/never", "--net", web.url, "--timeout", "1s", code=125
        )
    assert [(request["path"], request["status"]) for request in audit(cell)[-1]["requests"]] == [("/never", None)]


def test_a_flood_of_requests_does_not_hide_a_host(cell: Cell) -> None:
    with web_server() as noise, web_server() as other:
        line = f"curl -s $(seq -f {noise.url}/%g 500) {other.url}/hello"
        cell.run("exec", demo(cell, {}), "--command", line, "--net", noise.url, "--net", other.url)
    requests = audit(cell)[-1]["requests"]
    assert [(request["host"], request["count"]) for request in requests[200:]] == [(noise.url, 300), (other.url, 1)]


def test_the_policy_sets_its_place_and_size_and_it_stays_private(cell: Cell) -> None:
    file = cell.write(cell.user / "logs/skills.jsonl", "")
    file.chmod(0o666)
    with wire(cell) as server:
        server.call("skill", name="csv-json")
        cell.write(cell.home / "policy.yaml", "log: {path: ~/logs/skills.jsonl, size: 64KiB}")
        for _ in range(400):
            server.call("skill", name="doc-outline")
    files = sorted(file.parent.iterdir())
    assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in files] == [
        ("skills.jsonl", 0o600),
        ("skills.jsonl.1", 0o600),
    ]
    assert 32 << 10 < sum(path.stat().st_size for path in files) < 68 << 10
    assert {event["skill"] for event in audit(cell)} == {"doc-outline"}
    assert json.loads((cell.home / "store/audit.jsonl").read_text())["skill"] == "csv-json"
