"""What leaves the shards: erased ids, dropped boards, old rules and periods that nobody reads."""

from laurels.api.boards import DeleteBoard
from laurels.api.players import ErasePlayer
from tests.store.sharded.shards import client, contents, copy_of, keys, rankings

ID, TEAM = "to-be-forgotten", "team-of-one"


def with_a_player_to_erase(deployment, clock, grace=86_400):
    arena = deployment.board(windows=["all", "daily"], segments=["team"], grace=grace)
    for day in range(3):
        for score in range(2):
            arena.submit(ID, day + score, attrs={"team": TEAM})
            arena.submit("stays", 0)
        clock.advance(hours=8)
    return arena


def names_them(cluster):
    return ID in contents(cluster) or TEAM in contents(cluster)


def test_an_erased_id_leaves_every_period_without_a_read(deployment, clock, redis_cluster):
    arena = with_a_player_to_erase(deployment, clock)
    deployment.restart()
    deployment.housekeeper.run_round()
    assert ID in contents(redis_cluster) and TEAM in contents(redis_cluster)
    deployment.call(ErasePlayer, player=ID)
    deployment.housekeeper.run_round()
    assert not names_them(redis_cluster)
    assert len(rankings(redis_cluster)) == 3
    assert arena.rows(window="daily", period="previous") == [(1, "stays", 0)]


def test_a_finished_period_keeps_an_erased_players_place_without_their_id(deployment, clock, redis_cluster):
    arena = with_a_player_to_erase(deployment, clock, grace=0)
    deployment.call(ErasePlayer, player=ID)
    deployment.restart()
    deployment.housekeeper.run_round()
    assert ID not in contents(redis_cluster)
    assert arena.rank("stays", window="daily", period="previous").rank == 2


def test_closing_finishes_an_erasure(deployment, clock, redis_cluster):
    with_a_player_to_erase(deployment, clock)
    deployment.call(ErasePlayer, player=ID)
    deployment.close()
    assert not names_them(redis_cluster)


def test_an_id_that_a_stale_replica_brings_back_is_removed_again(deployment, clock, redis_cluster):
    with_a_player_to_erase(deployment, clock)
    copies = list(map(copy_of, redis_cluster.primaries))
    deployment.call(ErasePlayer, player=ID)
    deployment.housekeeper.run_round()
    for put_back in copies:
        put_back()
    assert names_them(redis_cluster)
    clock.advance(minutes=10)
    deployment.housekeeper.run_round()
    assert not names_them(redis_cluster)


def test_an_id_is_removed_from_what_is_left_of_a_damaged_shard(deployment, clock, redis_cluster):
    with_a_player_to_erase(deployment, clock)
    for node in map(client, redis_cluster.primaries):
        for key in node.keys("*:head"):
            node.delete(key)
    deployment.call(ErasePlayer, player=ID)
    deployment.housekeeper.run_round()
    assert not names_them(redis_cluster)


def test_a_dropped_board_and_old_rules_leave_no_keys(deployment, clock, redis_cluster):
    arena = deployment.board()
    arena.submit("ada", 1)
    old = rankings(redis_cluster)
    arena.set(order="asc", rewrite=True)
    assert arena.rows() == [(1, "ada", 1)]
    new = rankings(redis_cluster) - old
    deployment.housekeeper.run_round()
    assert rankings(redis_cluster) == new != set()
    arena.call(DeleteBoard)
    deployment.housekeeper.run_round()
    assert keys(redis_cluster) == []


def test_a_period_before_the_previous_is_read_without_the_shards(deployment, clock, redis_cluster):
    arena = deployment.board(windows=["daily"])
    arena.submit("ada", 1)
    for days in range(1, 5):
        clock.advance(days=1)
        deployment.housekeeper.run_round()
        assert arena.rows(period="2026-03-04") == [(1, "ada", 1)]
        assert len(rankings(redis_cluster)) == (days < 3)


def test_a_finished_period_stays_only_while_it_is_read(deployment, clock, redis_cluster):
    arena = deployment.board(windows=["all", "weekly"])
    arena.submit("ada", 1)
    clock.advance(days=4)
    for _ in range(4):
        clock.advance(hours=20)
        deployment.housekeeper.run_round()
        assert len(rankings(redis_cluster)) == 2
        arena.rows(window="weekly", period="2026-03-04")
    for _ in range(2):
        clock.advance(hours=25)
        deployment.housekeeper.run_round()
    assert len(rankings(redis_cluster)) == 1
    assert arena.rows(window="weekly", period="2026-03-04") == [(1, "ada", 1)]


def test_ledgers_that_share_an_index_leave_each_other_alone(deploy, clock, redis_cluster):
    one, other = deploy(clock), deploy(clock)
    one.board().submit("ada", 1)
    ours = keys(redis_cluster)
    arena = other.board()
    assert arena.submit("bob", 2).standings["all"].total == 1
    arena.call(DeleteBoard)
    other.housekeeper.run_round()
    assert keys(redis_cluster) == ours
