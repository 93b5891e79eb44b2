"""Who gets a message, and what it says."""

import random
from decimal import Decimal

import pytest

from laurels.features.digests.messages import audience
from tests.deployment import refused
from tests.features.digests.rig import counts
from tests.model.answers import Ranking
from tests.model.naive import Model
from tests.model.periods import periods_holding

TEXT = "{score} steps: number {friend_rank} among your friends."


@pytest.mark.parametrize("rules", [{"ties": "first"}, {"ties": "shared", "order": "asc", "keep": "latest"}])
@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("back_end", ["sqlite", "postgres", "sqlite+valkey"])
def test_every_message_agrees_with_the_model(rig, receiver, clock, rules, listed):
    chance, model, names = random.Random(4), Model(clock), [f"p{number}" for number in range(60)]
    board = rig.db.set_board("steps", **rules)
    model.set_board("steps", **rules)
    for number in range(90):
        at = f"2026-03-04T0{chance.randrange(3)}:00:00Z"
        report = {
            "player": chance.choice(names),
            "score": chance.randint(-3, 6),
            "id": f"r{number}",
            "at": at,
        }
        board.submit_many([report])
        model.submit("steps", report)
    oddities = [{"visibility": "anonymous"}, {"visibility": "private"}, {"banned": True}, {"notify": False}]
    for name, oddity in zip(names, oddities * 5, strict=False):
        rig.db.set_player(name, must_exist=False, **oddity)
        model.set_player(name, must_exist=False, **oddity)
    for name in names:
        friends = chance.sample(names, chance.choice([0, 3, 30]))
        rig.db.set_friends(name, friends)
        model.set_friends(name, friends)
    rig.digest(receiver.channel | {"batch": 7}, text=TEXT, fallback_text="{score} steps.", include=["rank"])
    run = rig.run(players=[*names, "unknown"] if listed else None)

    (period,) = periods_holding(model.boards["steps"].rules, "all", clock(), clock().date())
    ranking, expected = Ranking(model, "steps", "all", period), {}
    for name, entry in ranking.unranked.items():
        message = {"player": name, "score": entry["score"], "text": f"{entry['score']} steps."}
        if me := ranking.friends(name, name, 1, 0)["me"]:
            message |= {"rank": me["global_rank"], "total": ranking.total, "friend_rank": me["rank"]}
            message["text"] = TEXT.format(**message)
        if name not in names[3:20:4]:
            expected[name] = message
    ids = {message.pop("id") for message in receiver.messages}
    assert receiver.by_player == expected
    assert counts(run) == ("done", len(ids), len(expected), 0)
    assert max(len(attempt.messages) for attempt in receiver.attempts) == 7


def test_movement_is_places_gained_and_is_absent_for_a_newcomer(rig, receiver, clock):
    board = rig.db.set_board("steps", windows=["daily"])
    board.submit_many([{"player": player, "score": -rank} for rank, player in enumerate("wxyza")])
    clock.advance(days=1)
    board.submit_many([{"player": player, "score": -rank} for rank, player in enumerate("bxaw")])
    rig.digest(receiver.channel, text="Up {movement:+}")
    rig.run()
    told = {player: (each.get("movement"), each["text"]) for player, each in receiver.by_player.items()}
    assert told == {"a": (2, "Up +2"), "b": (None, "0"), "w": (-3, "Up -3"), "x": (0, "Up +0")}


@pytest.mark.parametrize("players", [None, ["ada", "bo"]])
def test_a_player_who_was_private_at_the_finish_is_told_their_score_and_no_rank(
    rig, receiver, clock, players
):
    board = rig.db.set_board("steps", windows=["daily"])
    board.submit_many([{"player": "ada", "score": 9}, {"player": "bo", "score": 5}])
    rig.db.set_player("ada", visibility="private")
    clock.advance(days=1)
    rig.db.set_player("ada", visibility="public")
    rig.digest(receiver.channel, period="previous", text="{score}: {rank} of {total}, {friend_rank}")
    rig.run(players=players)
    told = {player: each["text"] for player, each in receiver.by_player.items()}
    assert told == {"ada": "9", "bo": "5: 1 of 1, 1"}


def test_an_own_score_digest_reads_no_friend_list(rig, receiver, monkeypatch):
    rig.fill(3)
    rig.db.set_friends("p1", ["p2"])
    monkeypatch.setattr(audience, "friend_lists", None)
    rig.digest(receiver.channel, text="You walked {score:,} on {period}.")
    assert counts(rig.run()) == ("done", 3, 3, 0)
    event = receiver.attempts[0].event
    assert (event["type"], event["data"]["digest"], event["data"]["period"]) == (
        "digest.batch",
        "nightly",
        "2026-03-04",
    )
    assert receiver.by_player["p2"].keys() == {"id", "player", "score", "text"}


