"""Random programs, each a list of steps that print their value or their error."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from string import Formatter

PRELUDE = """
import calendar, email.utils, errno, fcntl, filecmp, glob, io, logging, os, queue, shutil, sqlite3, stat, sys
import tarfile, tempfile, threading, time, zipfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

ROOT = os.getcwd()

def step(source):
    try:
        try:
            code = compile(source, "step", "eval")
        except SyntaxError:
            code = compile(source, "step", "exec")
        outcome = ascii(eval(code, globals()))
    except OSError as error:
        # The errors of `copytree` come in the order of a folder's listing.
        outcome = f"{type(error).__name__} {error.errno} {'' if isinstance(error, shutil.Error) else ascii(str(error))}"
    except Exception as error:
        outcome = type(error).__name__
    print(ascii(source), "->", outcome, flush=True)

def facts(found):
    size = found.st_size if stat.S_ISREG(found.st_mode) else None
    return stat.filemode(found.st_mode), oct(found[0]), found.st_nlink, size, found.st_uid == os.getuid()

def move(source, target):
    # With a fault at each end, either may be the one that is reported.
    os.stat(source)
    os.replace(source, target)

def rewrite(path):
    descriptor, temporary = tempfile.mkstemp(dir=".")
    os.write(descriptor, b"rewritten")
    os.close(descriptor)
    try:
        shutil.copymode(path, temporary)
        os.replace(temporary, path)
    except OSError as error:
        os.unlink(temporary)
        return error.errno

def through_tar(path):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        archive.add(path, "unpacked")
    with tarfile.open(fileobj=io.BytesIO(data.getvalue())) as archive:
        archive.extractall(ROOT)
        return [(member.name, oct(member.mode), member.size) for member in archive]

def run_all(*threads):
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

def in_threads(*functions):
    run_all(*(threading.Thread(target=function) for function in functions))

def produce(jobs, count):
    for job in [*range(count), None]:
        jobs.put(job)

def consume(jobs):
    while (job := jobs.get()) is not None:
        seen.append(job)

def print_to(path):
    descriptor, saved = os.open(path, os.O_WRONLY | os.O_CREAT), os.dup(1)
    os.dup2(descriptor, 1), os.close(descriptor)
    print("moved", flush=True)
    os.dup2(saved, 1), os.close(saved)
