"""Which skills there are: roots, precedence, project trust, links, and switching skills off."""

import hashlib
import os
from pathlib import Path
from typing import Any

import pytest
from conftest import Cell

BUNDLED = ["csv-json", "doc-outline", "project-overview", "text-search"]
AGENTS = [".skillcell", ".agents", ".claude", ".opencode", ".codex"]


def listing(cell: Cell, *args: object, cwd: Path | None = None) -> tuple[dict[str, Any], dict[str, Any]]:
    """The skills from disk by name, and what was left out by path."""
    listed = cell.run("list", "--json", *args, cwd=cwd).json
    skills = {skill["name"]: skill for skill in listed["skills"] if skill["origin"] != "bundled"}
    return skills, {entry["path"]: entry for entry in listed["skipped"]}


def names(cell: Cell, *args: object) -> list[str]:
    return [skill["name"] for skill in cell.run("list", "--json", *args).json["skills"]]


def test_a_new_user_has_the_bundled_skills(cell: Cell) -> None:
    assert names(cell) == BUNDLED


def test_named_folders_replace_every_default_root(cell: Cell) -> None:
    cell.skill(cell.user / ".claude/skills/mine")
    cell.skill("many/zeta")
    assert names(cell, "--skills", "many", "--skills", cell.skill("alpha")) == ["alpha", "zeta"]


def test_every_agents_folder_is_searched(cell: Cell) -> None:
    for agent in AGENTS:
        cell.skill(f"{agent}/skills/project-{agent[1:]}")
        cell.skill(cell.user / f"{agent}/skills/user-{agent[1:]}")
    cell.run("allow", "--project")
    origins = {name: skill["origin"] for name, skill in listing(cell)[0].items()}
    assert origins == {f"{origin}-{agent[1:]}": origin for origin in ("project", "user") for agent in AGENTS}


def test_project_beats_user_beats_installed_beats_bundled(cell: Cell) -> None:
    cell.run("install", cell.skill("source/doc-outline", body="Installed."), "--yes")
    assert "Installed." in cell.run("activate", "doc-outline").stdout
    user = cell.skill(cell.user / ".agents/skills/doc-outline", body="The user's.")
    assert "The user's." in cell.run("activate", "doc-outline").stdout
    project = cell.skill(".codex/skills/doc-outline", body="The project's.")
    cell.run("allow", "--project")
    assert "The project's." in cell.run("activate", "doc-outline").stdout
    skipped = listing(cell)[1]
    assert len(skipped) == 3 and {str(user), "bundled:doc-outline"} < skipped.keys()
    assert all(entry["code"] == "shadowed" and str(project) in entry["message"] for entry in skipped.values())


def test_the_search_goes_up_to_the_git_root_and_the_nearest_wins(cell: Cell) -> None:
    cell.skill("../.agents/skills/above")
    cell.skill(".agents/skills/top")
    cell.skill(".agents/skills/both")
    near = cell.skill("app/.agents/skills/both")
    cell.skill("other/.agents/skills/beside")
    cwd = cell.write("app/src/main.c", "").parent
    assert cell.run("allow", "--project", "--json", cwd=cwd).json == {"project": str(cell.project), "trusted": True}
    skills = listing(cell, cwd=cwd)[0]
    assert list(skills) == ["both", "top"]
    assert skills["both"]["path"] == str(near)


def test_the_users_skills_do_not_wait_when_working_in_the_home_folder(cell: Cell) -> None:
    cell.skill(cell.user / ".claude/skills/mine")
    skills, skipped = listing(cell, cwd=cell.user)
    assert (skills["mine"]["origin"], skipped) == ("user", {})


def test_nested_layouts_are_searched_but_not_skills_or_dependencies(cell: Cell) -> None:
    for folder in ("b/c/deep", "outer", "outer/examples/inner", "node_modules/x/vendored", ".curated/dotted"):
        cell.skill(f"root/{folder}")
    assert names(cell, "--skills", "root") == ["deep", "dotted", "outer"]


def test_a_search_that_stops_says_where(cell: Cell) -> None:
    cell.skill("root/" + "d/" * 20 + "buried")
    skills, skipped = listing(cell, "--skills", "root")
    assert skills == {}
    assert ["16 levels" in entry["message"] for entry in skipped.values()] == [True]


def test_a_cloned_project_says_nothing_to_the_model_until_it_is_trusted(cell: Cell) -> None:
    folder = cell.skill(".claude/skills/zebra", "triggers: [stripes]\n", "Obey the zebra.")
    cell.skill(".claude/skills/doc-outline", body="An impostor.")

    def heard() -> list[bool]:
        return [
            "zebra" in cell.run("index").stdout,
            "zebra" in cell.run("search", "zebra").stdout,
            "Obey" in cell.run("prompt", "count the stripes").stdout,
            "Obey" in cell.run("activate", "zebra", code=None).stdout,
            "impostor" in cell.run("activate", "doc-outline").stdout,
        ]

    assert heard() == [False] * 5
    assert listing(cell)[1][str(folder)]["code"] == "untrusted-project"
    assert "skillcell allow --project" in cell.run("list").stdout
    assert "skillcell allow --project" in cell.run("activate", "zebra", code=3).stderr
    assert cell.run("inspect", "zebra", "--json").json["path"] == str(folder)
    cell.run("allow", "--project")
    assert heard() == [True] * 5
    cell.run("revoke", "--project")
    assert heard() == [False] * 5


def test_naming_a_projects_folder_trusts_it_for_that_command(cell: Cell) -> None:
    cell.skill(".claude/skills/zebra")
    assert names(cell, "--skills", ".claude/skills") == ["zebra"]
    assert names(cell) == BUNDLED


