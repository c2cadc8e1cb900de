"""`hashlib.sha256`, with the rounds done by the host."""

import hashlib
import struct
from collections.abc import Buffer
from typing import Any, NoReturn

from _skillcell import slate
from _skillcell.patch import replace_builtins

_stock = hashlib.sha256

# From FIPS 180-4.
_FIRST_STATE = [
    *(0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A),
    *(0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19),
]
_BLOCK = 64
_WORTH_A_CALL = 4096
_MOST_IN_A_CALL = 1 << 16


def _as_bytes(data: Buffer) -> memoryview:
    if isinstance(data, bytes | bytearray):
        return memoryview(data)
    if isinstance(data, memoryview) and data.ndim == 1 and data.contiguous and data.format == "B":
        return data
    # This raises what Python would for anything that cannot be hashed.
    _stock(data)
    return memoryview(memoryview(data).tobytes())


class Sha256:
    __slots__ = ("_length", "_state", "_waiting")
    name = "sha256"
    block_size = _BLOCK
    digest_size = 32

    def __init__(self, data: Buffer = b"") -> None:
        self._state = _FIRST_STATE
        if type(data) is bytes and len(data) < _WORTH_A_CALL:
            self._waiting, self._length = data, len(data)
        else:
            self._waiting, self._length = b"", 0
            self.update(data)

    def update(self, data: Buffer, /) -> None:
        view = _as_bytes(data)
        self._length += len(view)
        if len(self._waiting) + len(view) < _WORTH_A_CALL:
            self._waiting += view
            return
        start = -len(self._waiting) % _BLOCK
        if self._waiting:
            self._state = slate.sha256(self._state, self._waiting + view[:start])
        end = len(view) - (len(view) - start) % _BLOCK
        for piece in range(start, end, _MOST_IN_A_CALL):
            blocks = view[piece : min(end, piece + _MOST_IN_A_CALL)]
            self._state = slate.sha256(self._state, blocks)
        self._waiting = bytes(view[end:])

    def digest(self) -> bytes:
        if self._length < _WORTH_A_CALL:
            return _stock(self._waiting).digest()
        bits = struct.pack(">Q", self._length * 8)
        zeros = bytes(-(self._length + 1 + len(bits)) % _BLOCK)
        last = self._waiting + b"\x80" + zeros + bits
        return struct.pack(">8I", *slate.sha256(self._state, last))

    def hexdigest(self) -> str:
        return self.digest().hex()

    def copy(self) -> Sha256:
        twin = Sha256()
        twin._state, twin._waiting, twin._length = self._state, self._waiting, self._length
        return twin

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot pickle '_hashlib.HASH' object")


def _sha256(data: Buffer = b"", **options: Any) -> object:
    if options and options.keys() - {"usedforsecurity"}:
        return _stock(data, **options) if data else _stock(**options)
    return Sha256(data)


def install() -> None:
    replace_builtins(hashlib, sha256=_sha256)
    # What `hashlib.new` and `file_digest` look in.
    vars(hashlib)["__builtin_constructor_cache"].update(sha256=_sha256, SHA256=_sha256)
