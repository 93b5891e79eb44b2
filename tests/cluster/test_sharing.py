"""Two engines on one PostgreSQL ledger."""

import io
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

import laurels
from laurels.api.boards import DeleteBoard
from laurels.api.players import ErasePlayer
from laurels.api.reports import SubmitBatch
from laurels.api.upkeep import Backup, Verify
from laurels.features.imports.jobs import ImportJobs
from laurels.store.rankings import recount as recounts
from laurels.store.state.state import State
from tests.databases import sql
from tests.deployment import Board, Deployment, refused
from tests.model.simulation import simulate

pytestmark = pytest.mark.usefixtures("tiny")


class Pair(Deployment):
    """Every few calls, the other engine takes over."""

    def __init__(self, folder, clock, ledger):
        self._other, self._calls = Deployment(folder / "other", clock, ledger), 0
        super().__init__(folder / "one", clock, ledger)

    def call(self, *arguments, **fields):
        self._calls += 1
        if self._calls % 3 == 0:
            for name, mine in list(vars(self).items()):
                if name in vars(self._other):
                    setattr(self, name, getattr(self._other, name))
                    setattr(self._other, name, mine)
        return super().call(*arguments, **fields)


@pytest.fixture
def servers(tmp_path, clock, databases):
    ledger = databases()
    both = [Deployment(tmp_path / name, clock, ledger) for name in ("one", "other")]
    yield both
    for each in both:
        each.close()


def crowd(board, count=30):
    board.call(
        SubmitBatch, scores=[{"player": f"p{n % 20}", "score": n, "id": f"r{n}"} for n in range(count)]
    )


def put_back(ledger, backup):
    sql(ledger, "DROP SCHEMA laurels CASCADE")
    laurels.restore(io.BytesIO(backup), ledger=ledger)


@pytest.mark.parametrize("seed", [2])
def test_engines_that_take_turns_agree_with_the_model(seed, tmp_path, databases):
    pairs = []

    def deploy(clock):
        pairs.append(Pair(tmp_path, clock, databases()))
        return pairs[0]

    try:
        simulate(deploy, seed, faults=False)
        assert pairs[0]._other.call(Verify).rankings
    finally:
        pairs[0]._other.close()


def test_the_same_id_sent_to_both_at_once_counts_once(servers):
    servers[0].board(keep="sum")
    together = Barrier(2, timeout=30)

    def send(server):
        board = Board(server, "arena")
        return [(together.wait(), board.submit(f"p{n % 7}", 1, id=f"r{n}").status)[1] for n in range(70)]

    with ThreadPoolExecutor() as threads:
        statuses = list(zip(*threads.map(send, servers), strict=True))
    assert all(sorted(pair) == ["counted", "duplicate"] for pair in statuses)
    for server in servers:
        assert [score for _, _, score in Board(server, "arena").rows(limit=100)] == [10] * 7


def test_the_other_server_counts_for_new_rules_before_they_hold(servers, monkeypatch):
    one, other = servers
    board, theirs = one.board(), Board(other, "arena")
    crowd(board)
    read_from_the_start, recount = [], State.index_days

    def while_it_waits(seconds):
        other.housekeeper.run_round()
        theirs.submit("p0", 100)
        assert theirs.rank("p0").score == 100
        monkeypatch.setattr(
            State, "index_days", lambda *each: (read_from_the_start.append(each[2] == 0), recount(*each))
        )

    monkeypatch.setattr(recounts.time, "sleep", while_it_waits)
    board.set(keep="sum", rewrite=True)
    other.replica.catch_up()
    assert other.replica.state.named["arena"].rankings
    assert read_from_the_start == [False, False]
    assert theirs.rank("p0").score == 120
    assert theirs.rows(limit=100) == board.rows(limit=100)


