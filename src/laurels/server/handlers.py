"""A route for every operation: it parses the request, has it answered, and writes the reply."""

from collections.abc import Awaitable
from typing import Any

from laurels.api.operations import OPERATIONS, Operation
from laurels.api.reports import Submit, SubmitBatch, SubmitTogether
from laurels.api.transfer import Stream, Upload
from laurels.dispatch import Dispatcher, confined, response
from laurels.server.calls import Call
from laurels.server.live import LIVE, Streams
from laurels.server.parsing import Bodies, Parser
from laurels.server.routes import Handler, Route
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
        if operation is LIVE or issubclass(operation.request, Upload) or operation.reply == Stream:
            handler = self._streaming(operation)
        elif operation.method in ("GET", "DELETE"):
            handler = self._without_body(operation)
        else:
            handler = self._with_body(operation)
        route = Route(operation.method, operation.path, operation.access, handler)
        route.is_submit = issubclass(operation.request, Submit | SubmitBatch | SubmitTogether)
        return route

    def _streaming(self, operation: Operation) -> Handler:
        parse, transfers = Parser(operation).request, self._transfers

        def handle(call: Call) -> Awaitable[Any]:
            request: Any = confined(self._dispatcher.service, call.caller, parse(call))
            if operation is LIVE:
                return self.streams[call.caller.has_key].follow(call, request)
            return (transfers.upload if isinstance(request, Upload) else transfers.download)(call, request)

        return handle

    def _without_body(self, operation: Operation) -> Handler:
        parse, answer = Parser(operation).request, self._dispatcher.answer_for(operation)
        service = self._dispatcher.service

        def handle(call: Call) -> None:
            caller = call.caller
            answer(confined(service, caller, parse(call)), caller, (call.path, call.query), call.respond)

        return handle

    def _with_body(self, operation: Operation) -> Handler:
        """Its address does not tell such a read apart, so it is keyed by its call, and shares no answer."""
        parse, answer = Parser(operation).request, self._dispatcher.answer_for(operation)
        service, bodies = self._dispatcher.service, self._bodies

        def handle(call: Call) -> Awaitable[Any] | None:
            if not call.has_arrived or len(call.body) > _PARSED_ON_THE_LOOP_BYTES:
                return wait_and_handle(call)
            body = bodies.take(call)

            def respond(outcome: Any) -> None:
                bodies.release(body)
                call.respond(outcome)

            try:
                answer(confined(service, call.caller, parse(call, body)), call.caller, call, respond)
            except Exception as failure:
                respond(failure)
            return None

        async def wait_and_handle(call: Call) -> Any:
            body = await bodies.read(call)
            try:
                if len(body) <= _PARSED_ON_THE_LOOP_BYTES:
                    request = parse(call, body)
                else:
                    request = await self._dispatcher.threads.run(parse, call, body)
                return await response(answer, confined(service, call.caller, request), call.caller, call)
            finally:
                bodies.release(body)

        return handle
