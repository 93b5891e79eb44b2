"""Friend lists, with and without a header."""

import gzip

import pytest

PAIRS = "007,1\n007,2\n1,2\n"
FORMS = {
    "no header": PAIRS,
    "header": "player,friend\n" + PAIRS,
    "numbered header": "User1,User2\n" + PAIRS,
    "unfamiliar header": "left,right\n" + PAIRS,
    "spaces": PAIRS.replace(",", " "),
    "aligned": "  007   1\n  007   2 \n    1   2\n",
    "comments": "# Nodes: 3\n# From\tTo\n" + PAIRS.replace(",", "\t"),
    "title": "Friend list\n\nplayer friend\n" + PAIRS.replace(",", " "),
    "title without a header": "Friends, as of March\n\n" + PAIRS.replace(",", ";"),
    "empty rows": "\n" + PAIRS.replace("\n", "\r\n,\r\n"),
    "more columns": "id,user_id,friend_id,since\n1,007,1,2020\n2,007,2,2021\n3,1,2,2022\n",
    "repeats": PAIRS + "1,007\n2,2\n",
    "byte-order mark": PAIRS.encode("utf-8-sig"),
    "gzip": gzip.compress(PAIRS.encode()),
    "json lines": '{"a":"007","b":1}\n{"a":"007","b":2}\n{"a":1,"b":2}\n',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_adds_each_pair_both_ways(files, form):
    result = files.load_friends(FORMS[form])
    assert (result.pairs, result.players) == (3, 3)
    assert [files.friends(player) for player in ("007", "1", "2")] == [["1", "2"], ["007", "2"], ["007", "1"]]


@pytest.mark.parametrize(
    ("content", "player", "friends"),
    [
        ("user1,user2\nuser3,user4\n", "user1", ["user2"]),
        ("ada,bo\ncy,di\n", "ada", ["bo"]),
        ("Ada King,Bo Li\nCy Wu,Di Ng\n", "Ada King", ["Bo Li"]),
        ("ada,bo\n", "bo", ["ada"]),
    ],
)
def test_a_first_row_like_the_others_is_a_pair(files, content, player, friends):
    files.load_friends(content)
    assert files.friends(player) == friends


def test_the_caller_can_say_whether_there_is_a_header(files):
    assert files.load_friends("left,right\nada,bo\n", header=True).pairs == 1
    assert files.load_friends("ada,bo\n1,2\n", header=False).pairs == 2


def test_one_way_pairs_follow_the_header_and_merge_with_earlier_ones(files):
    files.load_friends("ada,bo\n", one_way=True)
    files.load_friends("friend,player\ncy,ada\n", one_way=True)
    assert (files.friends("ada"), files.friends("bo"), files.friends("cy")) == (["bo", "cy"], [], [])


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("1,2\n\n3,\n", 3),
        ("1,2\n3,NA\n", 2),
        ("1 2\n3 4\n5 6 7\n", 3),
        ("1,2,3\n4,5,6\n", 1),
        ("1,\n1,2\n1,3\n", 1),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_stored(files, content, line):
    assert files.refusal(content, files.load_friends).detail.startswith(f"Line {line}: ")
    assert files.service.player_number("1") is None