"""

ZONES = (
    *("UTC", "Asia/Tokyo", "America/New_York", "Europe/London", "Australia/Lord_Howe", "Asia/Kathmandu"),
    *("America/Sao_Paulo", "CET-1CEST,M3.5.0,M10.5.0/3", "<-03>3"),
)
# Moments at which some of those zones changed their clocks, and two at which none did.
CHANGES = (1710054000, 1730613600, 1711846800, 1729990800, 1712415600, 1728142200, 1541300400, 951782400, 1800050000)

# There are no symbolic links, since a cell is refused the following of any.
NAMES = ("a", "b", "new", "d", "d/x", "d/e", "d/e/y", "run.sh", "private")
ODD_NAMES = (
    *("", "a/", "d/", "d//x", "./a", "d/.", "d/../a", "absent/../a", "a/../b", "a/x", "new/", "folder-link/../x"),
    *("with space", "é", "e\u0301", "日本語", "-", "a\nb", "a\\b", "*", "...", "n" * 255, "n" * 256, "a\0b"),
)
FLAGS = ("O_CREAT", "O_EXCL", "O_TRUNC", "O_APPEND")


def choice(*options: object) -> Callable[[Random], str]:
    return lambda random: repr(random.choice(options))


def one_of(*sources: str) -> Callable[[Random], str]:
    return lambda random: random.choice(sources)


def flags(random: Random) -> str:
    access = random.choice(("O_RDONLY", "O_WRONLY", "O_RDWR", "O_RDWR"))
    # POSIX leaves undefined what truncating does to a file that is opened for reading.
    others = [flag for flag in random.sample(FLAGS, random.randrange(3)) if (access, flag) != ("O_RDONLY", "O_TRUNC")]
    return " | ".join(f"os.{flag}" for flag in (access, *others))


def moment(random: Random) -> str:
    return str(random.choice(CHANGES) + random.choice((0, -1, 0.5, 900 * random.randint(-60, 60))))


# What each `{hole}` in a step is filled with.
HOLES: dict[str, Callable[[Random], str]] = {
    "name": lambda random: repr(random.choice(NAMES if random.random() < 0.75 else ODD_NAMES)),
    "file": choice("a", "a", "b", "new", "d/x"),
    "folder": choice("d", "d/e", "new", "d/e/..", ".", "d/./e/"),
    "mode": one_of("0o600", "0o644", "0o755", "0o700", "0o750", "0o777", "0o711"),
    "folder_mode": one_of("0o700", "0o755", "0o777", "0o770"),
    "mask": one_of("0o022", "0o077", "0o002", "0o027", "0"),
    "text_mode": choice("r", "w", "a", "x", "r+", "w+", "a+", "a+"),
    "byte_mode": choice("rb", "wb", "ab", "xb", "r+b", "w+b", "a+b", "a+b"),
    "buffering": choice(-1, 0, 4),
    "text": one_of("'x'", "'line\\n'", "'é\\r\\n'", "''", "'long' * 3000"),
    "bytes": one_of("b'x'", "b'line\\n'", "b''", "b'long' * 3000"),
    "count": choice(0, 1, 2, 3, 7, 20),
    "offset": choice(0, 0, 1, 3, -1, -2, 30),
    "whence": choice(0, 0, 1, 2),
    "flags": flags,
    "f": one_of("f", "g"),
    "lock": one_of("fcntl.LOCK_SH | fcntl.LOCK_NB", "fcntl.LOCK_EX | fcntl.LOCK_NB", "fcntl.LOCK_UN"),
    "access": one_of("os.F_OK", "os.R_OK", "os.W_OK", "os.X_OK", "os.R_OK | os.X_OK"),
    "moment": moment,
    "wall": lambda random: (
        f"datetime.fromtimestamp({moment(random)}, UTC).replace(tzinfo=None, fold={random.randrange(2)})"
    ),
    "zone": choice(*ZONES),
    "format": choice("%F %T %Z %z", "%c|%x|%X", "%-d %e %k %l %P %^a %_m %-I %j", "%s", "%G-%V %U %% %Q %10B %3d"),
    "sql_function": one_of("date(", "time(", "datetime(", "julianday(", "unixepoch(", "strftime('%H:%M:%f', "),
    "modifier": choice("localtime", "localtime", "utc", "+1 day", "start of day", "-90 minutes", "weekday 0", "bad"),
    "journal": one_of("delete", "truncate", "persist", "memory"),
}

FILES = """
    f = open({file}, {text_mode})
    g = open({file}, {byte_mode}, {buffering})
    f.write({text})
    g.write({bytes})
    f.read({count})
    {f}.read()[-30:]
    {f}.readline()[:30]
    f.seek(0)
    g.seek({offset}, {whence})
    {f}.tell()
    {f}.truncate()
    {f}.truncate({count})
    {f}.flush()
    {f}.close()
    {f}.closed, {f}.mode, {f}.seekable(), {f}.isatty()
    facts(os.fstat({f}.fileno()))
    fcntl.flock({f}, {lock})
    Path({file}).read_bytes()[-30:]
    os.remove({file})
    os.replace({file}, {file})
"""
DESCRIPTORS = """
    opened = os.open({file}, {flags}, {mode}); os.close(f); f = opened
    copy = os.dup(f); os.close(g); g = copy
    os.dup2({f}, {f}) > 2
    os.write({f}, {bytes})
    os.read({f}, {count})
    os.lseek({f}, {offset}, {whence})
    os.lseek({f}, 0, 1)
    os.pread({f}, 3, {count})
    os.fchmod({f}, {mode})
    facts(os.fstat({f}))
    fcntl.flock({f}, {lock})
    with open(os.dup({f}), "rb") as file: print(file.read()[-30:])
    os.fsync({f})
    os.umask({mask})
