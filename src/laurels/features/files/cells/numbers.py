"""Parses numbers such as 1,234.50 or 1.234,50 exactly, without floats."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import polars as pl

from laurels.api import limits
from laurels.api.questions import Answer, Note
from laurels.features.files.questions import answer, asking, shown

PLACES = 18
EXACT = pl.Decimal(38, PLACES)

_PLAIN = r"(?-u)^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?$"
_OTHER_GROUPING = r" \u{a0}\u{202f}\u{2009}'’"


def _spelling(decimal: str, grouping: str) -> str:
    # Groups are of three digits, or in India of two before the last.
    grouped = rf"[1-9]\d{{0,2}}([{grouping}{_OTHER_GROUPING}]\d{{2,3}})*[{grouping}{_OTHER_GROUPING}]\d{{3}}"
    number = rf"^[-+]?((\d+|{grouped})([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d{{1,3}})?$"
    return number.replace(r"\d", "[0-9]")


SPELLINGS = {"point": _spelling(".", ","), "comma": _spelling(",", ".")}


def _tidied(cells: pl.Series) -> pl.Series:
    """Remove currency signs, and rewrite (5), 5- and −5 as -5."""
    cells = cells.str.replace_all(r"\s*\p{Sc}\s*", "").str.replace(r"^[−–]", "-")
    return cells.str.replace(r"^\((.+)\)$|^(.+)-$", "-$1$2")


def _unusual(rows: pl.DataFrame, role: str) -> pl.DataFrame:
    """The line and text of each cell that is not a bare whole number."""
    cells = rows[role]
    marked = cells.is_not_null() & cells.cast(pl.Int64, strict=False).is_null()
    return rows.select("line", text=pl.col(role)).filter(marked).cast({"text": pl.String})


@dataclass
class _Evidence:
    count: int = 0
    line: int = 0
    text: str = ""

    def add(self, rows: pl.DataFrame) -> None:
        if rows.height and not self.count:
            self.line, self.text = rows.row(0)
        self.count += rows.height


def find_decimal_mark(
    chunks: Iterable[pl.DataFrame], roles: list[str], separator: str | None, notes: list[Note]
) -> str:
    """Infer the decimal mark, `point` or `comma`, from all of a file's numbers. 1.234 alone is ambiguous."""
    only = {"point": _Evidence(), "comma": _Evidence()}
    either = {".": _Evidence(), ",": _Evidence()}
    has_bare = has_padded = False
    for rows in chunks:
        for role in (role for role in roles if role in rows):
            has_bare = has_bare or bool((rows[role].cast(pl.Int64, strict=False) != 0).any())
            marked = _unusual(rows, role)
            if marked.is_empty():
                continue
            texts = marked["text"]
            if texts.str.contains(r"[^0-9.,]").any():
                texts = _tidied(texts)
            point, comma = (texts.str.contains(spelling) for spelling in SPELLINGS.values())
            only["point"].add(marked.filter(point & ~comma))
            only["comma"].add(marked.filter(comma & ~point))
            for sign, evidence in either.items():
                unclear = point & comma & texts.str.contains(sign, literal=True)
                evidence.add(marked.filter(unclear))
                has_padded = has_padded or bool(texts.filter(unclear).str.ends_with("0").any())

    points, commas, dotted = only["point"].count, only["comma"].count, either["."].count
    unclear_cell = max(either.values(), key=lambda evidence: evidence.count)
    mark: str | None
    if commas > points:
        # In a file with decimal points, one mistyped 1,5 must not turn every 1.234 into 1234.
        mark = "comma" if separator == ";" or commas >= dotted else None
    elif points or not unclear_cell.count or separator in (",", None):
        mark = "point"
    elif dotted and either[","].count:
        mark = None
    elif has_bare and has_padded:
        # A program that writes 980 without a fraction would not pad 1.25 to 1.250, so that is 1250.
        mark = "comma" if dotted else "point"
    else:
        mark = "point" if dotted and separator != ";" and not has_bare else None
    if mark is None:
        raise asking(
            "invalid_file",
            f"Line {unclear_cell.line}: {shown(unclear_cell.text)} could have a fraction or a thousands "
            "separator.",
            *map(_decimal_mark, SPELLINGS),
        )
    if mark == "comma" or either[","].count:
        grouping = "point" if mark == "comma" else "comma"
        said = f"In numbers a {mark} comes before the fraction and a {grouping} separates thousands."
        # Where a number allows only one reading, the other is no choice.
        notes.append(Note(said, [] if only[mark].count else [_decimal_mark(grouping)]))
    return mark


def _decimal_mark(mark: str) -> Answer:
    return answer(f"A {mark} comes before the fraction", decimal_mark=mark)


