"""One engine shared between threads."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import pytest

from laurels.api.boards import Rebuild
from laurels.api.reports import SubmitBatch
from laurels.api.standings import Top
from laurels.index import tuning

pytestmark = pytest.mark.usefixtures("tiny")


@pytest.fixture(autouse=True)
def frequent_switches():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(before)


@contextmanager
def meanwhile(*jobs):
    """Repeats each job on a thread, from before the block starts until it ends. Raises what they raise."""
    stop = Event()

    def repeat(job, begun):
        while not stop.is_set():
            try:
                job()
            finally:
                begun.set()

    with ThreadPoolExecutor(len(jobs)) as pool:
        begun = [Event() for _ in jobs]
        running = [pool.submit(repeat, *pair) for pair in zip(jobs, begun, strict=True)]
        try:
            assert all(event.wait(120) for event in begun)
            yield
        finally:
            stop.set()
    for job in running:
        job.result()


def test_every_report_counts_once_and_its_sender_reads_it_back(deployment):
    arena = deployment.board(keep="sum", windows=["all", "daily", "last3d"])

    def play(player):
        counted = 0
        for turn in range(1, 31):
            assert arena.submit(player, 1).standings["daily"].score == turn
            assert arena.rank(player).score == turn
            counted += arena.submit("shared", 1, id=turn).status == "counted"
        return counted

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(play, "abcdef")) == 30
    deployment.check_trees()
    for life in deployment.lives():
        assert [score for _, _, score in arena.rows(window="last3d")] == [30] * 7, life


def test_a_limit_holds_between_threads(deployment):
    arena = deployment.board(keep="sum", max_per_hour=5)
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda _: arena.call(SubmitBatch, scores=[{"player": "a", "score": 1}]), range(32))
    assert sum(reply.counted for reply in replies) == arena.rank("a").score == 5


def test_reads_and_writes_go_on_through_rule_changes_and_rebuilds(deployment):
    arena = deployment.board(keep="sum")
    players = [f"p{number}" for number in range(tuning.STEP)]
    rounds = []

    def write():
        arena.submit_each(**dict.fromkeys(players, 1))
        rounds.append(1)

    def read():
        # A batch this small is applied in one step, so everyone has the same score at every instant.
        at_least = len(rounds)
        for entries in (arena.call(Top, limit=100, details=True).entries, arena.export(details=True)[1]):
            assert [(entry.rank, entry.player) for entry in entries] == list(enumerate(players, 1))
            ((score, count),) = {(entry.score, entry.count) for entry in entries}
            assert count >= at_least
            assert score in (1, count)

    write()
    with meanwhile(write, read, read):
        for keep in ["best", "sum"] * 4:
            arena.set(keep=keep, rewrite=True)
            standing = arena.rank("p0", details=True)
            assert standing.score == (standing.count if keep == "sum" else 1)
            deployment.call(Rebuild)
    deployment.check_trees()
    assert {score for _, _, score in arena.rows(limit=100)} == {len(rounds)}


def test_a_replacing_import_appears_at_one_instant(deployment):
    arena = deployment.board()

    def replace(edition):
        rows = [{"player": f"e{edition}-{number}", "id": "1", "score": edition} for number in range(40)]
        arena.load(rows, replace=True, batch_rows=5)

    def read():
        scores = [score for _, _, score in arena.rows(limit=100)]
        assert scores == scores[:1] * 40 != []

    replace(0)
    with meanwhile(read, read):
        for edition in range(1, 6):
            replace(edition)
    assert arena.rows(limit=1) == [(1, "e5-0", 5)]


def test_an_export_is_of_the_instant_at_which_it_began(deployment):
    arena = deployment.board()
    arena.submit_each(**{f"p{number}": number for number in range(50)})
    _, before = arena.export(details=True)
    heading, chunks = deployment.standings(Top(board="arena", details=True))
    arena.submit_each(p0=100, newcomer=200)
    assert (heading.total, [entry for chunk in chunks for entry in chunk]) == (50, before)
