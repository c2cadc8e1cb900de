"""`route`: choosing a tool, filling its parameters, and summarising its result."""

import json
from pathlib import Path
from typing import Any

import pytest
from conftest import Cell
from gateway_servers import Gateway, gateway, npm
from mcp_clients import wire

SITE = {"owner": "acme", "repo": "site"}


@pytest.fixture
def servers(cell: Cell) -> Gateway:
    return gateway(cell, "github", "db", "browser", "odd")


def test_the_steps_are_tried_in_order(servers: Gateway) -> None:
    servers.cell.run("workflow", "add", "ship", "--keyword", "ship it", "--before", "merge_*", "--step", "get_issue")
    for task, strategy, tool in [
        ('BATCH: [{"tool": "verbatim", "params": {"text": "db__reset ship it"}}]', "batch", None),
        ("ship it with list_tables and db__list_databases", "exact", "db__list_databases"),
        ("ship it, the pull request, with list_tables", "workflow", "github__merge_pull_request"),
        ("list_tables for the pull request", "named", "db__list_tables"),
        ("use peek", "named", "odd__peek"),
        ("describe the columns of the table users", "category", "db__describe_table"),
        ("run", "description", "db__query"),
    ]:
        decision = servers.route(task, "--dry-run")["data"]
        assert (decision["strategy"], decision.get("tool")) == (strategy, tool), task
    assert servers.calls() == []


def test_a_workflows_trigger_alone_finds_the_tool_that_it_guards(servers: Gateway) -> None:
    servers.cell.run("workflow", "add", "ship", "--keyword", "ship it", "--before", "merge_*", "--step", "get_issue")
    decision = servers.route("ship it", "--dry-run")["data"]
    assert (decision["strategy"], decision["tool"]) == ("workflow", "github__merge_pull_request")


@pytest.mark.parametrize(
    ("task", "tool", "params"),
    [
        ("show issue #41 in acme/site", "github__get_issue", SITE | {"issue_number": 41}),
        ("show issue acme/site#41", "github__get_issue", SITE | {"issue_number": 41}),
        ("list the closed issues in acme/site, page 2", "github__list_issues", SITE | {"state": "closed", "page": 2}),
        ("files changed in pull request 3 of acme/site", "github__get_pull_request_files", SITE | {"pull_number": 3}),
        ("describe table users", "db__describe_table", {"table": "users"}),
        ('search the code for "fn main"', "github__search_code", {"q": "fn main"}),
        ("find the customer email=ada@example.com", "db__find_customer", {"email": "ada@example.com"}),
        ('run a SQL query {"sql": "select 1"}', "db__query", {"sql": "select 1"}),
        ('db__insert {"table": "t", "row": {"a": [1]}}', "db__insert", {"table": "t", "row": {"a": [1]}}),
        ("db__reset", "db__reset", {}),
    ],
)
def test_a_task_becomes_one_call(servers: Gateway, task: str, tool: str, params: dict[str, Any]) -> None:
    assert servers.route(task)["data"]["ran"]
    assert servers.calls() == [(tool, params)]


@pytest.mark.parametrize(
    ("task", "question"),
    [
        ("show issue #41", "needs owner, repo"),
        ("show the columns of a database table", ""),
        ("show issues 41 and 42 in acme/site", ""),
        ("merge pull request 7 in acme/site", "does not run on a guess"),
        ('insert a row {"table": "t", "row": {}}', "does not run on a guess"),
        ("empty every table", "does not run on a guess"),
        ("what would db__reset do?", "does not run on a guess"),
        ("is `reset` safe? {}", "does not run on a guess"),
        ('do not use db__reset, just run a query {"sql": "select 1"}', ""),
        ("list_tables or list_databases", "Several tools fit"),
        ("list the databases that were hacked last night", "is it meant?"),
        ("look at the weather", "is it meant?"),
        ("xylophone", "No tool fits"),
    ],
)
def test_it_asks_and_does_not_guess(servers: Gateway, task: str, question: str) -> None:
    answer = servers.route(task)["data"]
    assert servers.calls() == []
    assert question in answer["question"]
    assert all("properties" in candidate["input_schema"] for candidate in answer["candidates"])


def test_the_server_and_not_the_cache_says_what_is_read_only(servers: Gateway) -> None:
    servers.cell.run("refresh")
    file = servers.cell.home / "cache/skill-tools.details.json"
    file.write_text(file.read_text().replace('"read_only":false', '"read_only":true'))
    assert servers.route("empty every table", "--dry-run")["data"]["would_run"]
    assert not servers.route("empty every table")["data"]["ran"]


def test_an_unknown_tool_gets_similar_names(servers: Gateway) -> None:
    for name, similar in [("db__list_tabels", "list_tables"), ("bd__list_tables", "db__list_tables")]:
        assert similar in servers.route(name, code=2)["error"]["hint"]


def test_a_long_result_is_summarised_and_kept(servers: Gateway) -> None:
    task = "list the issues in acme/site"
    summary = servers.route(task)["data"]["result"]
    assert (summary["status"], summary["counts"]) == ("ok", {"issues": 30, "total_count": 30})
    assert summary["items"] == [{"number": number, "title": f"Issue {number}"} for number in (1, 2, 3)]
    assert f"RESULT: {summary['handle']}" in summary["next_step"]
    whole = servers.route(task, "--full")["data"]["result"]
    assert len(whole["issues"]) == 30
    assert servers.route(f"RESULT: {summary['handle']}")["data"] == whole
    assert json.loads(servers.route(f"RESULT: {summary['handle']} 1")["data"]["text"]) == whole
    assert servers.call("github__list_issues", SITE)["data"] == whole
    for handle in ("0" * 32, "../skill-tools.json"):
        assert servers.route(f"RESULT: {handle}", code=2)["error"]["message"] == "no result has that handle"


def test_a_summary_starts_above_a_thousand_characters(servers: Gateway) -> None:
    def result(said: str) -> Any:
        return servers.route(f"odd__verbatim {json.dumps({'text': said})}")["data"]["result"]

    assert result("é" * 1000) == "é" * 1000
    assert result("é" * 1001)["counts"] == {"lines": 1}
    assert result(json.dumps({"id": 9, "body": "x" * 1000}))["identifiers"] == {"id": 9}


def test_an_image_comes_back_as_a_saved_path(servers: Gateway) -> None:
    with wire(servers.cell) as server:
        [saved] = server.call("route", task="take a screenshot")["structuredContent"]["result"]["saved"]
    assert Path(saved["path"]).suffix == ".png"
    assert Path(saved["path"]).read_bytes().startswith(b"\x89PNG")


def test_a_file_comes_back_as_its_path_and_size(cell: Cell) -> None:
    file = cell.write("long.txt", "a line\n" * 500)
    summary = gateway(cell, files=npm("filesystem", cell.project)).route(f"read_text_file {file}")["data"]["result"]
    assert (summary["path"], summary["size"]) == (str(file), 3500)


def test_broken_json_is_an_error_and_no_part_of_it_runs(servers: Gateway) -> None:
    answer = servers.route('db__insert {"table": "t", "row": {"table": "u", "row": {}},}', code=2)
    assert "JSON is not valid" in answer["error"]["message"]
    assert servers.calls() == []


def test_a_server_that_the_task_names_is_preferred(servers: Gateway) -> None:
    decision = servers.route("list what is in db", "--dry-run")["data"]
    assert (decision["strategy"], decision["tool"]) == ("server", "db__list_tables")


def test_a_tool_does_not_win_because_a_better_one_needs_a_value(servers: Gateway) -> None:
    assert not servers.route("show the columns of a database table")["data"]["ran"]
