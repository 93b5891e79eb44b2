"""What a board remembers so that its finished periods stay as they were."""

from collections import Counter

from msgspec import Struct, field

from laurels.api.boards import Tier
from laurels.ledger.events import NameRange, Revised
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST


def key_of(window: str, name: str) -> str:
    return f"{window}/{name}"


class Revisions(Struct, omit_defaults=True):
    """How often each finished period was revised. It goes by name, so it outlasts a change of calendar."""

    by_period: dict[str, int] = {}
    ranges: list[NameRange] = []
    """Each adds one to the periods in it."""

    def __bool__(self) -> bool:
        return bool(self.by_period or self.ranges)

    def of(self, period: Period) -> int:
        in_ranges = sum(each.holds(period.window, period.name) for each in self.ranges)
        return self.by_period.get(key_of(period.window, period.name), 0) + in_ranges

    def add(self, event: Revised) -> None:
        self.ranges += event.ranges
        for key, count in Counter(key_of(*each) for each in event.periods if event.raises).items():
            self.by_period[key] = self.by_period.get(key, 0) + count


class Terms(Struct, array_like=True):
    """The rules under which the periods that ended by `through` finished. They held from the time `since`."""

    through: int
    since: int
    grace: int
    tiers: list[Tier]


class Finality(Struct, omit_defaults=True):
    """A board passes this object on when its rules change. Change it under the index lock."""

    since: int = EARLIEST
    """When the board was made, or its `grace` last changed."""
    calendar_since: int = EARLIEST
    """When the board was made, or the bounds of its periods last changed."""
    past: list[Terms] = []
    """Oldest first. Only a change of `grace` or `tiers` adds one."""
    former_segments: list[str] = []
    """They may be added back, so their finished periods are looked after too."""
    revisions: Revisions = field(default_factory=Revisions)
    tie_places: dict[str, dict[int, int]] = {}
    """By period and erased player. See `index/memory/exact_ties.py`."""

    def terms_for(self, ends: int) -> Terms | None:
        """None if the board's present rules apply to a period that ends then."""
        for terms in self.past:
            if ends <= terms.through:
                return terms
        return None
