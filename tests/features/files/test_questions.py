"""What an import says as data: its columns, its bad rows, and its questions with their answers."""

import ast
import io
import re
from random import Random

import polars as pl
import pytest

from laurels.api import limits
from laurels.api.boards import Rules
from laurels.api.errors import Error
from laurels.api.questions import Column, as_keyword, as_parameter
from laurels.api.transfer import Import
from tests.features.files.advised import advised_options, nodes
from tests.features.files.conftest import answered

RACE = "Name,Time,Status\nada,30:00,OK\nbo,31:00,Paid\n"


def test_no_message_names_a_flag_except_through_an_answer():
    docstrings = {(path, node.lineno) for path, node in nodes(ast.Expr) if type(node.value) is ast.Constant}
    texts = [(path, node) for path, node in nodes(ast.Constant) if (path, node.lineno) not in docstrings]
    assert len(texts) > 1000
    assert not [(path.name, node.value) for path, node in texts if re.search("--[a-z]", str(node.value))]


def test_every_advised_option_exists():
    names = {name for name, _ in advised_options()}
    assert {"replace_import", "game", "date_format"} <= names
    assert names <= {*Import.__struct_fields__, *Rules.__struct_fields__}


@pytest.mark.parametrize(
    ("content", "options", "earlier"),
    [
        ("Player;Score\nada;1.234\n", {}, None),
        ("Player,Score,Date\nada,5,01/02/2020\n", {}, None),
        ("Player,Score,Date\nada,5,soon\n", {}, None),
        ("Player,Points,Pts\nada,1,2\n", {}, None),
        ("Player,Score,Score\nada,1,2\n", {}, None),
        ("Player,Kills\nada,1\n", {}, None),
        ("Player,Score\nada,1\n", {"score": "Score", "count": True}, None),
        ("Player,Score\nada,1.5\nbo,2\n", {"rules": {"decimals": 0}}, None),
        ("Player,Score\nNA,2\nbo,1\nTotal,3\n", {}, None),
        ("Name,Club,Score\nJo,A,2\nJo,B,1\n", {}, None),
        ("Player,Score,TB\nada,1,2\n", {"tiebreak_col": "TB"}, None),
        ("Player,Id,Score\nada,1,2\nada,1,3\n", {}, None),
        ("Player,Score\nada,1\n", {"only_window": "daily"}, None),
        ("Pos,Name,Score,Laps\n1,a,5,9\n2,b,1,7\n3,c,9,6\n4,d,2,1\n", {}, None),
        ("Name,Time\nada,30:00\nbo,+0:05\n", {}, None),
        ("Name,Time\nada,30:00\nbo,0:00\n", {}, None),
        (RACE, {}, None),
        ("Player,Score\nada,2\n", {}, "Player,Score\nada,1\n"),
        ("Player,Score,Id\nada,2,a\n", {}, "Player,Score,Id\nada,1,a\n"),
        ("Player,Score\nada,2\n", {"add": True, "rules": {"order": "asc"}}, "Player,Score\nada,1\n"),
        ("Player,Score,Date\nada,2,2026-01-01\n", {"replace_import": True}, "Player,Score\nada,1\n"),
        ("Player,Time\nada,1:00\n", {"add": True}, "Player,Score\nada,1\n"),
        ("Bib,Name,Score\n1,Bo,2\n", {"add": True}, "Bib,Name,Score\n1,Ada,1\n"),
    ],
)
def test_each_whole_answer_settles_its_question(files, content, options, earlier):
    if earlier:
        files.load(earlier)
    question = files.refusal(content, **options).question
    whole = [each for each in question.answers if not each.needs]
    assert whole and "--" not in question.text
    for answer in whole:
        try:
            files.load(content, **answered(options, answer), dry_run=True)
        except Error as error:  # It may go on to another question.
            assert error.question.text != question.text, answer


