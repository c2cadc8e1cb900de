"""SQLite in a cell shares a database with other programs, and knows the local time."""

import sqlite3
from contextlib import closing

import pytest
from conftest import Cell
from python_skill import script


def test_a_database_is_kept_between_runs(python_cell: Cell) -> None:
    source = """
        import sqlite3
        with sqlite3.connect("runs.db") as database:
            database.executescript("pragma journal_mode=wal; create table if not exists runs(n)")
            database.execute("insert into runs select count(*) from runs")
    """
    for _ in range(2):
        assert script(python_cell, source, "--write", ".").complaints == ""
    with closing(sqlite3.connect(python_cell.project / "runs.db")) as database:
        assert database.execute("select n from runs").fetchall() == [(0,), (1,)]


def test_a_database_in_wal_mode_is_not_taken_for_a_broken_one(python_cell: Cell) -> None:
    with closing(sqlite3.connect(python_cell.project / "wal.db")) as database:
        database.executescript("pragma journal_mode=wal; create table runs(n)")
    source = """
        import os, sqlite3
        try: sqlite3.connect("wal.db").execute("select * from runs")
        except sqlite3.DatabaseError: os.remove("wal.db")
    """
    assert "wal.db is in WAL mode" in script(python_cell, source, "--write", ".", code=125).stderr
    assert (python_cell.project / "wal.db").exists()


def test_another_programs_lock_holds(python_cell: Cell) -> None:
    source = "import sqlite3; sqlite3.connect('a.db', timeout=0.1, autocommit=True).execute('insert into t values (2)')"
    with closing(sqlite3.connect(python_cell.project / "a.db")) as database:
        database.executescript("create table t(n); begin exclusive; insert into t values (1)")
        assert "database is locked" in script(python_cell, source, "--write", ".", code=1).stderr
        database.commit()
        script(python_cell, source, "--write", ".")
        assert database.execute("select n from t").fetchall() == [(1,), (2,)]


def test_an_unfinished_cursor_leaves_no_lock(python_cell: Cell) -> None:
    source = """
        import sqlite3
        database = sqlite3.connect("a.db", timeout=0)
        database.executescript("create table if not exists t(n); insert into t values (1), (2), (3)")
        rows = database.execute("select n from t")
        print(rows.fetchone())
    """
    assert [script(python_cell, source, "--write", ".").stdout for _ in range(2)] == ["(1,)\n"] * 2
    assert [path.name for path in python_cell.project.glob("a.db*")] == ["a.db"]


def test_a_transaction_left_open_is_rolled_back(python_cell: Cell) -> None:
    source = """
        import sqlite3
        database = sqlite3.connect("a.db")
        database.execute("create table t(n)"), database.execute("insert into t values (1)")
    """
    script(python_cell, source, "--write", ".")
    assert [path.name for path in python_cell.project.glob("a.db*")] == ["a.db"]


def test_a_database_is_read_under_a_grant_to_read(python_cell: Cell) -> None:
    with closing(sqlite3.connect(python_cell.project / "a.db")) as database:
        database.executescript("create table t(n); insert into t values (1)")
    source = "import sqlite3; print(sqlite3.connect('a.db').execute('select n from t').fetchall())"
    assert script(python_cell, source, "--read", ".").stdout == "[(1,)]\n"


@pytest.mark.parametrize("maker", ["connect", "Connection"])
def test_local_time_and_randomness(python_cell: Cell, maker: str) -> None:
    python_cell.env["TZ"] = "Asia/Tokyo"
    source = f"""
        import sqlite3
        database = sqlite3.{maker}(":memory:")
        database.execute("create table t(at default (datetime('2024-07-01 20:00', 'localtime')))")
        database.execute("insert into t default values")
        print(*database.execute("select at, time(at, 'utc'), random() from t").fetchone(), sep="|")
    """
    first, second = (script(python_cell, source).stdout.split("|") for _ in range(2))
    assert first[:2] == ["2024-07-02 05:00:00", "20:00:00"] and first[2] != second[2]


def test_a_sort_larger_than_the_cache(python_cell: Cell) -> None:
    source = """
        import sqlite3
        numbers = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 9000)"
        rows = sqlite3.connect("a.db").execute(f"{numbers} select i, zeroblob(1000) from n order by -i")
        print(rows.fetchone()[0])
    """
    ran = script(python_cell, source, "--write", ".")
    assert (ran.stdout, ran.complaints) == ("9000\n", "")
