"""Search, a player's standings, rank history and `show`, compared with plain pages of the same boards."""

import random
import re
import unicodedata
from datetime import timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from laurels.api.members import SetMember
from laurels.api.players import ErasePlayer, ListPlayers, SetPlayer
from laurels.api.reports import SubmitBatch, Void
from laurels.api.screens import GetHistory, ListStandings, Search
from laurels.api.standings import ListPeriods, Top
from laurels.api.upkeep import Compact
from laurels.index import files, tuning
from laurels.index.players import Players
from laurels.rules.name_matching import folded_search, matches
from laurels.rules.viewers import STRANGER, TRUSTED
from laurels.store.rankings.build import Build
from tests.deployment import refused

ONE_BACK_END = pytest.mark.parametrize("back_end", ["sqlite"])
WORDS = ["Ada", "ADAM", "Zoë", "zoe", "Émile", "Иван", "van", "王小明", "小明", "明天", "x7", "Adá"]


@pytest.mark.parametrize(
    ("name", "finds", "misses"),
    [
        ("Zoë O'Neil", ["zoe", "  ZOË ", "neil z", "o'n", "zoe\u0308"], ["oe", "zoey", "zoe x", "eil"]),
        ("'Ka\u2019i'ulani O' Day", ["kaiul", "ka'i", "ulani", "day"], ["iulani", "oday", "aiu"]),
        ("xX_Søren-Straße_Xx", ["soren", "strasse", "STRAß"], ["ren"]),
        ("Łukasz İnce", ["luk", "ince", "\u0131nce"], ["nce"]),
        ("ΟΔΥΣΣΕΎΣ Ёлкин", ["οδυσσευς", "елк"], ["лкин"]),
        ("王小明abc", ["王", "小明", "明 王", "ab", "明a"], ["明小", "王明", "bc"]),
        ("山田 太郎", ["山田太郎", "太郎"], ["山太"]),
        ("김민수", ["민수", "김미"], ["민숙"]),
        ("\uff21\uff44\uff41 ｶﾞｲ", ["ada", "ガイ"], ["カイ"]),
        ("مُحَمَّد", ["محم"], ["حمد"]),
        ("राहुल", ["राह"], ["रोह"]),
        ("สมชาย🔥ﷺ", ["ชาย", "🔥"], ["💧"]),
    ],
)
def test_what_a_name_is_found_by(name, finds, misses):
    found = [text for text in finds + misses if matches(f"{name}\n".encode(), folded_search(text))[0]]
    assert found == finds


def plain(text):
    return "".join(
        each for each in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(each)
    )


def has_words(name, q):
    """Enough of the rule for WORDS, between which `name_from` puts a digit."""
    starts = ("" if word[0] > "\u4e00" else r"\b" for word in plain(q).split())
    return all(
        re.search(start + word, plain(name)) for start, word in zip(starts, plain(q).split(), strict=True)
    )


def name_from(draw):
    return " 0 ".join(draw.sample(WORDS, draw.randint(1, 2))) if draw.random() < 0.9 else None


def test_a_search_finds_the_best_of_those_on_the_page_who_match(tiny, deployment, clock):
    draw, ids = random.Random(1), [f"p{number}" for number in range(90)] + ["ada", "van"]
    board = deployment.board(windows=["daily"], segments=["clan"], grace=0)
    deployment.board("other", game="chess").submit("p1", 5, name="Ada")

    def play():
        scores = [{"player": id, "score": draw.randrange(50), "name": name_from(draw)} for id in ids[5:]]
        board.call(
            SubmitBatch, scores=[each | {"attrs": {"clan": draw.choice("aaaaaaaab")}} for each in scores]
        )

    def compare():
        for _ in range(12):
            q = " ".join(word[: draw.randint(1, 4)] for word in draw.sample(WORDS, draw.choice([1, 1, 2])))
            q = draw.choice([q, q, q.upper(), f" {draw.choice(ids[-9:])} "])
            viewer = draw.choice([TRUSTED, STRANGER, deployment.token_of("p89")])
            scope = draw.choice([{}, {}, {"period": "previous"}, {"segment": "clan:b"}])
            page = board.call(Top, viewer, limit=1000, **scope)
            by_id = [each for each in page.entries if each.player == q.strip()]
            by_name = [each for each in page.entries if each not in by_id and has_words(each.name or "", q)]
            by_name.sort(key=lambda each: plain(each.name).replace(" ", "") != plain(q).replace(" ", ""))
            found = board.call(Search, viewer, q=q, **scope)
            assert (found.entries, found.total) == ((by_id + by_name)[:20], page.total), (q, viewer, scope)
            sizes.add(len(found.entries))

    sizes = set()
    play()
    clock.advance(days=1)
    play()
    deployment.set_player("p89", visibility="anonymous", name="Ada")
    for _ in deployment.lives():
        compare()
        for id in draw.sample(ids[:89], 12):
            change = [
                {"name": name_from(draw)},
                {"visibility": draw.choice(["private", "anonymous", "public"])},
            ]
            deployment.set_player(id, **draw.choice([*change, change[0], {"banned": True, "name": "Ada"}]))
        deployment.call(ErasePlayer, player=board.call(Search, q="a").entries[-2].player)
        compare()
    assert {0, 20} < sizes


