"""The bundled skills, with both the committed components and those rebuilt from their sources."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from conftest import REPOSITORY, Cell

REBUILT = Path(os.environ["SKILLCELL_REBUILT"])


@dataclass
class Skills:
    cell: Cell
    flags: list[object]

    def call(self, tool: str, *grants: str, code: int = 0, **fields: object) -> Any:
        """The tool's result or, if `code` is not 0, its error. By default it may write the project."""
        args = ("call", tool, json.dumps(fields), "--json", *self.flags, *(grants or ("--write", ".")))
        return self.cell.run(*args, code=code).json["error" if code else "data"]

    def convert(self, content: str | bytes, code: int = 0, **fields: object) -> Any:
        """The rows that are written or, if `code` is not 0, the message."""
        self.cell.write("in.csv", content)
        result = self.call("csv-to-json", code=code, input="in.csv", output="out.json", **fields)
        output = self.cell.project / "out.json"
        assert output.exists() == (code == 0)
        return result["message"] if code else json.loads(output.read_bytes())

    def find(self, pattern: str, **fields: Any) -> list[tuple[str, int]]:
        matches = self.call("find-text", pattern=pattern, **fields)["matches"]
        return [(match["path"], match["line"]) for match in matches]


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """So that each component is compiled once."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture(params=["committed", "rebuilt"])
def skills(request: pytest.FixtureRequest, cell: Cell, shared_home: Path) -> Skills:
    cell.env["SKILLCELL_HOME"] = str(shared_home)
    rebuilt: list[object] = [f"--skills={REBUILT / folder.name}" for folder in (REPOSITORY / "skills").iterdir()]
    return Skills(cell, rebuilt if request.param == "rebuilt" else [])


def test_they_meet_the_specification_and_offer_the_committed_tools(cell: Cell, skills: Skills) -> None:
    checked = cell.run("validate", "--strict", "--json", *skills.flags).json["skills"]
    assert {skill["name"]: skill["warnings"] for skill in checked} == {
        folder.name: [] for folder in (REPOSITORY / "skills").iterdir()
    }
    for skill in checked:
        tools = cell.run("info", skill["name"], "--json", *skills.flags).json["tools"]
        assert tools == cell.run("info", REPOSITORY / "skills" / skill["name"], "--json").json["tools"]


def test_a_refusal_names_the_flag_that_allows_the_call(cell: Cell, skills: Skills) -> None:
    file = cell.write("README.md", "# Title\n")
    call = ("call", "doc-outline__outline", '{"path":"README.md"}', *skills.flags)
    assert f"`--read {file}`" in cell.run(*call, code=3).stderr
    assert cell.run(*call, "--read", file).json["files"][0]["headings"] == [{"level": 1, "text": "Title", "line": 1}]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_headings(cell: Cell, skills: Skills, encoding: str, newline: str) -> None:
    text = "---\ntitle: x\n---\n# The `café` *menu*\n\n```\n# code\n```\n\nPrices\n------\n"
    cell.write("a.md", text.replace("\n", newline).encode(encoding))
    assert skills.call("outline", path="a.md")["files"][0]["headings"] == [
        {"level": 1, "text": "The café menu", "line": 4},
        {"level": 2, "text": "Prices", "line": 10},
    ]


def test_broken_links(cell: Cell, skills: Skills) -> None:
    cell.write("docs/b c.md", "# What's new?\n# Again\n# Again\n<a id='old'></a>\n")
    fine = ["b%20c.md#whats-new", "b%20c.md#again-1", "b%20c.md#old", "#own", "../docs", "https://example.com/x"]
    links = ["gone.md", "b%20c.md#again-2", "#gone", "../outside.md", *fine]
    cell.write("docs/a.md", "# Own\n" + "".join(f"[x]({link})\n" for link in links) + "`[x](code.md)`")
    first, second = skills.call("outline", "--read", "docs", path="docs")["files"]
    assert [(link["line"], link["reason"]) for link in first["broken_links"]] == [
        (2, "no such file"),
        (3, "no such heading"),
        (4, "no such heading"),
    ]
    assert [link["target"] for link in first["unchecked_links"]] == ["../outside.md"]
    assert second["path"] == "docs/b c.md"


def test_an_unreadable_page_is_named_and_hides_no_other(cell: Cell, skills: Skills) -> None:
    cell.write("good.md", "# Good")
    cell.write("old.md", "# Café".encode("cp1252"))
    result = skills.call("outline", path=".")
    assert [file["path"] for file in result["files"]] == ["good.md"]
    assert "old.md" in [entry["path"] for entry in result["skipped"]]
    assert "UTF-8" in skills.call("outline", path="old.md", code=2)["message"]


def test_finding_text(cell: Cell, skills: Skills) -> None:
    cell.write("a.txt", "one\r\na.c a.c\r\nÉTÉ\r\n")
    cell.write("src/b.rs", "abc\n".encode("utf-16"))
    assert skills.find("a.c") == [("a.txt", 2)]
    assert skills.find("a.c$", regex=True) == [("a.txt", 2), ("src/b.rs", 1)]
    assert skills.find("a", glob="*.rs") == [("src/b.rs", 1)]
    assert (skills.find("été"), skills.find("été", ignore_case=True)) == ([], [("a.txt", 3)])
    assert [skills.call("find-text", pattern="a", limit=limit)["truncated"] for limit in (1, 2)] == [True, False]
    assert "unclosed" in skills.call("find-text", pattern="(", regex=True, code=2)["message"]


def test_a_whole_number_may_have_a_point(cell: Cell, skills: Skills) -> None:
    cell.write("a.txt", "x\nx\n")
    assert skills.find("x", limit=1.0) == [("a.txt", 1)]


def test_a_search_says_what_it_did_not_read(cell: Cell, skills: Skills) -> None:
    for file in (".env", "node_modules/x.js", "image.bin"):
        cell.write(file, "needle\0" if file.endswith("bin") else "needle")
    (cell.project / "link").symlink_to(cell.write(cell.user / "outside", "needle"))
    result = skills.call("find-text", pattern="needle")
    assert (result["matches"], result["binary_files"]) == ([], 1)
    assert {entry["path"] for entry in result["skipped"]} == {".env", ".git", "link", "node_modules"}


def test_counting_files(cell: Cell, skills: Skills) -> None:
    for file in ("a.rs", "src/b.RS", "Makefile"):
        cell.write(file, "")
    result = skills.call("count-files")
    assert (result["files"], result["by_extension"]) == (3, {"(none)": 1, "rs": 2})


TABLES: dict[str, str | bytes] = {
    "plain": 'id,price\n007,"1,5"\n8,é\n',
    "semicolons": "id;price\r\n007;1,5\r\n8;é",
    "declared": "sep=|\nid|price\n007|1,5\n8|é\n",
    "unicode-text": "id\tprice\r\n007\t1,5\r\n8\té\r\n".encode("utf-16"),
    "fenced": '```csv\nid,price\n007,"1,5"\n8,é\n```\n',
    "fenced-in-a-reply": 'Here it is:\r\n\r\n```\r\nid,price\r\n007,"1,5"\r\n8,é\r\n```\r\nAnything else?',
    "closing-fence": "id;price\n007;1,5\n8;é\n```",
    "title-and-gaps": "\ufeffPrices;;\n;;\nid;price;\n007;1,5;\n\n8;é;\n;;\n",
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_however_it_was_saved(skills: Skills, form: str) -> None:
    assert skills.convert(TABLES[form]) == [{"id": "007", "price": "1,5"}, {"id": "8", "price": "é"}]


def test_quotes_and_line_breaks_in_values(skills: Skills) -> None:
    assert skills.convert('a,b\n"x\ny","say ""hi"""\n') == [{"a": "x\ny", "b": 'say "hi"'}]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("", "no rows"),
        ("a,a\n1,2\n", "two columns are named `a`"),
        ("a,b\n1,2\n1,2,3\n", "line 3 has 3 values"),
        ("a,b\r\n1,2\r\n1,2,3\r\n", "line 3 has 3 values"),
        ('a,b\n1,"x\n2,y\n', "line 2"),
        ('a,b\n1,"x\n2,"y"\n3,z\n', "quote"),
        ("price\n1,5\n2,5\n", "set `header_line`"),
        ("a,b;c\n1,2;3\n", "set `delimiter`"),
        ("Region,Sales,\n,2025,2026\nNorth,1,2\nSouth,3,4\n", "two rows"),
        ("Region,Sales,Costs\nname,total,total\nNorth,1,2\nSouth,3,4\n", "two rows"),
        ("time,mass\ns,kg\n1,2.5\n2,3.5\n", "two rows"),
        ("Person,,Place\nfirst,last,city\nAda,Lovelace,London\n", "two rows"),
        ("```\na,b\n1,2\n```\n```\nc,d\n3,4\n```\n", "code fence"),
        (b"a,b\n1,\xe9\n", "UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused(skills: Skills, table: str | bytes, words: str) -> None:
    assert words in skills.convert(table, code=2)


def test_a_value_may_hold_a_fence_and_a_first_row_may_lack_its_number(skills: Skills) -> None:
    rows = skills.convert('code,size\n"```\nx\n```",n/a\ny,2\n')
    assert rows == [{"code": "```\nx\n```", "size": "n/a"}, {"code": "y", "size": "2"}]


def test_the_delimiter_can_be_given(skills: Skills) -> None:
    assert skills.convert("a,b;c\n1,2;3\n", delimiter=";") == [{"a,b": "1,2", "c": "3"}]


def test_the_header_can_be_given_and_short_rows_are_reported(skills: Skills) -> None:
    assert skills.convert("Who,,Cost\r\n\r\na,b,c\r\n1,2\r\n", header_line=3) == [{"a": "1", "b": "2", "c": ""}]
    result = skills.call("csv-to-json", input="in.csv", output="again.json", header_line=3)
    assert (result["above_header"], result["short_lines"]) == (["Who,,Cost"], [4])


def test_writing_takes_a_grant_and_replacing_takes_overwrite(cell: Cell, skills: Skills) -> None:
    cell.write("in.csv", "a\n1\n")
    files: dict[str, Any] = {"input": "in.csv", "output": "out/rows.json"}
    assert "--write" in skills.call("csv-to-json", "--read", ".", code=3, **files)["hint"]
    assert skills.call("csv-to-json", "--read", "in.csv", "--write", ".", **files)["rows"] == 1
    assert "overwrite" in skills.call("csv-to-json", code=2, **files)["message"]
    assert skills.call("csv-to-json", overwrite=True, **files)["columns"] == ["a"]


@pytest.mark.parametrize("output", ["./in.csv", "sub/../in.csv"])
def test_the_input_is_never_replaced(cell: Cell, skills: Skills, output: str) -> None:
    cell.write("sub/other", "")
    table = cell.write("in.csv", "a\n1\n")
    skills.call("csv-to-json", input="in.csv", output=output, overwrite=True, code=2)
    assert table.read_text() == "a\n1\n"


def test_an_overview_gives_the_parts_that_can_be_had(cell: Cell, skills: Skills) -> None:
    cell.write("main.c", "// TODO: go\n// MASTODON\n" + "<" * 7 + " HEAD\n")
    grants = ("--read", ".", "--tool", "doc-outline__*", "--tool", "text-search__*")
    result = skills.call("overview", *grants, path=".")
    assert result["files"]["by_extension"] == {"c": 1}
    assert [[match["line"] for match in result[part]["matches"]] for part in ("todos", "conflicts")] == [[1], [3]]
    assert [error["name"] for error in result["errors"]] == ["readme"]
    cell.write("README.md", "# Mine")
    assert skills.call("overview", *grants, path=".")["readme"]["files"][0]["headings"][0]["text"] == "Mine"