def test_scores_and_names_arrive_exactly(rig, receiver):
    board = rig.db.set_board("steps", decimals=2, title="Big {walk}")
    board.submit('a"\\', Decimal("90071992547409.93"), name="{score} 步")
    rig.digest(receiver.channel, text="{name}: {score:,} in {title}")
    rig.run()
    (message,) = receiver.messages
    assert (message["player"], message["score"]) == ('a"\\', Decimal("90071992547409.93"))
    assert message["text"] == "{score} 步: 90,071,992,547,409.93 in Big {walk}"


def test_a_player_who_leaves_during_a_run_is_not_sent_to(rig, receiver):
    rig.fill(5)
    rig.digest(receiver.channel)
    receiver.behave = lambda attempt: 500
    rig.run()
    rig.db.erase_player("p0")
    rig.db.set_player("p1", banned=True)
    rig.db.set_player("p2", notify=False)
    receiver.behave = lambda attempt: 200
    assert (counts(rig.finish()), rig.status.skipped) == (("done", 2, 2, 0), 3)
    assert receiver.by_player.keys() == {"p3", "p4"}


def test_a_preview_sends_and_stores_nothing(rig, receiver):
    rig.fill(30)
    rig.digest(receiver.channel, text="#{rank} of {total}")
    preview = rig.db.preview_digest("nightly")
    assert (preview.id, preview.total, len(preview.messages)) == (None, 30, 10)
    assert [each.text for each in rig.db.preview_digest("nightly", players=["p28"]).messages] == ["#2 of 30"]
    rig.drain()
    assert (receiver.attempts, rig.db.digest_runs("nightly").runs) == ([], [])


def test_a_period_without_scores_is_a_run_without_messages(rig, receiver):
    rig.fill(3)
    rig.digest(receiver.channel, include=["rank", "friend_rank", "movement", "name"])
    assert counts(rig.run(period="2020-01-01")) == counts(rig.run(players=[])) == ("done", 0, 0, 0)
    assert rig.db.preview_digest("nightly", period="previous").messages == []
    assert receiver.attempts == []


def test_settings_merge_and_secrets_are_never_read_back(rig, receiver):
    rig.fill(1)
    rig.digest(receiver.channel, at="22:00")
    digest = rig.db.set_digest("nightly", text="Hi")
    hook = rig.db.set_webhook("prizes", url=receiver.url, secret=receiver.secret)
    assert (digest.at, digest.text, digest.next_run.isoformat()) == (
        "22:00",
        "Hi",
        "2026-03-04T22:00:00+00:00",
    )
    assert digest.channel == {"type": "webhook", "url": receiver.url + "/hook", "batch": 1000}
    assert receiver.secret[6:] not in repr([digest, hook, rig.db.digests(), rig.db.webhooks()])
    assert rig.run().sent == 1


@pytest.mark.parametrize("back_end", ["sqlite"])
def test_bad_settings_are_refused_and_change_nothing(rig, receiver):
    rig.fill(1, windows=["all"])
    with refused("invalid", "`board` and `channel`"):
        rig.db.set_digest("nightly", at="22:00")
    good = rig.digest(receiver.channel)
    apns = {"type": "apns", "team_id": "T", "key_id": "K", "topic": "a.b", "private_key": "not a key"}
    wechat = {"type": "wechat", "app_id": "a", "template_id": "\ud800", "data": {"thing1": "{text}"}}
    for code, mention, change in [
        ("board_not_found", "other", {"board": "other"}),
        ("unknown_window", "daily", {"window": "daily"}),
        ("invalid", "a time such as 22:00", {"at": "24:00"}),
        ("invalid", "score.real", {"text": "{score.real}"}),
        ("invalid", "fallback_text", {"fallback_text": "{rank}"}),
        ("invalid", "earlier period", {"include": ["movement"]}),
        ("invalid", "24 to 64", {"channel": receiver.channel | {"secret": "short"}}),
        ("invalid", "surrogate", {"channel": receiver.channel | wechat}),
        ("invalid", "ES256", {"channel": apns}),
    ]:
        with refused(code, mention):
            rig.db.set_digest("nightly", **change)
    assert rig.db.digest("nightly") == good
    with refused("run_not_found"):
        rig.db.digest_run("nightly", "abc")
    with refused("digest_not_found"):
        rig.db.run_digest("weekly")
