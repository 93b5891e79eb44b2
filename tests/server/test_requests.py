"""Requests and replies on a real server, the bad ones too."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from laurels.api import limits
from tests.server.callers import opened, refusal


def test_a_report_is_ranked_in_its_reply_and_in_the_next_read(admin, new_board):
    board = new_board({"ada": 120, "bo": 90})
    reply = admin.post(f"{board}/scores", json={"player": "cy", "score": 100}).json()
    assert (reply["status"], reply["standings"]["all"]["rank"]) == ("counted", 2)
    assert admin.get(f"{board}/players/cy").json() | {"improved": True} == reply["standings"]["all"]
    assert [entry["player"] for entry in admin.get(f"{board}/top?limit=2&offset=1").json()["entries"]] == [
        "cy",
        "bo",
    ]
    ranks = admin.post(f"{board}/ranks?details=true", json={"players": ["bo", "nobody", "ada"]}).json()
    assert [(entry["rank"], entry["count"]) for entry in ranks["entries"]] == [(3, 1), (1, 1)]
    assert admin.get(f"{board}/rank?score=95").json()["rank"] == 3
    assert refusal(admin.get(f"{board}/players/nobody")) == (404, "not_ranked")
    assert admin.delete(board).status_code == 204
    assert refusal(admin.get(f"{board}/top")) == (404, "board_not_found")


def test_concurrent_reports_each_count_once_and_are_seen_by_their_sender(admin, new_board):
    board = new_board(keep="sum")

    def play(player):
        for number in range(1, 11):
            admin.post(
                f"{board}/scores", json={"player": player, "score": 1, "id": number}
            ).raise_for_status()
            entries = admin.get(f"{board}/top").json()["entries"]
            assert {entry["player"]: entry["score"] for entry in entries}[player] == number

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(play, "abcdefgh"))


@pytest.mark.parametrize("player", ["a/around", "50% + ?#&", "%2F", "名前 🏆", "null", "007"])
def test_any_text_is_an_id_in_a_path(admin, new_board, player):
    board = new_board({player: 1, "a": 2})
    assert admin.get(f"{board}/players/{quote(player, safe='')}").json()["player"] == player


def test_scores_keep_every_digit(admin, new_board):
    board = new_board(decimals=9)
    admin.post(f"{board}/scores", content='{"player": "a", "score": 900719925.740993001}')
    assert '"score":900719925.740993001' in admin.get(f"{board}/top").text
    assert admin.get(f"{board}/rank?score=900719925.740993002").json()["rank"] == 1
    assert admin.get(f"{board}/rank?score=900719925.740993000").json()["rank"] == 2


def test_a_board_that_adds_up_requires_ids(admin, new_board):
    board = new_board(keep="sum")
    assert refusal(admin.post(f"{board}/scores", json={"player": "a", "score": 1})) == (422, "id_required")
    scores = [
        {"player": "a", "score": 1},
        {"player": "a", "score": 2, "id": 0},
        "not a report",
        {"player": "a", "score": 4, "id": None},
        {"player": "a", "score": 8, "id": "x", "colour": "red"},
    ]
    result = admin.post(f"{board}/scores/batch", json={"scores": scores}).json()
    refused = [(each["index"], each["code"]) for each in result["refused"]]
    assert refused == [(0, "id_required"), (2, "invalid"), (3, "id_required"), (4, "invalid")]
    assert admin.get(f"{board}/players/a").json()["score"] == 2
    alone = admin.post(f"{board}/scores/batch", json={"scores": scores[:1]}).json()
    assert (alone["counted"], len(alone["refused"])) == (0, 1)


def test_a_batch_is_taken_up_to_its_limit(admin, new_board):
    batch = f"{new_board()}/scores/batch"
    scores = [{"player": f"player-{number}", "score": number} for number in range(limits.BATCH_ITEMS + 1)]
    assert refusal(admin.post(batch, json={"scores": scores})) == (413, "too_large")
    assert admin.post(batch, json={"scores": scores[1:]}).json()["counted"] == limits.BATCH_ITEMS


BAD_BODIES = {
    "empty": b"",
    "cut": b'{"player": "a"',
    "a list": b"[]",
    "not UTF-8": b'{"player": "\xff", "score": 1}',
    "half a surrogate pair": b'{"player": "\\ud800", "score": 1}',
    "a control character": b'{"player": "a\\u0000", "score": 1}',
    "an unknown field": b'{"player": "a", "score": 1, "colour": 1}',
    "a field of the path": b'{"player": "a", "score": 1, "board": "other"}',
    "a flag for a score": b'{"player": "a", "score": true}',
    "not a number": b'{"player": "a", "score": "NaN"}',
    "a huge exponent": b'{"player": "a", "score": 1e999999999}',
    "an impossible exponent": b'{"player": "a", "score": 1e99999999999999999999}',
    "a very long number": b'{"player": "a", "score": ' + b"9" * 100_000 + b"}",
    "a list for a time": b'{"player": "a", "score": 1, "at": []}',
    "deep nesting": b'{"player": "a", "score": 1, "meta": ' + b"[" * 100_000 + b"]" * 100_000 + b"}",
}


@pytest.mark.parametrize("name", BAD_BODIES)
def test_a_bad_body_is_a_422_and_stores_nothing(admin, new_board, name):
    board = new_board()
    assert refusal(admin.post(f"{board}/scores", content=BAD_BODIES[name]))[0] == 422
    assert admin.get(f"{board}/top").json()["total"] == 0


def test_no_depth_of_meta_that_is_accepted_breaks_a_read(admin, new_board):
    board = new_board()
    for depth in (*range(8, 80, 8), *range(940, 1010, 4)):
        body = f'{{"player": "nested", "score": {depth}, "meta": {"[" * depth}{"]" * depth}}}'
        assert admin.post(f"{board}/scores", content=body).status_code in (200, 413, 422), depth
        assert admin.get(f"{board}/top").status_code == 200, depth


@pytest.mark.parametrize(
    "target",
    [
        "top?limit=0",
        "top?limit=1001",
        "top?limit=ten",
        "top?limit=",
        "top?limit=1&limit=2",
        "top?offset=99999999999999999999999",
        "top?limt=5",
        "top?board=other",
        "top?details=perhaps",
        "top?window=%ff",
        "top?window=hourly",
        "top?segment=%00",
        "rank",
        "rank?score=NaN",
        "rank?score=1e999999999",
        "players/%ff",
        "players/%ed%a0%80/around",
        "live?limit=101",
        "export?format=doc",
    ],
)
def test_a_bad_path_or_query_is_a_422(admin, new_board, target):
    assert refusal(admin.get(f"{new_board({'a': 1})}/{target}"))[0] == 422


def test_an_unknown_parameter_is_named_beside_the_known_ones(admin, new_board):
    detail = admin.get(f"{new_board()}/top?limt=5").json()["detail"]
    assert "'limt'" in detail and "limit" in detail


@pytest.mark.parametrize("path", ["/nothing", "/v1", "/v1/boards/", "/v1/boards/b/top/", "/v1/boards//top"])
def test_an_unknown_path_is_a_404(admin, path):
    assert refusal(admin.get(path)) == (404, "not_found")


def test_a_wrong_method_is_a_405_that_lists_the_right_ones(admin):
    reply = admin.post("/v1/players/ada")
    assert refusal(reply) == (405, "method_not_allowed")
    assert reply.headers["allow"] == admin.options("/v1/players/ada").headers["allow"]
    assert reply.headers["allow"] == "DELETE, GET, HEAD, PUT, OPTIONS"


def test_head_answers_as_get_does_without_the_body(admin, new_board):
    board = new_board({"a": 1})
    head = admin.head(f"{board}/top")
    assert (head.content, int(head.headers["content-length"])) == (
        b"",
        len(admin.get(f"{board}/top").content),
    )
    assert admin.head(f"{board}/live").headers["content-type"] == "text/event-stream"
    assert admin.head(f"{board}/export").headers["content-type"] == "text/csv; charset=utf-8"


def test_a_body_declared_too_large_is_refused_before_it_is_sent(server, new_board):
    with opened(
        server, f"POST {new_board()}/scores", f"content-length: {limits.BODY_BYTES + 1}"
    ) as connection:
        assert connection.recv(1000).startswith(b"HTTP/1.1 413")


def test_a_body_of_unstated_length_is_counted_as_it_is_read(admin, new_board):
    chunks = (b" " * 2**20 for _ in range(limits.BODY_BYTES // 2**20 + 1))
    assert refusal(admin.post(f"{new_board()}/scores", content=chunks)) == (413, "too_large")


def test_a_refusal_that_leaves_the_body_unread_says_that_the_connection_ends(admin, keyless, new_board):
    scores = f"{new_board()}/scores"
    assert keyless.post(scores, content=b" " * 2**20).headers["connection"] == "close"
    assert "connection" not in admin.post(scores, content=b" " * 2**20).headers


def test_a_report_sent_with_others_needs_an_id_on_a_board_of_sums(admin, new_board):
    best, sums = (new_board(keep=keep).rpartition("/")[2] for keep in ("best", "sum"))
    scores = [{"board": board, "player": "ada", "score": 1} for board in (best, sums)]
    assert refusal(admin.post("/v1/scores", json={"scores": scores})) == (422, "id_required")
    scores[1]["id"] = "1"
    results = admin.post("/v1/scores", json={"scores": scores}).json()["results"]
    assert [each["standings"]["all"].get("previous") for each in results] == [None, None]
