"""Parses a template such as `You walked {score:,} steps` into text and fields, and evaluates nothing."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from string import Formatter
from typing import NamedTuple

from laurels.api.errors import Error

ALWAYS = ("score", "player", "period", "title")  # the fields that every player has
SOMETIMES = ("name", "rank", "total", "friend_rank", "movement", "leader", "streak", "division")
"""Those that a player may lack, or that are computed only if they are used."""
FIELDS = ALWAYS + SOMETIMES
_NUMBERS = ("score", "rank", "total", "friend_rank", "movement", "streak")
_STYLES = ("", ",", "+", "+,")


class Field(NamedTuple):
    name: str
    style: str  # "," groups thousands; "+" signs a number that is not negative


Template = list[str | Field]


def parse(text: str, setting: str, allowed: Collection[str] = FIELDS) -> Template:
    """Raises `invalid` for a field that is not in `allowed`. The error calls the template `setting`."""
    try:
        text.encode()
        pieces = list(Formatter().parse(text))
    except ValueError as error:
        remedy = "For a literal brace, write {{ or }}."
        raise Error("invalid", f"`{setting}` is not a valid template: {error}. {remedy}") from error
    template: Template = []
    for words, name, style, conversion in pieces:
        if words:
            template.append(words)
        if name is None:
            continue
        if name not in allowed:
            raise Error("invalid", f"`{setting}` names the field {name!r}. Use one of: {', '.join(allowed)}.")
        if conversion or style not in (_STYLES if name in _NUMBERS else ("",)):
            raise Error(
                "invalid",
                f"`{setting}` gives {name!r} a format that is not supported. "
                "A number takes `:,` for thousands, `:+` for a sign, or `:+,` for both.",
            )
        template.append(Field(name, style or ""))
    return template


def named(template: Template) -> set[str]:
    return {piece.name for piece in template if isinstance(piece, Field)}


def fill(template: Template, values: Mapping[str, str | int | Decimal | None]) -> str | None:
    """The text for one player, or None if they lack one of its fields."""
    filled = []
    for piece in template:
        if isinstance(piece, str):
            filled.append(piece)
        elif piece == ("score", "") and (display := values.get("display")):
            filled.append(str(display))
        elif (value := values[piece.name]) is None:
            return None
        else:
            filled.append(value if isinstance(value, str) else format(Decimal(value), piece.style + "f"))
    return "".join(filled)
