"""The commands that list and claim awards, and settle a period."""

from typing import Annotated

from cyclopts import Parameter

from laurels.api.awards import Award, Winner
from laurels.api.standings import columns_of
from laurels.cli.arguments import BoardName, Game, Limit, Offset, PlayerId, Reason
from laurels.cli.output import Format, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import counted


def awards(player: PlayerId, /, *, game: Game = None, format: Format = "table", place: Place = HERE) -> None:
    """List a player's unclaimed awards, oldest first."""
    with place.open() as db:
        reply = db.awards(player, game=game)
    title = f"{player} · {counted(len(reply.awards), 'unclaimed award')}"
    show(reply, format, columns_of(Award, reply.awards), title)


def claim(
    player: PlayerId,
    id: Annotated[str, Parameter(help="The award's id.")],
    /,
    *,
    claim: Annotated[str, Parameter(metavar="ID")],
    game: Game = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Claim an award. The first claim wins, and sending it again is safe.

    Args:
        claim: An id of your own for this claim, such as a payment's.
    """
    with place.open() as db:
        reply = db.claim_award(player, id, claim, game=game)
    show(reply, format, {"status": [reply.status], **columns_of(Award, [reply.award])}, player)


def settle(
    board: BoardName,
    /,
    *,
    period: str | None = None,
    reason: Reason = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Give a finished period's awards now, without waiting for settle_after.

    Args:
        period: Of the first window: its name, or a date inside it. Default: the last to finish.
    """
    with place.open() as db:
        show_record(db.board(board).settle(period, reason=reason), format)


def winners(
    board: BoardName,
    /,
    *,
    period: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show whether a period has settled, and list its awards, best rank first.

    Args:
        period: Of the first window: its name, or a date inside it. Default: the last to finish.
    """
    with place.open() as db:
        reply = db.board(board).winners(period, limit=limit, offset=offset)
    columns = columns_of(Winner, reply.awards)
    if format == "table":
        columns = {name: columns[name] for name in ("rank", "player", "name", "tier", "reward", "status")}
    show(
        reply, format, columns, f"{board} · {reply.period} ({reply.state}) · {counted(reply.total, 'award')}"
    )
