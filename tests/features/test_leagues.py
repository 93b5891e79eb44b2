"""Seats and moves follow from the ledger, need no job, and never change."""

import json
from itertools import islice

import numpy as np
import pytest

import laurels
from laurels.api.boards import DeleteBoard, Rebuild
from laurels.api.leagues import GetLeague, ListGroups
from laurels.api.members import ListMembers, RemoveMember, SetMember
from laurels.api.players import ErasePlayer, SetPlayer
from laurels.api.reports import Approve, Void
from laurels.api.standings import Top
from laurels.api.upkeep import Compact, ResetClock, Verify
from laurels.api.values import encode_json
from laurels.index import tuning
from laurels.rules.viewers import STRANGER, TRUSTED
from laurels.store import LeagueView
from laurels.store.leagues import moving
from laurels.store.upkeep import snapshots
from tests.deployment import Board, Deployment, refused

LEAGUE = {"size": 4, "divisions": ["bronze", "silver", "gold"], "promote": 2, "demote": 1}
FIRST = "2026-W10"
only_sqlite = pytest.mark.parametrize("back_end", ["sqlite"])
pytestmark = pytest.mark.usefixtures("tiny")


def league(deployment, terms=(), **rules):
    return deployment.board(**{"windows": ["weekly"], "league": LEAGUE | dict(terms)} | rules)


def page(board, player, period="current", viewer=TRUSTED):
    return board.call(GetLeague, viewer, player=player, period=period)


def zones(board, player, period="current"):
    return [(each.rank, each.player, each.zone) for each in page(board, player, period).entries]


def divisions(board, players):
    return "".join(page(board, player).division[0] for player in players)


def place(board, division, players):
    for player in players:
        assert board.call(SetMember, player=player, division=division).division == division


def in_silver(deployment, terms=(), **rules):
    board = league(deployment, terms, **rules)
    place(board, "silver", "abcd")
    return board


@only_sqlite
def test_members_are_listed_when_their_last_weeks_do_not_fit_in_the_cache(deployment, clock, monkeypatch):
    monkeypatch.setattr(tuning, "CACHED_RANKINGS", 1)
    board = in_silver(deployment)
    place(board, "silver", "wxyz")
    for week in ("abcd", "wxyz"):
        board.submit_each(**dict(zip(week, [4, 3, 2, 1], strict=True)))
        clock.advance(days=7)
    clock.advance(days=7)
    listed = {each.player: each.division[0] for each in board.call(ListMembers).members}
    assert listed == dict(zip("abcdwxyz", "ggsbggsb", strict=True))


def test_players_fill_groups_and_move_with_no_job(deployment, clock):
    board = league(deployment)
    board.submit_each(a=10, b=40, c=30, d=20, e=5)
    board.submit("a", 11)
    assert zones(board, "a") == [(1, "b", "promote"), (2, "c", "promote"), (3, "d", "stay"), (4, "a", "stay")]
    own = page(board, "e")
    assert (own.division, own.group, own.total, own.seated, own.zone) == ("bronze", 2, 1, 1, "promote")
    stranger = page(board, "nobody")
    assert (stranger.division, stranger.group, stranger.entries) == ("bronze", None, [])
    deployment.close()
    clock.advance(days=21)
    deployment.open()
    for _ in deployment.lives():
        assert divisions(board, "abcde") == "bssbs"
    board.submit_each(a=1, b=2, c=1, e=3)
    for _ in deployment.lives():
        assert zones(board, "b") == [(1, "e", "promote"), (2, "b", "promote"), (3, "c", "stay")]
        assert zones(board, "a", FIRST)[0] == (1, "b", "promote")
        deployment.call(Verify)
        deployment.housekeeper.run_round()


@only_sqlite
@pytest.mark.parametrize(("seated", "up", "down"), [(30, 7, 5), (10, 3, 1), (5, 2, 0), (1, 1, 0)])
def test_a_short_group_scales_its_moves(deployment, seated, up, down):
    board = league(deployment, {"size": 30, "promote": 7, "demote": 5})
    scores = {f"p{score}": score for score in range(1, seated + 1)}
    place(board, "silver", scores)
    board.submit_each(**scores)
    found = [zone for _, _, zone in zones(board, "p1")]
    assert found == ["promote"] * up + ["stay"] * (seated - up - down) + ["demote"] * down


