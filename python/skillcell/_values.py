"""What goes into a host, and what comes out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal, TypedDict, TypeVar

Json = dict[str, Any]
Answer = Literal["once", "session", "always", "no"]
Value = TypeVar("Value")


@cache
def _names(kind: Any) -> frozenset[str]:
    return frozenset(own.name for own in fields(kind))


def build(kind: type[Value], json: Json, **parts: Any) -> Value:
    """A value with those of the JSON's fields that it has."""
    names = _names(kind)  # type: ignore[arg-type]
    return kind(**{name: value for name, value in json.items() if name in names} | parts)


@dataclass(eq=False)
class SkillcellError(Exception):
    kind: Literal["invalid", "denied", "limit", "failed"]
    code: str
    message: str
    hint: str | None = None

    def __post_init__(self) -> None:
        super().__init__(self.kind, self.code, self.message, self.hint)

    def __str__(self) -> str:
        return f"{self.message} ({self.hint})" if self.hint else self.message


class ToolError(Exception):
    """Raise it in a tool of your own. Its caller gets the message, as it does of no other exception."""


@dataclass(slots=True)
class Tool:
    """A function of yours, which gets a call's arguments and its session's name, as `TENANT/NAME` if it has one."""

    name: str
    description: str
    function: Callable[[Json, str], Any]
    input_schema: Mapping[str, Any] = field(default_factory=dict)
    read_only: bool = False


class ModelTool(TypedDict):
    name: str
    description: str
    parameters: Json


@dataclass(slots=True)
class Question:
    """`text` is the sentence to show."""

    text: str
    skill: str
    author: Literal["skill", "model", "operator"]
    need: Json | Literal["native"]
    choices: list[Answer]


@dataclass(slots=True)
class Activation:
    """`text` is all that the model should read."""

    name: str
    digest: str
    text: str
    resources: list[str]
    tools: list[str]
    grant: Json
    withheld: list[str]
    host_tools: list[str] | None


@dataclass(slots=True)
class Match:
    name: str
    kind: Literal["skill", "tool"]
    score: float
    description: str


@dataclass(slots=True)
class Denial:
    message: str
    hint: str
    by: str
    count: int


@dataclass(slots=True)
class Change:
    """Only `Host.changes` gives the `diff`."""

    path: str
    kind: Literal["created", "changed", "removed"]
    diff: str | None = None


@dataclass(slots=True, kw_only=True)
class Ending:
    """`id` names the changes, and `more_changes` counts those that are too many to list."""

    error: SkillcellError | None
    denials: list[Denial]
    id: str | None
    changes: list[Change]
    more_changes: dict[str, int] | None = None


@dataclass(slots=True, kw_only=True)
class Outcome(Ending):
    """`partial` is the result, or after an error what was finished before it."""

    partial: Any
    logs: list[Json]
    suggestions: list[str] = field(default_factory=list)
    prerequisites: list[Json] = field(default_factory=list)

    @property
    def data(self) -> Any:
        """The result. If the call failed, this raises its error."""
        if self.error:
            raise self.error
        return self.partial


@dataclass(slots=True, kw_only=True)
class ExecOutcome(Ending):
    """`exit_code` is the program's own, or 125 if there is an `error`."""

    exit_code: int
    stdout: bytes
    stderr: bytes
    hints: list[str]


@dataclass(slots=True)
class PastCall:
    id: str
    time: str
    session: str
    tool: str
    changes: list[Change]


@dataclass(slots=True)
class Undone:
    """`left` has the paths that were left as they are, each with the reason."""

    id: str
    undone: list[Change]
    left: dict[str, str]