@pytest.mark.parametrize("step", [4, 16_384])
def test_a_runner_finds_herself_behind_better_names_and_without_a_rank(deployment, monkeypatch, step):
    monkeypatch.setattr(tuning, "SEARCH_STEP", step)
    board = deployment.board(segments=["club"])
    better = [{"player": f"b{n}", "score": 100 + n, "name": f"Anna Leeson {n}"} for n in range(60)]
    board.call(SubmitBatch, scores=better)
    board.submit("slow", 1, name="Ann  Lée")
    board.submit("ANN LEE", 0)
    board.submit("out", outcome="DNF", name="Ann Lee", attrs={"club": "x"})
    board.submit("shy", outcome="DNF", name="Ann Lee")
    deployment.set_player("shy", visibility="anonymous")
    found = board.rows(Search, STRANGER, q="ann lee", in_ids=True)
    assert found[:4] == [(61, "slow", 1), (62, "ANN LEE", 0), (None, "out", None), (1, "b59", 159)]
    assert len(found) == 20
    assert [player for _, player, _ in board.rows(Search, q="lee", limit=99)][-3:] == ["slow", "out", "shy"]
    assert (
        board.rows(Search, q="an", segment="club:x") == board.rows(Search, q="out") == [(None, "out", None)]
    )


@ONE_BACK_END
def test_players_are_listed_by_name_ban_and_board_whether_or_not_they_are_ranked(tiny, deployment):
    board = deployment.board()
    deployment.board("other", game="chess").submit("x", 1, name="Zoe")
    for player, name in [("a", "Zoe Quill"), ("b", "Zoë"), ("c", "Bo"), ("gone", "Zoe")]:
        board.submit(player, 1, name=name)
    for player in ("zoe", "member"):
        deployment.set_player(player, name="Zoey")
    board.call(SetMember, player="member")
    for player in ("c", "a", "gone"):
        deployment.set_player(player, banned=True)
    deployment.call(ErasePlayer, player="gone")

    def listed(**fields):
        return [each.player for each in deployment.call(ListPlayers, **fields).players]

    assert listed() == ["a", "b", "c", "zoe", "member"]
    assert listed(q="zoe ") == ["zoe", "b", "a", "member"]
    assert listed(q="zoe", board="arena") == ["b", "a", "member"]
    assert listed(q="zoe", limit=2, offset=1) == ["b", "a"]
    assert (listed(banned=True), listed(banned=True, q="z"), listed(game="chess")) == (
        ["a", "c"],
        ["a"],
        ["x"],
    )
    assert listed(q="") == listed(q="nobody") == []


@ONE_BACK_END
@pytest.mark.parametrize("step", [4, 4096])  # through the index, and from the top
def test_a_name_is_found_with_or_without_its_apostrophe(deployment, monkeypatch, step):
    monkeypatch.setattr(tuning, "SEARCH_STEP", step)
    board, names = deployment.board(order="asc"), ["Al O'Brien", "O\u2019Brien", "OBrien", "Ka'i'ulani", "Bo"]
    board.call(SubmitBatch, scores=[{"player": n, "score": n, "name": name} for n, name in enumerate(names)])
    for q, players in {"obrien": "120", "o'bri": "012", "brien": "01", "kaiulan": "3", "ob al": "0"}.items():
        assert [player for _, player, _ in board.rows(Search, q=q)] == list(players), q


