"""Copies a period's scores and ranks into arrays that senders can read without the index lock."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from laurels.digests.messages.json_writer import ABSENT
from laurels.engine import TRUSTED, Engine
from laurels.engine.board import Board
from laurels.engine.friends import friend_lists
from laurels.engine.views import View
from laurels.index.number_table import Numbering, NumberTable, number_of
from laurels.index.players import ANONYMOUS, UNRANKED
from laurels.rules.kernels import long_entry
from laurels.rules.periods import Period
from laurels.rules.records import NONE, Bytes, Numbers, Records
from laurels.rules.slices import in_steps

Ints = NDArray[np.int32]

# The index's kernels hold the GIL, so each call handles only this many players.
_STEP = 4096
_FRIEND_LISTS_AT_ONCE = 500
_HIDDEN = ANONYMOUS | UNRANKED


@dataclass(frozen=True)
class Standings:
    members: NumberTable
    scores: Numbers  # [member], ABSENT without one
    ranks: Ints  # [member], zero without one; empty if they were not asked for
    total: int

    @classmethod
    def of_everyone(
        cls, engine: Engine, board: Board, period: Period, *, ranked: bool
    ) -> tuple[Self, Numbers]:
        """A snapshot of the whole period, and the players who have a score in it."""
        ranking, _ = engine.rankings.private(board, period)
        members, scope = ranking.members, ranking.scope(board.rules.ties == "shared")
        players = ranking.players_with_standing()
        scores = np.full(members.count + 1, ABSENT)
        for found in map(members.find, in_steps(players, 16 * _STEP)):
            scores[found] = ranking.standings.scores(found) * ranking.fold.score_sign
        ranks = np.zeros((members.count + 1) * ranked, np.int32)
        for position in range(0, scope.total * ranked, _STEP):
            rows = scope.page(position, _STEP)
            ranks[members.find(rows["player"])] = rows["rank"]
        return cls(members, scores, ranks, scope.total + board.compaction.dropped(period)), players

    @classmethod
    def of_some(cls, engine: Engine, board_name: str, period: Period, players: Numbers) -> Self:
        """These players' current standings, without copying the rest of the board."""

        def read(some: Numbers) -> tuple[Records, int]:
            state = engine.state
            with state.lock:
                view = View(state, state.board(board_name), period, TRUSTED)
                return view.scope.rows(some[some < state.players.table.count]), view.total

        players = np.unique(players)
        steps = [
            engine.when_ready(read, players[at : at + _STEP]) for at in range(0, len(players) + 1, _STEP)
        ]
        rows = np.concatenate([rows for rows, _ in steps])
        rows, members = rows[rows["player"] != NONE], NumberTable()
        members.add(rows["player"])
        ranks = np.append(rows["rank"], 0).astype(np.int32)
        return cls(members, np.append(rows["score"], ABSENT), ranks, steps[-1][1])

    # `find` gives NONE (-1) for an unknown player, which indexes an extra last row that means "absent".
    def scores_of(self, players: Numbers) -> Numbers:
        return self.scores[self.members.find(players)]

    def ranks_of(self, players: Numbers) -> Numbers:
        ranks = self.ranks[self.members.find(players)].astype(np.int64)
        return np.where(ranks > 0, ranks, ABSENT)


def friends_of(engine: Engine, players: Numbers) -> tuple[Ints, Numbers]:
    """The players' friend lists concatenated, and the offset at which each ends."""
    lists = friend_lists(engine.state, players.tolist())
    ends = np.cumsum(np.fromiter(map(len, lists), np.int64, len(lists)))
    # Not np.concatenate, which would release the GIL and wait for it again after every list.
    return np.frombuffer(bytearray().join(lists), np.int32), ends  # type: ignore[arg-type]


def friend_ranks(engine: Engine, standings: Standings, players: Numbers) -> Numbers:
    """Each player's rank among friends: 1 plus the number of friends who rank higher on the whole board."""
    ranks = standings.ranks_of(players)
    for start in range(0, len(players), _FRIEND_LISTS_AT_ONCE):
        step = slice(start, start + _FRIEND_LISTS_AT_ONCE)
        friends, ends = friends_of(engine, players[step])
        flags = engine.state.players.table.ids.flags
        _rank_among(standings.members.numbering, standings.ranks, flags, friends, ends, ranks[step])
    return ranks


@long_entry
def _rank_among(
    members: Numbering, ranks: Ints, flags: Bytes, friends: Ints, ends: Numbers, own: Numbers
) -> None:
    """Turns each rank in `own` into a rank among friends."""
    start = 0
    for row in range(len(own)):
        if own[row] != ABSENT:
            ahead = 0
            for index in range(start, ends[row]):
                friend: int = np.int64(friends[index])  # type: ignore[assignment]
                member = number_of(members, friend)
                if 0 <= member < len(ranks) and friend < len(flags):
                    ahead += (ranks[member] > 0) & (ranks[member] < own[row]) & (flags[friend] & _HIDDEN == 0)
            own[row] = ahead + 1
        start = ends[row]
