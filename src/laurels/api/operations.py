"""The table of operations. The routes, the OpenAPI document and both transports are derived from it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Generic, Literal, TypeVar, get_args

import msgspec
from msgspec import UNSET, UnsetType
from msgspec import inspect as types

from laurels.api.errors import Error
from laurels.api.games import DEFAULT_GAME, GameName
from laurels.api.type_errors import REFUSED, explain

Reply = TypeVar("Reply")

Access = Literal["public", "own or public", "own", "read", "write", "admin"]
"""The least access that an operation needs. Each level includes those before it.

`public` is any player token, or no key on a public board. `own` is the token of the player in the path.
`own or public` is `public` on a public board, and `own` on any other.
"""
WITHOUT_KEY: frozenset[Access] = frozenset({"public", "own or public", "own"})

MustExist = Annotated[
    bool, msgspec.Meta(description="Answer 404 rather than make it. The header `If-Match: *` says the same.")
]


class Request(msgspec.Struct, Generic[Reply], forbid_unknown_fields=True):
    """What a caller sends. `Request[Page]` is answered with a `Page`."""

    def sent(self) -> dict[str, Any]:
        """The fields that the caller gave, for requests that change only those. A `reason` is not one."""
        fields = msgspec.structs.asdict(self)
        return {name: value for name, value in fields.items() if value is not UNSET and name != "reason"}


class InGame(Request[Reply], kw_only=True):
    """A request that names no board, and keeps to one game.

    A key that has a game may send only these, and requests whose path names one of its game's boards.
    """

    game: Annotated[GameName | None, msgspec.Meta(description="The game, if not the key's or `default`.")] = (
        None
    )

    @property
    def chosen_game(self) -> str:
        return self.game or DEFAULT_GAME


def changes_to(settings: type[msgspec.Struct], base: type = Request) -> Any:
    """A base class for an update request: it has every field of `settings`, and each is optional."""
    fields = [(each.name, each.type | UnsetType, UNSET) for each in msgspec.structs.fields(settings)]
    return msgspec.defstruct(f"{settings.__name__}Changes", fields, bases=(base,))


@dataclass(frozen=True)
class Operation:
    """A field goes in the path if the path names it, in the body if `body` does, else in the query."""

    request: type[Request[Any]]
    reply: Any
    method: str
    path: str
    access: Access
    body: frozenset[str]


OPERATIONS: dict[type[Request[Any]], Operation] = {}

AnyRequest = TypeVar("AnyRequest", bound=Request[Any])


def operation(
    method: str, path: str, access: Access, body: tuple[str, ...] | None = None
) -> Callable[[type[AnyRequest]], type[AnyRequest]]:
    """Add a request to the table. By default PUT, PATCH and POST carry their fields in the body."""

    def register(request: type[AnyRequest]) -> type[AnyRequest]:
        outside_path = [name for name in request.__struct_fields__ if f"{{{name}}}" not in path]
        if issubclass(request, InGame):
            outside_path.remove("game")
        default_body = () if method in ("GET", "DELETE") else outside_path
        (reply,) = next(get_args(base) for base in request.__orig_bases__ if get_args(base))  # type: ignore[attr-defined]
        fields = frozenset(default_body if body is None else body)
        OPERATIONS[request] = Operation(request, reply, method, path, access, fields)
        return request

    return register


def bare_type(kind: types.Type) -> types.Type:
    """`kind` without its description, and without null as an option."""
    if isinstance(kind, types.Metadata):
        return bare_type(kind.type)
    if isinstance(kind, types.UnionType):
        options = tuple(option for option in kind.types if not isinstance(option, types.NoneType))
        return bare_type(options[0]) if len(options) == 1 else types.UnionType(options)
    return kind


Checked = TypeVar("Checked")


def checked(kind: type[Checked], value: Any, name: str = "", *, strict: bool = True) -> Checked:
    """Convert plain values to `kind`, or raise `invalid`. `name` is what the error calls the value.

    With `strict=False`, text is accepted for numbers and booleans.
    """
    try:
        return msgspec.convert(value, kind, strict=strict)
    except REFUSED as error:
        raise Error("invalid", explain(kind, value, name, strict)) from error
