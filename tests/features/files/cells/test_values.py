"""Numbers and times, as people write them."""

import io
import random
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction

import polars as pl
import pytest


def scores(cells, separator=","):
    return f"player{separator}score\n" + "".join(f'p{n}{separator}"{cell}"\n' for n, cell in enumerate(cells))


def times(*cells):
    return "player,score,date\n" + "".join(f'p{n},1,"{cell}"\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    "content",
    [
        "player,score\na,9007199254740992\nb,9007199254740993\n",
        "player,score\na,9007199254740992.0\nb,9.007199254740993e15\n",
        '{"player":"a","score":9007199254740992.0}\n{"player":"b","score":9007199254740993}\n',
    ],
)
def test_no_score_passes_through_a_float(files, content):
    files.load(content)
    assert files.top() == [("b", 9007199254740993), ("a", 9007199254740992)]
    assert files.exported_rows()[0]["score"].startswith("9007199254740993")


@pytest.mark.parametrize(
    ("cells", "decimals"),
    [
        (["1", "2"], 0),
        (["1.50", "2"], 2),
        (["0.30000000000000004"], 1),
        (["1e-3", "5"], 3),
        (["0.1234567891"], 9),
    ],
)
def test_a_new_board_takes_its_decimals_from_the_file(files, cells, decimals):
    files.load(scores(cells))
    assert files.rules().decimals == decimals


def test_extra_digits_round_half_to_even(files):
    generator = random.Random(1)
    cells = ["0.125", "0.135", "-0.125", "0.125000000000000000000001", "92233720368547758.07"]
    cells += [f"{generator.randint(-999, 999)}.{generator.randint(0, 999):03}" for _ in range(300)]
    result = files.load(scores(cells), rules={"decimals": 2})
    inexact = sum(round(Fraction(cell), 2) != Fraction(cell) for cell in cells)
    assert f"{inexact} of the scores were rounded to 2 decimals." in result.choices
    assert dict(files.top()) == {f"p{n}": round(Fraction(cell), 2) for n, cell in enumerate(cells)}


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1.5", "--decimals"),
        ("9223372036854775808", "64 bits"),
        ("-9223372036854775808", "64 bits"),
        ("1e400", "64 bits"),
        ("NaN", "not a number"),
        ("12,34,5", "not a number"),
        ("١٢", "not a number"),
        ("", "empty"),
    ],
)
def test_a_board_without_decimals_takes_only_whole_numbers(files, cell, cause):
    files.set_board()
    error = files.refusal(scores(["2.0", cell]), rules={"decimals": 0})
    assert error.code == "invalid_score" and error.detail.startswith("Line 3: ") and cause in error.detail
    assert files.top() == []


@pytest.mark.parametrize(
    ("separator", "cells", "first"),
    [
        (",", ["1.234", "5"], "1.234"),
        (",", ["1,234", "5"], "1234"),
        (",", ["1,234", "0,5"], "1.234"),
        (",", ["12,34,567"], "1234567"),
        (";", ["1.234", "2,5"], "1234"),
        (";", ["1.234", "1.234.567"], "1234"),
        (";", ["1.234", "2.5"], "1.234"),
        (";", ["1.234", "1.250", "980"], "1234"),
        (";", ["1'234.5"], "1234.5"),
        ("\t", ["1.234", "2.345"], "1.234"),
    ],
)
def test_other_rows_settle_what_a_mark_means(files, separator, cells, first):
    files.load(scores(cells, separator))
    assert dict(files.top())["p0"] == Decimal(first)


@pytest.mark.parametrize(("separator", "cells"), [(";", ["1.234", "5"]), (",", ["1.234", "2.345", "1,5"])])
def test_a_mark_that_nothing_settles_is_asked_about(files, separator, cells):
    detail = files.refusal(scores(cells, separator)).detail
    assert detail.startswith("Line 2: '1.234'") and "--decimal-mark" in detail
    files.load(scores(cells, separator), decimal_mark="comma")
    assert dict(files.top())["p0"] == 1234


