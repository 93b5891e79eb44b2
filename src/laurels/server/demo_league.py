"""The demo's league. Its rounds last a minute, so that a visitor sees players move between divisions."""

import random
import uuid
from decimal import Decimal

from laurels.api.boards import SetBoard
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.reports import SubmitBatch
from laurels.dispatch import Service

BOARD = "demo-league"
PLAYERS = 300
_RULES = {
    "title": "Demo league",
    "keep": "sum",
    "windows": ["season"],
    "schedule": {"cron": "* * * * *", "hours": Decimal("0.0167")},
    "league": {"size": 10, "divisions": ["bronze", "silver", "gold"], "promote": 3, "demote": 3},
    "public": True,
}
_MATCHES_A_ROUND = 10


def make_league(service: Service, players: list[str]) -> None:
    rules = service.rules_of(BOARD)
    if rules is None:
        service.call(checked(SetBoard, {"board": BOARD, **_RULES}))
    elif rules.title != _RULES["title"]:
        detail = f"This folder has a board named {BOARD!r} that the demo did not make. Use another --data."
        raise Error("conflict", detail)
    _play(service, players)


def play_round(service: Service, players: list[str]) -> None:
    """The first player is in every round, since the demo's example reads their group."""
    _play(
        service,
        list({*players[:1], *random.sample(players, min(_MATCHES_A_ROUND, len(players)))}),
    )


def _play(service: Service, players: list[str]) -> None:
    match = uuid.uuid4().hex
    service.call(
        SubmitBatch(
            BOARD, [{"player": each, "score": random.randint(1, 100), "id": match} for each in players]
        )
    )
