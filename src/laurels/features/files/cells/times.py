"""Parses a column of times into microseconds, each with its `TimeKind`."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache, partial

import polars as pl

from laurels.api.questions import Answer, Note
from laurels.features.files.cells import dates
from laurels.features.files.cells.texts import without_missing
from laurels.features.files.questions import answer, asking, shown
from laurels.rules.records import TimeKind
from laurels.rules.times import DAY, LAST_DAY, SECOND, day_number

_SPREADSHEET_EPOCH = day_number(date(1899, 12, 30))
# A year before 100 is a two-digit year that was misread.
_FIRST, _LAST = day_number(date(100, 1, 1)) * DAY, LAST_DAY * DAY

# Large files are written by programs, nearly always in one of these.
_ISO = r"^\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d:\d\d(?:\.\d+)?(Z|[-+]\d\d(?::?\d\d)?)?)?$"
_CLOCK = (
    r"^(?<date>.*?)(?:(?:t|[\s,_]+)(?<hour>[0-9]{1,2})"
    r"(?::(?<minute>[0-5][0-9])(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)?\s*(?<half>[ap]\.?m\.?)?"
    r"|\s*(?<bare_half>[ap]\.?m\.?))"
    r"\s*(?<utc>z|utc|gmt)?\s*(?:(?<sign>[-+])(?<hours>[01]?[0-9])(?::?(?<minutes>[0-5][0-9]))?)?"
    r"(?:\s*utc|\s*\(.*\))?(?<year>\s[0-9]{4})?)?$"
)
NO_TIMES = answer("The dates do not matter", at="")


def _in_order(text: str, order: str) -> Answer:
    return answer(f"Dates are {dates.ORDERS[order]}", date_format=dates.format_like(text, order))


def _timed(at: pl.Expr, kind: TimeKind | pl.Expr) -> list[pl.Expr]:
    kinds = kind if isinstance(kind, pl.Expr) else pl.lit(int(kind))
    return [pl.when(at.is_between(_FIRST, _LAST)).then(at).alias("at"), kinds.cast(pl.Int8).alias("kind")]


def _by_format(cells: pl.Series, spelling: str) -> pl.DataFrame:
    if re.search(r"%[:#]*z|%[s+]|Z$", spelling):
        kind = TimeKind.INSTANT
    else:
        kind = TimeKind.WALL if re.search(r"%-?[HIklTRrXc]", spelling) else TimeKind.DATE
    try:
        moments = cells.str.to_datetime(spelling, time_unit="us", strict=False)
    except pl.exceptions.PolarsError as error:
        raise asking(
            "invalid",
            f"The date format {shown(spelling)} is not valid. Write one such as '%d/%m/%Y %H:%M'.",
            answer("The dates have another format", date_format=...),
        ) from error
    return moments.to_frame("at").select(_timed(pl.col("at").dt.epoch("us"), kind))


def _by_clock(texts: pl.Series) -> pl.DataFrame:
    """Split each text into its `date` text and `at`, which is the time of day minus any UTC offset."""
    lowered = texts.str.to_lowercase().str.replace(r"^(\d{8})t?(\d\d)(\d\d)(\d\d)(z?)$", "$1 $2:$3:$4$5")
    parts = lowered.str.extract_groups(_CLOCK).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64).fill_null(0)

    half = pl.coalesce("half", "bare_half").str.head(1)
    hour = (
        pl.when(half.is_null() & (number("hour") < 24))
        .then(number("hour"))
        .when(half.is_not_null() & (number("hour") <= 12))
        .then(number("hour") % 12 + (half == "p") * 12)
    )
    offset = (number("hours") * 60 + number("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    fraction = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    at = ((hour * 60 + number("minute") - offset) * 60 + number("second")) * SECOND + fraction
    kind = (
        pl.when(pl.col("hour").is_null())
        .then(int(TimeKind.DATE))
        .when(pl.col("utc").is_null() & pl.col("sign").is_null())
        .then(int(TimeKind.WALL))
        .otherwise(int(TimeKind.INSTANT))
    )
    return parts.select(*_timed(at, kind), date=pl.col("date") + pl.col("year").fill_null(""))


def _by_count(texts: pl.Series) -> pl.DataFrame:
    """Parse Unix times, with the unit inferred from their length, and spreadsheets' serial dates."""
    parts = texts.str.extract_groups(r"^(?<whole>[0-9]{5,19})(?:[.,](?<fraction>[0-9]+))?$").struct.unnest()
    length, whole = pl.col("whole").str.len_bytes(), pl.col("whole").cast(pl.Int64, strict=False)
    nanos = pl.col("fraction").str.pad_end(9, "0").str.head(9).cast(pl.Int64).fill_null(0)
    at = (
        pl.when((length == 5) & whole.is_between(20_000, 80_000))
        .then((whole + _SPREADSHEET_EPOCH) * DAY + (nanos * 86_400 + 10**9 // 2) // 10**9 * SECOND)
        .when(length.is_between(9, 10))
        .then(whole * SECOND + nanos // 1000)
        .when(length.is_between(12, 13))
        .then(whole * 1000 + nanos // 10**6)
        .when(length.is_between(15, 16))
        .then(whole)
        .when(length >= 18)
        .then(whole // 1000)
    )
    days = pl.when(nanos == 0).then(int(TimeKind.DATE)).otherwise(int(TimeKind.WALL))
    return parts.select(_timed(at, pl.when(length == 5).then(days).otherwise(int(TimeKind.INSTANT))))


class TimeReader:
    """Reads a file's times in two steps, because any row may settle whether the day comes first."""

    def __init__(self, date_format: str | None, this_year: int) -> None:
        self._format = date_format
        self._readings = cache(partial(dates.readings, this_year=this_year))
        self._order = dates.order_in(date_format or "")

    def split(self, cells: pl.Series) -> pl.DataFrame:
        """`at` (null if unreadable) and `kind`. Beside a `date`, `at` is a time of day until `finish`."""
        if cells.dtype in (pl.Date, pl.Datetime):
            zoned = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone is not None
            kind = TimeKind.DATE if cells.dtype == pl.Date else TimeKind.INSTANT if zoned else TimeKind.WALL
            times = cells.to_frame("at").select(_timed(pl.col("at").dt.epoch("us"), kind))
        else:
            cells = without_missing(cells.cast(pl.String).str.strip_chars())
            times = self._split_texts(cells)
        untimed = pl.lit(cells.is_null())
        return times.with_columns(
            at=pl.when(untimed).then(0).otherwise("at"),
            kind=pl.when(untimed).then(int(TimeKind.UNTIMED)).otherwise("kind").cast(pl.Int8),
        )

    def recognises(self, cells: pl.Series) -> bool:
        """Whether most of the first cells are times, for a column whose name could mean a duration."""
        sample = cells.drop_nulls().head(100)
        if sample.cast(pl.String).str.contains(r"^[0-9]{1,7}([.,][0-9]*)?$").all():
            return False
        times = self.split(sample)
        if "date" in times:
            dated = [text is None or bool(self._readings(text)) for text in times["date"]]
            times = times.filter(dated)
        return 2 * times["at"].count() > len(sample)

    def _split_texts(self, cells: pl.Series) -> pl.DataFrame:
        spelling = self._format
        if not spelling and (iso := re.match(_ISO, next(iter(cells.drop_nulls().head(1)), ""))):
            zone = {None: "", "Z": "Z"}.get(iso[2], "%#z")
            spelling = f"%Y-%m-%d{iso[1]}%H:%M:%S%.f{zone}" if iso[1] else "%Y-%m-%d"
        times = _by_format(cells, spelling) if spelling else _by_count(cells)
        left = (times["at"].is_null() & cells.is_not_null()).arg_true()
        if left.is_empty():
            return times
        rest = cells.gather(left)
        distinct = rest.unique()
        clocks = _by_clock(distinct).with_columns(text=distinct)
        found = rest.to_frame("text").join(clocks, on="text", how="left", maintain_order="left")
        times = times.with_columns(date=pl.lit(None, pl.String))
        return pl.DataFrame([column.scatter(left, found[column.name]) for column in times.get_columns()])

    def settle_order(self, chunks: Iterable[pl.DataFrame], notes: list[Note]) -> None:
        """Choose the order of day, month and year that fits every date, or raise if that is unclear."""
        lines: dict[str, int] = {}
        for rows in chunks:
            if "date" in rows and not self._order:
                firsts = rows.select("date", "line").drop_nulls().unique("date", keep="first")
                lines = dict(firsts.sort("line").iter_rows()) | lines
        fitting, settled_by, unclear = list(dates.ORDERS), "", ""
        for text in sorted(lines, key=lines.__getitem__):
            found = self._readings(text)
            still = [order for order in fitting if order in found]
            if found and not still:
                raise asking(
                    "invalid_time",
                    f"Line {lines[text]}: {shown(text)} is {dates.ORDERS[next(iter(found))]}, but "
                    f"{shown(settled_by)} on line {lines[settled_by]} is not. Correct one.",
                    _in_order(settled_by, fitting[0]),
                    _in_order(text, next(iter(found))),
                    NO_TIMES,
                )
            if found and still != fitting:
                fitting, settled_by = still, text
        for text in lines:
            if len({self._readings(text).get(order) for order in fitting}) > 1:
                unclear = min(unclear or text, text, key=lines.__getitem__)
        if unclear:
            raise asking(
                "invalid_time",
                f"Line {lines[unclear]}: the date {shown(unclear)} can be read more than one way, and no "
                "other row settles it.",
                *(_in_order(unclear, order) for order in fitting),
                NO_TIMES,
            )
        if len(fitting) == 1:
            notes.append(Note(f"Dates are {dates.ORDERS[fitting[0]]}, as {shown(settled_by)} shows."))
        self._order = self._order or fitting[0]

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Add each `date` to its `at`."""
        if "date" not in rows:
            return rows
        texts = rows["date"].drop_nulls().unique()
        days = (self._readings(text).get(self._order or "dmy") for text in texts)
        midnights = pl.Series([day and day_number(day) * DAY for day in days], dtype=pl.Int64)
        midnight = pl.col("date").replace_strict(texts, midnights, default=0, return_dtype=pl.Int64)
        return rows.with_columns(_timed(pl.col("at") + midnight, pl.col("kind"))).drop("date")
