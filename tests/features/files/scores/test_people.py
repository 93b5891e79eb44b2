"""An import neither merges two people nor renames one unasked."""

import pytest

from laurels.api.players import GetPlayer


@pytest.mark.parametrize("header", ["TeamId,TeamName,Score", "Bib,Name,Score", "Bib,Runner,Score"])
def test_namesakes_with_ids_stay_apart(files, header):
    files.load(f"{header}\n1,Owls,9\n2,Owls,7\n3,Foxes,5\n")
    assert [(each.player, each.name) for each in files.entries()] == [
        ("1", "Owls"),
        ("2", "Owls"),
        ("3", "Foxes"),
    ]


@pytest.mark.parametrize("options", [{}, {"date": "2026-03-01"}])
def test_namesakes_without_ids_are_asked_about(files, options):
    content = "Name,Sex,Home club,Points\nJo Smith,M,Reds,9\nJo Smith,M,Blues,7\nAl,F,Reds,5\n"
    files.follow(content, "--player", **options)
    assert files.top() == [("Jo Smith", 9), ("Al", 5)]
    files.follow(content, "--player Name --player", board="c", **options)
    assert files.top("c") == [("Jo Smith Reds", 9), ("Jo Smith Blues", 7), ("Al Reds", 5)]


def test_an_id_that_the_file_ranks_twice_is_asked_about(files):
    assert "--player" in files.refusal("rank,player,score\n1,jo,9\n2,jo,7\n3,al,5\n").detail


def test_first_and_last_names_make_people(files):
    files.load("First Name,Last Name,Team,Points\nAda,King,Reds,5\nBo,King,Reds,4\n")
    assert files.top() == [("Ada King", 5), ("Bo King", 4)]
    files.load("Bib,First Name,Last Name,Points\n1,Ada,King,5\n", "c")
    files.load("No,Vorname,Nachname,Points\n2,Bo,Kim,5\n", "d", player="No", name=["Vorname", "Nachname"])
    assert (files.ranks("c"), files.ranks("d")) == ([(1, "Ada King")], [(1, "Bo Kim")])


def test_a_board_that_knows_its_players_by_name_goes_on_doing_so(files):
    content = "Bib,Name,Score,Date\n1,Ada,9,2026-03-01\n"
    files.load(content, player="Name")
    assert files.load(content).duplicate == 1


def test_an_id_that_recurs_in_each_round_is_not_the_reports(files):
    files.load("id,name,round,points\n7,ada,1,10\n7,ada,2,10\n8,bo,1,15\n", part="round", player="name")
    assert files.top() == [("ada", 20), ("bo", 15)]


def test_ids_known_under_other_names_are_asked_about(files):
    files.load("player,name,score\n1,Ada,5\n2,Bo,4\n", "chess")
    darts = "player,name,score\n1,ADA,1\n2,Di,2\n"
    detail = files.refusal(darts, board="darts").detail
    assert detail.startswith("Line 3: ") and "--rename" in detail and "--game" in detail
    files.load(darts, "pub", rules={"game": "darts"})
    assert files.ranks("chess") == [(1, "Ada"), (2, "Bo")]
    files.follow(darts, "--rename", board="darts")
    assert files.call(GetPlayer, player="2").name == "Di"


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\t", " \x1b ", "\x85"])
def test_a_control_character_in_a_name_becomes_a_space(files, gap):
    files.load(f'Name,Score\n"Ada{gap}King",5\n')
    files.load(f'player,name,score\n1,"Ada{gap}King",5\n', "c")
    assert files.ranks() == files.ranks("c") == [(1, "Ada King")]


def test_a_column_named_after_a_segment_is_used(files):
    files.set_board(segments=["School", "sex+age"])
    files.load("name,school,Sex,Age,score\nada,North,F,40,5\nbo,South,F,30,4\n")
    assert files.top(segment="School:South") == files.top(segment=["sex:F", "age:30"]) == [("bo", 4)]


def test_one_persons_own_export_is_read(files):
    content = "Date,Steps\n2026-03-01,8000\n2026-03-02,500\n"
    assert "--as-player" in files.refusal(content).detail
    files.load(content, as_player="ada", rules={"keep": "sum"})
    assert files.top() == [("ada", 8500)]
