"""Importing files and downloading standings in the console."""

import gzip
import json
import os
import re
from datetime import date, timedelta
from urllib.parse import parse_qs, urlsplit

import msgspec
import polars as pl
import pytest
import xlsxwriter
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from laurels.features.files.questions import answer as answer_with
from tests.features.files.advised import advised_options
from tests.pages.looking import HOSTILE_NAMES, confirm, field, press, scores


@pytest.fixture
def choose(page, console, tmp_path):
    """Writes a file, and chooses it on the import page."""

    def choose(name, content=None):
        if page.url == "about:blank":
            console(view="import")
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        field(page, "File").set_input_files(tmp_path / name)
        previewed(page)
        return tmp_path / name

    return choose


def previewed(page):
    expect(page.locator(".outcome")).to_have_attribute("aria-busy", "false")


def mean(page, column, meaning):
    field(page, f"Column {column}").select_option(label=meaning)
    previewed(page)


def answer(page, label):
    assert "--" not in page.locator(".outcome").inner_text()
    press(page, label)
    previewed(page)


def standings(page):
    return field(page, "Standings by this file alone").locator("td")


def first_rows(page):
    return field(page, "First rows").locator("td")


def store(page, confirming=None):
    press(page, "Import")
    if confirming:
        confirm(page, confirming)
    expect(field(page, "Imported")).to_be_visible()


def stored(db, board):
    return {entry.player: entry.score for entry in db.board(board).top().entries}


def test_a_file_is_previewed_with_all_its_bad_rows_before_anything_is_stored(page, choose, db):
    choose(
        "quiz.csv", f"Quiz night\n\nPlayer;Points\nada;12,5\nbo;{HOSTILE_NAMES[0]}\ncy;3\ncy;4\ndi;--add\n"
    )
    expect(first_rows(page)).to_contain_text(["ada", "12,5", "bo", HOSTILE_NAMES[0]])
    expect(field(page, "Column Points")).to_have_value("score")
    expect(field(page, "2 bad rows").locator("td")).to_contain_text(["5", HOSTILE_NAMES[0], "8", "'--add'"])
    press(page, "Their rows add up")
    expect(standings(page)).to_have_text(["1", "ada", "12.5", "2", "cy", "7.0"])
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("tick “Leave out the bad rows”")
    assert "quiz" not in [rules.board for rules in db.boards().boards]
    field(page, "Leave out the bad rows").check()
    store(page)
    expect(page.locator(".figures dd")).to_have_text(["5", "3", "2"])
    page.get_by_role("link", name="See the standings").click()
    expect(scores(page)).to_have_text(["12.5", "7.0"])


def test_columns_are_ignored_or_given_a_meaning(page, choose, db):
    choose("golf.csv", "ID,Who,Date,R1,R2,Club\n1,Ada,01/02/2001,70,72,North\n1,Bo,03/04/2002,71,69,South\n")
    for column, meaning in [
        ("ID", "Ignore"),
        ("Date", "Ignore"),
        ("Who", "Player"),
        ("R1", "Round score"),
        ("R2", "Round score"),
        ("Club", "Group"),
    ]:
        mean(page, column, meaning)
    expect(field(page, "Column ID")).to_have_value("ignore")
    mean(page, "Who", "Ignore")
    field(page, "A column has the players").select_option("Who")
    previewed(page)
    expect(field(page, "Column Who")).to_have_value("player")
    store(page)
    assert stored(db, "golf") == {"Ada": 142, "Bo": 140}
    assert db.board("golf").rules().segments == ["Club"]


def test_a_group_gets_its_standings_on_an_existing_board(page, choose, new_board):
    board = new_board(segments=["country"])
    choose(f"{board.name}.csv", "Player,Club,Score\nada,North,1\n")
    page.get_by_role("heading", name="Scoring").click()
    press(field(page, "Weights"), "Add")
    field(page, "Weights").get_by_label("Name").fill("wins")
    page.keyboard.press("Tab")
    expect(page.get_by_role("alert")).to_have_text("Weights: Fill in “Value” too.")
    press(page, "Remove")
    mean(page, "Club", "Group")
    answer(page, "It is to rank by that too, and show its values")
    store(page)
    assert board.rules().segments == ["country", "Club"]
    assert board.top(segment="Club:North").total == 1


def test_choices_about_columns_that_a_file_no_longer_has_are_dropped(page, choose):
    choose("edited.csv", "Player,Club,Time\nada,North,1:05\n")
    mean(page, "Club", "Group")
    choose("edited.csv", "Player,Time\nada,1:06\n")
    expect(standings(page)).to_have_text(["1", "ada", "1:06"])
    expect(field(page, "Preview").locator("dt, dd")).to_contain_text(["Order", "Lowest first"])
    expect(page.locator(".submit")).to_contain_text("Into the new board edited")