def test_a_name_on_many_rows_is_offered_the_column_of_dates_or_of_rounds(files):
    files.follow("Id,Tag,Score\n7,4/13/2016,1\n7,4/14/2016,2\n", "--at Tag", rules={"keep": "sum"})
    assert files.top() == [("7", 3)]
    files.follow("Driver,Track,Points\nJo,Spa,25\nAl,Spa,18\nJo,Monza,1\n", "--part Track", board="c")
    assert files.top("c") == [("Jo", 26), ("Al", 18)]


def test_a_disqualification_in_one_round_of_a_season_is_asked_about(files):
    season = "Track,Pos,Driver,Points\nSpa,DQ,Jo,0\nSpa,1,Al,25\n"
    season += "Imola,1,Jo,25\nImola,2,Al,1\nBaku,1,Jo,25\nBaku,2,Al,1\n"
    files.follow(season, "--rank ''", part="Track")
    assert files.top() == [("Jo", 50), ("Al", 27)]
    files.follow(season, "--rank Pos", part="Track", board="c")
    assert files.ranks("c") == [(1, "Al"), (None, "Jo")]


def test_a_players_name_is_not_replaced_by_another_column_of_names(files):
    files.load("playername,name,total\nGolfer,Backer,70\n")
    assert files.ranks() == [(1, "Golfer")]


def test_a_total_that_fits_the_ranks_is_offered_in_place_of_the_rounds(files):
    content, options = "Pos,Team,R1,Sum\n1,a,9,30\n2,b,7,25\n3,c,5,20\n4,d,1,15\n5,e,2,10\n", {"parts": "R1"}
    (answer,) = files.load(content, **options, dry_run=True).notes[-1].answers
    assert files.load(content, **answered(options, answer)).ranks.matched == 5


def test_times_with_spelled_units_are_read_and_dotted_ones_are_explained(files):
    files.load("Runner,Time\nada,4min:56sec:528ms\nbo,1hr 2mins 3secs\n")
    assert [str(score) for _, score in files.top()] == ["296.528", "3723.000"]
    assert "with colons" in files.refusal("Name,Time\nada,4.30.7\n", board="c").detail


def test_one_answer_is_worded_for_each_caller(files):
    error = files.refusal("Name,Home club,Score\nJo,A,2\nJo,B,1\n")
    answer = error.question.answers[1]
    assert answer.options == {"player": ["Name", "Home club"]}
    start = "If they are namesakes, whom 'Home club' tells apart, pass "
    assert f"{start}--player Name --player 'Home club'." in error.detail
    assert answer.worded(as_keyword) == f"{start}`player=['Name', 'Home club']`."
    assert answer.worded(as_parameter) == f"{start}`player=Name&player=Home+club`."


def test_a_header_alone_makes_no_board_and_adds_nothing_to_one(files):
    assert "no rows" in files.refusal("player,score\n").detail and files.service.rules_of("b") is None
    files.set_board()
    assert files.load("player,score\n").rows == 0
    assert "line breaks" in files.refusal("player,score,clubada,5,Northbo,3,South").detail


def test_a_reply_has_the_columns_with_their_roles_and_first_cells(files):
    content = 'Cup\n\n,Name,"Final\ntime",Name,Club,\n\n1,Ada,30:00,x,North,\n2,Bo,31:00,y,,\n'
    reply = files.load(content, player="#2", rank="#1", attr=["Club"], ignore=["#4"], dry_run=True)
    assert reply.columns == [
        Column("#1", "", "rank", ["1", "2"]),
        Column("#2", "Name", "player", ["Ada", "Bo"]),
        Column("Final time", "Final time", "score", ["30:00", "31:00"]),
        Column("#4", "Name", None, ["x", "y"]),
        Column("Club", "Club", "attr", ["North", ""]),
    ]
    assert reply.rules.items() >= {"order": "asc", "format": "duration", "segments": ["Club"]}.items()
    assert all(note.worded() in reply.choices for note in reply.notes)