@pytest.mark.parametrize(
    ("rules", "scores", "after"),
    [
        ({"ties": "shared"}, [9, 5, 5, 1], "gggb"),
        ({"ties": "shared"}, [9, 8, 5, 5], "ggss"),
        ({"ties": "dense"}, [9, 9, 5, 1], "ggsb"),
        ({}, [9, 5, 5, 5], "ggsb"),
        ({}, [9, 0, 0, 0], "gssb"),
        ({"order": "asc"}, [0, 1, 2, 3], "ggsb"),
    ],
)
def test_ties_get_the_better_outcome_and_zero_earns_nothing(deployment, clock, rules, scores, after):
    board = in_silver(deployment, **rules)
    board.submit_each(**dict(zip("abcd", scores, strict=True)))
    assert [(rank, id) for rank, id, _ in zones(board, "a")] == [row[:2] for row in board.rows()]
    clock.advance(days=7)
    assert divisions(board, "abcd") == after


@only_sqlite
def test_the_ends_of_the_ladder_and_those_who_did_not_play(deployment, clock):
    board = league(deployment)
    place(board, "gold", "abcde")
    board.submit_each(a=4, b=3, c=2, d=1)
    assert [zone for _, _, zone in zones(board, "a")] == ["stay", "stay", "stay", "demote"]
    clock.advance(days=7)
    assert divisions(board, "abcde") == "gggsg"


def test_the_private_the_held_and_the_unranked_count_as_last(deployment, clock):
    board = in_silver(deployment, review_beyond=100)
    board.submit_each(a=50, b=500, d=1)
    board.submit("c", outcome="DNF")
    deployment.set_player("a", visibility="private")
    assert zones(board, "d") == [(1, "d", "promote"), (None, "c", "demote")]
    assert zones(board, "a") == [(1, "d", "promote"), (None, "a", "demote"), (None, "c", "demote")]
    assert (page(board, "b").seated, page(board, "b").zone) == (4, "demote")
    for player in "ad":
        request = GetLeague("arena", player)
        assert json.loads(deployment.service.json(request, TRUSTED)) == json.loads(
            encode_json(page(board, player))
        )
    clock.advance(days=7)
    deployment.set_player("a", visibility="public")
    for _ in deployment.lives():
        assert divisions(board, "abcd") == "bbbg"


ACTS = {
    "void": lambda board: board.call(Void, player="a", id="r"),
    "approve": lambda board: board.call(Approve, player="d", id="held"),
    "ban": lambda board: board.deployment.set_player("a", banned=True),
    "disqualify": lambda board: board.call(SetMember, player="a", disqualified=True),
    "backfill": lambda board: board.submit("d", 99, at="2026-03-04T13:00:00Z", backfill=True),
    "import": lambda board: board.load([{"player": "d", "id": "i", "score": 99, "at": "2026-03-04"}]),
    "rewrite": lambda board: board.set(order="asc", review_beyond=None, rewrite=True),
}


@pytest.mark.parametrize("act", ACTS)
@pytest.mark.parametrize(("back_end", "reload"), [("sqlite", 0), ("sqlite", 1), ("sqlite+valkey", 0)])
def test_a_revision_changes_the_standings_but_not_the_moves(deployment, clock, act, reload, monkeypatch):
    monkeypatch.setattr(moving, "_REPORTS_A_LOOK_UP", 0)
    board = in_silver(deployment, review_beyond=100)
    for player, score in zip("abcd", (4, 3, 2, 1), strict=True):
        board.submit(player, score, id="r")
    board.submit("d", 500, id="held")
    clock.advance(days=7)
    if reload:
        deployment.delete_derived()
    ACTS[act](board)
    for _ in deployment.lives():
        assert divisions(board, "abcd") == "ggsb"
        revised = page(board, "d", FIRST)
        assert (revised.revision, revised.zone) == (1, "demote")
        assert revised.entries[0].player != "a"


def test_case_42_the_disqualified_and_the_removed_keep_their_seats_and_count_as_last(deployment, clock):
    board, other = in_silver(deployment), deployment.board("other")
    for each in (board, other):
        each.submit_each(a=4, b=3, c=2, d=1)
    board.call(SetMember, player="a", disqualified=True)
    for player in "bc":
        board.call(RemoveMember, player=player)
    board.submit_each(a=9, c=1, e=1)
    assert zones(board, "a") == [(1, "d", "promote"), (2, "c", "promote")]
    assert (page(board, "b").group, page(board, "e").group, other.rank("a").rank) == (1, 2, 1)
    clock.advance(days=7)
    board.call(SetMember, player="a", disqualified=False)
    for _ in deployment.lives():
        assert divisions(board, "abcd") == "bbgg"
    assert [each.division for each in board.call(ListMembers).members] == ["bronze", "gold"]


