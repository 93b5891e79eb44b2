"""Pages of segments, and what a small one shows of anonymous players."""

from fractions import Fraction
from random import Random

import msgspec
import pytest

from laurels.api.errors import Error
from laurels.api.players import SetFriends
from laurels.api.reports import SubmitBatch
from laurels.api.standings import Around, Friends, GetHistogram, Rank, RankOfScore, Ranks, Segments, Top
from laurels.features.standings.ranks import RankQuery, rank_each
from laurels.rules.viewers import STRANGER, TRUSTED


def board_of(deployment, name, rows, **rules):
    board = deployment.board(name, segments=["guild"], **rules)
    scores = [{"player": player, "score": score, "attrs": {"guild": guild}} for player, score, guild in rows]
    assert board.call(SubmitBatch, scores=scores).refused == []
    return board


def listed(board, viewer, **fields):
    page = board.call(Segments, viewer, attr="guild", **fields)
    return page.total, [(each.rank, each.segment, each.score, each.players) for each in page.entries]


@pytest.mark.parametrize("ties", ["first", "shared", "dense"])
def test_ranks_in_many_segments_at_once_are_those_of_each_alone(deployment, ties):
    draw, guilds = Random(1), ["large"] * 90 + ["middling"] * 20 + ["small"] * 5
    board_of(
        deployment, "arena", [(n, draw.randrange(12), guild) for n, guild in enumerate(guilds)], ties=ties
    )
    for player in ("3", "112"):
        deployment.set_player(player, visibility="anonymous")
    asked = [
        RankQuery(Rank("arena", player=str(player), segment=f"guild:{guild}"), viewer)
        for player in [*range(0, 110, 9), 3, 111, 112, 113, "nobody"]
        for guild in ("small", "large", "middling", "unknown")
        for viewer in (TRUSTED, STRANGER, deployment.token_of("112"))
    ]
    service = deployment.service
    for query, answer in zip(asked, rank_each(service.store.read, asked), strict=True):
        try:
            assert answer == service.call(query.request, query.viewer)
        except Error as error:
            assert answer.args == error.args


def test_only_keys_and_its_own_player_see_an_anonymous_entrys_parts(deployment):
    arena = deployment.board(sum_over="part")
    arena.submit("shy", 3, part="the-lake-by-my-house")
    deployment.set_player("shy", visibility="anonymous")
    deployment.set_player("other")
    viewers = STRANGER, deployment.token_of("other"), deployment.token_of("shy"), TRUSTED
    parts = [arena.call(Top, viewer, details=True).entries[0].parts for viewer in viewers]
    assert parts == [None, None, {"the-lake-by-my-house": 3}, {"the-lake-by-my-house": 3}]


@pytest.mark.parametrize("rules", [{}, {"ties": "shared", "order": "asc"}])
def test_a_small_segment_reads_as_if_its_anonymous_players_had_never_played(deployment, rules):
    others = [("a", 9, "red"), ("b", 5, "red"), ("c", 5, "red"), ("d", -1, "red"), ("e", 7, "blue")]
    shy = [("x", 2**40, "red"), ("aa", 5, "red"), ("y", -4, "red"), ("z", 8, "alone")]
    rules |= {"tiers": [{"name": "Gold", "top_rank": 1}]}
    boards = [
        board_of(deployment, "with", others + shy, **rules),
        board_of(deployment, "no", others, **rules),
    ]
    for player, _, _ in shy:
        deployment.set_player(player, visibility="anonymous")
    deployment.call(SetFriends, player="d", friends=["a", "c", "x"])
    reads = [
        (Top, {"offset": 1}),
        (Rank, {"player": "c"}),
        (Around, {"player": "d", "span": 2}),
        (Ranks, {"players": ["x", "d", "b"]}),
        (RankOfScore, {"score": 5}),
        (GetHistogram, {"buckets": 3}),
        (Friends, {"player": "d"}),
    ]

    def answers(board, viewer):
        replies = [board.call(kind, viewer, segment="guild:red", **fields) for kind, fields in reads]
        replies.append(board.call(Top, viewer, segment="guild:alone"))
        plain = plain_without({"board", "at"}, replies)
        return plain, listed(board, viewer), listed(board, viewer, combine="mean")

    for viewer in (STRANGER, deployment.token_of("d")):
        assert answers(boards[0], viewer) == answers(boards[1], viewer)
    assert boards[0].call(Top, segment="guild:red").total == 7
    assert boards[0].rank("z", deployment.token_of("z"), segment="guild:alone").rank == 1
    assert listed(boards[0], deployment.token_of("z"))[0] == 3


def plain_without(names, replies):
    def pruned(value):
        if isinstance(value, dict):
            return {name: pruned(item) for name, item in value.items() if name not in names}
        return list(map(pruned, value)) if isinstance(value, list) else value

    return pruned(msgspec.to_builtins(replies))


def test_a_segment_of_ten_shows_its_anonymous_rows(deployment):
    arena = board_of(deployment, "arena", [(f"p{score}", score, "red") for score in range(10)])
    deployment.set_player("p9", visibility="anonymous")
    assert arena.call(Top, STRANGER, segment="guild:red").entries[0].player is None
    assert listed(arena, STRANGER) == (1, [(1, "red", 45, 10)])
    deployment.set_player("p0", banned=True)
    assert arena.call(Top, STRANGER, segment="guild:red").entries[0].player == "p8"
    assert listed(arena, STRANGER) == (1, [(1, "red", 36, 8)])


@pytest.mark.parametrize("combine", ["sum", "mean"])
def test_every_page_of_segments_is_a_slice_of_the_exact_order(deployment, combine):
    random, own = Random(1), {}
    choices = [0, 0, 0, 0, 0, 0, 0, 1, -1, 2**60, 2**60 + 1]
    rows = [(f"p{n}", random.choice(choices), f"g{random.randrange(400)}") for n in range(600)]
    arena = board_of(deployment, "arena", rows)
    for _, score, guild in rows:
        own.setdefault(guild, []).append(score)
    score = {guild: Fraction(sum(its), len(its) if combine == "mean" else 1) for guild, its in own.items()}
    whole = [
        (
            1 + sum(other > score[guild] for other in score.values()),
            guild,
            round(score[guild], 2),
            len(own[guild]),
        )
        for guild in sorted(own, key=lambda guild: (-score[guild], guild))
    ]
    for offset in (*range(0, len(own) + 20, 17), 999_999_999):
        assert listed(arena, TRUSTED, combine=combine, offset=offset, limit=20) == (
            len(own),
            whole[offset:][:20],
        )


def test_a_mean_time_is_displayed_with_the_boards_decimals(deployment):
    board = deployment.board(format="duration", order="asc", decimals=1, segments=["club"])
    for player, time in enumerate(["29:59.9", "30:00.0", "30:00.0"]):
        board.submit(player, time, attrs={"club": "Owls"})
    (team,) = board.call(Segments, attr="club").entries
    assert (str(team.score), team.display) == ("1799.967", "30:00.0")
