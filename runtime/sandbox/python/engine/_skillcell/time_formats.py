"""`strftime` as on Linux. Given a directive that it lacks, this C library's returns nothing."""

import re
import time
from typing import Any

_stock_strftime = time.strftime

_KNOWN = "aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyY%"
_ANY_OTHER = re.compile(f"%(?![{_KNOWN}])")
_DIRECTIVE = re.compile(r"%(?P<flags>[-_0^#]*)(?P<width>\d*)[EO]?(?P<letter>.?)", re.DOTALL)
_NUMBERS = "CdegGHIjklmMsSuUVwWyY"
_SPACE_PADDED = {"k": "%H", "l": "%I", "e": "%d"}


def strftime(format: str, fields: Any) -> str:
    if not isinstance(format, str) or not _ANY_OTHER.search(format):
        return _stock_strftime(format, fields)
    # This refuses fields that are no time.
    _stock_strftime("", fields)
    return _DIRECTIVE.sub(lambda directive: _expand(directive, fields), format)


def _expand(directive: re.Match[str], fields: Any) -> str:
    flags, letter = directive["flags"], directive["letter"]
    text = _plain(letter, fields)
    if text is None:
        return directive[0]
    width, filler = int(directive["width"] or 0), " "
    padding = flags.replace("^", "").replace("#", "")[-1:]
    if letter in _NUMBERS:
        if padding != "-":
            width = max(width, len(text))
        text = str(int(text))
        if not padding and letter not in _SPACE_PADDED:
            filler = "0"
    if padding == "0":
        filler = "0"
    if "#" in flags and letter in "pZ":
        text = text.lower()
    elif ("^" in flags and letter != "P") or ("#" in flags and letter in "aAbBh"):
        text = text.upper()
    return text.rjust(width, filler)


def _plain(letter: str, fields: Any) -> str | None:
    summer = fields[8]
    match letter:
        case "k" | "l" | "e":
            return _stock_strftime(_SPACE_PADDED[letter], fields)
        case "P":
            return _stock_strftime("%p", fields).lower()
        case "s":
            return str(int(time.mktime(fields)))
        case "Z":
            name = getattr(fields, "tm_zone", None)
            return name or ("" if summer < 0 else time.tzname[summer > 0])
        case "z":
            offset = getattr(fields, "tm_gmtoff", None) or 0
            hours, minutes = divmod(abs(offset) // 60, 60)
            return "" if summer < 0 else f"{'-' if offset < 0 else '+'}{hours:02}{minutes:02}"
        case _ if letter and letter in _KNOWN:
            return _stock_strftime(f"%{letter}", fields)
    return None
