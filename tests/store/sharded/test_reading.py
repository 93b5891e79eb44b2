"""What only a sharded index has to get right while it is read: pins, estimates and gathered questions."""

import threading
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

import laurels
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import Submit
from laurels.api.standings import Rank, Top
from laurels.features.scores.submit import Submission, commit, replies
from laurels.features.standings.ranks import RankQuery, rank_each
from laurels.features.standings.views import view_of
from laurels.index.valkey.nodes import Nodes
from laurels.rules.records import NONE
from laurels.rules.viewers import STRANGER, TRUSTED
from laurels.store import MustWait
from tests.store.sharded.shards import client, keys, scripts_run


def pinned_view(deployment, segment=None):
    reader = deployment.replica.reader
    with view_of(reader, Top("arena", "all", segment=segment), TRUSTED) as view:
        return view


def around(scope, player, span):
    position = scope.position(player, span)
    return (
        position != NONE
        and scope.page(first := max(0, position - span), position + span + 1 - first).tolist()
    )


def everything_in(view):
    scope = view.ranking.scope(True)
    totals, values = view.ranking.totals("team")
    return (
        [scope.page(position, 2).tolist() for position in range(scope.total)],
        scope.rows(np.arange(40)).tolist(),
        [
            around(each, player, 2)
            for each in (view.ranking.scope(True), view.ranking.scope(False, "team", "b"))
            for player in range(0, 40, 3)
        ],
        view.ranking.scope(False, "team", "a").page(0, 100).tolist(),
        sorted(zip(values.tolist(), totals.tolist(), strict=True)),
    )


def test_a_pinned_read_sees_none_of_the_writes_that_follow(tiny, deployment):
    random, arena = Random(0), deployment.board(keep="latest", segments=["team"])

    def write(players):
        team = {"team": random.choice("abc")}
        arena.submit(f"p{random.randrange(players)}", random.randrange(6), attrs=team)

    for _ in range(40):
        write(25)
    view = pinned_view(deployment)
    before = everything_in(view)
    for _ in range(8):
        for _ in range(5):
            write(40)
        assert everything_in(view) == before
    assert everything_in(pinned_view(deployment)) != before


def test_a_read_that_falls_too_far_behind_starts_again(deployment):
    arena = deployment.board()
    arena.submit("ada", 0)
    view = pinned_view(deployment)
    for score in range(1, 70):
        arena.submit("ada", score)
    with pytest.raises(MustWait):
        view.scope.page(0, 1)
    assert arena.rows() == [(1, "ada", 69)]


def test_the_index_lock_is_free_while_a_shard_is_waited_for(deployment, monkeypatch):
    arena, run, was_free = deployment.board(), Nodes.run, []

    def try_lock():
        was_free.append(deployment.replica.state.lock.acquire(timeout=5))
        deployment.replica.state.lock.release()

    def watched(nodes, commands):
        (other := threading.Thread(target=try_lock)).start()
        other.join()
        return run(nodes, commands)

    monkeypatch.setattr(Nodes, "run", watched)
    arena.submit("ada", 1)
    assert arena.rows() == [(1, "ada", 1)]
    assert len(was_free) > 3 and all(was_free)
    with pytest.raises(MustWait):
        deployment.service.call_now(Top("arena"))


def test_a_write_that_is_sent_twice_counts_once(deployment, monkeypatch):
    arena, run = deployment.board(keep="sum", segments=["team"]), Nodes.run
    monkeypatch.setattr(Nodes, "run", lambda nodes, commands: (run(nodes, commands), run(nodes, commands))[1])
    for _ in range(3):
        arena.submit("ada", 5, attrs={"team": "red"})
    view = pinned_view(deployment)
    assert view.ranking.totals("team")[0].tolist() == [(1, -1, 2**32 - 15)]


