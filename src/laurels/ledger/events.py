"""The events that the store itself applies. A feature defines its own events beside its code.

Event classes are the stored format, and their names are tags. Add fields with defaults; never change one.
"""

from functools import cache, reduce
from operator import or_
from typing import Any

import msgspec
from msgspec import Struct

from laurels.api.boards import League, Rules
from laurels.api.games import DEFAULT_GAME
from laurels.rules.periods import Period
from laurels.rules.records import EARLIEST

PeriodName = tuple[str, str]
"""A window, and the name of one of its periods."""


class Event(Struct, tag=True):
    pass


class Joined(Event):
    """New players take the next numbers. `ids` are lines; an erased player's is empty."""

    ids: bytes


class Named(Event, omit_defaults=True):
    """Players' display names were set. An empty name removes the name."""

    players: list[int]
    names: list[str]
    imported: bool = False


class Attributed(Event, omit_defaults=True):
    """One attribute was set for some players. An empty value removes the attribute."""

    attribute: str
    players: list[int]
    since: list[int]
    values: list[str]
    imported: bool = False
    game: str = DEFAULT_GAME
    reaches_back: bool = True  # as in formats 1 and 2: a first value also applies to earlier periods


class PlayerSet(Event, omit_defaults=True):
    player: int
    flags: int
    zone: str | None
    game: str = DEFAULT_GAME
    time: int = EARLIEST  # in formats 1 and 2, a change of privacy applied to every period


class TiePlace(Struct, array_like=True):
    """How many players with the same score, tiebreaks and time were ahead of an erased one in a period."""

    board: int
    window: str
    period: str
    place: int


class Erased(Event):
    """The periods that had finished by `time` keep the player's entry."""

    player: int
    time: int = EARLIEST
    attributes: dict[str, list[tuple[int, str]]] = {}  # the entry's values, each with the time it took effect
    tie_places: list[TiePlace] = []


class RulesSet(Event):
    """The first for a number makes the board. A `staged` one has no name until it is published."""

    board: int
    name: str
    rules: Rules
    cutoff: int
    staged: bool = False
    time: int = EARLIEST
    rewrites_tiers: bool = True  # whether finished periods take the new tiers, as in formats 1 and 2
    has_reports: bool = False  # a replay could not tell, once they are compacted


class Recounting(Event):
    """A server began to count a large board under these rules. It changes nothing; a RulesSet may follow."""

    board: int
    rules: Rules
    began: int


class Published(Event):
    """A staged board takes its name, and any board that had the name is dropped."""

    board: int
    stamp: int = EARLIEST  # as for Dropped


class Dropped(Event):
    board: int
    stamp: int = EARLIEST  # of the last report on any board, which must outlast the purge of this one's
    name: str = ""  # empty if it was staged, or was dropped under format 2


class Purged(Event):
    """Nothing is left of a dropped board's reports."""

    board: int


class Reviewed(Event, omit_defaults=True):
    """A report was voided; or else it now counts, unless it is `held` again because a void was undone."""

    board: int
    address: int
    player: int
    day: int
    void: bool
    held: bool = False


class MemberJoined(Event):
    board: int
    player: int
    time: int


class MemberLeft(Event):
    """The player's reports so far stop counting in the periods that end after `time`."""

    board: int
    player: int
    time: int


class Disqualified(Event):
    """A ban on one board began, or else ended."""

    board: int
    player: int
    time: int
    disqualified: bool


class Finished(Event):
    """These periods, the last of which ended at `through`, take no more reports."""

    board: int
    through: int
    periods: list[PeriodName]


class NameRange(Struct, array_like=True):
    """A window's periods by name, without `stop`. Except for listed seasons, names sort in order of time."""

    window: str
    start: str
    stop: str

    def holds(self, window: str, name: str) -> bool:
        return window == self.window and self.start <= name < self.stop


class Revised(Event, omit_defaults=True):
    """A moderator's act in the same commit changed these finished periods. Webhooks are told of each."""

    board: int
    periods: list[PeriodName]
    raises: bool = False  # their revisions
    ranges: list[NameRange] = []  # the revisions of the periods in these rise too


class Kept(Event):
    """These players have carried rows in a period that is being frozen. A ban finds the period by it."""

    board: int
    period: Period
    players: list[int]


class Compacting(Event):
    """Reports of days before `horizon` can no longer be added, voided or approved. It ends an earlier one."""

    board: int
    horizon: int
    began: int
    cutoff: int


class Carried(Struct, array_like=True):
    """Where to find a period's carried rows. They are in order of player, in consecutive chunks."""

    period: Period
    first_chunk: int
    first_players: list[int]  # of each chunk
    rows: int
    has_words: bool  # metas, or names of parts
    dropped: int  # the ranked players beyond the board's `history`
    is_listed: bool = False  # whether Kept events list its players
    dropped_by_group: dict[int, int] = {}  # of a league; only for the groups that keep anyone


class Compacted(Event):
    """Periods that ended before `horizon` are now only their carried rows. Reports before `cut` are gone.

    It says all that a replay can no longer learn from them.
    """

    board: int
    horizon: int
    cut: int
    carried: list[Carried]  # those that are new
    whole_since: int  # the position of the last report that is gone
    forgotten: list[int]  # the addresses of those that were held, voided or approved
    reports: int  # how many have gone, ever
    size: float  # this and the next two are the day index's totals
    cutoff: int
    received: int
    last_gone: int = EARLIEST  # when the last of the reports that are gone was received


class Swept(Event):
    """Nothing is left of what compactions and changes of rules had replaced by the position `through`."""

    through: int


class ClockAccepted(Event):
    """An admin said that the time is this, so every server moves on to it."""

    time: int


class Rewind(Struct):
    """What a ClockReset does to one board, and to its reports before `position`."""

    board: int
    position: int
    time: int
    shift: int  # a report that was received after `time` moves back by this much,
    floor: int  # but no further than this
    grace: int
    first_wrong: int  # the position of the first report that changes
    cut: int  # those of earlier days were compacted, and stay gone
    horizon: int  # this and the next replace the compaction's
    carried: list[Carried]


class ClockReset(Event):
    """The time is this, though the log has been further ahead."""

    time: int
    boards: list[Rewind]


class RoundOpened(Event):
    """A league's period is about to get its first seat. It keeps these rules."""

    board: int
    period: str  # the window and the name, as in weekly/2026-W10
    rules: League
    starts: int
    ends: int


class Seated(Event):
    """Each player who has no seat yet takes one in their division's newest group. It ends any wait."""

    board: int
    period: str
    players: bytes  # little-endian, 4 bytes each
    divisions: bytes  # a byte each: the place in the round's list


class Waitlisted(Event):
    """These players reported for a period that has not begun. They are seated when it does."""

    board: int
    period: str
    players: list[int]


class Moved(Event):
    """The final moves of some groups."""

    board: int
    period: str
    groups: bytes  # little-endian, 4 bytes each
    moves: bytes  # a byte for each of their seats, taken or not; see rules/moves.py


class DivisionSet(Event):
    """An admin chose the division of the player's next seat."""

    board: int
    player: int
    division: str
    place: int  # in the list of divisions at that time


encode = msgspec.msgpack.Encoder().encode


@cache
def _decoder(*kinds: type[Event]) -> msgspec.msgpack.Decoder[Any]:
    return msgspec.msgpack.Decoder(reduce(or_, kinds))


def decode(body: bytes) -> Any:
    """Knows every subclass of `Event` that has been imported, so a feature can define its own."""
    return _decoder(*Event.__subclasses__()).decode(body)
