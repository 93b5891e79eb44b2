"""The commands that show a league's groups."""

from typing import Annotated, Any

from cyclopts import Group, Parameter

from laurels.api.leagues import GetLeague
from laurels.api.standings import Entry, columns_of
from laurels.cli.arguments import BoardName, Offset, PlayerId
from laurels.cli.flags import flags_of, given
from laurels.cli.output import Format, show
from laurels.cli.place import HERE, Place
from laurels.cli.standings import for_reading
from laurels.cli.terminal import counted

LeagueFlags: Any = flags_of(GetLeague, Group("Which period", sort_key=1), without=["board", "player"])
CURRENT = LeagueFlags()


def league(
    board: BoardName,
    player: PlayerId,
    /,
    *,
    scope: LeagueFlags = CURRENT,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show a player's group in a league, and who would go up or down."""
    with place.open() as db:
        page = db.board(board).league(player, **given(scope))
    seat = "no seat" if page.group is None else f"group {page.group:,} · {counted(page.total, 'player')}"
    title = f"{page.board} · {page.window} {page.period} ({page.state}) · {page.division} · {seat}"
    columns = page.columns()
    marked = columns["player"].index(player) if player in columns["player"] else None
    show(page, format, for_reading(columns) if format == "table" else columns, title, marked)


def groups(
    board: BoardName,
    /,
    *,
    period: str = "current",
    division: str | None = None,
    limit: Annotated[int, Parameter(help="How many groups, up to 50.")] = 10,
    offset: Offset = 0,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show a league's groups, highest division first.

    Args:
        period: current, previous, a date inside the period, or its name.
        division: Only the groups of this division.
    """
    with place.open() as db:
        reply = db.board(board).groups(limit, offset=offset, period=period, division=division)
    pages = [page for page in reply.groups for _ in page.entries]
    entries = columns_of(Entry, [entry for page in reply.groups for entry in page.entries])
    columns = {name: [getattr(page, name) for page in pages] for name in ("division", "group")}
    columns |= for_reading(entries) if format == "table" else entries
    show(reply, format, columns, f"{reply.board} · {reply.period} · {counted(reply.total, 'group')}")
