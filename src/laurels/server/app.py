"""The ASGI application: every request's path from its route, past the check of its key, to a handler."""

import asyncio
from collections.abc import Iterable
from time import perf_counter

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from laurels.api.errors import Error
from laurels.dispatch import Dispatcher, Service, check_server_wide
from laurels.server import metrics
from laurels.server.calls import Call, Disconnected, Message, Receive, Send, stopping
from laurels.server.docs import docs_routes
from laurels.server.handlers import Handlers
from laurels.server.logs import as_error, log
from laurels.server.pages import page_routes
from laurels.server.routes import Route, Router, path_fields
from laurels.server.timeouts import Timeouts

# nginx's status for a caller who left before the reply. It is counted, never sent.
_CALLER_LEFT = 499
_PREFLIGHT = [
    (b"access-control-allow-origin", b"*"),
    (b"access-control-allow-methods", b"GET, HEAD"),
    (b"access-control-allow-headers", b"authorization, content-type, cache-control, last-event-id"),
    (b"access-control-max-age", b"86400"),
]


class App:
    """The ASGI application. Until `open` is called, a request that needs the service gets a 503."""

    def __init__(self) -> None:
        self.router = Router(
            [
                Route("GET", "/healthz", None, _alive),
                Route("GET", "/readyz", None, self._ready),
                *docs_routes(),
                *page_routes(),
            ]
        )
        self.in_flight = 0
        self._unrouted = Route("other", "other", None, self._answer_unrouted)
        self._opened = False
        self._timeouts = Timeouts()

    def open(self, service: Service, admin_keys: Iterable[str] = ()) -> None:
        """Serve the operations. `admin_keys` work besides the keys that the ledger holds."""
        self._dispatcher = Dispatcher(service, admin_keys, lambda: self._handlers.open_streams > 0)
        self._handlers, self._catch_up = Handlers(self._dispatcher), self._dispatcher.catch_up
        metrics_route = Route("GET", "/metrics", "read", self._send_metrics, metrics.CONTENT_TYPE)
        self.router = Router([*self.router.routes, *self._handlers.routes(), metrics_route])
        tallies = [route.tally for route in (*self.router.routes, self._unrouted)]
        self._metrics = metrics.Metrics(service, tallies, self._readings)
        self._opened = True

    def begin_stopping(self) -> None:
        """Fail `/readyz` and end the live streams. Other requests go on, unless their callers stall."""
        self._timeouts.begin_stopping()
        if self._opened:
            for streams in self._handlers.streams.values():
                streams.end_all()

    def close(self) -> None:
        if self._opened:
            self._handlers.close()
            self._dispatcher.close()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        began = perf_counter()
        parts = _path_parts(scope)
        route = self.router.find(scope["method"], parts) or self._unrouted
        call = Call(scope, receive, send, route, self._timeouts)
        self.in_flight += 1
        try:
            call.fields = path_fields(route, parts)
            if route.access is not None:
                if catch_up := self._catch_up:
                    is_metrics = route.path == "/metrics"
                    await (catch_up.tried() if is_metrics else catch_up.reached(route.is_submit))
                caller = self._dispatcher.credentials.caller(call.header(b"authorization"))
                call.caller = self._dispatcher.admit(caller, route.access, call.fields)
            await route.handler(call)
        except Disconnected:
            pass
        except Exception as failure:
            error = as_error(failure, route.path)
            # Its frames hold the parsed body, in a cycle that would keep it until the next full collection.
            failure.__traceback__ = failure.__context__ = failure.__cause__ = None
            # A reply that has begun is left without its end, which tells the caller that it is cut short.
            if not call.status:
                await call.refuse(error)
        finally:
            self.in_flight -= 1
            seconds = perf_counter() - began
            route.tally.add(call.status or _CALLER_LEFT, seconds)
        if route.access == "admin" and route.method != "GET" and call.caller.role == "admin":
            log("admin", method=route.method, route=route.path, status=call.status, seconds=round(seconds, 4))

    async def _answer_unrouted(self, call: Call) -> None:
        method, routes = call.scope["method"], self.router.at(_path_parts(call.scope))
        if not routes:
            raise (
                Error("not_found", "There is no such route. /docs lists them.")
                if self._opened
                else _starting()
            )
        allowed = ", ".join([*sorted(routes), "OPTIONS"])
        headers = [(b"allow", allowed.encode())]
        if method != "OPTIONS":
            error = Error(
                "method_not_allowed", f"This path does not take {method:.20}. Use one of {allowed}."
            )
            return await call.refuse(error, headers)
        if "GET" in routes and routes["GET"].any_origin:
            headers += _PREFLIGHT
        await call.reply(b"", call.route.start(204, None, headers))

    async def _ready(self, call: Call) -> None:
        if self._timeouts.stopping:
            raise stopping()
        if not self._opened:
            raise _starting()
        if self._catch_up:
            await self._catch_up.reached()
        await call.reply_with({"status": "ready"})

    async def _send_metrics(self, call: Call) -> None:
        check_server_wide(call.caller)
        await call.reply(await asyncio.to_thread(self._metrics.text))

    def _readings(self) -> list[Metric]:
        streams, partial = self._handlers.open_streams, self._dispatcher.partial_friends.served
        return [
            GaugeMetricFamily("laurels_requests_in_flight", "Requests under way.", self.in_flight - streams),
            GaugeMetricFamily("laurels_live_streams", "Open live streams.", streams),
            CounterMetricFamily("laurels_partial_friend_boards", "Friend boards cut short.", partial),
        ]


def _path_parts(scope: Message) -> list[str]:
    parts: list[str] = scope["raw_path"].decode("utf-8", "surrogateescape").split("/")
    return parts


async def _alive(call: Call) -> None:
    await call.reply_with({"status": "alive"})


def _starting() -> Error:
    return Error("unavailable", "The server is still loading its data. Try again shortly.", 1)
