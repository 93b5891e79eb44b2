"""Small inputs on which other leaderboards have gone wrong."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from laurels.api.boards import Rebuild
from laurels.api.players import SetFriends
from laurels.api.reports import Void
from laurels.api.standings import Around, Friends, RankOfScore, Ranks, Top
from laurels.api.transfer import Export
from laurels.api.values import encode_json
from tests.clock import utc
from tests.deployment import refused


def test_the_first_to_a_score_ranks_higher_whatever_the_alphabet_says(deployment):
    arena = deployment.board()
    for player in "mza":
        arena.submit(player, 50)
    assert arena.rows() == [(1, "m", 50), (2, "z", 50), (3, "a", 50)]


def test_a_shared_rank_is_the_same_on_every_page_and_route(deployment):
    arena = deployment.board(ties="shared")
    arena.submit_each(a=9, b=7, c=7, d=5)
    deployment.call(SetFriends, player="c", friends=["a", "b", "d"])
    tail = [(2, "c", 7), (4, "d", 5)]
    assert arena.rows(offset=2) == tail
    assert arena.rows(Around, player="d", span=1) == tail
    assert arena.rows(Ranks, players=["c", "d"]) == tail
    assert arena.rows(Friends, player="c", offset=2) == tail
    assert [entry.rank for entry in arena.export()[1]] == [1, 2, 2, 4]
    assert (arena.rank("c").rank, arena.rank("d").rank) == (2, 4)
    assert arena.call(RankOfScore, score=7).rank == 2


def test_zero_and_negative_scores_are_ranked_and_no_score_is_not(deployment):
    arena = deployment.board()
    arena.submit_each(a=0, b=-3)
    deployment.set_player("c", name="Never plays")
    assert arena.rows() == [(1, "a", 0), (2, "b", -3)]
    assert arena.rank("a").total == 2
    with refused("not_ranked"):
        arena.rank("c")


def test_a_score_and_its_tiebreak_are_kept_as_a_pair(deployment):
    arena = deployment.board(tiebreak="asc")
    arena.submit("a", 5, tiebreak=300)
    arena.submit("b", 5, tiebreak=200)
    arena.submit("a", 4, tiebreak=10)
    assert [(e.player, e.score, e.tiebreak) for e in arena.call(Top).entries] == [
        ("b", 5, 200),
        ("a", 5, 300),
    ]


def test_scores_past_the_precision_of_a_float_stay_apart(deployment):
    arena = deployment.board()
    arena.submit_each(a=9007199254740992, b=9007199254740993)
    assert arena.rows() == [(1, "b", 9007199254740993), (2, "a", 9007199254740992)]
    assert b'"player":"b","score":9007199254740993' in encode_json(arena.call(Top))
    csv = b"".join(arena.call(Export))
    assert b"1,b,9007199254740993," in csv
    assert b"2,a,9007199254740992," in csv


def test_adding_zero_loses_no_tie_and_ranks_a_newcomer(deployment):
    arena = deployment.board(keep="sum")
    for player, score in [("a", 10), ("b", 10), ("a", 0), ("c", 0)]:
        arena.submit(player, score)
    assert arena.rows() == [(1, "a", 10), (2, "b", 10), (3, "c", 0)]


def test_a_latest_score_of_zero_replaces_the_one_before(deployment):
    arena = deployment.board(keep="latest")
    for score in (5, 0, 7):
        arena.submit("a", score)
        assert arena.rows() == [(1, "a", score)]


def test_around_near_the_top_lists_each_rank_once(deployment):
    arena = deployment.board()
    arena.submit_each(**{f"p{place}": 100 - place for place in range(1, 21)})
    assert [rank for rank, _, _ in arena.rows(Around, player="p2", span=5)] == [1, 2, 3, 4, 5, 6, 7]


def test_a_rank_is_right_as_the_first_request_after_a_restart(deployment):
    arena = deployment.board()
    arena.submit_each(a=3, b=2, c=1)
    for life in deployment.lives():
        standing = arena.rank("b")
        assert (standing.rank, standing.total) == (2, 3), life


def test_an_unranked_friend_has_no_row(deployment):
    arena = deployment.board()
    arena.submit_each(a=1, b=2, stranger=3)
    deployment.call(SetFriends, player="a", friends=["b", "c"])
    assert arena.rows(Friends, player="a") == [(1, "b", 2), (2, "a", 1)]


@pytest.mark.parametrize("friends", [None, [], ["a"], ["a", "a"]])
def test_a_player_without_friends_is_alone_on_their_friend_board(deployment, friends):
    arena = deployment.board()
    arena.submit_each(a=1, b=2)
    if friends is not None:
        deployment.call(SetFriends, player="a", friends=friends)
    assert arena.rows(Friends, player="a") == [(1, "a", 1)]


def test_a_changed_attribute_moves_the_player_at_once(deployment):
    arena = deployment.board(segments=["country"])
    arena.submit("a", 7, attrs={"country": "FR"})
    assert arena.rows(segment="country:FR") == [(1, "a", 7)]
    deployment.set_player("a", attrs={"country": "DE"})
    assert arena.rows(segment="country:FR") == []
    assert arena.rows(segment="country:DE") == [(1, "a", 7)]


def test_a_ban_moves_everyone_up_everywhere_until_it_is_lifted(deployment):
    arena = deployment.board(segments=["country"])
    for player, score in [("a", 3), ("b", 2), ("c", 1)]:
        arena.submit(player, score, attrs={"country": "FR"})
    deployment.call(SetFriends, player="c", friends=["a", "b"])

    def everywhere():
        return [arena.rows(), arena.rows(segment="country:FR"), arena.rows(Friends, player="c")]

    deployment.set_player("a", banned=True)
    assert everywhere() == [[(1, "b", 2), (2, "c", 1)]] * 3
    deployment.set_player("a", banned=False)
    assert everywhere() == [[(1, "a", 3), (2, "b", 2), (3, "c", 1)]] * 3


def test_voiding_the_best_score_brings_back_the_one_before_with_its_time(deployment, clock):
    arena = deployment.board()
    arena.submit("a", 100)
    clock.advance(hours=1)
    arena.submit("a", 900, id="cheat")
    arena.call(Void, player="a", id="cheat")
    assert (arena.rank("a").score, arena.rank("a").at) == (100, utc("2026-03-04T12:00"))


def test_a_report_sent_twice_at_once_and_after_a_restart_counts_once(deployment):
    arena = deployment.board(keep="sum")
    together = Barrier(2)

    def send(_):
        together.wait()
        return arena.submit("a", 10, id="match-1").status

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(send, range(2))) == ["counted", "duplicate"]
    for life in deployment.lives():
        assert arena.submit("a", 10, id="match-1").status == "duplicate", life
        assert arena.rows() == [(1, "a", 10)], life


def test_a_day_is_the_boards_day_and_not_the_utc_one(deployment, clock):
    clock.set("2026-03-01T16:00Z")
    arena = deployment.board(windows=["daily"], timezone="Asia/Tokyo")
    assert arena.submit("a", 1, at="2026-03-01T16:00:00Z").standings["daily"].period == "2026-03-02"
    assert arena.rows(period="2026-03-01") == []


def test_a_day_of_23_hours_ends_at_midnight(deployment, clock):
    arena = deployment.board(windows=["daily"], timezone="America/New_York")
    clock.set("2026-03-08T23:30-04:00")
    arena.submit("a", 1)
    clock.set("2026-03-09T00:30-04:00")
    arena.submit("b", 2)
    assert arena.rows(period="2026-03-08") == [(1, "a", 1)]
    assert arena.rows(period="2026-03-09") == [(1, "b", 2)]


def test_a_score_stays_in_its_day_when_the_player_changes_zone(deployment, clock):
    clock.set("2026-03-01T16:00Z")
    arena = deployment.board(windows=["daily"], local_days=True)
    deployment.set_player("a", timezone="Asia/Tokyo")
    arena.submit("a", 1)
    deployment.set_player("a", timezone="America/New_York")
    for life in deployment.lives():
        deployment.call(Rebuild)
        assert arena.rows(period="2026-03-02") == [(1, "a", 1)], life
        assert arena.rows(period="2026-03-01") == [], life
