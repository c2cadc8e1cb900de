"""Gives the machine's Python the search path that a script has in a WebAssembly cell."""

from __future__ import annotations

import os
import site
import stat
import sys

PINNED = "/skillcell/packages"
BUILT_IN = "/skillcell/built-in"
SKILL = "/skill"
# The highest that one of the built-in packages asks for.
OLDEST_FOR_BUILT_IN = (3, 11, 5)


def add_packages(folder: str, ahead_of: list[str]) -> None:
    """Put a folder, with what its `.pth` files add, before the first of those that is on the path."""
    if not os.path.isdir(folder):
        return
    known = len(sys.path)
    site.addsitedir(folder)
    place = next((index for index, entry in enumerate(sys.path[:known]) if entry in ahead_of), known)
    sys.path[place:] = sys.path[known:] + sys.path[place:known]


def add_all_packages() -> None:
    in_venv = sys.prefix != sys.base_prefix
    # One that a script has made or entered is meant to win.
    in_other_venv = in_venv and sys.executable != os.environ.get("SKILLCELL_PYTHON")
    of_machine = [] if in_other_venv else site.getsitepackages()
    add_packages(PINNED, of_machine)
    add_packages(BUILT_IN, of_machine if sys.version_info >= OLDEST_FOR_BUILT_IN else [])
    if not in_venv:
        version = f"python{sys.version_info.major}.{sys.version_info.minor}"
        add_packages(os.path.expanduser(f"~/.local/lib/{version}/site-packages"), of_machine)


class SkillInPlaceOfWorkingDirectory:
    """Python puts the working directory on the path only after this file has run, so an import has to notice it."""

    def __init__(self) -> None:
        self.spellings = {"", os.getcwd()} - set(sys.path)

    def find_spec(self, *_: object) -> None:
        places = [index for index, entry in enumerate(sys.path) if entry in self.spellings]
        if places:
            sys.path[places[-1]] = SKILL
            self.spellings = set()


def may_import_from_working_directory(is_first_program: bool) -> bool:
    if (os.getcwd() + "/").startswith(SKILL + "/"):
        return True
    can_be_listed = bool(os.stat(".").st_mode & stat.S_IRUSR)
    return can_be_listed and not is_first_program and "SKILLCELL_CWD" in os.environ


def add_skill() -> None:
    # For a call's first program it is set, to the name of its module if it is one.
    first = os.environ.pop("SKILLCELL_FIRST", None)
    runs_a_file = getattr(sys, "argv", [""])[0] not in ("", "-", "-c", "-m")
    adds_working_directory = not runs_a_file and not getattr(sys.flags, "safe_path", False)
    if adds_working_directory and not may_import_from_working_directory(first is not None):
        sys.meta_path.insert(0, SkillInPlaceOfWorkingDirectory())
    sys.path += [SKILL] if runs_a_file else [SKILL, f"{SKILL}/scripts"]
    # The skill's rule is for its own module, and not for one of the machine's that has the same name.
    own = f"{SKILL}/scripts/{(first or '').partition('.')[0]}"
    if first and (os.path.isdir(own) or os.path.isfile(f"{own}.py")):
        sys.path.insert(0, f"{SKILL}/scripts")


def run_the_machines_own() -> None:
    """This file hides the installation's own of the same name."""
    for folder in sys.path:
        path = f"{folder}/sitecustomize.py"
        if path != __file__ and os.path.isfile(path):
            with open(path, "rb") as file:
                exec(compile(file.read(), path, "exec"), {"__name__": __name__, "__file__": path})
            return


run_the_machines_own()
add_all_packages()
add_skill()
