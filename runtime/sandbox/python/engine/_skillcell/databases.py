"""Makes up for how SQLite is built for WASI: with no randomness, local time or write-ahead log."""

import contextlib
import os
import sqlite3
from typing import Any

from wit_world.imports import system

from _skillcell import database_time
from _skillcell.layout import SCRATCH
from _skillcell.patch import assign, replace_builtins
from _skillcell.stopping import stop

_stock_connect = sqlite3.connect

# Where a database's header gives the versions needed to write and read it, and those of WAL mode.
_VERSIONS = slice(18, 20)
_WAL = b"\2\2"
# The most that SQLite allows on a database that it makes.
_NEW_MODE = 0o644
_FACTORY_POSITION = 5


def _check_file(path: str) -> None:
    with open(path, "rb", buffering=0) as file:
        header = file.read(_VERSIONS.stop)
        mode = os.fstat(file.fileno()).st_mode & 0o777
    if header.startswith(b"SQLite format 3") and header[_VERSIONS] == _WAL:
        # SQLite itself would say that the file is no database, and a script might then replace it.
        stop(f"{path} is in WAL mode, which the sandbox's SQLite lacks")
    if not header and mode & ~_NEW_MODE and mode == 0o666 & ~system.umask(None):
        os.chmod(path, mode & _NEW_MODE)


def _random() -> int:
    return int.from_bytes(os.urandom(8), signed=True)


def _random_blob(size: Any) -> bytes:
    return os.urandom(max(int(size or 1), 1))


class Connection(sqlite3.Connection):
    __module__ = "sqlite3"
    __slots__ = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        try:
            # A plain cursor, since a subclass of the connection may shape its rows.
            cursor = sqlite3.Cursor(self)
            # SQLite read `TMPDIR` during the build, and would try the machine's own folders.
            cursor.execute(f"pragma temp_store_directory = '{SCRATCH}'")
            path = cursor.execute("pragma database_list").fetchall()[0][2]
            if path:
                _check_file(path)
        except OSError, sqlite3.Error:
            pass
        super().create_function("random", 0, _random)
        super().create_function("randomblob", 1, _random_blob)
        database_time.add_to(self)

    def __del__(self) -> None:
        # As a run ends its statements are not freed, so closing alone would leave the journal.
        with contextlib.suppress(sqlite3.Error):
            if self.in_transaction:
                sqlite3.Cursor(self).execute("rollback")
        super().__del__()  # type: ignore[misc]


def _connect(*args: Any, **kwargs: Any) -> Any:
    if len(args) <= _FACTORY_POSITION:
        kwargs.setdefault("factory", Connection)
    return _stock_connect(*args, **kwargs)


def install() -> None:
    for module in (sqlite3, sqlite3.dbapi2):
        assign(module, Connection=Connection)
        replace_builtins(module, connect=_connect)
