"""Installing from .zip and .skill files."""

import struct
import zipfile
import zlib
from pathlib import Path

import pytest
from conftest import Cell
from install_support import body, pins, with_home

SKILL = b"---\nname: notes\ndescription: Notes.\n---\nZipped.\n"


def archive(cell: Cell, files: dict[str, bytes], name: str = "notes.zip", mode: int = 0o100644) -> Path:
    """`mode` is that of every entry but SKILL.md."""
    with zipfile.ZipFile(cell.project / name, "w") as made:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100644 if path.endswith("SKILL.md") else mode) << 16
            made.writestr(entry, content, zipfile.ZIP_DEFLATED, 1)
    return cell.project / name


def refused(cell: Cell, file: Path, code: int) -> str:
    message = cell.run("install", file, "--yes", code=code).stderr
    assert (pins(cell), list(cell.home.glob("store/bundles/*"))) == ({}, [])
    return message


@pytest.mark.parametrize("name", ["notes.zip", "notes.skill"])
@pytest.mark.parametrize("top", ["", "./", "notes/", "notes\\", "repo-main/skills/notes/"])
def test_a_skill_anywhere_in_an_archive(cell: Cell, name: str, top: str) -> None:
    litter = {f"__MACOSX/{top.lstrip('./')}SKILL.md": b"fork", f"{top}.DS_Store": b"", f"{top}empty/": b""}
    cell.run("install", archive(cell, {f"{top}SKILL.md": SKILL, f"{top}é/a.md": b"a", **litter}, name), "--yes")
    assert (body(cell, "notes"), list(pins(cell)["notes"]["files"])) == ("Zipped.", ["SKILL.md", "é/a.md"])


def test_locked_reads_the_archive_again(cell: Cell) -> None:
    cell.run("install", archive(cell, {"notes/SKILL.md": SKILL}), "--yes", "--lock", "skillcell.lock")
    other = with_home(cell, "other")
    other.run("install", "--locked", "--yes")
    assert pins(other) == pins(cell)


@pytest.mark.parametrize("path", ["../escaped", "notes/../../escaped", "notes\\..\\..\\escaped", "{project}/escaped"])
def test_a_path_that_leaves_the_archive(cell: Cell, path: str) -> None:
    file = archive(cell, {"notes/SKILL.md": SKILL, path.format(project=cell.project): b"x"})
    assert "does not stay inside" in refused(cell, file, 2)
    assert list(cell.home.parent.rglob("escaped")) == []


@pytest.mark.parametrize(("mode", "message"), [(0o120777, "is a symlink"), (0o010644, "special file")])
def test_a_link_or_a_special_file(cell: Cell, mode: int, message: str) -> None:
    assert message in refused(cell, archive(cell, {"notes/SKILL.md": SKILL, "notes/odd": b"../.."}, mode=mode), 2)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"skills/other/SKILL.md": SKILL}, "other"),
        ({"notes/README.md": b""}, "no SKILL.md"),
        ({"notes/SKILL.md": SKILL, "./notes/SKILL.md": SKILL + b"More."}, "is there twice"),
        ({"notes/SKILL.md": SKILL, "notes/a\nb": b""}, "control character"),
        ({"notes/SKILL.md": SKILL, "notes/a": b"", "notes/a/b": b""}, "`a`"),
    ],
)
def test_the_bundle_rules_apply(cell: Cell, files: dict[str, bytes], message: str) -> None:
    assert message in refused(cell, archive(cell, files), 2)


@pytest.mark.parametrize(
    ("paths", "size", "limit"),
    [
        (["zeros"], 129 << 20, "128 MiB"),
        ([f"{number}" for number in range(5000)], 0, "5000 files"),
        (["a/" * 16 + "deep"], 0, "16 levels"),
        (["SKILL.md"], 2 << 20, "1 MiB"),
    ],
)
def test_the_bundle_limits_apply(cell: Cell, paths: list[str], size: int, limit: str) -> None:
    files = {"notes/SKILL.md": SKILL} | {f"notes/{path}": SKILL + b" " * size for path in paths}
    assert limit in refused(cell, archive(cell, files), 4)


def test_a_size_that_lies_is_not_believed(cell: Cell) -> None:
    file = archive(cell, {"notes/SKILL.md": SKILL, "notes/zeros": bytes(129 << 20)})
    file.write_bytes(file.read_bytes().replace(struct.pack("<I", 129 << 20), struct.pack("<I", 10)))
    assert cell.run("install", file, "--yes", code=None).code in (2, 4)
    assert pins(cell) == {}


def test_a_damaged_archive(cell: Cell) -> None:
    whole = archive(cell, {"notes/SKILL.md": SKILL}).read_bytes()
    wrong_sum = whole.replace(struct.pack("<I", zlib.crc32(SKILL)), b"\0\0\0\0")
    for content in (b"", b"<html>", whole[:-30], wrong_sum):
        assert "not a readable ZIP file" in refused(cell, cell.write("damaged.zip", content), 2)


def test_what_is_left_out_counts_against_no_limit(cell: Cell) -> None:
    litter = {f"node_modules/a/{number}.js": b"" for number in range(10_001)}
    cell.run("install", archive(cell, {"SKILL.md": SKILL, **litter}), "--yes")
    assert list(pins(cell)["notes"]["files"]) == ["SKILL.md"]


@pytest.mark.parametrize(
    ("written", "name"),
    [("crème".encode(), "crème"), ("cre\u0300me".encode(), "crème"), ("説明".encode(), "説明"), (b"cr\x8ame", "crème")],
)
def test_a_name_with_no_flag_for_its_encoding_is_kept(cell: Cell, written: bytes, name: str) -> None:
    stand_in = "X" * len(written)
    file = archive(cell, {"notes/SKILL.md": SKILL, f"notes/{stand_in}.md": b"a"})
    file.write_bytes(file.read_bytes().replace(stand_in.encode(), written))
    cell.run("install", file, "--yes")
    assert list(pins(cell)["notes"]["files"]) == ["SKILL.md", f"{name}.md"]


@pytest.mark.parametrize("wrapper", ["notes-main", "notes-1.2.0", "acme-notes-1ff04c3", "notes 2", "My Notes"])
def test_the_one_folder_at_an_archives_top_may_have_any_name(cell: Cell, wrapper: str) -> None:
    file = archive(cell, {f"{wrapper}/SKILL.md": SKILL, f"__MACOSX/{wrapper}/._SKILL.md": b"fork"})
    cell.run("install", file, "--yes", "--lock", "skillcell.lock")
    other = with_home(cell, "other")
    other.run("install", "--locked", "--yes")
    assert body(other, "notes") == "Zipped."


def test_below_that_folder_the_rule_on_names_stands(cell: Cell) -> None:
    assert "memo" in refused(cell, archive(cell, {"repo-main/memo/SKILL.md": SKILL, "repo-main/README.md": b""}), 2)


def test_an_unpacked_download_installs_and_a_misnamed_folder_does_not(cell: Cell) -> None:
    cell.run("install", cell.write("memo/SKILL.md", SKILL).parent, "--yes", code=2)
    cell.run("install", cell.write("notes-main/SKILL.md", SKILL).parent, "--yes")
    assert body(cell, "notes") == "Zipped."
