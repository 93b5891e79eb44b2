"""Friends, segments, past and rolling periods, several windows, and midnight."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import msgspec
import numpy as np
import polars as pl

import laurels
from benchmarks.checks import check_entries, check_ranks, entries, expect
from benchmarks.fixtures import ARENA, BOARD, Arena, arena, compiled, loaded_peer, read_everything
from benchmarks.load import REPORT, Call, calls_a_second, http_load, wrk
from benchmarks.peer.stores import connect, fill_friends, fill_sorted_set
from benchmarks.population import (
    DAY,
    FOUR_WINDOWS,
    NOON,
    PLAYER_ID,
    PLAYERS_A_GUILD,
    TODAY,
    Cohort,
    Population,
    player_id,
    random_ids,
)
from benchmarks.run import Run
from benchmarks.servers import Ours, Peer, resident_bytes, running_laurels
from benchmarks.shifted import ShiftedClock
from benchmarks.tables import FailedRow, Row, at_most, ratio_at_least, ratio_at_most
from tests.programs import running_redis

FRIENDS = 200
MANY_FRIENDS = 10_000
FIRST_PAGE = 100
BUILT_AHEAD = timedelta(hours=2)
BUILD_PATIENCE = timedelta(minutes=5)
WHOLE_BOARD = Call(f"{ARENA}/players/<player>/friends?limit={FRIENDS + 1}")


def choose_friends(numbers: range, friends: int, players: int) -> dict[str, list[str]]:
    random = np.random.default_rng(4)
    # Counting on from the owner leaves them off their own list.
    chosen = {
        number: (number + 1 + random.choice(players - 1, friends, replace=False)) % players
        for number in numbers
    }
    return {player_id(number): list(map(player_id, others.tolist())) for number, others in chosen.items()}


def import_friends(server: Ours, lists: dict[str, list[str]], folder: Path) -> None:
    file = folder / "friends.parquet"
    pl.DataFrame({"player": list(lists), "friend": list(lists.values())}).explode("friend").write_parquet(
        file
    )
    server.upload("/v1/friends/import", file, one_way=True)


def friend_entries(standings: pl.DataFrame, members: list[str]) -> list[dict[str, Any]]:
    found = entries(standings.filter(PLAYER_ID.is_in(members)))
    return [entry | {"rank": rank, "global_rank": entry["rank"]} for rank, entry in enumerate(found, 1)]


def friends_over_http(run: Run, server: Ours, peer: Peer, owners: int) -> Iterator[Row | FailedRow]:
    """Under overload our server answers with a partial board. That fails, and is tried with less load."""
    for connections in (run.settings.connections, max(1, run.settings.connections // 4)):
        name = f"HTTP, whole friend board of {FRIENDS}, {connections} connections, requests/s"
        before = server.metric("partial_friend_boards_total")
        ours, theirs = (
            http_load(run.settings, side, [WHOLE_BOARD], owners, connections) for side in (server, peer)
        )
        if not (partial := server.metric("partial_friend_boards_total") - before):
            yield Row(name, ours.rate, theirs.rate, ratio_at_least(5))
            return
        yield FailedRow(name, f"{partial:,} boards were partial")


def friend_boards(run: Run) -> Iterator[Row | FailedRow]:
    settings, data, folder = run.settings, run.shared(arena), run.folder()
    owners, many = settings.players // 100, min(MANY_FRIENDS, settings.players - 1)
    lists = choose_friends(range(owners), FRIENDS, settings.players)
    popular = choose_friends(range(owners, owners + 5), many, settings.players)
    checked = {player: friend_entries(data.standings, [player, *lists[player]]) for player in list(lists)[:3]}
    with loaded_peer(run) as (peer, sets):
        fill_friends(sets, lists)
        with running_laurels(folder) as server:
            server.import_scores(BOARD, data.file)
            import_friends(server, lists | popular, run.folder())
            for side in (server, peer):
                for player, expected in checked.items():
                    page = side.get(WHOLE_BOARD.path.replace("<player>", player))
                    check_entries("a friend board", page["entries"], expected)
            yield from friends_over_http(run, server, peer, owners)

        with laurels.open(folder) as database, connect(sets) as client:
            board = database.board(BOARD)

            def our_board(player: str, limit: int = FRIENDS + 1) -> Any:
                return board.friends(player, limit=limit).entries

            def their_board(player: str) -> list[tuple[float, str]]:
                """Spared the fetch of the friend list, and the global ranks that ours also gives."""
                members = [player, *(lists.get(player) or popular[player])]
                return sorted(zip(client.zmscore(BOARD, members), members, strict=True), reverse=True)

            for player, expected in checked.items():
                check_entries("a friend board", msgspec.to_builtins(our_board(player)), expected)
                order = [member for _, member in their_board(player)]
                expect("a sorted ZMSCORE", order, [entry["player"] for entry in expected])
            ours, theirs = (calls_a_second(settings, read, list(lists)) for read in (our_board, their_board))
            name = f"Python, whole friend board of {FRIENDS} against `ZMSCORE` and a sort, calls/s"
            yield Row(name, ours, theirs, ratio_at_least(5))

            player = next(iter(popular))
            expected = friend_entries(data.standings, [player, *popular[player]])[:FIRST_PAGE]
            check_entries("a first page", msgspec.to_builtins(our_board(player, FIRST_PAGE)), expected)
            reads = (lambda player: our_board(player, FIRST_PAGE), their_board)
            ours, theirs = (1000 / calls_a_second(settings, read, list(popular)) for read in reads)
            yield Row(f"Python, first {FIRST_PAGE} of {many:,} friends, ms", ours, theirs, at_most(5))


def other_rankings(run: Run) -> Iterator[Row]:
    """Everyone reported yesterday, so each ranking holds every player. The peer is our own plain rank."""
    settings, guilds = run.settings, run.settings.players // PLAYERS_A_GUILD
    population = Population(Cohort(range(settings.players), TODAY - DAY, TODAY))
    guild = pl.col("number") % guilds
    file = population.write(run.folder(), guild=pl.format("g{}", guild))
    standings = population.standings()
    queries = {
        f"within one of {guilds:,} guilds": lambda guild: {"segment": f"guild:{guild}"},
        "in a finished day": lambda _: {"window": "daily", "period": "previous"},
        "in `last7d`": lambda _: {"window": "last7d"},
    }
    folder, clock = run.folder(), ShiftedClock.starting(NOON, run.folder())

    def compare(interface: str, rate_of: Any) -> Iterator[Row]:
        plain = rate_of(lambda _: {})
        for name, query in queries.items():
            label = f"{interface}, rank {name} against a plain rank, µs a rank"
            times = 1.3 if "segment" in query("") else 1.5
            yield Row(label, 1e6 / rate_of(query), 1e6 / plain, ratio_at_most(times))

    def path(player: str, query: dict[str, str]) -> str:
        return f"{ARENA}/players/{player}?{urlencode(query, safe='<>:')}".removesuffix("?")

    with running_laurels(folder, clock=clock) as server:
        server.import_scores(
            BOARD, file, attr=("guild",), windows=["all", "daily", "last7d"], segments=["guild"]
        )
        for query in (query("g1") for query in queries.values()):
            expected = population.standings(guild == 1) if "segment" in query else standings
            check_ranks(lambda player, query=query: server.get(path(player, query)), expected)

        def http_rate(query: Any) -> float:
            return http_load(
                settings, server, [Call(path("<player>", query("<guild>")))], settings.players
            ).rate

        yield from compare("HTTP", http_rate)

    with laurels.open(folder, clock=clock) as database:
        board, players = database.board(BOARD), random_ids(settings.players, settings.players // 4)

        def python_rate(query: Any) -> float:
            calls = [(player, query(f"g{int(player[4:]) % guilds}")) for player in players]
            expect("a player is ranked", board.rank(calls[0][0], **calls[0][1]) is None, False)
            return calls_a_second(settings, lambda call: board.rank(call[0], **call[1]), calls)

        yield from compare("Python", python_rate)


def four_windows_bytes(run: Run) -> float:
    players, windows = run.settings.large, FOUR_WINDOWS["windows"]
    data = Arena.of(Population(Cohort(range(players), TODAY, NOON)), run)
    with running_laurels(run.folder(), clock=ShiftedClock.starting(NOON, run.folder())) as server:
        empty = resident_bytes(server.process)
        server.import_scores(BOARD, data.file, **FOUR_WINDOWS)
        for window in windows:
            path = f"{ARENA}/players/{{}}?window={window}"
            check_ranks(lambda player, path=path: server.get(path.format(player)), data.standings)
        read_everything(run, server, players, windows)
        return (resident_bytes(server.process) - empty) / players


def four_sets_bytes(run: Run) -> float:
    players, (first, *others) = run.settings.large, FOUR_WINDOWS["windows"]
    with running_redis() as sets, connect(sets) as client:
        empty = resident_bytes(sets.process)
        fill_sorted_set(sets, first, Population.one_a_second(players).standings())
        for window in others:
            client.copy(first, window)
            expect("a set's size", client.zcard(window), players)
        return (resident_bytes(sets.process) - empty) / players


def memory(run: Run) -> Row:
    # Neither side is timed, so they load at once.
    with ThreadPoolExecutor() as threads:
        theirs = threads.submit(four_sets_bytes, run)
        name = f"memory at {run.settings.large:,}, four windows, bytes a player"
        return Row(name, four_windows_bytes(run), theirs.result(), at_most(150))


def midnight(run: Run) -> Iterator[Row]:
    """A seventh of the players reported on the day that drops out, and the load is from the others."""
    settings, players = run.settings, run.settings.large
    staying, tonight = players - players // 7, TODAY + DAY
    population = Population(
        Cohort(range(staying, players), TODAY - 6 * DAY, TODAY - 5 * DAY),
        Cohort(range(staying), TODAY - 5 * DAY, NOON),
    )
    rank = Call(f"{ARENA}/players/<player>")
    calls = [rank, Call(f"{rank.path}/around"), Call(f"{ARENA}/top"), *[Call(f"{ARENA}/scores", REPORT)] * 2]
    clock = ShiftedClock.starting(NOON, run.folder())
    with running_laurels(run.folder(), clock=clock) as server:
        server.import_scores(BOARD, population.write(run.folder()), windows=["last7d"])
        check_ranks(lambda player: server.get(f"{ARENA}/players/{player}"), population.standings())
        at_noon = http_load(settings, server, calls, staying)
        # Tomorrow's ranking is built ahead. That is under load too; only the wait after it is skipped.
        loaded, evening = server.metric("loaded_rankings"), []
        clock.set(tonight - BUILT_AHEAD)
        while server.metric("loaded_rankings") <= loaded and clock() < tonight - BUILT_AHEAD + BUILD_PATIENCE:
            evening.append(wrk(server, calls, staying, settings.seconds, settings.connections))
        clock.set(tonight - timedelta(seconds=settings.seconds))
        across = wrk(server, calls, staying, 2 * settings.seconds, settings.connections)
        expect("the players after midnight", server.get(f"{ARENA}/top")["total"], staying)
    name, building_ms = f"`last7d` at {players:,}", max((load.max_ms for load in evening), default=0)
    yield Row(
        f"{name}, slowest request across midnight against at noon, ms",
        across.max_ms,
        at_noon.max_ms,
        at_most(50),
    )
    yield Row(
        f"{name}, slowest request while tomorrow's is built, ms", building_ms, at_noon.max_ms, at_most(50)
    )
    yield Row(f"{name}, load until tomorrow's was built, s", sum(load.seconds for load in evening))


def measure(run: Run) -> Iterator[Row | FailedRow]:
    run.shared(compiled)
    yield from friend_boards(run)
    yield from other_rankings(run)
    yield memory(run)
    yield from midnight(run)
