"""Scores are exact: rounding, range, overflow, and the ways that reports are combined."""

from decimal import Decimal
from itertools import permutations

import pytest

from laurels.api.reports import Approve, SubmitBatch, Void
from laurels.api.standings import GetHistogram, RankOfScore, Segments, Top
from tests.clock import utc
from tests.deployment import refused

MOST = 2**63 - 1


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("0.125", "0.12"),
        ("0.135", "0.14"),
        ("-0.125", "-0.12"),
        ("0.1250000000000000000000000000000001", "0.13"),
        ("-0.001", "0.00"),
        ("1e-99", "0.00"),
        ("1e2", "100.00"),
        ("92233720368547758.07", "92233720368547758.07"),
    ],
)
def test_extra_digits_round_half_to_even(deployment, sent, kept):
    arena = deployment.board(decimals=2)
    assert str(arena.submit("a", Decimal(sent)).standings["all"].score) == kept


def test_a_float_counts_as_the_digits_that_it_prints(deployment):
    arena = deployment.board(keep="sum", decimals=9)
    arena.submit("a", 0.1)
    arena.submit("a", 0.2)
    assert arena.rank("a").score == Decimal("0.3")


def test_without_decimals_a_score_is_an_int_and_a_fraction_is_refused(deployment):
    arena = deployment.board()
    assert repr(arena.submit("a", Decimal("7.0")).standings["all"].score) == "7"
    with refused("invalid_score", "decimals"):
        arena.submit("a", Decimal("7.5"))


@pytest.mark.parametrize(
    "score", [None, True, "many", *map(Decimal, ["NaN", "sNaN", "Inf", "1e999999"]), 2**63, -(2**63)]
)
def test_what_is_not_a_64_bit_number_is_refused(deployment, score):
    arena = deployment.board()
    with refused(("invalid", "invalid_score", "overflow")):
        arena.submit("a", score)
    assert arena.rows() == []


@pytest.mark.parametrize("order", ["desc", "asc"])
def test_the_widest_scores_and_tiebreaks_rank_in_order(deployment, order):
    arena = deployment.board(order=order, tiebreak=order)
    pairs = [(MOST, MOST), (MOST, -MOST), (0, 0), (-MOST, MOST), (-MOST, -MOST)]
    for number, (score, tiebreak) in enumerate(pairs):
        arena.submit(number, score, tiebreak=tiebreak)
    ranked = [(entry.score, entry.tiebreak) for entry in arena.call(Top).entries]
    assert ranked == sorted(pairs, reverse=order == "desc")
    assert [bucket.players for bucket in arena.call(GetHistogram, buckets=3).buckets] == [2, 1, 2]
    assert arena.call(RankOfScore, score=MOST, tiebreak=MOST).rank == (2 if order == "desc" else 6)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("rules", [{"keep": "sum"}, {"sum_over": "day"}], ids=str)
def test_a_report_that_could_overflow_a_sum_is_refused(deployment, rules, sign):
    arena = deployment.board(**rules)
    arena.submit("a", sign * (MOST - 1), at="2026-03-01")
    arena.submit("a", sign, at="2026-03-02")
    for life in deployment.lives():
        with refused("overflow"):
            arena.submit("a", sign, at="2026-03-03")
        assert arena.rank("a").score == sign * MOST, life
    assert arena.submit("b", sign * MOST).status == "counted"


def test_no_void_or_approval_can_make_a_sum_overflow(deployment):
    arena = deployment.board(keep="sum", review_beyond=100)
    assert arena.submit("a", MOST, id="held").status == "held"
    arena.submit("a", -5, id="loss")
    with refused("overflow"):
        arena.submit("a", 5)
    arena.call(Approve, player="a", id="held")
    arena.call(Void, player="a", id="loss")
    assert arena.rank("a").score == MOST


def test_overflow_is_seen_within_one_batch_and_one_import(deployment):
    rows = [{"player": "a", "id": f"r{n}", "score": score} for n, score in enumerate([2**62, 2**62, 5])]
    sent, imported = deployment.board("sent", keep="sum"), deployment.board("imported", keep="sum")
    refusals = [
        sent.call(SubmitBatch, scores=rows).refused,
        imported.load(rows, skip_bad=True, batch_rows=1).refusals,
    ]
    assert [[(each.index, each.code) for each in found] for found in refusals] == [[(1, "overflow")]] * 2
    assert sent.rows() == imported.rows() == [(1, "a", 2**62 + 5)]


def test_a_sum_of_tiebreaks_cannot_overflow_either(deployment):
    arena = deployment.board(keep="sum", tiebreak="asc")
    arena.submit("a", 1, tiebreak=MOST)
    with refused("overflow"):
        arena.submit("a", 1, tiebreak=1)


