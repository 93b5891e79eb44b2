"""Which row is the header."""

import pytest

from tests.features.files.formats.test_saved_forms import workbook

GOALS = "a,10\nb,20\na,30\n"


def as_sheet(content):
    return workbook(scores=[line.split(",") for line in content.splitlines()])


@pytest.mark.parametrize("saved", [str, as_sheet])
@pytest.mark.parametrize(
    "content",
    [
        "Team,Reds\n\nplayer,minute\n" + GOALS,
        "Team,Reds\nplayer,minute\n" + GOALS,
        "Team,Reds\n\nname,minute\n" + GOALS,
        "Player,Ada\n\nname,minute\n" + GOALS,
        "Team,Reds\nSeason,2026\n\nplayer,minute\n" + GOALS,
        "Team,Reds\n\nplayer,club\na,x\nb,y\na,x\n",
        "Team,Reds,Date,March\n\nplayer,club,round,minute\na,x,1,1\nb,x,1,2\na,x,1,3\n",
        "Team\n\nplayer\na\nb\na\n",
    ],
)
def test_a_title_with_a_familiar_word_is_not_the_header(files, content, saved):
    files.load(saved(content), count=True)
    assert files.top() == [("a", 2), ("b", 1)]


@pytest.mark.parametrize("saved", [str, as_sheet])
@pytest.mark.parametrize(
    "title",
    ["Name:,Spring cup,Total:,2", "Name,Spring cup,Result,final", "Player,Ada,Score,9\n", "Name,Score"],
)
def test_a_title_with_two_familiar_words_is_not_the_header(files, title, saved):
    files.load(saved(f"{title}\nplayer,club,round,score\na,x,1,5\n"))
    assert files.top() == [("a", 5)]


@pytest.mark.parametrize("player", ["name", "user", "player"])
@pytest.mark.parametrize("column", ["player", "team"])
@pytest.mark.parametrize(
    "rest",
    [
        ",minute\n{},10\na,20\nb,30\n",
        ",minute\n\n{},10\na,20\nb,30\n",
        ",minute\na,10\n{},half-time\nb,30\n",
        ",club\n{},x\na,y\nb,z\n",
        ",club\n\n{},x\n\na,y\n\nb,z\n",
        ",club\na,x\n\n{},y\nb,z\n",
        ",club\na,x\n{},total\nb,z\n",
        "\n{}\na\nb\n",
    ],
)
def test_a_player_with_a_familiar_name_is_not_the_header(files, column, rest, player):
    files.load(column + rest.format(player), count=True)
    assert sorted(files.top()) == [("a", 1), ("b", 1), (player, 1)]


def test_a_second_table_does_not_hide_the_first(files):
    assert files.refusal("name,points\na,1\n\nplayer,score\nb,2\n").detail.startswith("Line 4: ")


def test_columns_may_be_named_by_numbers(files):
    files.load("Cup\nSpieler,2025,2026\na,1,2\n", player="Spieler", score="2026")
    files.load("player,1,2,total\nb,1,2,3\n", add=True)
    assert files.top() == [("b", 3), ("a", 2)]


@pytest.mark.parametrize(
    "content",
    [
        '"Player\nName",Score\na,1\nb,2\n',
        '"Player\r\nName";"Total\r\nScore"\r\na;1\r\nb;2\r\n',
        '"Team\nName",Player,Score\nred,a,1\nred,b,2\n',
        '"Spring\ncup",\n\n"Player\nName",Score\na,1\nb,2\n',
        '"Spring cup\n"Player\nName",Score\na,1\nb,2\n',
        '"Spring cup\nplayer,score\n"a",1\nb,2\n',
        '"Spring cup\nplayer,score,nail\na,1,5"\nb,2,\n',
    ],
)
def test_a_header_cell_may_hold_a_line_break_and_a_title_a_stray_quote(files, content):
    files.load(content)
    assert [(each.player, each.name, each.score) for each in files.entries()] == [
        ("b", None, 2),
        ("a", None, 1),
    ]
    assert files.refusal(content + "c\n").detail.startswith(f"Line {content.count(chr(10)) + 1}: ")


@pytest.mark.parametrize("options", [{}, {"count": True}, {"player": "player"}])
@pytest.mark.parametrize(
    "content", ["ada,120\nbo,90\n", "ada;1,5\nname;2\n", as_sheet("ada,120\nbo,90")], ids=range(3)
)
def test_a_file_that_starts_with_data_is_asked_for_a_header(files, content, options):
    detail = files.refusal(content, **options).detail
    assert "needs a header row" in detail and "--player" not in detail


def test_a_first_row_that_may_be_data_gets_both_remedies(files):
    detail = files.refusal("ada\nbo\n", count=True).detail
    assert "--player" in detail and "add a header row" in detail


def test_an_unfamiliar_header_under_titles_is_the_one_shown(files):
    content = "Cup 2026;;\nStand: 1.3.;;\nSpieler;Punkte;x\na;1;\n"
    assert "header has 'Spieler', 'Punkte', 'x'." in files.refusal(content).detail
    files.load(content, player="Spieler", score="Punkte")
    assert files.top() == [("a", 1)]