@ONE_BACK_END
def test_the_index_of_names_has_rows_only_for_the_named_and_forgets_the_erased(deployment, monkeypatch):
    monkeypatch.setattr(tuning, "SEARCH_STEP", 64)
    board, index = deployment.board(), deployment.replica.state.players.name_index
    board.call(SubmitBatch, scores=[{"player": number, "score": number} for number in range(10_000)])
    deployment.set_player(9000, name="Ada")
    assert index._rows.count == 0
    assert board.rows(Search, q="ad") == [(1000, "9000", 9000)]
    assert index._rows.count == 1
    deployment.call(ErasePlayer, player=9000)
    assert not index._bits.any()
    named = [{"player": number, "score": 0, "name": f"bot {number}"} for number in range(9000)]
    board.call(SubmitBatch, scores=named)  # Several blocks of matches, all far from the top.
    assert [player for _, player, _ in board.rows(Search, q="bot")] == list(map(str, range(8999, 8979, -1)))
    monkeypatch.setattr(
        index, "candidates", lambda search, exact: iter([(np.arange(9000), 0)])
    )  # Nearly all false.
    assert [player for _, player, _ in board.rows(Search, q="8191 b")] == ["8191"]
    assert board.rows(Search, q=" -_ ") == board.rows(Search, q="") == board.rows(Search, q="\ud800\n") == []
    with refused("invalid", "`q`"):
        board.call(Search, q="a" * 257)


@ONE_BACK_END
def test_a_snapshot_has_the_index_of_names_as_it_was_when_the_save_began(tiny, deployment, tmp_path):
    board, players = deployment.board(), deployment.replica.state.players
    board.call(SubmitBatch, scores=[{"player": id, "score": id, "name": f"old{id}"} for id in range(10)])
    board.call(Search, q="old")
    pieces = players.to_save()
    deployment.set_player(3, name="renamed")
    deployment.set_player("newcomer", name="old99")
    files.save(tmp_path / "saved", None, pieces)
    index = Players((0, 0), files.load(tmp_path / "saved", type(None))[1]).name_index
    found = {
        q: [each.tolist() for each, _ in index.candidates(folded_search(q))]
        for q in ("old3", "renamed", "old99")
    }
    assert found == {"old3": [[3]], "renamed": [], "old99": []}
    deployment.restart()
    assert deployment.replica.state.players.name_index.is_built


def test_a_players_standings_are_those_of_each_board(tiny, deployment, clock):
    kinds = [{"windows": ["daily", "all"]}, {"decimals": 1, "unit": "m"}, {"windows": ["season", "all"]}, {}]
    boards = [deployment.board(f"level-{number}", **kinds[number % 4]) for number in range(9)]
    boards.append(deployment.board("total", retain_days=1))
    deployment.board("elsewhere", game="chess").submit("ada", 1)
    for number, board in enumerate(boards):
        board.submit_each(bo=4, **({"ada": number} if number != 3 else {}))
    clock.advance(days=3)
    boards[0].submit("ada", 7)
    assert deployment.call(Compact).reports == 2

    def listed(viewer=TRUSTED, **fields):
        return deployment.call(ListStandings, viewer, player="ada", **fields)

    def expected(numbers, **scope):
        return [replace(boards[each].rank("ada", **scope), board=boards[each].name) for each in numbers]

    for _ in deployment.lives():
        assert listed().standings == expected([0, 1, 5, 7, 9])
        assert listed(window="all", prefix="level-").standings == expected(
            [0, 1, 2, 4, 5, 6, 7, 8], window="all"
        )
    assert listed(window="yearly").standings == []
    with refused("invalid", "no window 'weakly'"):
        listed(window="weakly")
    first, last = listed(limit=3), listed(limit=2, after="level-5")
    assert (first.standings + last.standings, first.next, last.next) == (listed().standings, "level-5", None)
    assert [each.board for each in listed(game="chess").standings] == ["elsewhere"]
    deployment.set_player("ada", visibility="private")
    assert listed(deployment.token_of("bo")).standings == []
    assert [each.rank for each in listed(deployment.token_of("ada")).standings] == [None] * 5


def history_from_pages(board, player, window):
    periods = board.call(ListPeriods, window=window).periods
    pages = [board.call(Top, window=window, period=each.period, limit=1000) for each in periods]
    found = ((page, each) for page in pages for each in page.entries if each.player == player and each.rank)
    return [(page.period, each.rank, each.score, page.total) for page, each in found]


def history(board, player, viewer=TRUSTED, **fields):
    entries = board.call(GetHistory, viewer, player=player, **fields).entries
    return [(each.period, each.rank, each.score, each.total) for each in entries]


def play_days(deployment, board, days, draw):
    for day in range(days):
        deployment.clock.advance(days=1)
        players = draw.sample(range(16), 13)
        board.call(
            SubmitBatch, scores=[{"player": id, "id": day, "score": draw.randrange(6)} for id in players]
        )