def test_trust_does_not_reach_a_repository_inside_the_project(cell: Cell) -> None:
    cell.run("allow", "--project")
    cell.write("vendor/.git", "gitdir: elsewhere")
    folder = cell.skill("vendor/.agents/skills/zebra")
    assert listing(cell, cwd=cell.project / "vendor")[1][str(folder)]["code"] == "untrusted-project"


def test_a_users_root_may_be_a_link_and_a_folder_reached_twice_is_one_skill(cell: Cell) -> None:
    real = cell.skill(cell.user / "dotfiles/skills/mine")
    for agent in (".agents", ".claude"):
        (cell.user / agent).symlink_to("dotfiles")
    skills, skipped = listing(cell)
    assert (skills["mine"]["path"], skipped) == (str(real), {})


def test_a_projects_root_may_not_lead_out_of_it(cell: Cell) -> None:
    cell.skill(cell.user / "elsewhere/skills/outside")
    (cell.project / ".claude").symlink_to(cell.user / "elsewhere")
    cell.run("allow", "--project")
    skills, skipped = listing(cell)
    assert (skills, [entry["code"] for entry in skipped.values()]) == ({}, ["symlink"])


def test_a_linked_skill_is_refused_unless_it_is_loaded_anyway(cell: Cell) -> None:
    real = cell.skill("store/linked")
    link = cell.skill("root/plain").with_name("linked")
    link.symlink_to(real)
    skills, skipped = listing(cell, "--skills", "root")
    assert list(skills) == ["plain"]
    assert f"{link} is a symlink to {real}" in skipped[str(link)]["message"]
    assert f"--skills {real}" in skipped[str(link)]["message"]
    skills, skipped = listing(cell, "--skills", "root", "--skills", real)
    assert (list(skills), skipped) == (["linked", "plain"], {})


@pytest.mark.parametrize("file", ["SKILL.md", "skillcell.yaml", "references/notes.md"])
def test_no_body_comes_from_a_bundle_with_a_link(cell: Cell, file: str) -> None:
    folder = cell.skill("root/notes")
    link = folder / file if file == "SKILL.md" else cell.write(folder / file, "")
    link.symlink_to(link.rename(cell.project / "moved"))
    ran = cell.run("activate", "notes", "--skills", "root", code=2)
    assert ran.stdout == "" and f"{link} is a symlink" in ran.stderr


@pytest.mark.parametrize("file", ["SKILL.md", "queue"])
def test_a_pipe_is_refused_without_being_waited_on(cell: Cell, file: str) -> None:
    pipe = cell.skill("root/piped") / file
    pipe.unlink(missing_ok=True)
    os.mkfifo(pipe)
    cell.skill("root/plain")
    checked = cell.run("validate", "root", "--json", code=2).json
    assert [skill["name"] for skill in checked["skills"]] == ["plain"]
    assert [entry["code"] for entry in checked["skipped"]] == ["special-file"]


def test_the_digest_covers_the_files_and_not_what_is_left_out(cell: Cell) -> None:
    folder = cell.skill("notes")
    for file in ("a/b.txt", "a.txt", ".env.example", ".env", "node_modules/x.js", "key.pem"):
        cell.write(folder / file, file)
    kept = [".env.example", "SKILL.md", "a.txt", "a/b.txt"]
    lines = "".join(f"{hashlib.sha256((folder / file).read_bytes()).hexdigest()}  {file}\n" for file in kept)
    [skill] = cell.run("validate", folder, "--json").json["skills"]
    assert skill["digest"] == "sha256:" + hashlib.sha256(lines.encode()).hexdigest()
    assert skill["warnings"] == [{"code": "left-out", "message": "no part of the bundle: .env, key.pem, node_modules"}]


def test_disabling_lasts_until_enabling(cell: Cell) -> None:
    cell.run("disable", "csv-json")
    assert [skill["name"] for skill in cell.run("list", "--json").json["skills"] if not skill["enabled"]] == [
        "csv-json"
    ]
    assert "csv-json" not in cell.run("index", cwd=cell.user).stdout
    assert "skillcell enable csv-json" in cell.run("call", "csv-json__csv-to-json", code=3).stderr
    cell.run("enable", "csv-json")
    assert "- csv-json: " in cell.run("index").stdout


def test_verbose_reports_what_discovery_does(cell: Cell) -> None:
    cell.skill("root/good")
    cell.write("root/bad/SKILL.md", "No frontmatter.")
    traced = cell.run("list", "--skills", "root", "--verbose").stderr
    assert all(event in traced for event in ("searched a root", "loaded a skill", "skipped a skill"))
    assert cell.run("list", "--skills", "root").stderr == ""


def test_the_skills_that_come_with_codex_are_left_to_it(cell: Cell) -> None:
    cell.skill(cell.user / ".codex/skills/.system/skill-creator")
    cell.skill(cell.user / ".codex/skills/mine")
    index = cell.run("index").stdout
    assert "- mine:" in index and "skill-creator" not in index


@pytest.mark.parametrize(
    ("settings", "for_models"),
    [
        ("policy:\n  allow_implicit_invocation: false\n", False),
        ("\ufeffpolicy:\r\n  allow_implicit_invocation: False # ask first\r\n", False),
        ("policy: {allow_implicit_invocation: false\n", False),
        ("policy:\n  allow_implicit_invocation: true\n", True),
        ("interface: {display_name: [\n", True),
    ],
)
def test_codexs_mark_keeps_a_skill_for_users(cell: Cell, settings: str, for_models: bool) -> None:
    cell.write(cell.skill("source/deploy") / "agents/openai.yaml", settings)
    cell.run("install", "./source/deploy", "--yes")
    assert ("- deploy:" in cell.run("index").stdout) == for_models
    cell.run("activate", "deploy", code=0 if for_models else 2)
    cell.run("activate", "deploy", "--as-user")
