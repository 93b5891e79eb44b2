"""Two servers write and read while shards fail. Every answer must be that of one instant of the ledger."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from random import Random

from redis.crc import key_slot

import laurels
from laurels.api.errors import Error
from laurels.api.reports import SubmitBatch
from laurels.api.standings import Around, Top
from tests.deployment import Board
from tests.programs import ask_redis, running_redis, running_redis_cluster, wait_until
from tests.servers import running_server
from tests.store.sharded.shards import client, move_slot

PLAYERS = [f"p{number}" for number in range(24)]


class Load:
    """One batch at a time goes to either server. The board sums, so a lost or doubled report always shows."""

    def __init__(self, servers):
        servers[0].board(keep="sum")
        self.boards = [Board(server, "arena") for server in servers]
        self.stopping = threading.Event()
        self.orders = [[]]  # after each batch that has been sent
        self.sums = {}  # the last to reach a sum is the last in it
        self.acknowledged = self.answered = self.refused = 0
        self.threads = []
        self.write(Random(0), PLAYERS)

    def write(self, random, players):
        batch = [
            {"player": each, "score": random.randint(1, 9), "id": str(len(self.orders))} for each in players
        ]
        for report in batch:
            self.sums[report["player"]] = self.sums.pop(report["player"], 0) + report["score"]
        order = sorted(self.sums, key=lambda player: -self.sums[player])
        self.orders.append([(rank, player, self.sums[player]) for rank, player in enumerate(order, 1)])
        assert random.choice(self.boards).call(SubmitBatch, scores=batch).counted == len(batch)
        self.acknowledged += 1
        if random.random() < 0.3:
            assert random.choice(self.boards).submit(**batch[0]).status == "duplicate"

    def read(self, random, board):
        first, player, offset = self.acknowledged, random.choice(PLAYERS), random.randrange(20)
        try:
            if is_around := random.random() < 0.5:
                rows = board.rows(Around, player=player, span=3)
            else:
                rows = board.rows(Top, offset=offset, limit=7)
        except Error as error:
            assert error.code == "unavailable"
            self.refused += 1
            time.sleep(0.02)
            return

        def expected(order):
            place = [row[1] for row in order].index(player)
            return order[max(0, place - 3) : place + 4] if is_around else order[offset : offset + 7]

        assert rows in map(expected, self.orders[first:])
        self.answered += 1

    def repeat(self, work, seed):
        random = Random(seed)
        while not self.stopping.is_set():
            work(random)

    def goes_on(self):
        """Wait for more writes and more answers."""
        written, answered = self.acknowledged + 20, self.answered + 40

        def has_gone_on():
            for thread in self.threads:
                if thread.done():
                    thread.result()
            return self.acknowledged >= written and self.answered >= answered

        wait_until(has_gone_on, "the load to go on")


@contextmanager
def under_load(servers):
    load = Load(servers)
    jobs = [lambda random: load.write(random, random.sample(PLAYERS, 4))]
    jobs += [lambda random, board=board: load.read(random, board) for board in load.boards * 2]
    with ThreadPoolExecutor(len(jobs)) as pool:
        load.threads = [pool.submit(load.repeat, job, seed) for seed, job in enumerate(jobs)]
        try:
            load.goes_on()
            yield load
        finally:
            load.stopping.set()
    for thread in load.threads:
        thread.result()
    for board in load.boards:
        assert board.rows(limit=100) == load.orders[-1]


def test_flushing_shards_never_shows(servers, sharded_index, redis_cluster):
    with under_load([servers(sharded_index), servers(sharded_index)]) as load:
        for primary in redis_cluster.primaries * 2:
            client(primary).flushall()
            load.goes_on()


def test_a_killed_server_that_comes_back_empty_is_refilled(servers):
    with ExitStack() as programs:
        first = programs.enter_context(running_redis())
        with under_load([servers(first.url), servers(first.url)]) as load:
            first.process.kill()
            written = load.acknowledged
            wait_until(lambda: load.refused > 5 and load.acknowledged > written + 5, "refusals")
            programs.enter_context(running_redis(port=first.port))
            load.goes_on()


def test_a_replica_that_lags_takes_over_from_the_killed_node_whose_address_was_given(servers):
    with (
        running_redis_cluster(replicas=True, node_timeout_seconds=1) as cluster,
        under_load([servers(cluster.url), servers(cluster.url)]) as load,
    ):
        primary, replica = cluster.primaries[0], cluster.replicas[0]
        wait_until(lambda: client(replica).dbsize() > 2, "the replica to have data")
        # A wrong password cuts the replica off, so it misses the writes that follow.
        client(replica).config_set("masterauth", "wrong")
        client(primary).client_kill_filter(_type="replica")
        load.goes_on()
        assert client(replica).info()["slave_repl_offset"] < client(primary).info()["master_repl_offset"]
        primary.process.kill()
        wait_until(lambda: load.refused, "a refusal")
        ask_redis(replica, "CLUSTER", "FAILOVER", "TAKEOVER")
        load.goes_on()


def test_no_read_is_refused_while_every_shard_moves_to_another_node(servers):
    with (
        running_redis_cluster() as cluster,
        under_load([servers(cluster.url), servers(cluster.url)]) as load,
    ):
        nodes = list(map(client, cluster.primaries))
        slots = [key_slot(node.keys("*:head")[0]) for node in nodes]
        for place, slot in enumerate(slots):
            move_slot(cluster, slot, cluster.primaries[place], cluster.primaries[(place + 1) % 3])
            load.goes_on()
        assert [key_slot(node.keys("*:head")[0]) for node in nodes] == [slots[2], slots[0], slots[1]]
        errors = {name for node in nodes for name in node.info("errorstats")}
        assert {"errorstat_TRYAGAIN", "errorstat_MOVED"} <= errors
        assert load.refused == 0


def test_workers_share_the_index_over_http(tmp_path, databases, sharded_index, redis_cluster):
    options = "--ledger", databases(), "--index", sharded_index, "--workers", "2"
    with running_server(tmp_path, *options) as server, laurels.connect(server.url, server.key) as db:
        arena = db.set_board("arena", keep="sum")

        def play(number):
            for turn in range(1, 6):
                reply = arena.submit(f"p{number}", number + 1, id=str(turn))
                assert reply.standings["all"].score == arena.rank(f"p{number}").score == turn * (number + 1)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(play, range(24)))
        assert all(client(primary).keys("*:order") for primary in redis_cluster.primaries)
        assert [entry.player for entry in arena.top(limit=24).entries] == PLAYERS[::-1]
        estimate = arena.rank("p0", approx=True)
        assert abs(estimate.rank - 24) <= estimate.error > 0
        assert arena.rank("nobody") is None
