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
from laurels.api.keys import GetOwnKey, OwnKey
from laurels.api.members import SetMember
from laurels.api.operations import WITHOUT_KEY, Operation, Request
from laurels.api.players import GetFriends, GetPlayer, ListPlayers, MakeToken, Player, SetPlayer, Token
from laurels.api.reports import Submit, SubmitBatch, SubmitTogether
from laurels.api.screens import ListStandings
from laurels.api.standings import Friends, Rank, Read
from laurels.api.values import encode_json
from laurels.dispatch import settling_first
from laurels.dispatch.batcher import Batcher, answers_to, respond_to_each
from laurels.dispatch.catch_up import CatchUp
from laurels.dispatch.credentials import Credentials
from laurels.dispatch.overload import Threads
from laurels.dispatch.partial_friends import PartialFriends
from laurels.dispatch.permissions import (
    Caller,
    check_member_change,
    check_player_change,
    checked_submission,
)
from laurels.dispatch.reads import Readers
from laurels.dispatch.responding import Respond, respond_when_done, response
from laurels.dispatch.service import Service
from laurels.features.boards.handlers import list_boards
from laurels.features.keys import limited
from laurels.features.keys.handlers import key_with_id
from laurels.features.scores.submissions import AnySubmit, Submission
from laurels.features.scores.submit import replies
from laurels.features.screens.standings import StandingsWithin
from laurels.store import MustWait

Answer = Callable[[Any, Caller, Hashable, Respond], None]
"""Takes a request, its caller, a key that identical reads share, and where to send the outcome.

A reply may be given as its JSON, or as an asynchronous generator of pieces of its JSON. A refusal that is
known at once may be raised instead.
"""

