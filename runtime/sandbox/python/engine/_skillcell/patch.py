"""Replacing parts of modules that we do not own."""

import gc
import os
import sys
from collections.abc import Callable


def assign(owner: object, **attributes: object) -> None:
    for name, value in attributes.items():
        setattr(owner, name, value)


def returning(value: object) -> Callable[..., object]:
    """A function that takes any arguments and does nothing."""
    return lambda *_args, **_kwargs: value


def replace_builtins(module: object, **functions: Callable[..., object]) -> None:
    """Like a built-in function, a static method does not bind when a class keeps it."""
    for name, function in functions.items():
        stock = getattr(module, name, None)
        replacement = staticmethod(function)
        assign(replacement, __name__=name, __qualname__=name)
        setattr(module, name, replacement)
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            if stock in able:
                able.add(replacement)


def amend_type(kind: type, **attributes: object) -> None:
    """Replace methods of a built-in type, which `setattr` refuses. Build time only."""
    [namespace] = gc.get_referents(vars(kind))
    namespace.update(attributes)
    sys._clear_internal_caches()
