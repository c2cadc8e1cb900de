"""Takes CPython 3.14 bytecode apart into a list that can be edited, and puts it together again."""

import dis
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from types import CodeType
from typing import NamedTuple

_CACHES: dict[str, int] = vars(dis)["_inline_cache_entries"]
_EXTENDED_ARG = dis.opmap["EXTENDED_ARG"]

# The formats of the two tables are in CPython's `InternalDocs`.
_ENTRY_START, _MORE, _SIX_BITS = 0x80, 0x40, 0x3F
_LONG_LOCATION, _NO_LOCATION = 14 << 3, 15 << 3
_UNITS_PER_LOCATION = 8


class Handler(NamedTuple):
    target: Instruction
    depth: int
    pushes_offset: bool


@dataclass(eq=False)
class Instruction:
    name: str
    argument: int = 0
    target: Instruction | None = None
    handler: Handler | None = None
    positions: dis.Positions | None = None


def disassemble(code: CodeType) -> list[Instruction]:
    listed = list(dis.get_instructions(code))
    at = {
        each.start_offset: Instruction(each.opname, each.arg or 0, positions=each.positions)
        for each in listed
        if each.opcode != _EXTENDED_ARG
    }
    for each in listed:
        if each.jump_target is not None:
            at[each.start_offset].target = at[each.jump_target]
    for entry in vars(dis)["_parse_exception_table"](code):
        handler = Handler(at[entry.target], entry.depth, entry.lasti)
        for offset in range(entry.start, entry.end, 2):
            if offset in at:
                at[offset].handler = handler
    return list(at.values())


def _argument_size(instruction: Instruction) -> int:
    # Every jump gets room for the longest, so that no size depends on another.
    return 3 if instruction.target else max((instruction.argument.bit_length() + 7) // 8, 1)


def _size(instruction: Instruction) -> int:
    """In units of two bytes, as are all offsets from here on."""
    return _argument_size(instruction) + _CACHES.get(instruction.name, 0)


def _encode(instruction: Instruction, starts: dict[Instruction, int]) -> Iterator[int]:
    argument = instruction.argument
    if instruction.target:
        argument = abs(starts[instruction.target] - starts[instruction] - _size(instruction))
    *high, low = argument.to_bytes(_argument_size(instruction))
    for byte in high:
        yield from (_EXTENDED_ARG, byte)
    yield from (dis.opmap[instruction.name], low)
    yield from bytes(2 * _CACHES.get(instruction.name, 0))


def _chunks(number: int) -> list[int]:
    """Six bits each, lowest first."""
    return [(number >> shift) & _SIX_BITS for shift in range(0, number.bit_length() or 1, 6)]


def _linked(chunks: list[int]) -> list[int]:
    return [chunk | _MORE for chunk in chunks[:-1]] + chunks[-1:]


def _exception_table(starts: dict[Instruction, int]) -> Iterator[int]:
    for handler, group in itertools.groupby(starts, lambda each: each.handler):
        if handler:
            covered = list(group)
            numbers = (
                starts[covered[0]],
                sum(map(_size, covered)),
                starts[handler.target],
                handler.depth << 1 | handler.pushes_offset,
            )
            first, *rest = (byte for number in numbers for byte in _linked(_chunks(number)[::-1]))
            yield from (first | _ENTRY_START, *rest)


def _location(positions: dis.Positions, line_change: int) -> list[int]:
    numbers = (
        abs(line_change) << 1 | (line_change < 0),
        (positions.end_lineno or 0) - (positions.lineno or 0),
        0 if positions.col_offset is None else positions.col_offset + 1,
        0 if positions.end_col_offset is None else positions.end_col_offset + 1,
    )
    return [byte for number in numbers for byte in _linked(_chunks(number))]


def _line_table(instructions: list[Instruction], line: int) -> Iterator[int]:
    for positions, group in itertools.groupby(instructions, lambda each: each.positions):
        for units in itertools.batched(
            range(sum(map(_size, group))), _UNITS_PER_LOCATION, strict=False
        ):
            header = _ENTRY_START | (len(units) - 1)
            if positions is None or positions.lineno is None:
                yield header | _NO_LOCATION
            else:
                yield header | _LONG_LOCATION
                yield from _location(positions, positions.lineno - line)
                line = positions.lineno


def assemble(instructions: list[Instruction], like: CodeType) -> CodeType:
    offsets = itertools.accumulate(map(_size, instructions), initial=0)
    starts = dict(zip(instructions, offsets, strict=False))
    return like.replace(
        co_code=bytes(byte for each in instructions for byte in _encode(each, starts)),
        co_exceptiontable=bytes(_exception_table(starts)),
        co_linetable=bytes(_line_table(instructions, like.co_firstlineno)),
    )
