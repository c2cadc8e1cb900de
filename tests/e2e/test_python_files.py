"""Open modes, permission bits, descriptors, locks and error numbers are those of python3."""

import fcntl
import hashlib
import os
import stat
import subprocess
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import BINARY, Cell
from python_skill import demo, script


@pytest.fixture(autouse=True)
def usual_umask() -> Iterator[None]:
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def printed(cell: Cell, source: str) -> list[str]:
    ran = script(cell, source, "--write", ".")
    assert ran.complaints == ""
    return ran.stdout.splitlines()


def test_a_file_that_appends_reads_and_truncates_where_it_is_told(python_cell: Cell) -> None:
    seen = python_cell.write("seen", "old\n")
    source = """
        with open("seen", "a+") as file:
            print(file.tell(), file.seek(0), repr(file.read()))
            file.seek(0), file.truncate(), file.write("new"), file.seek(0), file.write("er")
    """
    assert (printed(python_cell, source), seen.read_text()) == (["4 0 'old\\n'"], "newer")


def test_reads_and_writes_share_one_position(python_cell: Cell) -> None:
    file = python_cell.write("a", "abcde")
    source = """
        with open("a", "r+b", buffering=0) as file:
            print(file.read(1), file.write(b"1"), file.read(1), file.write(b"2"))
    """
    assert (printed(python_cell, source), file.read_text()) == (["b'a' 1 b'c' 1"], "a1c2e")


def test_nothing_is_left_to_read_after_a_seek_to_the_end(python_cell: Cell) -> None:
    python_cell.write("a", "x" * 500_000)
    source = "file = open('a', 'rb'); print(file.read(1), file.seek(0, 2), len(file.read()))"
    assert printed(python_cell, source) == ["b'x' 500000 0"]


def test_a_safe_rewrite_keeps_the_mode(python_cell: Cell) -> None:
    modes = {"private": 0o600, "run.sh": 0o755}
    for name, bits in modes.items():
        python_cell.write(name, "old").chmod(bits)
    source = """
        import os, shutil, tempfile
        for name in "private", "run.sh":
            descriptor, temporary = tempfile.mkstemp(dir=".")
            print(oct(os.fstat(descriptor).st_mode), os.access(name, os.X_OK))
            shutil.copymode(name, temporary), os.replace(temporary, name)
    """
    assert printed(python_cell, source) == ["0o100600 False", "0o100600 True"]
    assert {name: mode(python_cell.project / name) for name in modes} == modes


def test_what_is_made_has_the_mode_asked_for_less_the_umask(python_cell: Cell) -> None:
    os.umask(0o027)
    source = """
        import os
        open("plain", "w"), os.open("key", os.O_CREAT | os.O_EXCL, 0o600), os.mkdir("own", 0o700)
        print(oct(os.umask(0)))
        open("open", "w"), os.makedirs("x.lock/inner")
    """
    assert printed(python_cell, source) == ["0o27"]
    wanted = {"plain": 0o640, "key": 0o600, "own": 0o700, "open": 0o666, "x.lock": 0o777}
    assert {name: mode(python_cell.project / name) for name in wanted} == wanted


def test_every_stat_and_archive_has_the_mode(python_cell: Cell) -> None:
    python_cell.write("in/run.sh", "").chmod(0o750)
    source = """
        import os, pathlib, shutil
        [entry] = os.scandir("in")
        found = os.stat(entry), os.lstat(entry), entry.stat(), pathlib.Path(entry).stat()
        print({(oct(one.st_mode), one[0] == one.st_mode, one.st_nlink) for one in found})
        shutil.make_archive("a", "zip", "in"), shutil.make_archive("a", "tar", "in"), shutil.copytree("in", "out")
    """
    assert printed(python_cell, source) == ["{('0o100750', True, 1)}"]
    with zipfile.ZipFile(python_cell.project / "a.zip") as zipped, tarfile.open(python_cell.project / "a.tar") as tar:
        assert zipped.getinfo("run.sh").external_attr >> 16 == 0o100750
        assert tar.getmember("./run.sh").mode == 0o750
    assert mode(python_cell.project / "out/run.sh") == 0o750


def test_chmod_needs_a_grant_to_write(python_cell: Cell) -> None:
    file = python_cell.write("a", "")
    assert "PermissionError" in script(python_cell, "import os; os.chmod('a', 0o777)", "--read", ".", code=1).stderr
    assert mode(file) == 0o644


def test_errors_have_the_numbers_of_linux(python_cell: Cell) -> None:
    source = """
        import errno, os
        os.makedirs("full/inner")
        for act in lambda: open("absent"), lambda: os.stat(""), lambda: os.rmdir("full"), lambda: os.close(99):
            try: act()
            except OSError as error: print(type(error).__name__, error)
        print(errno.EACCES, repr(OSError(2, "mine")), repr(OSError(44, "mine")), os.strerror(28))
    """
    assert printed(python_cell, source) == [
        "FileNotFoundError [Errno 2] No such file or directory: 'absent'",
        "FileNotFoundError [Errno 2] No such file or directory: ''",
        "OSError [Errno 39] Directory not empty: 'full'",
        "OSError [Errno 9] Bad file descriptor",
        "13 FileNotFoundError(2, 'mine') OSError(44, 'mine') No space left on device",
    ]


