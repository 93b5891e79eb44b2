"""A file's own ranks choose the board's rules, and check the result."""

import random

import pytest

from laurels.api.transfer import Mismatch, RankCheck

GOLF = "rank,player,score\n1,ada,68\n2,bo,70\n2,cy,70\n4,di,75\n"


def sheet(ranks, scores=(68, 70, 70, 75), header="Pos"):
    return f"{header},Name,Score\n" + "".join(map("{},{},{}\n".format, ranks, "zyxw", scores))


def test_the_files_ranks_are_reproduced(files):
    result = files.load(GOLF)
    assert files.ranks() == [(1, "ada"), (2, "bo"), (2, "cy"), (4, "di")]
    assert result.ranks == RankCheck(4, 4) and "All 4 of the file's ranks match." in result.choices


@pytest.mark.parametrize(
    ("ranks", "ties"),
    [
        (["1.", "2.", "2.", "4."], "shared"),
        (["1", "T2", "T2", "4"], "shared"),
        (["1st", "=2", "2=", "4th"], "shared"),
        (["1.0", "2-3", "2-3", "4e0"], "shared"),
        (["1", "2", "", "4"], "shared"),
        (["🥇", "🥈", "🥈", "🥉"], "dense"),
        (["1", "2", "3", "4"], "first"),
        (["1", "3", "2", "4"], "first"),
    ],
)
def test_ranks_in_any_spelling_choose_the_ties(files, ranks, ties):
    assert files.load(sheet(ranks)).ranks == RankCheck(4, 4)
    assert (files.rules().order, files.rules().ties) == ("asc", ties)
    assert dict(files.ranks()[::-1])[2] == ("x" if ranks[1] == "3" else "y")


def test_an_outcome_in_place_of_a_rank_leaves_the_player_unranked(files):
    assert files.load(sheet([1, 2, "CUT", "WD"], [280, 281, 150, ""])).ranks == RankCheck(2, 2)
    assert [(each.rank, each.outcome) for each in files.entries()][1:] == [
        (2, None),
        (None, "CUT"),
        (None, "WD"),
    ]


def test_the_first_rank_that_differs_is_named(files):
    result = files.load("place,name,points\n1,a,9\n2,b,8\n3,c,7\n4,d,5\n5,e,6\n6,f,1\n")
    assert result.ranks == RankCheck(6, 4, Mismatch(5, "d", 4, 5))
    assert any("4 of the file's 6" in each and "'d' on line 5" in each for each in result.choices)


def test_a_column_that_fits_the_ranks_better_is_named(files):
    content = "pos,name,total,to par\n1,a,9,-9\n2,b,8,-7\n3,c,7,-3\n4,d,5,E\n5,e,6,+2\n"
    assert "--score 'to par'" in files.load(content).choices[-1]


def test_rows_mostly_out_of_order_stop_the_import_and_the_advice_mends_it(files):
    content = "Place,Name,Score,Net time\n1,a,5,1:00\n2,b,9,1:05\n3,c,1,1:07\n4,d,7,1:30\n5,e,3,2:00\n"
    assert files.follow(content, "--score").ranks == RankCheck(5, 5)
    assert files.follow(content, "--rank", board="c").ranks is None
    assert files.top("c")[0] == ("b", 9)


def test_a_board_that_would_turn_the_file_upside_down_says_so(files):
    files.set_board()
    assert "--order asc" in files.refusal(GOLF.replace("2,cy,70", "3,cy,71")).detail


def test_a_column_of_scores_is_suggested_by_the_ranks(files):
    content = "Platz;Startnr;Name;Zeit\n1;7;a;49:05,25\n2;3;b;50:00,00\n3;9;c;1:04:59,00\n"
    assert files.follow(content, "--score").ranks == RankCheck(3, 3)


def test_a_numbering_of_the_rows_is_not_suggested_as_the_score(files):
    content = "Pos,Row,Name,Sum\nT1,1,a,50\nT1,2,b,50\nT3,3,c,40\nT3,4,d,40\n"
    assert [each.options for each in files.refusal(content).question.answers if "score" in each.options] == [
        {"score": "Sum"}
    ]


