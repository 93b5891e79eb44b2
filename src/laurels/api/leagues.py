"""Reading the groups of a league."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from laurels.api import limits
from laurels.api.operations import Request, operation
from laurels.api.standings import Page
from laurels.api.values import Id, Offset


class LeaguePage(Page):
    """A group, ranked among its own players. `total` counts the ranked, and `seated` everyone.

    `group` is null for a player who has no seat. `zone` is the player's own, even if they have no entry.
    """

    division: str
    group: int | None
    seated: int | None
    zone: Literal["promote", "stay", "demote"] | None


@operation("GET", "/v1/boards/{board}/players/{player}/league", "own or public")
class GetLeague(Request[LeaguePage]):
    """A player's group in the board's league, or just their division if they have no seat."""

    board: str
    player: Id
    period: Annotated[
        str, Meta(description="`current`, `previous`, a date inside the period, or its name.")
    ] = "current"
    details: Annotated[bool, Meta(description="Add count, reports, parts and other details.")] = False


class LeagueGroups(Struct):
    """`total` counts the groups. Each is a page whose own `zone` is null."""

    board: str
    period: str
    total: int
    groups: list[LeaguePage]


@operation("GET", "/v1/boards/{board}/groups", "read")
class ListGroups(Request[LeagueGroups]):
    """The league's groups with their standings: the highest division first, and then by number."""

    board: str
    period: Annotated[
        str, Meta(description="`current`, `previous`, a date inside the period, or its name.")
    ] = "current"
    division: Annotated[str | None, Meta(description="Only the groups of this division.")] = None
    limit: Annotated[int, Meta(ge=1, le=limits.LISTED_GROUPS)] = 10
    offset: Offset = 0