def test_case_43_tokens_see_no_seat_or_move_that_came_after_a_freeze(deployment, clock):
    board = in_silver(deployment)
    board.submit_each(a=4, b=3, c=2)
    clock.advance(seconds=1)
    board.set(freeze_at=clock.now)

    def seen(period):
        pages = [page(board, each, period, deployment.token_of(each)) for each in "abcd"]
        return [
            (each.frozen, each.division, each.group, each.seated, each.zone, each.entries) for each in pages
        ]

    before = seen(FIRST)
    assert [(each.player, each.zone) for each in before[0][-1]] == [("a", None), ("b", None), ("c", None)]
    board.submit_each(c=9, d=8)
    assert seen(FIRST) == before
    assert zones(board, "a")[0] == (1, "c", "promote")
    for _ in range(3):
        clock.advance(days=7)
        assert seen(FIRST) == before
        board.submit_each(b=1, c=1)
        assert seen("current") == [(True, "silver", None, None, None, [])] * 4
    board.set(freeze_at=None)
    assert [each[1] for each in seen("2026-W11")] == ["silver", "bronze", "gold", "gold"]


def test_seats_and_moves_outlast_compaction_and_a_rebuild(deployment, clock):
    board = in_silver(deployment, retain_days=7, history=2)
    for _ in range(4):
        board.submit_each(a=4, b=3, c=2, d=1)
        clock.advance(days=7)
    clock.advance(days=30)
    assert deployment.call(Compact).reports == 16
    deployment.call(Rebuild)
    for _ in deployment.lives():
        assert zones(board, "d", FIRST) == [(1, "a", "promote"), (2, "b", "promote")]
        assert [page(board, each, FIRST).zone for each in "cd"] == ["stay", "demote"]
        assert divisions(board, "abcd") == "gggs"
        deployment.call(Verify)


@only_sqlite
def test_compaction_changes_no_tier_in_a_group_with_an_unranked_seat(deployment, clock):
    tiers = [{"name": "top half", "top_percent": 50}]
    board = league(deployment, {"size": 6}, retain_days=7, history=4, tiers=tiers)
    board.submit_each(a=9, b=8, c=7, d=3, e=2, f=1, x=6, y=0)
    deployment.set_player("f", visibility="private")
    for _ in range(4):  # So that the first week's seats are no longer in memory.
        clock.advance(days=7)
        board.submit("a", 1)
    before = [(each.player, each.tier) for each in board.call(Top, period=FIRST, limit=4).entries]
    assert before == [("a", "top half"), ("b", "top half"), ("c", None), ("x", "top half")]
    deployment.restart()
    deployment.call(Compact)
    for _ in deployment.lives():
        assert [(each.player, each.tier) for each in board.call(Top, period=FIRST).entries] == before
        assert [(each.player, each.tier) for each in page(board, "a", FIRST).entries] == before[:3]


def test_a_report_from_a_fast_clock_is_seated_after_the_moves(deployment, clock):
    board = league(deployment)
    board.submit_each(a=4, b=3, c=2, d=1)
    clock.set("2026-03-08T23:58:00Z")
    board.submit("a", 7, at="2026-03-09T00:01:00Z")
    board.submit("d", 9)
    board.submit("d", 1, at="2026-03-09T00:01:00Z")
    assert page(board, "a", "2026-W11").group is None
    deployment.restart()
    clock.advance(days=8)
    board.submit("a", 1)
    for _ in deployment.lives():
        assert zones(board, "a", "2026-W11") == [(1, "a", "promote"), (2, "d", "stay")]
        assert divisions(board, "ad") == "gs"