def test_an_estimate_asks_one_shard_and_states_a_useful_error(deployment, redis_cluster):
    arena, size = deployment.board(), 6000
    # Every third to join is strong, which would mislead shards that were dealt out in turn.
    order = sorted(range(size), key=lambda number: (number % 3, number))
    scores = {number: -place for place, number in enumerate(order)}
    arena.load([{"player": f"p{number}", "id": "1", "score": scores[number]} for number in range(size)])
    assert (arena.rank("p0").rank, arena.rank("p0").error) == (1, None)
    before = scripts_run(redis_cluster)
    arena.rank("p7", approx=True)
    assert sum(now != then for now, then in zip(scripts_run(redis_cluster), before, strict=True)) == 1
    for rank in [*range(1, 30), *range(30, size, 37), size]:
        standing = arena.rank(f"p{order[rank - 1]}", approx=True)
        assert abs(standing.rank - rank) <= standing.error < 200
        assert (standing.total, standing.score) == (size, 1 - rank)


def test_questions_asked_together_get_the_answers_of_each_alone(deployment, redis_cluster):
    service, arena = deployment.service, deployment.board(windows=["all", "daily"], segments=["team"])
    reports = [{"player": f"p{n}", "score": n % 7, "attrs": {"team": "ab"[n % 2]}} for n in range(60)]
    jobs = [Submission(checked(Submit, {"board": "arena", **each})) for each in reports]
    jobs.append(Submission(checked(Submit, {"board": "missing", **reports[0]})))
    commit(service.store, jobs)
    before = sum(scripts_run(redis_cluster))
    *answers, refusal = replies(service.store.read, jobs)
    assert sum(scripts_run(redis_cluster)) - before < len(jobs)
    assert refusal.code == "board_not_found"
    for report, reply in zip(reports, answers, strict=True):
        assert reply.standings == {
            each: replace(arena.rank(report["player"], window=each), improved=True)
            for each in ("all", "daily")
        }

    deployment.set_player("p1", visibility="anonymous")
    deployment.set_player("p2", visibility="private")
    ways = [{}, {"window": "daily"}, {"window": "weekly"}, {"segment": "team:a"}, {"approx": True}]
    asked = [
        RankQuery(Rank("arena", player=player, **way), viewer)
        for player in ("p0", "p1", "p2", "p3", "nobody")
        for way in ways
        for viewer in (TRUSTED, STRANGER, deployment.token_of("p2"))
    ]
    for query, answer in zip(asked, rank_each(service.store.read, asked), strict=True):
        try:
            assert answer == service.call(query.request, query.viewer)
        except Error as error:
            assert answer.args == error.args


def test_asking_about_an_empty_period_stores_nothing(deployment, redis_cluster):
    arena = deployment.board(windows=["daily"])
    assert arena.rows(period="1999-01-01") == arena.rows() == []
    assert keys(redis_cluster) == []


def test_a_rank_frame_is_read_from_the_shards(tmp_path, sharded_index):
    with laurels.open(tmp_path / "data", index=sharded_index) as db:
        board = db.set_board("arena")
        board.submit_many({"player": number, "score": 10 * number} for number in range(20))
        rows = board.rank_frame([3, 99, 19, 3])["player", "rank", "score"].rows()
        assert rows == [("3", 17, 30), ("99", None, None), ("19", 1, 190), ("3", 17, 30)]
        assert board.rank_frame([]).is_empty()


def test_a_report_and_its_reply_take_two_round_trips(deployment, redis_cluster, monkeypatch):
    arena, run, trips = deployment.board(), Nodes.run, []
    arena.submit_each(**{f"p{number}": number for number in range(20)})
    assert arena.rank("p19").rank == 1
    for primary in redis_cluster.primaries:
        client(primary).script_flush()
    assert arena.submit("p0", 50).standings["all"].rank == 1
    monkeypatch.setattr(Nodes, "run", lambda nodes, commands: trips.append(commands) or run(nodes, commands))
    assert arena.submit("p1", 60).standings["all"].rank == 1
    kinds = [trip[0][1][9] if len(trip[0][1][9]) < 10 else b"write" for trip in trips if trip]
    assert kinds == [b"records", b"write"]
