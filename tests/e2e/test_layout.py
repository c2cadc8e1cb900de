"""The source keeps the shape that docs/architecture.md gives it."""

import graphlib
import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from conftest import REPOSITORY

RUNTIME = REPOSITORY / "runtime"


def code(file: Path) -> str:
    """Without its comments and its unit tests."""
    return re.sub(r"^\s*//.*", "", file.read_text().split("#[cfg(test)]\nmod tests {")[0], flags=re.MULTILINE)


def sources(part: str) -> list[Path]:
    found = [RUNTIME / f"{part}.rs", *(RUNTIME / part).rglob("*.rs")]
    return [file for file in found if file.is_file() and file.name != "tests.rs" and "templates" not in file.parts]


def paths(text: str, after: str) -> Iterator[list[str]]:
    """Each path that follows this pattern, with braces multiplied out."""
    for start in re.finditer(after, text):
        prefixes: list[list[str]] = []
        path: list[str] = []
        for token in re.finditer(r"\w+|::|\S", text[start.end() :]):
            word = token[0]
            if word == "{" and text[: start.end() + token.start()].rstrip().endswith(("::", "use")):
                prefixes.append(path.copy())
            elif word in ",}" and prefixes:
                yield path
                path = prefixes[-1].copy() if word == "," else prefixes.pop()
            elif word.isidentifier():
                path.append(word)
            elif word != "::":
                yield path
                break


def origins(module: Path) -> dict[str, str]:
    """For each name that a module hands on, the child that it comes from."""
    handed_on = paths(code(module), r"\bpub(?:\(\w+\))? use ")
    return {path[-1]: path[0] for path in handed_on if len(path) > 1}


PARTS = re.findall(r"^(?:pub )?mod (\w+);", code(RUNTIME / "lib.rs"), flags=re.MULTILINE)
PART_OF = origins(RUNTIME / "lib.rs")


def used(file: Path) -> Iterator[list[str]]:
    for path in paths(code(file), r"\bcrate::"):
        if path:
            yield [PART_OF[path[0]], *path] if path[0] in PART_OF else path


@pytest.mark.parametrize("part", PARTS)
def test_a_folder_uses_only_those_before_it(part: str) -> None:
    later = PARTS[PARTS.index(part) + 1 :]
    assert sources(part)
    assert {(file.name, "::".join(path)) for file in sources(part) for path in used(file) if path[0] in later} == set()


@pytest.mark.parametrize("part", ["host", "mcp", "cli"])
def test_the_files_of_a_folder_form_no_circle(part: str) -> None:
    file_of = origins(RUNTIME / part / "mod.rs")
    uses: dict[str, set[str]] = {}
    for file in (RUNTIME / part).glob("*.rs"):
        names = {path[1] for path in used(file) if path[0] == part and len(path) > 1}
        names |= {path[0] for path in paths(code(file), r"\bsuper::") if path}
        uses[file.stem] = {file_of.get(name, name) for name in names} - {file.stem}
    assert any(uses.values())
    graphlib.TopologicalSorter(uses).prepare()


def test_the_library_names_commands_and_flags_in_one_file() -> None:
    library = [file for part in PARTS if part != "cli" for file in sources(part)]
    naming = [file.name for file in library if re.search(r'`--[a-z]|`skillcell [a-z]|"skillcell allow', code(file))]
    assert naming == ["remedy.rs"]


def test_only_the_seams_know_the_operating_system() -> None:
    knowing = {str(file.relative_to(RUNTIME)) for part in PARTS for file in sources(part) if "target_os" in code(file)}
    assert knowing == {"base/system/mod.rs", "native/mod.rs", "conformance/probe/mod.rs"}
