"""Writes a batch of messages as JSON straight from arrays, without a Python object for each message.

A `Layout` is a short program that runs once for each player. Each step copies literal text or writes a field.
A step can depend on which fields the player has: that omits a missing field, and selects `fallback_text`.
"""

from collections.abc import Collection, Mapping
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import msgspec
import numpy as np

from laurels.api.boards import Rules
from laurels.features.digests.messages.templates import SOMETIMES, Field, Template, named
from laurels.rules.formats import has_display
from laurels.rules.json_text import ESCAPE_BYTES, NUMBER_BYTES, write_bytes, write_number, write_text
from laurels.rules.kernels import long_entry
from laurels.rules.lines import NEWLINE, line_end
from laurels.rules.records import Numbers, Records
from laurels.store import ABSENT

NUMBERS = ("number", "score", "rank", "total", "friend_rank", "movement", "streak")
TEXTS = ("player", "name", "leader", "division")
_FIELDS = (*NUMBERS, *TEXTS)
_FIRST_TEXT = len(NUMBERS)
_WORDS = -1

_STEP = np.dtype(
    [
        ("field", np.int64),  # an index into _FIELDS, or _WORDS
        ("start", np.int64),  # the literal text's offsets in `words`
        ("end", np.int64),
        ("decimals", np.int64),
        ("grouped", np.bool_),  # with thousands separators
        ("signed", np.bool_),
        ("clock", np.bool_),  # seconds as 1:23:45
        ("needs", np.int64),  # a bit mask of fields
        ("wanted", np.bool_),  # True: run if the player has all of `needs`. False: run if they do not
    ],
    align=True,
)


class Columns(NamedTuple):
    numbers: Numbers  # [NUMBERS, row]
    texts: list[bytes]  # for each of TEXTS, a line for each row; an empty one if the player lacks it


class Layout:
    """A run's compiled template, with its output buffer. `constants` are the same for every player."""

    def __init__(
        self,
        id_prefix: str,
        text: Template,
        fallback: Template,
        fields: Collection[str],
        constants: Mapping[str, str],
        rules: Rules,
    ) -> None:
        self._decimals = rules.decimals
        self._text = bytearray()
        self._added: list[tuple[int, int, int, int, bool, bool, bool, int, bool]] = []

        number, player, score = (Field(name, "") for name in ("number", "player", "score"))
        shown: Template = [score]
        if has_display(rules):
            style, suffix = ":" if rules.format == "duration" else ",", "%" * (rules.format == "percent")
            shown = [Field("score", style), f"{suffix} {rules.unit}" if rules.unit else suffix]

        def quoted(template: Template) -> Template:
            template = [each for piece in template for each in (shown if piece == score else [piece])]
            pieces = (constants.get(it.name, it) if isinstance(it, Field) else it for it in template)
            return [each if isinstance(each, Field) else _json_text(each) for each in pieces]

        self._add([f'{{"id":"{id_prefix}', number, '","player":"', player, '","score":', score])
        if has_display(rules):
            self._add([',"display":"', *quoted([score]), '"'])
        for name in SOMETIMES:
            if name in fields:
                quote = '"' if name in TEXTS else ""
                self._add([f',"{name}":{quote}', Field(name, ""), quote], needs={name})
        needs = named(text).intersection(SOMETIMES)
        self._add([',"text":"', *quoted(text), '"},'], needs)
        if needs:
            self._add([',"text":"', *quoted(fallback), '"},'], needs, wanted=False)
        self._steps = np.array(self._added, _STEP)
        self._words = bytes(self._text)
        self._out = bytearray()
        written = self._steps["field"].tolist()
        self._row_bytes = len(self._words) + NUMBER_BYTES * sum(0 <= field < _FIRST_TEXT for field in written)
        self._copies = [written.count(_FIELDS.index(name)) for name in TEXTS]

    def _add(self, template: Template, needs: Collection[str] = (), wanted: bool = True) -> None:
        condition = (sum(1 << _FIELDS.index(name) for name in needs), wanted)
        for piece in template:
            if isinstance(piece, Field):
                decimals = self._decimals if piece.name == "score" else 0
                style = ("," in piece.style, "+" in piece.style, ":" in piece.style)
                self._added.append((_FIELDS.index(piece.name), 0, 0, decimals, *style, *condition))
            elif piece:
                start = len(self._text)
                self._text += piece.encode()
                self._added.append((_WORDS, start, len(self._text), 0, False, False, False, *condition))

    def render(self, columns: Columns, before: bytes = b"", after: bytes = b"") -> bytes:
        """A JSON array of messages, between `before` and `after`. Releases the GIL."""
        numbers, sizes = columns.numbers, list(map(len, columns.texts))
        texts, cursors = sum(map(mul, self._copies, sizes)), np.array([0, *accumulate(sizes[:-1])])
        if len(self._out) < (most := self._row_bytes * numbers.shape[1] + ESCAPE_BYTES * texts):
            self._out = bytearray(most)
        end = _render(self._steps, self._words, numbers, b"".join(columns.texts), cursors, self._out)
        # The last message's comma is left off.
        return b"".join((before, b"[", memoryview(self._out)[: max(end - 1, 0)], b"]", after))


def _json_text(text: str) -> str:
    return msgspec.json.encode(text)[1:-1].decode()


@long_entry
def _render(
    steps: Records, words: bytes, numbers: Numbers, texts: bytes, cursors: Numbers, out: bytearray
) -> int:
    """`cursors` has the offset in `texts` of each text field's next line."""
    at = 0
    for row in range(numbers.shape[1]):
        has = 0
        for text in range(len(cursors)):
            has |= int(texts[cursors[text]] != NEWLINE) << _FIRST_TEXT + text
        for field in range(_FIRST_TEXT):
            has |= int(numbers[field, row] != ABSENT) << field
        for index in range(len(steps)):
            step = steps[index]
            field = step["field"]
            if (has & step["needs"] == step["needs"]) != step["wanted"]:
                continue
            if field == _WORDS:
                at = write_bytes(out, at, words, step["start"], step["end"])
            elif field >= _FIRST_TEXT:
                at = write_text(out, at, texts, cursors[field - _FIRST_TEXT])
            else:
                style = step["decimals"], step["grouped"], step["signed"], step["clock"]
                at = write_number(out, at, numbers[field, row], *style)
        for text in range(len(cursors)):
            cursors[text] = line_end(texts, cursors[text]) + 1
    return at
