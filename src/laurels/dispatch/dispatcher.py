"""Answering many callers from one event loop, which must never block."""

from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterable, Sequence
from functools import partial
from math import inf
from typing import Any

from msgspec.structs import asdict, replace

from laurels.api import limits
from laurels.api.awards import ListAwards
from laurels.api.boards import Boards, ListBoards
from laurels.api.errors import Error
from laurels.api.members import SetMember
from laurels.api.operations import WITHOUT_KEY, Access, Operation, Request
from laurels.api.players import GetFriends, GetPlayer, MakeToken, Player, SetPlayer, Token
from laurels.api.reports import Submit, SubmitBatch, SubmitTogether
from laurels.api.screens import ListStandings
from laurels.api.standings import Friends, Rank, Read
from laurels.api.values import encode_json
from laurels.dispatch import settling_first
from laurels.dispatch.batcher import Batcher
from laurels.dispatch.catch_up import CatchUp
from laurels.dispatch.credentials import Credentials
from laurels.dispatch.overload import Threads
from laurels.dispatch.partial_friends import PartialFriends
from laurels.dispatch.permissions import (
    Caller,
    admitted,
    check_member_change,
    check_player_change,
    checked_submission,
    confined,
)
from laurels.dispatch.reads import Readers
from laurels.dispatch.service import Service
from laurels.features.boards.handlers import list_boards
from laurels.features.keys import limited
from laurels.features.scores.submissions import AnySubmit, Submission
from laurels.features.scores.submit import replies
from laurels.features.screens.standings import StandingsWithin
from laurels.store import MustWait

Answer = Callable[[Any, Caller, Hashable], Awaitable[Any]]
"""Takes a request, its caller, and a key that identical reads share.

Returns the reply, its JSON, or an asynchronous generator of pieces of its JSON.
"""

_BRIEF_WAIT = object()
_BUSY_COMMIT, _TURN_SECONDS = 4, 0.002
_CHANGE_THREADS = 8
_WAITING_CHANGES = 1024


