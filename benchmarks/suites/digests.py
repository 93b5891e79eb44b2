"""Digests to a local webhook, against a plain Python loop over a sorted set, with no queue to slow it."""

import http.client
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import orjson
import polars as pl

import laurels
from benchmarks.checks import expect
from benchmarks.fixtures import ARENA, BOARD, arena, compiled, large
from benchmarks.load import BATCH, Call, wrk
from benchmarks.peer.packing import SECONDS
from benchmarks.peer.stores import connect, fill_sorted_set
from benchmarks.population import player_id
from benchmarks.receiver import Receiver, running_receiver
from benchmarks.run import Run
from benchmarks.servers import Ours, running_laurels
from benchmarks.tables import Row, at_most, ratio_at_least
from laurels.api.digests import DigestSettings, GetDigest
from laurels.dispatch import Service
from laurels.features.digests.channels.webhook import signature
from laurels.features.digests.queue import runs, targets
from laurels.features.digests.scheduling.run_builder import plan_run, slices_for
from laurels.ledger.interface import Item
from laurels.rules.periods import ALL
from tests.programs import HOST, Program, running_redis

OWN_TEXT = "You walked {score} steps today."
FRIEND_TEXT = "You walked {score} steps today: number {friend_rank} among your friends."
MEAN_FRIENDS, MOST_FRIENDS = 200, 10_000
DIGEST = "/v1/digests/nightly"

Friends = Callable[[int], np.ndarray]


def friend_lists(players: int) -> Friends:
    """Log-normal sizes. A list is a stretch of one shuffle of all players, so it costs no memory here."""
    random = np.random.default_rng(5)
    sizes = (
        random.lognormal(np.log(MEAN_FRIENDS) - 0.5, 1, players)
        .astype(int)
        .clip(1, min(MOST_FRIENDS, players))
    )
    starts, shuffled = random.integers(players - sizes + 1), random.permutation(players)
    return lambda number: shuffled[starts[number] : starts[number] + sizes[number]]


def store_friends(folder: Path, players: int, friends: Friends) -> None:
    """Straight into the ledger, since importing 200 million pairs is not what is timed."""
    with closing(Service(folder)) as service:
        store = service.store
        numbers = store.reader.players.find_all("default", list(map(player_id, range(players)))).astype("<i4")
        for first in range(0, players, 20_000):
            with store.transaction() as transaction:
                for owner in range(first, min(first + 20_000, players)):
                    transaction.put_item(Item.FRIENDS, numbers.item(owner), numbers[friends(owner)].tobytes())


def by_number(standings: pl.DataFrame, column: str) -> np.ndarray:
    return standings.sort("number")[column].to_numpy()


def check_sample(tally: dict[str, Any], sent: int, standings: pl.DataFrame, friends: Friends | None) -> None:
    expect("the messages received", tally["messages"], sent)
    scores, ranks = by_number(standings, "score"), by_number(standings, "rank")
    for message in tally["sample"]:
        number = int(message["player"].removeprefix("user"))
        values = {"score": scores[number]}
        if friends:
            values["friend_rank"] = 1 + (ranks[friends(number)] < ranks[number]).sum()
        expected = values | {"text": (FRIEND_TEXT if friends else OWN_TEXT).format(**values)}
        expect("a message", {field: message[field] for field in expected}, expected)