def test_a_history_agrees_with_the_pages_whatever_revises_them(tiny, deployment, clock):
    draw, board = random.Random(2), deployment.board(windows=["daily", "last2d"], grace=0, history=8)
    first_day = clock().date() + timedelta(1)
    play_days(deployment, board, 4, draw)
    winner = board.call(Top, period=str(first_day)).entries[0].player
    changes = [
        lambda: None,
        lambda: board.call(Void, player=winner, id=0),
        lambda: board.submit("late", 9, at=str(first_day), backfill=True),
        lambda: deployment.set_player(3, banned=True),
        lambda: board.set(ties="dense", rewrite=True),
        lambda: board.set(decimals=2),
        lambda: deployment.set_player(4, visibility="private"),
        lambda: deployment.call(ErasePlayer, player=5),
        lambda: (board.set(retain_days=1, rewrite=True), deployment.call(Compact)),
    ]
    for change in changes:
        change()
        deployment.restart()
        asked = [(id, window) for id in ("3", "4", "late", winner) for window in ("daily", "last2d")]
        answers = [history(board, id, window=window) for id, window in asked]
        assert answers == [history_from_pages(board, *each) for each in asked]
        assert any(answers)
    assert history(board, "4", limit=1) == history(board, "4")[:1] != []
    assert history(board, "4", STRANGER) == history(board, "nobody") == []


@ONE_BACK_END
def test_a_history_builds_no_period_that_finished_in_memory_unless_its_file_is_damaged(
    tiny, deployment, clock, monkeypatch
):
    draw, board = random.Random(3), deployment.board(windows=["daily"], grace=0)
    for _ in range(3):
        board.call(SubmitBatch, scores=[{"player": id, "score": draw.randrange(99)} for id in range(30)])
        deployment.housekeeper.run_round()
        clock.advance(days=1)
        deployment.housekeeper.run_round()
    expected, built, build = history_from_pages(board, "0", "daily"), [], Build.__init__
    deployment.restart()
    monkeypatch.setattr(Build, "__init__", lambda *given: built.append(given[-1].name) or build(*given))
    assert (history(board, "0"), len(expected), built) == (expected, 3, [])
    damaged = min(deployment.folder.glob("index/rankings/*/*.ranks"))
    damaged.write_bytes(bytes(30 * 16) + damaged.read_bytes()[30 * 16 :])
    assert (history(board, "0"), history(board, "0"), built) == (expected, expected, [expected[-1][0]])
    assert not deployment.service.store.reader.board("arena").rankings


def test_entries_carry_the_attributes_that_the_board_shows(deployment, clock):
    board = deployment.board(windows=["daily"], show=["avatar", "clan"])
    board.submit("ada", 3, attrs={"avatar": "a.png", "email": "secret"})
    board.submit("bo", 2, attrs={"avatar": "b.png", "clan": "red"})
    board.submit("cy", 1)
    deployment.set_player("bo", visibility="anonymous")
    shown = [{"avatar": "a.png"}, {"avatar": "b.png", "clan": "red"}, None]
    assert (
        [each.attrs for each in board.call(Top).entries]
        == [each.attrs for each in board.export()[1]]
        == shown
    )
    assert [each.attrs for each in board.call(Top, STRANGER).entries] == [shown[0], None, None]
    assert board.rank("bo", deployment.token_of("bo")).attrs == shown[1]
    clock.advance(days=2)
    deployment.set_player("ada", attrs={"avatar": "new.png"})
    deployment.call(ErasePlayer, player="bo")
    assert [each.attrs for each in board.call(Top, period="2026-03-04").entries] == [shown[0], None, None]
    with refused("invalid", "`show` has a duplicate"):
        board.set(show=["avatar", "avatar"])


def test_in_ids_matches_the_ids_of_the_nameless_whom_the_viewer_may_see(deployment):
    board = deployment.board()
    for score, player in enumerate(["Ada Byron", "Adam Shy", "ada-7", "x", "Bo"]):
        board.submit(player, score, name={"ada-7": "Grace", "x": "Ada King"}.get(player))
    deployment.call(SetPlayer, player="Adam Shy", visibility="anonymous")

    def found(viewer, in_ids):
        return [each.player for each in board.call(Search, viewer, q="ada", in_ids=in_ids).entries]

    assert found(TRUSTED, False) == ["x"]
    assert found(TRUSTED, True) == ["x", "Adam Shy", "Ada Byron"]
    assert found(STRANGER, True) == ["x", "Ada Byron"]
