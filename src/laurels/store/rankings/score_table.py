"""A period's scores and ranks, copied into arrays for bulk readers such as digests."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np

from laurels.index import tuning
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.scope import as_wide
from laurels.index.memory.tree import Ints
from laurels.index.number_table import Numbering, NumberTable, number_of
from laurels.rules.kernels import int64, kernel, long_entry
from laurels.rules.periods import Period
from laurels.rules.player_flags import ANONYMOUS, UNRANKED
from laurels.rules.records import LATEST, NONE, Bytes, Flags, Numbers
from laurels.store.rankings.spilled import SpilledRanking, scores_in
from laurels.store.reader import Reader
from laurels.store.state.board import Board
from laurels.store.view import View

ABSENT = np.iinfo(np.int64).min
"""The sentinel for a missing score or rank."""
_HIDDEN = ANONYMOUS | UNRANKED

Segment = tuple[str | None, str]
"""An attribute and its value."""
WHOLE_BOARD: Segment = None, ""


@dataclass(frozen=True)
class ScoreTable:
    """A period's scores and ranks, for look-up by player.

    Each array has an extra last row that means "absent", since `members` gives -1 for unknown players.
    Digests go to players, so a freeze applies.
    """

    members: NumberTable
    scores: Numbers  # [member], ABSENT without one
    ranks: Ints  # [member], zero without one; empty if they were not asked for
    total: int
    dense: bool

    @classmethod
    def of_everyone(
        cls, reader: Reader, board: Board, period: Period, segment: Segment = WHOLE_BOARD, *, ranked: bool
    ) -> tuple[Self, Numbers]:
        """Returns a table of the whole period or of one segment, and the players who have a score in it."""
        view = View(reader, board, period, *segment, as_public=True).copied()
        ranking = view.ranking
        if isinstance(ranking, Ranking):
            members, blocks, zeros = ranking.members, [scores_in(ranking)], np.zeros
        else:
            spilled, members = cast(SpilledRanking, ranking), NumberTable(dense=True)
            members.count, blocks, zeros = reader.players.count, spilled.scores, spilled.zeros  # type: ignore[assignment]
        scores, players, count = zeros(members.count + 1, np.int64), zeros(members.count, np.int64), 0
        scores.fill(ABSENT)
        for its_players, its_scores in blocks:
            if segment[0]:
                are_in = _are_in(reader, segment, period, its_players)
                its_players, its_scores = its_players[are_in], its_scores[are_in]
            players[count : (count := count + len(its_players))] = its_players
            for start in range(0, len(its_players), step := 16 * tuning.GIL_STEP):
                scores[members.find(its_players[start : start + step])] = its_scores[start : start + step]
        ranks = zeros((members.count + 1) * ranked, np.int32)
        for position in range(0, view.scope.total * ranked, tuning.GIL_STEP):
            rows = view.scope.page(position, tuning.GIL_STEP)
            ranks[members.find(rows["player"])] = rows["rank"]
        return cls(members, scores, ranks, view.total, ranking.fold.dense), players[:count]

    @classmethod
    def of_some(
        cls, reader: Reader, board: Board, period: Period, players: Numbers, segment: Segment = WHOLE_BOARD
    ) -> Self:
        """These players' current standings, without copying the rest of the board."""
        players, found = np.unique(players[players < reader.players.count]), []
        players = players[_are_in(reader, segment, period, players)] if segment[0] else players
        for start in range(0, len(players) + 1, tuning.GIL_STEP):
            with View(reader, board, period, *segment, as_public=True) as view:
                found.append(as_wide(view.scope.rows(players[start : start + tuning.GIL_STEP])))
        rows = np.concatenate(found)
        rows, members = rows[(rows["player"] != NONE) & (rows["outcome"] <= 0)], NumberTable()
        members.add(rows["player"])
        ranks = np.append(rows["rank"], 0).astype(np.int32)
        return cls(members, np.append(rows["score"], ABSENT), ranks, view.total, view.ranking.fold.dense)

    def scores_of(self, players: Numbers) -> Numbers:
        return self.scores[self.members.find(players)]

    def ranks_of(self, players: Numbers) -> Numbers:
        ranks = self.ranks[self.members.find(players)].astype(np.int64)
        return np.where(ranks > 0, ranks, ABSENT)

    def ranks_among(self, players: Numbers, friends: Ints, ends: Numbers, flags: Bytes) -> Numbers:
        """Each player's rank among their visible friends.

        `friends` is all the friend lists concatenated. The list of `players[i]` ends at `ends[i]`.
        """
        ranks = self.ranks_of(players)
        if self.dense:  # Friends who tie count once.
            owners = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0))
            known = friends < len(flags)
            shown = np.flatnonzero(known)[flags[friends[known]] & _HIDDEN == 0]
            keys = owners[shown] << 32 | self.ranks[self.members.find(friends[shown].astype(np.int64))]
            firsts = shown[np.unique(keys, return_index=True)[1]]
            friends, ends = friends[firsts], np.bincount(owners[firsts], minlength=len(ends)).cumsum()
        _rank_among(self.members.numbering, self.ranks, flags, friends, ends, ranks)
        return ranks

    def leaders_among(self, players: Numbers, friends: Ints, ends: Numbers, flags: Bytes) -> Numbers:
        """The best of each player and their visible friends, or NONE if no friend is ranked.

        Of those who share a rank it is the player, or else the friend who is listed first.
        """
        leaders = np.empty(len(players), np.int64)
        _lead_among(self.members.numbering, self.ranks, flags, friends, ends, players, leaders)
        return leaders


def _are_in(reader: Reader, segment: Segment, period: Period, players: Numbers) -> Flags:
    return reader.players.are_in_segment(segment[0] or "", segment[1], players, period.ends)


@kernel
def _rank_of(members: Numbering, ranks: Ints, player: int) -> int:
    member = number_of(members, player)
    return int64(ranks[member]) if 0 <= member < len(ranks) else 0


@long_entry
def _lead_among(
    members: Numbering,
    ranks: Ints,
    flags: Bytes,
    friends: Ints,
    ends: Numbers,
    players: Numbers,
    leaders: Numbers,
) -> None:
    for row in range(len(players)):
        leader, best = int64(NONE), int64(LATEST)
        for index in range(ends[row - 1] if row else 0, ends[row]):
            friend = int64(friends[index])
            rank = _rank_of(members, ranks, friend)
            if 0 < rank < best and friend != players[row] and not flags[friend] & _HIDDEN:
                leader, best = friend, rank
        leads = leader != NONE and 0 < _rank_of(members, ranks, players[row]) <= best
        leaders[row] = players[row] if leads else leader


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
