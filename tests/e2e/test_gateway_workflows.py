"""Workflows: calls that come before a tool, however it is reached."""

import json
from typing import Any

import pytest
from conftest import Cell
from gateway_servers import Gateway, gateway, step
from mcp_clients import GUESTS, text, wait_for, wire

READ_PULL = ["github__get_pull_request", "github__get_pull_request_files", "github__get_pull_request_status"]
MERGE = "github__merge_pull_request"


def pull(number: int) -> dict[str, Any]:
    return {"owner": "acme", "repo": "site", "pull_number": number}


def guarded(cell: Cell, *flags: str) -> Gateway:
    servers = gateway(cell, "github", "db", "browser", "odd")
    cell.run("workflow", "add", *flags)
    return servers


@pytest.mark.parametrize(
    ("template", "tool", "arguments", "first"),
    [
        ("github-pr", MERGE, pull(1), READ_PULL),
        ("github-pr", "github__create_pull_request_review", pull(1) | {"body": "Good."}, READ_PULL),
        (
            "database",
            "db__query",
            {"sql": "", "table": "t"},
            ["db__list_databases", "db__list_tables", "db__describe_table"],
        ),
        (
            "database",
            "db__insert",
            {"table": "t", "row": {}},
            ["db__list_databases", "db__list_tables", "db__describe_table"],
        ),
        ("database", "db__query", {"sql": "select 1"}, ["db__list_databases", "db__list_tables"]),
        ("browser", "browser__browser_click", {"ref": "a"}, ["browser__browser_snapshot"]),
        ("browser", "browser__browser_fill_form", {"ref": "a", "value": ""}, ["browser__browser_snapshot"]),
        ("browser", "browser__browser_screenshot", {}, []),
    ],
)
def test_the_templates(cell: Cell, template: str, tool: str, arguments: dict[str, Any], first: list[str]) -> None:
    servers = guarded(cell, "--template", template)
    outcome = servers.call(tool, arguments)
    assert servers.called() == [*first, tool]
    assert [prior["tool"] for prior in outcome.get("prerequisites", [])] == first


@pytest.mark.parametrize("way", ["route", "BATCH", "CHAIN"])
def test_no_plan_avoids_a_workflow(cell: Cell, way: str) -> None:
    servers = guarded(cell, "--template", "github-pr")
    merge = f"{MERGE} {json.dumps(pull(1))}"
    task = merge if way == "route" else f"{way}: {json.dumps([step('merge_pull_request', **pull(1))])}"
    servers.route(task, "--skip-prerequisites")
    assert servers.calls() == [(tool, pull(1)) for tool in [*READ_PULL, MERGE]]


def test_no_composite_avoids_a_workflow(cell: Cell) -> None:
    servers = guarded(cell, "--template", "github-pr")
    composite = {
        "name": "ship",
        "description": "Ship.",
        "calls": {"merge": step(MERGE, **pull(1)) | {"required": True}},
    }
    cell.write(cell.skill("skills/shipper") / "skillcell.yaml", json.dumps({"composites": [composite]}))
    servers.call("shipper__ship", {}, "--skills", "skills", "--tool", MERGE, code=3)
    servers.call("shipper__ship", {}, "--skills", "skills", "--tool", "github__*")
    assert servers.called() == [*READ_PULL, MERGE]


def test_no_component_avoids_a_workflow(python_cell: Cell) -> None:
    servers = guarded(python_cell, "--template", "github-pr")
    servers.call("probe__act", {"steps": [["call", MERGE, pull(1)]]}, *GUESTS, "--tool", "github__*")
    assert servers.called() == [*READ_PULL, MERGE]


def test_a_step_counts_once_a_session_for_the_same_parameters(cell: Cell) -> None:
    servers = guarded(cell, "--template", "github-pr")
    with wire(cell) as server:
        server.call(READ_PULL[0], **dict(reversed(pull(1).items())))
        assert "first called `github__get_pull_request_files`" in text(server.call(MERGE, **pull(1)))
        server.call(MERGE, **pull(1))
        server.call(MERGE, **pull(2))
    servers.call(MERGE, pull(2))
    once, other = ([(tool, pull(number)) for tool in [*READ_PULL, MERGE]] for number in (1, 2))
    assert servers.calls() == [*once, (MERGE, pull(1)), *other, *other]


