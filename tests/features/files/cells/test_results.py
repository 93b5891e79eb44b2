"""Durations, percentages, outcomes and rounds, as text and as typed cells."""

import io
import uuid
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tests.features.files.cells.test_values import scores


def sheet(*rows, merged=(), width=None):
    """A cell is a value, or (value, format), or (result, format, formula)."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        page = book.add_worksheet()
        page.set_column(0, 9, width)
        for area in merged:
            page.merge_range(area, None)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                value, format, *formula = cell if type(cell) is tuple else (cell, "General")
                style = book.add_format({"num_format": format})
                page.write(row, column, *((*formula, style, value) if formula else (value, style)))
    return file.getvalue()


def parquet(int96=False, **columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), use_deprecated_int96_timestamps=int96)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "Name,Time\nbo,1:04:59\nada,49:05.25\ncy,DNF\n",
        "Name;Time\nbo;01:04:59\nada;49:05,25\ncy;dnf\n",
        "Name,Time\nbo,1h 04m 59s\nada,49m 05s 250ms\ncy,DNF\n",
        "Name,Time,Status\nbo,PT1H4M59S,OK\nada,2945.25,\ncy,,DNF\n",
        sheet(
            ("Name", "Time"),
            ("bo", (3899 / 86400, "[h]:mm:ss")),
            ("ada", (2945.25 / 86400, "mm:ss.00")),
            ("cy", "DNF"),
        ),
        parquet(
            Name=["bo", "ada", "cy"],
            Time=[timedelta(seconds=3899), timedelta(seconds=2945.25), None],
            Status=["", "", "DNF"],
        ),
        parquet(
            Name=["bo", "ada", "cy"],
            Time=[time(1, 4, 59), time(0, 49, 5, 250000), None],
            Status=["", "", "DNF"],
        ),
    ],
    ids=range(7),
)
def test_finish_times_rank_the_fastest_first(files, content):
    files.load(content)
    assert [(each.rank, each.player, each.score, each.outcome) for each in files.entries()] == [
        (1, "ada", Decimal("2945.25"), None),
        (2, "bo", 3899, None),
        (None, "cy", None, "DNF"),
    ]
    assert files.entries()[0].display.startswith("49:05.25")
    assert files.load(content).duplicate == 3


def test_durations_are_refused_by_a_board_of_plain_numbers(files):
    files.set_board()
    assert "--format duration" in files.refusal("Name,Time\nada,1:00\n").detail


@pytest.mark.parametrize(
    ("cells", "values", "format"),
    [
        (["E", "+2", "-3"], [0, 2, -3], "number"),
        (["70%", "8.5 %"], [70, 8.5], "percent"),
        (["9 / 10", "10 / 10"], [9, 10], "number"),
        (["１２．５", "３"], [12.5, 3], "number"),
        (["6½", "½", "2"], [6.5, 0.5, 2], "number"),
        (["58,5", "1:00,25", "-0:01"], [58.5, 60.25, -1], "duration"),
    ],
)
def test_scores_are_read_as_sports_spell_them(files, cells, values, format):
    files.load(scores(cells))
    assert (dict(files.top()), files.rules().format) == (
        {f"p{n}": each for n, each in enumerate(values)},
        format,
    )


@pytest.mark.parametrize(
    "cells", [["1", "1/2"], ["9/10", "9/20"], ["1:00", "1:75"], ["1", "5m"], ["1", "10²"]]
)
def test_a_score_with_two_meanings_is_a_bad_row(files, cells):
    assert files.refusal(scores(cells)).code == "invalid_score"


def test_tiebreaks_may_be_several_and_have_fractions(files):
    content = "name,score,a,b\nx,1,52.5,1:00\ny,1,52.5,0:59\nz,1,-0.25,0\nw,DNS,,\n"
    files.load(content, tiebreak_col=["a", "b"], rules={"tiebreak": ["desc", "asc"]})
    assert [each.tiebreak for each in files.entries()] == [[52.5, 59], [52.5, 60], [-0.25, 0], None]
    assert "compares 2" in files.refusal(content, tiebreak_col="a").detail


def test_a_column_a_round_adds_up(files):
    content = "Pos,Name,R1,R2,R3\n1,ada,70,69,70\n2,bo,70,70,70\n3,ed,60,--,\n"
    content += "CUT,cy,75,76,\nWD,di,,,\nDQ,flo,60,DQ,\n"
    result = files.load(content, parts="R1,R2,R3")
    assert (result.rows, result.ranks.matched, result.ranks.total) == (6, 3, 3)
    assert files.top()[:3] == [("ada", 209), ("bo", 210), ("ed", 60)]
    assert {each.outcome for each in files.entries()[3:]} == {"CUT", "WD", "DQ"}
    assert files.entries(details=True)[0].parts == {"R1": 70, "R2": 69, "R3": 70}
    assert files.load(content, parts=["R1", "R2", "R3"]).counted == 0


@pytest.mark.parametrize("format", ["csv", "json", "jsonl"])
@pytest.mark.parametrize("reports", [False, True])
def test_an_export_with_outcomes_and_tiebreaks_imports_back(files, format, reports):
    rules = {"format": "duration", "order": "asc", "ties": "dense", "tiebreak": ["desc", "asc"]}
    files.load("name,time,tb1,tb2\na,1:00.5,2.5,1\nb,1:00.5,2.5,1\nc,1:00.5,-1,0\nd,DNF,,\n", rules=rules)
    files.load(files.export(format=format, reports=reports), "copy", rules=rules)
    assert files.entries("copy") == files.entries()


def test_a_column_of_times_of_day_does_not_date_the_rows(files):
    content = sheet(("Name", "Time", "Points"), ("ada", (0.5, "h:mm"), 5))
    files.load(content, date="2026-03-01", rules={"windows": ["daily"]})
    assert files.top(period="2026-03-01") == [("ada", 5)]


@pytest.mark.parametrize(
    ("cell", "width", "score"),
    [
        ((25 / 3, "0.00", "=25/3"), None, "8.33"),
        ((25 / 3, '#,##0.0 "pts."', "=25/3"), None, "8.3"),
        ((25 / 3, "General", "=25/3"), None, "8.333333"),
        ((25 / 3, "General", "=25/3"), 5, "8.333"),
        ((0.1 + 0.2, "General", "=0.1+0.2"), None, "0.3"),
        ((2 / 3, "0.0%", "=2/3"), None, "66.7"),
        ((100 / 3 / 86400, "mm:ss.0", "=A9/3"), None, "33.3"),
        ((0.705, "0%"), None, "70.5"),
        ((8.125, "0.0"), None, "8.125"),
        (12345678.12, None, "12345678.12"),
        ((1.5, "h:mm:ss"), None, "129600"),
    ],
)
def test_a_formula_is_read_as_shown_and_a_typed_number_as_typed(files, cell, width, score):
    files.load(sheet(("Name", "Score"), ("ada", cell), width=width))
    assert str(files.top()[0][1]) == score


def test_a_sheets_long_ids_errors_and_merged_dates_are_kept(files):
    rows = [(76561198000000100, 2, (46095, "dd/mm/yyyy")), ("bo", 1), ("cy", ("#DIV/0!", "0", "=1/0"))]
    result = files.load(sheet(("player", "score", "date"), *rows, merged=["C2:C3"]), skip_bad=True)
    assert [(each.player, each.at.day) for each in files.entries()] == [("76561198000000100", 14), ("bo", 14)]
    assert "'#DIV/0!'" in result.skipped_rows[0].detail


@pytest.mark.parametrize("zone", [None, "+05:30"])
def test_parquets_instants_uuids_and_maps_are_read(files, zone):
    player, instant = uuid.UUID(int=2**127 + 5), datetime(2026, 3, 14, 11, 15, tzinfo=UTC)
    content = parquet(
        int96=zone is None,
        player=pa.array([player.bytes], pa.uuid()),
        at=pa.array([instant], pa.timestamp("ns", zone)),
        metrics=pa.array([[("wins", 2)]], pa.map_(pa.string(), pa.int64())),
    )
    files.load(content, rules={"timezone": "Asia/Tokyo", "weights": {"wins": 3}})
    assert [(each.player, each.score, each.at) for each in files.entries()] == [(str(player), 6, instant)]


@pytest.mark.parametrize(
    "content",
    [
        '{"standings": [{"pos": 1, "team": "Owls", "score": 9}]}',
        '{"standings": [\n{"pos": 1, "team": "Owls", "score": 9}\n]}',
        '{"cup": "x",\n "data": {"judges": [{"a": 1}, {"a": 2}], "table": [{"team": "Owls", "score": 9}]}}',
        '{"team": "Owls", "score": 9, "laps": [{"time": 1}, {"time": 2}]}',
    ],
)
def test_the_rows_of_a_json_document_are_found(files, content):
    files.load(content)
    assert files.top() == [("Owls", 9)]


def test_a_json_rows_inner_fields_are_columns(files):
    files.load(
        '[{"place": 1, "run": {"by": "ada", "times": {"real": "PT1M2S"}}}]',
        player="run.by",
        score="run.times.real",
    )
    assert files.top() == [("ada", 62)]
