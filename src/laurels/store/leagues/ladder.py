"""What the log says about one board's league: its rounds, their seats, and each player's division."""

import threading
from collections.abc import Iterator

import msgspec
import numpy as np
from msgspec import Struct

from laurels.api.boards import League
from laurels.index.files import Arrays, Pieces, part_of, with_prefix
from laurels.index.number_table import NumberTable
from laurels.index.seats import PINNED, Divisions, Seats
from laurels.ledger import events
from laurels.rules.moves import division_in
from laurels.rules.records import Numbers

STORED = np.dtype("<i4")
"""Of the players and groups in events."""
# The present round and the one before. Older ones are read from the log when they are asked for.
_ROUNDS_IN_MEMORY = 2

LeagueEvent = events.RoundOpened | events.Seated | events.Waitlisted | events.Moved | events.DivisionSet


class Round(Struct, array_like=True):
    """A period in which somebody was seated. Its events are between the log positions `first` and `last`."""

    opened: events.RoundOpened
    first: int
    last: int

    @property
    def rules(self) -> League:
        return self.opened.rules

    @property
    def key(self) -> str:
        return self.opened.period

    def no_seats(self, members: NumberTable, saved: Arrays | None = None) -> Seats:
        return Seats(members, self.rules.size, len(self.rules.divisions), saved)


class Outline(Struct):
    """The part of a ladder that is not columns. A period is named by its `key_of`."""

    rounds: dict[str, Round] = {}
    """Oldest first."""
    codes: list[tuple[str, int]] = msgspec.field(default_factory=lambda: [("", 0)])
    """What each code stands for: a division's name, and its place in the list that had it."""
    waiting: dict[str, list[int]] = {}
    """The players who have reported for a period that has not begun."""


class Ladder:
    """Use it under the index lock."""

    def __init__(self, saved: Arrays | None = None) -> None:
        self.outline = (
            msgspec.msgpack.decode(saved["outline"].tobytes(), type=Outline) if saved else Outline()
        )
        self.members = NumberTable()
        if saved and len(saved["members.keys"]):
            self.members = NumberTable.restored(part_of(saved, "members"), len(saved["members.keys"]))
        self.divisions = Divisions(saved["codes"] if saved else None)
        self.seats: dict[str, Seats] = {
            key: round.no_seats(self.members, part)
            for place, (key, round) in enumerate(self.outline.rounds.items())
            if saved and (part := part_of(saved, f"round{place}"))
        }
        """Those of the latest rounds, and of any with a move that is not logged yet."""
        self.reloaded: dict[str, Seats] = {}
        """A cache of the seats of older rounds."""
        self.reloading = threading.Lock()

    def apply(self, event: LeagueEvent, position: int) -> None:
        outline = self.outline
        if type(event) is events.Seated:
            outline.waiting.pop(event.period, None)
            if event.players:
                self._seat(event, position)
        elif type(event) is events.Moved:
            self._move(event, position)
        elif type(event) is events.Waitlisted:
            outline.waiting.setdefault(event.period, []).extend(event.players)
        elif type(event) is events.DivisionSet:
            members, code = (
                self.members.add(np.array([event.player])),
                self._code(event.division, event.place),
            )
            self.divisions.set(members, np.array([code | PINNED]), self.members.count)
        elif type(event) is events.RoundOpened and event.period not in outline.rounds:
            round = outline.rounds[event.period] = Round(event, position, position)
            self.seats[event.period] = round.no_seats(self.members)
            self._drop_old_seats()

    def is_closed(self, key: str) -> bool:
        """Whether the round can seat nobody more, even if a change of calendar has reopened its period."""
        if key not in self.outline.rounds:
            return False
        return key != next(reversed(self.outline.rounds)) or self.seats[key].unmoved < self.seats[key].groups

    def unmoved_rounds(self) -> Iterator[tuple[Round, Seats]]:
        return ((self.outline.rounds[key], seats) for key, seats in list(self.seats.items()) if seats.unmoved)

    def logged_divisions(self, rules: League, members: Numbers) -> tuple[Numbers, Numbers]:
        """Each member's division under these rules, by the logged moves; and whether an admin has set it."""
        places = np.array([division_in(rules, *each) for each in self.outline.codes])
        codes = self.divisions.of(members)
        return places[codes & PINNED - 1], (codes & PINNED).astype(np.int64)

    def contents(self, start: int, stop: int) -> object:
        """What it holds about a range of members and of groups, to compare with another copy."""
        members = np.arange(start, min(stop, self.members.count))
        players = self.members.keys_of(members)
        columns = players, self.members.find(players), self.divisions.of(members)
        seats = {key: each.contents(start, stop) for key, each in self.seats.items()}
        return self.outline, [each.tobytes() for each in columns], seats

    def to_save(self) -> Pieces:
        """Take a snapshot under the index lock. Its pieces may be read later, without the lock."""
        pieces = {
            "outline": np.frombuffer(msgspec.msgpack.encode(self.outline), np.uint8),
            **with_prefix("members", self.members.to_save()),
            **self.divisions.to_save(self.members.count),
        }
        for place, key in enumerate(self.outline.rounds):
            if key in self.seats:
                pieces |= with_prefix(f"round{place}", self.seats[key].to_save())
        return pieces

    def _seat(self, event: events.Seated, position: int) -> None:
        round = self.outline.rounds[event.period]
        members, round.last = seat_all(self.seats[event.period], event), position
        self.divisions.set(
            members, self._codes(round)[np.frombuffer(event.divisions, np.uint8)], self.members.count
        )

    def _move(self, event: events.Moved, position: int) -> None:
        if (seats := self.seats.get(event.period)) is None:  # The same commit has moved them already.
            return
        round = self.outline.rounds[event.period]
        (members, divisions), round.last = move_all(seats, event), position
        follow = self.divisions.of(members) & PINNED == 0
        self.divisions.set(members[follow], self._codes(round)[divisions[follow]], self.members.count)
        self._drop_old_seats()

    def _codes(self, round: Round) -> Numbers:
        return np.array([self._code(name, place) for place, name in enumerate(round.rules.divisions)])

    def _code(self, name: str, place: int) -> int:
        if (name, place) not in (codes := self.outline.codes):
            codes.append((name, place))
        return codes.index((name, place))

    def _drop_old_seats(self) -> None:
        for key in list(self.seats)[:-_ROUNDS_IN_MEMORY]:
            if not self.seats[key].unmoved:
                del self.seats[key]


def seat_all(seats: Seats, event: events.Seated) -> Numbers:
    return seats.seat(
        np.frombuffer(event.players, STORED).copy(), np.frombuffer(event.divisions, np.uint8).copy()
    )


def move_all(seats: Seats, event: events.Moved) -> tuple[Numbers, Numbers]:
    groups = np.frombuffer(event.groups, STORED).astype(np.int64)
    return seats.move(groups, np.frombuffer(event.moves, np.uint8).reshape(len(groups), -1))


def restored_ladders(saved: Arrays) -> dict[int, Ladder]:
    boards = {name.partition(".")[0] for name in saved}
    return {int(board): Ladder(part_of(saved, board)) for board in boards}
