"""The commands on one player."""

from typing import Annotated, Any

from cyclopts import App, Parameter

from laurels.api.errors import Error
from laurels.api.players import Player, Visibility
from laurels.api.standings import columns_of
from laurels.api.values import parsed_json
from laurels.cli.arguments import Game, Limit, Offset, PlayerId, Reason
from laurels.cli.output import Format, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.reports import Pairs, Text, attribute_changes
from laurels.cli.terminal import Yes, confirm, counted, note, say

app = App(name="player", help="Set, find, ban and erase players; their friends and tokens.")

Ids = Annotated[list[str] | None, Parameter(metavar="ID", consume_multiple=True)]


@app.command(name="set")
def set_player(
    player: PlayerId,
    /,
    *,
    name: Text = None,
    attr: Pairs = None,
    since: Annotated[str | None, Parameter(metavar="TIME")] = None,
    timezone: Text = None,
    language: Text = None,
    visibility: Visibility | None = None,
    notify: Annotated[bool | None, Parameter(negative="--no-notify")] = None,
    devices: Annotated[str | None, Parameter(metavar="JSON")] = None,
    game: Game = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Make a player, or change the fields given. An empty value removes a name, attribute or zone.

    Args:
        name: Shown beside their id.
        attr: An attribute, such as country=FR. One flag each.
        since: When the attributes took effect, if not now. It revises finished periods.
        timezone: Their IANA zone, for boards with local days.
        language: The language of their digests, such as zh. It is the attribute `language`.
        visibility: Whether others see who they are, only their score, or nothing.
        notify: Whether they get digests.
        devices: Their push addresses: [{"channel": "fcm", "address": "..."}]
    """
    flags: dict[str, Any] = {
        "name": name,
        "attrs": None if attr is None else attribute_changes(attr),
        "since": since,
        "timezone": timezone,
        "language": language,
        "visibility": visibility,
        "notify": notify,
        "devices": None if devices is None else parsed_json(devices, "--devices"),
    }
    changes: dict[str, Any] = {
        field: None if value == "" else value for field, value in flags.items() if value is not None
    }
    with place.open(create=True) as db:
        show_record(db.set_player(player, game=game, **changes), format)


@app.command(name="show")
def show_player(
    player: PlayerId, /, *, game: Game = None, format: Format = "table", place: Place = HERE
) -> None:
    """Show a player."""
    with place.open() as db:
        show_record(db.player(player, game=game), format)


@app.command(name="list")
def list_players(
    q: Annotated[str | None, Parameter(name="TEXT", help="An id, or the starts of a name's words.")] = None,
    /,
    *,
    banned: bool = False,
    board: Text = None,
    limit: Limit = 100,
    offset: Offset = 0,
    game: Game = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """List or find players, whether or not they are ranked.

    Args:
        banned: Only those who are banned.
        board: Only this board's members, and those with a report.
    """
    with place.open() as db:
        reply = db.players(q, banned=banned, board=board, limit=limit, offset=offset, game=game)
    columns = columns_of(Player, reply.players)
    if format == "table":
        columns = {name: columns[name] for name in ("player", "name", "banned", "visibility")}
    show(reply, format, columns, counted(len(reply.players), "player"))


@app.command
def erase(
    player: PlayerId, /, *, game: Game = None, yes: Yes = False, reason: Reason = None, place: Place = HERE
) -> None:
    """Remove a player from storage, boards and friend lists. Finished periods keep an anonymous entry."""
    with place.open() as db:
        db.player(player, game=game)
        confirm(f"erase {player}, leaving only anonymous entries in finished periods", yes)
        db.erase_player(player, reason=reason, game=game)
    say(f"Erased {player}.")


@app.command
def ban(player: PlayerId, /, *, game: Game = None, reason: Reason = None, place: Place = HERE) -> None:
    """Take a player off every board, past and present, until unbanned."""
    _set_banned(player, True, reason, game, place)
    say(f"Banned {player}.")


@app.command
def unban(player: PlayerId, /, *, game: Game = None, reason: Reason = None, place: Place = HERE) -> None:
    """Put a banned player back, with all their scores."""
    _set_banned(player, False, reason, game, place)
    say(f"Unbanned {player}.")


@app.command
def friends(
    player: PlayerId,
    /,
    *,
    add: Ids = None,
    remove: Ids = None,
    set: Ids = None,
    game: Game = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """Show or change whom a player sees on their friend boards.

    Args:
        add: Add these players.
        remove: Remove these players.
        set: Make these players, or none, the whole list.
    """
    if set is not None and (add or remove):
        raise Error("invalid", "--set replaces the whole list. Give it without --add or --remove.")
    with place.open() as db:
        if set is not None:
            reply = db.set_friends(player, set, game=game)
        elif add or remove:
            reply = db.change_friends(player, add=add or (), remove=remove or (), game=game)
        else:
            reply = db.friends(player, game=game)
    show(reply, format, {"friend": reply.friends}, f"{player} · {counted(len(reply.friends), 'friend')}")


@app.command
def token(player: PlayerId, /, *, game: Game = None, format: Format = "table", place: Place = HERE) -> None:
    """Get a read-only token for a game client, from a running server."""
    with place.open() as db:
        reply = db.make_token(player, game=game)
    if format == "table":
        say(reply.token)
        note(f"It lasts until {reply.expires:%H:%M %Z}.")
    else:
        show_record(reply, format)


def _set_banned(player: str, banned: bool, reason: str | None, game: str | None, place: Place) -> None:
    with place.open() as db:
        db.set_player(player, banned=banned, reason=reason, game=game)