def test_tiebreaks_take_their_directions_from_the_ranks(files):
    content = "Rk.,Name,Pts.,TB1,TB2\n1,a,7½,40,9\n2,b,7,52.5,9\n3,c,7,52,1\n"
    content += "4,d,7,52,2\n,e,7,52,2\n\nSee the web,,,,\n"
    assert files.load(content).ranks == RankCheck(5, 5)
    assert files.rules().tiebreak == ["desc", "asc"]
    assert files.ranks() == [(1, "a"), (2, "b"), (3, "c"), (4, "d"), (4, "e")]


def test_ties_broken_in_an_unknown_way_can_follow_the_ranks(files):
    content = sheet([1, 2, 3, 3], [5, 5, 4, 4])
    assert any(
        "--tiebreak-col Pos --replace" in each for each in files.load(content, date="2026-03-01").choices
    )
    assert files.load(content, date="2026-03-01", tiebreak_col="Pos", replace=True).ranks == RankCheck(4, 4)
    assert [rank for rank, _ in files.ranks()] == [1, 2, 3, 3]


@pytest.mark.parametrize(
    "content",
    [
        "player,position,goals\na,GK,1\nb,FW,9\n",
        "player,place,score,date\na,1,1,2026-03-01\nb,2,9,2026-03-01\na,2,1,2026-03-02\nb,1,2,2026-03-02\n",
    ],
)
def test_a_column_that_does_not_rank_the_totals_is_not_checked(files, content):
    assert files.load(content).ranks is None
    assert files.top() == [("b", 9), ("a", 1)]


def test_skipping_is_not_advised_where_it_would_drop_a_ranked_row(files):
    detail = files.refusal(GOLF.replace("68", "68*")).detail
    assert "rank 1, on line 2" in detail and "--skip-bad" not in detail


def test_the_best_lost_rank_is_named_when_rows_fail_in_different_ways(files):
    rows = "Pos,Name,Points\n1,Ada,30\n2,Bo,20,stray\n3,Cy,many\n4,Dee,5\n5,Eve,4\n"
    assert "rank 2, on line 3" in files.refusal(rows).detail


def test_a_dry_run_shows_the_result_and_stores_nothing(files):
    result = files.load("Bib,Name,Time\n7,Ada,1:04:59\n8,Bo,49:05\n9,Cy,DNF\n", dry_run=True)
    assert [(each.rank, each.name, each.display or each.outcome) for each in result.standings] == [
        (1, "Bo", "49:05"),
        (2, "Ada", "1:04:59"),
        (None, "Cy", "DNF"),
    ]
    assert (result.counted, result.created) == (3, True)
    assert files.refusal("b", files.rules).code == "board_not_found"
    assert files.refusal("7", files.friends).code == "player_not_found"


@pytest.mark.parametrize("seed", range(40))
def test_the_preview_agrees_with_the_board(files, seed):
    pick = random.Random(seed).choice
    rules = {
        "keep": pick(["best", "sum", "latest"]),
        "order": pick(["asc", "desc"]),
        "qualify": pick([None, 2]),
    }
    rules |= {"ties": pick(["shared", "dense"]), "tiebreak": [pick(["asc", "desc"]), "asc"]}
    rules |= pick([{}, {"sum_over": "part"}, {"sum_over": "part", "best_parts": 2}])
    cells = ["abcdefg", "xyz", [1, 2, 3, 4] * 4 + ["DNF", "DQ"], [0, 0.5], [0, 0, -1]]
    content = "player,part,score,tb1,tb2\n" + "".join(
        ",".join(str(pick(each)) for each in cells) + "\n" for _ in range(18)
    )
    preview = files.load(content, rules=rules, dry_run=True).standings
    files.load(content, rules=rules)
    assert {each.player: each.rank and (each.rank, each.score) for each in preview} == {
        each.player: each.rank and (each.rank, each.score) for each in files.entries()
    }
