"""The command that reads the audit trail."""

from laurels.api.audit import AuditEntry
from laurels.api.standings import columns_of
from laurels.cli.arguments import Game, Limit, Offset
from laurels.cli.output import Format, show
from laurels.cli.place import HERE, Place


def audit(
    *,
    board: str | None = None,
    player: str | None = None,
    game: Game = None,
    limit: Limit = 100,
    offset: Offset = 0,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """List admins' changes, newest first.

    Args:
        board: Only those to this board.
        player: Only those to this player.
        game: Only those in this game.
    """
    with place.open() as db:
        reply = db.audit(board=board, player=player, game=game, limit=limit, offset=offset)
    show(reply, format, columns_of(AuditEntry, reply.entries), "Audit trail")
