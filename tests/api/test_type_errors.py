"""A value of the wrong type is refused in plain words, in every field of every operation."""

import re
from decimal import Decimal

import msgspec
import pytest
from msgspec import inspect as types

import laurels
from laurels.api.boards import SetBoard
from laurels.api.digests import SetDigest
from laurels.api.errors import Error
from laurels.api.operations import OPERATIONS, checked
from laurels.api.players import SetFriends, SetPlayer
from laurels.api.reports import Report
from laurels.api.standings import Top

WRONG = [None, True, -(2**70), 10**5000, 1.5, Decimal("1.5"), "", "4 am", "\udcff", "x" * 20_000, b"\xff"]
WRONG += [[], [None] * 200, {}, {"\udcff": []}, {b"k": 1}, {None: 1}]
RAW = re.compile(r"Expected|`\$|regex|\[0-9\]|\\Z|\bb['\"]|Object |Invalid |`(str|int)`|be a value")


def forms(kind, bad):
    """Values of this type, with `bad` at each depth in turn."""
    yield bad
    match kind:
        case types.Metadata():
            yield from forms(kind.type, bad)
        case types.UnionType():
            yield from (form for each in kind.types for form in forms(each, bad))
        case types.ListType():
            yield from ([value] for value in forms(kind.item_type, bad))
        case types.DictType():
            yield from ({"k": value} for value in forms(kind.value_type, bad))
        case types.StructType():
            tag = {kind.tag_field: kind.tag} if kind.tag_field else {}
            for field in kind.fields:
                for value in forms(field.type, bad):
                    yield tag | {field.name: value}


@pytest.mark.parametrize("request_type", OPERATIONS, ids=lambda each: each.__name__)
def test_every_refusal_is_plain_and_names_the_field_that_msgspec_refused(request_type):
    kind, refusals = types.type_info(request_type), 0
    for fields in (form for bad in WRONG for form in forms(kind, bad)):
        try:
            checked(request_type, fields)
        except Error as error:
            refusals += 1
            assert not RAW.search(error.detail) and len(error.detail.encode()) < 500, error.detail
            if isinstance(error.__cause__, msgspec.ValidationError):
                assert error.code == "invalid"
                path = str(error.__cause__).partition("`$")[2].rstrip("`").lstrip(".").partition("[...]")[0]
                assert not path or f"`{path}" in error.detail, (error.detail, error.__cause__)
    assert refusals


@pytest.mark.parametrize("request_type", OPERATIONS, ids=lambda each: each.__name__)
def test_every_pattern_has_words_for_its_errors(request_type):
    described = repr(types.type_info(request_type))
    for after_pattern in described.split("pattern='")[1:]:
        assert "extra={'expected':" in after_pattern.partition("Field(")[0], "Declare it with `matching`."


@pytest.mark.parametrize(
    ("kind", "fields", "message"),
    [
        (SetBoard, {"day_start": "4 am"}, "`day_start` must be a time such as 04:00, not '4 am'."),
        (SetBoard, {"day_start": None}, "`day_start` must be a time such as 04:00, not null."),
        (SetBoard, {"keep": "max"}, "`keep` must be 'best', 'sum' or 'latest', not 'max'."),
        (SetBoard, {"windows": []}, "`windows` must be a list of 1 to 16 items, not an empty list."),
        (SetBoard, {"tiers": [{"name": "a"}, {}]}, "`tiers[1].name` is missing. Send text."),
        (SetBoard, {"weights": {"a": 1, "b": "x"}}, "`weights.b` must be a number, not 'x'."),
        (Top, {"limit": 0}, "`limit` must be a whole number from 1 to 1,000, not 0."),
        (Report, 5, "The value must be an object, not 5."),
        (Report, {"player": b"ada"}, "`player` must be text or a whole number, not a value of type bytes."),
        (
            SetFriends,
            {"friends": [*range(70_000), None, None]},
            "`friends[70000]` must be text or a whole number, not null.",
        ),
        (
            SetPlayer,
            {"devices": [{"token": "t"}]},
            "Unknown `devices[0]` field 'token'. Use any of: address, channel, kind.",
        ),
        (
            SetDigest,
            {"channel": {"type": "sms"}},
            "`channel.type` must be 'webhook', 'fcm', 'apns' or 'wechat', not 'sms'.",
        ),
    ],
)
def test_a_refusal_says_what_is_wanted(kind, fields, message):
    with pytest.raises(Error) as refused:
        checked(kind, fields)
    assert refused.value.detail == message


@pytest.mark.parametrize(
    "channel",
    [
        '{"secret": "hunter2"}',
        [{"secret": "hunter2"}],
        {"type": "webhook", "secret": ["hunter2"]},
        {"type": "webhook", "url": "http://me:hunter2@host/a b"},
    ],
)
def test_a_refusal_never_repeats_a_secret(channel):
    with pytest.raises(Error, match="`channel") as refused:
        checked(SetDigest, {"channel": channel})
    assert "hunter2" not in refused.value.detail


def test_no_bytes_literal_is_shown(tmp_path):
    (tmp_path / "latin.csv").write_bytes(b"player,score\nZo\xeb,1\n")
    with laurels.open(tmp_path / "data") as db:
        board = db.set_board("arena")
        for call, words in [
            (lambda: board.rank(b"ada"), "of type bytes"),
            (lambda: board.submit("ada", 1, at=b"now"), "of type bytes"),
            (lambda: board.import_file(tmp_path / "latin.csv"), "a letter of .Zo.,1. cannot be read"),
        ]:
            with pytest.raises(Error, match=words) as refused:
                call()
            assert not RAW.search(refused.value.detail)
