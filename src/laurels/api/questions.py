"""What an import says and asks. A screen shows these as they are; `worded` spells them for other callers."""

import shlex
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from msgspec import Struct

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.values import encode_json

Spelling = Callable[[str, Any], str]
"""Writes one option. The value None is the option's name alone, and `...` is a value of the caller's own."""

NOTHING_STORED = "Nothing was stored."
_PLACEHOLDERS = {
    "as_player": "ID",
    "date": "DATE",
    "date_format": "FORMAT",
    "encoding": "NAME",
    "game": "NAME",
    "parts": "R1,R2",
    "sheet": "NAME",
    "weights": "A=1,B=1",
}


def as_flag(name: str, value: Any) -> str:
    flag = f"--{name.replace('_', '-')}"
    if value is None or value is True:
        return flag
    if value is False:
        return f"--no-{flag[2:]}"
    if value is ...:
        return f"{flag} {_PLACEHOLDERS.get(name, 'COLUMN')}"
    if isinstance(value, list) and name in ("segments", "tiebreak", "windows"):
        value = ",".join(value)
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{flag} {shlex.quote(str(each))}" for each in values)


def as_keyword(name: str, value: Any) -> str:
    return f"`{name}`" if value is None or value is ... else f"`{name}={value!r}`"


def as_parameter(name: str, value: Any) -> str:
    is_rule = name in Rules.__struct_fields__
    if value is None or value is ...:
        return f"`{name}` in `rules`" if is_rule else f"`{name}`"
    if is_rule:
        return f"`rules={encode_json({name: value}).decode()}`"
    return f"`{urlencode({name: str(value).lower() if type(value) is bool else value}, doseq=True)}`"


class Answer(Struct, omit_defaults=True):
    """If `label` is true, import again with these `options` too. An option that is null is to be left out.

    `needs` names a further option or rule, whose value only the caller knows.
    """

    label: str
    options: dict[str, Any] = {}
    needs: str | None = None

    def worded(self, spell: Spelling = as_flag) -> str:
        options = self.options | self.options.get("rules", {}) | ({self.needs: ...} if self.needs else {})
        options.pop("rules", None)
        passed = [spell(name, value) for name, value in options.items() if value is not None]
        dropped = [spell(name, value) for name, value in options.items() if value is None]
        between = " " if spell is as_flag else ", "
        steps = [
            f"{verb} {between.join(each)}" for verb, each in (("pass", passed), ("drop", dropped)) if each
        ]
        return f"If {self.label[0].lower()}{self.label[1:]}, {' and '.join(steps)}."


class Note(Struct, omit_defaults=True):
    """`text` names no flag. `hint` is for a reader at a terminal, such as a command to run."""

    text: str
    answers: list[Answer] = []
    hint: str = ""

    def worded(self, spell: Spelling = as_flag, outcome: str = "") -> str:
        answers = (answer.worded(spell) for answer in self.answers)
        return " ".join(filter(None, (self.text, *answers, outcome, self.hint)))


def respelled(texts: list[str], notes: list[Note], spell: Spelling) -> list[str]:
    """`texts`, with each that is the wording of one of the `notes` in this spelling."""
    new = {
        note.worded(old): note.worded(spell) for note in notes for old in (as_flag, as_keyword, as_parameter)
    }
    return [new.get(text, text) for text in texts]


class SkippedRow(Struct, omit_defaults=True):
    """`answers` are the ways in which the row may be good after all."""

    line: int
    code: str
    detail: str
    answers: list[Answer] = []


class Column(Struct):
    """One of a file's columns, with its first `cells`.

    Options call it `name`: its heading, or its number, as in `#3`, if that is empty or repeated. `role` is
    the option that it was taken for, such as `score`, and null if it is not used.
    """

    name: str
    heading: str
    role: str | None
    cells: list[str]


class Question(Note, omit_defaults=True):
    """Why an import stopped, with the columns and the bad rows that it had found by then."""

    columns: list[Column] = []
    skipped: int = 0
    skipped_rows: list[SkippedRow] = []


def detail_of(error: Error, spell: Spelling) -> str:
    """The error's message, with any options that it advises in this spelling."""
    question = error.question
    return question.worded(spell, NOTHING_STORED) if question and question.answers else error.detail
