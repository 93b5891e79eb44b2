"""The reads of a board, and what they return."""

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from laurels.api import limits
from laurels.api.operations import Reply, Request, operation
from laurels.api.values import (
    Id,
    Limit,
    Offset,
    Score,
    Tiebreak,
    WrittenScore,
    check_count,
    checked_score,
    encode_json,
)

State = Literal["open", "finished"]


class Entry(Struct, omit_defaults=True, gc=False):
    """A row of a board. `player` is null for someone else who is anonymous.

    `rank` is null for a player who is private, has not qualified or has an `outcome`. `score` is null for one
    who has only an outcome.
    """

    rank: int | None
    player: str | None
    score: Score | None
    at: datetime
    global_rank: int | None = None
    name: str | None = None
    meta: Any = None
    tiebreak: Tiebreak | None = None
    tier: str | None = None
    last_score: Score | None = None
    last_at: datetime | None = None
    count: int | None = None
    parts: dict[str, Score] | None = None
    display: str | None = None
    outcome: str | None = None
    metrics: dict[str, Score] | None = None
    streak: int | None = None
    reports: int | None = None
    attrs: dict[str, str] | None = None
    zone: Literal["promote", "stay", "demote"] | None = None


class Previous(Struct, gc=False):
    """A player's rank and kept score just before a report."""

    rank: int
    score: Score


class Standing(Entry, kw_only=True):
    """A player's kept score and rank in one period. With `approx`, the rank may be out by `error`.

    Only the reply to a report has `improved` and `previous`. Only the first window has `attempts_left`.
    Only a list across boards has `board`.
    """

    period: str
    total: int
    percentile: float | None
    error: int | None = None
    improved: bool | None = None
    previous: Previous | None = None
    revision: int | None = None
    attempts_left: int | None = None
    frozen: bool = False
    board: str | None = None


class Freezable(Struct, omit_defaults=True, kw_only=True):
    """`frozen` says that the reply leaves out the reports received since the board's `freeze_at`."""

    frozen: bool = False


class Heading(Freezable):
    """`revision` is null for an open period. It starts at 0, and rises with each moderator's act."""

    board: str
    window: str
    period: str
    state: State
    revision: int | None
    total: int


def columns_of(kind: type[Struct], rows: Sequence[Struct]) -> dict[str, list[Any]]:
    """Rows as columns, without the optional ones that no row has. What is nested becomes JSON text."""
    columns = {}
    for field in structs.fields(kind):
        values = [getattr(row, field.name) for row in rows]
        if field.required or any(value != field.default for value in values):
            if any(type(value) is Decimal for value in values):  # Frames refuse a mix of the two.
                values = [Decimal(value) if type(value) is int else value for value in values]
            nested = field.type is Any or any(isinstance(value, dict | list) for value in values)
            columns[field.name] = (
                [None if value is None else encode_json(value).decode() for value in values]
                if nested
                else values
            )
    return columns


# A reply with rows. Each library is imported only when its form is asked for.
class _Table(Heading):
    def columns(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        import pandas

        return pandas.DataFrame(self.columns())

    def to_polars(self) -> Any:
        import polars

        return polars.DataFrame(self.columns())

    def to_arrow(self) -> Any:
        import pyarrow

        return pyarrow.table(self.columns())

    def _repr_html_(self) -> str:
        from html import escape

        def cell(value: Any) -> str:
            text = f"{value:f}" if isinstance(value, Decimal) else "" if value is None else str(value)
            return f"<td><bdi>{escape(text)}</bdi></td>"

        columns = self.columns()
        rows = list(zip(*columns.values(), strict=True))
        shown = rows[: limits.PAGE_ENTRIES]
        caption = escape(f"{self.board}, {self.window}, {self.period}: {self.total:,} ranked")
        head = "".join(f"<th>{name}</th>" for name in columns)
        body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in shown)
        rest = f"<p>and {len(rows) - len(shown):,} more rows</p>" if len(rows) > len(shown) else ""
        # The classes keep notebooks from setting a name between dollar signs as mathematics.
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>{caption}</caption>'
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest}"
        )


class Page(_Table):
    entries: list[Entry]

    def columns(self) -> dict[str, list[Any]]:
        return columns_of(Entry, self.entries)


class TopPage(Page):
    """`unranked` is how many are listed after the ranked. It is given once a page reaches the last ranked."""

    unranked: int = 0


class FriendsPage(Page):
    """Ranked among friends. Under overload it is `partial`: no entries, and only the score in `me`."""

    me: Entry | None
    partial: bool = False


class SegmentEntry(Struct, omit_defaults=True):
    rank: int
    segment: str
    score: Score
    players: int
    display: str | None = None


class SegmentsPage(_Table):
    entries: list[SegmentEntry]
    combine: Literal["sum", "mean"]

    def columns(self) -> dict[str, list[Any]]:
        return columns_of(SegmentEntry, self.entries)


class Bucket(Struct):
    """The players whose score is from `low` to `high`, both included."""

    low: Score
    high: Score
    players: int


class Histogram(_Table):
    buckets: list[Bucket]

    def columns(self) -> dict[str, list[Any]]:
        return columns_of(Bucket, self.buckets)


