"""Looking up players by id or number."""

from collections.abc import Iterator

import numpy as np

from laurels.api.errors import Error
from laurels.index import tuning
from laurels.index.interface import MustWait
from laurels.index.memory.bulk_sort import in_text_order
from laurels.index.players import Players
from laurels.rules.games import bare_lines, qualified, qualified_lines, split
from laurels.rules.lines import from_lines
from laurels.rules.name_matching import Letters
from laurels.rules.records import NONE, Bytes, Flags, Numbers
from laurels.rules.slices import in_steps
from laurels.store.state.catalog import Catalog

# Looking up this many ids in one call is quicker than one at a time.
_FOUND_TOGETHER = 6


def no_player(id: str) -> Error:
    return Error(
        "player_not_found", f"There is no player {id!r:.300}. Check the id and the game, or make them first."
    )


class Directory:
    """A read-only, thread-safe view of the players. An unknown id maps to NONE.

    A number belongs to one game, so only a look-up by id names the game. For the same reason, games that use
    one attribute name can share its column.
    """

    def __init__(self, players: Players, catalog: Catalog) -> None:
        self._players, self._table, self._catalog = players, players.table, catalog
        self.flags, self.zone, self.zones = players.flags, players.zone, players.zones
        self.zone_names = players.zone_names
        self.values, self.values_before = players.values, players.values_before
        self.changed_since, self.are_left_out = players.changed_since, players.are_left_out
        self.value_lines = players.value_lines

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

    def find(self, game: str, id: str) -> int:
        return self._table.find(qualified(game, id))

    def find_all(self, game: str, ids: list[str]) -> Numbers:
        if len(ids) < _FOUND_TOGETHER:
            return np.array([self.find(game, id) for id in ids], np.int64)
        numbers = self.find_lines(game, "\n".join([*ids, ""]).encode(errors="surrogatepass"))
        if len(numbers) != len(ids):  # A text with a newline is not a valid id.
            return self.find_all(game, ["" if "\n" in id else id for id in ids])
        return numbers

    def find_lines(self, game: str, lines: bytes) -> Numbers:
        return self._table.find_lines(qualified_lines(game, lines))

    def ids(self, players: Numbers) -> list[str]:
        return from_lines(bare_lines(self._table.lines(players)))

    def id_lines(self, players: Numbers) -> bytes:
        return bare_lines(self._table.lines(players))

    def in_game(self, game: str, players: Numbers) -> Numbers:
        """Those of `players` who are in the game, and have not been erased."""
        return players.compress(self.find_lines(game, self.id_lines(players)) == players)

    def stored_id(self, player: int) -> str:
        """The player's id as it is stored, which is unique across games."""
        return self._table.texts(np.array([player]))[0]

    def game_of(self, player: int) -> str:
        """The game of a player, who must not have been erased."""
        return split(self.stored_id(player)).game

    def attribute_names(self, game: str) -> list[str]:
        return self._catalog.attribute_names.get(game, []).copy()

    def zones_in(self, game: str) -> list[str]:
        """The time zones that the game's players have had."""
        return self._catalog.zone_names.get(game, []).copy()

    def known(self, game: str, id: str) -> int:
        """The number of the player with this id. Raises `player_not_found` if there is none."""
        with self._players.lock:
            if (player := self.find(game, id)) == NONE:
                raise no_player(id)
        return player

    def names(self, players: Numbers) -> list[str]:
        return from_lines(self.name_lines(players))

    def name_lines(self, players: Numbers) -> bytes:
        with self._players.lock:
            return self._players.names.lines(players)

    def may_match(self, search: Letters, exact: bool = False) -> Iterator[tuple[Numbers, int]]:
        """See `NameIndex.candidates`."""
        if not (index := self._players.name_index).is_built:
            raise MustWait(index.build)
        return index.candidates(search, exact)

    def attributes(self, player: int) -> dict[str, str]:
        with self._players.lock:
            names = self.attribute_names(self.game_of(player))
            values = {name: self.values(name, np.array([player]))[0] for name in names}
        return {name: value for name, value in values.items() if value}

    def segment_of(self, attribute: str, player: int, end: int) -> str:
        """The player's segment in a period that ends at `end`, or "" if they have none."""
        number = self.values_before(attribute, np.array([player]), end)
        return "" if number[0] == NONE else self.segment_names(attribute, number)[0]

    def are_in_segment(self, attribute: str, value: str, players: Numbers, end: int) -> Flags:
        """Whether each is in the segment, in a period that ends at `end`."""
        steps = (self.values_before(attribute, some, end) for some in in_steps(players, tuning.GIL_STEP))
        values = np.concatenate([players[:0], *steps])
        are_in: Flags = (values != NONE) & (values == self._players.segment_names(attribute).find(value))
        return are_in

    def segment_names(self, attribute: str, segments: Numbers) -> list[str]:
        return self._players.segment_names(attribute).texts(segments)

    def segment_order(self, attribute: str, segments: Numbers, groups: Numbers) -> Numbers:
        """The indexes that sort `segments` by their `groups`, and then by name."""
        return in_text_order(self._players.segment_names(attribute).ids, segments, groups)
