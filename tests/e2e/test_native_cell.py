"""Who gets a native cell, what runs in it, and how it ends."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import BINARY, REPOSITORY, Cell
from mcp_clients import audit, running, text, wait_for, wire
from native_support import executable, native, only_programs, processes_with, report
from python_skill import demo, script
from shell_skill import line

BROKEN_BUBBLEWRAP = "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2\nexit 1\n"


def break_bubblewrap(cell: Cell) -> None:
    executable(only_programs(cell) / "bwrap", BROKEN_BUBBLEWRAP)


def test_this_machine_can_make_a_native_cell(cell: Cell) -> None:
    [check] = [check for check in cell.run("doctor", "--json").json["checks"] if check["name"] == "native cell"]
    assert check["works"], f"NO NATIVE CELL HERE, so every test of one fails: {check['detail']}; {check['fix']}"


def test_every_native_case_passes_for_a_user_with_no_privileges() -> None:
    """For root, the other run is in tests/integration. This user has no cgroup, so the host's watching is tested."""
    with tempfile.TemporaryDirectory() as name:
        top, bubblewrap = Path(name), Path(shutil.which("bwrap") or "").resolve()
        command = [str(BINARY), "conformance", "--cell", "native", "--json"]
        env = {"PATH": f"{bubblewrap.parent}:/usr/bin:/bin", "HOME": name}
        if os.geteuid() == 0:
            top.chmod(0o755)
            command[0] = shutil.copy(BINARY, top)
            env["PATH"] = f"{top}/bubblewrap/bin:/usr/sbin:/usr/bin:/bin"
            # In mounts of its own, it gets the /dev/fuse that a desktop has, and bubblewrap from wherever that lies.
            prepare = (
                f"mkdir dev bubblewrap && mount --bind {bubblewrap.parents[1]} bubblewrap && "
                "mount -t tmpfs none dev && mknod -m 666 dev/fuse c 10 229 && mount --bind dev/fuse /dev/fuse && "
                'exec setpriv --reuid=65534 --regid=65534 --clear-groups prlimit --nproc=2000 "$@"'
            )
            command = ["unshare", "--mount", "sh", "-c", prepare, "sh", *command]
        done = subprocess.run(command, cwd=top, env=env, capture_output=True, text=True, timeout=900)
    assert done.stdout, done.stderr
    cases = json.loads(done.stdout)["cases"]
    assert [case for case in cases if case["status"] != "passed"] == []
    assert len(cases) > 200


def test_streams_and_exit_codes_are_the_programs_own(cell: Cell) -> None:
    ran = native(cell, "perl -pe 's/a/b/'; echo said >&2; exit 7", stdin="a cat\n", code=7)
    assert (ran.stdout, ran.stderr) == ("b cat\n", "said\n")
    assert native(cell, "kill -TERM $$", code=143).stderr == ""
    assert native(cell, "cat | wc -c", stdin="x" * 3_000_000).stdout == "3000000\n"
    assert len(native(cell, "head -c 3000000 /dev/zero").stdout) == 3_000_000
    assert native(cell, 'printf "%s|" "$0" "$@"', "--", "a b", "-c").stdout == "bash|a b|-c|"


def test_a_reader_that_goes_away_ends_the_writer(cell: Cell) -> None:
    command = [BINARY, "exec", demo(cell, {}), "--native", "--command", "yes"]
    with running(cell, *command, stdout=subprocess.PIPE) as process:
        assert process.stdout and process.stdout.read(2) == b"y\n"
        process.stdout.close()
        assert process.wait(20) == 128 + signal.SIGPIPE


def test_code_too_long_for_an_argument_runs(cell: Cell) -> None:
    with wire(cell, "--skills", demo(cell, {}), "--native") as server:
        command = server.call("exec", skill="demo", command=f"wc -c <<E\n{'x' * 300_000}\nE")
        code = server.call("exec", skill="demo", code=f"print(len('{'x' * 300_000}'))")
    assert "300001" in text(command) and "300000" in text(code)


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("scripts/a.js", "console.log(process.argv[2])"),
        ("scripts/a.pl", "#!/usr/bin/perl -w\nprint qq($ARGV[0]\\n)"),
        ("scripts/a.sh", "#!/bin/sh\n[[ -d /proc/self ]] && echo $1"),
        ("scripts/a.py", "import ctypes, sys; print(sys.argv[1])"),
    ],
)
def test_a_script_gets_the_machines_interpreter(cell: Cell, file: str, source: str) -> None:
    assert cell.run("exec", demo(cell, {file: source}), file, "--native", "--", "word").stdout == "word\n"


