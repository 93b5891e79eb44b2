"""A small data folder that uses every feature, and the answers that it gives.

`python -m tests.stored.sample` writes both for the present format. Those of a released format never change.
"""

import base64
import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import laurels
from laurels.api.values import encode_json
from laurels.index import tuning
from laurels.ledger.interface import FORMAT_VERSION

START = datetime(2026, 3, 2, 12, tzinfo=UTC)
END = START + timedelta(days=8)
PLAYERS = ["ada", "bo", "cy", "dée/1", "eve", "fay", "gus"]
# Nothing listens on the discard port, and nothing is sent: the sample is never opened with a schedule.
HOOK = {"url": "http://127.0.0.1:9/hook", "secret": "whsec_" + base64.b64encode(bytes(32)).decode()}


def write(folder):
    now = START
    with laurels.open(folder, clock=lambda: now) as db:
        arena = db.set_board(
            "arena",
            windows=["all", "daily", "weekly", "season"],
            seasons=[{"name": "spring", "start": "2026-03-01", "end": "2026-03-06"}],
            timezone="Europe/Paris",
            segments=["country"],
            tiers=[{"name": "gold", "top_rank": 1}],
            review_beyond=500,
            max_per_hour=100,
        )
        steps = db.set_board(
            "steps", sum_over="day", local_days=True, windows=["last7d", "streak2d", "monthly"]
        )
        quiz = db.set_board("quiz", sum_over="part", tiebreak="asc", ties="shared")
        posts = db.set_board("posts", keep="sum", weights={"likes": 1, "replies": 3})
        coins = db.set_board(
            "coins", keep="sum", sum_over="part", windows=["all", "daily", "last2d"], retain_days=3, history=3
        )
        db.set_board("deleted").submit("ada", 1)
        make_competitions(db)
        db.set_player("bo", timezone="Asia/Tokyo", devices=[{"channel": "apns", "address": "ab12"}])
        for day in range(8):
            now = START + timedelta(days=day)
            for place, player in enumerate(PLAYERS):
                score, id, country = (day + 3) * (place + 2) % 11, f"day-{day}", "FR" if place > day else "DE"
                arena.submit(
                    player, score, id=id, name=player.title(), attrs={"country": country}, meta={"day": day}
                )
                steps.submit(player, 1000 * score, id=id)
                quiz.submit(player, score % 3, id=id, part="abc"[day % 3], tiebreak=score)
                posts.submit(player, id=id, metrics={"likes": score, "replies": place})
                coins.submit(player, score, id=id, part="ab"[day % 2], meta={"day": day})
                compete(db, player, day, score)
            db.compact()
        for player in ("ada", "bo"):
            arena.submit(player, 900, id="suspect")
        arena.approve("bo", "suspect")
        arena.void("cy", "day-1")
        arena.submit("cy", 40, id="late", at="2026-03-03", backfill=True)
        db.set_board("posts", weights={"likes": 0.5, "replies": 2}, decimals=1, rewrite=True)
        with tempfile.TemporaryDirectory() as scratch:
            (file := Path(scratch, "laps.csv")).write_text("player,score\nada,61.25\nbo,59.5\n")
            db.board("laps").import_file(file, rules={"order": "asc"})
        now = END
        db.compact()
        moderate_competitions(db)
        db.set_friends("ada", PLAYERS[1:])
        db.set_player("dée/1", visibility="anonymous", notify=False)
        db.set_player("eve", visibility="private")
        db.set_player("fay", banned=True)
        db.erase_player("gus")
        db.delete_board("deleted")
        db.revoke_key(db.create_key("write").id)
        db.create_key("read", boards=["arena"], name="site")
        db.set_digest("nightly", board="steps", at="22:00", channel={"type": "webhook", **HOOK})
        db.set_webhook("prizes", **HOOK)


def make_competitions(db):
    league = {"size": 3, "divisions": ["bronze", "silver"], "promote": 1, "demote": 1}
    tiers = [{"name": "winner", "top_rank": 1, "reward": {"gems": 5}}]
    db.set_board("xp", keep="sum", windows=["daily"], league=league, tiers=tiers, retain_days=4)
    schedule = {"cron": "0 6 * * *", "hours": 12}
    cup = db.set_board("cup", keep="sum", schedule=schedule, entry="members", max_attempts=2, teams=["clan"])
    for player in PLAYERS:
        cup.set_member(player)
    race = {"format": "duration", "order": "asc", "decimals": 1, "ties": "dense", "tiebreak": ["asc", "desc"]}
    db.set_board("race", game="kart", sum_over="part", best_parts=3, qualify=2, show=["car"], **race)


def compete(db, player, day, score):
    clan = "red" if score % 2 else "blue"
    result = {"score": f"1:0{score % 10}.5", "tiebreak": [score, 0.5]} if score else {"outcome": "DNF"}
    shared = {"player": player, "id": f"day-{day}"}
    db.submit_together(
        [
            {"board": "xp", "score": score, **shared},
            {"board": "cup", "score": 1, "attrs": {"clan": clan}, **shared},
        ]
    )
    db.board("race").submit(part=day, attrs={"car": clan}, metrics={"laps": 3}, **shared, **result)


def moderate_competitions(db):
    xp, cup = db.board("xp"), db.board("cup")
    for player in PLAYERS:
        for award in db.awards(player).awards[:1]:
            db.claim_award(player, award.id, "paid")
    xp.set_member("ada", division="silver")
    cup.remove_member("bo")
    cup.set_member("eve", disqualified=True, reason="a shortcut")
    cup.void("ada", "day-7")
    cup.restore("ada", "day-7")
    db.set_player("cy", attrs={"clan": "green"}, since="2026-03-08T00:00:00Z", language="fr")
    db.set_board("cup", freeze_at="2026-03-08T00:00:00Z")
    db.create_key("admin", game="kart")


def answers(folder):
    with laurels.open(folder, clock=lambda: END) as db:
        found = {"boards": db.boards(), "keys": db.keys(), "friends": db.friends("ada")}
        found |= {"digest": db.digest("nightly"), "webhook": db.webhook("prizes")}
        found |= {f"player {player}": db.player(player) for player in PLAYERS[:-1]}
        found |= {f"awards {player}": db.awards(player) for player in PLAYERS[:-1]} | {"audit": db.audit()}
        for rules in found["boards"].boards:
            name, board = rules.board, db.board(rules.board)
            found |= {f"{name} held": board.held(), f"{name} reports": board.reports("cy")}
            found[f"{name} members"] = board.members()
            for window in rules.windows:
                for period in [each.period for each in board.periods(window=window).periods]:
                    scope, label = {"window": window, "period": period}, f"{name} {window} {period}"
                    found[f"{label} top"] = board.top(details=True, **scope)
                    if rules.league:
                        found[f"{label} league"] = board.league("ada", period=period)
                    found[f"{label} friends"] = board.friends("ada", **scope)
                    found |= {f"{label} {attr}": board.segments(attr, **scope) for attr in rules.segments}
        return {label: json.loads(encode_json(reply)) for label, reply in found.items()}


if __name__ == "__main__":
    tuning.SAVED_REPORTS = 100  # So that a snapshot and rankings are among the files.
    folder = Path(__file__).with_name(f"format-{FORMAT_VERSION}")
    folder.mkdir()
    write(folder)
    lines = (f"{json.dumps(label)}: {json.dumps(reply)}" for label, reply in answers(folder).items())
    folder.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    (folder / "lock").unlink(missing_ok=True)
