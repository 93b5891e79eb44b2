"""Players, with their friend lists and tokens."""

from datetime import datetime
from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.operations import InGame, MustExist, operation
from laurels.api.values import (
    Id,
    Limit,
    Moment,
    Offset,
    Reason,
    check_attrs,
    check_count,
    checked_text,
    matching,
)

LANGUAGE = "language"
"""The attribute that chooses the text of a player's digests."""

Visibility = Literal["public", "anonymous", "private"]


class Device(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A push address. FCM has two kinds: a registration `token`, or an installation id (`fid`)."""

    channel: Literal["fcm", "apns", "wechat"]
    address: Annotated[str, matching(r"^[!-~]+\Z", "ASCII text without spaces", 4096)]
    kind: Literal["token", "fid"] = "token"


class Player(Struct, omit_defaults=True):
    """It is `partial` if a key may not see all of it. The hidden fields then show their defaults."""

    player: str
    name: str | None
    attrs: dict[str, str]
    timezone: str | None
    notify: bool
    devices: list[Device]
    banned: bool
    visibility: Visibility
    partial: bool = False


class Players(Struct):
    players: list[Player]


class FriendList(Struct):
    player: str
    friends: list[str]


class Token(Struct):
    token: str
    expires: datetime


@operation("PUT", "/v1/players/{player}", "write")
class SetPlayer(InGame[Player]):
    """Make a player or change the fields sent. `attrs` merge by key. `banned` and `since` need an admin."""

    player: Id
    name: str | UnsetType | None = UNSET
    attrs: dict[str, str | None] | UnsetType = UNSET
    timezone: str | UnsetType | None = UNSET
    language: Annotated[
        str | UnsetType | None, Meta(description="Sets the attribute `language`, which digests go by.")
    ] = UNSET
    notify: bool | UnsetType = UNSET
    devices: Annotated[list[Device], Meta(max_length=limits.DEVICES)] | UnsetType = UNSET
    banned: bool | UnsetType = UNSET
    visibility: Visibility | UnsetType = UNSET
    since: Annotated[
        Moment, Meta(description="When `attrs` took effect. It revises finished periods. Default: now.")
    ] = UNSET
    must_exist: MustExist | UnsetType = UNSET
    reason: Reason = None

    def __post_init__(self) -> None:
        self.player = checked_text(self.player, "player")
        if isinstance(self.name, str):
            checked_text(self.name, "name")
        if self.language is not UNSET:
            self.attrs, self.language = {**(self.attrs or {}), LANGUAGE: self.language}, UNSET
        if self.attrs is not UNSET:
            check_attrs(self.attrs)
        if self.since is None:
            self.since = UNSET
        if self.since is not UNSET and not self.attrs:
            raise Error(
                "invalid", "`since` dates the `attrs` that are sent with it. Send some, or leave it out."
            )

    @property
    def may_make(self) -> bool:
        """A ban or unban alone does not, unless asked to: its id may be mistyped, or have been erased."""
        return self.sent().keys() != {"player", "game", "banned"} and not self.must_exist


@operation("GET", "/v1/players/{player}", "read")
class GetPlayer(InGame[Player]):
    """Read a player."""

    player: Id


@operation("GET", "/v1/players", "read")
class ListPlayers(InGame[Players]):
    """List a game's players, ranked or not, oldest first. With `q`, an exact id or name comes first."""

    q: Annotated[
        Annotated[str, Meta(max_length=limits.TEXT_BYTES)] | None,
        Meta(description="An id, or the starts of a name's words."),
    ] = None
    banned: Annotated[bool, Meta(description="Only those who are banned.")] = False
    board: Annotated[str | None, Meta(description="Only this board's members, and those with a report.")] = (
        None
    )
    limit: Limit = 100
    offset: Offset = 0


@operation("DELETE", "/v1/players/{player}", "admin")
class ErasePlayer(InGame[None]):
    """Remove a player from storage, boards and friend lists. Finished periods keep an anonymous entry."""

    player: Id
    reason: Reason = None


def _checked_friends(friends: list[Id], field: str) -> list[Id]:
    check_count(friends, field, limits.FRIENDS)
    return [checked_text(friend, field) for friend in friends]


@operation("PUT", "/v1/players/{player}/friends", "write")
class SetFriends(InGame[FriendList]):
    """Replace the list of those whom this player sees."""

    player: Id
    friends: list[Id]

    def __post_init__(self) -> None:
        self.player = checked_text(self.player, "player")
        self.friends = _checked_friends(self.friends, "friends")


@operation("PATCH", "/v1/players/{player}/friends", "write")
class ChangeFriends(InGame[FriendList]):
    """Add to a friend list, then remove from it."""

    player: Id
    add: list[Id] = []
    remove: list[Id] = []

    def __post_init__(self) -> None:
        self.player = checked_text(self.player, "player")
        self.add = _checked_friends(self.add, "add")
        self.remove = _checked_friends(self.remove, "remove")


@operation("GET", "/v1/players/{player}/friends", "read")
class GetFriends(InGame[FriendList]):
    """Read a friend list."""

    player: Id


@operation("POST", "/v1/players/{player}/token", "write")
class MakeToken(InGame[Token]):
    """A read-only token for a game client. It lasts an hour, and dies with its key or player."""

    player: Id
