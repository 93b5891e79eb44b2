"""Tiebreaks as eight integer words: the floor of each, then its billionths.

So [2.25, -0.5] is 2, 250000000, -1, 500000000, 0, 0, 0, 0, and comparing words compares tiebreaks. A record
has the first word in `tiebreak`, and the rest in `finer`.
"""

from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from laurels.api import limits
from laurels.api.boards import Direction, Rules
from laurels.api.errors import Error
from laurels.api.values import Score, Tiebreak
from laurels.rules.records import Numbers, Records
from laurels.rules.scores import exact

BILLION = 10**9
WORDS = 2 * limits.TIEBREAKS


def directions(rules: Rules) -> list[Direction]:
    return [rules.tiebreak] if isinstance(rules.tiebreak, str) else rules.tiebreak or []


def check_tiebreak(tiebreak: Tiebreak | None, rules: Rules) -> None:
    wanted = len(directions(rules))
    sent = len(tiebreak) if isinstance(tiebreak, list) else int(tiebreak is not None)
    if wanted and sent != wanted:
        cause = f"has {sent} numbers" if sent > 1 else "is one number" if sent else "is missing"
        remedy = f"a list of {wanted} numbers" if wanted > 1 else "one number"
        raise Error("invalid", f"`tiebreak` {cause}, and this board compares {wanted}. Send {remedy}.")


def to_words(tiebreak: Tiebreak | None) -> list[int]:
    """Digits past the ninth decimal round half to even."""
    numbers = tiebreak if isinstance(tiebreak, list) else [tiebreak or 0]
    if len(numbers) > limits.TIEBREAKS:
        raise Error("invalid", f"`tiebreak` has {len(numbers)} numbers. The limit is {limits.TIEBREAKS}.")
    words: list[int] = []
    for number in numbers:
        billionths = number * BILLION if type(number) is int else round(exact(number, "tiebreak") * BILLION)
        if abs(billionths) > limits.SCORE_UNITS * BILLION:
            raise Error("invalid", f"`tiebreak` is too large. The limit is ±{limits.SCORE_UNITS}.")
        words += divmod(billionths, BILLION)
    return words + [0] * (WORDS - len(words))


def from_words(words: Sequence[int], rules: Rules) -> Tiebreak | None:
    """Decodes a stored tiebreak: a number or a list, whichever the board's `tiebreak` rule takes.

    If the board has no such rule, trailing zeros are dropped, and all zeros give None.
    """
    if isinstance(rules.tiebreak, str):
        return number_of(words[0], words[1])
    numbers = [number_of(words[at], words[at + 1]) if words[at + 1] else words[at] for at in (0, 2, 4, 6)]
    if rules.tiebreak:
        return numbers[: len(rules.tiebreak)]
    while numbers and not numbers[-1]:
        numbers.pop()
    return numbers if len(numbers) > 1 else numbers[0] if numbers else None


def number_of(floor: int, billionths: int) -> Score:
    if not billionths:
        return floor
    if floor >= 0:
        return Decimal(f"{floor}.{billionths:09}".rstrip("0"))
    return Decimal(f"-{-1 - floor}.{BILLION - billionths:09}".rstrip("0"))


def words_of(records: Records) -> Numbers:
    """The records' stored tiebreaks, as an array indexed by [row, word]."""
    return np.column_stack([records["tiebreak"], records["finer"]])


def set_words(records: Records, words: Numbers) -> None:
    """`words` is [row, word] with up to eight words, or one whole number for each row."""
    words = words.reshape(len(records), -1)
    records["tiebreak"], records["finer"][:, : words.shape[1] - 1] = words[:, 0], words[:, 1:]
