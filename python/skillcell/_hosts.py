"""Hosts and sessions. The blocking and the awaiting ones have the same methods, from `_requests`."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Concatenate, Generic, Literal, ParamSpec, TypedDict, TypeVar

from . import _requests
from ._link import Consent, Link
from ._process import Process
from ._requests import Request
from ._values import Json, Tool

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Place = str | os.PathLike[str]
Places = Place | Sequence[Place]
Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")


class Grant(TypedDict, total=False):
    """The keys of `defaults` in a policy."""

    read: Sequence[Place]
    write: Sequence[Place]
    net: Sequence[str]
    env: Sequence[str]
    secrets: Mapping[str, Any]
    tools: Sequence[str]
    native: bool
    limits: Mapping[str, str | int]


class Narrowing(TypedDict, total=False):
    """What a session is held to. `secrets` has the values, which the policy binds to their hosts."""

    tenant: str
    within: Place
    at_most: Grant
    limits: Mapping[str, str | int]
    only_skills: Sequence[str]
    only_tools: Sequence[str]
    only_servers: Sequence[str]
    secrets: Mapping[str, str]
    concurrency: int


class _Asking:
    _link: Link
    _consent: Consent | None = None

    def _addressed(self, request: Json) -> Json:
        return request


def _blocking(make: Callable[Arguments, Request[Value]]) -> Callable[Concatenate[_Asking, Arguments], Value]:
    def method(self: _Asking, /, *args: Arguments.args, **named: Arguments.kwargs) -> Value:
        request, read = make(*args, **named)
        return read(self._link.ask(self._addressed(request), self._consent))

    method.__name__, method.__doc__ = make.__name__, make.__doc__
    return method


def _awaiting(
    make: Callable[Arguments, Request[Value]],
) -> Callable[Concatenate[_Asking, Arguments], Coroutine[Any, Any, Value]]:
    async def method(self: _Asking, /, *args: Arguments.args, **named: Arguments.kwargs) -> Value:
        request, read = make(*args, **named)
        return read(await self._link.ask_async(self._addressed(request), self._consent))

    method.__name__, method.__doc__ = make.__name__, make.__doc__
    return method


class _Session(_Asking):
    def __init__(self, link: Link, opening: Json, consent: Consent | None) -> None:
        self._link, self._consent = link, consent
        self._number = link.open(opening, self)

    def _addressed(self, request: Json) -> Json:
        return {"in": (self._number, request)}

    def narrow(self, **narrowing: "Unpack[Narrowing]") -> "Self":
        """A new session that has no more than this one."""
        return type(self)(self._link, self._addressed({"narrow": narrowing}), self._consent)


class Session(_Session):
    """One caller of a host. Threads may share it. An exception in a call, such as Ctrl-C's, stops its cell."""

    index = _blocking(_requests.index)
    activate = _blocking(_requests.activate)
    search = _blocking(_requests.search)
    call = _blocking(_requests.call)
    exec = _blocking(_requests.exec)
    model_tools = _blocking(_requests.model_tools)
    answer = _blocking(_requests.answer)


class AsyncSession(_Session):
    """One caller of a host. Cancelling a call stops its cell."""

    index = _awaiting(_requests.index)
    activate = _awaiting(_requests.activate)
    search = _awaiting(_requests.search)
    call = _awaiting(_requests.call)
    exec = _awaiting(_requests.exec)
    model_tools = _awaiting(_requests.model_tools)
    answer = _awaiting(_requests.answer)


OwnSession = TypeVar("OwnSession", bound=_Session)


class _Host(_Asking, Generic[OwnSession]):
    _kind: type[OwnSession]

    def __init__(
        self,
        skills: Places | None = None,
        *,
        policy: Place | None = None,
        functions: Sequence[Tool] = (),
        mcp_config: Place | None = None,
        log: Place | None = None,
        user_config: bool = False,
        home: Place | None = None,
        cwd: Place | None = None,
        **grant: "Unpack[Grant]",
    ) -> None:
        """Left alone, it finds the user's skills as the command does, and allows them nothing."""
        tools = [
            {
                "name": own.name,
                "description": own.description,
                "input_schema": own.input_schema,
                "read_only": own.read_only,
            }
            for own in functions
        ]
        roots = [skills] if isinstance(skills, str | os.PathLike) else skills
        files = {"policy": policy, "mcp_config": mcp_config, "log": log, "home": home}
        settings = {"skills": roots, "allow": grant, "tools": tools, "user_config": user_config, **files}
        self._link = Link(Process(cwd, settings), functions)

    def session(
        self,
        name: str,
        *,
        consent: Consent | None = None,
        audience: Literal["model", "user", "operator"] = "model",
        **narrowing: "Unpack[Narrowing]",
    ) -> OwnSession:
        """A new caller, whose name goes into the log. `consent` is asked when the policy alone refuses something."""
        opening = {"name": name, "spec": {**narrowing, "audience": audience}, "asks": consent is not None}
        return self._kind(self._link, {"open": opening}, consent)

    def close(self) -> None:
        """Stop the calls that are running, and end the process."""
        self._link.process.close()


class Host(_Host[Session]):
    """The skills, the policy and the engine, in a `skillcell` process of their own."""

    _kind = Session
    changes = _blocking(_requests.changes)
    undo = _blocking(_requests.undo)
    reload = _blocking(_requests.reload)

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncHost(_Host[AsyncSession]):
    """As `Host`, for asyncio."""

    _kind = AsyncSession
    changes = _awaiting(_requests.changes)
    undo = _awaiting(_requests.undo)
    reload = _awaiting(_requests.reload)

    async def __aenter__(self) -> "Self":
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)
