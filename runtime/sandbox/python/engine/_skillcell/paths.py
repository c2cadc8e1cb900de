"""Paths and the working directory.

The C library keeps the working directory as the text that it was given, and joins that to each
relative path. So it takes the empty path for that folder, and does not see it move or go.
"""

import os
import posix
from collections.abc import Callable
from typing import Any

from _skillcell import descriptors, errors
from _skillcell.patch import replace_builtins

_cwd_is_removed = False


def checked(path: Any, dir_fd: int | None = None) -> Any:
    """The path as `str` or `bytes`, unless it can name nothing."""
    path = os.fspath(path)
    if not path:
        raise errors.named("ENOENT", path)
    if _cwd_is_removed and dir_fd is None and not os.path.isabs(path):
        first, _, rest = os.fsdecode(path).partition("/")
        if first != "..":
            raise errors.named("ENOENT", path)
        return os.path.join(os.path.dirname(posix.getcwd()), rest)
    return path


def absolute(path: str | bytes) -> str:
    """Unlike `abspath`, this leaves each `..` for the host, which knows what is a link."""
    return os.path.join(posix.getcwd(), os.fsdecode(path))


def _getcwd() -> str:
    if _cwd_is_removed:
        raise errors.named("ENOENT")
    return posix.getcwd()


def _getcwdb() -> bytes:
    return os.fsencode(_getcwd())


def _chdir(path: Any) -> None:
    global _cwd_is_removed
    if path == os.curdir:
        return
    posix.chdir(checked(path))
    _cwd_is_removed = False
    posix.chdir(os.path.realpath(posix.getcwd()))


def _cwd_within(folder: str | bytes) -> str | None:
    """The rest of the working directory's path, if it is `folder` or inside it."""
    cwd = posix.getcwd()
    parent, name = os.path.split(absolute(folder).rstrip("/"))
    # Nearly always this settles it, with no call to the host.
    if name not in cwd.split("/"):
        return None
    resolved = os.path.join(os.path.realpath(parent), name)
    return cwd.removeprefix(resolved) if f"{cwd}/".startswith(f"{resolved}/") else None


def _last_name(path: str | bytes) -> str:
    return os.path.basename(os.fsdecode(path).rstrip("/"))


def _rename(
    src: Any, dst: Any, *, src_dir_fd: int | None = None, dst_dir_fd: int | None = None
) -> None:
    global _cwd_is_removed
    try:
        source, target = checked(src, src_dir_fd), checked(dst, dst_dir_fd)
    except FileNotFoundError:
        raise errors.named("ENOENT", os.fspath(src), os.fspath(dst)) from None
    for path, folder in ((source, src_dir_fd), (target, dst_dir_fd)):
        # The host would work the dots out, and move the folder that they lead to.
        if _last_name(path) in (os.curdir, os.pardir):
            try:
                posix.stat(path, dir_fd=folder)
            except OSError:
                break
            raise errors.named("EBUSY", source, target)
    rest = _cwd_within(source) if src_dir_fd is None and dst_dir_fd is None else None
    new_cwd = None if rest is None else os.path.realpath(absolute(target)) + rest
    replaces_cwd = rest is None and dst_dir_fd is None and _cwd_within(target) == ""
    posix.rename(source, target, src_dir_fd=src_dir_fd, dst_dir_fd=dst_dir_fd)
    _cwd_is_removed |= replaces_cwd
    if new_cwd and not _cwd_is_removed:
        posix.chdir(new_cwd)


def _rmdir(path: Any, *, dir_fd: int | None = None) -> None:
    global _cwd_is_removed
    path = checked(path, dir_fd)
    if _last_name(path) == os.curdir:
        posix.stat(path, dir_fd=dir_fd)
        raise errors.named("EINVAL", path)
    is_cwd = dir_fd is None and _cwd_within(path) == ""
    posix.rmdir(path, dir_fd=dir_fd)
    _cwd_is_removed |= is_cwd


def _truncate(path: Any, length: int) -> None:
    if isinstance(path, int):
        os.ftruncate(path, length)
        return
    path = checked(path)
    # The C library opens the file to write, which fails in other ways.
    posix.stat(path)
    posix.truncate(path, length)


def _checking(stock: Callable[..., object]) -> Callable[..., object]:
    def call(path: Any, *args: object, **options: Any) -> object:
        if isinstance(path, int):
            return stock(descriptors.channel(path).real, *args, **options)
        return stock(checked(path, options.get("dir_fd")), *args, **options)

    return call


def _listdir(path: Any = None) -> Any:
    return posix.listdir(checked("." if path is None else path))


def _scandir(path: Any = None) -> Any:
    return posix.scandir(checked("." if path is None else path))


def install() -> None:
    replace_builtins(os, getcwd=_getcwd, getcwdb=_getcwdb, chdir=_chdir)
    replace_builtins(os, rename=_rename, replace=_rename, rmdir=_rmdir)
    replace_builtins(os, listdir=_listdir, scandir=_scandir, truncate=_truncate)
    for name in ("remove", "unlink", "readlink", "utime"):
        replace_builtins(os, **{name: _checking(getattr(posix, name))})
