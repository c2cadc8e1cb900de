"""A command line and all that it starts share one grant, scratch folder, journal and budget."""

import pytest
from changes_support import kinds, tree
from conftest import Cell
from mcp_clients import text, wire
from python_skill import demo, script
from shell_skill import line

NEVER = ["cat link", "curl -s file://$PWD/../secret.txt"]
READERS = [
    "cat ../secret.txt",
    "read -r l < ../secret.txt && echo $l",
    "echo $(< ../secret.txt)",
    "bash -c 'grep . ../secret.txt'",
    "awk 'BEGIN { getline l < \"../secret.txt\"; print l }'",
    "sed 'r ../secret.txt' <<< a",
    "jq -R . ../secret.txt",
    "rg . ../secret.txt",
    "find ../secret.txt -exec cat {} +",
    "python3 -c 'import os; os.system(\"cat ../secret.txt\")'",
]


@pytest.mark.parametrize("reader", READERS + NEVER)
def test_no_program_reads_outside_the_grant(python_cell: Cell, reader: str) -> None:
    secret = python_cell.write("secret.txt", "hunter2\n")
    (python_cell.write("data/a", "").parent / "link").symlink_to(secret)
    assert "hunter2" not in line(python_cell, f"cd data; {reader}", "--read", "data", code=None).stdout
    if reader not in NEVER:
        assert "hunter2" in line(python_cell, f"cd data; {reader}", "--read", ".").stdout


def test_a_refusal_in_a_child_has_its_hint(python_cell: Cell) -> None:
    ran = line(python_cell, "echo a | tee out.txt", "--read", ".", "--json", code=1).json
    assert f"--write {python_cell.project}" in ran["denials"][0]["hint"]
    assert not (python_cell.project / "out.txt").exists()


def test_a_command_line_passes_the_gate(python_cell: Cell) -> None:
    python_cell.write(python_cell.home / "policy.yaml", 'deny: {tools: ["*__exec"]}')
    ran = line(python_cell, "echo a | cat", code=125)
    assert ran.stdout == "" and "may not call `demo__exec`" in ran.stderr


def test_the_hosts_variables_stay_outside(python_cell: Cell) -> None:
    python_cell.env |= {"GIVEN": "yes", "KEPT": "no"}
    assert line(python_cell, "bash -c 'printenv GIVEN KEPT; :'", "--env", "GIVEN").stdout == "yes\n"


def test_children_share_the_scratch_folder_and_calls_do_not(python_cell: Cell) -> None:
    shared = "f=$(mktemp); echo a > $f; python3 -c \"print(open('$f').read(), end='')\"; echo b > /tmp/b; cat /tmp/b"
    with wire(python_cell, "--skills", demo(python_cell, {})) as server:
        assert server.call("exec", skill="demo", command=shared)["structuredContent"]["stdout"] == "a\nb\n"
        assert server.call("exec", skill="demo", command="ls -A $TMPDIR")["structuredContent"]["stdout"] == ""


def test_what_children_change_is_listed_and_undone_as_one(python_cell: Cell) -> None:
    data = python_cell.write("data/notes.txt", "one\n").parent
    python_cell.write("data/old.txt", "stale\n")
    before = tree(data)
    edit = "cd data; sed -i s/one/1/ notes.txt; rm old.txt; python3 -c 'print(1)' | tee new.txt"
    result = line(python_cell, edit, "--write", "data", "--json").json
    changed = {"data/new.txt": "created", "data/notes.txt": "changed", "data/old.txt": "removed"}
    assert kinds(python_cell, result["changes"]) == changed
    python_cell.run("undo", result["id"])
    assert tree(data) == before


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("while :; do :; done", ["--timeout", "300ms"]),
        ("yes | cat > /dev/null; echo after", ["--timeout", "300ms"]),
        ("sleep 60 & wait", ["--timeout", "300ms"]),
        ("yes | sort; echo after", ["--memory", "64MiB"]),
        ("x=a; while :; do x=$x$x; done", ["--memory", "64MiB"]),
        ('l=\'bash -c "$l" | bash -c "$l"\'; export l; eval "$l"', ["--timeout", "20s"]),
        ("while :; do sleep 60 & done", ["--timeout", "20s"]),
    ],
)
def test_a_limit_ends_the_whole_call(python_cell: Cell, command: str, flags: list[str]) -> None:
    result = line(python_cell, command, *flags, "--json", code=125).json
    assert result["error"]["kind"] == "limit" and "after" not in result["stdout"]


