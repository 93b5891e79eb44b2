"""A large period is never whole in a server's memory, and its answers are those of one that is."""

import time
from random import Random

import numpy as np
import pytest

from laurels.api.boards import Rebuild
from laurels.api.standings import Top
from laurels.api.upkeep import Compact
from laurels.features.standings.pages import all_standings
from laurels.index import tuning
from laurels.index.valkey.shards import Shards
from laurels.rules.periods import ALL
from laurels.rules.viewers import STRANGER, TRUSTED
from laurels.store import ScoreTable
from laurels.store.rankings.build import Build
from tests.store.sharded.shards import client, rankings

PLAYERS, SLICE = 90, 20


@pytest.fixture
def sizes(monkeypatch):
    """The number of standings in each ranking that is built."""
    monkeypatch.setattr(tuning, "SLICE_PLAYERS", SLICE)
    monkeypatch.setattr(tuning, "SHARD_STEP", 5)
    monkeypatch.setattr(tuning, "STEP", 2)
    monkeypatch.setattr(tuning, "TRACED_ROWS", SLICE)
    found, advance = [], Build.advance

    def noting(build, through):
        advance(build, through)
        found.append(build.ranking.members.count)

    monkeypatch.setattr(Build, "advance", noting)
    return found


def filled(deployment, **rules):
    random, arena = Random(1), deployment.board(segments=["team"], **rules)
    rows = [
        {
            "player": "p" * random.randint(1, 3) + str(number),
            "id": "1",
            "score": random.choice([-(2**40), 0, 1, 256]),
            "at": f"2026-03-0{random.choice('12')}T00:00:00Z",
            "attrs": {"team": random.choice(["red", "blue"])},
        }
        | ({"tiebreak": random.randint(-1, 1)} if "tiebreak" in rules else {})
        for number in range(PLAYERS)
    ]
    assert arena.load(rows).counted == PLAYERS
    deployment.set_player(rows[0]["player"], banned=True)
    deployment.set_player(rows[1]["player"], visibility="private")
    deployment.set_player(rows[2]["player"], visibility="anonymous")
    return arena


@pytest.mark.parametrize("segment", [None, "team:red", "team:none"])
@pytest.mark.parametrize(
    "rules", [{}, {"ties": "shared"}, {"ties": "shared", "order": "asc", "tiebreak": "desc"}]
)
def test_a_refill_and_an_export_in_slices_agree_with_a_whole_copy(
    deployment, sizes, monkeypatch, rules, segment
):
    arena = filled(deployment, **rules)
    arena.submit("retired", None, outcome="DNF")
    request = Top(board="arena", segment=segment, limit=100)

    def exported(viewer):
        heading, chunks = all_standings(deployment.replica.reader, request, viewer)
        return heading, [entry for chunk in chunks for entry in chunk]

    in_slices = exported(TRUSTED), exported(STRANGER)
    assert arena.call(Top, segment=segment, limit=100).entries == in_slices[0][1]
    assert 0 < max(sizes) <= SLICE
    monkeypatch.setattr(tuning, "SLICE_PLAYERS", 1000)
    assert in_slices == (exported(TRUSTED), exported(STRANGER))


def test_an_export_in_slices_outlasts_a_rebuild(deployment, sizes, monkeypatch):
    arena, advance = filled(deployment), Build.advance

    def advance_and_rebuild(*arguments):
        monkeypatch.setattr(Build, "advance", advance)
        advance(*arguments)
        deployment.call(Rebuild)

    deployment.call(Rebuild)  # The next one removes the folder that this one makes.
    monkeypatch.setattr(Build, "advance", advance_and_rebuild)
    assert arena.export()[1] == arena.call(Top, limit=100).entries


def test_a_digests_table_is_made_in_slices(deployment, sizes, monkeypatch):
    filled(deployment, ties="shared")
    reader, everyone = deployment.replica.reader, np.arange(PLAYERS + 5)

    def table():
        table, players = ScoreTable.of_everyone(reader, reader.board("arena"), ALL, ranked=True)
        return (
            sorted(players),
            table.total,
            *(read(everyone).tolist() for read in (table.scores_of, table.ranks_of)),
        )

    in_slices = table()
    assert 0 < max(sizes) <= SLICE and in_slices[1] == PLAYERS - 2
    monkeypatch.setattr(tuning, "SLICE_PLAYERS", 1000)
    assert in_slices == table()


def test_a_few_large_old_periods_are_kept_in_the_shards(deployment, clock, sizes, redis_cluster):
    arena = deployment.board(windows=["daily"])
    days = [f"2026-02-0{day}" for day in range(1, 6)]
    arena.load(
        [
            {"player": f"p{number}", "id": day, "score": number, "at": f"{day}T12:00:00Z"}
            for day in days
            for number in range(PLAYERS)
        ]
    )
    for day in days * 2:
        assert arena.rows(period=day, limit=1) == [(1, "p89", 89)]
        assert 0 < len(rankings(redis_cluster)) <= tuning.OLD_RANKINGS
    deployment.set_player("p89", banned=True)
    assert arena.rows(period=days[-1], limit=1) == [(1, "p88", 88)]
    assert max(sizes) <= SLICE
    for _ in range(2):
        clock.advance(minutes=61)
        deployment.housekeeper.run_round()
    assert not rankings(redis_cluster)


def test_a_refill_renews_its_claim_while_it_builds_a_slice(deployment, sizes, redis_cluster, monkeypatch):
    arena = filled(deployment)
    before, advance, write, stamps = arena.rows(), Build.advance, Shards.write, []
    monkeypatch.setattr(tuning, "ABANDONED_REFILL_SECONDS", 0.01)
    monkeypatch.setattr(Shards, "write", lambda *arguments: stamps.append(write(*arguments)) or stamps[-1])

    def wait_for_two_writes(build, through):
        wanted, deadline = len(stamps) + 2, time.monotonic() + 30
        while len(stamps) < wanted:
            assert time.monotonic() < deadline
            time.sleep(0.001)
        advance(build, through)

    monkeypatch.setattr(Build, "advance", wait_for_two_writes)
    client(redis_cluster.primaries[0]).flushall()
    assert arena.rows() == before


@pytest.mark.parametrize("history", [1, 4, 200])
def test_a_period_that_is_compacted_in_slices_keeps_the_same_players(
    deployment, clock, sizes, monkeypatch, history
):
    scores, day = {f"p{number}": number * 7 % 31 for number in range(PLAYERS)}, str(clock().date())
    sliced, whole = (
        deployment.board(name, windows=["daily"], history=history) for name in ("sliced", "whole")
    )
    for board in sliced, whole:
        board.submit_each(**scores)
    deployment.set_player("p22", banned=True)  # The best.
    clock.advance(days=9)
    sizes.clear()
    deployment.board("sliced", retain_days=1, rewrite=True)
    deployment.call(Compact)
    assert history > PLAYERS or 0 < max(sizes) <= PLAYERS / 3
    monkeypatch.setattr(tuning, "SLICE_PLAYERS", 1000)
    deployment.board("whole", retain_days=1, rewrite=True)
    deployment.call(Compact)
    deployment.set_player("p22", banned=False)
    pages = [board.call(Top, period=day, limit=100) for board in (sliced, whole)]
    assert pages[0].entries[0].player == "p22" and pages[0].total == pages[1].total == PLAYERS
    assert sliced.rows(period=day, limit=100) == whole.rows(period=day, limit=100)
