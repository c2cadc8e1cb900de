"""A script sees what it would under python3."""

import gzip
import select
import subprocess
import zipfile

import pytest
from conftest import BINARY, Cell
from python_skill import demo, script


def test_a_report_reads_and_writes_by_relative_paths(python_cell: Cell) -> None:
    python_cell.write("data.csv", "item,cost\ntea,2\ncafé,3\n")
    (python_cell.project / "out").mkdir()
    source = """
        import argparse, csv, pathlib
        parser = argparse.ArgumentParser()
        parser.add_argument("data")
        parser.add_argument("--out", type=pathlib.Path)
        args = parser.parse_args()
        costs = {row["item"]: int(row["cost"]) for row in csv.DictReader(open(args.data))}
        args.out.write_text(f"{' and '.join(costs)}: {sum(costs.values())}")
        print(args.out.resolve())
    """
    ran = script(python_cell, source, "--read", ".", "--write", "./out", "--", "data.csv", "--out", "out/report.md")
    report = python_cell.project / "out/report.md"
    assert (ran.stdout, ran.complaints, report.read_text()) == (f"{report}\n", "", "tea and café: 5")
    assert script(python_cell, source, "--", "--help").stdout.startswith("usage: main.py [-h] [--out OUT] data\n")
    assert "required: data" in script(python_cell, source, code=2).stderr


def test_main_argv_file_and_stdin(python_cell: Cell) -> None:
    source = "import sys; print(__name__, __file__, sys.argv, repr(sys.stdin.read()))"
    ran = script(python_cell, source, "--", "a b", "", "--json", "é", stdin="in\n")
    main = "/skill/scripts/main.py"
    assert ran.stdout == f"__main__ {main} {[main, 'a b', '', '--json', 'é']} 'in\\n'\n"


def test_bytes_pass_through_a_pipe_untouched(python_cell: Cell) -> None:
    skill, data = demo(python_cell, {}), bytes(range(256)) * 1000
    source = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"
    command = [str(BINARY), "exec", str(skill), "--code", source]
    done = subprocess.run(command, input=data, capture_output=True, env=python_cell.env, cwd=python_cell.project)
    assert (done.returncode, done.stdout) == (0, data)


def test_output_is_streamed(python_cell: Cell) -> None:
    skill = demo(python_cell, {})
    command = [str(BINARY), "exec", str(skill), "--code", "print('name?', flush=True); print('hi', input())"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=python_cell.env, cwd=python_cell.project) as child:
        assert child.stdout and select.select([child.stdout], [], [], 120)[0]
        assert child.stdout.readline() == b"name?\n"
        assert child.communicate(b"Ada\n")[0] == b"hi Ada\n"


@pytest.mark.parametrize(
    ("ending", "code", "stderr"),
    [
        ("sys.exit()", 0, ""),
        ("sys.exit(42)", 42, ""),
        ("sys.exit(259)", 3, ""),
        ("sys.exit(-1)", 255, ""),
        ("sys.exit('bye')", 1, "bye\n"),
        ("os._exit(7)", 7, ""),
    ],
)
def test_exit_codes(python_cell: Cell, ending: str, code: int, stderr: str) -> None:
    ran = script(python_cell, f"import os, sys; print('out', flush=True); {ending}", "--json", code=code).json
    assert (ran["exit_code"], ran["stdout"], ran["stderr"], ran["error"]) == (code, "out\n", stderr, None)


def test_a_traceback_shows_only_the_scripts_frames(python_cell: Cell) -> None:
    ran = script(python_cell, "def inner():\n    open('/skill/absent')\ninner()\n", code=1)
    assert [line for line in ran.stderr.splitlines() if line.startswith("  File")] == [
        '  File "/skill/scripts/main.py", line 3, in <module>',
        '  File "/skill/scripts/main.py", line 2, in inner',
    ]
    assert ran.stderr.endswith("No such file or directory: '/skill/absent'\n")


def test_a_syntax_error_names_its_line(python_cell: Cell) -> None:
    assert script(python_cell, "def f(:\n", code=1).stderr == (
        '  File "/skill/scripts/main.py", line 1\n    def f(:\n          ^\nSyntaxError: invalid syntax\n'
    )


def test_an_edited_script_is_compiled_again(python_cell: Cell) -> None:
    assert [script(python_cell, f"print({number})").stdout for number in (1, 2, 1)] == ["1\n", "2\n", "1\n"]


def test_imports_of_siblings_and_from_the_root(python_cell: Cell) -> None:
    own = {"scripts/near.py": "near", "lib/core.py": "core", "scripts/calendar.py": "own", "scripts/yaml.py": "too"}
    demo(python_cell, {path: f"NAME = {name!r}" for path, name in own.items()})
    source = """
        import calendar, near, yaml
        from lib import core
        from scripts.near import NAME
        print(near.NAME, core.NAME, NAME, calendar.NAME, yaml.NAME)
    """
    assert script(python_cell, source).stdout == "near core near own too\n"


@pytest.mark.parametrize("shebang", ["/usr/bin/env python3", "/usr/bin/python3.12 -u", "/usr/bin/env -S uv run"])
def test_a_file_without_extension_goes_by_its_shebang(python_cell: Cell, shebang: str) -> None:
    skill = demo(python_cell, {"bin/tool": f"#!{shebang}\nprint(__file__)"})
    assert python_cell.run("exec", skill, "bin/tool").stdout == "/skill/bin/tool\n"


