"""One call at a time, against the bare Valkey or Redis server under its own tool, without pipelining."""

from collections.abc import Iterator

from benchmarks.checks import expect
from benchmarks.fixtures import BOARD, arena, compiled
from benchmarks.load import Call, http_load
from benchmarks.peer.packing import SECONDS
from benchmarks.peer.stores import DURABLE, RANDOM_PLAYER, commands_a_second, connect, fill_sorted_set
from benchmarks.population import SCORES, player_id
from benchmarks.run import Run
from benchmarks.servers import running_laurels
from benchmarks.suites.core import RANK, SUBMIT, check_reads, check_submit
from benchmarks.tables import Row, ratio_at_least
from tests.programs import running_redis

# The tool draws every random number below the count of players, so the script spreads one over the scores.
SUBMIT_SCRIPT = f"""
if redis.call('SADD', KEYS[1], ARGV[1] .. ARGV[2]) == 1 then
  redis.call('ZADD', KEYS[2], 'GT', string.format('%d', ARGV[3] * 1000003 % {SCORES} * {SECONDS}), ARGV[1])
end
return redis.call('ZREVRANK', KEYS[2], ARGV[1])
"""


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    settings, data = run.settings, run.shared(arena)
    with running_laurels(run.folder()) as server, running_redis(*DURABLE) as sets, connect(sets) as client:

        def compare(name: str, call: Call, command: list[str], times: float) -> Row:
            # The peer goes first, since our submits can leave a snapshot running.
            theirs = commands_a_second(
                sets, command, settings.players, settings.seconds, settings.connections, 1
            )
            ours = http_load(settings, server, [call], settings.players).rate
            return Row(f"HTTP {name}, requests/s", ours, theirs, ratio_at_least(times))

        server.import_scores(BOARD, data.file)
        fill_sorted_set(sets, BOARD, data.standings)
        check_reads(server, data.standings)
        expect("the leader", client.zrevrank(BOARD, player_id(data.standings["number"][0])), 0)
        yield compare("rank against `ZREVRANK`", RANK, ["ZREVRANK", BOARD, RANDOM_PLAYER], 0.75)

        check_submit(server)
        script = ["EVALSHA", client.script_load(SUBMIT_SCRIPT), "2", "ids", BOARD]
        command = [*script, RANDOM_PLAYER, "id__rand_int__", "__rand_int__"]
        yield compare(
            "durable submit with its rank against a script with `appendfsync always`", SUBMIT, command, 0.6
        )
        expect("reports were stored", client.scard("ids") > 1, True)