def test_a_refusal_has_the_columns_so_far_and_every_bad_row(files):
    found = files.refusal("Player,Points,Pts\nada,1,2\n").question.columns
    assert [each.role for each in found] == ["player", None, None]
    question = files.refusal("Player,Score\nada,x\nNA,1\nbo,2\ncy,3\n").question
    assert [(row.line, [each.options for each in row.answers]) for row in question.skipped_rows] == [
        (2, []),
        (3, [{"verbatim": True}]),
    ]


@pytest.mark.parametrize("rules", [{"order": "asc", "ties": "first"}, {"ties": "dense"}, {"keep": "sum"}])
def test_a_long_files_preview_is_what_the_board_then_shows(files, rules):
    random = Random(5)
    rows = (f"p{random.randrange(2000)},{random.choice([*range(1, 400), 'DNF'])}\n" for _ in range(3000))
    content = "player,score\n" + "".join(rows)
    preview = files.load(content, rules=rules, dry_run=True).standings
    files.load(content, rules=rules)
    assert [(each.rank, each.player, each.score) for each in preview] == [
        (each.rank, each.player, each.score) for each in files.entries(limit=10)
    ]


def test_an_unused_column_that_is_not_text_stops_nothing(files):
    pl.DataFrame({"player": ["ada"], "score": [1], "photo": [b"\xff\xd8"]}).write_parquet(
        file := io.BytesIO()
    )
    assert [each.cells for each in files.load(file.getvalue()).columns] == [["ada"], ["1"], [""]]


def test_skipping_says_which_rank_is_lost(files):
    reply = files.load("Pos,Name,Score\nT1,NA,5\nT1,bo,5\n3,cy,4\n", skip_bad=True)
    assert reply.notes[-1].text == "Leaving bad rows out loses rank 1, on line 2."


@pytest.mark.parametrize("options", [{"ignore": ["status"]}, {"outcome": ""}])
def test_a_status_column_can_be_ignored(files, options):
    files.load(RACE + "cy,32:00,RET\n", **options)
    assert files.ranks() == [(1, "ada"), (2, "bo"), (3, "cy")]


def test_any_column_can_hold_the_statuses(files):
    files.load("Name,Time,Remarks\nada,30:00,DSQ\nbo,31:00,\n", outcome="Remarks")
    assert files.ranks() == [(1, "bo"), (None, "ada")]


def test_an_ignored_column_gives_way_to_the_next_usual_one(files):
    files.load("Bib,Name,Score,Total,Date\n7,Ada,1,9,soon\n", ignore=["Bib", "Score", "Date"])
    assert files.top() == [("Ada", 9)]
    assert "no column 'Dat'" in files.refusal("Name,Score\nAda,1\n", ignore=["Dat"]).detail


def test_a_round_may_have_a_comma_in_its_name(files):
    files.load('Team,"Art, music",Sport\nOwls,1,2\n', parts=["Art, music", "Sport"])
    assert files.entries(details=True)[0].parts == {"Art, music": 1, "Sport": 2}


def test_an_attribute_becomes_a_segment_of_an_existing_board_only_if_asked(files):
    files.set_board(segments=["country"], show=["avatar"])
    content = "Player,Score,Club,Country,avatar,Email\nada,1,North,GB,a.png,a@example.org\n"
    reply = files.load(content, attr=["Club", "Country", "avatar"])
    assert files.rules().segments == ["country"]
    (offer,) = (each.options for note in reply.notes for each in note.answers if "rank by" in each.label)
    files.load(content, attr=["Club"], replace=True, **offer)
    assert files.rules().segments == ["country", "Club"]
    assert files.top(segment="Club:North") == files.top(segment="country:GB") == [("ada", 1)]


def test_a_board_with_no_room_for_a_segment_still_takes_the_attribute(files):
    files.set_board(segments=(full := [f"s{number}" for number in range(limits.SEGMENTS)]))
    assert files.load("Player,Score,Club\nada,1,North\n", attr=["Club"]).counted == 1
    assert files.rules().segments == full