"""
FOLDERS = """
    open({name}, {text_mode}).close()
    Path({name}).write_text({text})
    open({name}).read(20)
    Path({name}).touch({mode})
    os.mkdir({name}, {folder_mode})
    os.makedirs({name}, {folder_mode}, exist_ok=True)
    os.rmdir({name})
    os.remove({name})
    move({file}, {name})
    move({folder}, "b")
    os.truncate({name}, {count})
    os.chmod({name}, {folder_mode})
    os.chmod({file}, {mode})
    os.umask({mask})
    os.access({name}, {access})
    facts(os.stat({name}))
    facts(os.lstat({name}))
    os.path.exists({name}), os.path.isdir({name}), os.path.isfile({name}), os.path.islink({name})
    os.path.samefile({name}, {name})
    os.path.realpath({name})
    sorted(os.listdir({name}))
    sorted((entry.path, entry.is_dir(), facts(entry.stat(follow_symlinks=False))) for entry in os.scandir({folder}))
    sorted(glob.glob("**", recursive=True))
    os.utime({file}, ns=(5, 1_700_000_000_123_456_789)) or 0
    shutil.copy({file}, {name})
    shutil.copy2({name}, {file})
    shutil.copytree("d", "copy", dirs_exist_ok=True)
    shutil.move({file}, {name})
    shutil.rmtree(ROOT + "/d")
    rewrite({file})
    through_tar({file})
    oct(zipfile.ZipInfo.from_file({name}).external_attr >> 16)
    facts(os.stat(made := tempfile.mkdtemp(dir="."))), os.rmdir(made)
"""
WORKING_DIRECTORY = """
    os.chdir({folder})
    os.chdir(ROOT)
    os.chdir(ROOT + "/d/e")
    os.getcwd() == ROOT or os.chdir("..")
    os.getcwd()
    os.path.abspath({file})
    Path({file}).resolve()
    open({file}, "w").write({text})
    os.mkdir("new")
    os.rename(ROOT + "/d", ROOT + "/moved")
    os.rename(ROOT + "/moved", ROOT + "/d")
    shutil.rmtree(ROOT + "/d/e")
    os.makedirs(ROOT + "/d/e")
"""
STREAMS = """
    sys.stdin.readline()
    sys.stdin.read({count})
    input("prompt")
    sys.stdout.write({text}) and 0
    sys.stdout.buffer.write({bytes}) and 0
    os.write(1, b"direct")
    with open("/dev/stdout", {text_mode}.replace("x", "w").strip("+").replace("r", "a")) as file: file.write("device")
    with open(os.devnull, "w") as file: print(file.write({text}), file.name, file.fileno() > 2)
    open(os.devnull).read(), os.path.exists(os.devnull), stat.S_ISCHR(os.stat(os.devnull).st_mode)
    len(open("/dev/urandom", "rb").read({count}))
    with open("/dev/full", "w") as file: file.write({text})
    sys.stdin.isatty(), sys.stdout.seekable(), stat.S_ISFIFO(os.fstat(0).st_mode), sys.stdout.encoding
    os.lseek(1, 0, 1)
    print_to({file})
"""
FAILING_WRITES = """
    f = open({file}, {text_mode})
    g = open({file}, {byte_mode}, {buffering})
    f.write({text} * 3)
    g.write({bytes} * 3)
    {f}.flush()
    {f}.close()
    g.tell()
    Path({file}).write_text({text} * {count})
    os.truncate({file}, 10_000 * {count})
    os.path.getsize({file})
"""
DATABASES = """
    db.close(); db = sqlite3.connect("data.db", timeout=0)
    db.close(); db = sqlite3.Connection("data.db", timeout=0)
    db.execute("insert into t(n) values (?)", [{count}]).lastrowid
    db.executemany("insert into t(n, data) values (?, zeroblob(3000))", [[n] for n in range({count})]).rowcount
    db.execute("delete from t where n < {count}").rowcount
    db.execute("select count(*), sum(n), count(at) from t").fetchall()
    db.commit()
    db.rollback()
    db.execute("vacuum").fetchall()
    db.execute("pragma journal_mode={journal}").fetchall()
    db.execute("pragma integrity_check").fetchall()
    db.execute("create temp table u as select * from t").fetchall()
    db.execute("create index i on t(date(at))").fetchall()
    db.commit(), db.backup(copy := sqlite3.connect("copy.db")), copy.close()
    db.execute("select count(distinct random()), length(randomblob({count})) from (values (1), (2))").fetchall()
    db.execute("select {sql_function}?, 'unixepoch', ?, ?)", [{moment}, {modifier}, {modifier}]).fetchall()
    db.execute("select {sql_function}?, ?)", [str({wall}), {modifier}]).fetchall()
    db.execute("select {sql_function}?, ?)", [str({wall}) + "+02:00", {modifier}]).fetchall()
