"""The columns of a league: who sits in which group in a period, and each player's division.

    players   group 0 [7 2 9]    group 1 [4 - -]      a row for each group, filled from the left
    places    by member: the group plus one, and in the low bits the logged move

A player's member number is the same in every period, so a league has one hash table. Only the newest group of
a division has empty seats. Use these classes under the index lock.
"""

import numpy as np
from numpy.typing import NDArray

from laurels.index.arrays import with_room
from laurels.index.copy_on_write import Freezer
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.index.number_table import Numbering, NumberTable, number_of
from laurels.rules.kernels import entry, int64
from laurels.rules.moves import MOVE_BITS, NO_MOVE, STEPS
from laurels.rules.records import NONE, Bytes, Flags, Numbers

Ints = NDArray[np.int32]

PINNED = 1 << 15
"""On a division's code: an admin set it after the player's last seat, so that seat's move does not apply."""
_MOVE_MASK = (1 << MOVE_BITS) - 1
_GROUP, _TAKEN = 0, 1


@entry
def _seat(
    places: Ints,
    seated: Ints,
    group_divisions: Bytes,
    newest: Numbers,
    groups: int,
    players: Ints,
    members: Numbers,
    divisions: Bytes,
) -> int:
    """Returns the new number of groups."""
    for row in range(len(players)):
        if not places[members[row]]:
            last = newest[divisions[row]]
            if last[_TAKEN] % seated.shape[1] == 0:
                last[_GROUP], last[_TAKEN], groups = groups, 0, groups + 1
                seated[last[_GROUP]][:] = NONE
                group_divisions[last[_GROUP]] = divisions[row]
            seated[last[_GROUP], last[_TAKEN]] = players[row]
            places[members[row]] = last[_GROUP] + 1 << MOVE_BITS
            last[_TAKEN] += 1
    return groups


@entry
def _place_of(numbering: Numbering, places: Ints, player: int) -> int:
    member = number_of(numbering, player)
    return int64(places[member]) if 0 <= member < len(places) else 0


@entry
def _gather(column: Ints, members: Numbers, found: Numbers) -> None:
    for row in range(len(members)):
        found[row] = column[members[row]] if 0 <= members[row] < len(column) else 0


class Seats:
    """One period's groups, which are numbered from zero in the order that they were opened."""

    def __init__(self, members: NumberTable, size: int, divisions: int, saved: Arrays | None = None) -> None:
        self.members = members
        self.groups = len(saved["moved"]) if saved else 0
        self._places: Ints = with_spare_rows(saved["places"]) if saved else np.zeros(0, np.int32)
        self.players: Ints = with_spare_rows(saved["players"]) if saved else np.zeros((0, size), np.int32)
        self.divisions: Bytes = with_spare_rows(saved["divisions"]) if saved else np.zeros(0, np.uint8)
        self.moved: Flags = with_spare_rows(saved["moved"]) if saved else np.zeros(0, np.bool_)
        """Whether each group's moves are logged."""
        self.unmoved = self.groups - int(np.count_nonzero(self.moved[: self.groups]))
        self._newest: Numbers = saved["newest"] if saved else np.zeros((divisions, 2), np.int64)
        self._freezer = Freezer()

    def group_of(self, player: int) -> int:
        """NONE if the player has no seat."""
        return (_place_of(self.members.numbering, self._places, player) >> MOVE_BITS) - 1

    def groups_of(self, members: Numbers) -> Numbers:
        return (self._places_of(members) >> MOVE_BITS) - 1

    def unmoved_groups_of(self, members: Numbers) -> Numbers:
        """Each member's group, or NONE if they have no seat or their move is logged."""
        places = self._places_of(members)
        return np.where(places & _MOVE_MASK == NO_MOVE, (places >> MOVE_BITS) - 1, NONE)

    def moves_in(self, groups: Numbers) -> Bytes:
        """The logged move of each seat."""
        players = self.players[groups]
        places = self._places_of(self.members.find(players.ravel().astype(np.int64)))
        return (places & _MOVE_MASK).astype(np.uint8).reshape(players.shape)

    def seat(self, players: Ints, divisions: Bytes) -> Numbers:
        """Seats those who have no seat yet, in order. Returns every player's member number."""
        members, before = self.members.add(players.astype(np.int64)), self.groups
        self._places = with_room(self._places, self.members.count)
        most = before + len(players) // self.players.shape[1] + len(self._newest)
        self.players, self.divisions = with_room(self.players, most), with_room(self.divisions, most)
        self.moved = with_room(self.moved, most)
        if self._freezer:
            self._freezer.keep(members, "places")
            self._freezer.keep(self._newest[:, _GROUP], "players")
        self.groups = _seat(
            self._places, self.players, self.divisions, self._newest, before, players, members, divisions
        )
        self.unmoved += self.groups - before
        return members

    def move(self, groups: Numbers, moves: Bytes) -> tuple[Numbers, Numbers]:
        """Records the moves of the groups that have none yet. Returns their members and new divisions."""
        are_new = ~self.moved[groups]
        groups, moves = groups[are_new], moves[are_new]
        taken = (players := self.players[groups]) != NONE
        members = self.members.find(players[taken].astype(np.int64))
        self._freezer.keep(members, "places")
        self._places[members] |= moves[taken]
        self.moved[groups], self.unmoved = True, self.unmoved - len(groups)
        return members, (self.divisions[groups, None] + STEPS[moves])[taken]

    def contents(self, start: int, stop: int) -> list[bytes]:
        """A range of every column, to compare with another copy."""
        by_group = (each[: self.groups][start:stop] for each in (self.players, self.divisions, self.moved))
        return [each.tobytes() for each in (self._places_of(np.arange(start, stop)), self._newest, *by_group)]

    def to_save(self) -> Pieces:
        return {
            "places": self._freezer.freeze("places", self._places[: self.members.count]),
            "players": self._freezer.freeze("players", self.players[: self.groups]),
            "divisions": self.divisions[: self.groups],
            "moved": self.moved[: self.groups].copy(),
            "newest": self._newest.copy(),
        }

    def _places_of(self, members: Numbers) -> Numbers:
        _gather(self._places, members, places := np.empty(len(members), np.int64))
        return places


class Divisions:
    """A code for each member's division. Zero is that of a new player."""

    def __init__(self, saved: NDArray[np.uint16] | None = None) -> None:
        self._codes = np.zeros(1, np.uint16) if saved is None else with_spare_rows(saved)
        self._freezer = Freezer()

    def of(self, members: Numbers) -> NDArray[np.uint16]:
        """The codes, with their PINNED bits."""
        codes: NDArray[np.uint16] = self._codes[members] * (members != NONE)
        return codes

    def set(self, members: Numbers, codes: Numbers, member_count: int) -> None:
        self._codes = with_room(self._codes, member_count)
        self._freezer.keep(members, "codes")
        self._codes[members] = codes

    def to_save(self, member_count: int) -> Pieces:
        return {"codes": self._freezer.freeze("codes", self._codes[: max(1, member_count)])}