@only_sqlite
def test_a_change_applies_from_the_next_period(deployment, clock):
    board = league(deployment, {"size": 30})
    board.set(league=LEAGUE)  # Nobody has played yet.
    board.submit_each(a=4, b=3)
    board.set(league={"size": 2, "divisions": ["wood", "bronze", "steel"], "promote": 1})
    board.submit_each(c=2, d=1)
    assert page(board, "d").seated == 4
    clock.advance(days=7)
    board.submit_each(a=1, b=1, c=1, d=1, e=1)
    # Silver is gone, so its players keep its place in the list.
    assert [(page(board, each).division, page(board, each).group) for each in "abcde"] == [
        *[("bronze", 1)] * 2,
        *[("bronze", 2)] * 2,
        ("wood", 3),
    ]
    board.set(league=None)
    assert page(board, "a").group == 1
    clock.advance(days=7)
    board.submit("a", 1)
    with refused("no_league", "2026-W12"):
        page(board, "a")
    assert page(board, "a", "previous").zone == "promote"


@only_sqlite
def test_a_league_that_is_being_removed_does_not_pass_to_another_window(deployment):
    board = league(deployment)
    board.submit("a", 1)
    board.set(league=None)
    board.set(windows=["last7d", "weekly"])
    board.submit("a", 1)
    with refused("no_league"):
        page(board, "a")


def test_a_restore_has_the_same_seats_and_moves(tmp_path, clock):
    with laurels.open(tmp_path / "data", clock=clock) as db:
        board = db.set_board("xp", windows=["weekly"], league=LEAGUE)
        for _ in range(2):
            board.submit_many({"player": player, "score": player} for player in range(9))
            clock.advance(days=7)
        db.backup(tmp_path / "backup")
        asked = [(player, period) for player in range(9) for period in (FIRST, "previous", "current")]
        pages = [board.league(player, period=period) for player, period in asked]
    assert {each.division for each in pages} == {"bronze", "silver", "gold"}
    laurels.restore(tmp_path / "backup", tmp_path / "restored")
    with laurels.open(tmp_path / "restored", clock=clock) as db:
        assert [db.board("xp").league(player, period=period) for player, period in asked] == pages


@only_sqlite
def test_a_change_keeps_its_date_once_the_earlier_reports_are_compacted(deployment, clock):
    board = deployment.board(windows=["weekly"], retain_days=1)
    board.submit("a", 1)
    board.set(league=LEAGUE)
    clock.advance(days=3)
    assert deployment.call(Compact).reports == 1
    for _ in deployment.lives():
        with refused("no_league", FIRST):
            page(board, "a")


@only_sqlite
def test_a_new_calendar_leaves_seats_and_moves_as_they_were(deployment, clock):
    board = in_silver(deployment)
    board.submit_each(a=4, b=3, c=2, d=1)
    clock.set("2026-03-09T01:00:00Z")
    board.submit("a", 1)
    board.set(timezone="America/New_York", rewrite=True)  # There, the first week has some hours to go.
    board.submit_each(d=9, e=9)
    assert [page(board, each).zone for each in "ade"] == ["promote", "demote", None]
    clock.advance(hours=6)
    board.submit_each(b=1, d=1)
    for _ in deployment.lives():
        assert [(page(board, each).division, page(board, each).seated) for each in "bd"] == [
            ("gold", 2),
            ("bronze", 1),
        ]


@only_sqlite
def test_seasons_may_have_gaps_and_one_that_is_removed_moves_nobody(deployment, clock):
    days = {"one": (4, 6), "two": (8, 10), "three": (12, 14)}
    seasons = [
        {"name": n, "start": f"2026-03-{a:02}", "end": f"2026-03-{b:02}"} for n, (a, b) in days.items()
    ]
    board = league(deployment, windows=["season"], seasons=seasons)
    for day in ("04", "07", "08"):
        clock.set(f"2026-03-{day}T12:00:00Z")
        board.submit("a", 1)
    assert (page(board, "a").period, page(board, "a").division) == ("two", "silver")
    board.set(seasons=[{"name": "two", "start": None, "end": None}], rewrite=True)
    clock.advance(days=4)
    board.submit("a", 1)
    for _ in deployment.lives():
        assert (page(board, "a").period, page(board, "a").division) == ("three", "silver")


@only_sqlite
def test_a_snapshot_holds_the_seats_of_one_instant(deployment, clock):
    board, players = league(deployment), (f"p{number}" for number in range(1000))
    board.submit_each(**dict.fromkeys(islice(players, 90), 1))

    def between_pieces():
        board.submit_each(p1=2, p89=2, **dict.fromkeys(islice(players, 1), 1))
        clock.advance(hours=12)

    snapshots.take(deployment.replica, between_pieces)
    saved = (file := deployment.folder / "index/state.snapshot").read_bytes()
    deployment.close()
    file.write_bytes(saved)
    deployment.open()
    deployment.call(Verify)
    assert page(board, "p1").division != "bronze"  # A week ended while it was written.