@pytest.mark.parametrize(
    ("content", "label", "expected"),
    [
        ("Player;Score\nZoë;5\n".encode("cp1252"), "It is Excel's CSV in a Western language", ["Zoë", "5"]),
        ("Player,Score,Date\nada,5,01/02/2020\n", "Dates are day first", ["ada", "5"]),
        ("Player;Score\nada;1.234\n", "A comma comes before the fraction", ["ada", "1,234"]),
        ("Player,Points,High score\nada,1,2\n", "The score is in 'High score'", ["ada", "2"]),
        (
            "Name,Club,Score\nJo,A,2\nJo,B,1\n",
            "They are namesakes, whom 'Club' tells apart",
            ["Jo A", "2", "Jo B", "1"],
        ),
        (
            "First name,Last name,Club,Score\nJo,Li,A,2\nJo,Li,B,1\n",
            "They are namesakes, whom 'Club' tells apart",
            ["Jo Li A", "2", "Jo Li B", "1"],
        ),
        ("Player,Score\nNA,2\nbo,1\n", "It is a real id", ["NA", "2", "bo", "1"]),
    ],
    ids=["encoding", "dates", "decimals", "scores", "namesakes", "full names", "missing"],
)
def test_each_question_is_a_choice(page, choose, content, label, expected):
    choose("asked.csv", content)
    answer(page, label)
    expect(standings(page)).to_contain_text(expected)


SAMPLES = {
    **dict.fromkeys(("add", "count", "rename", "replace", "replace_import", "verbatim"), True),
    **{"date": "2020-01-02", "decimal_mark": "comma", "decimals": 2, "format": "percent", "keep": "sum"},
    **{
        "order": "asc",
        "segments": ["Club"],
        "sum_over": "part",
        "tiebreak": ["asc", "desc"],
        "ties": "dense",
        "weights": {"won": "3"},
    },
}


def test_the_screen_offers_every_answer_that_an_import_can_give(page, choose):
    # The preview always skips bad rows, and has a tick box for them.
    advised = sorted(advised_options() - {("skip_bad", False)})
    answers = {
        (name, is_open): answer_with(
            f"{name} {is_open}", **{name: ... if is_open else SAMPLES.get(name, "X")}
        )
        for name, is_open in advised
    }
    columns = [{"name": "X", "heading": "X", "role": None, "cells": []}]
    question = {"text": "?", "answers": msgspec.to_builtins([*answers.values()]), "columns": columns}
    sent = {}

    def ask(route):
        sent.clear()
        sent.update(parse_qs(urlsplit(route.request.url).query))
        sent.update(json.loads(sent.pop("rules")[0]))
        route.fulfill(body=json.dumps({"error": {"code": "invalid", "question": question}}) + "\n")

    page.route("**/import?*", ask)
    choose("any.csv", "X\n")
    for (name, is_open), each in answers.items():
        control = page.locator(".answers > *").filter(has_text=re.compile(f"^{each.label}"))
        if control.evaluate("(each) => each.matches('select')"):
            control.select_option("X")
        else:
            control.click()
            if is_open and name != "game":
                assert page.evaluate("document.activeElement.closest('details .field') !== null"), name
                continue
        previewed(page)
        assert sent.get(name) not in (None, ["false"]), name
    assert sent["verbatim"] == ["true"] and sent["tiebreak"] == ["asc", "desc"]


def test_a_status_column_is_ignored_and_one_without_a_heading_is_used(page, choose):
    choose("fun run.csv", ",Time,Status\nAda,30:00,Paid\nBo,31:00,Unpaid\n")
    mean(page, "#1", "Player")
    expect(page.get_by_role("alert")).to_contain_text("does not say whether this time counts")
    mean(page, "Status", "Ignore")
    expect(standings(page)).to_have_text(["1", "Ada", "30:00", "2", "Bo", "31:00"])


def test_a_quick_run_of_choices_makes_one_more_preview(page, choose):
    rounds = [f"R{number}" for number in range(12)]
    choose("rounds.csv", f"Team,{','.join(rounds)}\nOwls{',1' * 12}\n")
    page.requested.clear()
    page.get_by_label("Column R").evaluate_all("""async (menus) => {
        for (const menu of menus) {
            menu.value = "parts";
            menu.dispatchEvent(new Event("change"));
            await null;
        }
    }""")
    expect(standings(page)).to_have_text(["1", "Owls", "12"])
    assert len([url for url in page.requested if "/import?" in url]) <= 2


def test_a_large_file_is_sent_once_and_again_if_the_server_has_lost_it(page, choose, db, site, refusals):
    refusals.add(404)
    page.add_init_script("""{
        const { send } = XMLHttpRequest.prototype;
        window.bodies = [];
        XMLHttpRequest.prototype.send = function (body) { bodies.push(!!body); send.call(this, body); };
    }""")
    choose(
        "large.csv",
        "Player,Score,Other,Remark\n" + "".join(f"p{n},{n},{-n},{'x' * 600}\n" for n in range(2000)),
    )
    mean(page, "Other", "Score")
    assert page.evaluate("bodies") == [True, False]
    for kept in site.folder.glob("uploads/*"):
        kept.unlink()
    mean(page, "Remark", "Ignore")
    store(page)
    assert page.evaluate("bodies") == [True, False, False, True, False]
    assert db.board("large").top().entries[0].player == "p0"


