"""Local time in a cell is the user's."""

import pytest
from conftest import Cell
from python_skill import script


def printed(cell: Cell, zone: str, source: str) -> list[str]:
    cell.env["TZ"] = zone
    ran = script(cell, source)
    assert ran.stderr == ""
    return ran.stdout.splitlines()


@pytest.mark.parametrize(
    ("zone", "wall", "offset", "name"),
    [
        ("UTC", "2027-01-15 21:53:20", "+0000", "UTC"),
        ("Asia/Tokyo", "2027-01-16 06:53:20", "+0900", "JST"),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "2027-01-15 22:53:20", "+0100", "CET"),
    ],
)
def test_every_module_has_the_users_zone(python_cell: Cell, zone: str, wall: str, offset: str, name: str) -> None:
    source = """
        import email.utils, logging, time
        from datetime import date, datetime
        moment = 1_800_050_000
        print(datetime.fromtimestamp(moment), date.fromtimestamp(moment))
        print(time.strftime("%F %T %z %Z", time.localtime(moment)), time.tzname[0])
        print(logging.Formatter().formatTime(logging.makeLogRecord({"created": moment}))[:19])
        print(email.utils.formatdate(moment, localtime=True)[-5:])
        print(time.mktime(time.localtime(moment)) == datetime.fromtimestamp(moment).timestamp() == moment)
    """
    wanted = [f"{wall} {wall[:10]}", f"{wall} {offset} {name} {name}", wall, offset, "True"]
    assert printed(python_cell, zone, source) == wanted


def test_now_and_today(python_cell: Cell) -> None:
    source = """
        from datetime import UTC, date, datetime
        utc = datetime.now(UTC).replace(tzinfo=None)
        print([(now - utc).seconds // 3600 for now in (datetime.now(), datetime.today())])
        print(datetime.now().date() <= date.today() <= datetime.now().date())
    """
    assert printed(python_cell, "Pacific/Kiritimati", source) == ["[14, 14]", "True"]


def test_the_hour_that_is_skipped_and_the_one_that_comes_twice(python_cell: Cell) -> None:
    source = """
        from datetime import datetime
        print(datetime(2024, 3, 10, 2, 30).astimezone())
        for fold in 0, 1:
            moment = datetime(2024, 11, 3, 1, 30, fold=fold)
            print(moment.astimezone(), datetime.fromtimestamp(moment.timestamp()).fold)
    """
    wanted = ["2024-03-10 03:30:00-04:00", "2024-11-03 01:30:00-04:00 0", "2024-11-03 01:30:00-05:00 1"]
    assert printed(python_cell, "America/New_York", source) == wanted


def test_a_script_can_change_its_zone(python_cell: Cell) -> None:
    source = "import os, time; os.environ['TZ'] = 'Europe/Paris'; time.tzset(); print(time.tzname, time.timezone)"
    assert printed(python_cell, "Asia/Tokyo", source) == ["('CET', 'CEST') -3600"]


def test_strftime_has_the_directives_of_linux(python_cell: Cell) -> None:
    source = "from datetime import datetime; print(f'{datetime(2024, 7, 1, 15, 4):%^b %-d,%l:%M%P %Q}')"
    assert printed(python_cell, "UTC", source) == ["JUL 1, 3:04pm %Q"]


def test_sleep_is_no_processor_time(python_cell: Cell) -> None:
    source = "import time; start = time.process_time(); time.sleep(0.5); print(time.process_time() - start < 0.4)"
    assert printed(python_cell, "UTC", source) == ["True"]
