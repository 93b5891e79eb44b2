"""Filling the peer's stores in bulk, and driving Redis with its own benchmark tool."""

import asyncio
import csv
import io
import subprocess

import asyncpg
import polars as pl
import redis

from benchmarks.peer.packing import pack
from benchmarks.population import PLAYER_ID
from tests.programs import HOST, Program, redis_program

MEMBERS_A_COMMAND = 100_000
WARM_UP_COMMANDS = 20_000
RANDOM_PLAYER = "user__rand_int__"
DURABLE = ["--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0"]
LEDGER = """
CREATE TABLE reports (
    board text NOT NULL, player text NOT NULL, id text NOT NULL, score bigint NOT NULL,
    at timestamptz NOT NULL
)
"""


def connect(server: Program) -> redis.Redis:
    # Copying a set of ten million takes longer than the default timeout.
    return redis.from_url(server.url, socket_timeout=600)


def fill_sorted_set(server: Program, name: str, standings: pl.DataFrame) -> None:
    """Best first, as Redis loads its own dump: the quickest order, and the layout that it reads fastest."""
    packed = pack(pl.col("score").cast(pl.Int64), pl.col("at").dt.epoch("s"))
    with connect(server) as client:
        for chunk in standings.iter_slices(MEMBERS_A_COMMAND):
            scores, players = chunk.select(packed.cast(pl.String), PLAYER_ID)
            arguments = [None] * (2 * len(chunk))
            arguments[::2], arguments[1::2] = scores.to_list(), players.to_list()
            client.execute_command("ZADD", name, *arguments)


def fill_groups(server: Program, board: str, seats: pl.DataFrame, divisions: list[str]) -> None:
    """A sorted set for each group of a league, and a hash that has each player's group."""
    packed = pack(pl.col("score").cast(pl.Int64), pl.col("at").dt.epoch("s")).cast(pl.String)
    name = pl.format("{}:{}", pl.col("division").replace_strict(dict(enumerate(divisions))), "group")
    rows = seats.sort("group", "rank").select(name=name, packed=packed, player=PLAYER_ID)
    with connect(server) as client:
        for chunk in rows.iter_slices(MEMBERS_A_COMMAND):
            groups = chunk.group_by("name").agg(pl.concat_list("packed", "player").explode())
            with client.pipeline(transaction=False) as pipeline:
                for group, members in groups.iter_rows():
                    pipeline.execute_command("ZADD", f"group:{board}:{group}", *members)
                seated = chunk.select(pl.concat_list("player", "name").explode()).to_series().to_list()
                pipeline.execute_command("HSET", f"seats:{board}", *seated)
                pipeline.execute()


def fill_friends(server: Program, lists: dict[str, list[str]]) -> None:
    with connect(server) as client, client.pipeline(transaction=False) as pipeline:
        for player, friends in lists.items():
            pipeline.sadd(f"friends:{player}", *friends)
        pipeline.execute()


def fill_ledger(server: Program, board: str, rows: pl.DataFrame) -> None:
    text = io.BytesIO()
    columns = [pl.lit(board), PLAYER_ID.alias("player"), PLAYER_ID.alias("id"), "score", "at"]
    rows.select(columns).write_csv(text, include_header=False)
    text.seek(0)

    async def fill() -> None:
        connection = await asyncpg.connect(server.url)
        await connection.execute(LEDGER)
        await connection.copy_to_table("reports", source=text, format="csv")
        await connection.execute("ALTER TABLE reports ADD PRIMARY KEY (board, player, id)")
        # Otherwise this work would start by itself during a timing.
        await connection.execute("VACUUM ANALYZE reports")
        await connection.execute("CHECKPOINT")
        await connection.close()

    asyncio.run(fill())


def count_ledger(server: Program) -> int:
    async def count() -> int:
        connection = await asyncpg.connect(server.url)
        reports = await connection.fetchval("SELECT count(*) FROM reports")
        await connection.close()
        return reports

    return asyncio.run(count())


def commands_a_second(
    server: Program, command: list[str], players: int, seconds: int, connections: int, pipeline: int
) -> float:
    """The tool takes a count and no duration, so a short run warms the server and sizes the timed one."""

    def rate(commands: int) -> float:
        options = ["-h", HOST, "-p", server.port, "-c", connections, "-P", pipeline, "-r", players]
        tool = [redis_program("benchmark"), *map(str, options), "-n", str(commands), "--csv"]
        # It exits with an error at the first reply that is one.
        output = subprocess.check_output([*tool, *command], text=True)
        return float(next(csv.DictReader(io.StringIO(output)))["rps"])

    in_flight = connections * pipeline
    return rate(max(1, round(rate(max(4 * in_flight, WARM_UP_COMMANDS)) * seconds / in_flight)) * in_flight)
