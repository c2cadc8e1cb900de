"""pip, unable to start a program.

`--only-binary` does not stop it from building a dependency that a wheel names by its address.
"""

from __future__ import annotations

import os
import runpy
import sys
from typing import Any

STARTS = {"subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system"}


def refuse(event: str, arguments: tuple[Any, ...]) -> None:
    # The user's own, which may hold the index's password.
    if event in STARTS and os.path.basename(arguments[0] or "") != "keyring":
        raise PermissionError("a dependency would have to be built, which runs its code")


sys.addaudithook(refuse)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
