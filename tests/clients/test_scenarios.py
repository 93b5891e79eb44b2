"""The same calls give the same results from Python, TypeScript and C#, against a real server."""

import json
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from threading import Timer

import pytest

import laurels
from tests.clients.proxy import BAD_GATEWAY, CUT_REPLY, HANG, LOSE_REPLY, Proxy, problem
from tests.programs import HOST, free_port


def rows(page):
    return [(entry.get("rank"), entry.get("player"), entry.get("score")) for entry in page["entries"]]


def failure(call, *args, **options):
    with pytest.raises(laurels.Error) as caught:
        call(*args, **options)
    return caught.value


@pytest.fixture
def sums(client, db, name):
    """A board on which a report that was stored twice would show."""
    db.set_board(name, keep="sum")
    return client.board(name)


def test_reports_and_reads(client, name):
    board = client.set_board(name, game=name, windows=["all", "daily"], segments=["country", "country+clan"])
    assert board.rules()["windows"] == ["all", "daily"]
    assert [each["board"] for each in client.boards(game=name)["boards"]] == [name]
    meta = {"car": "red", "laps": [1, 2.5, True]}
    first = board.submit("ada", 120, id="m1", name="Ada", meta=meta, attrs={"country": "FR", "clan": "owls"})
    assert (first["status"], first["id"], first["standings"]["daily"]["rank"]) == ("counted", "m1", 1)
    assert board.submit("ada", 120, id="m1")["status"] == "duplicate"
    board.submit("bo", 90, attrs={"country": "FR", "clan": "bats"})
    board.submit("cy", 150, attrs={"country": "JP"})
    board.submit("di", None, outcome="DNF")

    assert rows(board.top()) == [(1, "cy", 150), (2, "ada", 120), (3, "bo", 90), (None, "di", None)]
    assert rows(board.top(limit=1, offset=1, window="daily")) == [(2, "ada", 120)]
    assert rows(board.top(segment="country:JP")) == [(1, "cy", 150)]
    assert rows(board.top(segment=["country:FR", "clan:bats"])) == [(1, "bo", 90)]
    ada = board.rank("ada", details=True)
    assert (ada["rank"], ada["total"], ada["name"], ada["meta"], ada["count"]) == (2, 3, "Ada", meta, 1)
    assert abs(datetime.fromisoformat(ada["at"]) - datetime.now(UTC)) < timedelta(minutes=5)
    assert board.rank("nobody") is None
    assert rows(board.ranks(["bo", "nobody", "cy"])) == [(3, "bo", 90), (1, "cy", 150)]
    assert rows(board.ranks([])) == []
    assert rows(board.around("cy", span=1)) == [(1, "cy", 150), (2, "ada", 120)]
    assert board.rank_of_score(100)["rank"] == 3
    teams = board.segments("country")["entries"]
    assert [(team["segment"], team["score"]) for team in teams] == [("FR", 210), ("JP", 150)]
    assert [bucket["players"] for bucket in board.histogram(buckets=1)["buckets"]] == [3]
    assert [each["period"] for each in board.periods()["periods"]] == ["all"]

    assert client.delete_board(name) is None
    assert failure(board.top).code == "board_not_found"


def test_players_friends_and_tokens(client, language, proxy, name):
    board, game = client.set_board(name, game=name), {"game": name}
    board.submit_many([{"player": player, "score": len(player)} for player in ("ada", "bo", "cyril")])
    client.set_player("ada", name="Ada", attrs={"country": "FR", "clan": "owls"}, **game)
    assert client.set_player("ada", attrs={"clan": None}, **game)["name"] == "Ada"
    assert "name" not in client.set_player("ada", name=None, **game)
    assert client.player("ada", **game)["attrs"] == {"country": "FR"}
    client.set_friends("ada", ["bo"], **game)
    client.change_friends("ada", add=["cyril"], remove=["bo"], **game)
    assert client.friends("ada", **game)["friends"] == ["cyril"]

    as_ada = language.connect(proxy.url, client.make_token("ada", **game)["token"]).board(name)
    assert rows(as_ada.friends("ada")) == [(1, "cyril", 5), (2, "ada", 3)]
    assert failure(as_ada.submit, "ada", 999).code == "forbidden"
    client.erase_player("ada", **game)
    assert failure(as_ada.top).code == "unauthorized"


def test_moderation(client, name):
    board = client.set_board(name, review_beyond=100)
    assert board.submit("ada", 500, id="m1")["status"] == "held"
    assert [report["id"] for report in board.held()["scores"]] == ["m1"]
    assert board.approve("ada", "m1")["status"] == "counted"
    assert board.void("ada", "m1", reason="a replay & more")["status"] == "void"
    assert board.rank("ada") is None
    board.restore("ada", "m1")
    assert [(each["score"], each["status"]) for each in board.reports("ada")["scores"]] == [(500, "counted")]


