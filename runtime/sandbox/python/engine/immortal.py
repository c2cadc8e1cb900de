"""Marks the snapshot's objects immortal, by editing the built component: `immortal.py DIR`.

Merely using an object writes to its reference count, and so makes the cell copy the page it is on.
CPython leaves the count of an immortal object alone, but Python code has no way to make one.

Nor can it make a built-in class mutable, which `_skillcell/errors.py` needs of a few.
"""

import bisect
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

_PREAMBLE = 8
_CORE_MODULE, _NESTED_COMPONENT = 1, 4
_DATA = 11
_I32_CONST, _END = 0x41, 0x0B

# The top byte of the little-endian count that 32-bit CPython 3.14 gives to a new immortal object.
_TOP_BYTE = 3
_IMMORTAL = 0x50

# Where in a class the flag `Py_TPFLAGS_IMMUTABLETYPE` is.
_FLAG_BYTE = 85
_IMMUTABLE = 0x01

# An address in memory, a position in the file, and a length.
Segment = tuple[int, int, int]


def _number(wasm: bytearray, position: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        byte = wasm[position]
        position += 1
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value, position


def _sections(wasm: bytearray, start: int, end: int) -> Iterator[tuple[int, int, int]]:
    position = start + _PREAMBLE
    while position < end:
        kind = wasm[position]
        size, position = _number(wasm, position + 1)
        yield kind, position, position + size
        position += size


def _data_sections(wasm: bytearray, start: int, end: int) -> Iterator[tuple[int, int]]:
    for kind, inner_start, inner_end in _sections(wasm, start, end):
        if kind == _NESTED_COMPONENT:
            yield from _data_sections(wasm, inner_start, inner_end)
        elif kind == _CORE_MODULE:
            for section, data_start, data_end in _sections(wasm, inner_start, inner_end):
                if section == _DATA:
                    yield data_end - data_start, data_start


def _segments(wasm: bytearray, position: int) -> Iterator[Segment]:
    count, position = _number(wasm, position)
    for _ in range(count):
        if wasm[position : position + 2] != bytes((0, _I32_CONST)):
            raise ValueError("the snapshot has a data segment of an unknown kind")
        address, position = _number(wasm, position + 2)
        if wasm[position] != _END:
            raise ValueError("the snapshot has a data segment at a computed address")
        length, position = _number(wasm, position + 1)
        yield address, position, length
        position += length


def _positions(wasm: bytearray, addresses: bytes, field: int) -> Iterator[int]:
    """Where the file holds byte `field` of each object at `addresses`, which are 32 bits each.

    Runs of zeros are left out of the file, and so is a byte that falls in one.
    """
    _, heap = max(_data_sections(wasm, 0, len(wasm)))
    segments = sorted(_segments(wasm, heap))
    starts = [segment[0] for segment in segments]
    for (address,) in struct.iter_unpack("<I", addresses):
        start, position, length = segments[bisect.bisect(starts, address + field) - 1]
        offset = address + field - start
        if 0 <= offset < length:
            yield position + offset


def immortalise(wasm: bytearray, objects: bytes) -> None:
    for position in _positions(wasm, objects, _TOP_BYTE):
        if wasm[position] == 0:
            wasm[position] = _IMMORTAL


def make_mutable(wasm: bytearray, classes: bytes) -> None:
    for position in _positions(wasm, classes, _FLAG_BYTE):
        if not wasm[position] & _IMMUTABLE:
            raise ValueError("the snapshot's classes are not laid out as expected")
        wasm[position] &= ~_IMMUTABLE


def main() -> None:
    folder = Path(sys.argv[1])
    wasm = bytearray((folder / "python.wasm").read_bytes())
    immortalise(wasm, (folder / "objects").read_bytes())
    make_mutable(wasm, (folder / "classes").read_bytes())
    (folder / "python.wasm").write_bytes(wasm)


if __name__ == "__main__":
    main()