def plain_loop(
    run: Run, sets: Program, receiver: Receiver, standings: pl.DataFrame, friends: Friends | None
) -> float:
    """Messages a second. It is spared the fetch of friend lists, and the time spent spelling their ids."""
    sent, spared, started = 0, 0.0, time.perf_counter()
    with connect(sets) as client, closing(http.client.HTTPConnection(HOST, receiver.port)) as connection:
        while sent < len(standings) and time.perf_counter() - started - spared < run.settings.seconds:
            page = client.zrevrange(BOARD, sent, sent + BATCH - 1, withscores=True)
            messages = [
                {
                    "id": f"nightly-{(player := member.decode())}",
                    "player": player,
                    "score": (score := int(packed) // SECONDS),
                    "text": f"You walked {score} steps today.",
                }
                for member, packed in page
            ]
            if friends:
                spelling = time.perf_counter()
                lists = [list(map(player_id, friends(int(member[4:])).tolist())) for member, _ in page]
                spared += time.perf_counter() - spelling
                with client.pipeline(transaction=False) as pipeline:
                    for members in lists:
                        pipeline.zmscore(BOARD, members)
                    for message, (_, own), theirs in zip(messages, page, pipeline.execute(), strict=True):
                        message["friend_rank"] = 1 + sum(other > own for other in theirs)
                        message["text"] = FRIEND_TEXT.format_map(message)
            body = orjson.dumps({"type": "digest.batch", "data": {"messages": messages}})
            id, now = f"batch-{sent}", int(time.time())
            signed = signature(receiver.key, id, now, body)
            headers = {"webhook-id": id, "webhook-timestamp": str(now), "webhook-signature": signed}
            connection.request("POST", "/", body, headers)
            connection.getresponse().read()
            sent += len(page)
    rate = sent / (time.perf_counter() - started - spared)
    check_sample(receiver.take_tally(), sent, standings, friends)
    return rate


def set_digest(server: Ours, receiver: Receiver, text: str) -> None:
    """Also sends a few messages, so that compiling is no part of what is timed."""
    channel = {"type": "webhook", "url": receiver.url, "secret": receiver.secret}
    server.request("PUT", "/v1/boards/warm", json={})
    server.post("/v1/boards/warm/scores", {"player": player_id(0), "score": 1})
    server.request("PUT", DIGEST, json={"board": "warm", "text": text, "channel": channel})
    finish(server, server.post(f"{DIGEST}/runs", {})["id"])
    server.request("DELETE", "/v1/boards/warm")
    server.request("PUT", DIGEST, json={"board": BOARD})
    receiver.take_tally()


def finish(server: Ours, id: str) -> int:
    while (state := server.get(f"{DIGEST}/runs/{id}"))["state"] == "running":
        time.sleep(0.05)
    expect("the dead letters", state["dead"], 0)
    return state["sent"]


def our_rate(server: Ours, receiver: Receiver, standings: pl.DataFrame, friends: Friends | None) -> float:
    """From the request to the last reply, so with the snapshot and the queue."""
    started = time.perf_counter()
    sent = finish(server, server.post(f"{DIGEST}/runs", {})["id"])
    rate = sent / (time.perf_counter() - started)
    expect("the messages sent", sent, len(standings))
    check_sample(receiver.take_tally(), sent, standings, friends)
    return rate


def rank_p99_during_runs(run: Run, server: Ours, players: int) -> float:
    """Another run starts whenever one ends, until the load does."""
    ranks = [Call(f"{ARENA}/players/<player>")]
    with ThreadPoolExecutor() as threads:
        load = threads.submit(wrk, server, ranks, players, 3 * run.settings.seconds, run.settings.connections)
        while not load.done():
            finish(server, server.post(f"{DIGEST}/runs", {})["id"])
    return load.result().p99_ms


def enqueue_seconds(folder: Path, players: int) -> float:
    """All that starting a run does, with the slices of a board of `players`. It reads no player."""
    with closing(Service(folder)) as service:
        store = service.store
        with store.sql_transaction() as execute:
            digest = targets.named(execute, DigestSettings, GetDigest("nightly"))
        plan_run(store, digest.game, digest.settings, ALL, "loads-the-ranking")
        started = time.perf_counter()
        plan = plan_run(store, digest.game, digest.settings, ALL, "timed")
        plan = msgspec.structs.replace(plan, estimate=players, slices=slices_for(digest.settings, players))
        with store.sql_transaction() as execute:
            runs.enqueue(execute, digest.id, "timed", plan, store.now())
        return time.perf_counter() - started


def own_scores(run: Run, receiver: Receiver) -> Iterator[Row]:
    settings, loaded = run.settings, run.shared(large)
    theirs = plain_loop(run, loaded.sets, receiver, loaded.standings, None)
    with running_laurels(loaded.folder) as server:
        set_digest(server, receiver, OWN_TEXT)
        ours = our_rate(server, receiver, loaded.standings, None)
        yield Row(f"own-score messages/s at {settings.large:,}", ours, theirs, ratio_at_least(3))
        p99 = rank_p99_during_runs(run, server, settings.large)
        yield Row("HTTP rank during a run, p99 ms", p99, target=at_most(50))
    seconds = enqueue_seconds(loaded.folder, settings.full)
    with laurels.open(loaded.folder) as database:
        database.delete_digest("nightly")
    yield Row(f"enqueueing the slices of a run of {settings.full:,}, s", seconds, target=at_most(1))


def friend_ranks(run: Run, receiver: Receiver) -> Row:
    data, players, folder = run.shared(arena), run.settings.players, run.folder()
    friends = friend_lists(players)
    with running_redis() as sets:
        fill_sorted_set(sets, BOARD, data.standings)
        theirs = plain_loop(run, sets, receiver, data.standings, friends)
    with running_laurels(folder) as server:
        server.import_scores(BOARD, data.file)
    store_friends(folder, players, friends)
    with running_laurels(folder) as server:
        set_digest(server, receiver, FRIEND_TEXT)
        ours = our_rate(server, receiver, data.standings, friends)
    name = f"messages/s with `friend_rank` at {players:,}, {MEAN_FRIENDS} friends on average"
    return Row(name, ours, theirs, ratio_at_least(50))


def measure(run: Run) -> Iterator[Row]:
    run.shared(compiled)
    with running_receiver() as receiver:
        yield from own_scores(run, receiver)
    with running_receiver() as receiver:
        yield friend_ranks(run, receiver)