"""
TIME = """
    (found := time.localtime({moment})), found.tm_zone, found.tm_gmtoff
    time.mktime(time.localtime({moment}))
    time.mktime((2024, {count}, 15, 12, 0, 0, 0, 0, -1))
    time.strftime({format}, time.localtime({moment}))
    time.ctime({moment})
    time.tzname, time.timezone, time.altzone, time.daylight
    datetime.fromtimestamp({moment})
    date.fromtimestamp({moment})
    {wall}.timestamp()
    {wall}.astimezone()
    {wall}.astimezone(UTC)
    {wall}.replace(tzinfo=UTC).astimezone().strftime("%c %Z %z")
    {wall}.strftime("%-d %k %Z")
    round((datetime.now() - datetime.now(UTC).replace(tzinfo=None)).total_seconds() / 60)
    round((datetime.today() - datetime.now()).total_seconds() / 60), date.today() == datetime.now().date()
    email.utils.formatdate({moment}, localtime=True)
    logging.Formatter().formatTime(logging.makeLogRecord(dict(created={moment}, msecs=0)))
    os.utime("a", (0, {moment})) or zipfile.ZipInfo.from_file("a").date_time
    time.strptime(time.tzname[0], "%Z").tm_isdst
    os.environ["TZ"] = {zone}; time.tzset()
"""
THREADS = """
    run_all(*(threading.Thread(target=seen.append, args=[n]) for n in range({count}))), sorted(seen)
    list(ThreadPoolExecutor(3).map(abs, range({count})))
    jobs = queue.Queue({count}); in_threads(lambda: produce(jobs, 9), lambda: consume(jobs))
    jobs = queue.Queue(); in_threads(lambda: consume(jobs), lambda: produce(jobs, {count}))
    ready = threading.Event(); in_threads(lambda: seen.append(ready.wait(5)), ready.set)
    run_all(threading.Timer(0.01, seen.append, [{count}]))
    run_all(threading.Thread(target=lambda: Path({file}).write_text({text})))
    sorted(seen)
"""

TWO_FILES = ("f = open('a', 'a+')", "g = open('b', 'a+b')")
TABLE = "create table t(n, data, at default (datetime(1800050000, 'unixepoch', 'localtime')))"
# The first steps of each kind of program, and those that the rest are drawn from.
KINDS = {
    "files": (TWO_FILES, FILES),
    "descriptors": (("f = os.open('a', os.O_RDWR)", "g = os.dup(f)"), DESCRIPTORS),
    "folders": ((), FOLDERS),
    "working-directory": ((), WORKING_DIRECTORY),
    "streams": ((), STREAMS),
    "failing-writes": (TWO_FILES, FAILING_WRITES),
    "databases": (("db = sqlite3.connect('data.db')", f"db.execute({TABLE!r}) and 0"), DATABASES),
    "time": ((), TIME),
    "threads": (("seen = []",), THREADS),
}
ENDINGS = ("", "", "sys.exit(3)", "raise KeyError", "left = open(ROOT + '/left-open', 'a'); left.write('unflushed')")


@dataclass
class Program:
    source: str
    zone: str
    umask: int
    largest_file: int | None


def fill(template: str, random: Random) -> str:
    parts = Formatter().parse(template.strip())
    return "".join(text + (HOLES[hole](random) if hole else "") for text, hole, _, _ in parts)


def generate(kind: str, seed: int) -> Program:
    random = Random(f"{kind} {seed}")
    first, templates = KINDS[kind]
    count = 4 if kind == "threads" else 60
    drawn = [fill(template, random) for template in random.choices(templates.strip().splitlines(), k=count)]
    lines = [f"step({source!r})" for source in (*first, *drawn)]
    if first is TWO_FILES:
        # Python does not say in which order it finishes files that are left open.
        lines.append("step('f.close()')")
    return Program(
        source="\n".join((PRELUDE, *lines, random.choice(ENDINGS), "")),
        zone=random.choice(ZONES),
        umask=random.choice((0o022, 0o022, 0o077, 0o002)),
        largest_file=50_000 if kind == "failing-writes" else None,
    )
