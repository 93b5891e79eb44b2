"""A board of generated players with matches streaming in, for `laurels serve --demo`."""

import logging
import random
import shlex
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
from rich.console import Console
from rich.progress import Progress

from laurels.api.channels import ApnsChannel
from laurels.api.digests import ListDigests, SetDigest
from laurels.api.errors import Error
from laurels.api.games import DEFAULT_GAME
from laurels.api.operations import checked
from laurels.api.players import GetFriends
from laurels.api.reports import SubmitBatch
from laurels.api.standings import Top
from laurels.dispatch import Batch, Service, TimeKind
from laurels.server import demo_league
from laurels.server.logs import log

BOARD = "demo"
_RULES = {
    "title": "Demo arena",
    "keep": "sum",
    "windows": ["all", "daily", "weekly"],
    "segments": ["country"],
    "public": True,
}
_DIGEST = "demo-recap"
_DIGEST_TEXTS = {
    "text": "{name}, your {score:,} points make you number {rank:,} of {total:,}.",
    "fallback_text": "You have {score:,} points in {title}.",
}
_MOODS = (
    "Amber Brisk Cosmic Dizzy Electric Frosty Golden Hasty Iron Jolly Lunar Mellow Neon Plucky Quiet Rusty"
)
_THINGS = (
    "Anvil Badger Comet Dynamo Ember Falcon Gecko Heron Kraken Lantern Marmot Newt Otter Pixel Quasar Yak"
)
_HANDLES = [mood + thing for mood in _MOODS.split() for thing in _THINGS.split()]
# Earlier ones are drawn more often.
_COUNTRIES = "US IN BR CN DE JP GB FR KR MX ID CA ES PL TR IT NG AU SE AR ZA NL EG NZ"
_BATCH_ROWS = 100_000
_HISTORY_MICROSECONDS = 7 * 86_400 * 10**6
_PLAYERS_WITH_FRIENDS = 1000
_FRIENDS_EACH = 50
_ROUND_SECONDS = 0.5
_MATCHES_A_ROUND = 25


class Interrupted(Exception):
    """The server was told to stop while the board was being made."""


def _player(number: int) -> str:
    return f"demo-{number}"


def make_demo(service: Service, players: int, stopping: threading.Event) -> None:
    """Creates the board, the friend lists and the digest, unless they exist from an earlier start."""
    rules = service.rules_of(BOARD)
    if rules is None:
        _load_board(service, players, stopping)
    elif rules.title != _RULES["title"]:
        detail = f"This folder has a board named {BOARD!r} that the demo did not make. Use another --data."
        raise Error("conflict", detail)
    first = _player(1)
    if service.player_number(first) is not None and not service.call(GetFriends(first)).friends:
        numbers, draw = range(1, service.call(Top(BOARD)).total + 1), random.Random(0)
        # Give the leaders friends too, since visitors click on them.
        leaders = [
            str(entry.player) for entry in service.call(Top(BOARD, limit=_PLAYERS_WITH_FRIENDS)).entries
        ]
        owners = list(dict.fromkeys([*map(_player, numbers[:_PLAYERS_WITH_FRIENDS]), *leaders]))
        size = min(_FRIENDS_EACH, len(numbers))
        lists = {owner: [_player(each) for each in draw.sample(numbers, size)] for owner in owners}
        with service.importing(None) as importer:
            importer.load_friends(lambda: iter([lists]), rows=len(lists), game=DEFAULT_GAME)
    demo_league.make_league(service, _league_players(players))
    if all(digest.name != _DIGEST for digest in service.call(ListDigests()).digests):
        channel = msgspec.to_builtins(_dead_end())
        service.call(
            checked(SetDigest, {"name": _DIGEST, "board": BOARD, "channel": channel, **_DIGEST_TEXTS})
        )


def _league_players(players: int) -> list[str]:
    return [_player(number) for number in range(1, min(players, demo_league.PLAYERS) + 1)]


def _dead_end() -> ApnsChannel:
    """A channel that sends nothing: generated players have no devices, and `.invalid` never resolves."""
    from cryptography.hazmat.primitives.asymmetric import ec
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()
    return ApnsChannel("DEMO", "DEMO", pem, "demo.arena", url="https://push.invalid")


