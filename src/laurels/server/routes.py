"""Finding the route that a method and a path name."""

from collections.abc import Awaitable, Callable, Iterable
from operator import itemgetter
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from laurels.api.errors import Error
from laurels.api.operations import WITHOUT_KEY, Access
from laurels.server.heads import Head, Headers, head_of
from laurels.server.metrics import RouteCounters

if TYPE_CHECKING:
    from laurels.server.calls import Call

Handler = Callable[["Call"], Awaitable[Any] | None]
"""Either gives an awaitable of what `Call.respond` takes, or sees to it that `Call.respond` is called."""

_ALWAYS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
# Callers are known by a header, never by a cookie, so another origin gains nothing that it did not bring.
ANY_ORIGIN = [(b"access-control-allow-origin", b"*")]


class Route:
    """One HTTP route.

    `path` is a template such as `/v1/boards/{board}`. With `access` None, nobody is asked for a key.
    """

    def __init__(
        self,
        method: str,
        path: str,
        access: Access | None,
        handler: Handler,
        content_type: str = "application/json",
        headers: Headers = (),
    ) -> None:
        self.method = method
        self.path = path
        self.access = access
        self.handler = handler
        self.is_submit = self.serves_in_outages = False
        self.is_logged = access == "admin" and method != "GET"
        self.any_origin = access in WITHOUT_KEY
        self._headers = (*_ALWAYS, *(ANY_ORIGIN if self.any_origin else ()), *headers)
        self.ok = self.head(200, content_type)
        self.places = [(part[1:-1], place) for place, part in enumerate(path.split("/")) if "{" in part]
        self.counters = RouteCounters(method, path)

    def head(self, status: int, content_type: str | None, more: Headers = ()) -> Head:
        typed = [(b"content-type", content_type.encode())] if content_type else []
        return head_of(status, (*typed, *self._headers, *more))


class Router:
    """Routes grouped by shape: how many parts a path has, and which of them are fixed words."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self.routes = list(routes)
        shapes: dict[tuple[int, tuple[int, ...]], dict[Any, dict[bytes, Route]]] = {}
        for route in self.routes:
            parts = route.path.split("/")
            fixed = tuple(place for place, part in enumerate(parts) if "{" not in part)
            methods = shapes.setdefault((len(parts), fixed), {}).setdefault(itemgetter(*fixed)(parts), {})
            methods[route.method.encode()] = route
            if route.method == "GET":
                methods[b"HEAD"] = route
        self._shapes: dict[int, list[tuple[Callable[[list[str]], Any], dict[Any, dict[bytes, Route]]]]] = {}
        for (length, fixed), paths in sorted(shapes.items(), key=lambda shape: -len(shape[0][1])):
            self._shapes.setdefault(length, []).append((itemgetter(*fixed), paths))

    def find(self, method: bytes, parts: list[str]) -> Route | None:
        for fixed_words, paths in self._shapes.get(len(parts), ()):
            methods = paths.get(fixed_words(parts))
            if methods and method in methods:
                return methods[method]
        return None

    def at(self, parts: list[str]) -> dict[bytes, Route]:
        """Every route of a path, by method."""
        found: dict[bytes, Route] = {}
        for fixed_words, paths in self._shapes.get(len(parts), ()):
            found = paths.get(fixed_words(parts), {}) | found
        return found


def path_fields(route: Route, parts: list[str]) -> dict[str, Any]:
    """The values in a path. They are decoded after the split, so that an id can hold a slash."""
    fields = {}
    for name, place in route.places:
        value = parts[place]
        if "%" in value or not value.isascii():
            try:
                value = unquote(value, errors="strict")
                value.encode()
            except UnicodeError as error:
                raise Error(
                    "invalid", f"`{name}` in the path is not UTF-8. Percent-encode its UTF-8 bytes."
                ) from error
        elif not value:
            raise Error("not_found", f"The path has no `{name}`. Its form is {route.path}.")
        fields[name] = value
    return fields
