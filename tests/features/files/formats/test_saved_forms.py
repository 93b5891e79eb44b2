"""However a table was saved, it gives the clean file's result."""

import bz2
import gzip
import io
import json
import lzma
import re
import tarfile
import unicodedata
import zipfile
from datetime import date
from decimal import Decimal

import polars as pl
import pytest
import xlsxwriter

from laurels.api import limits
from laurels.features.files.formats import delimited

CLEAN = "player,score,date\n007,1234.5,2026-03-14\nJosé Müller,80.25,2026-03-01\n7,-3,2026-03-02\n"
EXPECTED = [
    ("007", Decimal("1234.5"), "2026-03-14"),
    ("José Müller", Decimal("80.25"), "2026-03-01"),
    ("7", -3, "2026-03-02"),
]
OBJECTS = [{"player": player, "score": float(score), "date": day} for player, score, day in EXPECTED]
TYPED = [(player, float(score), date.fromisoformat(day)) for player, score, day in EXPECTED]


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


SHEET = [("player", "score", "date"), *TYPED]
PARQUET = parquet(pl.DataFrame(TYPED, schema=SHEET[0], orient="row"))
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands with points": CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands with spaces": CLEAN.replace("1234", "1\u202f234").replace("-3", "−3"),
    "accounting": CLEAN.replace("-3", "($3.00)").replace("80.25", "$80.25"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "title": 'Spring cup, final; "results\nDate,2026-03-15\n\n' + CLEAN,
    "padded title": "Score,,\n,,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n"),
    "letter case": CLEAN.replace("player,score,date", "Player ID, SCORE ,Date"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("80.25", '"80.25"'),
    "trailing separators": CLEAN.replace("\n", ",\n").replace("date,", "date"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "zeros kept by formula": CLEAN.replace("007", '"=""007"""'),
    "gzip": gzip.compress(CLEAN.encode()),
    "json lines": "\n".join(map(json.dumps, OBJECTS)),
    "json array": json.dumps(OBJECTS, indent=2),
    "parquet": PARQUET,
    "gzipped parquet": gzip.compress(PARQUET),
    "xlsx": workbook(scores=SHEET),
    "xlsx with notes and a title": workbook(notes=[("Read me",)], scores=[("Spring cup",), (), *SHEET]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_result_and_repeats_the_clean_file(files, form):
    assert files.load(FORMS[form]).rows == 3
    assert [(entry.player, entry.score, str(entry.at.date())) for entry in files.entries()] == EXPECTED
    assert files.load(CLEAN).duplicate == 3


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("José", "cp1252"),
        ("Łukasz", "cp1250"),
        ("Иван Петров", "cp1251"),
        ("田中さくら", "cp932"),
        ("José", "utf-16"),
        ("ada", "utf-16-le"),
        ("ada", "utf-16-be"),
    ],
)
def test_text_that_is_not_utf_8_is_refused_until_its_encoding_is_named(files, name, encoding):
    scores, friends = f"player,score\n{name},1\n".encode(encoding), f"{name},bo\n".encode(encoding)
    for refusal in (files.refusal(scores, skip_bad=True), files.refusal(friends, files.load_friends)):
        assert "not UTF-8" in refusal.detail and "--encoding" in refusal.detail
    files.load(scores, encoding=encoding)
    files.load_friends(friends, encoding=encoding)
    assert (files.top(), files.friends("bo")) == ([(name, 1)], [name])


def test_a_byte_order_mark_never_joins_an_id(files):
    files.load_friends("ada,bo\n".encode("utf-8-sig"), encoding="utf8")
    marked = "\ufeffcy,bo".encode("utf-16-le")
    assert "--encoding" in files.refusal(marked, files.load_friends, encoding="utf-16-be").detail
    assert "byte-order mark" in files.refusal(marked, files.load_friends, encoding="utf-16-le").detail
    files.load_friends(marked, encoding="utf-16", verbatim=True)
    assert files.friends("bo") == ["ada", "cy"]


@pytest.mark.parametrize(
    "second", ["a,2\n", '"a","2"\n', "\na,2\n", "player,score\na,2\n", '"player","score"\na,2\n']
)
def test_joined_files_read_as_one(files, second):
    files.load(f"\ufeffplayer,score\na,1\n\ufeff{second}", rules={"keep": "sum"})
    assert files.top() == [("a", 3)]


def test_joined_json_lines_and_friend_lists_read_as_one(files):
    files.load('\ufeff{"player": "a", "score": 1}\n\ufeff{"player": "b", "score": 2}\n')
    files.load_friends("\ufeffplayer,friend\na,b\n\ufeffplayer,friend\nc,b\n")
    assert (files.top(), files.friends("b")) == ([("b", 2), ("a", 1)], ["a", "c"])
    assert files.refusal("player", files.friends).code == "player_not_found"


def test_verbatim_keeps_a_mark_inside_a_file(files):
    files.load("player,score\na,1\n\ufeffa,2\n", verbatim=True)
    assert files.top() == [("\ufeffa", 2), ("a", 1)]


@pytest.mark.parametrize("options", [{}, {"count": True}])
@pytest.mark.parametrize(
    "end", ["Total,3\nAverage,1.5\n", "Total,3\nSource: the club\n", "Mean:,1.5\nMax,2\nSUM,3\n"]
)
def test_a_block_of_totals_at_the_end_is_bad_rows(files, monkeypatch, end, options):
    content = "player,score\na,1\nMax,2\n" + end
    assert files.refusal(content, **options).detail.startswith("Line 4: ")
    monkeypatch.setattr(delimited, "BLOCK_CELLS", 6)
    assert files.load(content, skip_bad=True, **options).skipped == end.count("\n")
    assert sorted(dict(files.top())) == ["Max", "a"]


def test_a_total_above_other_players_is_a_player(files):
    assert files.load("player,score\nTotal,3\na,1\nMax,2\n").counted == 3


def test_a_packed_file_is_to_be_unpacked(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("scores.csv", CLEAN)
    assert "Unzip it" in files.refusal(file.getvalue()).detail
    assert "bzip2. Unpack it" in files.refusal(bz2.compress(CLEAN.encode())).detail
    assert "xz. Unpack it" in files.refusal(lzma.compress(CLEAN.encode())).detail
    assert "tar. Unpack it" in files.refusal(gzip.compress(tarfile.TarInfo("scores.csv").tobuf())).detail


def test_a_codec_that_is_not_for_text_is_refused(files):
    assert "not a text encoding" in files.refusal(CLEAN, encoding="rot13").detail


def test_a_stray_byte_far_into_a_file_is_shown_and_nothing_is_stored(files):
    content = ("player,score\n" + "a-player-with-a-long-id,1\n" * 20_000 + "Zoë,2\n").encode("cp1252")
    detail = files.refusal(content).detail
    assert "a letter of 'Zo\ufffd,2' cannot" in detail
    assert files.service.rules_of("b") is None


def test_a_workbook_date_names_its_day_wherever_days_start(files):
    files.load(workbook(scores=SHEET), rules={"windows": ["daily"], "day_start": "04:00"})
    assert files.top(period="2026-03-02") == [("7", -3)]


def test_a_sheet_can_be_named(files):
    content = workbook(March=SHEET, April=[("player", "score"), ("bo", 2)])
    assert "April" in files.refusal(content, sheet="May").detail
    files.load(content, sheet="april")
    assert files.top() == [("bo", 2)]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('Title\n\nplayer,score,note\nada,1,"two\nlines"\n\nbo,x,\n', 7),
        ('player,score,note\nada,1,5" nail\nbo,x,\n', 3),
        ("player,score\r\n\r\nada,1\r\nSmith, Jo,2\r\n", 4),
        ('player,score\nada,1\n"Jo" Smith,2\n', 3),
        ("player,score\nada,1\nbo\n", 3),
        ("player,score\nada,1\n,2\n", 3),
        ("player,score\nada,1\n#N/A,2\n", 3),
        ("player,score\nada,1\n1.23457E+15,2\n", 3),
        (f"player,score\nada,1\n{'é' * 129},2\n", 3),
        ("player,score\nada,1\n\nTotal,1\n", 4),
        ('{"player":"ada","score":1}\n\n{"player":"bo",\n', 3),
        ('{"player":"ada","score":1}\n{"player":"bo"}\n', 2),
        ('// exported today\n{"player":"ada","score":1}\n', 1),
        (workbook(scores={2: ("player", "score"), 3: ("ada", 1), 5: ("bo", "x")}), 6),
        (parquet(pl.DataFrame({"player": ["ada", None], "score": [1, 2]})), 2),
    ],
    ids=lambda value: str(value)[-24:] if not isinstance(value, bytes) else "binary",
)
def test_a_bad_row_is_named_by_its_real_line(files, content, line):
    detail = files.refusal(content).detail
    assert detail.startswith(f"Line {line}: ") and "--skip-bad" in detail
    assert files.service.rules_of("b") is None
    result = files.load(content, skip_bad=True)
    assert ([row.line for row in result.skipped_rows], result.rows) == ([line], 2)
    assert files.top() == [("ada", 1)]