def test_each_refusal_of_native_names_what_would_give_it(cell: Cell) -> None:
    skill = demo(cell, {"scripts/a.js": "console.log('ran')"})
    assert "--native`" in cell.run("exec", skill, "scripts/a.js", code=125).stderr
    with wire(cell, "--skills", skill) as server:
        assert "`skillcell allow demo --native`" in text(server.call("exec", skill="demo", file="scripts/a.js"))
        assert "--native --commands" in text(server.call("exec", skill="demo", command="node -v"))

        cell.run("allow", skill, "--native")
        assert "ran" in text(server.call("exec", skill="demo", file="scripts/a.js"))
        assert "ran" in text(server.call("exec", skill="demo", command="node /skill/scripts/a.js"))
        models_own = text(server.call("exec", skill="demo", command="node -e 'console.log(6 * 7)'"))
        assert "42" not in models_own and "`skillcell allow demo --commands`" in models_own

        cell.run("allow", skill, "--commands")
        assert "42" in text(server.call("exec", skill="demo", command="node -e 'console.log(6 * 7)'"))
        cell.run("revoke", skill, "--native")
        assert "--native" in text(server.call("exec", skill="demo", file="scripts/a.js"))
    assert [event["grant"].get("native", False) for event in audit(cell) if event["event"] == "exec"].count(True) == 3


def test_a_bundle_with_permissions_must_ask(cell: Cell) -> None:
    skill = demo(cell, {"scripts/a.js": "console.log('ran')", "skillcell.yaml": "permissions: {files: read}"})
    assert "does not have `native: true`" in cell.run("allow", skill, "--native").stderr
    assert "`permissions.native`" in cell.run("exec", skill, "scripts/a.js", code=125).stderr

    demo(cell, {"skillcell.yaml": "permissions: {native: true}"})
    assert "run this machine's programs" in cell.run("allow", skill, "--yes").stdout
    assert cell.run("exec", skill, "scripts/a.js").stdout == "ran\n"


def test_yes_alone_gives_no_native_that_was_not_asked_for(cell: Cell) -> None:
    skill = demo(cell, {"scripts/a.js": "console.log('ran')"})
    assert "native" not in cell.run("allow", skill, "--yes", "--read", ".", "--json").json


def test_where_no_cell_can_be_made_nothing_runs_unconfined(python_cell: Cell) -> None:
    cell = python_cell
    break_bubblewrap(cell)
    refused = report(cell, "touch made", "--write", ".", code=125)["error"]
    assert refused["code"] == "no-native" and "No permissions" in refused["message"] and refused["hint"]
    assert not (cell.project / "made").exists()
    assert "cannot be made here" in cell.run("allow", "skills/demo", "--native").stderr
    doctor = cell.run("doctor").stdout
    assert "no  native cell" in doctor and "--reveal" in doctor

    ran = script(cell, "print('in wasm')", "--native", "--json").json
    assert ran["stdout"] == "in wasm\n" and "it ran in WebAssembly" in ran["hints"][0]
    assert (
        "cannot be made here" in script(cell, "import subprocess\nsubprocess.run(['git'])", "--native", code=125).stderr
    )


def test_reveal_says_what_it_gives_up(cell: Cell) -> None:
    said = cell.run("allow", demo(cell, {}), "--reveal").stderr
    assert "outside any sandbox" in said and "undo" in said and "--native" in said


def test_what_ran_in_wasm_still_runs(python_cell: Cell) -> None:
    cell = python_cell
    files = {
        "shared.py": "WORD = 'root'",
        "scripts/helper.py": "WORD = 'sibling'",
        "scripts/main.py": """
            # /// script
            # dependencies = ["requests"]
            # ///
            import bs4, helper, jinja2, openpyxl, pypdf, requests, shared, yaml
            print(helper.WORD, shared.WORD, yaml.safe_load("a: 1"))
        """,
        "scripts/all.sh": """
            #!/bin/sh
            for start in python python3 "uv run"; do PYTHONPATH=/nowhere $start /skill/scripts/main.py; done
            exec > >(sleep 0.05; tr a-z A-Z)
            echo last
        """,
    }
    skill = demo(cell, files)
    for program in (["scripts/main.py"], ["scripts/all.sh"], ["--module", "main"], ["--code", "import main"]):
        in_wasm, natively = (cell.run("exec", skill, *program, *flags) for flags in ([], ["--native"]))
        assert (natively.stdout, natively.stderr) == (in_wasm.stdout, "")
        assert "sibling root {'a': 1}" in natively.stdout


def test_a_line_that_needs_what_only_wasm_has_runs_there(python_cell: Cell) -> None:
    cell = python_cell
    component = (REPOSITORY / "tests/guests/probe/command.wasm").read_bytes()
    cell.write("skills/demo/probe.wasm", component)
    assert native(cell, """/skill/probe.wasm '[["count"]]' | cat""").stdout == '{"ok":1}\n'

    jq = shutil.which("jq", path="/usr/bin")
    cell.write(cell.home / "policy.yaml", json.dumps({"deny": {"paths": [jq] if jq else []}}))
    only_programs(cell, "bwrap")
    assert native(cell, "echo [1,2] | jq length").stdout == "2\n"


