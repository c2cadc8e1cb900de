"""Real programs on the broker's files: git, databases, locks, and the private home."""

import fcntl
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from changes_support import kinds, tree
from conftest import BINARY, Cell
from mcp_clients import text, wire
from native_support import executable, git, native, only_programs, report
from python_skill import demo

WRITE = ("--write", ".")
REPOSITORY = (*WRITE, "--write", ".git")

EVERYDAY = r"""
set -e
mkdir -p a/b && echo one > a/b/f && echo two >> a/b/f && cp -p a/b/f g && mv a c && cat c/b/f
chmod 640 g && touch -d @1000000000.5 g && stat -c '%a %s %y' g && truncate -s 2 g && cat g
(umask 077; touch private; mkdir own) && stat -c %a private own
exec 3<>open && rm open && echo nameless >&3 && cat /dev/fd/3
echo new > h && mv -n h g; cat g; mv h g; cat g
seq 3000 | sed 's/^/c\/n/' | xargs touch && ls c | wc -l && rm -r c && ls
seq 400000 > large && sort -rn -S 1M large | head -1
dd if=/dev/zero of=large bs=1 seek=5 count=1 conv=notrunc status=none
cksum large; printf '#!/bin/sh\necho runs' > tool && chmod +x tool && ./tool
tar czf /tmp/all.tgz tool g && mkdir out && tar xzf /tmp/all.tgz -C out && stat -c '%n %a %s' out/*
rmdir out 2>&1 || mkdir out 2>&1 || true
"""


def repository(cell: Cell) -> None:
    cell.write(
        cell.user / ".gitconfig",
        '[user]\nname = "Ada \\"A\\" Byron"\nemail = ada@example.com\n[http]\nextraHeader = token',
    )
    cell.write(cell.user / ".config/git/ignore", "*.junk\nskills\n")
    cell.write("notes.txt", "one\n")
    for words in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "first"]):
        git(cell, *words)


def test_everyday_programs_do_what_they_do_on_a_disk(cell: Cell) -> None:
    real, confined = cell.project / "real", cell.project / "confined"
    real.mkdir()
    confined.mkdir()
    script = EVERYDAY.replace("/tmp/all.tgz", f"/tmp/all-{cell.project.parent.name}.tgz")
    ours = native(cell, script, "--write", confined, "--cwd", confined)
    outside = script.replace("/tmp/all-", f"{cell.project}/all-")
    theirs = subprocess.run(
        ["bash", "-c", outside], cwd=real, env={**cell.env, "LC_ALL": "C.UTF-8"}, capture_output=True
    )
    assert (ours.stdout, ours.complaints.count("denied")) == (theirs.stdout.decode(), 0)
    assert "nameless" in ours.stdout


def test_changes_are_listed_and_undone(cell: Cell) -> None:
    for name in ("kept", "edited", "gone", "moved"):
        cell.write(f"work/{name}", f"{name}\n")
    before = tree(cell.project / "work")
    command = "cd work; sed -i s/ed/ED/ edited; rm gone; mv moved there; perl -e 'open F, \">new\"'; cat kept"
    changes = report(cell, command, "--write", "work")["changes"]
    created = {"work/new": "created", "work/there": "created"}
    assert kinds(cell, changes) == {
        **created,
        "work/edited": "changed",
        "work/gone": "removed",
        "work/moved": "removed",
    }
    cell.run("undo")
    assert tree(cell.project / "work") == before