@only_sqlite
def test_an_admins_division_replaces_the_move_and_leaves_the_seat(deployment, clock):
    board = league(deployment)
    board.submit_each(a=4, b=3, c=2, d=1)
    place(board, "bronze", "a")
    place(board, "gold", "d")
    assert divisions(board, "abcd") == "bbbb"
    clock.advance(days=7)
    place(board, "gold", "b")
    for _ in deployment.lives():
        assert divisions(board, "abcd") == "bgbg"
        deployment.housekeeper.run_round()
    board.submit("a", 1)
    clock.advance(days=7)
    assert divisions(board, "a") == "s"
    with refused("invalid", "bronze, silver, gold"):
        place(board, "tin", "a")


def test_anonymous_and_erased_players_keep_their_places_unnamed(deployment, clock):
    board = in_silver(deployment)
    for player in "abcd":
        board.submit(player, 5, at="2026-03-04T10:00:00Z", name=player.upper())
    deployment.set_player("a", visibility="anonymous")
    clock.advance(days=7)
    deployment.call(ErasePlayer, player="c")
    for _ in deployment.lives():
        seen = page(board, "b", FIRST, deployment.token_of("b")).entries
        assert [(each.name, each.zone) for each in seen] == [
            (None, "promote"),
            ("B", "promote"),
            (None, "stay"),
            ("D", "demote"),
        ]
        assert divisions(board, "abcd") == "ggbb"


@only_sqlite
def test_a_clock_reset_undoes_the_moves_that_a_wrong_clock_made(deployment, clock):
    board = in_silver(deployment)
    board.submit_each(a=4, b=3, c=2)
    clock.advance(days=70)
    board.submit_each(a=1, d=9)
    assert divisions(board, "ad") == "gs"
    clock.advance(days=-70, minutes=1)
    deployment.call(ResetClock)
    for _ in deployment.lives():
        assert zones(board, "a") == [
            (1, "d", "promote"),
            (2, "a", "promote"),
            (3, "b", "stay"),
            (4, "c", "demote"),
        ]
    clock.advance(days=7)
    assert divisions(board, "abcd") == "gsbg"


@pytest.mark.parametrize("back_end", ["postgres", "postgres+valkey"])
def test_two_servers_share_groups_and_moves(deployment, clock, tmp_path):
    board = league(deployment)
    other = Deployment(tmp_path / "other", clock, deployment.ledger, deployment.index)
    try:
        sides = [board, Board(other, "arena")]
        for _ in range(2):
            for score, player in enumerate("abcdefghi", 1):
                sides[score % 2].submit(player, score)
            assert [[page(side, each) for each in "aei"] for side in sides[1:]] == [
                [page(board, each) for each in "aei"]
            ]
            clock.advance(days=7)
        assert [divisions(side, "abcdefghi") for side in sides] == ["bbbsssggg"] * 2
    finally:
        other.close()


@only_sqlite
def test_every_group_can_be_read_as_columns(deployment):
    board = league(deployment)
    board.submit_each(a=1, b=2, c=3, d=4, e=5)

    def read(reader):
        period = reader.board("arena").calendar.named("weekly", FIRST)
        view = LeagueView(reader, reader.board("arena"))
        return view.standings(period, np.arange(view.group_count(period)))

    groups = deployment.service.store.read(read)
    assert groups.rows["score"][groups.rows["rank"] > 0].tolist() == [4, 3, 2, 1, 5]
    assert (groups.totals.tolist(), groups.divisions.tolist()) == ([4, 1], [0, 0])


@only_sqlite
@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"league": LEAGUE | {"promote": 4}}, "more than its seats"),
        ({"league": LEAGUE | {"divisions": ["a", "a"]}}, "twice"),
        ({"league": LEAGUE | {"divisions": []}}, "divisions"),
        ({"league": LEAGUE | {"size": 1}}, "size"),
        ({"windows": ["all", "weekly"]}, "never ends"),
        ({"windows": ["last7d"]}, "overlap"),
        ({"windows": ["daily", "weekly"]}, "stay first"),
        ({"local_days": True}, "local_days"),
        ({"grace": 60}, "`grace` is 0"),
    ],
)
def test_bad_rules_name_their_cause(deployment, rules, cause):
    board = league(deployment)
    board.submit("a", 1)
    with refused("invalid", cause):
        board.set(rewrite=True, **rules)


