"""The API keys of a server."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from laurels.api.operations import Request, operation
from laurels.api.values import Reason

Role = Literal["read", "write", "admin"]


class Key(Struct):
    """`boards` is null for a key that may use every board."""

    id: str
    role: Role
    boards: list[str] | None
    name: str | None
    created: datetime


class NewKey(Key):
    """`key` is the secret. It is stored hashed, so this is the only time that it is shown."""

    key: str


class Keys(Struct):
    keys: list[Key]


@operation("POST", "/v1/keys", "admin")
class CreateKey(Request[NewKey]):
    """Make a key, for all boards or only some."""

    role: Role
    boards: list[str] | None = None
    name: str | None = None
    reason: Reason = None


@operation("GET", "/v1/keys", "admin")
class ListKeys(Request[Keys]):
    """List the keys, without their secrets."""


@operation("DELETE", "/v1/keys/{id}", "admin")
class RevokeKey(Request[None]):
    """Revoke a key, and the player tokens made with it."""

    id: str
    reason: Reason = None