def test_a_guilds_total_is_exact_past_64_bits(deployment):
    arena = deployment.board(segments=["guild"])
    for player, score in [("a", MOST), ("b", MOST), ("c", MOST - 1)]:
        arena.submit(player, score, attrs={"guild": "owls"})
    assert arena.call(Segments, attr="guild").entries[0].score == 3 * MOST - 1
    assert arena.call(Segments, attr="guild", combine="mean").entries[0].score == Decimal(f"{MOST - 1}.67")


def test_a_phones_running_totals_add_up_by_day(deployment):
    steps = deployment.board(keep="latest", sum_over="day", windows=["weekly"])
    for at, total in [("03T20:00", 9000), ("03T09:00", 2000), ("04T08:00", 500), ("04T11:00", 1200)]:
        steps.submit("a", total, at=f"2026-03-{at}:00Z")
    assert steps.rank("a").score == 10_200


def test_a_contest_adds_the_best_of_each_problem_with_its_penalty(deployment):
    contest = deployment.board(sum_over="part", tiebreak="asc")
    for part, score, penalty in [("A", 40, 5), ("A", 100, 30), ("B", 70, 45), ("A", 100, 50), ("B", 10, 60)]:
        contest.submit("a", score, part=part, tiebreak=penalty)
    standing = contest.rank("a", details=True)
    assert (standing.score, standing.tiebreak, standing.parts) == (170, 75, {"A": 100, "B": 70})
    assert (standing.last_score, standing.count) == (10, 5)


def test_a_weighted_sum_is_rounded_once(deployment):
    forum = deployment.board(decimals=1, weights={"likes": Decimal("0.04"), "replies": Decimal("0.04")})
    assert forum.submit("a", metrics={"likes": 1, "replies": 1}).standings["all"].score == Decimal("0.1")


@pytest.mark.parametrize(
    ("rules", "report", "named"),
    [
        ({"weights": {"likes": 1}}, {"score": 1}, "metrics"),
        ({"weights": {"likes": 1}}, {"metrics": {"lkes": 1}}, "lkes"),
        ({}, {"metrics": {"likes": 1}}, ""),
        ({"tiebreak": "asc"}, {"score": 1}, "tiebreak"),
        ({"sum_over": "part"}, {"score": 1}, "part"),
    ],
)
def test_a_report_must_carry_what_the_rules_need(deployment, rules, report, named):
    with refused(("invalid", "invalid_score"), named):
        deployment.board(**rules).submit("a", **report)


@pytest.mark.parametrize(
    ("keep", "scores", "score", "hour"),
    [
        ("best", [3, 5, 5, 1], 5, 2),
        ("latest", [3, 5, 5, 1], 1, 4),
        ("sum", [0, 5, -5, 0], 0, 3),
        ("sum", [0, 0, 0, 0], 0, 1),
    ],
)
def test_the_order_of_arrival_does_not_matter(deployment, keep, scores, score, hour):
    arena = deployment.board(keep=keep)
    reports = [
        {"score": each, "at": f"2026-03-04T0{n}:00:00Z", "meta": n} for n, each in enumerate(scores, 1)
    ]
    for player, arrival in enumerate(permutations(reports)):
        arena.call(SubmitBatch, scores=[{"player": player, **report} for report in arrival])
    entries = arena.call(Top, limit=100).entries
    assert [(e.score, e.at, e.meta) for e in entries] == [(score, utc(f"2026-03-04T0{hour}:00"), hour)] * 24


def test_of_two_latest_reports_at_one_time_the_later_received_is_kept(deployment):
    arena = deployment.board(keep="latest")
    arena.submit("a", 9, at="2026-03-04")
    arena.submit("a", 2, at="2026-03-04")
    assert arena.rank("a").score == 2


def test_a_tie_in_time_too_falls_to_the_bytes_of_the_id(deployment):
    arena = deployment.board()
    in_order = ["10", "9", "B", "a", "a b", "ab", "é", "\uff5e", "😀"]
    for player in reversed(in_order):
        arena.submit(player, 1, at="2026-03-04")
    assert [player for _, player, _ in arena.rows()] == in_order


def test_a_standing_has_its_percentile_and_the_first_tier_that_it_reaches(deployment):
    tiers = [
        {"name": "champion", "top_rank": 1},
        {"name": "gold", "top_percent": 40},
        {"name": "pass", "score": 20},
    ]
    arena = deployment.board(tiers=tiers)
    arena.submit_each(a=50, b=40, c=30, d=20, e=10)
    standings = [(arena.rank(player).percentile, arena.rank(player).tier) for player in "abcde"]
    assert standings == [(100, "champion"), (80, "gold"), (60, "pass"), (40, "pass"), (20, None)]
