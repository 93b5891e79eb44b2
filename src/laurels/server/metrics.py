"""What `/metrics` tells Prometheus."""

import shutil
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from laurels.api.digests import GetDeliveries
from laurels.backups import last_backup
from laurels.engine import Engine

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BOUNDS_SECONDS = (0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 10.0)


class Tally:
    """One route's counts. Only the event loop adds to them, so they do without the client library's locks."""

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
    """`readings` gives the figures of the server's own parts."""

    def __init__(self, engine: Engine, tallies: list[Tally], readings: Callable[[], list[Metric]]) -> None:
        self._engine = engine
        self._tallies = tallies
        self._readings = readings
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def text(self) -> bytes:
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        yield from self._readings()
        for name, meaning, value in self._gauges():
            yield GaugeMetricFamily(f"laurels_{name}", meaning, value)

    def _gauges(self) -> list[tuple[str, str, float]]:
        """The state of the service. A part that has something to be watched adds its row here."""
        health = self._engine.health()
        disk = shutil.disk_usage(self._engine.folder)
        deliveries = self._engine.call(GetDeliveries())
        backed_up = last_backup(self._engine.ledger)
        return [
            ("ledger_position", "Events in the ledger.", health.position),
            ("ledger_writable", "1 while the ledger takes writes.", health.writable),
            ("index_lag", "Events in the ledger that the index has yet to apply.", health.index_lag),
            ("queued_reports", "Reports waiting for a commit.", health.queued_reports),
            ("players", "Players.", health.players),
            ("boards", "Boards.", health.boards),
            ("reports", "Stored reports.", health.reports),
            ("loaded_rankings", "Rankings in memory.", health.loaded_rankings),
            ("dead_letters", "Messages and events that wait to be replayed.", deliveries.dead),
            ("deliveries_running", "Runs and events that are being sent.", deliveries.running),
            ("deliveries_paused", "1 while deliveries are held.", deliveries.paused),
            ("last_backup_timestamp_seconds", "When the last whole backup began, or 0.", backed_up),
            ("disk_free_bytes", "Free space on the data folder's disk.", disk.free),
            ("disk_size_bytes", "Size of the data folder's disk.", disk.total),
        ]

    def _requests(self) -> Iterator[Metric]:
        labels = ["method", "route"]
        counts = CounterMetricFamily("laurels_requests", "Requests answered.", labels=[*labels, "status"])
        times = HistogramMetricFamily("laurels_request_seconds", "Time to answer.", labels=labels)
        bounds = [*map(str, _BOUNDS_SECONDS), "+Inf"]
        for tally in self._tallies:
            if statuses := dict(tally.statuses):
                for status, count in statuses.items():
                    counts.add_metric([*tally.labels, str(status)], count)
                buckets = list(zip(bounds, accumulate(list(tally.buckets)), strict=True))
                times.add_metric(tally.labels, buckets, tally.seconds)
        yield counts
        yield times
