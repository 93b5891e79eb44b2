"""What the state knows of each import that has not ended."""

from msgspec import Struct

from laurels.ledger import events

NAME = ""
"""Stands for a player's name among the attributes."""


class ImportJob(Struct):
    number: int
    """The position of its ImportBegun event."""
    begun: events.ImportBegun
    accepted: events.ImportAccepted | None = None
    cancelled: bool = False
    changed: dict[str, set[int]] = {}
    """For each attribute, the players whose value somebody else has set since the import began."""
    unfriended: dict[int, set[int]] = {}
    """The friends whom each player has removed since the import began."""


def apply(jobs: dict[int, ImportJob], event: events.Event, position: int) -> None:
    match event:
        case events.ImportBegun():
            jobs[position] = ImportJob(position, event)
        case events.ImportAccepted(number):
            jobs[number].accepted = event
        case events.ImportCancelled(number):
            jobs[number].cancelled = True
        case events.ImportEnded(number):
            del jobs[number]
        case events.Named() | events.Attributed() if not event.imported:
            field = event.attribute if isinstance(event, events.Attributed) else NAME
            for job in jobs.values():
                job.changed.setdefault(field, set()).update(event.players)
        case events.Unfriended(player, friends):
            for job in jobs.values():
                job.unfriended.setdefault(player, set()).update(friends)


def cancel_for_board(jobs: dict[int, ImportJob], name: str) -> None:
    for job in jobs.values():
        job.cancelled |= job.begun.board == name