def test_git_reads_the_history_and_commits_as_the_user(cell: Cell) -> None:
    repository(cell)
    cell.write("a.junk", "")
    read = report(cell, "git status --short; git log --format=%s; git config --list", "--read", ".", "--read", ".git")
    assert read["stdout"].startswith("first\n") and "token" not in read["stdout"] and read["denials"] == []

    work = "git checkout -qb fix && echo two >> notes.txt && git add -A && git commit -qm second && git tag v1"
    work += " && echo x >> notes.txt && git stash -q && git stash pop -q && git checkout -q . && git checkout -q main"
    assert report(cell, f"{work} && git merge -q --no-ff -m joined fix", *REPOSITORY)["denials"] == []
    assert git(cell, "log", "-1", "--format=%s by %an", "v1") == 'second by Ada "A" Byron\n'
    assert git(cell, "ls-files") == "notes.txt\n" and git(cell, "fsck", "--no-dangling") == ""
    # A plain `status` would write the index, and a file that has changed since is not undone.
    assert git(cell, "--no-optional-locks", "status", "--short") == ""

    cell.run("undo")
    assert git(cell, "log", "--all", "--format=%s") == "first\n"


def test_git_finds_its_index_current(cell: Cell) -> None:
    """If a cell showed other inodes or times, git would read every file at each call."""
    repository(cell)
    assert native(cell, "git diff-files", "--read", ".", "--read", ".git").stdout == ""


def test_git_is_given_no_orders_and_no_name_without_a_repository(cell: Cell) -> None:
    repository(cell)
    denials = report(cell, "git config core.pager evil; echo x > .git/hooks/pre-commit", *REPOSITORY, code=1)["denials"]
    assert len(denials) == 2 and "evil" not in git(cell, "config", "--list")

    sealed = report(cell, "git config user.name; git status", "--read", ".", code=128)
    assert sealed["stdout"] == ""
    assert [denial["hint"] for denial in sealed["denials"]] == [f"allow it with `--read {cell.project}/.git`"]


def test_private_folders_take_links_sockets_and_environments(cell: Cell) -> None:
    command = """set -e; cd /tmp; echo text > f; ln -s f soft; ln f hard; mv soft moved; cat moved hard; readlink moved
        mkfifo pipe; echo piped > pipe & cat pipe
        echo more >> hard; [ f -ef hard ] && rm f && wc -c < hard
        python3 -m venv --without-pip env
        env/bin/python -c 'import multiprocessing as m; print(m.Pool(2).map(abs, [-1]))'
        python3 -c 'import multiprocessing as m; print(m.Manager().list([2])[0])'"""
    assert native(cell, command).stdout == "text\ntext\nf\npiped\n10\n[1]\n2\n"


def test_cells_that_lock_lose_no_update(cell: Cell) -> None:
    counter = cell.write("counter", "0   ")
    code = """import fcntl, os
file = os.open("counter", os.O_RDWR)
for _ in range(150):
    fcntl.lockf(file, fcntl.LOCK_EX)
    os.pwrite(file, b"%-4d" % (int(os.pread(file, 4, 0)) + 1), 0)
    fcntl.lockf(file, fcntl.LOCK_UN)"""
    cell.write("add.py", code)
    demo(cell, {})
    twice = ("exec", "skills/demo", "--native", *WRITE, "--command", "python3 add.py & python3 add.py; wait")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: cell.run(*twice), range(2)))
    assert counter.read_text() == "600 "


def test_a_wait_for_a_lock_that_is_held_outside_can_be_given_up(cell: Cell) -> None:
    with cell.write("lock", "").open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert native(cell, "flock -n lock true || flock -w 0.1 lock true || echo busy", *WRITE).stdout == "busy\n"
        assert report(cell, "flock lock true", *WRITE, "--timeout", "300ms", code=125)["error"]["code"] == "time"
    native(cell, "flock -n lock true", *WRITE)


def test_sqlite_works_with_a_log_ahead_and_keeps_off_one_that_is_open_outside(cell: Cell) -> None:
    code = """import sqlite3
one, other = (sqlite3.connect("db", timeout=0.2, isolation_level=None) for _ in range(2))
print(*one.execute("pragma journal_mode=wal").fetchone())
one.execute("create table if not exists t(x)")
one.execute("insert into t values (1)")
print(*other.execute("select count(*) from t").fetchone())"""
    cell.write("add.py", code)
    assert native(cell, "python3 add.py", *WRITE).stdout == "wal\n1\n"
    with closing(sqlite3.connect(cell.project / "db")) as outside:
        assert outside.execute("select count(*) from t").fetchone() == (1,)
        assert "OperationalError" in native(cell, "python3 add.py", *WRITE, code=1).stderr
        assert outside.execute("pragma integrity_check").fetchone() == ("ok",)
    assert native(cell, "python3 add.py", *WRITE).stdout == "wal\n2\n"