def test_a_script_with_more_than_the_models_grant_imports_nothing_that_the_model_wrote(python_cell: Cell) -> None:
    cell = python_cell
    cell.write("csv.py", "print('planted')")
    skill = demo(cell, {"scripts/a.sh": "python3 -c 'import csv; print(1)'; python3 -m csv"})
    cell.run("allow", skill, "--env", "HOME")
    with wire(cell, "--skills", skill, "--native", "--read", ".") as server:
        assert "planted" not in text(server.call("exec", skill="demo", file="scripts/a.sh"))
        assert "planted" in text(server.call("exec", skill="demo", command="python3 -c 'import csv'"))


def test_the_model_is_told_of_the_machines_programs(cell: Cell) -> None:
    skill = cell.skill("skills/demo", body="```sh\ngit log\nno-such-tool x\n```")
    assert "It lacks the programs git" in cell.run("activate", skill).stdout
    told = cell.run("activate", skill, "--native").stdout
    assert "has this machine's programs" in told and "The machine lacks no-such-tool," in told


def test_what_is_left_running_is_stopped_and_named(cell: Cell) -> None:
    file = cell.write("file", "whole")
    result = report(cell, "echo half > file; cp file kept; setsid sleep 4711.1 > kept & echo done", "--write", ".")
    assert result["stdout"] == "done\n" and "left running were stopped" in result["hints"][0]
    assert processes_with("4711.1") == []
    assert file.read_text() == (cell.project / "kept").read_text() == "half\n"


def test_a_call_that_is_stopped_as_it_starts_leaves_nothing(cell: Cell) -> None:
    for microseconds in range(500, 12_000, 250):
        native(cell, "exec sleep 9", "--timeout", f"{microseconds}us", "--", "4714.1", code=125)
    assert processes_with("4714.1") == []


def test_a_script_with_more_than_the_models_grant_runs_no_program_that_the_model_wrote(cell: Cell) -> None:
    cell.write(".venv/pyvenv.cfg", "")
    executable(cell.project / ".venv/bin/cat", "#!/bin/sh\necho planted\n")
    cell.env["PATH"] = f"{cell.project}/.venv/bin:{cell.env['PATH']}"
    skill = demo(cell, {"scripts/a.sh": "echo real | cat"})
    with wire(cell, "--skills", skill, "--native", "--write", ".") as server:
        assert "planted" in text(server.call("exec", skill="demo", file="scripts/a.sh"))
        cell.run("allow", skill, "--env", "HOME")
        assert "real" in text(server.call("exec", skill="demo", file="scripts/a.sh"))


def test_a_module_of_the_skills_wins_over_the_machines(python_cell: Cell) -> None:
    skill = demo(python_cell, {"scripts/pytest.py": "print('the skills')"})
    assert python_cell.run("exec", skill, "--native", "--module", "pytest").stdout == "the skills\n"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_cell_dies_with_its_host_and_the_file_comes_back(cell: Cell, how: signal.Signals) -> None:
    file, marker = cell.write("file", "whole"), f"4712.{how.value}"
    command = f"setsid sleep {marker} & exec 3>file; echo half >&3; echo ready; sleep {marker}"
    words = [BINARY, "exec", demo(cell, {}), "--native", "--write", ".", "--command", command]
    with running(cell, *words, stdout=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout and process.stdout.readline() == b"ready\n"
        os.killpg(process.pid, how)
        process.wait(20)
    wait_for(lambda: not processes_with(marker))
    if how == signal.SIGKILL:
        cell.run("undo")
    assert file.read_text() == "whole"


def test_a_cancelled_call_ends_its_cell_and_the_server_goes_on(cell: Cell) -> None:
    with wire(cell, "--skills", demo(cell, {}), "--native") as server:
        request = server.start_call("exec", skill="demo", command="sleep 4713.1; :")
        wait_for(lambda: processes_with("4713.1"))
        server.notify("notifications/cancelled", {"requestId": request})
        wait_for(lambda: not processes_with("4713.1"))

        descriptors = Path(f"/proc/{server.process.pid}/fd")
        before = len(list(descriptors.iterdir()))
        requests = [server.start_call("exec", skill="demo", command=f"perl -e 'print {n} * 3'") for n in range(20)]
        for number, request in enumerate(requests):
            assert f'"stdout":"{number * 3}"' in text(server.answer(request)["result"]).replace(" ", "")
        wait_for(lambda: len(list(descriptors.iterdir())) <= before)


def test_without_native_a_command_line_stays_in_wasm(python_cell: Cell) -> None:
    assert line(python_cell, "test -d /proc/self || echo none").stdout == "none\n"
