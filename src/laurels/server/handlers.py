"""A route for every operation: it parses the request, has it answered, and writes the reply."""

from collections.abc import Awaitable, Callable
from types import AsyncGeneratorType
from typing import Any

from laurels.api.operations import OPERATIONS, Operation
from laurels.api.reports import Submit, SubmitBatch, SubmitTogether
from laurels.api.transfer import Stream, Upload
from laurels.api.values import encode_json
from laurels.dispatch import Dispatcher
from laurels.server.calls import Call
from laurels.server.live import LIVE, Streams
from laurels.server.parsing import Bodies, Parser
from laurels.server.routes import Route
from laurels.server.transfers import Transfers

# A larger body takes milliseconds to check, which the event loop cannot spare.
_PARSED_ON_THE_LOOP_BYTES = 256 * 1024


def served_operations() -> list[Operation]:
    return [*OPERATIONS.values(), LIVE]


class Handlers:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._bodies = Bodies()
        self._transfers = Transfers(dispatcher.service)
        # By whether the caller has a key, so that strangers cannot fill or slow the streams of keys.
        self.streams = {has_key: Streams(dispatcher) for has_key in (True, False)}
        self.close = self._transfers.close

    @property
    def open_streams(self) -> int:
        return sum(each.open for each in self.streams.values())

    def routes(self) -> list[Route]:
        return [self._route(operation) for operation in served_operations()]

    def _route(self, operation: Operation) -> Route:
        parser, answer, confine = Parser(operation), self._answer_for(operation), self._dispatcher.confine

        def without_body(call: Call) -> Awaitable[None]:
            return answer(call, confine(call.caller, parser.request(call)))

        async def with_body(call: Call) -> None:
            body = await self._bodies.read(call)
            try:
                if len(body) <= _PARSED_ON_THE_LOOP_BYTES:
                    request = parser.request(call, body)
                else:
                    request = await self._dispatcher.threads.run(parser.request, call, body)
                await answer(call, confine(call.caller, request))
            finally:
                self._bodies.release(body)

        takes_json = operation.method not in ("GET", "DELETE") and not issubclass(operation.request, Upload)
        handler = with_body if takes_json else without_body
        route = Route(operation.method, operation.path, operation.access, handler)
        route.is_submit = issubclass(operation.request, Submit | SubmitBatch | SubmitTogether)
        return route

    def _answer_for(self, operation: Operation) -> Callable[[Call, Any], Awaitable[None]]:
        if operation is LIVE:
            return lambda call, live: self.streams[call.caller.has_key].follow(call, live)
        if issubclass(operation.request, Upload):
            return self._transfers.upload
        if operation.reply == Stream:
            return self._transfers.download
        answer, has_body = self._dispatcher.answer_for(operation), operation.method == "POST"

        async def answer_and_reply(call: Call, request: Any) -> None:
            # A read with a body is not told apart by its address, so it shares its answer with no other.
            key = call if has_body else (call.scope["raw_path"], call.scope["query_string"])
            reply = await answer(request, call.caller, key)
            if type(reply) is AsyncGeneratorType:
                await call.reply_in_pieces(reply)
            elif reply is None:
                await call.reply_with(None)
            else:
                await call.reply(reply if type(reply) is bytes else encode_json(reply))

        return answer_and_reply
