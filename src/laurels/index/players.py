"""Every player's id, name, flags, time zone and attributes, by player number. All boards share them."""

import threading
from array import array

import numpy as np

from laurels.api import limits
from laurels.index import tuning
from laurels.index.arrays import with_room
from laurels.index.attributes import Attribute
from laurels.index.copy_on_write import Freezer
from laurels.index.files import Arrays, Pieces, part_of, with_spare_rows
from laurels.index.ids import RETIRED, HashKey, IdTable
from laurels.index.name_index import NameIndex
from laurels.index.names import Names
from laurels.index.privacy import PrivacyLog
from laurels.rules.lines import NEWLINE, as_lines, from_lines
from laurels.rules.player_flags import BANNED, ERASED, KEPT_ANONYMOUS, PRIVATE, UNRANKED, WAS_ANONYMOUS
from laurels.rules.records import EARLIEST, LATEST, NONE, Flags, Numbers
from laurels.rules.segments import attributes_of, joined_value

assert ERASED == RETIRED, "the table of ids must not find an erased player"


class Players:
    """Every player's id, flags and attributes.

    A change of flags or attributes reaches a ranking lazily: it reads `changed_since` when next used.
    """

    def __init__(self, key: HashKey, saved: Arrays | None = None) -> None:
        self.lock = threading.RLock()
        """The index lock. It is held briefly, and never across I/O."""
        self._key = key
        self.table = IdTable(key, saved and part_of(saved, "ids"))
        self.names = Names(saved and part_of(saved, "names"))
        self.name_index = NameIndex(self.names, self.lock, saved and part_of(saved, "name_index"))
        self.privacy = PrivacyLog(saved and part_of(saved, "privacy"))
        self.attributes: dict[str, Attribute] = {}
        self._joined: dict[str, IdTable] = {}
        self.zone_names: list[str | None] = [None]
        self._zones = np.zeros(0, np.uint16)
        self._freezer = Freezer()
        self.changes = 0
        self._changed = array("q")
        if saved:
            for place, name in enumerate(from_lines(saved["attributes"].tobytes())):
                self.attributes[name] = Attribute(key, part_of(saved, f"attribute{place}"))
            self.zone_names += from_lines(saved["zone_names"].tobytes())
            self._zones = with_spare_rows(saved["zones"])

    def flags(self, player: int) -> int:
        flags: int = self.table.ids.flags.item(player)
        return flags

    def set_flags(self, player: int, flags: int, time: int = EARLIEST) -> None:
        """A change of privacy does not reach the periods that had finished by `time`."""
        old = self.flags(player)  # In a replay it has ERASED from the start, since the id is already blank.
        if time != EARLIEST and (flags & ERASED or (flags ^ old) & PRIVATE):
            self.privacy.add(time, player, bool(old & PRIVATE))
        if flags & (PRIVATE | ERASED) and old & KEPT_ANONYMOUS:
            flags |= WAS_ANONYMOUS
        self.table.set_flags(player, flags | old & ERASED)
        self._note_changes(np.array([player]))

    def are_left_out(self, players: Numbers, finishes: int) -> Flags:
        """Whether each is banned, or was private or erased when a period finished."""
        with self.lock:
            flags = self.table.ids.flags[players]
            left_out: Flags = flags & UNRANKED != 0
            if self.privacy.latest >= finishes:
                earlier = self.privacy.before(finishes)
                rows = earlier.players.searchsorted(players).clip(max=len(earlier.players) - 1)
                then = earlier.were_private[rows] | (flags & BANNED != 0)
                left_out = np.where(earlier.players[rows] == players, then, left_out)
        return left_out

    def zone(self, player: int) -> str | None:
        return self.zone_names[self._zones.item(player)] if 0 <= player < len(self._zones) else None

    def zones(self, players: Numbers) -> Numbers:
        """Each player's time zone, as an index into `zone_names`."""
        zones = np.zeros(len(players), np.int64)
        if len(self._zones):
            known = (players != NONE) & (players < len(self._zones))
            zones[known] = self._zones[players[known]]
        return zones

    def set_zone(self, player: int, zone: str | None) -> None:
        if zone not in self.zone_names:
            self.zone_names.append(zone)
        self._zones = with_room(self._zones, player + 1)
        self._freezer.keep(np.array([player]), "zones")
        self._zones[player] = self.zone_names.index(zone)

    def values_before(self, attribute: str, players: Numbers, end: int) -> Numbers:
        """Each player's value of the attribute just before the instant `end`, as a segment number."""
        with self.lock:
            if "+" in attribute:
                return self._joined_values(attribute, players, end)
            return self._before(attribute, players, end)

    def values_at(self, attribute: str, players: Numbers, times: Numbers) -> Numbers:
        """Each player's value of one attribute at their own instant, as a segment number."""
        with self.lock:
            known = self.attributes.get(attribute)
            return known.at(players, times) if known else np.full(len(players), NONE)

    def segment_names(self, attribute: str) -> IdTable:
        """The texts of the numbers that `values_before` gives."""
        if "+" not in attribute:
            return self.attributes[attribute].values if attribute in self.attributes else IdTable(self._key)
        with self.lock:
            return self._joined.get(attribute) or self._joined.setdefault(attribute, IdTable(self._key))

    def values(self, attribute: str, players: Numbers) -> list[str]:
        """What the attribute is now, or "" where it is not set."""
        with self.lock:
            return self._texts(attribute, self._before(attribute, players, LATEST))

    def value_lines(self, attributes: list[str], players: Numbers, end: int) -> bytes:
        """For each attribute in turn, a line with each player's value just before `end`, or an empty one."""
        lines = np.empty(len(attributes) * len(players) * (limits.TEXT_BYTES + 1), np.uint8)
        at, scratch = 0, np.empty(len(players), np.int64)
        with self.lock:
            for name in attributes:
                if attribute := self.attributes.get(name):
                    at = attribute.write_lines(players, end, scratch, lines, at)
                else:
                    lines[at : (at := at + len(players))] = NEWLINE
        return lines[:at].tobytes()

    def _before(self, attribute: str, players: Numbers, end: int) -> Numbers:
        if attribute not in self.attributes:
            return np.full(len(players), NONE)
        return self.attributes[attribute].before(players, end)

    def _joined_values(self, segment: str, players: Numbers, end: int) -> Numbers:
        attributes, names = attributes_of(segment), self.segment_names(segment)
        if not len(players):
            return np.zeros(0, np.int64)
        columns, sets = [self._before(each, players, end) for each in attributes], np.zeros_like(players)
        for column in columns:  # Each distinct set of values is joined once.
            _, firsts, sets = np.unique(sets << 32 | column + 1, return_index=True, return_inverse=True)
        texts = (self._texts(each, column[firsts]) for each, column in zip(attributes, columns, strict=True))
        return names.intern([own or joined_value(values) for own, *values in zip(*texts, strict=True)])[sets]

    def _texts(self, attribute: str, numbers: Numbers) -> list[str]:
        if not len(known := numbers[numbers != NONE]):
            return [""] * len(numbers)
        texts = iter(self.attributes[attribute].values.texts(known))
        return ["" if number == NONE else next(texts) for number in numbers.tolist()]

    def set_values(
        self, attribute: str, players: Numbers, since: Numbers, texts: list[str], reaches_back: bool = False
    ) -> None:
        if attribute not in self.attributes:
            self.attributes[attribute] = Attribute(self._key)
        self.attributes[attribute].set(players, since, texts, reaches_back)
        self._note_changes(players)

    def erase(self, player: int, time: int = EARLIEST) -> None:
        """The id stays in memory, since trees still compare it. It is never found or saved again."""
        self.set_flags(player, ERASED | self.flags(player) & BANNED, time)
        if self.names.in_use:
            self.names.set(np.array([player]), [""])
        for attribute in self.attributes.values():
            attribute.forget(player)

    def changed_since(self, changes: int, most: int | None) -> tuple[int, Numbers | None]:
        """The new change count, and up to `most` players changed since the count was `changes`.

        The players are None if the list no longer goes back that far, so anyone may have changed.
        """
        with self.lock:
            start = len(self._changed) - (self.changes - changes)
            if start < 0:
                return self.changes, None
            changed = np.array(self._changed[start : most and start + most], np.int64)
            return changes + len(changed), changed

    def to_save(self) -> Pieces:
        """Take a snapshot under the index lock. Its pieces may be read later, without the lock."""
        parts = {
            "ids": self.table.to_save(),
            "names": self.names.to_save(),
            "name_index": self.name_index.to_save(),
            "privacy": self.privacy.to_save(),
        }
        parts |= {f"attribute{place}": each.to_save() for place, each in enumerate(self.attributes.values())}
        return {f"{part}.{name}": each for part, arrays in parts.items() for name, each in arrays.items()} | {
            "attributes": np.frombuffer(as_lines(self.attributes), np.uint8),
            "zone_names": np.frombuffer(as_lines(filter(None, self.zone_names)), np.uint8),
            "zones": self._freezer.freeze("zones", self._zones[: self.table.count]),
        }

    def _note_changes(self, players: Numbers) -> None:
        self._changed.frombytes(players.tobytes())
        self.changes += len(players)
        if len(self._changed) > 2 * tuning.LISTED_CHANGES:
            del self._changed[: -tuning.LISTED_CHANGES]