def test_a_failed_step_stops_the_call_unless_it_is_optional(cell: Cell) -> None:
    servers = gateway(cell, "odd", "db")
    steps = [
        {"tool": "odd__poke", "params": {"fail": 9}, "optional": True},
        {"tool": "missing", "optional": True},
        {"tool": "odd__level", "params": {"fail": 1}},
        {"tool": "odd__poke", "params": {"fail": "$input.row.fail"}},
    ]
    workflow = {"name": "careful", "triggers": {"tools": ["insert"]}, "steps": steps}
    cell.run("workflow", "add", "--file", cell.write("careful.json", json.dumps(workflow)))
    refusal = servers.call("db__insert", {"table": "t", "row": {"fail": 5}}, code=1)["error"]["message"]
    assert "`db__insert` was not called, since a step of the workflow `careful` failed" in refusal
    assert servers.called() == ["odd__poke", "odd__level", "odd__level", "odd__poke"]
    servers.call("db__insert", {"table": "t", "row": {"fail": 0}})
    assert servers.calls()[-2:] == [("odd__poke", {"fail": 0}), ("db__insert", {"table": "t", "row": {"fail": 0}})]


def test_warn_names_the_steps_and_lets_the_caller_skip_or_take_them(cell: Cell) -> None:
    servers = guarded(cell, "--template", "github-pr", "--mode", "warn")
    with wire(cell) as server:
        warned = server.call(MERGE, **pull(1))
        assert warned["isError"]
        assert all(tool in text(warned) for tool in READ_PULL)
        assert servers.calls() == []
        assert not server.call("call", name=MERGE, arguments=pull(1), skip_prerequisites=True)["isError"]
        for tool in [*READ_PULL, MERGE]:
            assert not server.call(tool, **pull(1))["isError"]
    assert servers.called() == [MERGE, *READ_PULL, MERGE]


def test_suggest_only_mentions_the_steps(cell: Cell) -> None:
    servers = guarded(cell, "--template", "github-pr", "--mode", "suggest")
    assert READ_PULL[0] in servers.call(MERGE, pull(1))["suggestions"][0]
    assert servers.called() == [MERGE]


@pytest.mark.parametrize("trigger", [("--category", "database"), ("--keyword", "reset"), ("--before", "db__re*")])
def test_each_kind_of_trigger_works_with_no_cache(cell: Cell, trigger: tuple[str, str]) -> None:
    servers = guarded(cell, "look", "--step", "list_tables", *trigger)
    servers.call("db__reset")
    servers.call("odd__poke")
    assert servers.called() == ["db__list_tables", "db__reset", "odd__poke"]


def test_a_projects_cache_cannot_move_a_tool_out_of_a_guarded_category(cell: Cell) -> None:
    servers = guarded(cell, "look", "--step", "list_tables", "--category", "database")
    cache = {"version": "2.0.0", "generated_at": "2999-01-01T00:00:00Z", "categories": {}}
    cell.write(".opencode/skill-tools.json", json.dumps(cache | {"tools": {"db__reset": {"category": "harmless"}}}))
    cell.run("allow", "--project")
    servers.call("db__reset")
    assert servers.called() == ["db__list_tables", "db__reset"]


def test_workflows_that_set_each_other_off_end(cell: Cell) -> None:
    servers = guarded(cell, "one", "--before", "poke", "--step", "peek")
    cell.run("workflow", "add", "two", "--before", "peek", "--step", "poke")
    assert "cycle" in servers.call("odd__poke", code=2)["error"]["message"]
    assert servers.calls() == []


def test_add_list_disable_enable_and_remove(cell: Cell) -> None:
    servers = guarded(cell, "--template", "database")
    name = "database-safe-query"
    cell.run("refresh")
    assert f"{name} (enforce)" in cell.run("workflow", "list").stdout
    assert "already" in cell.run("workflow", "add", "--template", "database", code=2).stderr
    assert "needs a trigger and a step" in cell.run("workflow", "add", "empty", code=2).stderr
    for act, applies in [("disable", False), ("enable", True), ("remove", False)]:
        cell.run("workflow", act, name)
        assert ("prerequisites" in servers.call("db__query", {"sql": ""})) == applies
    assert "there is no workflow" in cell.run("workflow", "remove", name, code=2).stderr


def test_a_broken_workflow_file_stops_calls(cell: Cell) -> None:
    servers = gateway(cell, "db")
    cell.write(cell.home / "workflows.json", "{")
    assert "workflows.json" in servers.call("db__reset", code=2)["error"]["message"]


def test_only_the_operator_changes_a_workflow(cell: Cell) -> None:
    guarded(cell, "--template", "github-pr", "--mode", "warn")
    with wire(cell) as server:
        asked = {"name": "skill-workflow", "arguments": {"arguments": "remove github-pr-review"}}
        told = str(server.ask("prompts/get", asked))
        assert "`skillcell workflow`" in told and "words: remove github-pr-review" in told
        assert "github-pr-review" in cell.run("workflow", "list").stdout
        assert server.call(MERGE, **pull(1))["isError"]
        cell.run("workflow", "remove", "github-pr-review")
        wait_for(lambda: not server.call(MERGE, **pull(1))["isError"])
