"""Looking up players by id or number."""

import numpy as np

from laurels.api.errors import Error
from laurels.index.memory.bulk_sort import in_text_order
from laurels.index.players import Players
from laurels.rules.lines import from_lines
from laurels.rules.records import NONE, Bytes, Numbers


class Directory:
    """A read-only, thread-safe view of the players. An unknown id maps to NONE."""

    def __init__(self, players: Players) -> None:
        self._players = players
        self.find, self.find_all = players.table.find, players.table.find_all
        self.find_lines, self.ids, self.id_lines = (
            players.table.find_lines,
            players.table.texts,
            players.table.lines,
        )
        self.flags, self.zone, self.zones = players.flags, players.zone, players.zones
        self.zone_names = players.zone_names
        self.values, self.values_before = players.values, players.values_before
        self.changed_since = players.changed_since

    @property
    def count(self) -> int:
        return self._players.table.count

    @property
    def all_flags(self) -> Bytes:
        """Every player's flags, indexed by player number."""
        return self._players.table.ids.flags[: self._players.table.count]

    @property
    def changes(self) -> int:
        """A counter that increases whenever a player's flags or attributes change."""
        return self._players.changes

    @property
    def have_names(self) -> bool:
        return self._players.names.in_use

    def known(self, id: str) -> int:
        """The number of the player with this id. Raises `player_not_found` if there is none."""
        with self._players.lock:
            if (player := self.find(id)) == NONE:
                raise Error(
                    "player_not_found", f"There is no player {id!r:.300}. Check the id, or make them first."
                )
        return player

    def names(self, players: Numbers) -> list[str]:
        return from_lines(self.name_lines(players))

    def name_lines(self, players: Numbers) -> bytes:
        with self._players.lock:
            return self._players.names.lines(players)

    def attributes(self, player: int) -> dict[str, str]:
        with self._players.lock:
            values = {name: self.values(name, np.array([player]))[0] for name in self._players.attributes}
        return {name: value for name, value in values.items() if value}

    def segment_of(self, attribute: str, player: int, end: int) -> str:
        """The player's segment in a period that ends at `end`, or "" if they have none."""
        number = self.values_before(attribute, np.array([player]), end)
        return "" if number[0] == NONE else self.segment_names(attribute, number)[0]

    def segment_names(self, attribute: str, segments: Numbers) -> list[str]:
        return self._players.segment_names(attribute).texts(segments)

    def segment_order(self, attribute: str, segments: Numbers, groups: Numbers) -> Numbers:
        """The indexes that sort `segments` by their `groups`, and then by name."""
        return in_text_order(self._players.segment_names(attribute).ids, segments, groups)
