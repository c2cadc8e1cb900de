"""One HTTP request and its whole response, with failures as a tool's errors."""

from collections.abc import Mapping
from contextlib import closing
from urllib.parse import quote, urlsplit

from componentize_py_types import Err
from wit_world.imports import wasi_http_types as wasi

from skillcell._errors import Denied, InvalidInput, LimitReached, ToolError
from skillcell._wasi_http import Exchange, Headers, InvalidHeader, Request

_READ_SIZE = 64 * 1024


def exchange(
    method: str, url: str, headers: Mapping[str, str], body: bytes | None
) -> tuple[int, dict[str, str], bytes]:
    """Send a request, and return the status, headers and body that answer it."""
    try:
        with closing(Exchange()) as call:
            status, fields = call.send(_request(method, url, headers, body))
            chunks = []
            while chunk := call.read(_READ_SIZE):
                chunks.append(chunk)
    except InvalidHeader as error:
        raise InvalidInput(str(error)) from None
    except ValueError:
        raise InvalidInput(f"not a valid HTTP request: {method} {url}") from None
    except Err as error:
        # Only the host is named: a query may hold a credential.
        raise _failure(error.value, urlsplit(url).netloc) from None
    return status, _joined(fields), b"".join(chunks)


def _request(method: str, url: str, headers: Mapping[str, str], body: bytes | None) -> Request:
    if body is not None:
        headers = {**headers, "content-length": str(len(body))}
    parts = urlsplit(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return Request(
        method=method,
        scheme=parts.scheme,
        authority=parts.netloc.encode("idna").decode(),
        target=quote(target, safe="%/?:@!$&'()*+,;=[]"),
        headers=[(name, value.encode()) for name, value in headers.items()],
        body=body or b"",
    )


def _joined(fields: Headers) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, raw in fields:
        key, value = name.lower(), raw.decode("latin-1")
        headers[key] = f"{headers[key]}, {value}" if key in headers else value
    return headers


def _failure(code: object, host: str) -> ToolError:
    match code:
        case wasi.ErrorCode_HttpRequestDenied() | wasi.ErrorCode_DestinationIpProhibited():
            return Denied(f"the request to {host} was denied")
        case wasi.ErrorCode_HttpRequestBodySize() | wasi.ErrorCode_HttpResponseBodySize():
            return LimitReached(f"a body to or from {host} is over the size limit")
    reason = repr(code).removeprefix("ErrorCode_").removesuffix("()")
    return ToolError(f"the request to {host} failed: {reason}")
