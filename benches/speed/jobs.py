"""`jobs.py JOB FOLDER`: work that skills' scripts do, for some tenths of a second."""

import gzip
import hashlib
import importlib
import io
import json
import os
import sys


def records(count: int) -> list[dict[str, object]]:
    return [{"id": row, "name": f"name {row % 977}", "price": row * 1.25, "tags": ["a", "b"]} for row in range(count)]


def spreadsheet() -> int:
    openpyxl, file = importlib.import_module("openpyxl"), io.BytesIO()
    book = openpyxl.Workbook()
    for row in range(5000):
        book.active.append([row, f"name {row % 977}", row * 1.25, "open", row % 7])
    book.save(file)
    return sum(1 for _ in openpyxl.load_workbook(file).active.values)


def yaml_text() -> int:
    yaml = importlib.import_module("yaml")
    return len(yaml.safe_load(yaml.safe_dump(records(2000))))


def json_text() -> int:
    return len(json.loads(json.dumps(records(150_000))))


def hashing() -> int:
    digest, block = hashlib.sha256(), bytes(range(256)) * 4096
    for _ in range(200):
        digest.update(block)
    return digest.digest()[0]


def compressing() -> int:
    return len(gzip.decompress(gzip.compress(json.dumps(records(20_000)).encode() * 10, 6)))


def walking() -> int:
    total = 0
    for folder, _, names in os.walk(sys.argv[2]):
        for name in names:
            with open(os.path.join(folder, name)) as file:
                total += len(file.read().split())
    return total


JOBS = {
    "openpyxl": spreadsheet,
    "yaml": yaml_text,
    "json": json_text,
    "hashing": hashing,
    "compressing": compressing,
    "walking": walking,
}
print(JOBS[sys.argv[1]]())