def test_a_corrected_sheet_is_chosen_again_and_replaces_the_first_when_confirmed(page, choose, db):
    file = choose("sheet.csv", "Player,Score\nada,1\nbo,2\n")
    file.write_text("Player,Score\nada,10\nbo,2\n")
    os.utime(file, (0, 10**9))
    press(page, "Import")
    expect(page.get_by_role("alert")).to_contain_text("sheet.csv has changed or moved since you chose it")
    choose("sheet.csv")
    store(page)
    choose("sheet.csv", "Player,Score\nada,3\nbo,2\n")
    answer(page, "This file corrects the earlier import")
    press(page, "Import")
    expect(page.get_by_role("dialog")).to_contain_text("2 reports will be voided")
    assert stored(db, "sheet") == {"ada": 10, "bo": 2}
    confirm(page, "Replace")
    expect(field(page, "Imported")).to_be_visible()
    assert stored(db, "sheet") == {"ada": 3, "bo": 2}


def test_an_unrelated_file_gets_its_own_board_and_may_get_its_own_players(page, choose, db):
    choose("Spring 10k.csv", "Bib,Name,Time\n9001,Ada,34:12\n")
    store(page)
    choose("Autumn 5k (final).csv", "Bib,Name,Time\n9001,Bo,17:00\n")
    answer(page, "They are other people, for a new board…")
    expect(field(page, "Preview")).to_contain_text("It will make the new board Autumn 5k (final).")
    field(page, "Name of the new board").fill("Spring 10k")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is a board with this name already")
    field(page, "Name of the new board").fill("autumn")
    store(page)
    assert [db.board(name).top().entries[0].name for name in ("Spring 10k", "autumn")] == ["Ada", "Bo"]


def test_rows_that_clash_with_stored_ones_can_replace_the_board(page, choose, new_board, db):
    board = new_board()
    board.submit("ada", 1, id="a")
    choose("clash.csv", "Player,Score,Id\nada,2,a\nbo,3,b\n")
    field(page, "Into").select_option(board.name)
    previewed(page)
    answer(page, "This file is to replace the whole board")
    store(page, confirming="Replace")
    assert stored(db, board.name) == {"bo": 3, "ada": 2}


def test_the_first_rows_of_each_kind_of_file_are_shown(page, choose, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Notes").write("A1", "Nothing here")
        sheet = book.add_worksheet("Results")
        sheet.write_row("A1", ["Player", "Club", "Time", "Date"])
        sheet.write("A2", "Tom & <Jo>")
        sheet.write("C2", timedelta(minutes=34, seconds=12.4), book.add_format({"num_format": "mm:ss.0"}))
        sheet.write("D2", date(2020, 3, 14), book.add_format({"num_format": 14}))
    choose("book.xlsx")
    expect(first_rows(page)).to_have_text(["Tom & <Jo>", "", "34:12.4", "2020-03-14"])
    choose("lines.jsonl.gz", gzip.compress(b'{"player": "ada", "score": 9007199254740993}\n'))
    expect(first_rows(page)).to_have_text(["ada", "9007199254740993"])
    pl.DataFrame({"player": ["ada"], "score": [1.5]}).write_parquet(tmp_path / "table.parquet")
    choose("table.parquet")
    expect(first_rows(page)).to_have_text(["ada", "1.5"])
    choose("quoted.csv", 'Player,"Runner\'s\nnote",Score\r\n"Lee, ""Al""",x,5\r\n')
    expect(first_rows(page)).to_have_text(['Lee, "Al"', "x", "5"])
    mean(page, "Runner's note", "Detail")
    expect(standings(page)).to_have_text(["1", 'Lee, "Al"', "5"])
    results = Axe().run(page, context="main form")
    assert not results.violations_count, results.generate_report()


def test_a_download_is_named_for_what_it_holds_and_opens_in_excel(page, console, new_board, db):
    board = new_board(windows=["daily"], segments=["club"])
    day = board.submit("Zoë", 5, attrs={"club": "A/B"}).standings["daily"].period
    console(view="standings", board=board.name, period=day, segment="club:A/B")
    with page.expect_download() as download:
        press(page, "CSV")
    assert download.value.path().read_text() == "\ufeffRank,Player,Score\n1,Zoë,5\n"
    with page.expect_download() as download:
        press(page, "Raw data")
    assert download.value.suggested_filename == f"{board.name} daily {day} club-A-B.csv"
    assert download.value.path().read_text().startswith("\ufeffrank,player,score")
    copy = db.set_board(f"{board.name}-copy")
    copy.import_file(download.value.path())
    assert stored(db, copy.name) == {"Zoë": 5}
