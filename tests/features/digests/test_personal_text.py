"""Digests by language and segment, with a leader and a streak; and runs that are started twice."""

import random
from datetime import timedelta

import pytest

from laurels.features.digests.messages import streaks
from tests.deployment import refused

ONE_BACK_END = pytest.mark.parametrize("back_end", ["sqlite"])


def sent(rig, receiver, **options):
    before = len(receiver.accepted)
    rig.run(**options)
    batches = (each.event["data"]["messages"] for each in receiver.accepted[before:])
    return {message["player"]: message for batch in batches for message in batch}


@ONE_BACK_END
def test_each_player_gets_the_nearest_translation(rig, receiver):
    rig.fill(6)
    for number, language in enumerate(["zh", "zh_hant-TW", "zh-CN", "fr", "ZH"]):
        rig.db.set_player(f"p{number}", language=language, name="Ada" if number != 4 else None)
    text = {"default": "{name}: {score}", "zh": "{name}走了{score}步", "zh-Hant": "第{rank}名"}
    rig.digest(receiver.channel, text=text, fallback_text={"default": "{score}!", "zh": "{score}步"})
    texts = {id: message["text"] for id, message in sent(rig, receiver).items()}
    assert texts == {
        "p0": "Ada走了0步",
        "p1": "第5名",
        "p2": "Ada走了2步",
        "p3": "Ada: 3",
        "p4": "4步",
        "p5": "5!",
    }
    assert rig.db.preview_digest("nightly", players=["nobody"]).messages == []
    for wrong, cause in [
        ({"zh": "a"}, "no `default`"),
        ({"default": "a", "zh": "{steps}"}, "`text.zh`"),
        ({"default": "a", "in Chinese": "b"}, "such as zh"),
        ({"default": "a", "zh": "b", "ZH": "c"}, "two spellings"),
    ]:
        with refused("invalid", cause):
            rig.digest(receiver.channel, text=wrong)


@pytest.mark.parametrize("back_end", ["sqlite", "postgres+valkey"])
@pytest.mark.parametrize("segment", [None, "clan:red"])
def test_ranks_and_leaders_are_those_of_the_friend_board(rig, receiver, segment):
    draw, board, ids = random.Random(1), rig.fill(24, segments=["clan"]), [f"p{each}" for each in range(26)]
    for id in ids:
        visibility = draw.choice(["public"] * 4 + ["anonymous", "private"])
        attrs, name = {"clan": draw.choice(["red", "red", "blue", None])}, draw.choice([None, f'"{id}"'])
        rig.db.set_player(id, name=name, attrs=attrs, visibility=visibility)
        rig.db.set_friends(id, draw.sample(ids, draw.randrange(6)))
    rig.digest(receiver.channel, segment=segment, text="{leader} leads", include=["rank"])
    expected = {}
    for id in ids:
        if standing := board.rank(id, segment=segment):
            entries = board.friends(id, segment=segment).entries
            has_friends = any(each.player != id for each in entries)
            expected[id] = standing.rank, (entries[0].name or entries[0].player) if has_friends else None
    assert len({leader for _, leader in expected.values()}) > 3
    for messages in (sent(rig, receiver), sent(rig, receiver, players=ids)):
        assert {id: (each.get("rank"), each.get("leader")) for id, each in messages.items()} == expected
        assert all(each["text"].endswith("leads") == ("leader" in each) for each in messages.values())
    with refused("unknown_segment"):
        rig.digest(receiver.channel, segment="country:FR")


@ONE_BACK_END
@pytest.mark.parametrize(
    "rules", [{"keep": "sum"}, {"keep": "latest", "sum_over": "day", "local_days": True}]
)
def test_a_streak_is_the_one_that_details_give(rig, receiver, clock, rules, monkeypatch):
    monkeypatch.setattr(streaks, "_MOST_DAYS", 4)
    draw, board = random.Random(2), rig.db.set_board("steps", grace=0, **rules)
    for id in range(30):
        rig.db.set_player(id, timezone=draw.choice([None, "Pacific/Kiritimati", "Pacific/Pago_Pago"]))
    results = [{"score": 5}] * 14 + [{"score": 0}, {"outcome": "DNF"}]
    reports = [
        {
            "player": id,
            "at": clock() - timedelta(day, draw.randrange(2)),
            "backfill": True,
            **draw.choice(results),
        }
        for id in range(30)
        for day in range(draw.randrange(3), 14)
        for _ in range(draw.choice([1, 1, 2]))
    ]
    board.submit_many(draw.sample(reports, len(reports)))
    rig.digest(receiver.channel, text="{streak} days")
    for retain_days in (None, 6, 1):
        rig.db.set_board("steps", retain_days=retain_days, rewrite=True)
        rig.db.compact()
        expected = {each.player: f"{each.streak} days" for each in board.top(30, details=True).entries}
        assert len(set(expected.values())) > 5
        for messages in (sent(rig, receiver), sent(rig, receiver, players=range(30))):
            assert {id: each["text"] for id, each in messages.items()} == expected


def test_a_run_with_an_id_is_started_once(rig, receiver, clock):
    rig.fill(3)
    rig.digest(receiver.channel)
    rig.db.set_digest("other", board="steps", channel=receiver.channel)
    assert len(sent(rig, receiver, id="2026-03-04")) == 3
    clock.advance(days=1)
    assert sent(rig, receiver, id="2026-03-04") == {}
    assert [(run.id, run.sent) for run in rig.db.digest_runs("nightly").runs] == [("2026-03-04", 3)]
    assert receiver.accepted[0].event["data"]["run"] == rig.db.replay_digest("nightly", "2026-03-04").id
    assert rig.db.run_digest("other", id="2026-03-04", wait=False).period == "2026-03-05"
    with refused("conflict", "other `players`"):
        rig.start(id="2026-03-04", players=["p1"])
    with refused("invalid", "`id`"):
        rig.start(id="a/b")


@ONE_BACK_END
def test_a_message_names_the_division_after_the_moves_unless_they_are_frozen(rig, receiver):
    rig.fill(3, league={"size": 3, "divisions": ["tin", 'the "best"'], "promote": 1})
    rig.digest(receiver.channel, text="You are in {division}.")
    rig.clock.advance(seconds=1)
    rig.db.set_board("steps", freeze_at=rig.clock())
    rig.clock.advance(days=1)
    assert {each["division"] for each in sent(rig, receiver, period="previous").values()} == {"tin"}
    rig.db.set_board("steps", freeze_at=None)
    texts = {id: each["text"] for id, each in sent(rig, receiver, period="previous").items()}
    assert texts == {"p0": "You are in tin.", "p1": "You are in tin.", "p2": 'You are in the "best".'}
