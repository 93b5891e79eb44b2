"""The imports that have begun and not ended."""

from msgspec import Struct

from laurels.features.imports.events import (
    ImportAccepted,
    ImportBegun,
    ImportCancelled,
    ImportEnded,
    Unfriended,
)
from laurels.store import Projection, events

NAME = ""
"""The key in `ImportJob.changed` for players' names."""


class ImportJob(Struct):
    number: int
    """The position of its ImportBegun event."""
    begun: ImportBegun
    accepted: ImportAccepted | None = None
    cancelled: bool = False
    overtaken: int = 0
    """The position where another import into its board last ended, if any has since it began."""
    changed: dict[str, set[int]] = {}
    """For each attribute, the players whose value somebody else has set since the import began."""
    unfriended: dict[int, set[int]] = {}
    """The friends whom each player has removed since the import began."""


class ImportJobs(Projection):
    EVENTS = (
        ImportBegun,
        ImportAccepted,
        ImportCancelled,
        ImportEnded,
        Unfriended,
        events.Named,
        events.Attributed,
        events.Dropped,
    )

    imports: dict[int, ImportJob] = {}

    def apply(self, event: events.Event, position: int) -> None:
        jobs = self.imports
        match event:
            case ImportBegun():
                jobs[position] = ImportJob(position, event)
            case ImportAccepted(number):
                jobs[number].accepted = event
            case ImportCancelled(number):
                jobs[number].cancelled = True
            case ImportEnded(number):
                ended = jobs.pop(number)
                for job in jobs.values():
                    if ended.accepted and job.begun.board == ended.begun.board:
                        job.overtaken = position
            case events.Named() | events.Attributed() if not event.imported:
                field = event.attribute if isinstance(event, events.Attributed) else NAME
                for job in jobs.values():
                    job.changed.setdefault(field, set()).update(event.players)
            case Unfriended(player, friends):
                for job in jobs.values():
                    job.unfriended.setdefault(player, set()).update(friends)
            case events.Dropped(name=name) if name:
                for job in jobs.values():
                    job.cancelled |= job.begun.board == name