def test_members_and_attempts(client, proxy, name):
    board = client.set_board(name, entry="members", max_members=1, max_attempts=1)
    assert failure(board.submit, "ada", 1).code == "not_member"
    proxy.faults += [LOSE_REPLY]
    assert "joined" in board.set_member("ada")
    assert failure(board.set_member, "bo").code == "board_full"
    # The retry uses no second attempt.
    proxy.faults += [LOSE_REPLY]
    assert board.submit("ada", 1)["standings"]["all"]["attempts_left"] == 0
    assert failure(board.submit, "ada", 2).code == "no_attempts_left"
    assert [member["player"] for member in board.members()["members"]] == ["ada"]
    board.remove_member("ada")
    assert (board.members()["total"], board.rank("ada")) == (0, None)
    assert board.set_member("ada", disqualified=True)["disqualified"] is True
    assert board.members(disqualified=True)["total"] == 1


def test_a_league(client, name):
    league = {"size": 2, "divisions": ["bronze", "gold"], "promote": 1, "demote": 0}
    board = client.set_board(name, windows=["yearly"], league=league)
    assert board.rules()["league"] == league
    board.submit_many([{"player": "ada", "score": 1}, {"player": "bo", "score": 2}])
    group = board.league("ada")
    zones = [(entry["player"], entry["zone"]) for entry in group["entries"]]
    assert (group["division"], zones) == ("bronze", [("bo", "promote"), ("ada", "stay")])
    board.set_member("cy", division="gold")
    assert (board.league("cy")["division"], board.league("cy")["entries"]) == ("gold", [])


def test_an_award_whose_claim_loses_its_reply_is_claimed_once(client, proxy, language_name):
    cup, player = client.board("cup"), language_name
    (day,) = cup.history(player)["entries"]
    assert (day["total"], cup.league(player)["division"]) == (4, "gold")
    assert cup.settle(period=day["period"])["groups_waiting"] == 0
    (award,) = client.awards(player)["awards"]
    assert (award["rank"], award["reward"]) == (day["rank"], {"coins": 2**60 + 1})
    proxy.faults += [LOSE_REPLY]
    assert client.claim_award(player, award["id"], "pay-1") == {"status": "duplicate", "award": award}
    assert failure(client.claim_award, player, award["id"], "pay-2").code == "conflict"
    assert client.awards(player)["awards"] == []


def test_a_search_and_a_profile(client, name):
    for level, score in [("1", 10), ("2", 20)]:
        board = client.set_board(f"{name}-{level}", game=name, show=["avatar"])
        board.submit("p1", score, name="Zoë 张伟", attrs={"avatar": "owl.png"})
    for q in ("zoe", "张"):
        assert [(each["player"], each["attrs"]) for each in board.search(q)["entries"]] == [
            ("p1", {"avatar": "owl.png"})
        ]
    first = client.standings("p1", game=name, limit=1)
    rest = client.standings("p1", game=name, after=first["next"])
    standings = [(each["board"], each["score"]) for each in first["standings"] + rest["standings"]]
    assert standings == [(f"{name}-1", 10), (f"{name}-2", 20)]


@pytest.mark.parametrize(
    ("decimals", "scores"),
    [
        (0, [2**63 - 1, 2**53 + 1, 2**53, 2**53 - 1, 0, -(2**53) - 1]),
        (9, [Decimal(each) for each in ("9223372036.854775807", "1234567.1", "0.000000001", "-0.3")]),
    ],
)
def test_scores_keep_every_digit(client, db, name, decimals, scores):
    board = client.set_board(name, decimals=decimals, tiebreak="desc")
    meta = {"steam": 76561198000000101, "text": "1234567890123456789"}
    for number, score in enumerate(scores):
        board.submit(f"p{number}", score, tiebreak=score, meta=meta)
    assert [(each.score, each.tiebreak) for each in db.board(name).top().entries] == [(s, s) for s in scores]
    entries = board.top()["entries"]
    # TypeScript gives a long decimal as a string.
    assert [Decimal(entry["score"]) for entry in entries] == scores
    assert entries[0]["meta"] == meta
    assert board.rank_of_score(scores[1], tiebreak=scores[0])["rank"] == 2


@pytest.mark.parametrize("player", ["steam/1?a=b#c&d", "100% +$& {id}", "..a\\b.", '张伟 "🏆"', "%2F%41"])
def test_any_id_survives_a_path_a_query_and_a_body(client, db, name, player):
    board = client.set_board(name, game=name, segments=["clan"])
    board.submit(player, 7, id=player, attrs={"clan": player})
    assert db.board(name).rank(player).score == 7
    assert board.rank(player, segment=f"clan:{player}")["player"] == player
    assert board.void(player, player)["id"] == player


def test_a_refusal_has_its_code_and_is_not_sent_again(sums, proxy):
    sums.submit("ada", 1, id="m1")
    error = failure(sums.submit, "ada", 2, id="m1")
    assert (error.code, "already stored" in error.detail, len(proxy.seen)) == ("conflict", True, 2)
    assert failure(sums.rank, "ada", window="daily").code == "unknown_window"