_BUSY_COMMIT, _TURN_SECONDS = 4, 0.002
# About what a reply from shards takes, and the most that a commit waits for such replies.
_REMOTE_REPLY_SECONDS, _REMOTE_PAUSE_SECONDS = 0.00012, 0.004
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
        self._commits = Batcher("commit", self._commit, self._send_replies, bound=inf, pause=self._pause)
        self._replies = Batcher("replies", partial(replies, store.read))
        self._replies_were_remote = False

    def answer_for(self, operation: Operation) -> Answer:
        busiest: dict[type, Answer] = {
            Rank: self._rank,
            Friends: self._friends,
            Submit: self._submit,
            SubmitBatch: self._submit,
            SubmitTogether: self._submit,
            ListStandings: self._list_standings,
        }
        others: dict[type, Callable[[Any, Caller], Awaitable[Any]]] = {
            ListBoards: self._list_boards,
            SetPlayer: self._set_player,
            SetMember: self._set_member,
            GetPlayer: self._read_player,
            ListPlayers: self._read_player,
            GetFriends: self._read_player,
            ListAwards: self._read_player,
            MakeToken: self._make_token,
            GetOwnKey: self._own_key,
        }
        if (kind := operation.request) in busiest:
            return busiest[kind]
        if kind not in others and (issubclass(kind, Read) or operation.access in WITHOUT_KEY):
            return self._read
        work = others.get(kind, self._essential_read if operation.method == "GET" else self._change)
        return lambda request, caller, key, respond: respond_when_done(work(request, caller), respond)

    def close(self) -> None:
        """Waits for the work that is on threads."""
        for each in (self._commits, self._replies, self.reads, self.threads):
            each.close()
        if self.catch_up:
            self.catch_up.close()

    def _rank(self, request: Rank, caller: Caller, key: Hashable, respond: Respond) -> None:
        self.reads.of(caller.viewer).rank(request, caller.viewer, respond)

    def _read(self, request: Request[Any], caller: Caller, key: Hashable, respond: Respond) -> None:
        self.reads.of(caller.viewer).in_turn(
            (key, caller.viewer, caller.game), request, caller.viewer, respond
        )

    def _essential_read(self, request: Request[Any], caller: Caller) -> Awaitable[Any]:
        return self.reads.of(caller.viewer).at_once(request, caller.viewer)

    def _change(self, request: Request[Any], caller: Caller) -> Awaitable[Any]:
        if caller.boards is not None and type(request) in limited.HANDLERS:
            return self.threads.run(self.service.call_limited, request, caller.boards)
        return self.threads.run(self.service.call, request, caller.viewer, caller.key_id)

    def _read_player(self, request: Request[Any], caller: Caller) -> Awaitable[Any]:
        return (self._essential_read if caller.boards is None else self._change)(request, caller)

    def _submit(self, request: AnySubmit, caller: Caller, key: Hashable, respond: Respond) -> None:
        submission = checked_submission(self.service, request, caller)
        may_backfill = caller.role == "admin" and (type(request) is not Submit or request.backfill)
        if (
            may_backfill
            and self.service.settler.is_needed
            and (boards := settling_first.backfilled_boards(request))
        ):
            respond_when_done(self._backfill(submission, boards), respond)
        else:
            self._enqueue(submission, respond)

    async def _backfill(self, submission: Submission, boards: set[str]) -> Any:
        await self.threads.run(settling_first.before_backfill, self.service.settler, boards)
        return await response(self._enqueue, submission)

    def _enqueue(self, submission: Submission, respond: Respond) -> None:
        self.service.commits.enqueue(submission)
        self._commits.ask(submission, respond)

    def _commit(self, submissions: list[Submission]) -> list[Submission]:
        self.service.commits.flush()
        return submissions

    def _pause(self, submits: int) -> float:
        """Busy servers do more with fewer, larger commits, if they take turns at a ledger or write shards."""
        if submits < _BUSY_COMMIT:
            return 0
        for_shards = min(submits * _REMOTE_REPLY_SECONDS, _REMOTE_PAUSE_SECONDS) * self._replies_were_remote
        return max(for_shards, _TURN_SECONDS * self.service.store.takes_turns)

    def _send_replies(self, responds: Sequence[Respond], submissions: Sequence[Any]) -> None:
        """If any reply must wait or fails, each tries alone, unless all need the same brief wait."""
        try:
            answers = replies(self.service.store.read_now, list(submissions))
        except Exception as failure:
            is_brief = isinstance(failure, MustWait) and failure.brief
            is_shared = is_brief and len(set(map(Submission.rankings, submissions)) - {()}) == 1
            self._replies_were_remote = is_shared
            for submission, respond in zip(submissions, responds, strict=True):
                shares = is_shared and submission.sent  # A batch may wait for long.
                (self._replies.ask if shares else self._reply_alone)(submission, respond)
        else:
            self._replies_were_remote = False
            respond_to_each(responds, answers)

    def _reply_alone(self, submission: Submission, respond: Respond) -> None:
        store = self.service.store
        (answer,) = answers_to(partial(replies, store.read_now), [submission])
        if not isinstance(answer, MustWait):
            respond(answer)
        elif answer.brief:
            self._replies.ask(submission, respond)
        else:
            respond_when_done(self.threads.run(lambda: replies(store.read, [submission])[0]), respond)

    def _friends(self, request: Friends, caller: Caller, key: Hashable, respond: Respond) -> None:
        if caller.boards is None:
            self._friend_board(request, caller, key, respond)
        else:
            respond_when_done(self._friends_within(request, caller, key), respond)

    async def _friends_within(self, request: Friends, caller: Caller, key: Hashable) -> Any:
        if await self._look_up(limited.is_outsider, request, caller.boards):
            request, key = replace(request, player=""), (key, "nobody")
        return await response(self._friend_board, request, caller, key)

    def _friend_board(self, request: Friends, caller: Caller, key: Hashable, respond: Respond) -> None:
        def whole_or_partial(outcome: Any) -> None:
            if isinstance(outcome, Error) and outcome.code == "overloaded":
                self.partial_friends.answer(request, caller.viewer, respond)
            else:
                respond(outcome)

        self._read(request, caller, key, whole_or_partial)

    async def _look_up(self, read: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self.service.store.read_now(read, *arguments)
        except MustWait:
            return await self.threads.run(self.service.store.read, read, *arguments)

    async def _list_boards(self, request: ListBoards, caller: Caller) -> Boards | AsyncIterator[bytes]:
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

    def _list_standings(
        self, request: ListStandings, caller: Caller, key: Hashable, respond: Respond
    ) -> None:
        if caller.boards is not None:
            request = StandingsWithin(**asdict(request), reach=caller.boards)
        self._read(request, caller, (key, caller.key_id), respond)

    def _set_player(self, request: SetPlayer, caller: Caller) -> Awaitable[Player]:
        check_player_change(request, caller)
        return self._change(request, caller)

    async def _set_member(self, request: SetMember, caller: Caller) -> Any:
        check_member_change(request, caller)
        if caller.boards is not None and isinstance(request.disqualified, bool):
            await self.threads.run(self.service.store.refresh)
            await self._look_up(limited.check_is_known, request, caller.boards)
        return await self._change(request, caller)

    async def _own_key(self, request: GetOwnKey, caller: Caller) -> OwnKey:
        self.credentials.check_alive(caller)
        if stored := key_with_id(self.service.store, caller.key_id):
            return OwnKey(stored.id, stored.role, stored.boards, stored.game)
        return OwnKey(caller.key_id, "admin", None, None)

    async def _make_token(self, request: MakeToken, caller: Caller) -> Token:
        while (number := self.service.player_number(str(request.player), request.chosen_game)) is None:
            await self._change(SetPlayer(request.player, game=request.game), caller)
        return self.credentials.token(caller, number)
