"""SHA-256, whose rounds the host does, gives what native Python gives."""

import subprocess
from textwrap import dedent

import pytest
from conftest import Cell
from python_skill import script

PROGRAM = """
    import array, hashlib, hmac, io, pickle, random
    from hashlib import sha256

    random.seed(1)
    data = random.randbytes(1_300_000)
    for size in (*range(130), 4095, 4096, 4097, 262_143, 262_144, 262_145, len(data)):
        pieces = sha256()
        for start in range(0, size, 5003):
            pieces.update(memoryview(data)[start : min(size, start + 5003)])
        twin = pieces.copy()
        twin.update(bytearray(b"more"))
        print(size, sha256(data[:size]).hexdigest(), pieces.hexdigest(), pieces.digest(), twin.hexdigest())

    print(hashlib.file_digest(io.BufferedReader(io.BytesIO(data)), "sha256").hexdigest())
    print(hashlib.new("SHA256", data, usedforsecurity=False).hexdigest(), sha256(data=b"a").hexdigest())
    print(hmac.new(b"key", data, sha256).hexdigest(), hmac.digest(b"key", data, "sha256"))
    print(sha256(array.array("i", range(9000))).hexdigest(), sha256().name, sha256().digest_size, sha256().block_size)
    print(type(sha256(b"a")) is type(sha256(data)))
    try:
        pickle.dumps(sha256())
    except TypeError as error:
        print(str(error).startswith("cannot pickle"))
    for wrong in ("text", "", 5, None, memoryview(data)[::2]):
        for attempt in (sha256, sha256().update):
            try:
                attempt(wrong)
            except (TypeError, BufferError) as error:
                print(type(error).__name__, error)
"""


def test_sha256_is_native_pythons(python_cell: Cell) -> None:
    native = subprocess.run(["python3.14", "-c", dedent(PROGRAM)], capture_output=True, text=True, check=True)
    assert script(python_cell, PROGRAM).stdout == native.stdout


@pytest.mark.parametrize("arguments", ["[0] * 7, bytes(64)", "[0] * 8, bytes(63)"])
def test_the_host_takes_only_a_whole_state_and_whole_blocks(python_cell: Cell, arguments: str) -> None:
    source = f"import sys; sys.modules['_skillcell.slate'].sha256({arguments})"
    assert "SHA-256" in script(python_cell, source, code=125).stderr
