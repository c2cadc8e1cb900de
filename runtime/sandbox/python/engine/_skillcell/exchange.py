"""One request through `wasi:http`, and its response as the bytes of HTTP/1.1."""

import contextlib
import errno
import http.client
import io
import math
import re
import socket
import ssl
from collections.abc import Buffer
from typing import NamedTuple

from componentize_py_types import Err, Ok
from wit_world.imports import monotonic_clock, outgoing_handler, poll, streams
from wit_world.imports import wasi_http_types as wasi

from _skillcell import refusals, scheduler
from _skillcell.streams import flush as flush_output

# The most that `blocking-write-and-flush` takes.
_CHUNK = 4096
_LONGEST_WAIT = 1e9

_METHODS: dict[str, wasi.Method] = {
    "GET": wasi.Method_Get(),
    "HEAD": wasi.Method_Head(),
    "POST": wasi.Method_Post(),
    "PUT": wasi.Method_Put(),
    "DELETE": wasi.Method_Delete(),
    "CONNECT": wasi.Method_Connect(),
    "OPTIONS": wasi.Method_Options(),
    "TRACE": wasi.Method_Trace(),
    "PATCH": wasi.Method_Patch(),
}

# Dropping a resource before its children is a trap, and the collector keeps no order. Held here,
# they go only when their stack is closed.
_open: set[contextlib.ExitStack] = set()


class Request(NamedTuple):
    method: str
    scheme: str
    authority: str
    target: str
    headers: list[tuple[str, bytes]]
    body: bytes


def _error(code: object, authority: str) -> OSError:
    """The exception that a socket would have raised."""
    name = type(code).__name__.partition("_")[2]
    words = re.sub(r"(?<=.)(?=[A-Z])", " ", name).lower() or "invalid request"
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


def _wait(source: wasi.FutureIncomingResponse | streams.InputStream, timeout: float | None) -> None:
    left = math.inf if timeout is None else max(timeout, 0)
    with source.subscribe() as ready:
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


def _write(body: wasi.OutgoingBody, data: bytes) -> None:
    # A failure here means that the request is over, and the response says why.
    try:
        with body.write() as stream:
            for start in range(0, len(data), _CHUNK):
                stream.blocking_write_and_flush(data[start : start + _CHUNK])
    except Err:
        body.__exit__(None, None, None)
        return
    with contextlib.suppress(Err):
        wasi.OutgoingBody.finish(body, None)


def _start(request: Request) -> wasi.FutureIncomingResponse:
    outgoing = wasi.OutgoingRequest(wasi.Fields.from_list(request.headers))
    outgoing.set_method(_METHODS.get(request.method) or wasi.Method_Other(request.method))
    outgoing.set_scheme(wasi.Scheme_Https() if request.scheme == "https" else wasi.Scheme_Http())
    outgoing.set_authority(request.authority)
    outgoing.set_path_with_query(request.target)
    body = outgoing.body()
    future = outgoing_handler.handle(outgoing, None)
    _write(body, request.body)
    return future


def _head(response: wasi.IncomingResponse) -> bytes:
    status = response.status()
    lines = [f"HTTP/1.1 {status} {http.client.responses.get(status, '')}".encode()]
    with response.headers() as headers:
        # The host has undone the chunking, and has lost the names' case: this is the usual one.
        lines += [
            name.title().encode() + b": " + value
            for name, value in headers.entries()
            if name.lower() != "transfer-encoding"
        ]
    return b"\r\n".join([*lines, b"", b""])


class Exchange(io.RawIOBase):
    """Sends the request when it is first read, which is where `http.client` expects failures."""

    def __init__(self, request: Request, timeout: float | None, verifies: bool) -> None:
        self._request = request
        self._verifies = verifies
        self._timeout = timeout
        self._resources = contextlib.ExitStack()
        self._head = b""
        self._body: streams.InputStream | None = None
        self._ended = False

    def _send(self) -> streams.InputStream:
        flush_output()
        _open.add(self._resources)
        hold = self._resources.enter_context
        try:
            future = hold(_start(self._request))
        except Err as failure:
            raise _error(failure.value, self._request.authority) from None
        _wait(future, self._timeout)
        outcome = future.get()
        assert isinstance(outcome, Ok), "a response that is ready can be taken once"
        if isinstance(outcome.value, Err):
            error = _error(outcome.value.value, self._request.authority)
            if isinstance(error, ssl.SSLError) and not self._verifies:
                refusals.stop(
                    f"the host checks every certificate, though a request opts out: {error}"
                )
            raise error
        response = hold(outcome.value.value)
        self._head = _head(response)
        return hold(hold(response.consume()).stream())

    def _read_body(self, body: streams.InputStream, size: int) -> bytes:
        _wait(body, self._timeout)
        try:
            return body.read(size)
        except Err as failure:
            self._ended = True
            if isinstance(failure.value, streams.StreamError_Closed):
                return b""
            code = wasi.http_error_code(failure.value.value)
            code = code or wasi.ErrorCode_ConnectionTerminated()
            raise _error(code, self._request.authority) from None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        if self._body is None:
            self._body = self._send()
        view = memoryview(buffer)
        data, self._head = self._head[: len(view)], self._head[len(view) :]
        while view and not data and not self._ended:
            data = self._read_body(self._body, len(view))
        view[: len(data)] = data
        return len(data)

    def close(self) -> None:
        super().close()
        self._resources.close()
        _open.discard(self._resources)
