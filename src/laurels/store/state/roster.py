"""A board's membership over time, and the players whose reports it no longer counts."""

from collections.abc import Iterable
from itertools import chain, takewhile

import numpy as np
from msgspec import Struct

from laurels.rules.periods import Period
from laurels.rules.records import ROW_BITS, Flags, Numbers, Records, each_once


class Departure(Struct, array_like=True):
    """The player's reports before `position` count only in the periods that had ended by `time`."""

    position: int
    time: int


class Roster(Struct, omit_defaults=True):
    """A board passes this object on when its rules change. Change it under the index lock.

    Every dict is by player number.
    """

    members: dict[int, int] = {}
    """When each joined, in that order."""
    former: dict[int, list[tuple[int, int]]] = {}
    """The start and end of each membership that is over."""
    departures: dict[int, list[Departure]] = {}
    disqualified: dict[int, int] = {}
    """Since when."""
    refolds: list[tuple[int, int]] = []
    """The log position and player of each departure, disqualification and reinstatement."""
    entry_changes: list[int] = []
    """The times at which the rule `entry` changed."""

    def end_membership(self, player: int, time: int) -> None:
        if (joined := self.members.pop(player, None)) is not None:
            self.former.setdefault(player, []).append((joined, time))

    def was_member(self, player: int, end: int) -> bool:
        """Whether the player was a member just before the instant `end`."""
        return self.members.get(player, end) < end or any(
            joined < end <= left for joined, left in self.former.get(player, ())
        )

    def members_before(self, end: int) -> Numbers:
        """Those who were members just before the instant `end`, sorted, less the disqualified."""
        players, joined = (
            np.fromiter(each, np.int64, len(each)) for each in (self.members.keys(), self.members.values())
        )
        former = [player for player in self.former if self.was_member(player, end)]
        players = each_once(np.concatenate([players[joined < end], np.array(former, np.int64)]))
        return players[~np.isin(players, list(self.disqualified))]

    def refolded_after(self, position: int) -> set[int]:
        """The players whom a ranking must compute again, if it was last up to date at `position`."""
        return {player for _, player in takewhile(lambda each: each[0] > position, reversed(self.refolds))}

    def departed(self, period: Period, rows: Records) -> Flags:
        """Whether each report or carried row stopped counting in the period when its player left."""
        gone = np.zeros(len(rows), np.bool_)
        for row in _rows_among(rows["player"], self.departures):
            position = rows["address"].item(row) >> ROW_BITS
            gone[row] = any(
                position < each.position and each.time < period.ends
                for each in self.departures[rows["player"].item(row)]
            )
        return gone

    def left_out(self, period: Period, rows: Records) -> Flags:
        """As `departed`, but also the rows of disqualified players."""
        gone = self.departed(period, rows)
        gone[list(_rows_among(rows["player"], self.disqualified))] = True
        return gone

    def is_dated_after(self, time: int) -> bool:
        departures = (each.time for of_player in self.departures.values() for each in of_player)
        ends = (left for spans in self.former.values() for _, left in spans)
        dates = chain(departures, ends, self.members.values(), self.disqualified.values(), self.entry_changes)
        return any(each > time for each in dates)

    def take_members_of(self, other: "Roster") -> None:
        self.members, self.former, self.entry_changes = other.members, other.former, other.entry_changes

    def rewind(self, time: int) -> None:
        """Changes that were dated later move to `time`."""
        self.members = {player: min(joined, time) for player, joined in self.members.items()}
        self.disqualified = {player: min(since, time) for player, since in self.disqualified.items()}
        self.entry_changes = [min(each, time) for each in self.entry_changes]
        for spans in self.former.values():
            spans[:] = [(min(joined, time), min(left, time)) for joined, left in spans]
        for departures in self.departures.values():
            for each in departures:
                each.time = min(each.time, time)


def _rows_among(players: Numbers, listed: dict[int, int] | dict[int, list[Departure]]) -> Iterable[int]:
    """The cost follows whichever of the two is shorter."""
    if not listed:
        return ()
    if len(listed) < len(players) // 8:
        rows: list[int] = np.flatnonzero(np.isin(players, list(listed))).tolist()
        return rows
    return [row for row, player in enumerate(players.tolist()) if player in listed]
