"""Every request's path from its route, past the check of its key, to a handler."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from time import monotonic

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from laurels.api.errors import Error
from laurels.dispatch import Caller, Dispatcher, Service, admitted, check_server_wide, respond_when_done
from laurels.server import metrics
from laurels.server.calls import Call
from laurels.server.connection import Connection
from laurels.server.docs import docs_routes
from laurels.server.handlers import Handlers
from laurels.server.pages import page_routes
from laurels.server.problems import stopping
from laurels.server.routes import Route, Router, path_fields
from laurels.server.timeouts import Timeouts

_READY_SECONDS = 5
_PREFLIGHT = [
    (b"access-control-allow-origin", b"*"),
    (b"access-control-allow-methods", b"GET, HEAD"),
    (b"access-control-allow-headers", b"authorization, content-type, cache-control, last-event-id"),
    (b"access-control-max-age", b"86400"),
]


class App:
    """Answers the requests of all connections. Until `open` is called, one that needs the service gets a 503.

    The requests that arrive in one turn of the event loop go through each step together.
    """

    def __init__(self) -> None:
        self.router = Router(
            [
                Route("GET", "/healthz", None, lambda call: call.respond({"status": "alive"})),
                Route("GET", "/readyz", None, self._ready),
                *docs_routes(),
                *page_routes(),
            ]
        )
        self.connections: set[Connection] = set()
        self._arrived: list[Call] = []
        self._unrouted = Route("other", "other", None, self._answer_unrouted)
        self._opened = False
        self._timeouts = Timeouts()

    def new_connection(self) -> Connection:
        return Connection(self._take, self.connections, self._timeouts)

    @property
    def in_flight(self) -> int:
        return sum(each.is_answering for each in list(self.connections))

    def open(self, service: Service, admin_keys: Iterable[str] = ()) -> None:
        """Serve the operations. `admin_keys` work besides the keys that the ledger holds."""
        self._dispatcher = Dispatcher(service, admin_keys, lambda: self._handlers.open_streams > 0)
        self._handlers, self._catch_up = Handlers(self._dispatcher), self._dispatcher.catch_up
        metrics_route = Route("GET", "/metrics", "read", self._send_metrics, metrics.CONTENT_TYPE)
        metrics_route.serves_in_outages = True
        self.router = Router([*self.router.routes, *self._handlers.routes(), metrics_route])
        counters = [route.counters for route in (*self.router.routes, self._unrouted)]
        self._metrics = metrics.Metrics(service, counters, self._readings)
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
            self._metrics.close()
            self._dispatcher.close()

    def _take(self, call: Call) -> None:
        if not self._arrived:
            asyncio.get_running_loop().call_soon(self._route_arrived)
        self._arrived.append(call)

    def _route_arrived(self) -> None:
        calls, self._arrived, now, routed = self._arrived, [], monotonic(), []
        for call in calls:
            parts = _path_parts(call)
            call.route = route = self.router.find(call.method, parts) or self._unrouted
            call.began = now
            try:
                call.fields = path_fields(route, parts)
                routed.append(call)
            except Error as error:
                call.respond(error)
        if self._opened and self._catch_up:
            self._start_once_caught_up(routed)
        else:
            self._start(routed)

    def _start_once_caught_up(self, calls: list[Call]) -> None:
        """On a shared ledger, a request must see what the other servers had stored when it arrived."""
        assert self._catch_up
        by_route: dict[Route, list[Call]] = defaultdict(list)
        for call in calls:
            by_route[call.route].append(call)
        for route, group in by_route.items():
            if route.access is None:
                self._start(group)
            elif route.serves_in_outages:
                respond_when_done(self._catch_up.tried(), partial(self._start, group))
            else:
                self._catch_up.reach(route.is_submit, partial(self._start, group))

    def _start(self, calls: list[Call], failure: Exception | None = None) -> None:
        callers: dict[bytes | None, Caller] = {}  # Each key is checked once, after all of these arrived.
        for call in calls:
            route = call.route
            if failure:
                call.respond(failure)
                continue
            try:
                if route.access is not None:
                    authorization = call.headers.get(b"authorization")
                    if (caller := callers.get(authorization)) is None:
                        caller = callers[authorization] = self._dispatcher.credentials.caller(authorization)
                    call.caller = admitted(self._dispatcher.service, caller, route.access, call.fields)
                if work := route.handler(call):
                    respond_when_done(work, call.respond)
            except Exception as error:
                call.respond(error)

    def _answer_unrouted(self, call: Call) -> None:
        """It answers at once, since `open` may add the route a moment later."""
        routes = self.router.at(_path_parts(call))
        if not routes:
            raise (
                Error("not_found", "There is no such route. /docs lists them.")
                if self._opened
                else _starting()
            )
        allowed = b", ".join([*sorted(routes), b"OPTIONS"])
        if call.method != b"OPTIONS":
            detail = f"This path does not take {call.method.decode()}. Use one of {allowed.decode()}."
            call.refuse(Error("method_not_allowed", detail), (b"allow", allowed))
        else:
            preflight = _PREFLIGHT if b"GET" in routes and routes[b"GET"].any_origin else []
            call.reply(b"", call.route.head(204, None, [(b"allow", allowed), *preflight]))
        call.respond(None)

    async def _ready(self, call: Call) -> dict[str, str]:
        if self._timeouts.stopping:
            raise stopping()
        if not self._opened:
            raise _starting()
        if self._catch_up:
            try:
                await asyncio.wait_for(self._catch_up.reached(), _READY_SECONDS)
            except TimeoutError:
                raise Error(
                    "unavailable", "The ledger is silent, or this server is far behind it.", 1
                ) from None
        return {"status": "ready"}

    async def _send_metrics(self, call: Call) -> bytes:
        check_server_wide(call.caller)
        return await asyncio.to_thread(self._metrics.text)

    def _readings(self) -> list[Metric]:
        streams, partial = self._handlers.open_streams, self._dispatcher.partial_friends.served
        return [
            GaugeMetricFamily("laurels_requests_in_flight", "Requests under way.", self.in_flight - streams),
            GaugeMetricFamily("laurels_live_streams", "Open live streams.", streams),
            CounterMetricFamily("laurels_partial_friend_boards", "Friend boards cut short.", partial),
        ]


def _path_parts(call: Call) -> list[str]:
    return call.path.decode("utf-8", "surrogateescape").split("/")


def _starting() -> Error:
    return Error("unavailable", "The server is still loading its data. Try again shortly.", 1)
