"""Making a request, blocking or awaiting, and running the functions that it calls back."""

import asyncio
import inspect
import os
import socket
import weakref
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from ._process import CHUNK, Process, decode, encode, ended, exchange, hang_up, is_whole, log, value_of
from ._values import Answer, Json, Question, Tool, ToolError, build

Consent = Callable[[Question], Answer | Awaitable[Answer]]


class Link:
    def __init__(self, process: Process, tools: Iterable[Tool]) -> None:
        self.process = process
        self._functions = {tool.name: tool.function for tool in tools}
        self._dropped: deque[int] = deque()

    def ask(self, request: Json, consent: Consent | None = None, before: bytes = b"") -> Any:
        message, line = before + encode({"request": request}), self.process.take_line(True)
        try:
            while "back" in (reply := exchange(line, message)):
                try:
                    message = _returned(reply["back"], _at_once(self._call_back(reply["back"], consent)))
                except Exception as error:
                    message = _failure(reply["back"], error)
        except BaseException:
            hang_up(line)
            raise
        self.process.give_back(line, True)
        return value_of(reply)

    async def ask_async(self, request: Json, consent: Consent | None = None) -> Any:
        message, line = encode({"request": request}), self.process.take_line(False)
        try:
            while "back" in (reply := await _exchange_async(line, message)):
                try:
                    value = self._call_back(reply["back"], consent)
                    message = _returned(reply["back"], await value if inspect.isawaitable(value) else value)
                except Exception as error:
                    message = _failure(reply["back"], error)
        except BaseException:
            hang_up(line)
            raise
        self.process.give_back(line, False)
        return value_of(reply)

    def _call_back(self, wanted: Json, consent: Consent | None) -> Any:
        if "tool" in wanted:
            return self._functions[wanted["tool"]](wanted["arguments"], wanted["session"])
        return consent and consent(build(Question, wanted["question"] | wanted))

    def open(self, request: Json, holder: object) -> int:
        """A session's number, which the host forgets once `holder` is gone."""
        dropped = []
        with suppress(IndexError):
            while True:
                dropped.append(self._dropped.pop())
        number: int = self.ask(request, before=encode({"forget": dropped}))
        weakref.finalize(holder, _drop, self._dropped, number, os.getpid())
        return number


def _drop(dropped: deque[int], number: int, owner: int) -> None:
    if os.getpid() == owner:
        dropped.append(number)


def _at_once(value: Any) -> Any:
    if inspect.iscoroutine(value):
        value.close()
        raise TypeError("an async function needs an AsyncHost")
    return value


def _returned(wanted: Json, value: Any) -> bytes:
    if "choices" in wanted and value not in wanted["choices"]:
        raise ValueError(f"the consent function gave {value!r}, and not one of {wanted['choices']}")
    return encode({"value": value})


def _failure(wanted: Json, error: Exception) -> bytes:
    """What went wrong in the host is not for a skill or a model to read."""
    if "tool" not in wanted:
        raise error
    if isinstance(error, ToolError):
        return encode({"failure": str(error)})
    log.error("the tool %s failed", wanted["tool"], exc_info=error)
    return encode({"failure": f"the host's function for `{wanted['tool']}` failed"})


async def _exchange_async(line: socket.socket, message: bytes) -> Json:
    loop = asyncio.get_running_loop()
    try:
        await loop.sock_sendall(line, message)
        chunks = [await loop.sock_recv(line, CHUNK)]
        while not is_whole(chunks):
            chunks.append(await loop.sock_recv(line, CHUNK))
    except ConnectionError as error:
        raise ended() from error
    return decode(chunks)
