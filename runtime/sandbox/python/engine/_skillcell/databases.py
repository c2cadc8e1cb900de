"""Makes up for how SQLite is built for WASI: with no randomness, and no write-ahead log."""

import os
import sqlite3
from typing import Any

from _skillcell import refusals
from _skillcell.patch import assign

_stock_connect = sqlite3.connect

# Where a database's header gives the versions needed to write and read it, and those of WAL mode.
_VERSIONS = slice(18, 20)
_WAL = b"\2\2"


def _refuse_wal(connection: sqlite3.Connection) -> None:
    """SQLite itself would say that the file is no database, and a script might then replace it."""
    try:
        # A plain cursor, since a subclass of the connection may shape its rows.
        path = sqlite3.Cursor(connection).execute("pragma database_list").fetchone()[2]
        if not path:
            return
        with open(path, "rb") as file:
            header = file.read(_VERSIONS.stop)
    except OSError, sqlite3.Error:
        return
    if header.startswith(b"SQLite format 3") and header[_VERSIONS] == _WAL:
        connection.close()
        why = f"{path} is in WAL mode, which the sandbox's SQLite lacks: use journal_mode=delete"
        refusals.stop(why)


def _connect(*args: Any, **kwargs: Any) -> sqlite3.Connection:
    connection: sqlite3.Connection = _stock_connect(*args, **kwargs)
    _refuse_wal(connection)
    connection.create_function("random", 0, lambda: int.from_bytes(os.urandom(8), signed=True))
    connection.create_function("randomblob", 1, lambda size: os.urandom(max(int(size or 1), 1)))
    return connection


def install() -> None:
    for module in (sqlite3, sqlite3.dbapi2):
        assign(module, connect=_connect)
