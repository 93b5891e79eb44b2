"""The degraded friend board that an overloaded server returns: only the player's own score."""

import asyncio
from collections.abc import Hashable

from laurels.api.errors import Error
from laurels.api.standings import Entry, Friends, FriendsPage, Heading, Rank, Top
from laurels.dispatch.overload import overloaded
from laurels.dispatch.reads import Readers
from laurels.rules.viewers import TRUSTED

# Per event loop iteration. More would delay writes, so they are refused.
_BOARDS_A_TURN = 64


class PartialFriends:
    def __init__(self, reads: Readers) -> None:
        self._reads = reads
        # Both are reset on each event loop iteration.
        self._taken = 0
        self._headings: dict[Hashable, Heading] = {}
        self.served = 0

    async def board(self, request: Friends, viewer: int) -> FriendsPage:
        if self._taken >= _BOARDS_A_TURN:
            raise overloaded()
        if not self._taken:
            asyncio.get_running_loop().call_soon(self._next_turn)
        self._taken += 1
        board, window, period, me = request.board, request.window, request.period, None
        try:
            rank = Rank(board, window, period, request.segment, player=request.player)
            own = await self._reads.of(viewer).at_once(rank, viewer)
            me, period = Entry(None, own.player, own.score, own.at), own.period
        except Error as error:
            if error.code != "not_ranked":
                raise
        heading = self._headings.get(key := (board, window, period, viewer == TRUSTED))
        if heading is None:
            heading = await self._reads.of(viewer).at_once(Top(board, window, period, limit=1), viewer)
            if self._taken:
                self._headings[key] = heading
        self.served += 1
        return FriendsPage(
            board,
            heading.window,
            heading.period,
            heading.state,
            heading.revision,
            0,
            [],
            me,
            partial=True,
            frozen=heading.frozen,
        )

    def _next_turn(self) -> None:
        self._taken = 0
        self._headings.clear()
