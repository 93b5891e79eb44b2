"""Importing a sorted set from a real server."""

from decimal import Decimal

import pytest
import redis

import laurels
from laurels.cli import main
from tests.deployment import refused
from tests.indexes import require_redis
from tests.programs import running_redis


@pytest.fixture(scope="module")
def source():
    require_redis()
    with running_redis() as program:
        yield program.url


@pytest.fixture
def client(source):
    with redis.Redis.from_url(source) as client:
        client.flushall()
        yield client


@pytest.fixture
def db(tmp_path):
    with laurels.open(tmp_path / "data") as db:
        yield db


def scores(board):
    return {entry.player: entry.score for entry in board.top(1000).entries}


def test_members_and_scores_arrive_as_they_were_sent_and_only_once(source, client, db):
    sent = {"007": 2**53 - 1, " a,b ": -5, "NA": 0, "'=1": 1, "Zoë": 2, "Total": 3}
    client.zadd("scores", sent | {f"p{number}": -100 - number for number in range(12_000)})
    board = db.set_board("arena", keep="sum")
    assert board.import_sorted_set(source, "scores").counted == 12_006
    assert board.import_sorted_set(source, "scores").duplicate == 12_006
    assert scores(board).items() >= sent.items()
    assert board.rank("p11999").rank == 12_006


def test_fractions_are_the_decimals_that_were_sent(source, client, db):
    sent = {"ada": "0.1", "bo": "1234.567", "cy": "0.00001", "di": "7"}
    client.zadd("scores", sent)
    db.board("arena").import_sorted_set(source, "scores")
    assert scores(db.board("arena")) == {player: Decimal(score) for player, score in sent.items()}


@pytest.mark.parametrize(
    ("member", "score", "code", "mentioning"),
    [
        ("bo", 2**53 + 1, "invalid_score", "may have rounded"),
        ("bo", "-inf", "invalid_score", "-inf"),
        ("bo", 0.1 + 0.2, "invalid_score", "--decimals"),
        (b"\xff", 1, "invalid", "UTF-8"),
    ],
)
def test_what_cannot_be_taken_exactly_is_refused_or_skipped(
    source, client, db, member, score, code, mentioning
):
    client.zadd("scores", {"ada": 5, member: score})
    with refused(code, mentioning):
        db.board("arena").import_sorted_set(source, "scores")
    assert db.boards().boards == []
    reply = db.board("arena").import_sorted_set(source, "scores", skip_bad=True)
    assert (reply.rows, reply.skipped, reply.skipped_rows[0].code) == (2, 1, code)
    assert scores(db.board("arena")) == {"ada": 5}


def test_scores_are_rounded_only_when_asked(source, client, db):
    client.zadd("scores", {"ada": 0.1 + 0.2, "bo": 1.26})
    board = db.set_board("arena", decimals=1)
    with refused("invalid_score", "over 1 decimals"):
        board.import_sorted_set(source, "scores")
    board.import_sorted_set(source, "scores", decimals=1)
    assert scores(board) == {"ada": Decimal("0.3"), "bo": Decimal("1.3")}


def test_a_set_is_found_from_any_node_of_a_cluster(redis_cluster, db):
    with redis.RedisCluster.from_url(redis_cluster.url) as client:
        client.zadd("scores", {"ada": 5})
    for node in redis_cluster.primaries:
        assert db.board("arena").import_sorted_set(node.url, "scores").rows == 1


def test_the_command_names_what_is_wrong_and_never_the_password(source, client, tmp_path, capsys):
    client.zadd("scores", {"ada": 5})
    client.set("text", "a")
    for arguments, status, said in [
        ([source], 1, "--zset KEY"),
        ([source, "--zset", "absent"], 1, "does not exist"),
        ([source, "--zset", "text"], 1, "not a sorted set"),
        ([source.replace("//", "//nobody:sesame@"), "--zset", "scores"], 1, "password"),
        ([source.replace("//", "//:open/sesame@"), "--zset", "scores"], 1, "Percent-encode"),
        ([source, "--zset", "scores", "--keep", "sum"], 0, "1 counted"),
    ]:
        assert main(["import", "arena", *arguments, "--data", str(tmp_path / "data")]) == status
        output = "".join(capsys.readouterr())
        assert said in output and "sesame" not in output
