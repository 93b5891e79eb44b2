"""Scheduling the reads of boards, so that a rush of them delays nothing else.

Reads wait in one queue, of which the event loop does a short slice at each turn. Between slices it takes
writes and own-score reads, which never wait here. A read shares the answer of an identical one only if
that has not begun, so it always sees every write that was acknowledged before it arrived.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from functools import partial
from itertools import islice
from time import monotonic
from typing import Any

from msgspec import Struct

from laurels.api.errors import Error
from laurels.api.leagues import GetLeague
from laurels.api.operations import Reply, Request
from laurels.api.standings import Rank, Read, Top
from laurels.api.values import encode_json
from laurels.dispatch.batcher import Batcher, answers_to
from laurels.dispatch.budget import Budget
from laurels.dispatch.overload import SHORT_WAIT_SECONDS, Lateness, Threads, overloaded
from laurels.dispatch.responding import Respond, respond_when_done, response
from laurels.dispatch.service import Service
from laurels.features.standings.ranks import RankQuery, rank_each
from laurels.rules.viewers import STRANGER, TRUSTED
from laurels.store import MustWait

_SLICE_SECONDS = 0.002
# Under overload most of a turn must go to taking requests in, or they wait unseen in the sockets.
# So a slice shrinks with the reads turned away since the last, and this many halve it.
_HALVING_REFUSALS = 8
_REMOTE_SECONDS = 1
_QUEUED_READS = 4096
# How far down the queue to look for reads of the same league.
_READ_TOGETHER = 32
_THREADS = 4
_BLOCKED_READS = 1024


def _gathering_seconds(ranks: int) -> float:
    """Round trips to the shards are costly, so a busy server waits for more ranks to share them."""
    return 0.001 if ranks >= 16 else 0


class _Queued(Struct):
    key: Hashable
    request: Request[Any]
    viewer: int
    since: float
    responds: list[Respond]


class Reads:
    """A queue of reads. Those with the same `key` share an answer, so the key must include the viewer."""

    def __init__(self, service: Service, budget: Budget | None = None) -> None:
        self._service = service
        self._budget = budget
        self._loads: dict[Hashable, asyncio.Task[Any]] = {}
        self._queue: OrderedDict[Hashable, _Queued] = OrderedDict()
        self._queue_lateness = Lateness()
        # How many reads the queue gets through in a short wait, at its latest pace.
        self._timely_reads = 0.0
        self._turned_away = 0  # since the last slice
        self._threads = Threads("read", _THREADS, _BLOCKED_READS)
        self._threads_lateness = Lateness()
        self._running: dict[Hashable, asyncio.Task[bytes]] = {}
        self._following: dict[Hashable, asyncio.Task[bytes]] = {}
        # Essential reads have threads of their own, which a rush of other reads cannot fill.
        self.essential_threads = Threads("essential", _THREADS, _BLOCKED_READS)
        self._ranks = Batcher("ranks", partial(rank_each, service.store.read), pause=_gathering_seconds)
        self._queries: list[RankQuery] = []  # The ranks of this turn of the loop.
        self._responds: list[Respond] = []
        self._remote: set[tuple[str, str | None]] = set()
        """The boards and windows whose current ranks have just needed a thread, as those in shards do."""

    def rank(self, request: Rank, viewer: int, respond: Respond) -> None:
        """It passes the queue, and is answered along with the other ranks of this turn of the loop."""
        if request.details:
            respond_when_done(self.at_once(request, viewer), respond)
        elif self._remote and (request.board, request.window) in self._remote and request.period == "current":
            self._ranks.ask(RankQuery(request, viewer), respond)
        else:
            if not self._queries:
                asyncio.get_running_loop().call_soon(self._answer_ranks)
            self._queries.append(RankQuery(request, viewer))
            self._responds.append(respond)

    def _answer_ranks(self) -> None:
        queries, responds, self._queries, self._responds = self._queries, self._responds, [], []
        for query, respond, answer in zip(
            queries, responds, answers_to(self._rank_now, queries), strict=True
        ):
            if isinstance(answer, MustWait):
                respond_when_done(self._after(answer, query.request, query.viewer), respond)
            else:
                respond(answer)

    async def at_once(self, request: Request[Reply], viewer: int) -> Reply:
        """An essential read: it passes the queue."""
        try:
            return self._service.call_now(request, viewer)
        except MustWait as wait:
            return await self._after(wait, request, viewer)

    async def _after(self, wait: MustWait, request: Request[Reply], viewer: int) -> Reply:
        if self._budget and (reply := await self._within(self._budget, request, viewer)):
            return reply
        if wait.brief and type(request) is Rank:
            self._note_remote(request)
            return await response(self._ranks.ask, RankQuery(request, viewer))  # type: ignore[no-any-return]
        return await self.essential_threads.run(self._service.call, request, viewer)

    def _note_remote(self, request: Rank) -> None:
        if request.period == "current":
            if not self._remote:
                asyncio.get_running_loop().call_later(_REMOTE_SECONDS, self._remote.clear)
            self._remote.add((request.board, request.window))

    def _rank_now(self, queries: list[RankQuery]) -> Sequence[Any]:
        if len(queries) == 1:
            return [self._service.call_now(queries[0].request, queries[0].viewer)]
        return rank_each(self._service.store.read_now, queries)

    def in_turn(self, key: Hashable, request: Request[Any], viewer: int, respond: Respond) -> None:
        """Responds with the reply as JSON, or with `overloaded` rather than late."""
        if queued := self._queue.get(key):
            return queued.responds.append(respond)
        ahead, now = len(self._queue), monotonic()
        if ahead >= _QUEUED_READS or (
            ahead > self._timely_reads and self._queue_lateness.should_turn_away(now)
        ):
            self._turned_away += 1
            return respond(overloaded())
        if not ahead:
            asyncio.get_running_loop().call_soon(self._work_a_slice)
        self._queue[key] = _Queued(key, request, viewer, now, [respond])

    def _work_a_slice(self, last_began: float = 0.0, last_done: int = 0) -> None:
        began = now = monotonic()
        if last_done and began > last_began:
            self._timely_reads = SHORT_WAIT_SECONDS * last_done / (began - last_began)
        done, answered = 0, list[tuple[_Queued, Any]]()
        ends = began + _SLICE_SECONDS / (1 + self._turned_away / _HALVING_REFUSALS)
        self._turned_away = 0
        while self._queue and now < ends:
            first = self._queue.popitem(last=False)[1]
            if self._queue_lateness.should_refuse(first.since, now):
                answered.append((first, overloaded()))
                continue
            reads = (
                [first, *self._same_league(first.request)] if type(first.request) is GetLeague else [first]
            )
            answered += zip(reads, answers_to(self._pages_now, reads), strict=True)
            now, done = monotonic(), done + len(reads)
        # Writing between reads would empty the processor's caches, and wake the caller for each reply.
        for read, answer in answered:
            self._answer(read, answer)
        if self._queue:
            asyncio.get_running_loop().call_soon(self._work_a_slice, began, done)
        elif now > began:
            # Admit at least a full slice, or one slow turn would keep the queue too short to measure again.
            self._timely_reads = max(self._timely_reads, done * _SLICE_SECONDS / (now - began))

    def _same_league(self, request: GetLeague) -> list[_Queued]:
        """Takes the next reads of the same league's period from the queue."""
        keys = [
            each.key
            for each in islice(self._queue.values(), 0 if request.details else _READ_TOGETHER)
            if type(other := each.request) is GetLeague
            and (other.board, other.period, other.details) == (request.board, request.period, False)
        ]
        return [self._queue.pop(key) for key in keys]

    def _pages_now(self, reads: list[Any]) -> list[bytes]:
        if len(reads) == 1:
            return [encode_json(self._service.call_now(reads[0].request, reads[0].viewer, True))]
        try:
            return self._service.league_pages_now([(each.request, each.viewer) for each in reads])
        except Error:  # It may be the fault of one, so each is then read alone.
            raise MustWait from None

    def _answer(self, read: _Queued, answer: bytes | Exception) -> None:
        for respond in read.responds:
            if isinstance(answer, MustWait):
                respond_when_done(self.on_thread(read.key, read.request, read.viewer), respond)
            else:
                respond(answer)

    def on_thread(self, key: Hashable, request: Request[Any], viewer: int) -> asyncio.Task[bytes]:
        """Runs a read on a thread. Identical reads that arrive meanwhile wait, and share the next answer."""
        if key not in self._following:
            self._following[key] = asyncio.create_task(self._follow(key, request, viewer))
        return self._following[key]

    async def _follow(self, key: Hashable, request: Request[Any], viewer: int) -> bytes:
        if key in self._running:
            await asyncio.wait([self._running[key]])
        self._running[key] = self._following.pop(key)
        try:
            if self._budget and (reply := await self._within(self._budget, request, viewer)):
                return encode_json(reply)
            return await self._threads.run(self._unless_late, request, viewer, monotonic())
        finally:
            del self._running[key]

    async def _within(self, budget: Budget, request: Request[Reply], viewer: int) -> Reply | None:
        """Do the costly part of a read. Returns None if what is left is cheap."""
        service, board = self._service, getattr(request, "board", "")
        if isinstance(request, Read) and (period := service.period_to_load(request, viewer)):
            # All who need one period share its load, and so do not wait while that is paid back.
            if (key := (board, period)) not in self._loads:
                load = partial(service.call, Top(board, request.window, request.period, limit=1), viewer)
                self._loads[key] = asyncio.create_task(budget.run((self, board), load))
                self._loads[key].add_done_callback(lambda _: self._loads.pop(key))
            await asyncio.shield(self._loads[key])
        if not service.is_costly(request):
            return None
        return await budget.run((self, board, type(request)), partial(service.call, request, viewer))

    def _unless_late(self, request: Request[Any], viewer: int, since: float) -> bytes:
        if self._threads_lateness.should_refuse(since, monotonic()):
            raise overloaded()
        return self._service.json(request, viewer)

    def close(self) -> None:
        self._threads.close()
        self.essential_threads.close()
        self._ranks.close()


class Readers:
    """Routes each read to a queue.

    Keys, tokens and keyless callers each have their own queue and threads, so none can fill another's.
    """

    def __init__(self, service: Service) -> None:
        self._budget = Budget()
        self._reads = {TRUSTED: Reads(service), STRANGER: Reads(service, self._budget)}
        self._tokens = Reads(service, self._budget)

    def of(self, viewer: int) -> Reads:
        return self._reads.get(viewer, self._tokens)

    def close(self) -> None:
        for each in (*self._reads.values(), self._tokens):
            each.close()
        self._budget.close()