def test_lines_stay_right_when_quoted_cells_cross_blocks(files, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_CELLS", 200)
    notes = ['"a\nb,1\nc"', "plain", '"one, line"']
    rows = [f"p{number},{'x' if number % 7 == 0 else number},{notes[number % 3]}" for number in range(60)]
    content = "player,score,note\n" + "\n".join(rows)
    result = files.load(content, skip_bad=True)
    expected = [number for number, line in enumerate(content.split("\n"), 1) if ",x," in line]
    assert [row.line for row in result.skipped_rows] == expected
    assert result.counted == 60 - len(expected)


def test_an_unclosed_quote_is_never_skipped_with_the_rows_it_swallows(files):
    assert files.refusal('player,score\nada,1\n"bo,2\ncy,3\n', skip_bad=True).detail.startswith("Line 3: ")


def test_all_bad_rows_are_counted_and_the_first_are_listed(files):
    result = files.load("player,score\nada,1\n" + "bo,x\n,1\n" * 800, skip_bad=True)
    assert result.skipped == 1600
    assert [row.line for row in result.skipped_rows] == list(range(3, 3 + limits.LISTED_ROWS))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b" \n\n",
        bytes(range(256)) * 4,
        b"PAR1 and nothing more",
        PARQUET[:-9],
        workbook(scores=SHEET)[:-30],
        workbook(empty=[]),
        gzip.compress(CLEAN.encode())[:-12],
        b"\xd0\xcf\x11\xe0 an old workbook",
        b'[{"player": "ada"',
        b"ada,120\nbo,90\n",
        re.sub(rb"(PK\x01\x02..).", rb"\1c", workbook(scores=SHEET), flags=re.DOTALL),
    ],
    ids=range(12),
)
def test_a_file_that_holds_no_table_is_refused(files, content):
    assert files.refusal(content).code == "invalid_file"


@pytest.mark.parametrize("column", ["score", "date"])
@pytest.mark.parametrize("milliseconds", [2**50, 2**62])
def test_a_stored_time_beyond_the_calendar_is_refused(files, column, milliseconds):
    frame = pl.read_parquet(PARQUET).with_columns(pl.lit(milliseconds).cast(pl.Datetime("ms")).alias(column))
    assert f"'{column}' has a time outside" in files.refusal(parquet(frame)).detail


def test_files_that_would_fill_memory_are_refused(files, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 100_000)
    far_corner = {0: ("player", "score"), 1_000_000: [None] * 900 + ["stray"]}
    for content in (
        gzip.compress(b"player,score\n" + b"ada,1\n" * 500_000),
        workbook(scores=far_corner),
        "player,score\n" + "x" * 3 * limits.LINE_CHARACTERS,
        "player,score" + ",x" * limits.FILE_COLUMNS,
    ):
        assert files.refusal(content).code == "too_large"
