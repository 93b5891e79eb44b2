"""How standings are packed in a shard."""

from laurels.api.players import ErasePlayer
from tests.store.sharded.shards import client, contents, keys


def test_a_standing_takes_at_most_180_bytes(deployment, redis_cluster):
    arena, size = deployment.board(), 20_000
    arena.load([{"player": f"user{number:012d}", "id": "1", "score": number * 97} for number in range(size)])
    assert arena.rank("user000000000000").rank == size
    nodes = list(map(client, redis_cluster.primaries))
    used = sum(node.memory_usage(key, samples=0) for node in nodes for key in node.keys("*}:*"))
    assert keys(redis_cluster) and used / size <= 180
    groups = [group for node in nodes for key in node.keys("*:standings") for group in node.hvals(key)]
    assert 20 <= sum(map(len, groups)) / size < 21


def test_an_erased_player_is_found_among_many_who_tie(tiny, deployment, redis_cluster):
    arena, row = deployment.board(segments=["team"]), {"id": "1", "score": 1, "at": "2026-03-01T00:00:00Z"}
    players = [f"p{number:02d}-of-sixty" for number in range(60)]
    arena.load([row | {"player": player, "attrs": {"team": "red"}} for player in players])
    assert len(arena.rows(limit=100)) == 60
    for player in (players.pop(), players.pop(30), players.pop(0)):
        deployment.call(ErasePlayer, player=player)
        arena.rows()
        assert player not in contents(redis_cluster)
    assert [player for _, player, _ in arena.rows(limit=100, segment="team:red")] == players


def test_records_may_hold_the_bytes_that_separate_them(deployment):
    arena = deployment.board(keep="latest", order="asc")
    scores = [0xF5, 0xF6, 0xF5F5, 0xF601, 0xF600, 0xF5_00_01, 0xF6F5F6, 0xF6_00_01]
    for shift in range(2):
        sent = {f"p{number}": scores[number - shift] for number in range(len(scores))}
        arena.submit_each(**sent)
        assert {player: arena.rank(player).score for player in sent} == sent
        assert [score for _, _, score in arena.rows()] == sorted(scores)