def plain_numbers(cells: pl.Series, mark: str) -> pl.Series:
    """An integer column if every cell is one. Otherwise text such as -1234.50, with null for non-numbers."""
    wholes = cells.cast(pl.Int64, strict=False)
    if wholes.null_count() == cells.null_count():
        return wholes
    cells = cells.cast(pl.String)
    if mark == "point" and cells.str.contains(_PLAIN).all():
        return cells
    cells = _tidied(cells)
    grouping = "," if mark == "point" else "."
    texts = cells.str.replace_all(f"[{grouping}{_OTHER_GROUPING}]", "").str.replace(",", ".", literal=True)
    return texts.set(~cells.str.contains(SPELLINGS[mark]).fill_null(False), None)


def exact(numbers: pl.Series) -> pl.Series:
    """The result of `plain_numbers` as decimals, null where one is too large."""
    if numbers.dtype == pl.String and (numbers.str.len_bytes() > PLACES).any():
        # Replace the extra digits with a 1: for rounding, it only matters that they are not all zero.
        numbers = numbers.str.replace(rf"(\.\d{{{PLACES - 1}}})0*[1-9]\d*$", "${1}1")
    return numbers.cast(EXACT, strict=False)


def places(numbers: pl.Series) -> int:
    """The most decimals among these numbers. 1.50 has two, but 0.30000000000000004 is rounded and has one."""
    if numbers.dtype != pl.String:
        return 0
    written = numbers.str.len_bytes() - numbers.str.find(".", literal=True) - 1
    odd = numbers.str.contains("[eE]") | (written > limits.DECIMALS).fill_null(False)
    rest = canonical(numbers.filter(odd))
    needed = rest.str.len_bytes() - rest.str.find(".", literal=True) - 1
    return int(pl.concat([written.filter(~odd), needed]).fill_null(0).to_numpy().max(initial=0))


def canonical(numbers: pl.Series) -> pl.Series:
    """One text for each value, so that 1.50 and 1.5 match. It rounds to a board's most decimals."""
    if numbers.dtype != pl.String:
        return numbers.cast(pl.String)
    rounded = exact(numbers).round(limits.DECIMALS, mode="half_to_even").cast(pl.String)
    return rounded.str.strip_chars_end("0").str.strip_suffix(".")


def units(numbers: pl.Series, decimals: int) -> pl.Series:
    """Counts of 10**-decimals, rounded half to even. Null if out of range, or a fraction at 0 decimals."""
    counts = numbers
    if numbers.dtype == pl.String or decimals:
        values = exact(numbers)
        rounded = values.round(decimals, mode="half_to_even")
        counts = (rounded.to_physical() // 10 ** (PLACES - decimals)).cast(pl.Int64, strict=False)
        if not decimals:
            counts = counts.set((rounded != values).fill_null(False), None)
    return counts.set((counts < -limits.SCORE_UNITS).fill_null(False), None)


def billionths(numbers: pl.Series) -> pl.Series:
    """For a tiebreak. Null if its whole part is out of range."""
    values = exact(numbers).round(limits.DECIMALS, mode="half_to_even")
    counts: pl.Series = values.to_physical() // 10 ** (PLACES - limits.DECIMALS)
    return counts.set((counts.abs() // 10**limits.DECIMALS >= limits.SCORE_UNITS).fill_null(False), None)


def rounded(numbers: pl.Series, decimals: int) -> int:
    """How many of these numbers have more decimals."""
    if numbers.dtype != pl.String:
        return 0
    values = exact(numbers.filter(numbers.str.contains(rf"[eE]|\.[0-9]{{{decimals + 1}}}")))
    return int((values.round(decimals) != values).sum())


def why_not_a_number(role: str, cell: object, mark: str, decimals: int) -> Note:
    if cell is None:
        return Note(f"The {role} is empty.")
    numbers, subject = plain_numbers(pl.Series([str(cell)]), mark), f"The {role} {shown(cell)}"
    if numbers[0] is None:
        other = "comma" if mark == "point" else "point"
        if plain_numbers(pl.Series([str(cell)]), other)[0] is None:
            # It cannot be read as a time: 1.02.45 may have hours, or hundredths.
            is_dotted = re.fullmatch(r"\d\d?\.[0-5]\d\.\d\d?", str(cell))
            return Note(
                f"{subject} is not a number.{' Write a time with colons, as in 4:30.7.' if is_dotted else ''}"
            )
        return Note(f"{subject} is not a number with a decimal {mark}.", [_decimal_mark(other)])
    value = exact(numbers)[0]
    if value is not None and not decimals and abs(value) <= limits.SCORE_UNITS:
        answers = [answer("Scores may have fractions", decimals=None)]
        return Note(f"{subject} has a fraction, but must be whole.", answers)
    return Note(f"{subject} does not fit in 64 bits with {decimals} decimals.")