SPELLINGS = {
    # The board is in Tokyo, so times with and without an offset differ.
    "2026-03-13T15:00:00": [
        *("2026-03-14", "2026/3/14", "20260314", "14/03/2026", "3/14/2026", "14.03.2026", "3/14/26", "46095"),
        *(
            "14 March 2026",
            "Saturday, March 14th, 2026",
            "14-Mar-26",
            "2026年3月14日",
            "3/14/2026 12:00:00 AM",
        ),
    ],
    "2026-03-14T11:15:00": [
        *(
            "2026-03-14T20:15:00",
            "2026-03-14 20:15",
            "3/14/2026 8:15 PM",
            "14.03.2026, 20:15:00",
            "46095.84375",
        ),
        *("March 14, 2026 at 8:15pm", "Sat Mar 14 20:15:00 2026", "20260314T201500", "2026-03-14T11:15:00Z"),
        *("2026-03-14T06:15:00-05:00", "2026-03-14 16:45:00+0530", "2026-03-14 11:15:00+00", "1773486900"),
        *("Sat, 14 Mar 2026 11:15:00 GMT", "2026-03-14 11:15:00 UTC", "1773486900000", "1773486900000000"),
        "Sat Mar 14 2026 12:15:00 GMT+0100 (Central European Standard Time)",
    ],
    "2026-03-14T11:15:00.123456": ["2026-03-14T11:15:00.123456789Z", "1773486900.123456"],
    "1916-07-01T15:00:00": ["1916-07-02", "2 July 1916"],
}


@pytest.mark.parametrize("instant", SPELLINGS)
def test_usual_spellings_of_a_time_agree(files, instant):
    expected = datetime.fromisoformat(instant).replace(tzinfo=UTC)
    for number, spelling in enumerate(SPELLINGS[instant]):
        files.load(times(spelling), f"b{number}", rules={"timezone": "Asia/Tokyo"})
        assert files.entries(f"b{number}")[0].at == expected, spelling


def test_each_row_keeps_its_own_kind_of_time(files):
    cells = ["2026-03-14T11:15:00Z", "2026-03-14T20:15:00", "2026-03-14T06:15:00-05:00", "14 Mar 2026 20:15"]
    for start in range(len(cells)):
        files.load(times(*cells[start:], *cells[:start]), f"b{start}", rules={"timezone": "Asia/Tokyo"})
        assert {entry.at for entry in files.entries(f"b{start}")} == {
            datetime(2026, 3, 14, 11, 15, tzinfo=UTC)
        }


def test_typed_times_keep_their_zone(files):
    moment = pl.Series([datetime(2026, 3, 14, 11, 15, 0, 7)]).dt.replace_time_zone("America/New_York")
    file = io.BytesIO()
    pl.DataFrame({"player": [7], "score": [Decimal("1.10")], "at": moment}).write_parquet(file)
    files.load(file.getvalue())
    (entry,) = files.entries()
    assert (entry.player, str(entry.score)) == ("7", "1.10")
    assert entry.at == datetime(2026, 3, 14, 15, 15, 0, 7, tzinfo=UTC)


@pytest.mark.parametrize(("later", "month"), [("13/02/2026", 2), ("02/13/2026", 1)])
def test_any_row_settles_whether_the_day_comes_first(files, later, month):
    files.load(times("01/02/2026", later))
    assert files.entries()[0].at.month == month


def test_dates_that_read_both_ways_need_a_format(files):
    content = times("01/01/2026", "01/02/2026 10:00")
    detail = files.refusal(content, skip_bad=True).detail
    assert detail.startswith("Line 3: ") and "'01/02/2026'" in detail and "--date-format %d/%m/%Y" in detail
    files.load(content, date_format="%d/%m/%Y")
    assert files.entries()[1].at == datetime(2026, 2, 1, 10, tzinfo=UTC)


def test_dates_in_both_orders_are_refused(files):
    detail = files.refusal(times("13/01/2026", "01/13/2026"), skip_bad=True).detail
    assert "Line 3" in detail and "line 2" in detail


def test_a_format_reads_an_unusual_spelling(files):
    files.load(times("073 of 2026, 20h15"), date_format="%j of %Y, %Hh%M")
    assert files.entries()[0].at == datetime(2026, 3, 14, 20, 15, tzinfo=UTC)
    assert files.refusal(times("2026-03-14"), date_format="%Y-%m-%d %H").code == "invalid"


@pytest.mark.parametrize(
    "cell",
    ["2026-02-30", "soon", "2026-03-14 25:00", "2026-03-14 10:00 EST", "March 2026", "12", "2030-01-01"],
)
def test_what_is_not_a_past_time_is_a_bad_row(files, cell):
    error = files.refusal(times("2026-03-14", cell))
    assert error.code == "invalid_time" and error.detail.startswith("Line 3: ")
