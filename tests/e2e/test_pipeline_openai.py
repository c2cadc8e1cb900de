"""An `openai` provider, against a loopback server."""

import json
import socket
import time
from email.utils import formatdate

import pytest
from conftest import Cell, Ran
from pipeline_support import (
    Answer,
    Model,
    ask,
    block,
    calls,
    completion,
    fails,
    model_server,  # noqa: F401
    pipeline,
    profile,
    provider,
    says,
    sent,
    tools_run,
    upstreams,
)

KEY = "sk-test-0123456789"
AT_ONCE = {"retry-after": "0"}


def run(cell: Cell, model: Model, code: int = 0, tools: list[str] | None = None, **keys: object) -> Ran:
    model.provide(cell, "p", (), **keys)
    pipeline(cell, "top", ask(provider="p") | ({} if tools is None else {"tools": tools}))
    return cell.run("run", "top", code=code)


def test_a_plain_request_is_what_the_dry_run_printed(cell: Cell, model: Model) -> None:
    cell.env["MODEL_KEY"] = KEY
    model.provide(cell, "p", ("alpha",), api_key_env="MODEL_KEY", options={"temperature": 0})
    profile(cell, "brief", "Be brief.")
    pipeline(cell, "top", ask("Say {input}", provider="p", profile="brief", skills=["alpha"]))
    dry = cell.run("run", "top", "--dry-run", stdin="é").stdout
    assert model.requests == []
    assert cell.run("run", "top", stdin="é").stdout == "Done.\n"
    [request] = model.requests
    assert (request.path, request.authorization, request.raw) == ("/v1/chat/completions", f"Bearer {KEY}", dry)
    assert request.json == {
        "model": "small",
        "temperature": 0,
        "messages": [
            {"role": "system", "content": f"Be brief.\n\n{block('alpha', 'alpha of p.')}"},
            {"role": "user", "content": "Say é"},
        ],
    }


def test_a_step_that_lists_no_tools_offers_none(cell: Cell, model: Model) -> None:
    run(cell, model, base_url=model.url + "/")
    [request] = model.requests
    assert (request.path, request.authorization) == ("/v1/chat/completions", None)
    assert request.json == {"model": "small", "messages": [{"role": "user", "content": "Go."}]}


def test_the_model_calls_a_sandboxed_tool_which_holds_only_its_own_grant(cell: Cell, model: Model) -> None:
    cell.write("open/a.md", "# Shown")
    cell.write("closed/a.md", "# Hidden")
    cell.write(cell.home / "policy.yaml", "defaults: {read: [open]}")
    asked = [calls("doc-outline__outline", arguments=json.dumps({"path": f"{at}/a.md"})) for at in ("open", "closed")]
    model.answers = [*asked, says("One heading.")]
    ran = run(cell, model, tools=["outline"])
    assert ran.stdout == "One heading.\n"
    assert "denied: " in ran.stderr
    [tool] = model.requests[0].json["tools"]
    assert (tool["type"], tool["function"]["parameters"]["required"]) == ("function", ["path"])
    _, wanted, shown, _, hidden = model.requests[2].json["messages"]
    assert (wanted["role"], wanted["tool_calls"][0]["id"]) == ("assistant", "call_0")
    assert (shown["role"], shown["tool_call_id"]) == ("tool", "call_0")
    assert json.loads(shown["content"])["files"][0]["headings"] == [{"level": 1, "text": "Shown", "line": 1}]
    assert hidden["content"].startswith("error: ")
    assert "Hidden" not in hidden["content"]


def test_a_tool_outside_the_list_is_neither_offered_nor_run(cell: Cell, model: Model) -> None:
    upstreams(cell)
    model.answers = [calls("site__edit", "site__get_page", "edit", "made__up"), says("Done.")]
    ran = run(cell, model, tools=["get_page"])
    assert model.requests[0].offered == {"site__get_page"}
    assert tools_run(cell) == ["site__get_page"]
    results = model.requests[1].json["messages"][2:]
    assert [result["tool_call_id"] for result in results] == ["call_0", "call_1", "call_2", "call_3"]
    assert [result["content"].startswith("error: ") for result in results] == [True, False, True, True]
    assert "may not call `site__edit`" in ran.stderr


@pytest.mark.parametrize("arguments", ['{"path": ', '{"path": 1}', "[]"])
def test_bad_arguments_go_back_to_the_model(cell: Cell, model: Model, arguments: str) -> None:
    model.answers = [calls("doc-outline__outline", arguments=arguments), says("Sorry.")]
    assert run(cell, model, tools=["outline"]).stdout == "Sorry.\n"
    assert model.requests[1].json["messages"][2]["content"].startswith("error: ")


def test_the_loop_ends_after_ten_rounds(cell: Cell, model: Model) -> None:
    upstreams(cell)
    model.answers = [calls("site__edit")]
    assert "limit of 10 rounds" in run(cell, model, 4, tools=["edit"]).stderr
    assert len(model.requests) == 10
    # The last round's results could reach no one, so its calls are not made.
    assert tools_run(cell) == ["site__edit"] * 9


def test_a_429_is_tried_again_when_the_server_says(cell: Cell, model: Model) -> None:
    model.answers = [fails(429, "Rate limit reached", {"retry-after": "2"}), says("Done.")]
    assert run(cell, model).stdout == "Done.\n"
    first, second = model.requests
    assert first.raw == second.raw
    assert second.arrived - first.arrived >= 2


def test_the_time_to_try_again_may_be_a_date(cell: Cell, model: Model) -> None:
    model.answers = [
        lambda _: fails(429, "Wait", {"retry-after": formatdate(time.time() + 3, usegmt=True)}),
        says("Done."),
    ]
    assert run(cell, model).stdout == "Done.\n"
    assert model.requests[1].arrived - model.requests[0].arrived >= 1.9


