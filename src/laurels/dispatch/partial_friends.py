"""The degraded friend board that an overloaded server returns: only the player's own score."""

import asyncio
from collections.abc import Hashable
from functools import partial

from laurels.api.errors import Error
from laurels.api.standings import Entry, Friends, FriendsPage, Heading, Rank, Standing, Top, TopPage
from laurels.dispatch.overload import overloaded
from laurels.dispatch.reads import Readers
from laurels.dispatch.responding import Respond
from laurels.rules.viewers import TRUSTED

# Per event loop iteration. More would delay writes, so they are refused.
_BOARDS_A_TURN = 64


class PartialFriends:
    def __init__(self, reads: Readers) -> None:
        self._reads = reads
        self._taken = 0  # in this turn of the loop
        self._headings: dict[Hashable, asyncio.Future[TopPage]] = {}  # the reads that are under way
        self.served = 0

    def answer(self, request: Friends, viewer: int, respond: Respond) -> None:
        if self._taken >= _BOARDS_A_TURN:
            return respond(overloaded())
        if not self._taken:
            asyncio.get_running_loop().call_soon(self._next_turn)
        self._taken += 1
        rank = Rank(request.board, request.window, request.period, request.segment, player=request.player)
        self._reads.of(viewer).rank(rank, viewer, partial(self._ranked, request, viewer, respond))

    def _ranked(self, request: Friends, viewer: int, respond: Respond, own: Standing | Exception) -> None:
        if isinstance(own, Standing):
            me, period = Entry(None, own.player, own.score, own.at), own.period
        elif isinstance(own, Error) and own.code == "not_ranked":
            me, period = None, request.period
        else:
            return respond(own)
        if (
            read := self._headings.get(key := (request.board, request.window, period, viewer == TRUSTED))
        ) is None:
            top = Top(request.board, request.window, period, limit=1)
            read = self._headings[key] = asyncio.ensure_future(self._reads.of(viewer).at_once(top, viewer))
            read.add_done_callback(lambda _: self._headings.pop(key))
        read.add_done_callback(lambda _: respond(read.exception() or self._page(read.result(), me)))

    def _page(self, heading: Heading, me: Entry | None) -> FriendsPage:
        self.served += 1
        return FriendsPage(
            heading.board,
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
