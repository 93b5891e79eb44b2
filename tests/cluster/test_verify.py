"""`verify` passes what is sound, and names each fault that is planted."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import redis

from laurels.api.boards import Rebuild
from laurels.api.players import ErasePlayer, SetFriends
from laurels.api.reports import SubmitBatch
from laurels.api.upkeep import Verify
from laurels.index.valkey.records import NUMBER_BYTES, WHOLE
from laurels.rules.periods import ALL
from laurels.rules.player_flags import BANNED
from tests.deployment import refused

pytestmark = pytest.mark.usefixtures("tiny")
in_one_process = pytest.mark.parametrize("back_end", ["sqlite"])


@pytest.fixture
def board(deployment):
    board = deployment.board(keep="sum", windows=["all", "daily"], segments=["team"])
    scores = [{"player": f"p{n}", "score": n * 7 % 50, "attrs": {"team": f"t{n % 3}"}} for n in range(60)]
    board.call(SubmitBatch, scores=scores)
    deployment.call(SetFriends, player="p1", friends=["p2"])
    board.rows()
    return board


def add(array, place, amount=1):
    array[place] += amount


def first_leaf(tree):
    node = tree.top[0]["root"]
    for _ in range(tree.top[0]["height"]):
        node = tree.children[node, 0]
    return node


def swap_first_two(tree):
    tree.members[first_leaf(tree), :2] = tree.members[first_leaf(tree), 1::-1].copy()


def root(order):
    return order.tree.top[0]["root"]


FAULTS = {
    "miscounts": lambda _, it: add(it.orders[None].tree.counts, (root(it.orders[None]), 0)),
    "parent disagree": lambda _, it: add(
        it.orders["team"].tree.children, (root(it.orders["team"]), 1), 10**8
    ),
    "its parent disagree": lambda _, it: add(it.orders[None].tree.leaf_of, 40),
    "bounds": lambda _, it: add(it.orders[None].tree.lows, (root(it.orders[None]), 1, 1), 20),
    "out of order": lambda _, it: swap_first_two(it.orders[None].tree),
    "a standing differs": lambda _, it: add(it.standings.kept["low"], it.orders[None].members(0, 1), -1),
    "segment of 'team'": lambda _, it: add(it.orders["team"].totals["low"], 1),
    "a profile differs": lambda state, _: state.players.set_flags(59, BANNED),
    "profile differs": lambda state, _: state.players.names.set(np.array([20]), ["Other"]),
    "not listed": lambda state, _: [add(run.receipts["place"], 0, 1 << 40) for run in state.receipts._runs],
    "boards and keys": lambda state, _: state.named["arena"].held.update({5: 5}),
}


@pytest.mark.parametrize("named", FAULTS)
@in_one_process
def test_a_fault_in_the_index_is_named_and_a_rebuild_mends_it(deployment, board, named):
    state, rows = deployment.replica.state, board.rows()
    FAULTS[named](state, state.named["arena"].rankings[ALL])
    with refused("corrupt_index", named):
        deployment.call(Verify)
    deployment.call(Rebuild)
    assert (deployment.call(Verify).rankings, board.rows()) == (2, rows)


@in_one_process
def test_a_wrong_ranking_that_was_saved_is_found_though_nobody_reads_it(deployment, board, clock):
    board.rows(window="daily")
    today = next(
        it for period, it in deployment.replica.state.named["arena"].rankings.items() if period != ALL
    )
    add(today.standings.kept["low"], today.orders[None].members(0, 1), -1)
    clock.advance(hours=100)
    deployment.restart()
    with refused("corrupt_index", "daily ranking 2026-03-04"):
        deployment.call(Verify)


@pytest.mark.parametrize(
    ("damage", "named"),
    [
        ("UPDATE log SET token = token + 1 WHERE position = 2", "entry 2"),
        ("DELETE FROM log WHERE position = 2", "lacks entry 2"),
        ("UPDATE items SET checksum = 0", "friends item 1"),
    ],
)
@pytest.mark.parametrize("back_end", ["sqlite", "postgres"])
def test_damage_to_the_ledger_is_found_though_no_read_meets_it(deployment, board, damage, named):
    with deployment.replica.ledger.transaction() as execute:
        execute(damage, ())
    with refused("corrupt_ledger", named):
        deployment.call(Verify)


def test_writes_rule_changes_and_erasures_meanwhile_raise_no_false_alarm(deployment, board):
    def write():
        for number in range(60):
            board.submit(f"p{number * 11 % 80}", number, attrs={"team": f"t{number % 5}"})
            if number % 10 == 0:
                deployment.call(ErasePlayer, player=f"p{number}")
                board.set(keep=["best", "sum"][number // 10 % 2], rewrite=True)

    with ThreadPoolExecutor() as threads:
        writing = threads.submit(write)
        while not writing.done():
            assert deployment.call(Verify).boards == 1
        writing.result()


@pytest.mark.parametrize("back_end", ["sqlite+valkey"])
def test_a_standing_that_was_changed_in_a_shard_is_found(deployment, board, redis_cluster):
    with redis.Redis.from_url(redis_cluster.url) as shard:
        (order,) = shard.keys("*:order")
        member = next(each for each in shard.zrange(order, 0, -1) if each.startswith(WHOLE))
        changed = bytearray(member)
        changed[2 * NUMBER_BYTES] ^= 1  # The last byte of its time.
        shard.pipeline().zrem(order, member).zadd(order, {bytes(changed): 0}).execute()
    with refused("corrupt_index", "a standing differs"):
        deployment.call(Verify)
    deployment.call(Rebuild)
    assert deployment.call(Verify).rankings == 2