@only_sqlite
def test_a_league_is_not_replaced_by_an_import_and_goes_with_its_board(deployment):
    board = league(deployment)
    place(board, "gold", "a")
    with refused("conflict", "seats"):
        board.load([{"player": "a", "id": "i", "score": 1}], replace=True)
    board.call(DeleteBoard)
    assert divisions(league(deployment), "a") == "b"
    with refused("no_league"):
        page(deployment.board("plain"), "a")


@only_sqlite
def test_verify_notices_a_wrong_seat(deployment):
    league(deployment).submit_each(a=1, b=2)
    (ladder,) = deployment.replica.state.ladders.values()
    ladder.seats[f"weekly/{FIRST}"].players[0, :2] = 1, 0
    with refused("corrupt_index", "a seat"):
        deployment.call(Verify)


def test_tiers_apply_within_the_group_on_every_read(deployment):
    tiers = [
        {"name": "crown", "top_rank": 1, "division": "gold"},
        {"name": "winner", "top_rank": 1, "reward": 5},
        {"name": "half", "top_percent": 50},
    ]
    board = league(deployment, tiers=tiers, windows=["weekly", "all"])
    place(board, "gold", "f")
    place(board, "silver", "g")
    board.submit_each(a=40, b=30, c=20, d=10, f=1, g=0)
    standings = board.submit("e", 2).standings
    assert (standings["weekly"].tier, standings["all"].tier) == ("winner", None)
    expected = {"a": "winner", "b": "half", "c": None, "d": None, "e": "winner", "f": "crown", "g": None}
    assert {each.player: each.tier for each in board.call(Top).entries} == expected
    assert {each.player: each.tier for each in board.export()[1]} == expected
    assert {each.player: each.tier for id in "aefg" for each in page(board, id).entries} == expected
    assert {id: board.rank(id).tier for id in expected} == expected


@only_sqlite
def test_groups_that_are_read_together_are_as_each_token_would_see_them_alone(deployment):
    board = league(deployment, tiers=[{"name": "winner", "top_rank": 1}])
    board.submit_each(a=1, b=2, c=3, d=4, e=5, f=6)
    for player, visibility in {"a": "anonymous", "e": "private", "g": "public"}.items():
        deployment.set_player(player, visibility=visibility)
    queries = [(GetLeague("arena", player), deployment.token_of(player)) for player in "gabefa"]
    alone = [json.loads(encode_json(deployment.service.call(*query))) for query in queries]
    assert list(map(json.loads, deployment.service.league_pages_now(queries))) == alone
    assert [[each["player"] for each in page["entries"]][-1:] for page in alone[:4]] == [
        [],
        ["a"],
        [None],
        ["e"],
    ]


@only_sqlite
def test_to_a_stranger_a_hidden_player_is_like_an_unknown_one(deployment):
    board = league(deployment)
    place(board, "gold", "abc")
    for score, player in enumerate("abc"):
        board.submit(player, score)
    deployment.call(SetPlayer, player="a", visibility="anonymous")
    deployment.call(SetPlayer, player="b", visibility="private")
    assert [each.player for each in page(board, "c", viewer=STRANGER).entries] == ["c", None]
    for hidden in "ab":
        assert page(board, hidden, viewer=STRANGER) == page(board, "unknown", viewer=STRANGER)
        assert page(board, hidden, viewer=deployment.token_of(hidden)).division == "gold"


def test_the_groups_are_listed_as_their_players_see_them_highest_division_first(deployment):
    board = league(deployment, tiers=[{"name": "best", "top_rank": 1}])
    assert board.call(ListGroups).groups == []
    board.call(SetMember, player="p9", division="gold")
    for score in range(10):
        board.submit(f"p{score}", score)
    deployment.set_player("p8", visibility="private")
    listed = board.call(ListGroups)
    assert [(each.division, each.seated, each.zone) for each in listed.groups] == [
        ("gold", 1, None),
        *[("bronze", seated, None) for seated in (4, 4, 1)],
    ]
    assert [each.entries for each in listed.groups] == [
        *(page(board, f"p{n}").entries for n in (9, 0, 4)),
        [],
    ]
    some = board.call(ListGroups, division="bronze", offset=1, limit=1)
    assert (some.total, some.groups) == (3, listed.groups[2:3])
    with refused("invalid", "bronze, silver, gold"):
        board.call(ListGroups, division="tin")
