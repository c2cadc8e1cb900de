"""A terminal with no size and no colours, and argparse spared the time of asking about them."""

import _colorize
import argparse
import errno
import os
import shutil
from typing import Any, NoReturn

from _skillcell.patch import assign, returning

_stock_terminal_size = shutil.get_terminal_size
_PLAIN = _colorize.theme_no_color.argparse


def _terminal_size(fallback: tuple[int, int] = (80, 24)) -> os.terminal_size:
    # argparse asks for every argument, and the stock answer takes three exceptions.
    variables = vars(os.environ)["_data"]
    if b"COLUMNS" in variables or b"LINES" in variables:
        return _stock_terminal_size(fallback)
    return os.terminal_size(fallback)


def _no_terminal(_descriptor: int = 1, /) -> NoReturn:
    raise OSError(errno.ENOTTY, os.strerror(errno.ENOTTY))


def _no_color(formatter: Any, _color: bool) -> None:
    formatter._theme = _PLAIN
    formatter._decolor = str


def install() -> None:
    assign(os, get_terminal_size=_no_terminal)
    assign(shutil, get_terminal_size=_terminal_size)
    # The host would show colours as escaped text.
    assign(_colorize, COLORIZE=False)
    assign(argparse.HelpFormatter, _set_color=_no_color)
    # Before 3.14 a stray `%` in a help text broke only `--help`, and scripts rely on that.
    assign(vars(argparse)["_ActionsContainer"], _check_help=returning(None))
    # Python ships no translations of argparse, so looking for them is time lost.
    assign(argparse, _=str, ngettext=lambda one, many, count: one if count == 1 else many)
