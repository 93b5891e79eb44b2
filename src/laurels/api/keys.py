"""The API keys of a server."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from laurels.api.operations import InGame, Request, operation
from laurels.api.values import Id, Reason

Role = Literal["read", "write", "admin"]


class Key(Struct):
    """`boards` is null for a key that may use every board, and `game` for one that may use every game."""

    id: str
    role: Role
    boards: list[str] | None
    name: str | None
    created: datetime
    game: str | None = None


class NewKey(Key, kw_only=True):
    """`key` is the secret. It is stored hashed, so this is the only time that it is shown.

    It is null in the reply to a repeated `request_id`.
    """

    key: str | None


class OwnKey(Struct):
    """What the caller may do. `id` is null in process, where there is no key and everything is allowed."""

    id: str | None
    role: Role
    boards: list[str] | None
    game: str | None


class Keys(Struct):
    keys: list[Key]


@operation("POST", "/v1/keys", "admin", body=("role", "boards", "name", "game", "request_id", "reason"))
class CreateKey(InGame[NewKey]):
    """Make a key: for the whole server, one `game`, or some `boards`. `level-*` is a prefix."""

    role: Role
    boards: list[str] | None = None
    name: str | None = None
    request_id: Annotated[Id | None, Meta(description="Sending it again makes no second key.")] = None
    reason: Reason = None


@operation("GET", "/v1/key", "read")
class GetOwnKey(Request[OwnKey]):
    """Read the role and reach of the key that is sent."""


@operation("GET", "/v1/keys", "admin")
class ListKeys(InGame[Keys]):
    """List the keys without their secrets: all of them, unless a game is chosen."""


@operation("DELETE", "/v1/keys/{id}", "admin")
class RevokeKey(InGame[None]):
    """Revoke a key, and the player tokens made with it."""

    id: str
    reason: Reason = None
