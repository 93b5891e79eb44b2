"""Every call of the facade, on both transports."""

import io
import json
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime

import pytest

import laurels


def scores(page):
    return [(entry.player, entry.score) for entry in page.entries]


def refusal(call, *arguments, **keywords):
    with pytest.raises(laurels.Error) as caught:
        call(*arguments, **keywords)
    return caught.value.code


def test_a_submit_returns_the_standings_and_a_repeat_counts_once(db):
    board = db.set_board("coins", keep="sum", windows=["all", "daily"])
    first = board.submit("ada", 5, id="a")
    assert (first.status, first.id, first.standings["daily"].rank) == ("counted", "a", 1)
    assert board.submit("ada", 5, id="a").status == "duplicate"
    assert refusal(board.submit, "ada", 6, id="a") == "conflict"
    assert board.submit("ada", 5).id != board.submit("ada", 5).id
    assert board.rank("ada").score == 15


def test_the_reads_of_a_board(arena):
    assert scores(arena.top()) == [("ada", 120), ("bo", 90), ("cy", -5)]
    assert scores(arena.top(1, offset=1, window="daily")) == [("bo", 90)]
    assert scores(arena.top(segment="country:FR")) == [("bo", 90), ("cy", -5)]
    assert scores(arena.around("cy", span=1)) == [("bo", 90), ("cy", -5)]
    assert scores(arena.ranks(["cy", "nobody", "ada"])) == [("cy", -5), ("ada", 120)]
    standing = arena.rank("ada", details=True)
    assert (standing.rank, standing.total, standing.name, standing.count) == (1, 3, "Ada", 1)
    assert arena.rank_of_score(100).rank == 2
    assert arena.rank_of_score(-7.0).rank == 4
    assert [(each.segment, each.score) for each in arena.segments("country").entries] == [
        ("GB", 120),
        ("FR", 85),
    ]
    assert sum(bucket.players for bucket in arena.histogram(2).buckets) == 3
    assert [each.period for each in arena.periods().periods] == ["all"]


def test_rank_is_none_only_for_an_unranked_player(db, arena):
    assert arena.rank("nobody") is None
    assert refusal(db.board("missing").rank, "ada") == "board_not_found"
    assert refusal(arena.rank, "ada", window="weekly") == "unknown_window"


def test_rules_are_set_read_listed_and_deleted(db, arena):
    db.set_board("arena", title="The arena")
    assert (arena.rules().title, arena.rules().windows) == ("The arena", ["all", "daily"])
    assert refusal(db.set_board, "arena", order="asc") == "rewrite_required"
    assert db.set_board("arena", order="asc", rewrite=True).top(1).entries[0].player == "cy"
    assert refusal(db.set_board, "arena", kep="sum") == "invalid"
    assert [rules.board for rules in db.boards().boards] == ["arena"]
    assert db.delete_board("arena") is None
    assert db.boards().boards == []


def test_changing_a_result_changes_nothing_stored(db, arena):
    arena.rules().windows.clear()
    db.boards().boards[0].segments.clear()
    db.player("ada").attrs.clear()
    assert (arena.rules().windows, arena.rules().segments) == (["all", "daily"], ["country"])
    assert db.player("ada").attrs == {"country": "GB"}


def test_reports_are_held_approved_and_voided(db):
    board = db.set_board("arena", review_beyond=1000)
    board.submit("ada", 100, id="fair")
    assert board.submit("ada", 9000, id="odd").status == "held"
    assert [report.id for report in board.held().scores] == ["odd"]
    assert board.approve("ada", "odd").status == "counted"
    assert board.rank("ada").score == 9000
    assert board.void("ada", "odd").status == "void"
    assert board.rank("ada").score == 100
    assert [(each.id, each.status) for each in board.reports("ada").scores] == [
        ("odd", "void"),
        ("fair", "counted"),
    ]


def test_players_are_changed_banned_and_erased(db, arena):
    player = db.set_player("ada", name=None, attrs={"country": None, "guild": "owls"})
    assert (player.name, player.attrs) == (None, {"guild": "owls"})
    db.set_player("ada", banned=True, devices=[{"channel": "fcm", "address": "abc"}])
    assert db.player("ada").devices[0].address == "abc"
    assert arena.rank("bo").rank == 1
    db.erase_player("bo")
    assert refusal(db.player, "bo") == "player_not_found"


def test_friend_lists_are_set_changed_and_ranked(db, arena):
    assert db.set_friends("bo", {"cy"}).friends == ["cy"]
    db.change_friends("bo", add=(id for id in ["ada"]), remove=["cy"])
    assert db.friends("bo").friends == ["ada"]
    page = arena.friends("bo")
    assert (scores(page), page.me.rank) == ([("ada", 120), ("bo", 90)], 2)
    assert refusal(db.set_friends, "bo", "ada") == "invalid"


def test_keys_are_made_listed_and_revoked(db):
    made = db.create_key("read", boards=("arena",), name="site")
    assert [(key.role, key.boards) for key in db.keys().keys if key.id == made.id] == [("read", ["arena"])]
    db.revoke_key(made.id)
    assert made.id not in [key.id for key in db.keys().keys]


