"""A handler for every operation in the table, chosen by what the operation is."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from msgspec import UNSET

from laurels.api.boards import Boards, ListBoards
from laurels.api.errors import Error
from laurels.api.operations import OPERATIONS, Operation, Request
from laurels.api.players import MakeToken, Player, SetPlayer, Token
from laurels.api.reports import Submit, SubmitBatch
from laurels.api.standings import Friends, Rank, Read
from laurels.api.transfer import Stream, Upload
from laurels.api.values import encode_json
from laurels.engine import TRUSTED
from laurels.server.access import Caller
from laurels.server.calls import Call
from laurels.server.credentials import Credentials
from laurels.server.live import LIVE, Streams
from laurels.server.overload import Threads
from laurels.server.parsing import Bodies, Parser
from laurels.server.partial_friends import PartialFriends
from laurels.server.reads import Readers
from laurels.server.routes import Route
from laurels.server.submits import Submits
from laurels.server.transfers import Transfers
from laurels.service import Service

Answer = Callable[[Call, Any], Awaitable[None]]

_CHANGE_THREADS = 8
_WAITING_CHANGES = 1024
# A larger body takes milliseconds to check, which the event loop cannot spare.
_PARSED_ON_THE_LOOP_BYTES = 256 * 1024


def served_operations() -> list[Operation]:
    return [*OPERATIONS.values(), LIVE]


class Handlers:
    def __init__(self, service: Service, credentials: Credentials) -> None:
        self._engine = service.engine
        self._credentials = credentials
        self._bodies = Bodies()
        self._threads = Threads("change", _CHANGE_THREADS, _WAITING_CHANGES)
        self._reads = Readers(self._engine)
        self._submits = Submits(self._engine, self._threads)
        self._transfers = Transfers(service)
        # By whether the caller has a key, so that others can neither fill nor slow the ring of those who do.
        self.streams = {has_key: Streams(self._engine, credentials, self._reads) for has_key in (True, False)}
        self.partial_friends = PartialFriends(self._reads)

    @property
    def open_streams(self) -> int:
        return sum(each.open for each in self.streams.values())

    def routes(self) -> list[Route]:
        return [self._route(operation) for operation in served_operations()]

    def _route(self, operation: Operation) -> Route:
        parser, answer = Parser(operation), self._answer_for(operation)

        def without_body(call: Call) -> Awaitable[None]:
            return answer(call, parser.request(call))

        async def with_body(call: Call) -> None:
            body = await self._bodies.read(call)
            try:
                if len(body) <= _PARSED_ON_THE_LOOP_BYTES:
                    request = parser.request(call, body)
                else:
                    request = await self._threads.run(parser.request, call, body)
                await answer(call, request)
            finally:
                self._bodies.release(body)

        takes_json = operation.method not in ("GET", "DELETE") and not issubclass(operation.request, Upload)
        handler = with_body if takes_json else without_body
        return Route(operation.method, operation.path, operation.access, handler)

    def _answer_for(self, operation: Operation) -> Answer:
        particular: dict[type, Answer] = {
            Rank: self._essential_read,
            Friends: self._friends,
            Submit: partial(_reply_from, self._submits.one),
            SubmitBatch: partial(_reply_from, self._submits.batch),
            ListBoards: partial(_reply_from, self._list_boards),
            SetPlayer: partial(_reply_from, self._set_player),
            MakeToken: partial(_reply_from, self._make_token),
            LIVE.request: lambda call, live: self.streams[call.caller.viewer == TRUSTED].follow(call, live),
        }
        if operation.request in particular:
            return particular[operation.request]
        if issubclass(operation.request, Upload):
            return self._transfers.upload
        if operation.reply == Stream:
            return self._transfers.download
        if issubclass(operation.request, Read) or operation.access in ("public", "own"):
            return self._read
        return self._essential_read if operation.method == "GET" else partial(_reply_from, self._change)

    async def _essential_read(self, call: Call, request: Request[Any]) -> None:
        viewer = call.caller.viewer
        await call.reply(encode_json(await self._reads.of(viewer).at_once(request, viewer)))

    async def _read(self, call: Call, request: Request[Any]) -> None:
        scope, viewer = call.scope, call.caller.viewer
        # A read with a body is not told apart by its address, so it shares with none.
        key = call if scope["method"] == "POST" else (scope["raw_path"], scope["query_string"], viewer)
        await call.reply(await self._reads.of(viewer).in_turn(key, request, viewer))

    async def _friends(self, call: Call, request: Friends) -> None:
        try:
            await self._read(call, request)
        except Error as error:
            if error.code != "overloaded":
                raise
            await call.reply_with(await self.partial_friends.board(request, call.caller.viewer))

    async def _change(self, request: Request[Any], caller: Caller) -> Any:
        return await self._threads.run(self._engine.call, request, caller.viewer)

    async def _list_boards(self, request: ListBoards, caller: Caller) -> Boards:
        listed = await self._reads.of(caller.viewer).at_once(request, caller.viewer)
        return Boards(
            [rules for rules in listed.boards if caller.boards is None or rules.board in caller.boards]
        )

    async def _set_player(self, request: SetPlayer, caller: Caller) -> Player:
        if request.banned is not UNSET and not caller.rules_everything:
            raise Error("forbidden", "Only an admin key for all boards may send `banned`. Leave it out.")
        player: Player = await self._change(request, caller)
        return player

    async def _make_token(self, request: MakeToken, caller: Caller) -> Token:
        while (number := self._engine.player_number(str(request.player))) is None:
            await self._change(SetPlayer(request.player), caller)
        return self._credentials.token(caller, number)

    def close(self) -> None:
        """Wait for the work that is on threads."""
        self._transfers.close()
        self._submits.close()
        self._reads.close()
        self._threads.close()


async def _reply_from(work: Callable[[Any, Caller], Awaitable[Any]], call: Call, request: Any) -> None:
    await call.reply_with(await work(request, call.caller))
