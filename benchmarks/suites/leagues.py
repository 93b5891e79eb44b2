"""A weekly league of `--large` players in groups of 30, in its second week, and the turn to its third."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import psutil

from benchmarks.checks import SAMPLE, check_entries, entries, expect
from benchmarks.fixtures import ARENA, BOARD, compiled
from benchmarks.load import REPORT, Call, Load, http_load, wrk
from benchmarks.peer.stores import fill_groups
from benchmarks.population import DAY, NOON, TODAY, Cohort, Population, player_id, random_ids
from benchmarks.run import Run, Settings
from benchmarks.servers import Ours, Server, resident_bytes, running_laurels, running_peer
from benchmarks.shifted import ShiftedClock
from benchmarks.tables import Row, at_most, ratio_at_least, ratio_at_most
from tests.programs import running_postgres, running_redis

SIZE, PROMOTE, DEMOTE = 30, 7, 5
DIVISIONS = ["bronze", "silver", "gold"]
PLAIN = {"windows": ["weekly"], "grace": 0}
LEAGUE = PLAIN | {"league": {"size": SIZE, "divisions": DIVISIONS, "promote": PROMOTE, "demote": DEMOTE}}
WEEK = 7 * DAY
MONDAY = TODAY - 2 * DAY
GROUP = Call(f"{ARENA}/players/<player>/league")
AROUND = Call(f"{ARENA}/players/<player>/around?span={SIZE // 2}")
SUBMIT = Call(f"{ARENA}/scores", REPORT)
# Housekeeping notices a new week in this time.
SETTLING_SECONDS = 3
IDLE_PERCENT = 2


def two_weeks(players: int) -> list[Population]:
    """Everyone reports once a week. The second week's order and scores are the first's, shuffled."""
    weeks = [Population(Cohort(range(players), MONDAY - back, NOON - back)) for back in (WEEK, timedelta())]
    weeks[1].rows = weeks[1].rows.with_columns(pl.col("number").shuffle(1), pl.col("score").shuffle(2))
    return weeks


def grouped(rows: pl.DataFrame) -> pl.DataFrame:
    """Seats rows that have a `division`, in their order, and adds `group`, `rank` and the `next` division."""
    division, seated, rank = pl.col("division"), pl.len().over("group"), pl.col("rank")
    rows = rows.with_columns(group=pl.int_range(pl.len()).over(division) // SIZE * len(DIVISIONS) + division)
    rows = rows.with_columns(rank=(-pl.col("score")).rank("ordinal").over("group"))
    goes_up = (rank <= (PROMOTE * seated + SIZE - 1) // SIZE) & (pl.col("score") != 0)
    step = goes_up.cast(pl.Int8) - (rank > seated - DEMOTE * seated // SIZE).cast(pl.Int8)
    return rows.with_columns(next=(division + step).clip(0, len(DIVISIONS) - 1))


def second_week(weeks: list[Population]) -> pl.DataFrame:
    first = grouped(weeks[0].rows.with_columns(division=pl.lit(0, pl.Int8)))
    divisions = first.select("number", division="next")
    return grouped(weeks[1].rows.join(divisions, on="number", maintain_order="left"))


def prepare(folder: Path, weeks: list[Population], rules: dict[str, object]) -> None:
    for week, now in zip(weeks, (NOON - WEEK, NOON), strict=True):
        with serving(folder, now) as (server, _):
            server.import_scores(BOARD, file := week.write(folder), **rules)
            file.unlink()


@contextmanager
def serving(folder: Path, now: datetime = NOON) -> Iterator[tuple[Ours, ShiftedClock]]:
    clock = ShiftedClock.starting(now, folder)
    with running_laurels(folder / "data", clock=clock) as server:
        yield server, clock


@contextmanager
def peer_with_groups(seats: pl.DataFrame) -> Iterator[Server]:
    with running_redis() as sets, running_postgres() as ledger:
        fill_groups(sets, BOARD, seats, DIVISIONS)
        with running_peer(sets, ledger) as peer:
            yield peer


def check_groups(server: Server, seats: pl.DataFrame) -> None:
    for seat in seats.sample(SAMPLE, seed=3).iter_rows(named=True):
        page = server.get(GROUP.path.replace("<player>", player_id(seat["number"])))
        group = seats.filter(group=seat["group"]).sort("rank")
        expect("a division", page["division"], DIVISIONS[seat["division"]])
        check_entries("a group", page["entries"], entries(group))
        zones = [("demote", "stay", "promote")[1 + step] for step in group["next"] - group["division"]]
        expect("a group's zones", [entry["zone"] for entry in page["entries"]], zones)


def check_moves(server: Server, players: int) -> None:
    """Each player's division follows from their final rank in last week's group."""
    for player in random_ids(players, SAMPLE):
        path = GROUP.path.replace("<player>", player)
        now, last = server.get(path), server.get(f"{path}?period=previous")
        own, seated = next(each for each in last["entries"] if each["player"] == player), last["seated"]
        up, down = own["rank"] <= -(-PROMOTE * seated // SIZE), own["rank"] > seated - DEMOTE * seated // SIZE
        place = DIVISIONS.index(last["division"]) + (up and own["score"] != 0) - down
        expect("a move", now["division"], DIVISIONS[max(0, min(place, len(DIVISIONS) - 1))])


def memory_in_use(settings: Settings, server: Ours, read: Call) -> int:
    """With both weeks read, so that both are loaded."""
    server.get(f"{ARENA}/top?period=previous")
    for call in (read, Call(f"{read.path}{'&' if '?' in read.path else '?'}period=previous")):
        wrk(server, [call], settings.large, 1, 4)
    return resident_bytes(server.process)


def reads(settings: Settings, server: Ours, peer: Server) -> Iterator[Row]:
    sides = [(peer, GROUP), (server, AROUND), (server, GROUP)]
    theirs, around, ours = (http_load(settings, side, [call], settings.large).rate for side, call in sides)
    yield Row(f"HTTP group against `around` with {SIZE + 1}, requests/s", ours, around, ratio_at_least(1))
    yield Row("HTTP group against the peer, requests/s", ours, theirs, ratio_at_least(4))


def turn(settings: Settings, server: Ours, clock: ShiftedClock) -> Iterator[Row]:
    """Two in five requests are submits, and after the turn nearly every one seats its player."""
    calls, players = [GROUP, GROUP, Call(f"{ARENA}/top"), SUBMIT, SUBMIT], settings.large
    midweek = http_load(settings, server, calls, players)
    clock.set(MONDAY + WEEK - timedelta(hours=1))
    time.sleep(SETTLING_SECONDS)
    clock.set(MONDAY + WEEK - timedelta(seconds=2))
    with ThreadPoolExecutor() as threads:
        loading = threads.submit(wrk, server, calls, players, 2 + 4 * settings.seconds, settings.connections)
        time.sleep((MONDAY + WEEK - clock()).total_seconds())
        check_moves(server, players)
        across = loading.result()
    yield Row(
        "the turn of the week against midweek, slowest request, ms",
        across.max_ms,
        midweek.max_ms,
        at_most(50),
    )
    yield Row("the turn of the week against midweek, requests/s", across.rate, midweek.rate)


def wait_until_idle(server: Ours) -> None:
    """After a turn, housekeeping logs the moves and saves the finished ranks."""
    process = psutil.Process(server.process.pid)
    while process.cpu_percent(SETTLING_SECONDS) > IDLE_PERCENT:
        pass


def first_submits(settings: Settings, server: Ours, clock: ShiftedClock) -> list[Load]:
    """In a new week, where nearly every report is its player's first: at once, and once it is idle."""
    clock.set(MONDAY + 2 * WEEK)
    time.sleep(SETTLING_SECONDS)
    at_once = http_load(settings, server, [SUBMIT], settings.large)
    wait_until_idle(server)
    return [at_once, http_load(settings, server, [SUBMIT], settings.large)]


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    settings, weeks = run.settings, two_weeks(run.settings.large)
    seats, plain_folder, folder = second_week(weeks), run.folder(), run.folder()
    prepare(plain_folder, weeks, PLAIN)
    prepare(folder, weeks, LEAGUE)
    with serving(plain_folder) as (server, clock):
        plain_bytes = memory_in_use(settings, server, AROUND)
        plain = first_submits(settings, server, clock)
    with serving(folder) as (server, clock):
        extra = (memory_in_use(settings, server, GROUP) - plain_bytes) / settings.large
        yield Row("memory beyond the same board without a league, bytes a player", extra, target=at_most(30))
        with peer_with_groups(seats) as peer:
            for side in (server, peer):
                check_groups(side, seats)
            yield from reads(settings, server, peer)
        yield from turn(settings, server, clock)
        seating = first_submits(settings, server, clock)
    for when, ours, theirs in zip(("just after the turn", "later in the week"), seating, plain, strict=True):
        name = f"HTTP submit that seats its player, {when}, against a plain one, µs"
        yield Row(name, 1e6 / ours.rate, 1e6 / theirs.rate, ratio_at_most(1.5))