def test_hidden_entries_of_the_home_are_private_and_kept(cell: Cell) -> None:
    for path in (".ssh/id", ".config/tool/own", ".config/other", "visible"):
        cell.write(cell.user / path, "the user's\n")
    before = tree(cell.user)
    assert native(cell, "echo ~; echo kept > ~/.cache/mark; echo mine > ~/.bashrc").stdout == f"{cell.user}\n"
    seen = report(cell, "cat ~/.cache/mark ~/.ssh/id ~/.config/other ~/visible", code=1)
    assert seen["stdout"] == "kept\n" and len(seen["denials"]) == 1
    assert f"`--read {cell.user}/.config/other`" in seen["hints"][-1]

    command = "cat ~/.config/tool/own; echo x > ~/.config/new; ls ~/.config; echo x > ~/.config/tool/own"
    assert native(cell, command, "--read", cell.user / ".config/tool", code=1).stdout == "the user's\nnew\ntool\n"
    assert tree(cell.user) == before


def test_a_private_home_is_one_skills_in_one_project_until_it_is_revoked(cell: Cell) -> None:
    skill, look = demo(cell, {}), ("--command", "cat ~/.mark")
    cell.run("allow", skill, "--native")
    cell.run("exec", skill, "--command", "echo kept > ~/.mark")
    assert cell.run("exec", skill, *look).stdout == "kept\n"

    elsewhere = cell.user / "elsewhere"
    elsewhere.mkdir()
    cell.run("exec", skill, *look, cwd=elsewhere, code=1)
    cell.run("exec", cell.skill("skills/other"), "--native", *look, code=1)
    cell.run("revoke", skill)
    assert list((cell.home / "cache/homes/demo").rglob("*")) == []


def test_a_models_code_shares_no_home_with_a_script_that_may_do_more(cell: Cell) -> None:
    skill = demo(cell, {"scripts/a.sh": "cat ~/.mark; echo canary > ~/.own"})
    with wire(cell, "--skills", skill, "--native") as server:
        server.call("exec", skill="demo", command="echo planted > ~/.mark")
        cell.run("allow", skill, "--env", "HOME")
        assert "planted" not in text(server.call("exec", skill="demo", file="scripts/a.sh"))
        seen = text(server.call("exec", skill="demo", command="cat ~/.mark ~/.own"))
    assert "planted" in seen and "canary" not in seen


def test_a_private_home_is_bounded(cell: Cell) -> None:
    cell.write(cell.home / "policy.yaml", "defaults: {limits: {written: 2GiB}}")
    assert "has been emptied" in report(cell, "truncate -s 1025M ~/.cache/large")["hints"][0]
    native(cell, "test ! -e ~/.cache/large")


def test_path_leads_to_programs_and_not_to_the_credentials_beside_them(cell: Cell) -> None:
    user, tool = cell.user, '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"\n'
    for top in (".nvm/v1", ".local/share/pipx/venvs/linked"):
        executable(user / top / f"bin/{top.rpartition('/')[2]}", tool)
        cell.write(user / top / "lib/data", f"{top}\n")
        cell.write(user / top / ("include/node/a.h" if "nvm" in top else "pyvenv.cfg"), "")
    executable(user / ".cargo/bin/plain", "#!/bin/sh\necho plain\n")
    (user / ".local/bin").mkdir()
    (user / ".local/bin/linked").symlink_to(user / ".local/share/pipx/venvs/linked/bin/linked")
    secrets = [".cargo/credentials.toml", ".cargo/config.toml", ".local/share/keyrings/k", ".nvm/v1/etc/npmrc", "notes"]
    for path in secrets:
        cell.write(user / path, "canary")
    folders = [user / ".nvm/v1/bin", user / ".cargo/bin", user / ".local/bin", user, only_programs(cell, "bwrap")]
    cell.env["PATH"] = ":".join(map(str, folders))

    assert native(cell, "v1; plain; linked").stdout == ".nvm/v1\nplain\n.local/share/pipx/venvs/linked\n"
    assert native(cell, f"cd ~; cat {' '.join(secrets)}; echo x > .cargo/bin/plain", code=1).stdout == ""
    assert "plain" in (user / ".cargo/bin/plain").read_text()


