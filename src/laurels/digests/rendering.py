"""Writes a batch of messages as JSON, straight from columns, with no Python object for a message.

A `Layout` is a short list of steps, run once for each player. A step copies some fixed words, or
writes one of the player's numbers or texts. It may depend on which fields the player has, which is
how a field is left out and how `fallback_text` takes the place of `text`.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
import numpy as np
from numba import njit

from laurels.digests.templates import SOMETIMES, Field, Template, named
from laurels.rules.records import Bytes, Numbers

ABSENT = np.iinfo(np.int64).min
"""In place of a number that a player lacks. No score is this low."""

NUMBERS = ("number", "score", "rank", "total", "friend_rank", "movement")
_FIELDS = (*NUMBERS, "player", "name")
_PLAYER, _NAME = _FIELDS.index("player"), _FIELDS.index("name")
_WORDS = -1

_STEP = np.dtype(
    [
        ("field", np.int64),  # an index into _FIELDS, or _WORDS
        ("start", np.int64),  # of the words
        ("end", np.int64),
        ("decimals", np.int64),
        ("grouped", np.bool_),
        ("signed", np.bool_),
        ("needs", np.int64),  # a bit for each field
        ("wanted", np.bool_),  # run the step if the player has all that it needs, or if not
    ],
    align=True,
)

_NUMBER_BYTES = 27  # a sign, 19 digits, 6 commas and a point
_ESCAPE_BYTES = 6
_ZERO, _POINT, _COMMA, _PLUS, _MINUS, _QUOTE, _BACKSLASH, _SPACE, _U = b'0.,+-"\\ u'
_HEX = np.frombuffer(b"0123456789abcdef", np.uint8)


class Packed(NamedTuple):
    """Text `row` is `data[starts[row]:ends[row]]`, in UTF-8. An empty one is absent."""

    data: Bytes
    starts: Numbers
    ends: Numbers


class Columns(NamedTuple):
    numbers: Numbers  # int64[NUMBERS, row]
    players: Packed
    names: Packed


class Layout:
    """How one run's messages are written. `constants` are the fields that are the same for everyone."""

    def __init__(
        self,
        id_prefix: str,
        text: Template,
        fallback: Template,
        fields: Collection[str],
        constants: Mapping[str, str],
        decimals: int,
    ) -> None:
        self._decimals = decimals
        self._text = bytearray()
        self._added: list[tuple[int, int, int, int, bool, bool, int, bool]] = []

        def quoted(template: Template) -> Template:
            pieces = (
                constants.get(each.name, each) if isinstance(each, Field) else each for each in template
            )
            return [each if isinstance(each, Field) else _json_text(each) for each in pieces]

        number, player, score = (Field(name, "") for name in ("number", "player", "score"))
        self._add([f'{{"id":"{id_prefix}', number, '","player":"', player, '","score":', score])
        for name in SOMETIMES:
            if name in fields:
                quote = '"' if name == "name" else ""
                self._add([f',"{name}":{quote}', Field(name, ""), quote], needs={name})
        needs = named(text).intersection(SOMETIMES)
        self._add([',"text":"', *quoted(text), '"},'], needs)
        if needs:
            self._add([',"text":"', *quoted(fallback), '"},'], needs, wanted=False)
        self._steps = np.array(self._added, _STEP)
        self._words = np.array(self._text, np.uint8)

    def _add(self, template: Template, needs: Collection[str] = (), wanted: bool = True) -> None:
        condition = (sum(1 << _FIELDS.index(name) for name in needs), wanted)
        for piece in template:
            if isinstance(piece, Field):
                decimals = self._decimals if piece.name == "score" else 0
                style = ("," in piece.style, "+" in piece.style)
                self._added.append((_FIELDS.index(piece.name), 0, 0, decimals, *style, *condition))
            elif piece:
                start = len(self._text)
                self._text += piece.encode()
                self._added.append((_WORDS, start, len(self._text), 0, False, False, *condition))

    def render(self, columns: Columns, before: bytes = b"", after: bytes = b"") -> bytes:
        """A JSON array of messages, between `before` and `after`. Releases the GIL."""
        written = _render(self._steps, self._words, columns)
        return b"".join((before, b"[", written[:-1].data, b"]", after))


def _json_text(text: str) -> str:
    return msgspec.json.encode(text)[1:-1].decode()


@njit(cache=True, inline="always")
def _write_number(out: Bytes, at: int, value: int, decimals: int, grouped: bool, signed: bool) -> int:
    if value < 0 or signed:
        out[at] = _MINUS if value < 0 else _PLUS
        at += 1
    # Digits come out last first, so they are turned round afterwards.
    first = at
    rest = np.uint64(abs(value))
    place = -decimals
    while rest or place <= 0:
        if place == 0 and decimals:
            out[at] = _POINT
            at += 1
        elif grouped and place > 0 and place % 3 == 0:
            out[at] = _COMMA
            at += 1
        out[at] = _ZERO + np.uint8(rest % np.uint64(10))
        rest //= np.uint64(10)
        at += 1
        place += 1
    for step in range((at - first) // 2):
        out[first + step], out[at - 1 - step] = out[at - 1 - step], out[first + step]
    return at


@njit(cache=True, inline="always")
def _write_text(out: Bytes, at: int, data: Bytes, start: int, end: int) -> int:
    for index in range(start, end):
        byte = data[index]
        if byte < _SPACE or byte in (_QUOTE, _BACKSLASH):
            out[at], out[at + 1], out[at + 2], out[at + 3] = _BACKSLASH, _U, _ZERO, _ZERO
            out[at + 4], out[at + 5] = _HEX[byte >> 4], _HEX[byte & 15]
            at += _ESCAPE_BYTES
        else:
            out[at] = byte
            at += 1
    return at


@njit(cache=True)
def _most_bytes(steps: np.ndarray, columns: Columns) -> int:
    rows = columns.numbers.shape[1]
    most = 0
    for step in steps:
        if step.field == _WORDS:
            most += rows * (step.end - step.start)
        elif step.field < _PLAYER:
            most += rows * _NUMBER_BYTES
        else:
            texts = columns.players if step.field == _PLAYER else columns.names
            most += _ESCAPE_BYTES * (texts.ends - texts.starts).sum()
    return most


@njit(cache=True, nogil=True)
def _render(steps: np.ndarray, words: Bytes, columns: Columns) -> Bytes:
    numbers, players, names = columns
    out = np.empty(_most_bytes(steps, columns), np.uint8)
    at = 0
    for row in range(numbers.shape[1]):
        has = int(names.ends[row] > names.starts[row]) << _NAME
        for field in range(_PLAYER):
            has |= int(numbers[field, row] != ABSENT) << field
        for index in range(len(steps)):
            step = steps[index]
            if (has & step.needs == step.needs) != step.wanted:
                continue
            if step.field == _WORDS:
                # Unsigned indices need no check for being negative, which lets this copy in blocks.
                for offset in range(step.end - step.start):
                    out[np.uint64(at + offset)] = words[np.uint64(step.start + offset)]
                at += step.end - step.start
            elif step.field == _PLAYER:
                at = _write_text(out, at, players.data, players.starts[row], players.ends[row])
            elif step.field == _NAME:
                at = _write_text(out, at, names.data, names.starts[row], names.ends[row])
            else:
                at = _write_number(
                    out, at, numbers[step.field, row], step.decimals, step.grouped, step.signed
                )
    return out[:at]
