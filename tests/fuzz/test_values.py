"""Each parser of one value gives a right answer or an `Error`, whatever the text."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction

import polars as pl
from hypothesis import strategies as st

from laurels.api import limits
from laurels.api.boards import Rules, Season
from laurels.api.errors import Error
from laurels.api.reports import encoded_meta
from laurels.api.values import decode_json, decode_meta, encode_json
from laurels.features.digests.messages import templates
from laurels.features.files.cells import dates, numbers
from laurels.features.files.cells.times import TimeReader
from laurels.rules.periods import Calendar, check_window
from laurels.rules.records import TimeKind
from laurels.rules.times import DAY, FIRST_DAY, LAST_DAY, date_of, micros, parse_time
from tests.fuzz.fuzzing import fuzzed, texts_like

TIMES = texts_like("2026-03-14", "2026-03-14T20:15:00.5+01:00", "0002-01-01 00:00", "9997-12-31T23:59:59Z")
WRITTEN_TIMES = TIMES | texts_like(
    "14.03.2026", "3/14/26 8:15 PM", "Sat, 14 Mar 2026 11:15:00 GMT", "1773486900000", "46095.84375"
)
ZONES = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
MOMENTS = st.datetimes(datetime(1000, 1, 1), datetime(9000, 1, 1), timezones=ZONES)
WINDOWS = ["all", "daily", "weekly", "monthly", "yearly", "season", "last90d", "streak2d"]
CALENDARS = [
    Calendar(Rules(seasons=[Season("S1", "2026-01-01", "2026-04-01T12:00")], **rules))
    for rules in ({}, {"timezone": "Pacific/Apia", "day_start": "23:59", "week_start": "sunday"})
]


def units_of(texts, mark, decimals):
    return numbers.units(numbers.plain_numbers(pl.Series(texts), mark), decimals).to_list()


def times_of(texts, date_format=None):
    reader = TimeReader(date_format, 2026)
    rows = reader.split(pl.Series(texts)).with_row_index("line")
    reader.settle_order([rows], [])
    return reader.finish(rows)["at"].to_list()


@fuzzed(300, text=TIMES)
def test_a_reports_time_is_refused_or_is_the_one_written(text):
    with suppress(Error):
        kind, time = parse_time(text)
        assert FIRST_DAY <= time // DAY <= LAST_DAY
        assert kind == TimeKind.INSTANT or str(date_of(time // DAY)) == text[:10]


@fuzzed(
    300,
    calendar=st.sampled_from(CALENDARS),
    window=st.sampled_from(WINDOWS) | texts_like(*WINDOWS),
    name=TIMES | texts_like("2026-W53", "0002-W01", "9997-W52", "2026-03", "9997", "S1", "previous"),
)
def test_a_period_is_refused_or_is_found_again_by_its_name(calendar, window, name):
    try:
        check_window(window)
        period = calendar.find(window, name, micros(datetime(2026, 3, 4, tzinfo=UTC)))
    except Error:
        return
    assert period.starts <= period.ends
    if FIRST_DAY + 7 < period.last_day < LAST_DAY - 7:
        assert calendar.named(window, period.name) == period


@fuzzed(
    300, text=texts_like("{name}: {score:,} {{{movement:+,}}}", "{score!r}", "{player.x}{0[1]}{rank:{x}}")
)
def test_a_template_is_refused_or_can_be_filled(text):
    with suppress(Error):
        template = templates.parse(text, "text")
        values = dict.fromkeys(templates.FIELDS, 1234)
        assert templates.fill(template, values) == text.format(**values)


@fuzzed(
    300, text=texts_like('{"a": [1, 0.10, -2.5e-7]}', "0.12345678901234567890123", "18446744073709551616")
)
def test_meta_is_refused_or_comes_back_equal(text):
    with suppress(Error, ValueError, ArithmeticError):
        sent = decode_json(text)
        assert decode_json(encode_json(decode_meta(encoded_meta(sent)))) == sent


@fuzzed(
    150,
    texts=st.lists(
        texts_like("1234.5", "-0.5", "1e3", "9223372036854775807", "0." + "0" * 16 + "5"), min_size=1
    ),
    decimals=st.integers(0, limits.DECIMALS),
)
def test_a_plain_number_in_a_file_is_refused_or_rounded_half_to_even(texts, decimals):
    for text, units in zip(texts, units_of(texts, "point", decimals), strict=True):
        if units is None:
            assert numbers.why_not_a_number("score", text, "point", decimals)
        elif set(text) <= set("0123456789.e+-") and not text.endswith("-"):
            assert units == round(Fraction(text) * 10**decimals), text


@fuzzed(
    100,
    values=st.lists(st.decimals(-(10**9), 10**9, places=12), min_size=1),
    decimals=st.integers(1, limits.DECIMALS),
    grouping=st.sampled_from(["", ".", " ", "'"]),
)
def test_a_number_with_a_decimal_comma_is_rounded_half_to_even(values, decimals, grouping):
    texts = [f"{value:,f} €".translate(str.maketrans({",": grouping, ".": ","})) for value in values]
    assert units_of(texts, "comma", decimals) == [round(Fraction(value) * 10**decimals) for value in values]


@fuzzed(300, text=WRITTEN_TIMES)
def test_a_date_is_read_only_from_numbers_that_it_holds(text):
    for day in dates.readings(text.lower(), 2026).values():
        assert f"{day.year % 100:02}" in text and str(day.day) in text


@fuzzed(
    100,
    texts=st.lists(WRITTEN_TIMES, min_size=1, max_size=4),
    date_format=st.none() | texts_like("%d.%m.%Y", "%Y-%m-%dT%H:%M:%S%.f%z", "%s", "%j %y %I%p"),
)
def test_a_column_of_times_is_refused_or_is_in_range(texts, date_format):
    with suppress(Error):
        assert all(FIRST_DAY <= at // DAY <= LAST_DAY for at in times_of(texts, date_format) if at)


@fuzzed(
    40,
    moments=st.lists(MOMENTS, min_size=1),
    spelling=st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S.%f%z", "%a, %d %b %Y %H:%M:%S.%f %z", "%B %d, %Y %I:%M:%S.%f %p %z"]
    ),
)
def test_a_column_of_times_gives_back_what_was_written(moments, spelling):
    assert times_of([each.strftime(spelling) for each in moments]) == list(map(micros, moments))
    assert [parse_time(each.isoformat())[1] for each in moments] == list(map(micros, moments))