class Dispatcher:
    """Runs requests for asyncio callers. Create it on the event loop.

    `admin_keys` are accepted as well as the keys in the ledger.
    """

    def __init__(self, service: Service, admin_keys: Iterable[str], has_streams: Callable[[], bool]) -> None:
        self.service, store = service, service.store
        service.settler.is_serving = True
        self.credentials = Credentials(service, admin_keys)
        self.threads = Threads("change", _CHANGE_THREADS, _WAITING_CHANGES)
        self.reads = Readers(service)
        self.partial_friends = PartialFriends(self.reads)
        self.catch_up = CatchUp(service, has_streams) if store.is_shared else None
        # One commit runs at a time, on its own thread. It takes every report that arrived during the last.
        self._commits = Batcher("commit", self._commit, self._replies_now, bound=inf, pause=self._pause)
        self._replies = Batcher("replies", partial(replies, store.read))

    def admit(self, caller: Caller, access: Access, path: dict[str, str]) -> Caller:
        return admitted(self.service, caller, access, path)

    def confine(self, caller: Caller, request: Request[Any]) -> Request[Any]:
        """Limits a request to the caller's game.

        Call it on every request of an admitted caller, and answer the request that it returns.
        """
        return confined(self.service, caller, request)

    def answer_for(self, operation: Operation) -> Answer:
        particular: dict[type, Answer] = {
            Rank: self._essential_read,
            Friends: self._friends,
            Submit: self._submit,
            SubmitBatch: self._submit,
            SubmitTogether: self._submit,
            ListBoards: self._list_boards,
            ListStandings: self._list_standings,
            SetPlayer: self._set_player,
            SetMember: self._set_member,
            GetPlayer: self._read_player,
            GetFriends: self._read_player,
            ListAwards: self._read_player,
            MakeToken: self._make_token,
        }
        if operation.request in particular:
            return particular[operation.request]
        if issubclass(operation.request, Read) or operation.access in WITHOUT_KEY:
            return self._read
        return self._essential_read if operation.method == "GET" else self._change

    def close(self) -> None:
        """Waits for the work that is on threads."""
        for each in (self._commits, self._replies, self.reads, self.threads):
            each.close()
        if self.catch_up:
            self.catch_up.close()

    def _essential_read(self, request: Request[Any], caller: Caller, key: Hashable) -> Awaitable[Any]:
        return self.reads.of(caller.viewer).at_once(request, caller.viewer)

    def _read(self, request: Request[Any], caller: Caller, key: Hashable) -> Awaitable[bytes]:
        return self.reads.of(caller.viewer).in_turn((key, caller.viewer, caller.game), request, caller.viewer)

    def _change(self, request: Request[Any], caller: Caller, key: Hashable) -> Awaitable[Any]:
        if caller.boards is not None and type(request) in limited.HANDLERS:
            return self.threads.run(self.service.call_limited, request, caller.boards)
        return self.threads.run(self.service.call, request, caller.viewer, caller.key_id)

    def _read_player(self, request: Request[Any], caller: Caller, key: Hashable) -> Awaitable[Any]:
        return (self._essential_read if caller.boards is None else self._change)(request, caller, key)

    async def _submit(self, request: AnySubmit, caller: Caller, key: Hashable) -> Any:
        store, settler = self.service.store, self.service.settler
        submission = checked_submission(self.service, request, caller)
        may_backfill = caller.role == "admin" and settler.is_needed
        if may_backfill and (boards := settling_first.backfilled_boards(request)):
            await self.threads.run(settling_first.before_backfill, settler, boards)
        self.service.commits.enqueue(submission)
        if (reply := await self._commits.ask(submission)) is _BRIEF_WAIT:
            return await self._replies.ask(submission)
        if reply is not None:
            return reply
        try:
            (reply,) = replies(store.read_now, [submission])
        except MustWait as wait:
            if wait.brief:
                return await self._replies.ask(submission)
            (reply,) = await self.threads.run(replies, store.read, [submission])
        if isinstance(reply, Error):
            raise reply
        return reply

    def _commit(self, submissions: list[Submission]) -> list[Submission]:
        self.service.commits.flush()
        return submissions

    def _pause(self, submits: int) -> float:
        """Busy servers that take turns at one ledger do more with fewer, larger commits."""
        return _TURN_SECONDS if submits >= _BUSY_COMMIT and self.service.store.takes_turns else 0

    def _replies_now(self, submissions: list[Submission]) -> Sequence[Any]:
        """Builds the replies without waiting, or gives None for each if any must wait or fails.

        Each then tries alone, and so holds up no other. If all need the same brief wait, it says so instead.
        """
        try:
            return replies(self.service.store.read_now, submissions)
        except MustWait as wait:
            is_shared = wait.brief and len(set(map(Submission.rankings, submissions)) - {()}) == 1
            return [_BRIEF_WAIT if is_shared else None] * len(submissions)
        except Error:
            return [None] * len(submissions)

    async def _friends(self, request: Friends, caller: Caller, key: Hashable) -> Any:
        if caller.boards is not None and await self._look_up(limited.is_outsider, request, caller.boards):
            request, key = replace(request, player=""), (key, "nobody")
        try:
            return await self._read(request, caller, key)
        except Error as error:
            if error.code != "overloaded":
                raise
            return await self.partial_friends.board(request, caller.viewer)

    async def _look_up(self, read: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self.service.store.read_now(read, *arguments)
        except MustWait:
            return await self.threads.run(self.service.store.read, read, *arguments)

    async def _list_boards(
        self, request: ListBoards, caller: Caller, key: Hashable
    ) -> Boards | AsyncIterator[bytes]:
        """A long list is read and encoded a page at a time, so that it holds up no other request."""
        store, threads = self.service.store, self.reads.of(caller.viewer).essential_threads

        def page_after(name: str | None) -> Boards:
            store.refresh()
            page = replace(request, after=name, limit=request.limit or limits.PAGE_ENTRIES)
            return store.read(list_boards, page, caller.viewer, caller.boards)

        async def pieces(page: Boards) -> AsyncIterator[bytes]:
            yield b'{"boards":[' + encode_json(page.boards)[1:-1]
            while page.next and (page := await threads.run(page_after, page.next)).boards:
                yield b"," + encode_json(page.boards)[1:-1]
            yield b"]}"

        first = await threads.run(page_after, request.after)
        return pieces(first) if first.next and request.limit is None else first

    def _list_standings(self, request: ListStandings, caller: Caller, key: Hashable) -> Awaitable[Any]:
        if caller.boards is not None:
            request = StandingsWithin(**asdict(request), reach=caller.boards)
        return self._read(request, caller, (key, caller.key_id))

    def _set_player(self, request: SetPlayer, caller: Caller, key: Hashable) -> Awaitable[Player]:
        check_player_change(request, caller)
        return self._change(request, caller, key)

    async def _set_member(self, request: SetMember, caller: Caller, key: Hashable) -> Any:
        check_member_change(request, caller)
        if caller.boards is not None and isinstance(request.disqualified, bool):
            await self.threads.run(self.service.store.refresh)
            await self._look_up(limited.check_is_known, request, caller.boards)
        return await self._change(request, caller, key)

    async def _make_token(self, request: MakeToken, caller: Caller, key: Hashable) -> Token:
        while (number := self.service.player_number(str(request.player), request.chosen_game)) is None:
            await self._change(SetPlayer(request.player, game=request.game), caller, key)
        return self.credentials.token(caller, number)
