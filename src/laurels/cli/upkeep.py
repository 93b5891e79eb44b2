"""The commands that look after the stored data."""

from laurels.cli.output import Format, show_record
from laurels.cli.place import HERE, Place
from laurels.cli.terminal import counted, progress_bar, say


def rebuild(*, format: Format = "table", place: Place = HERE) -> None:
    """Derive every standing again from the ledger alone."""
    with place.open() as db, progress_bar("Rebuilding"):
        reply = db.rebuild()
    if format == "table":
        say(f"Rebuilt {counted(reply.boards, 'board')} from {counted(reply.reports, 'report')}.")
    else:
        show_record(reply, format)