def test_the_models_message_goes_back_whole_and_every_object_has_properties(cell: Cell, model: Model) -> None:
    upstreams(cell)
    call = {"id": "1", "type": "function", "function": {"name": "site__get_page", "arguments": "{}"}}
    call |= {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    message = {"reasoning_content": "I should look first.", "tool_calls": [call]}
    model.answers = [completion("tool_calls", **message), says("Done.")]
    run(cell, model, tools=["get_page"])
    assert model.requests[0].json["tools"][0]["function"]["parameters"] == {"type": "object", "properties": {}}
    assert message.items() <= model.requests[1].json["messages"][1].items()


def test_content_that_is_a_list_gives_its_text_without_the_thinking(cell: Cell, model: Model) -> None:
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    model.answers = [completion(content=[thinking, {"type": "text", "text": "One"}, {"type": "text", "text": " two."}])]
    assert run(cell, model).stdout == "One two.\n"


@pytest.mark.parametrize("end", ["", "/", "/chat/completions"])
def test_a_query_in_the_address_stays_at_its_end(cell: Cell, model: Model, end: str) -> None:
    cell.env["MODEL_KEY"] = KEY
    run(cell, model, base_url=f"{model.url}{end}?api-version=2024-10-21", api_key_env="MODEL_KEY")
    [request] = model.requests
    assert (request.path, request.api_key) == ("/v1/chat/completions?api-version=2024-10-21", KEY)


def test_a_5xx_is_tried_again_after_a_pause(cell: Cell, model: Model) -> None:
    model.answers = [Answer(b"<h1>Bad Gateway</h1>", 502), says("Done.")]
    assert run(cell, model).stdout == "Done.\n"
    assert model.requests[1].arrived - model.requests[0].arrived >= 1


@pytest.mark.parametrize(
    ("answer", "attempts", "message"),
    [
        (fails(429, "Slow down", AT_ONCE), 3, "answered 429 Too Many Requests: Slow down"),
        (fails(429, "Tomorrow", {"retry-after": "86400"}), 1, "Tomorrow"),
        (fails(503, "Overloaded", AT_ONCE), 3, "answered 503 Service Unavailable: Overloaded"),
        (fails(400, "Too long"), 1, "answered 400 Bad Request: Too long"),
        (Answer(b"", 307, {"location": "/elsewhere"}), 1, "answered 307"),
        (Answer(b"<html>"), 1, "not JSON"),
        (Answer(b""), 1, "not JSON"),
        (Answer({"choices": []}), 1, "no message in it"),
        (completion("content_filter", content="The first ha"), 1, "its content filter stopped it"),
        (completion("error", content="The first ha"), 1, "broke its reply off"),
        (completion(content=[{"type": "refusal", "refusal": "Not that."}]), 1, "Not that."),
        (fails(429, "Next century", {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, "Next century"),
        (says(" \n"), 1, "gave an empty reply"),
        (completion(), 1, "gave an empty reply"),
        (completion(refusal="I will not."), 1, "I will not."),
        (fails(200, "No credit left"), 1, "No credit left"),
    ],
)
def test_an_answer_that_is_no_reply(cell: Cell, model: Model, answer: Answer, attempts: int, message: str) -> None:
    model.answers = [answer]
    ran = run(cell, model, 1)
    assert (ran.stdout, len(model.requests)) == ("", attempts)
    assert ran.stderr.startswith("error: step 1 of `top`: the provider `p` ")
    assert message in ran.stderr


def test_a_reply_that_was_cut_short_comes_with_a_warning(cell: Cell, model: Model) -> None:
    model.answers = [completion("length", content="The first ha")]
    ran = run(cell, model)
    assert ran.stdout == "The first ha\n"
    assert "cut its reply short" in ran.stderr


def test_a_silent_server_runs_into_the_timeout(cell: Cell, model: Model) -> None:
    model.answers = [Answer(b"", hangs=True)]
    assert "gave no answer within 500ms" in run(cell, model, 4, timeout="500ms").stderr


def test_a_server_that_is_down(cell: Cell, model: Model) -> None:
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        ran = run(cell, model, 1, base_url=f"http://127.0.0.1:{held.getsockname()[1]}/v1")
    assert "cannot be reached" in ran.stderr


def test_a_missing_key_is_found_before_the_first_step_but_a_dry_run_needs_none(cell: Cell, model: Model) -> None:
    provider(cell, "first")
    model.provide(cell, "p", api_key_env="UNSET_MODEL_KEY")
    pipeline(cell, "top", ask(provider="first"), ask(provider="p"))
    cell.run("run", "top", "--dry-run")
    assert "UNSET_MODEL_KEY, which is not set" in cell.run("run", "top", code=2).stderr
    assert (sent(cell), model.requests) == ("", [])


@pytest.mark.parametrize(
    "answer", [says("Done."), fails(401, f"Incorrect API key provided: {KEY}"), Answer(f"Bearer {KEY}".encode(), 403)]
)
@pytest.mark.parametrize("ending", ["", "\n"])
def test_the_key_is_never_shown(cell: Cell, model: Model, answer: Answer, ending: str) -> None:
    cell.env["MODEL_KEY"], model.answers = KEY + ending, [answer]
    model.provide(cell, "p", api_key_env="MODEL_KEY")
    pipeline(cell, "top", ask(provider="p"))
    for flags in (["--dry-run"], ["--show-prompt", "--verbose"], ["--json"]):
        ran = cell.run("run", "top", *flags, code=None)
        assert KEY not in ran.stdout + ran.stderr
    assert not [file for file in cell.home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]
