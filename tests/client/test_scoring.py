"""Scores as sports have them, through both transports."""

import csv
import io
from datetime import timedelta
from decimal import Decimal

import pytest

import laurels


def table(page, *fields):
    return [tuple(getattr(entry, field) for field in ("player", *fields)) for entry in page.entries]


def refusal(call, *arguments, **keywords):
    with pytest.raises(laurels.Error) as caught:
        call(*arguments, **keywords)
    return caught.value


def exported(board, format="csv", **options):
    board.export(file := io.BytesIO(), format=format, **options)
    return file.getvalue().decode()


def test_a_duration_is_exact_seconds_however_it_is_sent(db):
    race = db.set_board("race", format="duration", order="asc", decimals=1)
    for player, time in [("a", "1:23:45.6"), ("b", "1:23"), ("c", 9.5), ("d", timedelta(hours=100))]:
        race.submit(player, time)
    assert table(race.top(), "score", "display") == [
        ("c", Decimal("9.5"), "0:09.5"),
        ("b", 83, "1:23.0"),
        ("a", Decimal("5025.6"), "1:23:45.6"),
        ("d", 360_000, "100:00:00.0"),
    ]
    assert race.rank_of_score("1:24").rank == 3
    assert "1:23:45.6" in exported(race) and "1:23:45.6" in exported(race, "html")


@pytest.mark.parametrize(
    ("rules", "sent", "score", "display"),
    [
        ({"format": "percent"}, "70%", 70, "70%"),
        ({"format": "percent", "decimals": 2}, "-0.5 %", Decimal("-0.5"), "-0.50%"),
        ({"unit": "steps"}, 8000, 8000, "8,000 steps"),
        ({"format": "duration"}, "-61:01", -3661, "-1:01:01"),
        ({}, "12", 12, None),
    ],
)
def test_a_standing_shows_its_format_and_unit(db, rules, sent, score, display):
    standing = db.set_board("arena", **rules).submit("a", sent).standings["all"]
    assert (standing.score, standing.display) == (score, display)


@pytest.mark.parametrize(
    ("format", "sent", "remedy"),
    [
        ("number", "1:23", "set its `format` to duration"),
        ("duration", "70%", "set its `format` to percent"),
        ("duration", "1:60", "such as 1:23:45.6"),
        ("duration", "1:23.5", "raise the board's `decimals`"),
        ("duration", "DNF", "as `outcome`"),
    ],
)
def test_a_score_that_cannot_be_read_says_what_to_do(db, format, sent, remedy):
    assert remedy in refusal(db.set_board("arena", format=format).submit, "a", sent).detail


def test_those_who_did_not_finish_follow_the_ranked(db):
    race = db.set_board("race", order="asc", min_score=10, tiebreak="asc")
    race.submit("a", outcome="dnf", id="1")
    race.submit("b", 50, tiebreak=1)
    race.submit("b", outcome="DQ")
    race.submit("c", outcome="DNS")
    page = race.top()
    assert table(page, "rank", "score", "outcome") == [
        ("b", 1, 50, None),
        ("a", None, None, "DNF"),
        ("c", None, None, "DNS"),
    ]
    assert (page.total, page.unranked, table(race.top(offset=2))) == (1, 2, [("c",)])
    assert (race.rank("a").rank, race.rank("a").outcome, race.reports("a").scores[0].score) == (
        None,
        "DNF",
        None,
    )
    rows = csv.DictReader(io.StringIO(exported(race)))
    assert [(row["rank"], row["score"], row["outcome"]) for row in rows][:2] == [
        ("1", "50", ""),
        ("", "", "DNF"),
    ]
    assert "DNS" in exported(race, "html")
    race.void("a", "1")
    assert race.rank("a") is None


def test_an_outcome_replaces_only_a_latest_score(db):
    board = db.set_board("arena", keep="latest")
    board.submit("a", 5)
    assert board.submit("a", outcome="WD", id="2").standings["all"].rank is None
    assert board.void("a", "2").outcome == "WD" and board.rank("a").rank == 1


def test_a_repeat_with_another_outcome_or_tiebreak_is_a_conflict(db):
    board = db.set_board("arena", tiebreak=["desc", "asc"])
    board.submit("a", 0, tiebreak=[1, 2.5], id="1")
    board.submit("a", outcome="DNF", id="2")
    assert board.submit("a", 0, tiebreak=["1.0", "2.50"], id="1").status == "duplicate"
    assert board.submit("a", outcome="dnf", id="2").status == "duplicate"
    for sent in (
        {"id": "1", "score": 0, "tiebreak": [1, 2.6]},
        {"id": "1", "outcome": "DNF"},
        {"id": "2", "outcome": "DNS"},
        {"id": "2", "score": 0, "tiebreak": [0, 0]},
    ):
        assert refusal(board.submit, "a", **sent).code == "conflict"
    assert "a list of 2 numbers" in refusal(board.submit, "a", 1, tiebreak=3).detail
    assert "one of them" in refusal(board.submit, "a", 1, outcome="DNF").detail


