"""Reading and showing a score as its board's `format` and `unit` say."""

import re
from decimal import Decimal

from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.type_errors import shown
from laurels.api.values import Score

_DURATION = re.compile(r"([-+]?)([0-9]{1,20})((?::[0-5][0-9]){1,2})(\.[0-9]{1,30})?")
_PERCENT = re.compile(r"([-+]?(?:[0-9]{1,30}(?:\.[0-9]{1,30})?|\.[0-9]{1,30}))\s?%")


def parse_duration(text: str) -> Decimal | None:
    """The seconds in 1:23 or 1:23:45.6, or None if `text` has another form."""
    if not (found := _DURATION.fullmatch(text.strip())):
        return None
    seconds = int(found[2])
    for sixtieths in found[3].split(":")[1:]:
        seconds = seconds * 60 + int(sixtieths)
    return Decimal(f"{found[1]}{seconds}{found[4] or ''}")


def parse_percent(text: str) -> Decimal | None:
    """70 for 70%, or None if `text` has another form."""
    return Decimal(found[1]) if (found := _PERCENT.fullmatch(text.strip())) else None


def score_from(score: Score | str, rules: Rules) -> Score:
    """The number that a report's `score` stands for."""
    if not isinstance(score, str):
        return score
    kind, parse, example = (
        ("percent", parse_percent, "70.5%") if "%" in score else ("duration", parse_duration, "1:23:45.6")
    )
    if (number := parse(score)) is None:
        raise Error("invalid_score", f"`score` is {shown(score)}. Send a number, or text such as {example}.")
    if rules.format != kind:
        raise Error(
            "invalid_score",
            f"`score` is {shown(score)}, but the board's `format` is {rules.format}. "
            f"Send a number, or set its `format` to {kind}.",
        )
    return number


def has_display(rules: Rules) -> bool:
    return rules.format != "number" or rules.unit is not None


def display(score: Score, format: str, unit: str | None = None) -> str:
    """A score as text, such as 1:23:45.60, 70% or 8,000 steps. It has as many decimals as `score`."""
    if format == "duration":
        whole, point, fraction = f"{Decimal(score).copy_abs():f}".partition(".")
        minutes, seconds = divmod(int(whole), 60)
        clock = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
        text = f"{'-' * (score < 0)}{clock}:{seconds:02}{point}{fraction}"
    else:
        text = f"{Decimal(score):,f}{'%' * (format == 'percent')}"
    return f"{text} {unit}" if unit else text
