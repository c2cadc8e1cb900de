"""Keeps the standard library from the machine's own data: file types, zones and locales.

The host would report each look as a denial.
"""

import gettext
import locale
import mimetypes
import os
import tempfile
import zoneinfo

from _skillcell.layout import LIB, SCRATCH, ZONES
from _skillcell.patch import assign
from _skillcell.stopping import stop

_stock_setlocale = vars(locale)["_setlocale"]
_CATEGORIES = ("LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES")


def _from_environment(category: int) -> list[str]:
    variables = [name for name in _CATEGORIES if category in (locale.LC_ALL, getattr(locale, name))]
    get = os.environ.get
    return [get("LC_ALL") or get(name) or get("LANG") or "C" for name in variables]


def _setlocale(category: int, name: str | None = None, /) -> object:
    """This C library takes any name, and then formats and sorts as in `C`."""
    if name is not None:
        for wanted in name.split(";") if name else _from_environment(category):
            if wanted.partition(".")[0] not in ("C", "POSIX"):
                stop(f"the sandbox has only the locale C, not {wanted}")
    return _stock_setlocale(category, name)


def install() -> None:
    tempfile.tempdir = SCRATCH
    mimetypes.knownfiles.clear()
    zoneinfo.reset_tzpath([ZONES])
    assign(gettext, _default_localedir=f"{LIB}/locale")
    assign(locale, _setlocale=_setlocale)
