"""One request and its response, over `wasi:http`.

The SDK and the Python engine share this file, so it imports nothing from either. A request that
fails raises `Err`, with the host's error code.
"""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import NamedTuple

from componentize_py_types import Err, Ok
from wit_world.imports import outgoing_handler, poll, streams
from wit_world.imports import wasi_http_types as wasi

type Headers = list[tuple[str, bytes]]

# Dropping a resource before its children is a trap, and the collector keeps no order. Held here,
# they go only when their stack is closed.
_open: set[ExitStack] = set()


class Request(NamedTuple):
    method: str
    scheme: str
    authority: str
    target: str
    headers: Headers
    body: bytes


class InvalidRequest(ValueError):
    """The host would not take the method or the URL."""


class InvalidHeader(ValueError):
    """The host would not take a header, which the message names."""


def _prepare(request: Request) -> wasi.OutgoingRequest:
    fields = wasi.Fields()
    for name, value in request.headers:
        try:
            fields.append(name, value)
        except Err:
            raise InvalidHeader(f"the header `{name}` is malformed or not allowed") from None
    outgoing = wasi.OutgoingRequest(fields)
    schemes: dict[str, wasi.Scheme] = {"http": wasi.Scheme_Http(), "https": wasi.Scheme_Https()}
    try:
        outgoing.set_method(wasi.Method_Other(request.method))
        outgoing.set_scheme(schemes[request.scheme])
        outgoing.set_authority(request.authority)
        outgoing.set_path_with_query(request.target)
    except (Err, KeyError) as error:
        raise InvalidRequest("not a valid HTTP request") from error
    return outgoing


class Exchange:
    """`wait` blocks until its argument is ready, or raises to give up. Always call `close`."""

    def __init__(self, wait: Callable[[poll.Pollable], None] = poll.Pollable.block) -> None:
        self._wait = wait
        self._resources = ExitStack()
        self._body: streams.InputStream | None = None

    def send(self, request: Request) -> tuple[int, Headers]:
        """Send the request, and return the status and headers that answer it."""
        _open.add(self._resources)
        hold = self._resources.enter_context
        outgoing = _prepare(request)
        body = outgoing.body()
        future = hold(outgoing_handler.handle(outgoing, None))
        self._write(body, request.body)
        with future.subscribe() as ready:
            self._wait(ready)
        outcome = future.get()
        assert isinstance(outcome, Ok), "a response that is ready can be taken once"
        if isinstance(outcome.value, Err):
            raise outcome.value
        response = hold(outcome.value.value)
        self._body = hold(hold(response.consume()).stream())
        with response.headers() as headers:
            return response.status(), headers.entries()

    def _write(self, body: wasi.OutgoingBody, data: bytes) -> None:
        # A refusal or an early answer closes the stream; the response then says which it was.
        with suppress(Err):
            with body.write() as stream, stream.subscribe() as ready:
                sent = 0
                while sent < len(data):
                    self._wait(ready)
                    chunk = data[sent : sent + stream.check_write()]
                    stream.write(chunk)
                    sent += len(chunk)
                stream.blocking_flush()
            wasi.OutgoingBody.finish(body, None)

    def read(self, size: int) -> bytes:
        """Up to `size` bytes of the response's body, and none only at its end."""
        while self._body:
            with self._body.subscribe() as ready:
                self._wait(ready)
            try:
                if data := self._body.read(size):
                    return data
            except Err as end:
                self._body = None
                if isinstance(end.value, streams.StreamError_LastOperationFailed):
                    code = wasi.http_error_code(end.value.value)
                    raise Err(code or wasi.ErrorCode_HttpResponseIncomplete()) from None
        return b""

    def close(self) -> None:
        self._body = None
        self._resources.close()
        _open.discard(self._resources)
