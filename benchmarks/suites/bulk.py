"""A thousand at a time, against the bare Valkey or Redis server under its own benchmark tool."""

from collections.abc import Iterator

import msgspec
import polars as pl

import laurels
from benchmarks.checks import check_entries, expect, sample
from benchmarks.fixtures import ARENA, BOARD, Arena, bulk_ranks, compiled, large
from benchmarks.load import BATCH, BATCH_CONNECTIONS, REPORT, Call, calls_a_second, http_load
from benchmarks.peer.packing import SECONDS
from benchmarks.peer.stores import DURABLE, RANDOM_PLAYER, commands_a_second, connect, fill_sorted_set
from benchmarks.population import FOUR_WINDOWS, NOON, SCORES, TODAY, Cohort, Population, player_id, random_ids
from benchmarks.run import Run
from benchmarks.servers import running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.tables import Row, at_most, ratio_at_least
from tests.programs import Program, running_redis

WINDOWS = FOUR_WINDOWS["windows"]
FRAME_ROWS = 100_000
# The tool draws every random number below the count of players, so the script spreads one over the scores.
REPORT_SCRIPT = f"""
if redis.call('SADD', KEYS[1], ARGV[1] .. ARGV[2]) == 0 then return 0 end
local packed = string.format('%d', ARGV[3] * 1000003 % {SCORES} * {SECONDS})
for window = 2, #KEYS do redis.call('ZADD', KEYS[window], 'GT', packed, ARGV[1]) end
return 1
"""


def pipelined(run: Run, sets: Program, command: list[str], players: int) -> float:
    return commands_a_second(sets, command, players, run.settings.seconds, BATCH_CONNECTIONS, BATCH)


def pipelined_ranks(run: Run, sets: Program, name: str, standings: pl.DataFrame) -> float:
    with connect(sets) as client:
        leader = sample(standings)[0]["player"]
        expect(
            "the leader and size", (client.zrevrank(name, leader), client.zcard(name)), (0, len(standings))
        )
    return pipelined(run, sets, ["ZREVRANK", name, RANDOM_PLAYER], len(standings))


def durable_reports(run: Run, sets: Program) -> float:
    keys = ["ids", *WINDOWS]
    with connect(sets) as client:
        script = client.script_load(REPORT_SCRIPT)
        replies = [client.evalsha(script, len(keys), *keys, player_id(0), "first", 1) for _ in range(2)]
        expect("a report and its repeat", replies, [1, 0])
        command = ["EVALSHA", script, str(len(keys)), *keys, RANDOM_PLAYER, "id__rand_int__", "__rand_int__"]
        rate = pipelined(run, sets, command, run.settings.players)
        expect("reports were stored", client.scard("ids") > 1, True)
        return rate


def over_http(run: Run) -> Iterator[Row]:
    settings = run.settings
    data = Arena.of(Population(Cohort(range(settings.players), TODAY, NOON)), run)
    clock = ShiftedClock.starting(NOON, run.folder())
    with running_laurels(run.folder(), clock=clock) as server, running_redis(*DURABLE) as sets:
        server.import_scores(BOARD, data.file, **FOUR_WINDOWS)
        fill_sorted_set(sets, WINDOWS[0], data.standings)
        with connect(sets) as client:
            for window in WINDOWS[1:]:
                client.copy(WINDOWS[0], window)

        def items_a_second(call: Call) -> float:
            return BATCH * http_load(settings, server, [call], settings.players, BATCH_CONNECTIONS).rate

        expected = sample(data.standings)
        page = server.post(bulk_ranks().path, {"players": [entry["player"] for entry in expected]})
        check_entries("many ranks", page["entries"], expected)
        ours, theirs = items_a_second(bulk_ranks()), pipelined_ranks(run, sets, WINDOWS[0], data.standings)
        yield Row("HTTP ranks against pipelined `ZREVRANK`, ranks/s", ours, theirs, ratio_at_least(2))

        # The peer goes first, since our reports can leave a snapshot running.
        theirs = durable_reports(run, sets)
        ours = items_a_second(Call.batch(f"{ARENA}/scores/batch", "scores", REPORT))
        name = "HTTP durable reports into four windows against a script with `appendfsync always`, reports/s"
        yield Row(name, ours, theirs, ratio_at_least(2))


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    yield from over_http(run)

    players, loaded = run.settings.large, run.shared(large)
    with laurels.open(loaded.folder) as database:
        board, expected = database.board(BOARD), sample(loaded.standings)
        page = board.ranks(pl.DataFrame(expected))
        check_entries("a page of ranks", msgspec.to_builtins(page.entries), expected)
        check_entries("a frame of ranks", board.rank_frame(page.to_polars()).to_dicts(), expected)
        rows = min(FRAME_ROWS, players)
        frames = list(pl.DataFrame({"player": random_ids(players, 10 * rows)}).iter_slices(rows))
        as_frames, as_entries = (
            rows * calls_a_second(run.settings, read, frames) for read in (board.rank_frame, board.ranks)
        )
    theirs = pipelined_ranks(run, loaded.sets, BOARD, loaded.standings)
    name = f"Python `rank_frame` at {players:,}, frames of {rows:,}, against pipelined `ZREVRANK`, ranks/s"
    yield Row(name, as_frames, theirs, ratio_at_least(10))
    yield Row("the same with `ranks`, which makes an entry for each, ranks/s", as_entries, theirs)
    yield Row(
        f"memory at {players:,}, one window, bytes a player",
        loaded.our_bytes,
        loaded.redis_bytes,
        at_most(50),
    )