def test_four_tiebreaks_are_compared_in_turn_and_summed_exactly(db):
    board = db.set_board("chess", keep="sum", ties="shared", tiebreak=["desc", "asc", "desc", "desc"])
    for player, last in [("a", 0.1), ("a", 0.2), ("b", 0.3), ("b", 0), ("c", 0.75), ("c", 0.75)]:
        board.submit(player, 1, tiebreak=[-0.75, 2**61, 0, last])
    assert table(board.top(), "rank", "tiebreak") == [
        ("c", 1, [Decimal("-1.5"), 2**62, 0, Decimal("1.5")]),
        ("a", 2, [Decimal("-1.5"), 2**62, 0, Decimal("0.3")]),
        ("b", 2, [Decimal("-1.5"), 2**62, 0, Decimal("0.3")]),
    ]
    assert board.rank_of_score(2, tiebreak=[-1.5, 2**62, 0, 0.4]).rank == 2
    assert refusal(board.submit, "a", 1, tiebreak=[0, 2**62, 0, 0]).code == "overflow"


def test_dense_ranks_have_no_gaps_and_percentiles_still_count_players(db):
    board = db.set_board("quiz", ties="dense", tiers=[{"name": "half", "top_percent": 75}])
    board.submit_many(
        {"player": player, "score": score} for player, score in zip("abcd", [9, 8, 8, 7], strict=True)
    )
    assert table(board.top(), "rank", "tier") == [
        ("a", 1, "half"),
        ("b", 2, "half"),
        ("c", 2, "half"),
        ("d", 3, None),
    ]
    assert (board.rank("d").percentile, board.rank_of_score(1).rank) == (25, 4)


def test_two_rounds_outrank_one_lower_round(db):
    golf = db.set_board("golf", order="asc", sum_over="part")
    for player, part, score in [("a", 1, 70), ("a", 2, 69), ("b", 1, 84), ("c", 1, 60), ("c", 2, 60)]:
        golf.submit(player, score, part=part)
    golf.submit("b", outcome="DNF", part=2)
    golf.submit("c", outcome="DQ")
    assert table(golf.top(), "rank", "score", "outcome") == [
        ("a", 1, 139, None),
        ("b", 2, 84, None),
        ("c", None, 120, "DQ"),
    ]
    assert [bucket.players for bucket in golf.histogram(2).buckets] == [1, 1]


def test_only_the_best_parts_count_and_too_few_do_not_qualify(db):
    series = db.set_board("series", sum_over="part", best_parts=2, qualify=2)
    for player, part, score in [("a", 1, 5), ("a", 2, 9), ("a", 3, 7), ("b", 1, 99)]:
        series.submit(player, score, part=part, id=part)
    assert table(series.top(), "rank", "score") == [("a", 1, 16), ("b", None, 99)]
    series.void("a", 2)
    assert series.rank("a").score == 12
    assert "`sum_over`" in refusal(db.set_board, "other", best_parts=2).detail


def test_the_club_with_the_fastest_runners_wins(db):
    race = db.set_board("race", order="asc", format="duration", segments=["club"])
    for place, club in enumerate(["first"] * 4 + ["last"]):
        race.submit(f"runner{place}", 600 + place, attrs={"club": club})

    def clubs(**options):
        return [
            (each.segment, each.display, each.players) for each in race.segments("club", **options).entries
        ]

    assert clubs() == [("first", "10:02", 4), ("last", "10:04", 1)]
    assert clubs(best=3, combine="sum") == [("first", "30:03", 4), ("last", "10:04", 1)]


def test_a_segment_may_join_attributes_or_be_the_players_own(db):
    race = db.set_board("race", segments=["gender+age", "gender"])
    for player, gender, age in [
        ("r1", "F", "70+"),
        ("r2", "F", "40-49"),
        ("r3", "M", "70+"),
        ("r4", "F", "70+"),
    ]:
        race.submit(player, int(player[1]), attrs={"gender": gender, "age": age})
    for segment in (["gender:F", "age:70+"], ["age:70+", "gender:F"], "gender+age:F+70+"):
        assert table(race.top(segment=segment)) == [("r4",), ("r1",)]
    assert [each.segment for each in race.segments("gender+age").entries] == ["F+70+", "M+70+", "F+40-49"]
    assert [race.rank("r1", segment=own).rank for own in ("gender", "gender+age", ["age", "gender"])] == [
        3,
        2,
        2,
    ]
    assert refusal(race.top, segment="gender").code == "invalid"
    assert refusal(race.top, segment="age:70+").code == "unknown_segment"


def test_details_total_the_metrics(db):
    league = db.set_board("league", keep="sum")
    league.submit("a", 3, metrics={"wins": 1, "xg": 0.7})
    league.submit("a", 0, metrics={"losses": 1, "xg": -1.25})
    league.submit("a", 3, metrics={"wins": 1}, id="last")
    assert league.rank("a", details=True).metrics == {"wins": 2, "losses": 1, "xg": Decimal("-0.55")}
    league.void("a", "last")
    assert league.rank("a", details=True).metrics["wins"] == 1


@pytest.mark.parametrize(("rule", "tiebreaks"), [("desc", [2, 1.5]), (["desc", "asc"], [[2, 1], [1.5, 1]])])
def test_a_page_with_outcomes_and_fractions_makes_a_frame(db, rule, tiebreaks):
    board = db.set_board("arena", tiebreak=rule, decimals=1)
    for player, tiebreak in zip("ab", tiebreaks, strict=True):
        board.submit(player, 1, tiebreak=tiebreak)
    board.submit("c", outcome="DNF")
    page = board.top()
    assert (
        page.to_polars()["outcome"].to_list() == page.to_arrow()["outcome"].to_pylist() == [None, None, "DNF"]
    )
    assert board.rank_frame(["c", "b"])["rank"].to_list() == [None, 2]