@pytest.mark.parametrize("fault", [LOSE_REPLY, CUT_REPLY, HANG], ids=["lost", "cut", "late"])
def test_a_report_whose_reply_is_lost_counts_once(language, proxy, server, db, name, fault):
    db.set_board(name, keep="sum")
    board = language.connect(proxy.url, server.key, timeout_seconds=1 if fault is HANG else 30).board(name)
    proxy.faults += [fault, BAD_GATEWAY]
    reply = board.submit("ada", 5)
    assert (reply["status"], reply["standings"]["all"]["score"]) == ("duplicate", 5)
    assert len(proxy.seen) >= 3 and len(set(proxy.seen)) == 1
    assert board.submit("ada", 5)["standings"]["all"]["score"] == 10


def test_batches_whose_replies_are_lost_count_once(client, sums, proxy, name):
    report = {"player": "ada", "score": 1}
    proxy.faults += [LOSE_REPLY]
    assert sums.submit_many([report] * 3)["duplicate"] == 3
    proxy.faults += [LOSE_REPLY]
    results = client.submit_together([report | {"board": name}] * 2)["results"]
    assert [result["status"] for result in results] == ["duplicate"] * 2
    assert sums.rank("ada")["score"] == 5


def test_any_number_of_reports_and_ids_go_in_batches(sums, proxy):
    reports = [{"player": f"p{number}", "score": number} for number in range(10_003)]
    reports[10_001]["score"] = Decimal("0.5")
    # The first batch is refused as too large, and goes in halves.
    proxy.faults += [problem(413, "too_large")]
    result = sums.submit_many(reports)
    assert (result["counted"], [each["index"] for each in result["refused"]]) == (10_002, [10_001])
    assert [len(json.loads(body)["scores"]) for _, _, body in proxy.seen] == [10_000, 5000, 5000, 3]
    page = sums.ranks(["p0", *["nobody"] * 10_000, "p10002"])
    assert rows(page) == [(10_002, "p0", 0), (1, "p10002", 10_002)]
    assert "period=all" in proxy.seen[-1][1]


@pytest.mark.parametrize("fault", [LOSE_REPLY, problem(503, "unavailable")], ids=["lost", "503"])
def test_what_may_have_happened_once_is_not_repeated(client, sums, proxy, name, fault):
    sums.top()
    proxy.faults += [fault]
    assert (failure(client.delete_board, name).code, len(proxy.seen)) == ("unavailable", 2)


def test_what_was_turned_away_is_sent_again_after_retry_after(client, sums, proxy, name):
    proxy.faults += [problem(503, "overloaded", 1)]
    began = time.monotonic()
    client.delete_board(name)
    assert time.monotonic() - began >= 1 and len(proxy.seen) == 2


def test_tries_are_bounded_and_a_long_wait_is_left_to_the_caller(language, sums, proxy, server, name):
    proxy.faults += [problem(503, "overloaded")] * 3 + [problem(429, "rate_limited", 1800)]
    hasty = language.connect(proxy.url, server.key, retries=2).board(name)
    assert (failure(hasty.top).code, len(proxy.seen)) == ("overloaded", 3)
    assert (failure(sums.submit, "ada", 1).retry_after_seconds, len(proxy.seen)) == (1800, 4)


def test_anything_is_tried_again_while_nothing_listens(language, server, db, name):
    db.set_board(name)
    port, proxies = free_port(), []
    starting = Timer(0.3, lambda: proxies.append(Proxy(server.port, port)))
    client = language.connect(f"http://{HOST}:{port}", server.key, retries=8)
    starting.start()
    client.delete_board(name)
    starting.join()
    with proxies[0]:
        assert failure(db.board(name).rules).code == "board_not_found"


@pytest.mark.parametrize("reply", [(200, b"<html>", {}), (307, b"", {"Location": "/"}), (404, b"{}", {})])
def test_another_kind_of_server_is_named_as_such(language, proxy, reply):
    proxy.faults += [reply]
    error = failure(language.connect(f"{proxy.url}/games/").board("arena").top)
    assert (error.code, "Check the address" in error.detail) == ("unavailable", True)
    assert [path for _, path, _ in proxy.seen] == ["/games/v1/boards/arena/top"]


@pytest.mark.parametrize(
    "args", [("localhost:1",), ("http://me:hunter2@localhost",), ("http://localhost", "hunter2\nx")]
)
def test_a_bad_address_or_key_is_refused_without_showing_secrets(language, args):
    error = failure(language.connect, *args)
    assert (error.code, "hunter2" in error.detail) == ("invalid", False)


@pytest.mark.parametrize("language_name", ["typescript"])
def test_an_unknown_field_is_answered_with_the_real_ones(client, name):
    assert "max_attempts" in failure(client.set_board, name, maxAttempts=3).detail
