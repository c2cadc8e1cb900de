"""Installing from git repositories, all of them local."""

from pathlib import Path

import pytest
from conftest import Cell
from install_support import body, commit, git, pins, stored, with_home


@pytest.fixture
def repository(cell: Cell) -> Path:
    """`notes` says "First." at the tag v1, "Second." on main and "Third." on the branch feature/next."""
    top = cell.user / "remote/acme/skills.git"
    cell.skill(top / "skills/charts")
    cell.skill(top / "extra/slides")
    for text, then in [
        ("First.", "tag -a v1 -m v1"),
        ("Second.", "checkout -qb feature/next"),
        ("Third.", "checkout -q main"),
    ]:
        cell.skill(top / "skills/notes", body=text)
        commit(cell, top)
        git(cell, top, *then.split())
    return top


@pytest.fixture
def github(cell: Cell, repository: Path) -> None:
    """Git itself turns GitHub's addresses into local ones."""
    bases = "".join(f"insteadOf = https://{user}github.com/\n" for user in ("", "me:s3cret@"))
    cell.write(cell.user / ".gitconfig", f'[url "{repository.parents[1].as_uri()}/"]\n{bases}')
    cell.env["GIT_CONFIG_GLOBAL"] = str(cell.user / ".gitconfig")
    address = "https://github.com/acme/skills.git"
    assert git(cell, repository, "ls-remote", "--get-url", address) == repository.as_uri()


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], ["charts", "notes", "slides"]),
        (["--path", "skills"], ["charts", "notes"]),
        (["--path", "./skills/"], ["charts", "notes"]),
        (["--path", "skills/notes/"], ["notes"]),
        (["--skill", "slides", "--skill", "notes"], ["notes", "slides"]),
    ],
)
def test_choosing_skills(cell: Cell, repository: Path, flags: list[str], expected: list[str]) -> None:
    cell.run("install", repository.as_uri(), *flags, "--yes")
    assert list(pins(cell)) == expected
    pin = pins(cell)["notes"]
    assert (pin["source"], pin["path"]) == (repository.as_uri(), "skills/notes")
    assert pin["commit"] == git(cell, repository, "rev-parse", "main")


def test_any_ref(cell: Cell, repository: Path) -> None:
    first = git(cell, repository, "rev-parse", "v1^{commit}")
    for ref, text in [
        ("v1", "First."),
        ("feature/next", "Third."),
        (first, "First."),
        ("main", "Second."),
        (first[:8], "First."),
    ]:
        cell.run("install", repository.as_uri(), "--ref", ref, "--yes")
        pin = pins(cell)["notes"]
        assert (body(cell, "notes"), pin["ref"]) == (text, ref)
        assert pin["commit"] == git(cell, repository, "rev-parse", f"{ref}^{{commit}}")
    cell.run("install", f"{repository.as_uri()}#feature/next", "--yes")
    assert body(cell, "notes") == "Third."


@pytest.mark.parametrize(("ref", "code"), [("missing", 1), ("abcdef12", 1), ("--upload-pack=touch ran", 2), ("a:b", 2)])
def test_a_ref_that_is_none(cell: Cell, repository: Path, ref: str, code: int) -> None:
    assert ref in cell.run("install", repository.as_uri(), f"--ref={ref}", "--yes", code=code).stderr
    assert pins(cell) == {}


@pytest.mark.usefixtures("github")
@pytest.mark.parametrize(
    ("source", "expected", "text"),
    [
        ("acme/skills", ["charts", "notes", "slides"], "Second."),
        ("acme/skills/skills@feature/next", ["charts", "notes"], "Third."),
        ("https://github.com/acme/skills/tree/v1/skills/notes", ["notes"], "First."),
        ("https://me:s3cret@github.com/acme/skills.git", ["charts", "notes", "slides"], "Second."),
    ],
)
def test_github_s_spellings(cell: Cell, source: str, expected: list[str], text: str) -> None:
    ran = cell.run("install", source, "--yes")
    assert (list(pins(cell)), body(cell, "notes")) == (expected, text)
    assert pins(cell)["notes"]["source"] == "https://github.com/acme/skills.git"
    assert "s3cret" not in ran.stdout + ran.stderr


def test_a_skill_at_the_top_is_named_by_its_frontmatter(cell: Cell) -> None:
    top = cell.skill("solo").rename(cell.project / "solo-skill")
    commit(cell, top)
    cell.run("install", top.as_uri(), "--yes")
    assert list(pins(cell)["solo"]["files"]) == ["SKILL.md"]


