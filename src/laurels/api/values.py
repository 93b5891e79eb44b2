"""The kinds of value that several operations share."""

import re
from decimal import Decimal
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.type_errors import REFUSED, shown

Score = int | Decimal
"""An `int` on a board without decimals. Never a float."""

WrittenScore = Annotated[
    Any,
    Meta(
        description="A number; or, if the board has that `format`, text such as 1:23:45.6 or 70%",
        extra_json_schema={"type": ["number", "string", "null"]},
        extra={"expected": "a number"},
    ),
]
"""After `checked_score`, it is a `Score`, None, or the text of a duration or a percentage."""

Tiebreak = Score | list[Score]
"""A list if the board's `tiebreak` is one."""

Id = str | int
"""An integer means the same as its digits: 42 is "42". After validation it is always text."""

Moment = Annotated[
    Any,
    Meta(
        description="RFC 3339, a time without an offset, or a bare date",
        extra_json_schema={"type": ["string", "null"]},
        extra={"expected": "a date or a time"},
    ),
]
"""Text, or from Python a `datetime` or `date`."""

Reason = Annotated[
    Annotated[str, Meta(max_length=limits.REASON_CHARACTERS)] | None,
    Meta(description="Why, for the audit trail."),
]
Limit = Annotated[int, Meta(ge=1, le=limits.PAGE_ENTRIES)]
Offset = Annotated[int, Meta(ge=0, le=2**62)]

# Lone surrogates are listed too: they have no UTF-8 form to store.
_FORBIDDEN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SURELY_SHORT = limits.TEXT_BYTES // 4  # A character takes up to four bytes.
_OUTCOME = re.compile(f"[A-Za-z][A-Za-z0-9]{{,{limits.OUTCOME_CHARACTERS - 1}}}")

encode_json = msgspec.json.Encoder(decimal_format="number").encode
"""Encodes a `Decimal` as a JSON number, with all its digits."""

encode_json_lines = msgspec.json.Encoder(decimal_format="number").encode_lines
"""Encodes each of some values on a line of its own."""

decode_json = msgspec.json.Decoder(float_hook=Decimal).decode
"""Decodes a fraction as a `Decimal`, never a float."""


def float_if_exact(text: str) -> float | Decimal:
    """Decode a number in `meta` as a float, or as a `Decimal` if a float would change its value."""
    near = float(text)
    return near if repr(near) == text or Decimal(repr(near)) == Decimal(text) else Decimal(text)


decode_meta = msgspec.json.Decoder(float_hook=float_if_exact).decode


def parsed_json(text: bytes | str, what: str) -> Any:
    """Decode a caller's JSON, or raise `invalid`. `what` is what the error calls the text."""
    try:
        return decode_json(text)
    except RecursionError:
        raise Error("invalid", f"{what} is nested too deeply. Flatten it.") from None
    except ArithmeticError as error:
        raise Error("invalid", f"{what} holds a number that is out of range.") from error
    except UnicodeError as error:
        raise Error("invalid", f"{what} is not valid JSON in UTF-8. Encode it as UTF-8.") from error
    except ValueError as error:
        cause = str(error).removeprefix("JSON is malformed: ")
        raise Error("invalid", f"{what} is not valid JSON: {cause}.") from error


def matching(pattern: str, expected: str, max_length: int | None = None) -> Meta:
    """A constraint on text. An error shows the phrase `expected` in place of the pattern."""
    limit = f", up to {max_length:,} characters" if max_length else ""
    return Meta(pattern=pattern, max_length=max_length, extra={"expected": expected + limit})


def checked_text(value: Id, field: str) -> str:
    """`value` as an id or a name: 1 to 256 bytes without control characters."""
    text = value if type(value) is str else str(value)
    if text and len(text) <= _SURELY_SHORT and text.isprintable():
        return text
    if not text:
        raise Error("invalid", f"`{field}` is empty. Send at least one character.")
    if found := _FORBIDDEN.search(text):
        raise Error("invalid", f"`{field}` holds the control character {found[0]!r}. Remove it.")
    if (size := len(text.encode())) > limits.TEXT_BYTES:
        raise Error("invalid", f"`{field}` is {size} bytes long. The limit is {limits.TEXT_BYTES}.")
    return text


def checked_score(score: Any) -> Score | str | None:
    if type(score) is int or score is None or (type(score) is str and (":" in score or "%" in score)):
        return score
    try:
        return msgspec.convert(score, Score)  # type: ignore[no-any-return]
    except REFUSED:
        hint = " To report no score, send it as `outcome`." * (type(score) is str and score.isalpha())
        raise Error("invalid", f"`score` must be a number, not {shown(score)}.{hint}") from None


def checked_outcome(outcome: str) -> str:
    """`outcome` in capitals."""
    if not _OUTCOME.fullmatch(outcome):
        raise Error(
            "invalid",
            f"`outcome` is {shown(outcome)}. Send a word such as DNF: up to {limits.OUTCOME_CHARACTERS} "
            "letters from A to Z or digits, starting with a letter.",
        )
    return outcome.upper()


def check_attrs(attrs: dict[str, str | None]) -> None:
    for name, value in attrs.items():
        check_attribute_name(name)
        if value is not None:
            checked_text(value, f"attrs.{name}")


def check_attribute_name(name: str) -> None:
    if ":" in checked_text(name, "an attribute's name"):
        raise Error("invalid", f"The attribute name {name!r} has a colon, which is reserved. Rename it.")


def check_count(items: list[Any], field: str, limit: int) -> None:
    if len(items) > limit:
        raise Error("too_large", f"`{field}` has {len(items):,} items. The limit is {limit:,}.")
