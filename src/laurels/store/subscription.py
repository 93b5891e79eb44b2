"""Following the log's events from a position that the subscriber stores."""

from itertools import chain
from typing import NamedTuple

from laurels.ledger import events
from laurels.ledger.interface import EVENTS
from laurels.rules.records import Mark
from laurels.store.replica import Replica

# When there are no events to deliver, store the position only after this many entries. A restart rescans the
# rest.
_POSITIONS_UNSAVED = 100_000


class Logged(NamedTuple):
    mark: Mark
    event: events.Event


class Subscription:
    """A cursor over the log's events of the given kinds.

    To act on each event exactly once, store `position` in the same SQL transaction as its effects.
    """

    def __init__(self, replica: Replica, kinds: tuple[type[events.Event], ...]) -> None:
        self._replica, self._kinds = replica, kinds
        self._searched = self.position = 0

    def poll(self, stored_position: int) -> list[Logged]:
        """The events after the stored position, up to `self.position`."""
        after, self.position = max(stored_position, self._searched), self._replica.state.mark.position
        entries = chain.from_iterable(self._replica.ledger.entries(after, self.position, EVENTS))
        found = (Logged(Mark(entry.position, entry.token), events.decode(entry.body)) for entry in entries)
        return [each for each in found if isinstance(each.event, self._kinds)]

    def is_worth_storing(self, stored_position: int) -> bool:
        return self.position - stored_position > _POSITIONS_UNSAVED

    def acknowledge(self) -> None:
        """Marks the last poll as handled, so that the next poll starts after it."""
        self._searched = self.position
