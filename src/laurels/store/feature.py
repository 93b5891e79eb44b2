"""How a feature plugs into the store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec import Struct

from laurels.ledger.events import Event
from laurels.rules.records import LATEST

if TYPE_CHECKING:
    from laurels.store.reader import Reader
    from laurels.store.state.board import Board
    from laurels.store.store import Store
    from laurels.store.transaction import Transaction


class Projection(Struct):
    """A feature's own state, derived from events in the log. `Reader.projection` returns it.

    The store saves its fields in snapshots, by name, so no two projections may share a field's name.
    `laurels verify` compares them with those of a fresh replay.
    """

    EVENTS: ClassVar[tuple[type[Event], ...]] = ()

    def apply(self, event: Event, position: int) -> None:
        """Called for each of its `EVENTS` in log order, under the index lock. It must not fail or do I/O."""
        raise NotImplementedError

    def first_day_needed(self, board: "Board") -> int:
        """Compaction leaves whole the board's periods that end on this day or later."""
        return LATEST


@dataclass(frozen=True)
class Feature:
    """The handlers, projections and erasure hook that one feature registers.

    The type of a handler's `request` parameter says which operations it answers. The next argument is the
    viewer: TRUSTED, STRANGER, or the number of the player whose token was used. A read that lists entries
    also takes `listing`, the function that makes them, so that a server can write them straight as JSON.
    """

    quick_reads: Sequence[Callable[["Reader", Any, int], Any]] = ()
    """Reads that take microseconds, so an event loop may run them."""
    reads: Sequence[Callable[["Reader", Any, int], Any]] = ()
    commands: Sequence[Callable[["Store", Any, int], Any]] = ()
    projections: Sequence[type[Projection]] = ()
    erase: Callable[["Transaction", int, str], None] | None = None
    """Deletes what the feature holds about a player, given their number and id."""
