"""A request's response as the bytes of HTTP/1.1, with failures as a socket's errors."""

import errno
import http.client
import io
import math
import re
import socket
import ssl
from collections.abc import Buffer

from componentize_py_types import Err
from wit_world.imports import monotonic_clock, poll
from wit_world.imports import wasi_http_types as wasi

from _skillcell import scheduler, stopping, streams
from _skillcell.wasi_http import Exchange, Headers, Request

_LONGEST_WAIT = 1e9


def _error(code: object, authority: str) -> OSError:
    """The exception that a socket would have raised."""
    name = type(code).__name__.partition("_")[2]
    words = re.sub(r"(?<=.)(?=[A-Z])", " ", name).lower()
    match code:
        case wasi.ErrorCode_HttpRequestDenied() | wasi.ErrorCode_DestinationIpProhibited():
            return PermissionError(errno.EACCES, f"the sandbox refused the request to {authority}")
        case wasi.ErrorCode_ConnectionRefused():
            return ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
        case wasi.ErrorCode_DnsError() | wasi.ErrorCode_DestinationNotFound():
            return socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        case wasi.ErrorCode_InternalError(str(detail)):
            words = detail
    if name.endswith("Timeout"):
        return TimeoutError("timed out")
    if name.startswith("Tls"):
        return ssl.SSLError(f"{authority}: {words}")
    return ConnectionError(f"{authority}: {words}")


def _wait(ready: poll.Pollable, timeout: float | None) -> None:
    left = math.inf if timeout is None else max(timeout, 0)
    while True:
        seconds = min(left, scheduler.time_to_alarm(), _LONGEST_WAIT)
        with monotonic_clock.subscribe_duration(int(seconds * 1e9)) as timer:
            is_ready = 0 in poll.poll([ready, timer])
        scheduler.give_way()
        if is_ready:
            return
        left -= seconds
        if left <= 0:
            raise TimeoutError("timed out")


def _head(status: int, headers: Headers) -> bytes:
    lines = [f"HTTP/1.1 {status} {http.client.responses.get(status, '')}".encode()]
    # The host has undone the chunking, and has lost the names' case: this is the usual one.
    lines += [
        name.title().encode() + b": " + value
        for name, value in headers
        if name.lower() != "transfer-encoding"
    ]
    return b"\r\n".join([*lines, b"", b""])


class Response(io.RawIOBase):
    """Sends the request when it is first read, which is where `http.client` expects failures."""

    def __init__(self, request: Request, timeout: float | None, verifies: bool) -> None:
        self._request = request
        self._verifies = verifies
        self._exchange = Exchange(lambda ready: _wait(ready, timeout))
        self._head: bytes | None = None

    def _read(self, size: int) -> bytes:
        if self._head is None:
            self._head = b""
            streams.flush()
            self._head = _head(*self._exchange.send(self._request))
        data, self._head = self._head[:size], self._head[size:]
        return data or self._exchange.read(size)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        view = memoryview(buffer)
        try:
            data = self._read(len(view)) if view else b""
        except Err as failure:
            error = _error(failure.value, self._request.authority)
            if isinstance(error, ssl.SSLError) and not self._verifies:
                stopping.stop(f"a request opts out of the host's check of certificates: {error}")
            raise error from None
        view[: len(data)] = data
        return len(data)

    def close(self) -> None:
        super().close()
        self._exchange.close()
