"""Batches, chains and retries."""

import time
from typing import Any

import pytest
from conftest import Cell
from gateway_servers import Gateway, gateway, mock, step
from mcp_clients import GUESTS


@pytest.fixture
def servers(cell: Cell) -> Gateway:
    return gateway(cell, "github", "db", "odd")


def test_a_batch_runs_in_order_and_each_call_has_its_own_end(servers: Gateway) -> None:
    steps = [step("poke", fail=1), step("describe_table"), step("verbatim", text="$5"), step("db__list_tables")]
    failed, invalid, *done = servers.plan("BATCH", *steps)["data"]["results"]
    assert (failed["error"]["kind"], invalid["error"]["kind"]) == ("failed", "invalid")
    assert [entry["result"] for entry in done] == ["$5", {"called": "list_tables"}]
    assert servers.called() == ["odd__poke", "odd__verbatim", "db__list_tables"]


def test_a_batch_with_a_denied_call_runs_none(servers: Gateway) -> None:
    servers.cell.write(servers.cell.home / "policy.yaml", "deny: {tools: [db__reset]}")
    servers.plan("BATCH", step("poke"), step("db__reset"), code=3)
    assert servers.calls() == []


@pytest.mark.parametrize(("kind", "most"), [("BATCH", 10), ("CHAIN", 5)])
def test_a_plan_has_a_greatest_length(servers: Gateway, kind: str, most: int) -> None:
    assert f"1 to {most} calls" in servers.plan(kind, *[step("peek")] * (most + 1), code=4)["error"]["message"]
    servers.plan(kind, *[step("peek")] * most)
    assert len(servers.calls()) == most


def test_a_chain_looks_an_id_up_and_queries_with_it(servers: Gateway) -> None:
    find = step("find_customer", "who", email="ada@example.com")
    query = step("query", sql="select * where city = '$who.address.city'", id="$who.id", filter="$who")
    report = servers.plan("CHAIN", find, query)["data"]
    assert (len(report["completed"]), report["failed"], report["skipped"]) == (2, None, [])
    customer = {"id": 7, "tags": ["new"], "address": {"city": "Oslo"}}
    assert servers.calls()[1] == ("db__query", {"sql": "select * where city = 'Oslo'", "id": 7, "filter": customer})


def test_a_chain_sees_what_a_summary_leaves_out(servers: Gateway) -> None:
    steps = step("list_issues", "all", owner="a", repo="b"), step("verbatim", text="$all.issues.29.title")
    first, second = servers.plan("CHAIN", *steps)["data"]["completed"]
    assert (len(first["result"]["items"]), second["result"]) == (3, "Issue 30")


@pytest.mark.parametrize(("bad", "code"), [(step("poke", fail=1), 1), (step("verbatim", text="$first.nothing"), 2)])
def test_a_chain_stops_at_the_first_failure(servers: Gateway, bad: dict[str, Any], code: int) -> None:
    report = servers.plan("CHAIN", step("peek", "first"), bad, step("reset"), code=code)["data"]
    assert [entry["tool"] for entry in report["completed"]] == ["odd__peek"]
    assert (report["failed"]["step"], report["skipped"]) == (2, [{"step": 3, "tool": "db__reset"}])
    assert "db__reset" not in servers.called()


@pytest.mark.parametrize(
    ("kind", "bad", "code"),
    [
        ("BATCH", step("no_such_tool"), 2),
        ("BATCH", {"tool": "peek", "parameters": {}}, 2),
        ("BATCH", step("peek", "named"), 2),
        ("BATCH", step("db__reset"), 3),
        ("CHAIN", step("no_such_tool"), 2),
        ("CHAIN", step("verbatim", text="$unknown"), 2),
        ("CHAIN", step("verbatim", text=1), 2),
        ("CHAIN", step("db__reset"), 3),
    ],
)
def test_a_plan_is_checked_before_anything_runs(servers: Gateway, kind: str, bad: dict[str, Any], code: int) -> None:
    servers.cell.write(servers.cell.home / "policy.yaml", "deny: {tools: [db__reset]}")
    servers.plan(kind, step("poke"), bad, code=code)
    assert servers.calls() == []


def test_a_bare_name_that_two_servers_have_is_refused(cell: Cell) -> None:
    refusal = gateway(cell, "db", copy=mock(cell, "db")).plan("BATCH", step("reset"), code=2)["error"]
    assert "copy__reset, db__reset" in refusal["message"]


def test_a_read_is_tried_three_times_over_three_seconds(servers: Gateway) -> None:
    started = time.monotonic()
    report = servers.route('odd__peek {"fail": 9}', code=1)["data"]
    assert time.monotonic() - started >= 3
    assert report.pop("suggestion")
    assert report == {"tool": "odd__peek", "attempts": 3, "errors": ["failure 1", "failure 2", "failure 3"]}


def test_only_what_is_harmless_is_repeated(servers: Gateway) -> None:
    servers.cell.write(servers.cell.home / "policy.yaml", "deny: {tools: [db__list_tables]}")
    steps = [step("poke", fail=1), step("crash"), step("peek", fail="x"), step("level", fail=1)]
    *failed, level = servers.plan("BATCH", *steps)["data"]["results"]
    assert [entry["attempts"] for entry in failed] == [1, 1, 1]
    assert "may have taken effect" in failed[1]["suggestion"]
    assert level["result"] == {"called": "level", "fail": 1}
    servers.route("db__list_tables", code=3)
    assert servers.called() == ["odd__poke", "odd__crash", "odd__level", "odd__level"]


def test_a_write_that_was_never_sent_is_tried_again(cell: Cell) -> None:
    db = mock(cell, "db")
    gateway(cell, db=db).cell.run("refresh")
    late = '[ -e second ] && exec "$@"; [ -e first ] && touch second; touch first'
    servers = gateway(cell, db={"command": "sh", "args": ["-c", late, "-", db["command"], *db["args"]]})
    assert servers.route("db__reset")["data"]["ran"]
    assert servers.called() == ["db__reset"]


def test_a_timeout_gives_what_there_is(python_cell: Cell) -> None:
    task = 'probe__look {"steps": [["log", "half done"], ["sleep", 25000]]}'
    report = Gateway(python_cell).route(task, *GUESTS, "--timeout", "1s", code=4)["data"]
    assert (report["attempts"], report["partial"]) == (1, {"logs": [{"level": "info", "message": "half done"}]})


def test_an_upstreams_timeout_gives_its_last_progress(servers: Gateway) -> None:
    report = servers.route("odd__stall", "--timeout", "1s", code=4)["data"]
    assert "100" in str(report["partial"])
