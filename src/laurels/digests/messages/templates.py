"""A digest's text, split into its words and its fields. Nothing in it is ever evaluated."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from string import Formatter
from typing import NamedTuple

from laurels.api.errors import Error

ALWAYS = ("score", "player", "period", "title")
"""The fields that every player has."""

SOMETIMES = ("name", "rank", "total", "friend_rank", "movement")

FIELDS = ALWAYS + SOMETIMES

_NUMBERS = ("score", "rank", "total", "friend_rank", "movement")
_STYLES = ("", ",", "+", "+,")


class Field(NamedTuple):
    name: str
    style: str  # "," groups thousands; "+" signs a number that is not negative


Template = list[str | Field]


def parse(text: str, setting: str, allowed: Collection[str] = FIELDS) -> Template:
    """Raises `invalid`, naming `setting`, unless each field is a plain name in `allowed`."""
    try:
        text.encode()
        pieces = list(Formatter().parse(text))
    except ValueError as error:
        raise Error(
            "invalid", f"`{setting}` cannot be read: {error}. Write a brace twice to show it."
        ) from error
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
                f"`{setting}` gives {name!r} a format that it cannot take. "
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
        elif (value := values[piece.name]) is None:
            return None
        else:
            filled.append(value if isinstance(value, str) else format(Decimal(value), piece.style + "f"))
    return "".join(filled)
