"""The OpenAPI document says what code generators need. `make lint` runs one: see tests/clients."""

import json
import shutil
import subprocess

import jsonschema
import pytest

import laurels
from laurels.server.openapi import document
from tests.databases import require
from tests.features.digests.doubles.receiver import Receiver
from tests.programs import wait_until

DOCUMENT = document()
SCHEMAS = DOCUMENT["components"]["schemas"]


def objects_in(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from objects_in(item)


def test_every_number_has_a_width():
    numbers = [each for each in objects_in(DOCUMENT) if each.get("type") in ("integer", "number")]
    assert len(numbers) > 100
    assert {each.get("format") for each in numbers} == {"int32", "int64", "double"}
    assert [each for each in objects_in(DOCUMENT) if isinstance(each.get("type"), list)] == []


def test_a_field_that_can_be_absent_has_no_default():
    for schema in objects_in(DOCUMENT):
        assert schema.get("default", "") is not None
        for name, field in schema.get("properties", {}).items():
            assert "default" not in field or name in schema["required"], (schema.get("title"), name)


@pytest.mark.parametrize(
    ("kind", "name", "always", "nullable"),
    [
        ("Entry", "rank", True, True),
        ("Entry", "name", False, False),
        ("TopPage", "unranked", False, False),
        ("BatchResult", "uncounted", True, False),
        ("BoardRules", "title", True, True),
        ("BoardRules", "windows", True, False),
        ("Report", "backfill", False, False),
        ("Report", "id", False, True),
    ],
)
def test_absent_and_null_are_told_apart(kind, name, always, nullable):
    field = SCHEMAS[kind]["properties"][name]
    assert name in SCHEMAS[kind]["required"] if always else name not in SCHEMAS[kind]["required"]
    assert ({"type": "null"} in field.get("anyOf", ())) == nullable


def test_patterns_mean_the_same_in_javascript():
    require(shutil.which("node"), "node")
    patterns = sorted({each["pattern"] for each in objects_in(DOCUMENT) if "pattern" in each})
    program = """
        const texts = ["04:00", "chess", "chess\\n"];
        const tried = (pattern) => texts.map((text) => RegExp(pattern, "u").test(text));
        console.log(JSON.stringify(JSON.parse(process.argv[1]).map(tried)))"""
    printed = subprocess.check_output(["node", "-e", program, json.dumps(patterns)])
    matches = dict(zip(patterns, json.loads(printed), strict=True))
    rules = SCHEMAS["BoardRules"]["properties"]
    assert matches[rules["game"]["pattern"]] == [False, True, False]
    assert matches[rules["day_start"]["pattern"]] == [True, False, False]


def test_what_a_webhook_receives_matches_its_schema(tmp_path, clock):
    with Receiver() as receiver, laurels.open(tmp_path / "data", clock=clock, schedule=True) as db:
        db.set_board("steps", windows=["daily"]).submit("ada", 12, name="Ada")
        db.set_webhook("prizes", url=receiver.url, secret=receiver.secret)
        db.set_digest("nightly", board="steps", channel=receiver.channel, include=["rank", "name"])
        db.run_digest("nightly")
        clock.advance(days=2)
        wait_until(lambda: len(receiver.accepted) > 1, "the period's event")
    for name, attempt in zip(["digest", "period"], receiver.accepted, strict=False):
        schema = DOCUMENT["webhooks"][name]["post"]["requestBody"]["content"]["application/json"]["schema"]
        closed = {name: each | {"unevaluatedProperties": False} for name, each in SCHEMAS.items()}
        jsonschema.Draft202012Validator(schema | {"components": {"schemas": closed}}).validate(attempt.event)
