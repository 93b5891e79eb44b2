"""Exports are safe to open, and import back unchanged."""

from decimal import Decimal

import msgspec
import pytest

from laurels.api.cells import safe_cell
from laurels.api.errors import Error
from laurels.api.reports import Submit, Void
from laurels.api.standings import Top
from laurels.api.transfer import Export
from laurels.api.values import decode_json, encode_json

AWKWARD = ["=1+1", "'=1+1", "+1", "-1", "@a", " =x", "'a", "NA", "007", " a ", 'a,"b"', "a;b", "😀", "Total"]
FORMATS = ["csv", "json", "jsonl"]


def submit(files, player, score=None, **fields):
    return files.call(Submit, board="b", player=player, score=score, **fields)


def submit_awkward(files):
    metas = [{"lap": [1, Decimal("0.10")]}, "=cmd", -5, "5", None]
    for number, text in enumerate(AWKWARD):
        score = Decimal(number // 2 - 3) / 10**9
        submit(files, text, score, id=text, name=text, meta=metas[number % len(metas)])


@pytest.mark.parametrize("text", ["=1", "+1", "-1", "@a", "\t1", "\r1", " =1", "'=1", "＝1"])
def test_a_formula_is_guarded(text):
    assert safe_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "ada", "a=b", "'tis", "007"])
def test_other_text_is_left_alone(text):
    assert safe_cell(text) == text


@pytest.mark.parametrize("reports", [False, True])
def test_no_cell_but_a_number_starts_like_a_formula(files, reports):
    files.set_board(decimals=9)
    submit_awkward(files)
    rows = files.exported_rows(reports=reports)
    assert len(rows) == len(AWKWARD) and rows[0]["score"] in ("0.000000003", "-0.000000003")
    texts = [cell for row in rows for field, cell in row.items() if field != "score"]
    assert not [text for text in texts if text.lstrip().startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("rules", [{}, {"order": "asc", "ties": "shared"}])
def test_standings_import_back_unchanged(files, format, rules):
    files.set_board(decimals=9, **rules)
    submit_awkward(files)
    files.load(files.export(format=format), "copy")
    assert files.entries("copy") == files.entries()


@pytest.mark.parametrize("format", FORMATS)
def test_reports_import_back_without_those_that_did_not_count(files, format):
    rules = {"sum_over": "part", "tiebreak": "asc", "weights": {"solved": 2}, "windows": ["all", "daily"]}
    files.set_board(**rules, review_beyond=100)
    files.load("player,part,solved,tiebreak\nuntimed,A,1,7\n")
    for number, text in enumerate(AWKWARD):
        fields = {"metrics": {"solved": number}, "tiebreak": -number, "part": text, "meta": {"by": text}}
        submit(files, AWKWARD[number // 2], id=text, at=[None, "2026-09-01"][number % 2], **fields)
    submit(files, "cheat", id="big", metrics={"solved": 999}, part="A", tiebreak=0)
    submit(files, "NA", id="undone", metrics={"solved": 9}, part="A", tiebreak=0)
    files.call(Void, board="b", player="NA", id="undone")

    exported = files.export(format=format, reports=True)
    result = files.load(exported, "copy", rules=rules)
    assert (result.rows, result.counted, result.skipped) == (len(AWKWARD) + 3, len(AWKWARD) + 1, 2)
    for window in rules["windows"]:
        assert files.entries("copy", window=window, details=True) == files.entries(
            window=window, details=True
        )
    assert files.load(exported).duplicate == len(AWKWARD) + 1


def test_an_untimed_report_keeps_its_place_among_timed_ones(files):
    files.load("player,score\nada,5\n", rules={"keep": "latest"})
    submit(files, "ada", 7)
    files.load(files.export(reports=True), "copy", rules={"keep": "latest"})
    assert files.top("copy") == [("ada", 7)]


def test_json_is_a_page_and_json_lines_are_its_entries(files):
    files.load("player,score\n" + "".join(f"p{number},{number}.5\n" for number in range(30)))
    page = decode_json(encode_json(files.call(Top, board="b", limit=100)))
    assert decode_json(files.export(format="json")) == page
    assert [decode_json(line) for line in files.export(format="jsonl").splitlines()] == page["entries"]


def test_a_large_board_is_written_in_chunks(files):
    files.load("player,score\n" + "".join(f"p{number},{number}\n" for number in range(120_000)))
    chunks = list(files.call(Export, board="b", format="json"))
    assert max(map(len, chunks)) < sum(map(len, chunks)) * 0.9
    ranks = [entry["rank"] for entry in msgspec.json.decode(b"".join(chunks))["entries"]]
    assert ranks == list(range(1, 120_001))


def test_an_empty_board_imports_back_empty(files):
    files.set_board()
    assert files.load(files.export(), "copy").rows == 0
    assert files.top("copy") == []


@pytest.mark.parametrize(
    "fields", [{"board": "other"}, {"board": "other", "reports": True}, {"window": "daily"}]
)
def test_a_bad_request_is_refused_before_the_stream_starts(files, fields):
    files.set_board()
    with pytest.raises(Error):
        files.call(Export, **{"board": "b", **fields})


def test_a_table_has_displayed_times_rounds_and_shown_attributes(files):
    sheet = "Name,Club,R1,R2\nAnn,=X,17:00,17:05\nBo,Y,18:00,18:00\nCy,Y,DQ,\n"
    files.load(sheet, parts=["R1", "R2"], attr=["Club"], rules={"show": ["Club"]})
    assert files.export(table=True).decode().splitlines() == [
        "Rank,Player,Club,R1,R2,Time",
        "1,Ann,'=X,17:00,17:05,34:05",
        "2,Bo,Y,18:00,18:00,36:00",
        ",Cy,Y,\u2013,\u2013,DQ",
    ]
    for wrong in ({"reports": True}, {"format": "json"}):
        with pytest.raises(Error, match="standings in CSV"):
            files.export(table=True, **wrong)