def test_a_name_that_is_not_utf8_ends_the_run(python_cell: Cell) -> None:
    ran = script(python_cell, "import os; print(os.path.exists(b'\\xff'))", "--write", ".", code=125)
    assert ran.stdout == "" and "UTF-8" in ran.stderr


def test_the_working_directory_is_resolved_and_follows_its_folder(python_cell: Cell) -> None:
    source = """
        import os
        root = os.getcwd()
        os.makedirs("a/b"), os.chdir("a/b/../b/."), print(os.getcwd().removeprefix(root))
        os.rename(f"{root}/a", f"{root}/c"), print(os.getcwd().removeprefix(root))
        os.rmdir(f"{root}/c/b")
        try: os.getcwd()
        except FileNotFoundError: print("gone")
    """
    assert printed(python_cell, source) == ["/a/b", "/c/b", "gone"]


def test_a_copied_descriptor_shares_its_position_and_outlives_the_first(python_cell: Cell) -> None:
    source = """
        import os
        with open("log", "w") as file:
            file.write("one ")
            saved = os.dup(1)
            os.dup2(file.fileno(), 1)
        print("two", flush=True)
        os.dup2(saved, 1), os.close(saved)
        print(file.closed, repr(open("log").read()))
    """
    assert printed(python_cell, source) == ["True 'one two\\n'"]


def test_closing_or_replacing_descriptor_3_leaves_files_working(python_cell: Cell) -> None:
    source = """
        import os
        os.closerange(3, 20)
        with open("log", "w") as file:
            os.dup2(file.fileno(), 3)
        os.write(3, b"text"), os.close(3)
        for act in (os.close, os.dup, os.fstat):
            try: act(3)
            except OSError as error: print(error.strerror)
        print(open("log").read())
    """
    assert printed(python_cell, source) == ["Bad file descriptor"] * 3 + ["text"]


def test_what_is_piped_or_hashed_does_not_stay_in_memory(python_cell: Cell) -> None:
    demo(python_cell, {"skillcell.yaml": "limits: { memory: 160MiB }"})
    source = """
        import hashlib, os
        block, digest, (reader, writer) = bytes(1 << 15), hashlib.sha256(), os.pipe()
        for _ in range(8192):
            os.write(writer, block)
            digest.update(os.read(reader, len(block)))
        print(digest.hexdigest())
    """
    assert printed(python_cell, source) == [hashlib.sha256(bytes(256 << 20)).hexdigest()]


def test_devices(python_cell: Cell) -> None:
    source = """
        import os
        null = os.open(os.devnull, os.O_RDWR)
        print(os.write(null, b"abc"), os.pread(null, 3, 0), os.path.exists(os.devnull))
        print(len(open("/dev/urandom", "rb").read(5)), flush=True)
        with open("/dev/stdout", "a") as out: out.write("out\\n")
    """
    assert printed(python_cell, source) == ["3 b'' True", "5", "out"]


def test_a_closed_pipe_is_a_broken_pipe(python_cell: Cell) -> None:
    source = "import os\ntry:\n while True: print('x' * 999)\nexcept BrokenPipeError as error: os._exit(error.errno)"
    command = [BINARY, "exec", demo(python_cell, {}), "--code", source]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=python_cell.env, cwd=python_cell.project) as child:
        assert child.stdout and child.stdout.read(1)
        child.stdout.close()
        assert child.wait(120) == 32


@pytest.mark.parametrize("kind", ["flock", "lockf"])
def test_a_lock_of_another_program_holds(python_cell: Cell, kind: str) -> None:
    source = f"""
        import fcntl
        try: print(fcntl.{kind}(open("lock", "w"), fcntl.LOCK_EX | fcntl.LOCK_NB))
        except BlockingIOError: print("busy")
    """
    with python_cell.write("lock", "").open("w") as held:
        getattr(fcntl, kind)(held, fcntl.LOCK_EX)
        assert printed(python_cell, source) == ["busy"]
    assert printed(python_cell, source) == ["None"]


def test_a_script_does_not_wait_for_its_own_lockf(python_cell: Cell) -> None:
    source = """
        import fcntl
        files = open("lock", "w"), open("lock", "w")
        print([fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB) for file in files])
    """
    assert printed(python_cell, source) == ["[None, None]"]


def test_the_mode_of_what_could_not_be_made_does_not_pass_to_the_next_file(python_cell: Cell) -> None:
    source = """
        import os
        os.umask(0)
        for make in (lambda path: os.mkdir(path, 0o777), lambda path: os.open(path, os.O_CREAT, 0o777)):
            for number, path in enumerate(("missing/../a", "x" * 5000, "a\\0")):
                try: make(path)
                except (OSError, ValueError): open(f"file{number}", "w").close()
                print(oct(os.stat(f"file{number}").st_mode & 0o777))
                os.remove(f"file{number}")
    """
    assert script(python_cell, source, "--write", ".").stdout == "0o666\n" * 6
