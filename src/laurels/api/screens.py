"""The reads that fill a search box or a profile screen in one call."""

from typing import Annotated

from msgspec import Meta, Struct

from laurels.api import limits
from laurels.api.operations import InGame, Request, operation
from laurels.api.standings import Freezable, Page, Read, Standing
from laurels.api.values import Id, Limit, Score


@operation("GET", "/v1/boards/{board}/search", "public")
class Search(Read[Page], kw_only=True):
    """The player whose id is `q`, then those whose name is `q`, then the best whose names match it."""

    q: Annotated[
        str,
        Meta(
            max_length=limits.TEXT_BYTES,
            description="An id, or the starts of a name's words. Case and accents are ignored in names.",
        ),
    ]
    in_ids: Annotated[
        bool, Meta(description="Among the best 100,000, match the id of a nameless player as a name.")
    ] = False
    limit: Annotated[int, Meta(ge=1, le=limits.MOST_SEARCH_ENTRIES)] = limits.SEARCH_ENTRIES


class PlayerStandings(Struct, omit_defaults=True):
    """Each has its `board`. `next` is given if `limit` left some out. Send it as `after` for the rest."""

    standings: list[Standing]
    next: str | None = None


@operation("GET", "/v1/players/{player}/standings", "public")
class ListStandings(InGame[PlayerStandings]):
    """A player's current standing on each board that the key or token reaches, in order of name."""

    player: Id
    prefix: Annotated[str, Meta(description="Only the boards whose names start with this.")] = ""
    window: Annotated[
        str | None, Meta(description="Boards that lack it are left out. Default: each board's first.")
    ] = None
    limit: Limit = limits.PAGE_ENTRIES
    after: Annotated[str | None, Meta(description="Only the boards whose names sort after this.")] = None


class HistoryEntry(Struct, omit_defaults=True):
    """A player's rank among the `total` of one period."""

    period: str
    rank: int
    score: Score
    total: int
    display: str | None = None


class RankHistory(Freezable):
    board: str
    window: str
    entries: list[HistoryEntry]


@operation("GET", "/v1/boards/{board}/players/{player}/history", "public")
class GetHistory(Request[RankHistory]):
    """The latest periods in which a player is ranked, newest first."""

    board: str
    player: Id
    window: Annotated[str | None, Meta(description="Default: the board's first window.")] = None
    limit: Annotated[int, Meta(ge=1, le=limits.HISTORY_PERIODS)] = 30
