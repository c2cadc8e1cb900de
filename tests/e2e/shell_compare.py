"""Counts how often a cell does what real bash does, and prints each silent difference.

python shell_compare.py seeds 0:2000     generated lines
python shell_compare.py skills FOLDER    the shell blocks and scripts of every skill below the folder
"""

import os
import re
import shlex
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

from conftest import PREPARED_HOME, Cell
from shell_lines import generate
from shell_runs import Outcome, Verdict, in_real_bash, run_both, verdict

BLOCK = re.compile(r"^( *)```(?:bash|sh|shell) *\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
# A bundle has no modes, so a cell makes up its own.
COPY_SCRIPTS = "cp -R /skill/scripts .; chmod -R 755 scripts\n"


def scripts_of(skill: Path) -> Iterator[str]:
    for indent, block in BLOCK.findall((skill / "SKILL.md").read_text(errors="replace")):
        yield COPY_SCRIPTS * ("scripts/" in block and (skill / "scripts").is_dir()) + re.sub(
            f"(?m)^{indent}", "", block
        )
    for script in sorted(skill.rglob("*.sh")):
        line = "bash " + shlex.quote(f"/skill/{script.relative_to(skill)}")
        yield from (line, f"{line} --help", f"{line} src data.json")


def compare(skill: Path | None, script: str) -> tuple[str, Outcome, Outcome]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        project, user = Path(folder, "project"), Path(folder, "user")
        user.mkdir()
        cell = Cell(project, PREPARED_HOME, user, {"SKILLCELL_HOME": str(PREPARED_HOME), "HOME": str(user)})
        copy = project / "skills/demo"
        if skill:
            shutil.copytree(skill, copy, ignore_dangling_symlinks=True, ignore=shutil.ignore_patterns("SKILL.md"))
        real, ours = run_both(cell, cell.skill(copy), script)
        result = verdict(real, ours)
        if real.code < 0:
            return "left out, as bash takes too long", real, ours
        if result != Verdict.SAME and in_real_bash(cell, copy, script, "UTC") != real:
            return "left out, as bash differs from itself", real, ours
        kind = "bash succeeds" if real.code == 0 else "bash fails"
        return f"{result.value} ({'a program is missing' if 'lacks' in ours.hints else kind})", real, ours


def show(skill: Path | None, script: str, real: Outcome, ours: Outcome) -> None:
    alike = takewhile(lambda pair: pair[0] == pair[1], zip(real.stdout, ours.stdout, strict=False))
    start = max(0, len(list(alike)) - 30)
    files = sorted(name for name in real.tree | ours.tree if real.tree.get(name) != ours.tree.get(name))
    print(f"{skill or ''} {script[:300]!r}")
    for who, outcome in (("bash", real), ("cell", ours)):
        print(f"    {who}: {outcome.code} {outcome.stdout[start : start + 120]!r} {outcome.stderr[:120]!r} {files[:3]}")


def main(kind: str, where: str) -> None:
    cases: dict[str, Path | None] = {}
    if kind == "seeds":
        cases = {generate(seed): None for seed in range(*map(int, where.split(":")))}
    else:
        for skill in sorted(file.parent for file in Path(where).resolve().rglob("SKILL.md")):
            cases |= {script: skill for script in scripts_of(skill)}
    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for script, (result, real, ours) in zip(cases, pool.map(compare, cases.values(), cases), strict=True):
            counts[result] += 1
            if result.startswith(Verdict.SILENT.value) or os.environ.get("SHOW", "never") in result:
                show(cases[script], script, real, ours)
    for result, count in sorted(counts.items()):
        print(f"{count:6} {count / len(cases):6.1%} {result}")


if __name__ == "__main__":
    main(*sys.argv[1:])
