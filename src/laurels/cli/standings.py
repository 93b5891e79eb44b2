"""The commands that read a board."""

import sys
from contextlib import suppress
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter

from laurels.api.errors import Error
from laurels.api.screens import HistoryEntry
from laurels.api.standings import Heading, Page, PeriodInfo, Read, Standing, TopPage, columns_of
from laurels.cli.arguments import BoardName, Game, Limit, Offset, PlayerId, ScoreText
from laurels.cli.flags import flags_of, given, one_or_list, split_at_commas
from laurels.cli.output import Format, displayed, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import counted, note

ScopeFlags: Any = flags_of(Read, Group("Which ranking", sort_key=1), without=["board"])
CURRENT = ScopeFlags()

Window = Annotated[str | None, Parameter(metavar="TEXT", help="Default: the board's first window.")]

LONGEST_BAR = 40


def top(
    board: BoardName,
    /,
    *,
    limit: Limit = 10,
    offset: Offset = 0,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show the best players."""
    with place.open() as db:
        _show_page(db.board(board).top(limit, offset=offset, **given(scope)), scope, format)


def rank(
    board: BoardName,
    player: PlayerId,
    /,
    *,
    approx: Annotated[bool, Parameter(negative=())] = False,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show one player's standing.

    Args:
        approx: On a sharded index, estimate the rank from one shard, and show its margin of error.
    """
    with place.open() as db:
        standing = db.board(board).rank(player, approx=approx, **given(scope))
        if standing is None:
            remedy = "Check the id, --window and --period, and whether they are banned or disqualified."
            with suppress(Error):  # A public board's rules need a key, though its ranks do not.
                if (rules := db.board(board).rules()).retain_days:
                    remedy += f" A period past its `retain_days` keeps only its best {rules.history:,}."
            raise Error("not_ranked", f"{player!r} is not ranked on {board} in this period. {remedy}")
    if format == "table":
        _show_standing(standing)
    else:
        show_record(standing, format)


def around(
    board: BoardName,
    player: PlayerId,
    /,
    *,
    span: Annotated[int, Parameter(metavar="N", help="How many to show on each side.")] = 5,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show a player with those just above and below."""
    with place.open() as db:
        _show_page(db.board(board).around(player, span, **given(scope)), scope, format, player)


def friends(
    board: BoardName,
    player: PlayerId,
    /,
    *,
    limit: Limit = 100,
    offset: Offset = 0,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show a player ranked among their friends."""
    with place.open() as db:
        page = db.board(board).friends(player, limit, offset=offset, **given(scope))
    if page.partial and format != "json":
        raise Error("overloaded", "The server is too busy for friend boards. Try again shortly.")
    _show_page(page, scope, format, player)


def ranks(
    board: BoardName,
    /,
    *players: Annotated[str, Parameter(required=True, help="Their ids, or - to read one a line.")],
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show several players, in the order asked."""
    ids = [id for line in sys.stdin if (id := line.rstrip("\r\n"))] if players == ("-",) else players
    with place.open() as db:
        _show_page(db.board(board).ranks(ids, **given(scope)), scope, format)


def rank_of_score(
    board: BoardName,
    score: Annotated[str, ScoreText, Parameter(help="The score to place.")],
    /,
    *,
    tiebreak: Annotated[
        list[str] | None, Parameter(metavar="N", help="Its tiebreaks, if the board has any.")
    ] = None,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show the rank that a new player would get with a score."""
    with place.open() as db:
        numbers = tiebreak and one_or_list(split_at_commas(tiebreak))
        show_record(db.board(board).rank_of_score(score, tiebreak=numbers, **given(scope)), format)


def segments(
    board: BoardName,
    attr: Annotated[str, Parameter(help="One of the board's segments, such as country.")],
    /,
    *,
    combine: Annotated[
        Literal["sum", "mean"] | None, Parameter(help="Default: sum, or mean on an asc board.")
    ] = None,
    best: Annotated[int | None, Parameter(metavar="N", help="Count only each team's best N.")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Rank guild against guild, or country against country."""
    with place.open() as db:
        page = db.board(board).segments(
            attr, limit, offset=offset, combine=combine, best=best, **given(scope)
        )
    columns = displayed(page.columns()) if format == "table" else page.columns()
    show(page, format, columns, _title(page, scope, "segment"))


def histogram(
    board: BoardName,
    /,
    *,
    buckets: Annotated[int, Parameter(metavar="N", help="The most ranges to show.")] = 20,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show the distribution of scores."""
    with place.open() as db:
        spread = db.board(board).histogram(buckets, **given(scope))
    columns = spread.columns()
    if format == "table":
        most = max(columns["players"], default=0) or 1
        columns[""] = ["█" * -(-players * LONGEST_BAR // most) for players in columns["players"]]
    show(spread, format, columns, _title(spread, scope, "player"))


def periods(
    board: BoardName,
    /,
    *,
    window: Window = None,
    limit: Limit = 100,
    offset: Offset = 0,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """List the periods that have reports, newest first."""
    with place.open() as db:
        reply = db.board(board).periods(limit, offset=offset, window=window)
    title = f"{reply.board} · {reply.window} · {counted(reply.total, 'period')}"
    show(reply, format, columns_of(PeriodInfo, reply.periods), title)


def search(
    board: BoardName,
    q: Annotated[str, Parameter(name="TEXT", help="An id, or the starts of a name's words.")],
    /,
    *,
    limit: Annotated[int, Parameter(help="How many, up to 500.")] = 20,
    in_ids: Annotated[bool, Parameter(help="Match the id of a nameless player as a name.")] = False,
    scope: ScopeFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Find a ranking's players by id or name."""
    with place.open() as db:
        _show_page(db.board(board).search(q, limit, in_ids=in_ids, **given(scope)), scope, format)


def history(
    board: BoardName,
    player: PlayerId,
    /,
    *,
    window: Window = None,
    limit: Limit = 30,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show a player's rank in past periods, newest first."""
    with place.open() as db:
        reply = db.board(board).history(player, limit, window=window)
    columns = columns_of(HistoryEntry, reply.entries)
    title = f"{reply.board} · {reply.window} · {player} · {counted(len(reply.entries), 'period')}"
    show(reply, format, displayed(columns) if format == "table" else columns, title)


def standings(
    player: PlayerId,
    /,
    *,
    prefix: Annotated[str, Parameter(metavar="TEXT", show_default=False)] = "",
    window: Annotated[str | None, Parameter(metavar="TEXT")] = None,
    limit: Limit = 1000,
    after: Annotated[str | None, Parameter(metavar="BOARD")] = None,
    game: Game = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show a player's standing on every board.

    Args:
        prefix: Only the boards whose names start with this.
        window: Boards that lack it are left out. Default: each board's first.
        after: Only the boards whose names sort after this.
    """
    with place.open() as db:
        reply = db.standings(player, prefix=prefix, window=window, limit=limit, after=after, game=game)
    columns = {"board": list[Any]()} | columns_of(Standing, reply.standings)
    if format == "table":
        names, columns = ("board", "period", "rank", "total", "score", "outcome", "tier"), displayed(columns)
        columns = {name: columns[name] for name in names if name in columns}
    show(reply, format, columns, f"{player} · {counted(len(reply.standings), 'board')}")
    if reply.next and format != "json":
        note(f"There are more. Add --after {reply.next}")


def _title(heading: Heading, scope: ScopeFlags, ranked: str) -> str:
    state = f"{heading.state}, revision {heading.revision}" if heading.revision else heading.state
    period = "all time" if heading.window == "all" else f"{heading.window} {heading.period} ({state})"
    facts = [heading.board, period, *(scope.segment or ()), counted(heading.total, ranked)]
    if isinstance(heading, TopPage) and heading.unranked:
        facts.append(f"{heading.unranked:,} unranked")
    return " · ".join(facts + ["frozen"] * heading.frozen)


def _show_page(page: Page, scope: ScopeFlags, format: str, player: str | None = None) -> None:
    columns = page.columns()
    marked = columns["player"].index(player) if player and player in columns["player"] else None
    show(
        page,
        format,
        for_reading(columns) if format == "table" else columns,
        _title(page, scope, "player"),
        marked,
    )


def _show_standing(standing: Standing) -> None:
    columns = columns_of(Standing, [standing])
    if standing.percentile is not None:
        columns["percentile"] = [round(standing.percentile, 2)]
    show(standing, "table", for_reading(columns))


def for_reading(columns: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """The columns with a name beside its id, and the time last."""
    columns = displayed(columns)
    first = ("rank", "global_rank", "player", "name", "score", "outcome", "tiebreak", "tier")
    rest = (name for name in columns if name not in (*first, "at"))
    return {name: columns[name] for name in (*first, *rest, "at") if name in columns}
