"""Scores as exact integers: 12.34 on a board with two decimals is 1234 units."""

from decimal import Decimal
from fractions import Fraction

from laurels.api import limits
from laurels.api.errors import Error
from laurels.api.values import Score

# Without a limit, a number such as 1e999999999 would make exact arithmetic take minutes.
_MOST_DIGITS = 400


def exact(number: Score, field: str) -> Fraction:
    if isinstance(number, Decimal):
        _, digits, exponent = number.as_tuple()
        if not isinstance(exponent, int):
            raise Error("invalid_score", f"`{field}` is {number}. Send a finite number.")
        if max(len(digits), abs(exponent)) > _MOST_DIGITS:
            raise Error("invalid_score", f"`{field}` has over {_MOST_DIGITS} digits. Send fewer.")
    return Fraction(number)


def to_units(score: Score | Fraction, decimals: int, field: str = "score") -> int:
    """Converts a score to units.

    Extra digits round half to even, except that with no decimals a fraction is refused.
    """
    if type(score) is int:
        units = int(score * 10**decimals)
    else:
        fraction = score if isinstance(score, Fraction) else exact(score, field)
        if decimals == 0 and fraction.denominator != 1:
            raise Error(
                "invalid_score",
                f"`{field}` is {Decimal(fraction.numerator) / fraction.denominator}, but the board has no "
                "decimals. Send a whole number, or raise the board's `decimals`.",
            )
        units = round(fraction * 10**decimals)
    if abs(units) > limits.SCORE_UNITS:
        largest = from_units(limits.SCORE_UNITS, decimals)
        raise Error("invalid_score", f"`{field}` is too large. On this board the limit is ±{largest}.")
    return units


def from_units(units: int, decimals: int) -> Score:
    # Built from text, since arithmetic would round to the caller's decimal context.
    return Decimal(f"{units}E-{decimals}") if decimals else units


def weighted(metrics: dict[str, Score], weights: dict[str, Score]) -> Fraction:
    """A metric without a weight adds nothing."""
    terms = (exact(value, name) * Fraction(weights.get(name, 0)) for name, value in metrics.items())
    return sum(terms, Fraction())
