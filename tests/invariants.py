"""Walks a ranking in plain Python and says which invariant broke. Tests call it; requests never do."""

from collections import Counter
from itertools import groupby, pairwise

import numpy as np

from laurels.index.memory.order import Order
from laurels.index.memory.ranking import Ranking
from laurels.index.memory.tree import GROUP_BITS, Tree
from laurels.index.players import Players
from laurels.rules.fold import scores_of
from laurels.rules.player_flags import ERASED
from laurels.rules.records import NONE

PlainKey = tuple[int, int, int, list[int], int, bytes, int]


def check(ranking: Ranking, players: Players) -> None:
    for attribute, order in (*ranking.orders.items(), *ranking.listed.items()):
        walk = _Walk(ranking, order, order.tree, players)
        members = walk.members
        if order.levels:
            merits = [merit for merit, _ in groupby(walk.key(member)[:4] for member in members)]
            levels = [walk.key(member)[:4] for member in _Walk(ranking, order, order.levels, players).members]
            assert levels == merits, f"{attribute}: {len(levels)} levels for {len(merits)} sets of ties"
        assert len(members) == order.size, f"{attribute}: {len(members)} members, but size {order.size}"
        placed = np.flatnonzero(order.tree.leaf_of[: ranking.members.count]).tolist()
        assert sorted(members) == placed, f"{attribute}: members and their leaves disagree"
        if attribute is not None:
            sums, counts = Counter[int](), Counter(order.keys.segments[members].tolist())
            for member, score in zip(
                members, ranking.standings.scores(np.array(members, np.int64)), strict=True
            ):
                sums[int(order.keys.segments[member])] += int(score)
            for segment, (count, high, low) in enumerate(order.totals[: order.segments.count].tolist()):
                found = count, (high << 32) + low
                assert found == (counts[segment], sums[segment]), (
                    f"{attribute}: segment {segment} has {found}"
                )


class _Walk:
    def __init__(self, ranking: Ranking, order: Order, tree: Tree, players: Players) -> None:
        self._ranking, self._order, self._tree, self._players = ranking, order, tree, players
        self.members = self._beneath(int(tree.top[0]["root"]), int(tree.top[0]["height"]), NONE)
        for earlier, later in pairwise(self.members):
            assert self._precedes(self.key(earlier), self.key(later)), f"member {later} follows {earlier}"

    def _precedes(self, one: PlainKey, other: PlainKey) -> bool:
        """In an exact tie, an erased player's place is recorded, and does not follow from their id."""
        has_erased = (self._players.flags(one[-1]) | self._players.flags(other[-1])) & ERASED
        return one < other or bool(has_erased and one[:-2] == other[:-2])

    def _beneath(self, node: int, height: int, parent: int) -> list[int]:
        tree = self._tree
        size, stored_parent = (tree.branches if height else tree.leaves)[node].item()
        assert stored_parent == parent, f"node {node} at height {height} names the parent {stored_parent}"
        assert size or not self._order.size, f"node {node} at height {height} is empty"
        if height == 0:
            members: list[int] = tree.members[node, :size].tolist()
            assert (tree.leaf_of[members] == node + 1).all(), f"a member of leaf {node} names another"
            return members
        members = []
        for slot in range(size):
            beneath = self._beneath(int(tree.children[node, slot]), height - 1, node)
            assert len(beneath) == tree.counts[node, slot], f"branch {node} miscounts slot {slot}"
            if slot:
                low = self._plain(*tree.lows[node, slot].tolist())
                first = self.key(beneath[0])
                assert self._precedes(self.key(members[-1]), low), f"branch {node}: low {slot}"
                assert low == first or self._precedes(low, first), f"branch {node}: low {slot}"
            members += beneath
        return members

    def key(self, member: int) -> PlainKey:
        keys = self._order.keys
        score, at = scores_of(keys.kept, keys.highs, np.array([member])).item(), int(keys.kept[member]["at"])
        segment = int(keys.segments[member]) if len(keys.segments) else 0
        tiebreak = int(keys.tiebreaks[member]) if len(keys.tiebreaks) else 0
        group = (segment << GROUP_BITS) - (int(keys.parts[member]) if len(keys.parts) else 0)
        finer = (
            keys.extras[member, 1:].tolist()
            if keys.extras.shape[1] > 1
            else [0] * self._ranking.fold.finer_words
        )
        player = self._ranking.members.keys_of(np.array([member])).item()
        return self._plain(group, score, tiebreak, at, player, *finer)

    def _plain(self, group: int, score: int, tiebreak: int, at: int, player: int, *finer: int) -> PlainKey:
        id = self._players.table.lines(np.array([player]))[:-1]
        return group, score, tiebreak, list(finer), at, id, player
