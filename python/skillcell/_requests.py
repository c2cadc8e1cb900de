"""Each method of a host or a session, as its request and the way to read the answer."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from ._values import (
    Activation,
    Change,
    Denial,
    ExecOutcome,
    Json,
    Match,
    ModelTool,
    Outcome,
    PastCall,
    SkillcellError,
    Undone,
    build,
)

Value = TypeVar("Value")
Request = tuple[Json, Callable[[Any], Value]]


def index(budget: int | None = None) -> Request[str]:
    """The skills' names and descriptions, for a system prompt, within this many bytes."""
    return {"index": {"budget": budget}}, str


def activate(name: str, arguments: str = "") -> Request[Activation]:
    """Validate and narrow a skill, then render it for a prompt."""
    return {"activate": {"name": name, "arguments": arguments}}, lambda json: build(Activation, json)


def search(query: str, limit: int = 5) -> Request[list[Match]]:
    """The skills and tools that best fit a request."""
    return {"search": {"query": query, "limit": limit}}, lambda found: [build(Match, json) for json in found]


def call(tool: str, arguments: Mapping[str, Any] | None = None) -> Request[Outcome]:
    """Call a tool by its full name, or by a bare name that is unique."""
    return {"call": {"tool": tool, "arguments": dict(arguments or {})}}, _outcome


def exec(
    skill: str,
    file: str | None = None,
    *,
    command: str | None = None,
    module: str | None = None,
    code: str | None = None,
    args: Sequence[str] = (),
    stdin: bytes = b"",
    cwd: str | None = None,
) -> Request[ExecOutcome]:
    """Run a skill's script, a command line, a Python module or Python source in a fresh cell."""
    program = {"file": file, "command": command, "module": module, "code": code}
    asked = {"skill": skill, "program": program, "args": args, "stdin": b64encode(stdin).decode(), "cwd": cwd}
    return {"exec": asked}, _exec_outcome


def model_tools() -> Request[list[ModelTool]]:
    """The tools to offer a model: those that an agent gets over MCP."""
    return {"model_tools": {}}, list


def answer(tool: str, arguments: str) -> Request[str]:
    """Make a model's call of one of `model_tools`, with its arguments' JSON, and give the text that it should read."""
    return {"answer": {"tool": tool, "arguments": arguments}}, str


def changes(id: str | None = None, *, tenant: str | None = None) -> Request[PastCall]:
    """What a call changed. With no id, the latest call whose changes have not been undone."""
    return {"changes": {"id": id, "tenant": tenant}}, lambda json: build(
        PastCall, json, changes=_changes(json["changes"])
    )


def undo(id: str | None = None, *, tenant: str | None = None) -> Request[Undone]:
    """Put back what that call changed, but for what has been changed again since."""
    return {"undo": {"id": id, "tenant": tenant}}, lambda json: build(Undone, json, undone=_changes(json["undone"]))


def reload() -> Request[None]:
    """Read the skills again."""
    return {"reload": {}}, lambda _: None


def _changes(listed: list[Json]) -> list[Change]:
    return [build(Change, json) for json in listed]


def _ending(json: Json) -> Json:
    return {
        "error": json["error"] and build(SkillcellError, json["error"]),
        "denials": [build(Denial, denial) for denial in json["denials"]],
        "changes": _changes(json["changes"]),
    }


def _outcome(json: Json) -> Outcome:
    return build(Outcome, json, partial=json["data"], **_ending(json))


def _exec_outcome(json: Json) -> ExecOutcome:
    return build(ExecOutcome, json, stdout=b64decode(json["stdout"]), stderr=b64decode(json["stderr"]), **_ending(json))