def test_module_and_code(python_cell: Cell) -> None:
    main = "import sys\nfrom .sums import double\nprint(__name__, double(sys.argv[1]))"
    skill = demo(python_cell, {"scripts/sums.py": "def double(x): return x * 2", "scripts/main.py": main})
    assert python_cell.run("exec", skill, "--module", "scripts.main", "--", "ab").stdout == "__main__ abab\n"
    code = "import sys, sums; from scripts.sums import double; print(sys.argv, double(2), sums.double(3))"
    assert python_cell.run("exec", skill, "--code", code, "--", "x").stdout == "['-c', 'x'] 4 6\n"
    assert python_cell.run("exec", skill, "--module", "absent", code=1).stderr == "python3: No module named absent\n"


def test_an_argument_that_is_only_in_the_bundle_gets_a_hint(python_cell: Cell) -> None:
    demo(python_cell, {"assets/words.txt": "from the bundle"})
    source, argument = "import sys; print(open(sys.argv[1]).read())", ("--", "assets/words.txt")
    failed = script(python_cell, source, "--read", ".", *argument, code=1)
    assert "pass /skill/assets/words.txt" in failed.stderr
    ran = script(python_cell, source, "--cwd", "/skill", *argument)
    assert (ran.stdout, ran.stderr) == ("from the bundle\n", "")


def test_scratch_is_private_to_one_run(python_cell: Cell) -> None:
    source = """
        import os, shutil, tempfile
        print(tempfile.gettempdir(), os.environ["TMPDIR"], os.listdir("/scratch"))
        shutil.copytree("/skill", tempfile.mkdtemp() + "/copy")
        with tempfile.TemporaryDirectory() as folder:
            print(os.path.getsize(shutil.copy2(__file__, folder)) == os.path.getsize(__file__))
    """
    assert [script(python_cell, source).stdout for _ in range(2)] == ["/scratch /scratch []\nTrue\n"] * 2


def test_a_locale_that_is_lacking_is_refused(python_cell: Cell) -> None:
    source = "import locale; locale.setlocale(locale.LC_ALL, ''); locale.setlocale(locale.LC_ALL, 'de_DE.UTF-8')"
    assert "only the locale C, not de_DE.UTF-8" in script(python_cell, source, code=125).stderr


def test_each_run_has_a_process_number_of_its_own(python_cell: Cell) -> None:
    assert len({script(python_cell, "import os; print(os.getpid())").stdout for _ in range(2)}) == 2


def test_the_user_has_a_name(python_cell: Cell) -> None:
    python_cell.env["USER"] = "ada"
    source = "import getpass, os; print(getpass.getuser(), os.getlogin())"
    assert script(python_cell, source).stdout == "sandbox sandbox\n"
    assert script(python_cell, source, "--env", "USER").stdout == "ada ada\n"


def test_time_zones(python_cell: Cell) -> None:
    source = """
        from datetime import datetime
        from zoneinfo import ZoneInfo
        from dateutil import tz
        for zone in (ZoneInfo("Europe/Paris"), tz.gettz("Asia/Tokyo")):
            print(datetime(2024, 7, 1, tzinfo=zone).isoformat())
    """
    ran = script(python_cell, source)
    assert (ran.stdout, ran.stderr) == ("2024-07-01T00:00:00+02:00\n2024-07-01T00:00:00+09:00\n", "")


def test_randomness_is_fresh_on_every_run(python_cell: Cell) -> None:
    source = """
        import random, secrets, sqlite3, tempfile, uuid
        print(random.random(), secrets.token_hex(), uuid.uuid4(), tempfile.mktemp())
        print(*sqlite3.connect(":memory:").execute("select random()").fetchone())
    """
    assert len({word for _ in range(2) for word in script(python_cell, source).stdout.split()}) == 10


def test_files_left_open_are_finished(python_cell: Cell) -> None:
    source = """
        import atexit, gzip, zipfile
        atexit.register(print, "at exit")
        text, packed, archive = open("a.txt", "w"), gzip.open("a.gz", "wt"), zipfile.ZipFile("a.zip", "w")
        text.write("text"), packed.write("gzip"), archive.writestr("a", "zip")
    """
    assert script(python_cell, source, "--write", ".").stdout == "at exit\n"
    assert (python_cell.project / "a.txt").read_text() == "text"
    assert gzip.decompress((python_cell.project / "a.gz").read_bytes()) == b"gzip"
    assert zipfile.Path(python_cell.project / "a.zip", "a").read_text() == "zip"


def test_built_in_packages(python_cell: Cell) -> None:
    source = """
        import bs4, defusedxml.ElementTree, jinja2, markdown, openpyxl, pypdf, yaml
        from dateutil import parser
        print(yaml.safe_load("a: [1]"), defusedxml.ElementTree.fromstring("<a>b</a>").text)
        print(jinja2.Template("{{ a|e }}").render(a="<"), markdown.markdown("*a*", extensions=["tables"]))
        print(bs4.BeautifulSoup("<p class=a>c</p>", "html.parser").select_one("p.a").text, parser.parse("1 July 2024"))
        book, pdf = openpyxl.Workbook(), pypdf.PdfWriter()
        book.active["A1"] = 7
        book.save("a.xlsx"), pdf.add_blank_page(9, 9), pdf.write("a.pdf")
        print(openpyxl.load_workbook("a.xlsx").active["A1"].value, len(pypdf.PdfReader("a.pdf").pages))
    """
    ran = script(python_cell, source, "--write", ".")
    assert (ran.stdout, ran.complaints) == ("{'a': [1]} b\n&lt; <p><em>a</em></p>\nc 2024-07-01 00:00:00\n7 1\n", "")
