"""The commands on a server's keys."""

from typing import Annotated

from cyclopts import App, Parameter

from laurels.api.errors import Error
from laurels.api.keys import Key, Role
from laurels.api.standings import columns_of
from laurels.cli.arguments import Game, Reason
from laurels.cli.flags import split_at_commas
from laurels.cli.output import Format, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.reports import Text
from laurels.cli.terminal import Yes, confirm, counted, note, say

app = App(name="key", help="Create, list and revoke a server's keys.")


@app.command
def create(
    role: Role,
    *,
    boards: Annotated[list[str] | None, Parameter(metavar="A,B")] = None,
    name: Text = None,
    game: Game = None,
    request_id: Text = None,
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Make a key, and print its secret.

    Args:
        role: What it may do.
        boards: The only boards that it may use; level-* is a prefix. Default: all.
        game: The only game that it may see. Default: all.
        name: A label, to know it by later.
        request_id: Giving it again makes no second key.
    """
    with place.open(create=True) as db:
        reply = db.create_key(
            role,
            boards=None if boards is None else split_at_commas(boards),
            name=name,
            request_id=request_id,
            reason=reason,
            game=game,
        )
    if format != "table":
        show_record(reply, format)
    elif reply.key is None:
        raise Error(
            "conflict", f"That request already made key {reply.id}. If its secret is lost, revoke it."
        )
    else:
        say(reply.key)
        note(f"That is {role} key {reply.id}. Keep it now: it is not shown again.")


@app.command(name="show")
def show_own(*, format: Format = "table", place: Place = HERE) -> None:
    """Show the role and reach of the key in use."""
    with place.open() as db:
        show_record(db.own_key(), format)


@app.command(name="list")
def list_keys(*, game: Game = None, format: Format = "table", place: Place = HERE) -> None:
    """List the keys, without their secrets.

    Args:
        game: Only the keys of this game.
    """
    with place.open() as db:
        reply = db.keys(game=game)
    show(reply, format, columns_of(Key, reply.keys), counted(len(reply.keys), "key"))


@app.command
def revoke(
    id: Annotated[str, Parameter(help="The key's id, from `laurels key list`.")],
    /,
    *,
    yes: Yes = False,
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Revoke a key, and the player tokens made with it."""
    with place.open() as db:
        confirm(f"revoke key {id}", yes)
        db.revoke_key(id, reason=reason)
    say(f"Revoked {id}.")
