"""Import and export. Polars is slow to load, so a module is imported only when its operation is called."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from laurels.api.transfer import Export, Import, ImportFriends
from laurels.files import apart

HANDLERS: dict[type[Any], Callable[..., Any]] = {
    Export: lambda *arguments: resolve_name(f"{__name__}.exports:export")(*arguments)
}
UPLOADS: dict[type[Any], Callable[..., Any]] = {
    Import: partial(apart.read, f"{__name__}.importing:import_scores"),
    ImportFriends: partial(apart.read, f"{__name__}.friends:import_friends"),
}
