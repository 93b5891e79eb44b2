"""Listing players, whether or not they are ranked."""

from collections.abc import Callable, Iterator

import numpy as np

from laurels.api.players import ListPlayers, Players
from laurels.features.players.profiles import profiles_of
from laurels.rules.name_matching import are_same, folded_search, matches
from laurels.rules.player_flags import BANNED
from laurels.rules.records import NONE, Flags, Numbers
from laurels.rules.slices import in_steps
from laurels.store import Reader, tuning

_FLAGS_AT_ONCE = 65_536


def list_players(
    reader: Reader, request: ListPlayers, viewer: int, are_readable: Callable[[Numbers], Flags] | None = None
) -> Players:
    """With `are_readable`, it lists only the players who pass that test."""
    game, players, wanted = request.chosen_game, reader.players, request.offset + request.limit
    board = None if request.board is None else reader.board_in(game, request.board)
    found: dict[int, None] = {}
    for some in _everyone(reader, request.banned) if request.q is None else _named(reader, game, request.q):
        some = players.in_game(game, some[players.all_flags[some] & BANNED != 0] if request.banned else some)
        if board:
            is_disqualified = np.array([each in board.roster.disqualified for each in some.tolist()], bool)
            some = some[reader.on_boards(some, lambda each: each is board) | is_disqualified]
        found.update(dict.fromkeys((some[are_readable(some)] if are_readable else some).tolist()))
        if len(found) >= wanted:
            break
    return Players(profiles_of(reader, np.array(list(found)[request.offset : wanted], np.int64)))


def _everyone(reader: Reader, banned: bool) -> Iterator[Numbers]:
    for start in range(0, reader.players.count, _FLAGS_AT_ONCE):
        flags = reader.players.all_flags[start : start + _FLAGS_AT_ONCE]
        places = np.flatnonzero(flags & BANNED) if banned else np.arange(len(flags))
        yield from in_steps(start + places, tuning.GIL_STEP)


def _named(reader: Reader, game: str, q: str) -> Iterator[Numbers]:
    """The player with this id, those with this very name, and then all who match it. Some come twice."""
    players = reader.players
    by_id = players.find_all(game, [q, q.strip()])
    yield by_id[by_id != NONE]
    if (letters := folded_search(q)) is None or not players.have_names:
        return
    for exact in (True, False):
        for candidates, _ in players.may_match(letters, exact):
            for some in in_steps(candidates, tuning.GIL_STEP):
                yield some[(are_same if exact else matches)(players.name_lines(some), letters)]
