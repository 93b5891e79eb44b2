"""The Prometheus metrics at `/metrics`."""

import shutil
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import accumulate
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from laurels.api.digests import GetDeliveries
from laurels.dispatch import Service

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BOUNDS_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 10.0)
# Well inside the ten seconds after which Prometheus gives up on a scrape.
_PROBE_SECONDS = 5

Gauge = tuple[str, str, float]  # name, meaning, value


class RouteCounters:
    """One route's counters. Only the event loop updates them, so they need no locks."""

    def __init__(self, method: str, route: str) -> None:
        self.labels = [method, route]
        self.statuses: defaultdict[int, int] = defaultdict(int)
        self.buckets = [0] * (len(_BOUNDS_SECONDS) + 1)
        self.seconds = 0.0

    def add(self, status: int, seconds: float) -> None:
        self.statuses[status] += 1
        self.buckets[bisect_left(_BOUNDS_SECONDS, seconds)] += 1
        self.seconds += seconds


class Metrics(Collector):
    """Collects the Prometheus metrics. `readings` returns the metrics of the HTTP server's own components."""

    def __init__(
        self, service: Service, counters: list[RouteCounters], readings: Callable[[], list[Metric]]
    ) -> None:
        self._service = service
        self._counters = counters
        self._readings = readings
        self._threads = ThreadPoolExecutor(2, "laurels-metrics")
        self._probes: dict[Callable[[], Any], Future[Any]] = {}
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        yield from self._readings()
        for name, meaning, value in self._remote_gauges() + self._own_gauges():
            yield GaugeMetricFamily(f"laurels_{name}", meaning, value)

    def _own_gauges(self) -> list[Gauge]:
        """The gauges that are available even while the ledger is down."""
        store, queued = self._service.store, self._service.commits.queued_reports
        reader, boards, disk = store.reader, store.reader.boards(), shutil.disk_usage(store.folder)
        leap = store.clock_leap() / 1e6
        return [
            ("ledger_position", "Events in the ledger.", reader.position),
            ("queued_reports", "Reports waiting for a commit.", queued),
            ("players", "Players.", reader.players.count),
            ("boards", "Boards.", len(boards)),
            ("reports", "Stored reports.", sum(board.day_index.reports for board in boards)),
            ("loaded_rankings", "Rankings in memory.", sum(len(board.rankings) for board in boards)),
            ("clock_leap_seconds", "How far the system clock is ahead of the time in use.", leap),
            ("disk_free_bytes", "Free space on the data folder's disk.", disk.free),
            ("disk_size_bytes", "Size of the data folder's disk.", disk.total),
        ]

    def _remote_gauges(self) -> list[Gauge]:
        """A ledger or an index that hangs counts as down, and is not asked again until it has answered."""
        store = self._service.store
        for probe in (self._ledger_gauges, store.check_index):
            if probe not in self._probes or self._probes[probe].done():
                self._probes[probe] = self._threads.submit(probe)
        ledger, index = probes = list(self._probes.values())
        up = {each for each in wait(probes, _PROBE_SECONDS).done if not each.exception()}
        return [
            ("ledger_up", "1 while the ledger answers.", ledger in up),
            ("ledger_writable", "1 while the ledger takes writes.", ledger in up and store.writable),
            ("index_up", "1 while every shard of the index answers.", index in up),
            *(ledger.result() if ledger in up else ()),
        ]

    def _ledger_gauges(self) -> list[Gauge]:
        store = self._service.store
        lag, deliveries = store.entries_behind(), self._service.call(GetDeliveries())
        return [
            ("index_lag", "Events in the ledger that the index has yet to apply.", lag),
            ("dead_letters", "Messages and events that wait to be replayed.", deliveries.dead),
            ("deliveries_running", "Runs and events that are being sent.", deliveries.running),
            ("deliveries_paused", "1 while deliveries are held.", deliveries.paused),
            ("last_backup_timestamp_seconds", "When the last whole backup began, or 0.", store.last_backup()),
        ]

    def close(self) -> None:
        self._threads.shutdown()

    def _requests(self) -> Iterator[Metric]:
        labels = ["method", "route"]
        counts = CounterMetricFamily("laurels_requests", "Requests answered.", labels=[*labels, "status"])
        times = HistogramMetricFamily("laurels_request_seconds", "Time to answer.", labels=labels)
        bounds = [*map(str, _BOUNDS_SECONDS), "+Inf"]
        for route in self._counters:
            if statuses := dict(route.statuses):
                for status, count in statuses.items():
                    counts.add_metric([*route.labels, str(status)], count)
                buckets = list(zip(bounds, accumulate(list(route.buckets)), strict=True))
                times.add_metric(route.labels, buckets, route.seconds)
        yield counts
        yield times
