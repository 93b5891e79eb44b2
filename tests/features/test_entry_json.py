"""Entries that are written straight as JSON must equal those that are made as objects."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from laurels.api.boards import SetBoard
from laurels.api.operations import checked
from laurels.api.players import SetFriends, SetPlayer
from laurels.api.reports import SubmitBatch
from laurels.api.standings import Around, Friends, Ranks, Top
from laurels.api.values import decode_json, encode_json
from laurels.dispatch import Service
from laurels.rules.viewers import STRANGER, TRUSTED

IDS = [f"p{number}" for number in range(300)] + ['a"b\\c', "é名😀", "null", "x" * 256]
RULES = [
    {},
    {"decimals": 3, "order": "asc", "format": "duration", "ties": "shared", "show": ["a", 'b"', "unset"]},
    {"tiebreak": "asc", "ties": "dense", "tiers": [{"name": "gold", "top_rank": 40}]},
]
EDGES = ["0002-01-01", "1900-02-28", "1900-03-01", "1969-12-31", "2000-02-29", "2024-02-29", "2024-12-31"]


def report(draw, id, rules):
    day = datetime.fromisoformat(draw.choice(EDGES)).replace(tzinfo=UTC)
    at = day + draw.choice([timedelta(), timedelta(draw.randrange(365), draw.randrange(86400), 1)])
    sent = {"player": id, "at": at, "backfill": True}
    sent |= draw.choice([{}, {"name": f'N "{id:.9}"'}, {"meta": {"a": [None, "\n"]}}, {"meta": {}}])
    sent["attrs"] = {name: draw.choice([None, id[:9], "é\\"]) for name in ("a", 'b"')}
    if rules and draw.random() < 0.1:
        return sent | {"outcome": "DNF"}
    units = draw.choice([0, draw.randrange(-9, 9), draw.randrange(-(10**15), 10**15)])
    sent["score"] = Decimal(units).scaleb(-rules.get("decimals", 0))
    return sent | ({"tiebreak": draw.randrange(3)} if "tiebreak" in rules else {})


@pytest.mark.parametrize("rules", RULES)
def test_a_page_is_the_same_as_json_and_as_objects(tmp_path, rules):
    draw = random.Random(1)
    with closing(Service(tmp_path)) as service:
        service.call(checked(SetBoard, {"board": "b"} | rules))
        stored = service.call(SubmitBatch(board="b", scores=[report(draw, id, rules) for id in IDS]))
        assert stored.counted == len(IDS), stored.refused
        for id in IDS[:40]:
            service.call(checked(SetPlayer, {"player": id, "visibility": "anonymous"}))
        me = service.call(Top("b", offset=100)).entries[0].player
        service.call(SetFriends(me, IDS[::2]))
        reads = [
            Top("b", limit=1000),
            Top("b", offset=5000),
            Around("b", player=me, span=100),
            Friends("b", player=me, offset=3),
            Ranks("b", players=[me]),
            Ranks("b", players=[*IDS, "nobody"]),
        ]
        for viewer in (TRUSTED, STRANGER, service.player_number(IDS[0])):
            for read in reads:
                expected = decode_json(encode_json(service.call(read, viewer)))
                assert decode_json(service.json(read, viewer)) == expected
