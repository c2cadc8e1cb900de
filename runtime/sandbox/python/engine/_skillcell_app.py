"""What componentize-py imports, once, before it takes the snapshot that every cell starts from.

Code objects and modules remember where they were loaded from. So the library is first gathered at
`/python/lib`, where cells will find it, and nothing is imported until it is there.
"""

import os
import sys

# componentize-py mounts its scratch copy of the standard library at the first path, and the folder
# that `build.py` prepared at the second.
HOME = "/python"
WORK = "/0"
LIB = "/python/lib"


def copy_tree(source: str, target: str) -> None:
    for folder, _, files in os.walk(source):
        destination = target + folder.removeprefix(source)
        os.makedirs(destination, exist_ok=True)
        for name in files:
            with open(f"{folder}/{name}", "rb") as old, open(f"{destination}/{name}", "wb") as new:
                new.write(old.read())


def gather_library() -> None:
    names = os.listdir(HOME)
    os.mkdir(LIB)
    for name in names:
        os.rename(f"{HOME}/{name}", f"{LIB}/{name}")
    copy_tree(f"{WORK}/lib", LIB)
    sys.path[:] = [LIB, f"{LIB}/site-packages", "/world", "/bundled"]
    sys.path_importer_cache.clear()
    sys.dont_write_bytecode = True
    vars(sys)["_stdlib_dir"] = LIB
    sys.modules["encodings"].__path__[:] = [f"{LIB}/encodings"]
    for module in sys.modules.values():
        file = getattr(module, "__file__", "")
        if file.startswith(f"{HOME}/") and not file.startswith(LIB):
            module.__file__ = LIB + file.removeprefix(HOME)


gather_library()

from _skillcell import errors, process

# Other modules keep what these two replace, as soon as they are imported.
errors.renumber()
process.install()

from _skillcell import library

library.prepare()
copy_tree(LIB, f"{WORK}/out/lib")
with open(f"{WORK}/out/modules.txt", "w") as listing:
    listing.writelines(f"{name}\n" for name in library.importable())

from _skillcell import heap, snapshot
from _skillcell.runner import Runner

__all__ = ["Runner"]

snapshot.prepare()
with open(f"{WORK}/out/objects", "wb") as objects:
    objects.write(heap.census())
with open(f"{WORK}/out/classes", "wb") as classes:
    classes.write(errors.classes())
heap.settle()
