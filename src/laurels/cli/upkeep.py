"""The commands that look after the stored data."""

import sys
from pathlib import Path

from cyclopts import App

from laurels.api.errors import Error
from laurels.api.upkeep import ClockStatus
from laurels.cli.arguments import Reason
from laurels.cli.output import Format, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import Yes, confirm, counted, piped_input, progress_bar, say
from laurels.client import backups

clock = App(name="clock", help="Show the time in use, accept a leap of the system clock, or undo one.")


def backup(file: str, /, *, place: Place = HERE) -> None:
    """Write the whole ledger as of one instant, while it goes on serving.

    Parameters
    ----------
    file
        The file to write; - for standard output. It holds secrets, so only its owner can read it.
    """
    if file == "-" and sys.stdout.isatty():
        raise Error("invalid", "A backup is not for a terminal. Name a file, or pipe it to a program.")
    target = sys.stdout.buffer if file == "-" else file
    with progress_bar("Backing up", wanted=file != "-"):
        if server := place.server():
            with server:
                server.backup(target)
        else:
            place.check_exists()
            from laurels.dispatch import backup_without_index

            # PostgreSQL needs no folder for this, so one that was not named cannot be in the way.
            folder = None if place.data is None and place.ledger_url() else place.folder()
            backups.save_backup(backup_without_index(folder, place.ledger_url()), target)
    if file != "-":
        say(f"Wrote {counted(Path(file).stat().st_size, 'byte')} to {file}.")


def restore(file: str, /, *, format: Format = "table", place: Place = HERE) -> None:
    """Make a new data folder, or with --ledger a new PostgreSQL ledger, from a backup.

    Digests and webhooks are held until `laurels digest resume`.

    Parameters
    ----------
    file
        What `laurels backup` wrote, from either kind of ledger; - for standard input.
    """
    if place.server_url() is not None:
        raise Error(
            "invalid", "A restore does not go through a server. Name its target with --data or --ledger."
        )
    # A folder that is named here must not lose to a ledger that is only in the environment.
    ledger = place.ledger if place.data is not None else place.ledger_url()
    with progress_bar("Restoring"):
        source = piped_input() if file == "-" else file
        reply = backups.restore(source, place.folder() if ledger is None else None, ledger=ledger)
    if format == "table":
        target = place.folder() if ledger is None else "PostgreSQL"
        say(f"Restored the ledger to {target}. Digests and webhooks are held until `laurels digest resume`.")
    else:
        show_record(reply, format)


def verify(*, format: Format = "table", place: Place = HERE) -> None:
    """Check the ledger's checksums, and the index against a fresh one."""
    with place.open() as db, progress_bar("Verifying"):
        reply = db.verify()
    if format == "table":
        rankings, boards = counted(reply.rankings, "ranking"), counted(reply.boards, "board")
        say(f"No fault in the ledger, {counted(reply.players, 'player')}, or {rankings} of {boards}.")
    else:
        show_record(reply, format)


def rebuild(*, format: Format = "table", reason: Reason = None, place: Place = HERE) -> None:
    """Derive every standing again from the ledger alone."""
    with place.open() as db, progress_bar("Rebuilding"):
        reply = db.rebuild(reason=reason)
    if format == "table":
        say(f"Rebuilt {counted(reply.boards, 'board')} from {counted(reply.reports, 'report')}.")
    else:
        show_record(reply, format)


def compact(*, format: Format = "table", reason: Reason = None, place: Place = HERE) -> None:
    """Remove the reports that are past their boards' --retain-days. A server does so by itself."""
    with place.open() as db, progress_bar("Compacting"):
        reply = db.compact(reason=reason)
    if format == "table":
        reports, periods = counted(reply.reports, "report"), counted(reply.periods, "finished period")
        say(f"Removed {reports}, and kept the best of {periods}.")
    else:
        show_record(reply, format)


@clock.default
def status(*, format: Format = "table", place: Place = HERE) -> None:
    with place.open() as db:
        _show_clock(db.clock(), format)


@clock.command
def accept(*, format: Format = "table", reason: Reason = None, place: Place = HERE) -> None:
    """Believe a system clock that has leapt forward, without waiting an hour."""
    with place.open() as db:
        _show_clock(db.accept_clock(reason=reason), format)


@clock.command
def reset(*, yes: Yes = False, format: Format = "table", reason: Reason = None, place: Place = HERE) -> None:
    """Put time back to the system clock, with the reports that were stamped later, and reopen periods."""
    with place.open() as db:
        before = db.clock()
        confirm(f"put time back to {min(before.time, before.system_time):%F %T} UTC", yes)
        _show_clock(db.reset_clock(reason=reason), format)


def _show_clock(reply: ClockStatus, format: Format) -> None:
    if format != "table":
        show_record(reply, format)
        return
    say(f"The time in use is {reply.time:%F %T} UTC.")
    if reply.leap_seconds or reply.needs_reset:
        remedy = "accept" if reply.leap_seconds > 0 else "reset"
        say(f"The system clock says {reply.system_time:%F %T} UTC.")
        if reply.needs_reset:
            say("The ledger holds reports or finished periods from a later time.")
        say(f"If the system clock is right, run `laurels clock {remedy}`.")