def test_a_server_goes_on_after_a_fork_bomb(python_cell: Cell) -> None:
    with wire(python_cell, "--skills", demo(python_cell, {}), "--timeout", "3s") as server:
        assert server.call("exec", skill="demo", command="f() { f | f & wait; }; f")["isError"]
        assert "alive" in text(server.call("exec", skill="demo", command="echo alive | cat"))


def test_a_rule_holds_for_one_call_of_the_skills_script_and_for_no_other_line(python_cell: Cell) -> None:
    skill = demo(python_cell, {"scripts/show.sh": 'cat "$1"'})
    secret = python_cell.write(python_cell.user / "notes/a.txt", "hunter2\n")
    python_cell.run("install", "--yes", skill)
    python_cell.run("allow", "demo", "--read", secret.parent)
    own = f"bash /skill/scripts/show.sh {secret}"
    others = [
        f"cat {secret}",
        f"{own}; :",
        f"BASH_ENV={secret} {own}",
        f"bash -c 'cat {secret}' /skill/scripts/show.sh",
    ]
    with wire(python_cell) as server:
        assert "hunter2" in text(server.call("exec", skill="demo", command=own))
        for other in others:
            refused = text(server.call("exec", skill="demo", command=other))
            assert "hunter2" not in refused and "--commands" in refused
        python_cell.run("allow", "demo", "--commands")
        assert "hunter2" in text(server.call("exec", skill="demo", command=others[0]))


def test_a_script_gets_the_path_that_was_checked(python_cell: Cell) -> None:
    demo(python_cell, {"a.sh": "#!/bin/sh\necho $0", "a.py": "import sys; print(sys.argv[0])"})
    for call, name in (
        ("bash /x/../skill/a.sh", "a.sh"),
        ("/x/../skill/a.sh", "a.sh"),
        ("python3 /skill/./a.py", "a.py"),
    ):
        assert line(python_cell, call).stdout == f"/skill/{name}\n"


def test_the_folder_of_a_child_leads_nowhere_that_a_path_would_not(python_cell: Cell) -> None:
    for folder in ("granted", "outside"):
        python_cell.write(f"{folder}/tool", f"#!/bin/{folder}-word\n").chmod(0o755)
    source = """
        import sys
        from wit_world.imports import processes as host
        for folder in sys.argv[1:]:
            try: host.start(host.Command("./tool", None, [], [], folder, []))
            except Exception as error: print(len(host.find_programs("tool", ".", folder)))
        print(host.find_programs("a" * 1_000_000, ":" * 1_000_000, "/"))
    """
    top = python_cell.project
    folders = [f"{top}/outside/../granted", f"{top}/granted/../outside", f"/scratch{'/..' * 12}{top}/outside"]
    ran = script(python_cell, source, "--read", "granted", "--", *folders)
    assert ran.stdout == "1\n0\n0\n[]\n"
    assert "granted-word" in ran.stderr and "outside-word" not in ran.stderr


def test_a_killed_program_has_ended_only_when_its_children_have(python_cell: Cell) -> None:
    source = """
        import os, subprocess, time
        for _ in range(15):
            child = subprocess.Popen(["bash", "-c", "bash -c 'while :; do echo x >> /scratch/f; done'; :"])
            while not os.path.exists("/scratch/f"): time.sleep(0.001)
            child.kill(); child.wait()
            os.remove("/scratch/f")
            time.sleep(0.02)
            assert not os.path.exists("/scratch/f")
    """
    assert script(python_cell, source).stderr == ""