def test_locked_takes_the_pinned_commit_and_update_follows_the_ref(cell: Cell, repository: Path) -> None:
    for name, ref in [("notes", "main"), ("charts", "v1")]:
        cell.run("install", repository.as_uri(), "--skill", name, "--ref", ref, "--yes", "--lock", "skillcell.lock")
    for name in ("notes", "charts"):
        cell.skill(repository / "skills" / name, body="Newer.")
    newer = commit(cell, repository)

    other = with_home(cell, "other")
    other.run("install", "--locked", "--yes")
    assert (other.home / "skillcell.lock").read_bytes() == (cell.home / "skillcell.lock").read_bytes()
    assert (body(other, "notes"), other.run("verify").stdout) == ("Second.", "ok charts\nok notes\n")

    assert other.run("update", "--yes", "--json").json["installed"] == ["notes"]
    assert (body(other, "notes"), pins(other)["notes"]["commit"]) == ("Newer.", newer)
    assert "SKILL.md of `notes` has changed" in other.run("verify", code=3).stderr


def test_no_hook_or_filter_runs_and_the_bytes_are_the_commit_s(cell: Cell, repository: Path) -> None:
    cell.write(repository / "skills/notes/guide.md", "$Id$\n")
    cell.write(repository / ".gitattributes", "* filter=mark ident eol=crlf export-ignore\n")
    commit(cell, repository)
    ran, hooks = cell.user / "ran", cell.user / "template/hooks"
    for name in ("post-checkout", "post-merge", "reference-transaction", "post-index-change"):
        cell.write(hooks / name, f"#!/bin/sh\necho hook >> {ran}\n").chmod(0o755)
    settings = f'[core]\nhooksPath = {hooks}\n[init]\ntemplateDir = {hooks.parent}\n[filter "mark"]\n'
    cell.write(cell.user / ".gitconfig", f"{settings}smudge = echo filter >> {ran} && cat\n")

    cell.run("install", repository.as_uri(), "--yes")
    assert not ran.exists()
    assert (stored(cell, "notes") / "guide.md").read_bytes() == b"$Id$\n"
    git(cell, cell.project, "clone", "--quiet", repository.as_uri())
    assert set(ran.read_text().split()) == {"hook", "filter"}


