"""The commands on a server's keys."""

from typing import Annotated

from cyclopts import App, Parameter

from laurels.api.keys import Key, Role
from laurels.api.standings import columns_of
from laurels.cli.arguments import Reason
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
    format: Format = "table",
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Make a key, and print its secret.

    Args:
        role: What it may do.
        boards: The only boards that it may use. Default: all.
        name: A label, to know it by later.
    """
    with place.open(create=True) as db:
        reply = db.create_key(
            role, boards=None if boards is None else split_at_commas(boards), name=name, reason=reason
        )
    if format == "table":
        say(reply.key)
        note(f"That is {role} key {reply.id}. Keep it now: it is not shown again.")
    else:
        show_record(reply, format)


@app.command(name="list")
def list_keys(*, format: Format = "table", place: Place = HERE) -> None:
    """List the keys, without their secrets."""
    with place.open() as db:
        reply = db.keys()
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
