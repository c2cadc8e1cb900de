"""Puts `http.client`, and so `urllib` and `requests`, on the host's HTTP.

The connection's socket is replaced by an object that takes one HTTP/1.1 request and gives back one
response. Everything above it, redirects and decompression included, is the stock code.
"""

import contextlib
import http.client
import io
import socket
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

from _skillcell import exchange, stopping, tls
from _skillcell.patch import assign, returning
from _skillcell.wasi_http import Request

# These describe a connection, which is the host's business: it refuses them from a guest.
_HOP_BY_HOP = frozenset(
    {
        *("connection", "host", "http2-settings", "keep-alive", "proxy-authenticate"),
        *("proxy-authorization", "proxy-connection", "te", "transfer-encoding", "upgrade"),
    }
)


_stock_open = urllib.request.AbstractHTTPHandler.do_open


class _TimedOut(urllib.error.URLError, TimeoutError):
    """Natively one or the other, by whether it had connected, which only the host knows."""


def _join_chunks(stream: io.BytesIO) -> bytes:
    chunks = []
    while size := int(stream.readline().partition(b";")[0], 16):
        chunks.append(stream.read(size))
        stream.readline()
    return b"".join(chunks)


def _spellings(scheme: str, authority: str) -> set[str]:
    port = http.client.HTTPS_PORT if scheme == "https" else http.client.HTTP_PORT
    name = authority.lower().removesuffix(f":{port}")
    return {name, f"{name}:{port}"}


def _is_whole(sent: bytes) -> bool:
    stream = io.BytesIO(sent)
    stream.readline()
    message = http.client.parse_headers(stream)
    if "transfer-encoding" in message:
        return sent.endswith(b"\r\n0\r\n\r\n")
    return len(stream.read()) >= int(message.get("content-length", 0))


def _parse(sent: bytes, scheme: str, authority: str) -> Request:
    stream = io.BytesIO(sent)
    method, target, _ = stream.readline().decode("latin-1").split(" ")
    if target.startswith("http://"):
        # Meant for a proxy.
        _check_route()
        url = urllib.parse.urlsplit(target)
        scheme, authority = url.scheme, url.netloc
        target = (url.path or "/") + (f"?{url.query}" if url.query else "")
    message = http.client.parse_headers(stream)
    if message.get("host", authority).lower() not in _spellings(scheme, authority):
        stopping.stop("a request has a `Host` header unlike its URL, which the sandbox cannot send")
    headers = [
        (name, value.encode("latin-1"))
        for name, value in message.items()
        if name.lower() not in _HOP_BY_HOP
    ]
    if message.get("transfer-encoding", "").lower() == "chunked":
        body = _join_chunks(stream)
        if "content-length" not in message:
            headers.append(("content-length", b"%d" % len(body)))
    else:
        body = stream.read()
    return Request(method, scheme, authority, target, headers, body)


class _Socket:
    def __init__(self, scheme: str, authority: str, timeout: object, verifies: bool) -> None:
        self._verifies = verifies
        self._origin = scheme, authority
        self._sent: list[bytes] = []
        self.settimeout(timeout)

    def settimeout(self, timeout: object) -> None:
        self._timeout = timeout if isinstance(timeout, int | float) else socket.getdefaulttimeout()

    def gettimeout(self) -> float | None:
        return self._timeout

    def sendall(self, data: bytes) -> None:
        self._sent.append(bytes(data))

    def makefile(self, _mode: str) -> io.BufferedReader:
        request = _parse(b"".join(self._sent), *self._origin)
        self._sent.clear()
        return io.BufferedReader(exchange.Response(request, self._timeout, self._verifies))

    def close(self) -> None:
        # A request goes when its response is read, but must go even if that never is.
        if self._sent and _is_whole(b"".join(self._sent)):
            with self.makefile("rb") as response, contextlib.suppress(TimeoutError):
                response.peek()
        self._sent.clear()

    __del__ = close
    shutdown = setsockopt = returning(None)


def _check_route() -> None:
    # A proxy in the environment is the host's too, and it decides the route.
    if not urllib.request.getproxies().keys() - {"no"}:
        stopping.stop("a request names its own proxy, and the sandbox cannot use one")


def connect(connection: Any) -> None:
    scheme = "https" if connection.default_port == http.client.HTTPS_PORT else "http"
    if connection._tunnel_host:
        _check_route()
    if scheme == "https":
        tls.check(connection)
    host = connection._tunnel_host or connection.host
    port = connection._tunnel_port if connection._tunnel_host else connection.port
    if not host.isascii():
        host = host.encode("idna").decode()
    if ":" in host and not host.startswith("["):
        host = f"[{host}]"
    authority = host if port in (None, connection.default_port) else f"{host}:{port}"
    connection.sock = _Socket(scheme, authority, connection.timeout, tls.verifies(connection))


def _open(*args: Any, **kwargs: Any) -> http.client.HTTPResponse:
    # A failure to connect shows only once the response is read, past where urllib would wrap it.
    try:
        return _stock_open(*args, **kwargs)
    except urllib.error.URLError:
        raise
    except OSError as error:
        kind = _TimedOut if isinstance(error, TimeoutError) else urllib.error.URLError
        raise kind(error) from None


def install() -> None:
    assign(urllib.request.AbstractHTTPHandler, do_open=_open)
    for connection in (http.client.HTTPConnection, http.client.HTTPSConnection):
        assign(connection, connect=connect)
    # A pool would poll an idle socket before using it again, so none is ever kept.
    assign(http.client.HTTPResponse, _check_close=returning(True))
