"""Every player's id, name, flags, time zone and attributes, by player number. All boards share them."""

import threading
from array import array

import numpy as np

from laurels.index import tuning
from laurels.index.arrays import with_room
from laurels.index.attributes import Attribute
from laurels.index.copy_on_write import Freezer
from laurels.index.files import Arrays, Pieces, with_spare_rows
from laurels.index.ids import RETIRED, HashKey, IdTable
from laurels.index.names import Names
from laurels.rules.lines import as_lines, from_lines
from laurels.rules.player_flags import ERASED
from laurels.rules.records import LATEST, NONE, Numbers

assert ERASED == RETIRED, "the table of ids must not find an erased player"


class Players:
    """A change of flags or attributes reaches a ranking lazily: it reads `changed_since` when next used."""

    def __init__(self, key: HashKey, saved: Arrays | None = None) -> None:
        self.lock = threading.RLock()
        """The index lock. It is held briefly, and never across I/O."""
        self._key = key
        self.table = IdTable(key, saved and _part(saved, "ids"))
        self.names = Names(saved and _part(saved, "names"))
        self.attributes: dict[str, Attribute] = {}
        self.zone_names: list[str | None] = [None]
        self._zones = np.zeros(0, np.uint16)
        self._freezer = Freezer()
        self.changes = 0
        self._changed = array("q")
        if saved:
            for place, name in enumerate(from_lines(saved["attributes"].tobytes())):
                self.attributes[name] = Attribute(key, _part(saved, f"attribute{place}"))
            self.zone_names += from_lines(saved["zone_names"].tobytes())
            self._zones = with_spare_rows(saved["zones"])

    def flags(self, player: int) -> int:
        flags: int = self.table.ids.flags.item(player)
        return flags

    def set_flags(self, player: int, flags: int) -> None:
        if not self.flags(player) & ERASED:
            self.table.set_flags(player, flags)
            self._note_changes(np.array([player]))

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
        """The numbers of the players' segments in a period that ends at `end`."""
        if attribute not in self.attributes:
            return np.full(len(players), NONE)
        with self.lock:
            return self.attributes[attribute].before(players, end)

    def values(self, attribute: str, players: Numbers) -> list[str]:
        """What the attribute is now, or "" where it is not set."""
        numbers = self.values_before(attribute, players, LATEST)
        if not len(known := numbers[numbers != NONE]):
            return [""] * len(players)
        texts = iter(self.attributes[attribute].values.texts(known))
        return ["" if number == NONE else next(texts) for number in numbers.tolist()]

    def set_values(self, attribute: str, players: Numbers, since: Numbers, texts: list[str]) -> None:
        if attribute not in self.attributes:
            self.attributes[attribute] = Attribute(self._key)
        self.attributes[attribute].set(players, since, texts)
        self._note_changes(players)

    def erase(self, player: int) -> None:
        """The id stays in memory, since trees still compare it. It is never found or saved again."""
        self.set_flags(player, ERASED)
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
        parts = {"ids": self.table.to_save(), "names": self.names.to_save()}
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


def _part(saved: Arrays, part: str) -> Arrays:
    prefix = f"{part}."
    return {name.removeprefix(prefix): each for name, each in saved.items() if name.startswith(prefix)}
