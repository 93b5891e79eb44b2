"""Text templates, and the kernel that writes messages."""

import json
import random
from decimal import Decimal

import numpy as np
import pytest

from laurels import Error
from laurels.api.boards import Rules
from laurels.features.digests.messages import templates
from laurels.features.digests.messages.json_writer import NUMBERS, Columns, Layout
from laurels.features.digests.messages.json_writer import TEXTS as TEXT_FIELDS
from laurels.rules.formats import display
from laurels.rules.lines import as_lines
from laurels.store import ABSENT

CONSTANTS = {"period": "2026-03-04", "title": 'The "big" {board}\n'}
TEXTS = ["ada", 'say "hi"', "back\\slash", "{score}", "步数🏆", "\x01\t", '"' * 256]


def render(rows, text, fallback="{score}", decimals=0, **rules):
    parsed = [templates.parse(each, "text") for each in (text, fallback)]
    layout = Layout("run-", *parsed, templates.SOMETIMES, CONSTANTS, Rules(decimals=decimals, **rules))
    numbers = np.array([[row.get(name, ABSENT) for row in rows] for name in NUMBERS], np.int64)
    texts = [as_lines([row.get(name, "") for row in rows]) for name in TEXT_FIELDS]
    return json.loads(layout.render(Columns(numbers, texts)), parse_float=Decimal)


@pytest.mark.parametrize("decimals", [0, 1, 2, 9])
def test_messages_are_what_plain_formatting_gives(decimals):
    chance = random.Random(decimals)
    scores = [0, -1, 999, 1000, 2**63 - 1, 1 - 2**63]
    scores += [chance.randint(-(10**digits), 10**digits) for digits in range(19) for _ in range(20)]
    rows = []
    for number, score in enumerate(scores):
        extras = {
            "name": chance.choice(TEXTS),
            "rank": chance.randint(1, 10**7),
            "movement": chance.randint(-3, 3),
        }
        row = {"number": number, "player": chance.choice(TEXTS), "score": score}
        rows.append(row | {name: value for name, value in extras.items() if chance.random() < 0.8})
    text = '{{"{name}"}}\t{score:+,} on {title}, {period}: #{rank:,} ({movement:+})'
    fallback = "{player}\\ {score}"
    for row, message in zip(rows, render(rows, text, fallback, decimals), strict=True):
        values = row | {"score": Decimal(row["score"]).scaleb(-decimals)}
        complete = {"name", "rank", "movement"} <= row.keys()
        plain = (text if complete else fallback).replace("{score}", "{score:f}").replace("+,}", "+,f}")
        words = plain.format(**values, **CONSTANTS)
        assert message == {"id": f"run-{values.pop('number')}", "text": words, **values}
        if complete:
            assert templates.fill(templates.parse(text, "text"), values | CONSTANTS) == words


@pytest.mark.parametrize("decimals", [0, 2])
@pytest.mark.parametrize(("format", "unit"), [("duration", None), ("percent", None), ("number", 'the "km"')])
def test_a_message_shows_a_score_as_an_entry_does(format, unit, decimals):
    scores = [0, 5, -59, 60, 599, 600, 3599, 3600, 6000, 86_399, 359_999, 360_000, 2**63 - 1, 1 - 2**63]
    rows = [{"number": 1, "player": "ada", "score": score} for score in scores]
    for message in render(rows, "{score} or {score:,}", decimals=decimals, format=format, unit=unit):
        shown = display(message["score"], format, unit)
        assert (message["display"], message["text"]) == (shown, f"{shown} or {message['score']:,}")
        assert templates.fill(templates.parse("{score} or {score:,}", "text"), message) == message["text"]


def test_no_players_make_an_empty_array():
    assert render([], "{score}") == []


@pytest.mark.parametrize(
    "text",
    [
        "{score.__class__}",
        "{name[0]}",
        "{score!r}",
        "{score:>999999999}",
        "{score:{rank}}",
        "{name:,}",
        "{}",
        "{0}",
        "{steps}",
        "{score",
        "}",
        "\ud800",
    ],
)
def test_a_template_holds_only_plain_fields(text):
    with pytest.raises(Error, match="`text`") as refusal:
        templates.parse(text, "text")
    assert refusal.value.code == "invalid"
