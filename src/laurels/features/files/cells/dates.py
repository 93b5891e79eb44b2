"""Reading the date in a cell. A file has few distinct dates, so this works on one at a time."""

import re
from contextlib import suppress
from datetime import date

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, len(name))
}
_NOISE = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|at|the)\b|[年月日]")


def readings(text: str, this_year: int) -> dict[str, date]:
    """The possible dates for lower-case `text`, by field order: 01/02/2026 has a `dmy` and an `mdy` one."""
    if re.fullmatch(r"(1[89]|2\d)\d{6}", text):
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    parts = re.findall(r"[0-9]{1,4}|[^\s,./0-9-]+", _NOISE.sub(" ", text))
    months = [_MONTH_NUMBERS[part] for part in parts if part in _MONTH_NUMBERS]
    digits = [part for part in parts if part.isascii() and part.isdigit()]
    if len(parts) != 3 or len(months) + len(digits) != 3 or len(months) > 1:
        return {}
    if months:
        year, day = digits if len(digits[0]) == 4 else digits[::-1]
        fields = dict.fromkeys(ORDERS, (year, str(months[0]), day))
    elif len(digits[0]) == 4:
        fields = dict.fromkeys(ORDERS, (digits[0], digits[1], digits[2]))
    else:
        first, second, third = digits
        fields = {"dmy": (third, second, first), "mdy": (third, first, second)}
        if re.fullmatch(r"\d\d-\d\d-\d\d", text):
            fields["ymd"] = (first, second, third)
    found = {}
    for order, (year, month, day) in fields.items():
        if len(year) in (2, 4):
            with suppress(ValueError):
                found[order] = date(_full_year(year, this_year), int(month), int(day))
    return found


def _full_year(year: str, this_year: int) -> int:
    """Expand a two-digit year to the latest match up to next year: in 2026, 27 is 2027 and 28 is 1928."""
    return int(year) if len(year) == 4 else this_year + 1 - (this_year + 1 - int(year)) % 100


def order_in(date_format: str) -> str | None:
    """The order of a format such as %d/%m/%Y."""
    letters = "".join(re.findall(r"%-?([dmyY])", date_format)).lower()
    return letters if letters in ORDERS else None


def format_like(text: str, order: str) -> str:
    """The format that reads an all-digit date such as `text` in this order."""
    year = "%Y" if re.search(r"\d{4}", text) else "%y"
    between = next(iter(re.findall(r"\d([./-])", text)), "/")
    return between.join({"d": "%d", "m": "%m", "y": year}[letter] for letter in order)
