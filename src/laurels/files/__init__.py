"""Import and export. Polars is slow to load, so a module is imported only when its operation is called."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from laurels.api.transfer import Export, Import, ImportFriends


def _on_demand(function: str) -> Callable[..., Any]:
    return lambda *arguments: resolve_name(f"{__name__}.{function}")(*arguments)


HANDLERS: dict[type[Any], Callable[..., Any]] = {Export: _on_demand("exporting:export")}
UPLOADS: dict[type[Any], Callable[..., Any]] = {
    Import: _on_demand("importing:import_scores"),
    ImportFriends: _on_demand("friends:import_friends"),
}
