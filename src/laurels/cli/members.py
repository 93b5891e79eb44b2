"""The commands on a board's members."""

from cyclopts import App

from laurels.api.members import Member
from laurels.api.standings import columns_of
from laurels.cli.arguments import BoardName, Limit, Offset, PlayerId, Reason
from laurels.cli.output import Format, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import Yes, confirm, counted, say

app = App(name="member", help="Add, list, remove and disqualify a board's members.")


@app.command(name="add")
def add_member(
    board: BoardName,
    player: PlayerId,
    /,
    *,
    division: str | None = None,
    reason: Reason = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Make a player a member of a board.

    Args:
        division: Where the league seats them next.
    """
    with place.open() as db:
        show_record(db.board(board).set_member(player, division=division, reason=reason), format)


@app.command(name="list")
def list_members(
    board: BoardName,
    /,
    *,
    disqualified: bool = False,
    limit: Limit = 100,
    offset: Offset = 0,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """List a board's members, in the order that they joined.

    Args:
        disqualified: List the disqualified players, members or not.
    """
    with place.open() as db:
        reply = db.board(board).members(limit, offset=offset, disqualified=disqualified)
    noun = "disqualified player" if disqualified else "member"
    show(reply, format, columns_of(Member, reply.members), counted(reply.total, noun))


@app.command(name="remove")
def remove_member(board: BoardName, player: PlayerId, /, *, yes: Yes = False, place: Place = HERE) -> None:
    """Take a player off a board's periods that have not ended. A later report starts from nothing."""
    with place.open() as db:
        db.board(board).rules()
        confirm(f"remove {player} and their current scores from {board}", yes)
        db.board(board).remove_member(player)
    say(f"{player} is off {board}.")


@app.command(name="disqualify")
def disqualify(board: BoardName, player: PlayerId, /, *, reason: Reason = None, place: Place = HERE) -> None:
    """Ban a player from one board, finished periods included."""
    with place.open() as db:
        db.board(board).set_member(player, disqualified=True, reason=reason)
    say(f"Disqualified {player} from {board}.")


@app.command(name="reinstate")
def reinstate(board: BoardName, player: PlayerId, /, *, reason: Reason = None, place: Place = HERE) -> None:
    """Undo a disqualification."""
    with place.open() as db:
        db.board(board).set_member(player, disqualified=False, reason=reason)
    say(f"Reinstated {player} on {board}.")
