"""In real agents, all of a result reaches the model, once, in pages that the agent does not cut."""

import json
import re

import pytest
from agent_clients import CLIENTS, Client
from agent_model import Model, conversation, script_output
from conftest import Cell
from gateway_servers import gateway

POSITION = r'\{"handle": "[^"]+", "offset": \d+\}'
MORE = re.compile(rf"\n*This is .*? For more, call `read_more` with ({POSITION})\..*$")
MORE_OF_RESOURCE = re.compile(r"\n*This is up to byte (\d+) of \d+\. Read on with that `offset`\.$")

REPORT = """\
import sys
try:
    open(sys.argv[1])
except OSError:
    print("said on stdout")
    print("said on stderr", file=sys.stderr)
sys.exit(int(sys.argv[2]))
"""
PRINT = """\
import sys
sys.stdout.write(open("/skill/" + sys.argv[1], encoding="utf-8").read())
if sys.argv[2:]:
    sys.stderr.write("a warning\\n" * 5000)
    raise ValueError("the last words")
"""
OUTPUTS = {
    "prose.txt": "".join(f"Row {number} has a few plain words in it, as a log would.\n" for number in range(55_000)),
    "short-lines.txt": "".join(f"{number % 97}\n" for number in range(1_050_000)),
    "quotes.txt": "".join(f'"{number}\\"' for number in range(350_000)),
    "japanese.txt": "".join(f"{number}行目の出力です。" for number in range(100_000)),
}


def numbered_lines(count: int) -> list[str]:
    return [f"Step {number:04}: do the next thing, and then look at what it did." for number in range(count)]


def assert_two_pages_are_whole(model: Model, first: str, notes: str, expected: str) -> None:
    """`first` is the start of `expected`, and the first handle in `notes` leads to what follows."""
    position = json.loads(re.findall(POSITION, notes)[0])
    assert len(first.encode()) == position["offset"] > 1000

    second = model.call("read_more", **position)
    ends = f"{second[:300]} … {second[-500:]}"
    more = MORE.search(second)
    assert more, f"the page does not say how to read on: {ends}"
    end = json.loads(more[1])["offset"]
    assert end > position["offset"] + 1000
    # Agents differ in how many line ends they put between two blocks of text.
    is_whole = first + second[: more.start()] == expected.encode()[:end].decode().rstrip("\n")
    assert is_whole, f"the pages are not the output's start: {ends}"


def install_printer(cell: Cell, *outputs: str) -> None:
    folder = cell.skill("source/printer")
    cell.write(folder / "print.py", PRINT)
    for name in outputs:
        cell.write(folder / name, OUTPUTS[name])
    cell.run("install", "--yes", folder)


@pytest.mark.parametrize("kind", CLIENTS)
def test_denials_and_workflow_results_arrive_once(python_cell: Cell, kind: type[Client]) -> None:
    cell, client = python_cell, kind(python_cell)
    cell.write(cell.skill("source/reporter") / "report.py", REPORT)
    cell.run("install", "--yes", "source")
    gateway(cell, "browser")
    cell.run("workflow", "add", "--template", "browser")
    note = cell.write("note.txt", "private")
    client.connect()

    with conversation(client) as model:
        output, _ = script_output(model.call("exec", skill="reporter", file="report.py", args=[str(note), "0"]))
        assert output == {"exit_code": 0, "stdout": "said on stdout\n", "stderr": "said on stderr\n"}
        for piece in ("said on stdout", "said on stderr", f"skillcell allow reporter --read {note}"):
            assert model.times_seen(piece) == 1, piece

        clicked = model.call("call", name="browser__browser_click", arguments={"ref": "the-button"})
        assert clicked.count("the-button") == 1
        assert model.times_seen("first called `browser__browser_snapshot`: ") == 1


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_failing_run_arrives_once_with_the_end_of_its_traceback(python_cell: Cell, kind: type[Client]) -> None:
    cell, client = python_cell, kind(python_cell)
    install_printer(cell, "prose.txt", "quotes.txt")
    client.connect()

    copies = []
    with conversation(client) as model:
        for name in ("prose.txt", "quotes.txt"):
            seen_before = model.times_seen("ValueError: the last words")
            output, notes = script_output(model.call("exec", skill="printer", file="print.py", args=[name, "fail"]))
            assert output["exit_code"] == 1
            assert "Traceback (most recent call last)" in output["stderr"]
            assert output["stderr"].endswith("ValueError: the last words\n")
            assert "This is only the end of stderr" in notes
            copies.append(model.times_seen("ValueError: the last words") - seen_before)
            assert_two_pages_are_whole(model, output["stdout"], notes, OUTPUTS[name])
    assert copies == [1, 1]


@pytest.mark.parametrize("kind", CLIENTS)
def test_three_megabytes_of_output_come_in_pages(python_cell: Cell, kind: type[Client]) -> None:
    cell, client = python_cell, kind(python_cell)
    install_printer(cell, *OUTPUTS)
    client.connect()

    with conversation(client) as model:
        for name, expected in OUTPUTS.items():
            output, notes = script_output(model.call("exec", skill="printer", file="print.py", args=[name]))
            assert output["exit_code"] == 0, output["stderr"]
            assert f"of {len(expected.encode())}." in notes
            assert_two_pages_are_whole(model, output["stdout"], notes, expected)


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_long_body_and_a_long_resource_can_be_read_whole(cell: Cell, kind: type[Client]) -> None:
    client = kind(cell)
    body, resource = numbered_lines(3400), numbered_lines(1500)
    folder = cell.skill("source/manual", body="\n".join(body))
    cell.write(folder / "references/long.md", "\n".join(resource))
    cell.run("install", "--yes", folder)
    client.connect()

    with conversation(client) as model:
        pages = [model.call("skill", name="manual")]
        assert "Given: nothing beyond its own files" in pages[0]
        assert "- references/long.md" in pages[0]
        while more := MORE.search(pages[-1]):
            pages.append(model.call("read_more", **json.loads(more[1])))
        assert re.findall(r"^Step .*", "\n".join(pages), re.MULTILINE) == body
        last_page_of_body = pages[-1]

        pages = [model.call("read_resource", skill="manual", path="references/long.md")]
        while more := MORE_OF_RESOURCE.search(pages[-1]):
            pages.append(model.call("read_resource", skill="manual", path="references/long.md", offset=int(more[1])))
        assert re.findall(r"^Step .*", "\n".join(pages), re.MULTILINE) == resource
    assert last_page_of_body.rstrip().endswith("\n</skill_content>")


@pytest.mark.parametrize("kind", CLIENTS)
def test_a_result_that_is_json_but_no_object_arrives(cell: Cell, kind: type[Client]) -> None:
    """Gemini CLI makes `structuredContent` of any first block that is JSON."""
    client = kind(cell)
    files = {"list.json": '["ebb", "flood"]', "number.txt": "42"}
    folder = cell.skill("source/tables")
    for name, content in files.items():
        cell.write(folder / name, content)
    cell.run("install", "--yes", folder)
    client.connect()

    with conversation(client) as model:
        for name, content in files.items():
            assert model.call("read_resource", skill="tables", path=name) == content