def test_a_token_comes_from_a_server_and_only_reads(server, remote, local):
    remote.set_board("arena").submit("ada", 1)
    with laurels.connect(server.url, remote.make_token("ada").token) as game:
        assert game.board("arena").rank("ada").rank == 1
        assert refusal(game.board("arena").submit, "ada", 2) == "forbidden"
    with pytest.raises(laurels.Error, match="laurels serve"):
        local.make_token("ada")


def test_a_rebuild_changes_no_answer(db, arena):
    before = arena.top()
    assert db.rebuild().boards == 1
    assert arena.top() == before


def test_a_file_is_imported_from_a_path_or_a_stream(db, tmp_path):
    text = b"who,points,day\nada,5,2026-01-02\nbo,7,2026-01-02\nada,4,2026-01-03\n"
    (tmp_path / "scores.csv").write_bytes(text)
    board, stages = db.board("steps"), []
    options = {"player": "who", "at": "day", "keep": "sum", "windows": ("all", "daily")}
    first = board.import_file(tmp_path / "scores.csv", progress=lambda *each: stages.append(each), **options)
    assert (first.created, first.counted) == (True, 3)
    assert stages
    assert board.import_file(io.BytesIO(text), **options).duplicate == 3
    assert scores(board.top()) == [("ada", 9), ("bo", 7)]
    assert scores(board.top(window="daily", period=date(2026, 1, 3))) == [("ada", 4)]
    assert refusal(board.import_file, tmp_path / "missing.csv") == "invalid_file"
    assert refusal(board.import_file, io.BytesIO(text), player="nothing") == "invalid_file"


def test_friends_are_imported(db):
    assert db.import_friends(io.BytesIO(b"ada,bo\nada,cy\n"), one_way=True, header=False).pairs == 2
    assert (sorted(db.friends("ada").friends), db.friends("bo").friends) == (["bo", "cy"], [])


def test_an_export_goes_to_a_stream_or_a_path_whose_suffix_names_the_format(arena, tmp_path):
    arena.export(stream := io.BytesIO())
    assert len(stream.getvalue().splitlines()) == 4
    arena.export(tmp_path / "top.jsonl", segment="country:FR")
    lines = (tmp_path / "top.jsonl").read_text().splitlines()
    assert [json.loads(line)["player"] for line in lines] == ["bo", "cy"]


@pytest.mark.parametrize("name", ["top.xlsx", "top.parquet", "top.csv.gz"])
def test_csv_is_not_written_under_another_kinds_suffix(arena, tmp_path, name):
    assert refusal(arena.export, tmp_path / name) == "invalid"
    assert not (tmp_path / name).exists()


def test_a_refused_export_leaves_the_old_file(arena, tmp_path):
    (folder := tmp_path / "out").mkdir()
    (folder / "top.csv").write_text("old")
    assert refusal(arena.export, folder / "top.csv", window="weekly") == "unknown_window"
    assert [(file.name, file.read_text()) for file in folder.iterdir()] == [("top.csv", "old")]


def test_threads_share_one_database(db):
    board = db.set_board("coins", keep="sum")
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda n: board.submit(f"p{n % 4}", 1).status, range(200)))
    assert set(replies) == {"counted"}
    assert [entry.score for entry in board.top().entries] == [50] * 4


def test_a_closed_database_refuses_calls(db, arena):
    db.close()
    db.close()
    assert refusal(arena.rank, "ada") == "unavailable"
    assert refusal(arena.submit, "ada", 1) == "unavailable"


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_gets_its_own_replies(remote):
    board = remote.set_board("arena")
    board.submit_many([{"player": "ada", "score": 1}, {"player": "bo", "score": 2}])
    if (child := os.fork()) == 0:
        try:
            os._exit(any(board.rank("bo").player != "bo" for _ in range(200)))
        finally:
            os._exit(2)
    assert {board.rank("ada").player for _ in range(200)} == {"ada"}
    assert os.waitpid(child, 0)[1] == 0


def test_a_clock_lets_users_test_their_resets(tmp_path):
    now = datetime(2030, 3, 1, 23, 59, tzinfo=UTC)
    with laurels.open(tmp_path / "data", clock=lambda: now) as db:
        board = db.set_board("arena", windows=["daily"])
        board.submit("ada", 1)
        now = datetime(2030, 3, 2, 0, 1, tzinfo=UTC)
        assert board.rank("ada") is None
        assert board.rank("ada", period="previous") == board.rank("ada", period=date(2030, 3, 1))
        assert board.rank("ada", period="previous").period == "2030-03-01"


def test_a_held_folder_cannot_be_opened_twice(local, tmp_path):
    assert refusal(laurels.open, tmp_path / "data") == "folder_in_use"


def test_an_imports_advice_names_keywords_and_can_be_followed(db):
    board, sheet = db.board("asked"), b"player,score\nNA,1\nbo,2\n"
    with pytest.raises(laurels.Error, match="pass `verbatim=True`") as caught:
        board.import_file(io.BytesIO(sheet))
    reply = board.import_file(io.BytesIO(sheet), **caught.value.question.answers[0].options)
    assert reply.counted == 2 and reply.choices[-1].endswith("pass `keep='sum'`.")