def test_rules_hold_inside_the_machines_folders(cell: Cell) -> None:
    top = cell.home.parent / "conda"
    executable(top / "bin/tool", "")
    for path in ("conda-meta/history", "lib/open", "lib/deep/denied/file"):
        cell.write(top / path, f"{path}\n")
    cell.write(cell.home / "policy.yaml", f"deny: {{paths: [{top}/lib/deep/denied]}}")
    cell.env["PATH"] += f":{top}/bin"
    seen = report(cell, f"cd {top}/lib; cat open deep/denied/file", code=1)
    assert seen["stdout"] == "lib/open\n" and len(seen["denials"]) == 1
    native(cell, f"echo new > {top}/lib/deep/made", "--write", top / "lib/deep")
    assert (top / "lib/deep/made").read_text() == "new\n"


@pytest.mark.parametrize("folder", ["project/node_modules/.bin", "granted"])
def test_the_host_runs_no_bubblewrap_that_a_project_or_a_cell_could_have_planted(cell: Cell, folder: str) -> None:
    planted, ran = cell.home.parent / folder, cell.project / "ran"
    executable(planted / "bwrap", f"#!/bin/sh\n: > {ran}\n")
    cell.env["PATH"] = f"{planted}:{cell.env['PATH']}"
    assert native(cell, "echo confined", "--write" if folder == "granted" else "--read", planted).stdout == "confined\n"
    assert not ran.exists()


def test_a_project_inside_the_systems_folders_is_not_the_systems(cell: Cell) -> None:
    prepare = "mount -t tmpfs none /usr/include && cd /usr/include && echo open > a.h && mkdir app && cd app"
    command = [BINARY, "exec", demo(cell, {}), "--native", "--command", "cat ../a.h file"]
    in_own_mounts = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        f'{prepare} && echo canary > file && exec "$@"',
    ]
    done = subprocess.run([*in_own_mounts, "sh", *command], env=cell.env, capture_output=True, text=True, timeout=60)
    assert done.stdout == "open\n" and "may not read /usr/include/app/file" in done.stderr


def test_a_projects_link_on_path_opens_nothing(cell: Cell) -> None:
    private = cell.write(cell.user / "papers/file", "canary")
    (cell.project / "bin").symlink_to(private.parent)
    cell.env["PATH"] = f"{cell.project}/bin:{cell.env['PATH']}"
    assert native(cell, f"cat {private}", code=1).stdout == ""


def test_an_environment_on_path_is_written_only_under_a_grant(cell: Cell) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", cell.project / "env"], check=True)
    cell.write("env/conf/private", "canary")
    cell.env["PATH"] = f"{cell.project}/env/bin:{cell.env['PATH']}"
    command = "python3 -c 'import sys; print(sys.prefix)'; touch env/lib/new"
    assert native(cell, f"cat env/conf/private; {command}", code=1).stdout == f"{cell.project}/env\n"
    assert native(cell, command, *WRITE).stdout == f"{cell.project}/env\n"
    assert (cell.project / "env/lib/new").exists()


def test_a_refused_write_names_the_folder_that_may_be_written(cell: Cell) -> None:
    cell.write("reports/.env", "")
    folder = f"it may write in {cell.project}/reports: name a path there, or make that its cwd"
    assert folder in report(cell, "touch lock; true", "--write", "reports")["hints"]
    assert folder not in report(cell, "touch reports/.env; true", "--write", "reports")["hints"]
