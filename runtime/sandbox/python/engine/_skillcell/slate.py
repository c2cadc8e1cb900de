"""Hands bytes to the host without the bindings, which would keep a copy of them for good."""

import posix
from collections.abc import Buffer

from wit_world.imports import processes, slate

from _skillcell.descriptors import ROOT

_OFFSET = 1 << 62


def write_to(channel: processes.Channel, data: Buffer) -> int:
    posix.pwrite(ROOT, data, _OFFSET)
    count: int = slate.write_to(channel)
    return count


def sha256(state: list[int], blocks: Buffer) -> list[int]:
    posix.pwrite(ROOT, blocks, _OFFSET)
    after: list[int] = slate.sha256(state)
    return after
