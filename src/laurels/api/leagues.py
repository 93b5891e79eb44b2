"""Reading a player's group in a league."""

from typing import Annotated, Literal

from msgspec import Meta

from laurels.api.operations import Request, operation
from laurels.api.standings import Page
from laurels.api.values import Id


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
