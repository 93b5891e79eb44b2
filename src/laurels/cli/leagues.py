"""The command that shows a player's group in a league."""

from typing import Any

from cyclopts import Group

from laurels.api.leagues import GetLeague
from laurels.cli.arguments import BoardName, PlayerId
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
