"""A board's members: joining, leaving and disqualification."""

from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, Struct, UnsetType

from laurels.api.operations import Request, operation
from laurels.api.values import Id, Limit, Offset, Reason, checked_text


class Member(Struct, omit_defaults=True):
    """`joined` is null for a player who is not a member. Such a player can still be disqualified.

    On a board with a league, `division` is that of the player's latest seat, move or assignment.
    """

    player: str
    joined: datetime | None
    disqualified: bool
    division: str | None = None


class Members(Struct):
    board: str
    total: int
    members: list[Member]


@operation("PUT", "/v1/boards/{board}/members/{player}", "write")
class SetMember(Request[Member]):
    """Join a board. With `disqualified`, which needs an admin, ban or unban the player on it instead."""

    board: str
    player: Id
    disqualified: bool | UnsetType = UNSET
    division: (
        Annotated[str, Meta(description="Where the league seats them next. Needs an admin.")] | UnsetType
    ) = UNSET
    reason: Reason = None

    def __post_init__(self) -> None:
        self.player = checked_text(self.player, "player")

    @property
    def admin_fields(self) -> list[str]:
        """The fields sent that only an admin may send."""
        return [name for name in self.sent() if name not in ("board", "player")]


@operation("DELETE", "/v1/boards/{board}/members/{player}", "write")
class RemoveMember(Request[None]):
    """Take a player off the board's periods that have not ended. A later report starts from nothing."""

    board: str
    player: Id


@operation("GET", "/v1/boards/{board}/members", "read")
class ListMembers(Request[Members]):
    """The board's members, in the order that they joined."""

    board: str
    disqualified: Annotated[bool, Meta(description="List the disqualified players, members or not.")] = False
    limit: Limit = 100
    offset: Offset = 0
