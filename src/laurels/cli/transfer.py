"""The commands that read and write files."""

import sys
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from laurels.api.errors import Error
from laurels.api.questions import Note, as_flag, respelled
from laurels.api.standings import columns_of
from laurels.api.transfer import Export, Import, Imported, ImportFriends, Preview
from laurels.cli.arguments import BoardName
from laurels.cli.boards import NO_RULES, Formats, RuleFlags, rule_changes
from laurels.cli.flags import flags_of, given
from laurels.cli.output import Format, displayed, show, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.standings import CURRENT, ScopeFlags
from laurels.cli.terminal import Yes, confirm, counted, note, piped_input, progress_bar, say
from laurels.client.transfer import File, on_disk

ImportFlags: Any = flags_of(Import, Group("Reading the file", sort_key=1), without=["board", "rules"])
FriendsFlags: Any = flags_of(ImportFriends, Group("Reading the file", sort_key=1))
ExportFlags: Any = flags_of(Export, Group("What to write", sort_key=0), without=["board", *vars(CURRENT)])
FOUND_IN_FILE = ImportFlags()
BOTH_WAYS = FriendsFlags()
STANDINGS = ExportFlags()

SKIPPED_ROWS_SHOWN = 50


def import_(
    board: BoardName,
    file: str,
    /,
    *,
    options: ImportFlags = FOUND_IN_FILE,
    rules: RuleFlags = NO_RULES,
    zset: Annotated[str | None, Parameter(metavar="KEY")] = None,
    yes: Annotated[Yes, Parameter(help="Do not ask before --replace.")] = False,
    format: Formats = None,
    place: Place = HERE,
) -> None:
    """Store a file's rows as scores, making the board if there is none.

    Columns are found by their usual names. Importing a file again counts nothing twice.

    Parameters
    ----------
    file
        CSV, TSV, JSON lines, Parquet or xlsx, gzipped or not; - for standard input.
    zset
        A sorted set to import. FILE is then its server's address: redis://HOST:PORT.
    """
    changes, output = rule_changes(rules, format)
    if zset is None and file.startswith(("redis://", "rediss://")):
        raise Error("invalid", "Name the sorted set to import from that server, with --zset KEY.")
    # The file comes first: its writer may be a command that still has the folder locked.
    with on_disk(_source(file)) if zset is None else nullcontext(file) as path, place.open(create=True) as db:
        # A script that says --replace has said what it means; a person is asked.
        if (
            options.replace
            and not options.dry_run
            and sys.stdin.isatty()
            and board in (each.board for each in db.boards().boards)
        ):
            confirm(f"replace every report on {board}", yes)
        with progress_bar("Reading") as progress:
            chosen: dict[str, Any] = given(options) | {"progress": progress, "rules": changes}
            if zset is None:
                reply = db.board(board).import_file(path, **chosen)
            else:
                reply = db.board(board).import_sorted_set(file, zset, **chosen)
    reply.choices = respelled(reply.choices, reply.notes, as_flag)
    if output == "table":
        _say_imported(reply)
    else:
        show_record(reply, output)


def import_friends(
    file: str, /, *, options: FriendsFlags = BOTH_WAYS, format: Format = "table", place: Place = HERE
) -> None:
    """Add a file's pairs of ids to the friend lists, both ways.

    Parameters
    ----------
    file
        Two columns of ids, with or without a header; - for standard input.
    """
    with on_disk(_source(file)) as path, place.open(create=True) as db, progress_bar("Reading") as progress:
        reply = db.import_friends(path, progress=progress, **given(options))
    if format == "table":
        _say_choices(reply.choices)
        say(f"Imported {counted(reply.pairs, 'pair')} among {counted(reply.players, 'player')}.")
    else:
        show_record(reply, format)


def export(
    board: BoardName,
    /,
    *,
    output: Annotated[Path | None, Parameter(alias="-o", metavar="FILE")] = None,
    options: ExportFlags = STANDINGS,
    scope: ScopeFlags = CURRENT,
    place: Place = HERE,
) -> None:
    """Write every standing of a period, best first; or every report.

    Parameters
    ----------
    output
        The file to write, whose suffix can set the format. Default: standard output.
    """
    file: File = sys.stdout.buffer if output in (None, Path("-")) else output
    with place.open() as db, progress_bar("Exporting", wanted=file is output):
        db.board(board).export(file, **given(options), **given(scope))
        days = options.reports and db.board(board).rules().retain_days
    if days:
        note(f"{board} keeps reports for {counted(days, 'day')}. To copy it whole, use `laurels backup`.")


def _source(file: str) -> File:
    return piped_input() if file == "-" else file


def _say_choices(choices: list[str]) -> None:
    for choice in choices:
        say(f"  {choice}")


def _say_imported(reply: Imported) -> None:
    _say_choices(reply.choices)
    shown = reply.skipped_rows[:SKIPPED_ROWS_SHOWN]
    lines_by_cause = defaultdict(list)
    for row in shown:
        lines_by_cause[Note(row.detail, row.answers).worded()].append(str(row.line))
    for cause, lines in lines_by_cause.items():
        say(f"  Skipped line{'s' if lines[1:] else ''} {', '.join(lines)}: {cause}")
    if reply.skipped > len(shown):
        listed = len(reply.skipped_rows)
        say(f"  Skipped {reply.skipped - len(shown):,} more. --format json lists the first {listed:,}.")
    if reply.standings:
        show(reply, "table", displayed(columns_of(Preview, reply.standings)), "By this file alone")
    outcomes = {
        "already there": reply.duplicate,
        "held for review": reply.held,
        "skipped": reply.skipped,
        "of an earlier import voided": reply.voided,
    }
    others = "".join(f", {number:,} {outcome}" for outcome, number in outcomes.items() if number)
    target = f"the new board {reply.board}" if reply.created else reply.board
    verb = "Nothing was stored. Without --dry-run, this imports" if reply.dry_run else "Imported"
    say(f"{verb} {counted(reply.rows, 'row')} into {target}: {reply.counted:,} counted{others}.")
