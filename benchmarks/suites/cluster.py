"""A PostgreSQL ledger, against the peer service on the same PostgreSQL."""

from collections.abc import Iterator

import psycopg

from benchmarks.fixtures import BOARD, arena, compiled, loaded_peer
from benchmarks.load import http_load
from benchmarks.run import Run
from benchmarks.servers import running_laurels
from benchmarks.suites.core import RANK, SUBMIT, check_reads, check_submit
from benchmarks.tables import Row, at_least, ratio_at_least

DATABASE = "laurels"


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    settings, data, folder = run.settings, run.shared(arena), run.folder()
    with loaded_peer(run) as (peer, _):
        with psycopg.connect(peer.ledger.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {DATABASE}")
        ledger = f"--ledger={peer.ledger.url.removesuffix('postgres')}{DATABASE}"
        with running_laurels(folder, ledger) as server:
            server.import_scores(BOARD, data.file)
        # Submits come last, because they change the standings that the reads are checked against.
        for name, call, times in [("rank", RANK, 10), ("durable submit", SUBMIT, 6)]:
            rates = {}
            for workers in (1, 2):
                with running_laurels(folder, ledger, f"--workers={workers}") as server:
                    for side in (server, peer):
                        if call is RANK:
                            check_reads(side, data.standings)
                        elif workers == 1:
                            check_submit(side)
                    theirs, ours = (
                        http_load(settings, side, [call], settings.players) for side in (peer, server)
                    )
                row = f"replicated {name}, --workers {workers}"
                yield Row(
                    f"{row}, requests/s", ours.rate, theirs.rate, ratio_at_least(times if workers == 1 else 3)
                )
                yield Row(f"{row}, p99 ms", ours.p99_ms, theirs.p99_ms)
                rates[workers] = ours.rate
            if call is SUBMIT:
                yield Row(
                    f"replicated {name}, two workers against one", rates[2] / rates[1], target=at_least(1)
                )