def test_a_submodule_or_a_link_refuses_only_the_skill_that_holds_it(cell: Cell, repository: Path) -> None:
    module = cell.skill(cell.user / "module")
    commit(cell, module)
    for place in ("skills/notes/lib", "skills/module"):
        git(cell, repository, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", module.as_uri(), place)
    (repository / "skills/charts/link").symlink_to("../notes/SKILL.md")
    commit(cell, repository)
    report = cell.run("install", repository.as_uri(), "--yes", "--json").json
    assert report["installed"] == ["slides"]
    skipped = {skipped["path"]: skipped["code"] for skipped in report["skipped"]}
    assert skipped == {"skills/charts": "symlink", "skills/notes": "special-file"}
    assert "submodule" in cell.run("install", repository.as_uri(), "--skill", "notes", "--yes", code=2).stderr


def test_a_tree_with_a_path_that_climbs_is_refused(cell: Cell, repository: Path) -> None:
    blob = git(cell, repository, "rev-parse", "main:skills/notes/SKILL.md")
    tree = git(cell, repository, "mktree", stdin=f"100644 blob {blob}\tescaped\n")
    tree = git(cell, repository, "mktree", stdin=f"100644 blob {blob}\tSKILL.md\n040000 tree {tree}\t..\n")
    git(cell, repository, "branch", "odd", git(cell, repository, "commit-tree", tree, "-m", "Odd"))
    assert "does not stay inside" in cell.run("install", f"{repository.as_uri()}#odd", "--yes", code=2).stderr
    assert list(cell.home.parent.rglob("escaped")) == []


def test_a_skill_that_has_left_its_source_stays_installed(cell: Cell, repository: Path) -> None:
    cell.run("install", repository.as_uri(), "--yes")
    git(cell, repository, "rm", "-r", "skills/charts")
    commit(cell, repository)
    assert "skillcell remove" in cell.run("update", "--yes", code=None).stderr
    assert body(cell, "charts") == "Do it."


def test_a_few_trees_that_list_endless_files_are_refused(cell: Cell) -> None:
    repository = cell.project / "nested"
    repository.mkdir()
    git(cell, repository, "init", "--quiet")
    entry = "100644 blob " + git(cell, repository, "hash-object", "-w", "--stdin").strip()
    for _ in range(9):
        listing = "".join(f"{entry}\t{'n' * 200}{number}\n" for number in range(10))
        entry = "040000 tree " + git(cell, repository, "mktree", stdin=listing).strip()
    made = git(cell, repository, "commit-tree", "-m", "nested", entry.split()[2]).strip()
    git(cell, repository, "update-ref", "HEAD", made)
    assert "32 MiB" in cell.run("install", repository.as_uri(), "--yes", code=4).stderr


@pytest.mark.usefixtures("github")
@pytest.mark.parametrize(
    ("address", "expected", "text"),
    [
        ("https://github.com/acme/skills", ["charts", "notes", "slides"], "Second."),
        ("github.com/acme/skills/", ["charts", "notes", "slides"], "Second."),
        ("https://www.github.com/acme/skills?tab=readme-ov-file#usage", ["charts", "notes", "slides"], "Second."),
        ("https://github.com/acme/skills#readme", ["charts", "notes", "slides"], "Second."),
        ("https://github.com/acme/skills/tree/feature/next", ["charts", "notes", "slides"], "Third."),
        ("https://github.com/acme/skills/tree/feature/next/skills", ["charts", "notes"], "Third."),
        ("https://github.com/acme/skills/tree/feature%2Fnext/skills/notes/", ["notes"], "Third."),
        ("https://github.com/acme/skills/blob/main/skills/notes/SKILL.md?plain=1#L3", ["notes"], "Second."),
        ("https://github.com/acme/skills/blob/FIRST/skills/notes/SKILL.md", ["notes"], "First."),
        ("https://raw.githubusercontent.com/acme/skills/refs/tags/v1/skills/notes/SKILL.md", ["notes"], "First."),
        ("https://github.com/acme/skills/commit/FIRST", ["charts", "notes", "slides"], "First."),
        ("https://github.com/acme/skills/releases/tag/v1", ["charts", "notes", "slides"], "First."),
        ("https://github.com/acme/skills/archive/refs/tags/v1.zip", ["charts", "notes", "slides"], "First."),
        ("https://github.com/acme/skills/pull/7/files", ["charts", "notes", "slides"], "Third."),
    ],
)
def test_a_page_installs_what_it_shows(
    cell: Cell, repository: Path, address: str, expected: list[str], text: str
) -> None:
    git(cell, repository, "update-ref", "refs/pull/7/head", "feature/next")
    cell.run("install", address.replace("FIRST", git(cell, repository, "rev-parse", "v1^{commit}")), "--yes")
    assert (list(pins(cell)), body(cell, "notes")) == (expected, text)
    cell.run("update", "--yes")
    assert (list(pins(cell)), body(cell, "notes")) == (expected, text)


@pytest.mark.usefixtures("github")
@pytest.mark.parametrize("page", ["tree/main/skills/notes/my%20scripts", "blob/main/skills/notes/my%20scripts/run.py"])
def test_a_page_inside_a_skill_installs_that_skill(cell: Cell, repository: Path, page: str) -> None:
    cell.write(repository / "skills/notes/my scripts/run.py", "")
    commit(cell, repository)
    cell.run("install", f"https://github.com/acme/skills/{page}", "--yes")
    assert list(pins(cell)) == ["notes"]


@pytest.mark.usefixtures("github")
@pytest.mark.parametrize("page", ["issues/3", "tree/main/no-such-folder", "tree/no-such-branch/skills"])
def test_a_page_that_shows_no_skill_installs_nothing(cell: Cell, page: str) -> None:
    assert cell.run("install", f"https://github.com/acme/skills/{page}", "--yes", code=None).code in (1, 2)
    assert pins(cell) == {}


@pytest.mark.parametrize("kind", ["git", "folder", "archive"])
def test_a_skill_at_the_top_hides_none_below_it(cell: Cell, kind: str) -> None:
    top = cell.skill("kit")
    for folder in ("skills/notes", "skills/notes/inner", "examples/sample"):
        cell.skill(top / folder)
    commit(cell, top)
    git(cell, top, "archive", "--prefix=kit-main/", "--output=../kit.zip", "HEAD")
    source = {"git": top.as_uri(), "folder": top, "archive": "kit.zip"}[kind]
    for flags, expected in [([], ["kit", "notes"]), (["--skill", "notes"], ["notes"]), (["--skill", "kit"], ["kit"])]:
        fresh = with_home(cell, "-".join(expected))
        fresh.run("install", source, *flags, "--yes")
        assert list(pins(fresh)) == expected