def _load_board(service: Service, players: int, stopping: threading.Event) -> None:
    now = int(service.now().timestamp()) * 10**6

    def batches() -> Iterator[Batch]:
        for first in range(1, players + 1, _BATCH_ROWS):
            yield _generated(range(first, min(first + _BATCH_ROWS, players + 1)), players, now)

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=players)

        def progress(stage: str, done: int, total: int) -> None:
            if stopping.is_set():
                raise Interrupted
            bar.update(task, description=f"Making {players:,} players: {stage}", completed=done, total=total)

        with service.importing(BOARD, progress) as importer:
            loaded = importer.load_scores(batches, rows=players, rules=_RULES)
    assert loaded.stored, f"the demo's rows were refused: {loaded.refusals[:1]}"


def _generated(numbers: range, players: int, now: int) -> Batch:
    """One report for each player, spread over the past week. The rows are deterministic."""
    draw, size = np.random.default_rng(numbers.start), len(numbers)
    countries = _COUNTRIES.split()
    shares = 1 / np.arange(2, len(countries) + 2)
    handles = draw.integers(len(_HANDLES), size=size).tolist()
    return Batch(
        players=[_player(number) for number in numbers],
        ids=["start"] * size,
        decimals=0,
        scores=draw.gamma(3, 1500, size).astype(np.int64),
        at=now - (players - np.arange(numbers.start, numbers.stop)) * (_HISTORY_MICROSECONDS // players),
        at_kinds=np.full(size, TimeKind.INSTANT, np.int64),
        backfill=np.ones(size, np.bool_),
        names=[f"{_HANDLES[handle]}{number % 1000}" for handle, number in zip(handles, numbers, strict=True)],
        attrs={"country": draw.choice(countries, size, p=shares / shares.sum()).tolist()},
    )


@contextmanager
def playing_matches(service: Service) -> Iterator[None]:
    players, stop = service.call(Top(BOARD)).total, threading.Event()

    def play() -> None:
        while not stop.wait(_ROUND_SECONDS):
            try:
                _play_round(service, players)
                demo_league.play_round(service, _league_players(players))
            except Error as error:
                if error.status != 503:
                    log("demo_stopped", logging.WARNING, code=error.code)
                    return

    thread = threading.Thread(target=play, name="laurels-demo")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _play_round(service: Service, players: int) -> None:
    playing = [_player(random.randint(1, max(players, 1))) for _ in range(_MATCHES_A_ROUND)]
    # Random players alone would never move the top of so large a board.
    for window in (None, "daily"):
        leaders = [entry.player for entry in service.call(Top(BOARD, window, limit=15)).entries]
        generated = [player for player in leaders if player and player.startswith("demo-")]
        playing += random.sample(generated, min(1, len(generated)))
    match = uuid.uuid4().hex
    reports = [{"player": player, "score": random.randint(20, 600), "id": match} for player in set(playing)]
    service.call(SubmitBatch(BOARD, reports))


def calls_to_try(url: str, key_file: Path | None) -> str:
    board = f"{url}/v1/boards/{BOARD}"
    key = f"$(cat {shlex.quote(str(key_file))})" if key_file else "$LAURELS_ADMIN_KEY"
    with_key = f'-H "Authorization: Bearer {key}"'
    return f"""
The board {BOARD!r} is public, and matches are streaming in. Try:

  curl '{board}/top?limit=3'
  curl '{board}/players/{_player(1)}/around?span=2'
  curl '{board}/top?window=daily&segment=country:FR'
  curl -N '{board}/live?limit=3'
  curl {with_key} '{board}/players/{_player(1)}/friends?limit=5'
  curl {with_key} '{board}/scores' -d '{{"player": "you", "score": 30000, "id": "match-1"}}'

The board {demo_league.BOARD!r} is a league whose rounds last a minute. Repeat this to see a player move:

  curl {with_key} '{url}/v1/boards/{demo_league.BOARD}/players/{_player(1)}/league'

Watch it live:  {url}/b/{BOARD}
The console:    {url}/  (sign in with the key in {key_file or "LAURELS_ADMIN_KEY"})
"""