class ScoreRank(Freezable):
    """What a new player would get. `total` includes them."""

    rank: int
    total: int
    percentile: float


class PeriodInfo(Struct):
    """`end` is exclusive. The period `all` has neither bound."""

    period: str
    state: State
    start: datetime | None
    end: datetime | None
    revision: int | None = None


class Scoring(Struct):
    """The rules that a page needs to lay out a table. `metrics` are the names in `weights`."""

    order: Literal["asc", "desc"]
    format: Literal["number", "duration", "percent"]
    unit: str | None
    sum_over: Literal["day", "part"] | None
    metrics: list[str]
    show: list[str]
    league: bool


class Periods(Freezable):
    """The periods that have reports, newest first, with what a page needs to offer the others.

    `upcoming` is the next season to begin. A `frozen` reply has the `freeze_at` in `frozen_at`. Only a key
    gets `reports`: how many the board has stored, void and compacted ones included.
    """

    board: str
    title: str
    window: str
    windows: list[str]
    segments: list[str]
    current: PeriodInfo | None
    total: int
    periods: list[PeriodInfo]
    scoring: Scoring
    upcoming: PeriodInfo | None = None
    frozen_at: datetime | None = None
    reports: int | None = None


class Read(Request[Reply]):
    """The fields that choose one ranking of a board."""

    board: str
    window: Annotated[str | None, Meta(description="Default: the board's first window.")] = None
    period: Annotated[
        str, Meta(description="`current`, `previous`, a date inside the period, or its name.")
    ] = "current"
    segment: Annotated[
        str | list[str] | None,
        Meta(description="Rank within one segment, such as `country:FR`. Repeat it for a joined one."),
    ] = None
    details: Annotated[bool, Meta(description="Add count, reports, parts and other details.")] = False


@operation("GET", "/v1/boards/{board}/top", "public")
class Top(Read[TopPage]):
    """The best players, in order. Those who have no rank follow the last who has."""

    limit: Limit = 10
    offset: Offset = 0


@operation("GET", "/v1/boards/{board}/players/{player}", "public")
class Rank(Read[Standing], kw_only=True):
    """One player's standing."""

    player: Id
    approx: Annotated[
        bool, Meta(description="On a sharded index, estimate the rank from one shard. Adds `error`.")
    ] = False


@operation("GET", "/v1/boards/{board}/players/{player}/around", "public")
class Around(Read[Page], kw_only=True):
    """A player, with up to `span` others on each side."""

    player: Id
    span: Annotated[int, Meta(ge=0, le=limits.SPAN)] = 5


@operation("GET", "/v1/boards/{board}/players/{player}/friends", "own")
class Friends(Read[FriendsPage], kw_only=True):
    """A player ranked among their friends."""

    player: Id
    limit: Limit = 100
    offset: Offset = 0


@operation("POST", "/v1/boards/{board}/ranks", "read", body=("players",))
class Ranks(Read[Page], kw_only=True):
    """Those of the given players who are ranked, in the order asked."""

    players: list[Id]

    def __post_init__(self) -> None:
        check_count(self.players, "players", limits.BATCH_ITEMS)


class Columns(Heading):
    """Whole numbers, one for each id asked. Where `ranks` has a zero, the others mean nothing."""

    decimals: int
    ranks: Any
    units: Any
    micros: Any


class RankColumns(Read[Columns], kw_only=True):
    """`Ranks` with no object for each player. It has no route: a connection sends `Ranks` in its place."""

    lines: bytes = b""
    """The ids in UTF-8, each followed by a newline."""


@operation("GET", "/v1/boards/{board}/rank", "public")
class RankOfScore(Read[ScoreRank], kw_only=True):
    """The rank that a new player would get with this score."""

    score: WrittenScore
    tiebreak: Tiebreak | None = None

    def __post_init__(self) -> None:
        self.score = checked_score("" if self.score is None else self.score)


@operation("GET", "/v1/boards/{board}/segments/{attr}", "public")
class Segments(Read[SegmentsPage], kw_only=True):
    """Guild against guild: the values of one attribute, ranked by their players' scores."""

    attr: str
    combine: Annotated[
        Literal["sum", "mean"] | None, Meta(description="Default: `sum`, or `mean` on an `asc` board.")
    ] = None
    best: Annotated[
        Annotated[int, Meta(ge=1, le=limits.PAGE_ENTRIES)] | None,
        Meta(description="Combine only this many of each team's best. Teams with fewer come last."),
    ] = None
    limit: Limit = 100
    offset: Offset = 0


@operation("GET", "/v1/boards/{board}/histogram", "public")
class GetHistogram(Read[Histogram]):
    """The spread of scores, in up to `buckets` ranges of equal width, lowest first."""

    buckets: Annotated[int, Meta(ge=1, le=limits.HISTOGRAM_BUCKETS)] = 20


@operation("GET", "/v1/boards/{board}/periods", "public")
class ListPeriods(Request[Periods]):
    """The periods of a window that have reports, newest first."""

    board: str
    window: str | None = None
    limit: Limit = 100
    offset: Offset = 0
