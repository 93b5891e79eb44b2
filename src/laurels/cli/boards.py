"""The commands that make, list and delete boards."""

from typing import Annotated, Any, Literal

from cyclopts import App, Group, Parameter

from laurels.api.boards import BoardRules, Rules
from laurels.api.errors import Error
from laurels.api.games import DEFAULT_GAME
from laurels.api.standings import columns_of
from laurels.cli.arguments import BoardName, Game, Reason
from laurels.cli.flags import defaults, flags_of, values_of
from laurels.cli.output import Format, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import Yes, confirm, counted, progress_bar, say

app = App(name="board", help="Make, change, list and delete boards.")

RuleFlags: Any = flags_of(Rules, Group("Rules", sort_key=5), without=["format"], changes=True)
NO_RULES = RuleFlags()
# The rule `format` and the format of the output have no value in common, so they share a flag.
Formats = Annotated[
    list[Literal["number", "duration", "percent", "table", "json", "csv"]] | None,
    Parameter(
        alias="-f",
        metavar="FORMAT",
        negative=(),
        help="How scores are written, or how to print the reply. Repeat it to give both.",
    ),
]


def rule_changes(rules: RuleFlags, formats: Formats) -> tuple[dict[str, Any], str]:
    """The rules that were given, and the output format. `--format` sets either, according to its value."""
    changes, output = values_of(Rules, rules), "table"
    for format in formats or ():
        if format in ("table", "json", "csv"):
            output = format
        else:
            changes["format"] = format
    return changes, output


@app.command(name="set")
def set_board(
    name: BoardName,
    /,
    *,
    rules: RuleFlags = NO_RULES,
    unset: Annotated[list[str] | None, Parameter(metavar="RULE")] = None,
    rewrite: bool = False,
    format: Formats = None,
    reason: Reason = None,
    place: Place = HERE,
) -> None:
    """Make a board, or change the rules given.

    Lists take commas, as in --windows all,daily

    Args:
        unset: Put a rule back to its default.
        rewrite: Allow a change that could alter a past ranking.
    """
    changes = defaults(Rules(), unset, without="edition")
    if "seasons" in changes:
        example = '{"name": "S1", "start": null, "end": null}'
        raise Error("invalid", f"Seasons merge by name. Remove one with --seasons '{example}'.")
    given, output = rule_changes(rules, format)
    with place.open(create=True) as db, progress_bar("Setting the rules"):
        in_force = db.set_board(name, rewrite=rewrite, reason=reason, **changes | given).rules()
    show_record(in_force, output)


@app.command(name="list")
def list_boards(
    *,
    game: Game = None,
    limit: int | None = None,
    after: str | None = None,
    format: Format = "table",
    place: Place = HERE,
) -> None:
    """List the boards.

    Args:
        game: Only the boards of this game.
        limit: At most this many, up to 1,000.
        after: Only the boards whose names sort after this.
    """
    with place.open() as db:
        reply = db.boards(game=game, limit=limit, after=after)
    names: tuple[str, ...] = ("board", "title", "keep", "order", "windows", "public")
    names += ("game",) if any(board.game != DEFAULT_GAME for board in reply.boards) else ()
    summary = {name: [getattr(board, name) for board in reply.boards] for name in names}
    rest = columns_of(BoardRules, reply.boards) if format == "csv" else {}
    show(reply, format, summary | rest, counted(len(reply.boards), "board"))


@app.command(name="show")
def show_board(name: BoardName, /, *, format: Format = "table", place: Place = HERE) -> None:
    """Show a board's rules."""
    with place.open() as db:
        show_record(db.board(name).rules(), format)


@app.command(name="delete")
def delete_board(name: BoardName, /, *, yes: Yes = False, reason: Reason = None, place: Place = HERE) -> None:
    """Delete a board and its reports."""
    with place.open() as db:
        reports = db.board(name).periods(1).reports or 0
        confirm(f"delete the board {name} and its {counted(reports, 'report')}", yes)
        db.delete_board(name, reason=reason)
    say(f"Deleted {name}.")
