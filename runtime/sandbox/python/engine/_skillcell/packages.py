"""The built-in third-party packages: which are in the snapshot, and what they need changed."""

import importlib
import sys
import zoneinfo
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from _skillcell import transport
from _skillcell.patch import assign

_PRELOADED = (
    *("bs4", "dotenv", "jinja2", "markdown", "openpyxl", "pypdf", "requests", "yaml"),
    *("dateutil.parser", "dateutil.relativedelta", "dateutil.rrule", "dateutil.tz"),
    *("defusedxml.ElementTree", "defusedxml.minidom", "defusedxml.sax"),
    *("packaging.version", "typing_extensions"),
)

# Pure packages that the preloaded ones look for once, as they are imported.
COMPANIONS = frozenset({"chardet", "fontTools", "html5lib", "simplejson"})


def _adapt_urllib3(module: ModuleType) -> None:
    for connection in (module.HTTPConnection, module.HTTPSConnection):
        # The host checks every certificate.
        assign(connection, connect=transport.connect, is_verified=True)


_ADAPTERS: dict[str, Callable[[ModuleType], None]] = {
    "urllib3.connection": _adapt_urllib3,
    # Both would otherwise look in places that the script never named.
    "requests.utils": lambda module: assign(module, NETRC_FILES=()),
    "dateutil.tz.tz": lambda module: assign(module, TZFILES=[], TZPATHS=[*zoneinfo.TZPATH]),
}


class _AdaptingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _ADAPTERS[self.name](module)


class _AdaptingFinder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name in _ADAPTERS else None
        if spec and spec.origin:
            spec.loader = _AdaptingLoader(name, spec.origin)
        return spec


def install() -> None:
    # It stays, to adapt the versions that a skill pins as well.
    sys.meta_path.insert(0, _AdaptingFinder)
    for name in _PRELOADED:
        importlib.import_module(name)