def test_a_recount_for_rules_that_never_come_is_let_go(servers, clock, monkeypatch):
    one, other = servers
    crowd(board := one.board())
    rows = board.rows(limit=100)
    monkeypatch.setattr(recounts.time, "sleep", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        board.set(keep="sum", rewrite=True)
    other.housekeeper.run_round()
    assert other.replica.state.recounts
    clock.advance(hours=2)
    other.housekeeper.run_round()
    assert not other.replica.state.recounts
    assert Board(other, "arena").rows(limit=100) == rows


def test_an_erasure_and_a_deletion_reach_the_other_servers_folder(servers):
    one, other = servers

    def files_with(text):
        return [path for path in other.folder.rglob("*") if path.is_file() and text in path.read_bytes()]

    crowd(board := one.board())
    board.submit("leaving-player", 5, name="Leaving Name")
    Board(other, "arena").rows(limit=100)
    other.restart()
    assert files_with(b"leaving-player") and list(other.folder.glob("index/rankings/*"))
    one.call(DeleteBoard, board="arena")
    other.housekeeper.run_round()
    assert not list(other.folder.glob("index/rankings/*"))
    one.call(ErasePlayer, player="leaving-player")
    other.close()
    assert files_with(b"leaving-player") == files_with(b"Leaving Name") == []


def test_an_import_that_stalls_before_it_is_accepted_is_left_for_an_hour_and_then_deleted(servers, clock):
    one, other = servers

    def stall(stage, done, total):
        if stage == "Committing":
            other.housekeeper.run_round()
            assert other.replica.state.projections[ImportJobs].imports
            clock.advance(minutes=61)
            other.housekeeper.run_round()

    with refused("conflict", "nothing was stored"):
        Board(one, "arena").load(
            [{"player": f"p{n}", "score": n, "id": "r"} for n in range(20)], progress=stall
        )
    for server in servers:
        crowd(board := server.board())
        assert len(board.rows(limit=100)) == 20


@pytest.mark.parametrize("replace", [False, True])
def test_an_accepted_import_that_stalls_is_finished_by_another_server_and_counts_once(servers, replace):
    one, other = servers
    board, totals = one.board(keep="sum"), []

    def stall(stage, done, total):
        if stage == "Counting" and not totals:
            other.housekeeper.run_round()
            totals.append(len(Board(other, "arena").rows(limit=100)))

    rows = [{"player": f"p{n}", "score": 1, "id": "r"} for n in range(50)]
    assert board.load(rows, replace=replace, progress=stall).counted == 50
    assert totals == [50]
    assert [score for _, _, score in board.rows(limit=100)] == [1] * 50


@pytest.mark.parametrize("writes_since", [0, 1, 40])
def test_an_older_ledger_beneath_running_servers_gives_its_own_answers(servers, writes_since):
    one, other = servers
    crowd(board := one.board(keep="sum"))
    rows, backup, theirs = board.rows(limit=100), b"".join(one.call(Backup)), Board(other, "arena")
    for number in range(10):
        theirs.submit(f"lost{number}", 1000, id="lost")
    other.restart()
    put_back(one.ledger, backup)
    for number in range(writes_since):
        board.submit("new", 1, id=f"r{number}")
    assert [row[1:] for row in theirs.rows(limit=100) if row[1] != "new"] == [row[1:] for row in rows]
    assert theirs.rows(limit=100) == board.rows(limit=100)
    assert theirs.submit("lost0", 1000, id="lost").status == "counted"
    assert theirs.submit("p0", 0, id="r0").status == "duplicate"
    assert other.call(Verify).players == 21 + bool(writes_since)


def test_a_folder_is_either_a_ledger_or_a_cache(servers, tmp_path):
    one, _ = servers
    one.close()
    with refused("conflict", "cache of a PostgreSQL ledger"):
        laurels.open(one.folder)
    laurels.open(tmp_path / "own").close()
    with refused("conflict", "a ledger of its own"):
        laurels.open(tmp_path / "own", ledger=one.ledger)
