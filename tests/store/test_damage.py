"""Damaged, stale and foreign files: derived ones are rebuilt, and a bad ledger is named."""

import shutil
from random import Random

import apsw
import pytest

from laurels.api.players import SetFriends
from laurels.api.reports import ListReports, Void
from laurels.api.standings import Friends, Segments
from laurels.dispatch import Service
from tests.deployment import Board, refused
from tests.faults.damage import flip_a_bit

pytestmark = [pytest.mark.usefixtures("tiny"), pytest.mark.parametrize("back_end", ["sqlite"])]


def play(deployment, days, seed=0):
    random = Random(seed)
    arena = deployment.board(keep="sum", windows=["all", "daily"], segments=["guild"])
    for _ in range(days):
        deployment.clock.advance(days=1)
        arena.submit_each(**{f"p{random.randrange(60)}": random.randrange(9) for _ in range(40)})
        arena.submit(f"s{seed}", 1, name=f"Name {seed}", meta=seed, attrs={"guild": f"g{seed}"})
    deployment.call(SetFriends, player="s0", friends=[f"p{random.randrange(60)}" for _ in range(9)])


def answers(deployment):
    arena = Board(deployment, "arena")
    return [
        arena.export(details=True),
        *(arena.export(window="daily", period=f"2026-03-0{day}") for day in range(5, 10)),
        arena.call(Segments, attr="guild"),
        arena.call(Friends, player="s0"),
        arena.call(ListReports, player="s0"),
    ]


DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "flipped at the start": lambda data: flip_a_bit(data, min(10, len(data) - 1)),
    "flipped in the middle": lambda data: flip_a_bit(data, len(data) // 2),
    "flipped at the end": lambda data: flip_a_bit(data, len(data) - 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_derived_file_is_ignored_and_rebuilt(deployment, tmp_path, damage):
    play(deployment, days=3)
    expected = answers(deployment)
    deployment.close()
    index = deployment.folder / "index"
    sound = shutil.copytree(index, tmp_path / "sound")
    files = [file for file in sound.rglob("*") if file.is_file() and file.stat().st_size]
    assert files
    for file in files:
        shutil.rmtree(index)
        shutil.copytree(sound, index)
        (index / file.relative_to(sound)).write_bytes(DAMAGE[damage](file.read_bytes()))
        deployment.open()
        assert answers(deployment) == expected, file.name
        deployment.check_trees()
        deployment.close()


@pytest.mark.parametrize("writes_since", [0, 1, 6])
def test_an_older_ledger_beneath_a_newer_index_gives_its_own_answers(deployment, tmp_path, writes_since):
    """The ledger may also have gone another way since, to the index's position or past it."""
    ledger, index = deployment.folder / "ledger.db", deployment.folder / "index"
    play(deployment, days=2)
    deployment.close()
    older_ledger = shutil.copy(ledger, tmp_path / "older.db")

    deployment.open()
    play(deployment, days=1, seed=1)
    answers(deployment)
    deployment.close()
    newer_index = shutil.move(index, tmp_path / "newer-index")

    shutil.copy(older_ledger, ledger)
    deployment.clock.advance(days=-1)
    deployment.open()
    if writes_since:
        play(deployment, days=writes_since, seed=2)
    expected = answers(deployment)
    deployment.close()

    shutil.rmtree(index)
    shutil.move(newer_index, index)
    deployment.open()
    assert answers(deployment) == expected
    assert deployment.token_of("s1") is None


def test_a_snapshot_taken_while_serving_and_the_ledgers_tail_give_the_same_answers(deploy, clock):
    serving, crashed = deploy(clock), deploy(clock)
    play(serving, days=2)
    answers(serving)
    snapshot = serving.housekeeper.start_snapshot()
    while snapshot.succeeded() is None:
        Board(serving, "arena").submit("busy", 1)
    assert snapshot.succeeded()
    play(serving, days=1, seed=1)
    serving.call(Void, board="arena", player="s0", id=answers(serving)[-1].scores[0].id)
    serving.set_player("s1", attrs={"guild": "g0"})

    # Copied while open, so nothing that closing would save is there.
    crashed.close()
    shutil.rmtree(crashed.folder)
    shutil.copytree(serving.folder, crashed.folder)
    crashed.open()
    assert answers(crashed) == answers(serving)
    crashed.check_trees()


def test_another_folders_index_is_not_trusted(deploy, clock):
    ours, theirs = deploy(clock), deploy(clock)
    for seed, deployment in enumerate((theirs, ours)):
        clock.set("2026-03-04T12:00Z")
        play(deployment, days=2, seed=1 - seed)
    expected = answers(ours)
    ours.close()
    theirs.close()
    shutil.rmtree(ours.folder / "index")
    shutil.copytree(theirs.folder / "index", ours.folder / "index")
    ours.open()
    assert answers(ours) == expected


def test_a_flipped_score_in_the_ledger_is_named_and_never_served(deployment):
    score = 0x1122334455667788
    deployment.board().submit("a", score)
    deployment.close()
    ledger = deployment.folder / "ledger.db"
    data = ledger.read_bytes()
    ledger.write_bytes(flip_a_bit(data, data.index(score.to_bytes(8, "little"))))
    with refused("corrupt_ledger"):
        deployment.delete_derived()
        Board(deployment, "arena").rows()


@pytest.mark.parametrize(
    "text", ["flipped-player", "flipped-name", "flipped-meta", "flipped-guild", "flipped-id"]
)
def test_flipped_text_in_the_ledger_is_named_and_never_served(deployment, text):
    arena = deployment.board(segments=["guild"])
    attrs = {"guild": "flipped-guild"}
    arena.submit("flipped-player", 1, id="flipped-id", name="flipped-name", meta="flipped-meta", attrs=attrs)
    deployment.close()
    ledger = deployment.folder / "ledger.db"
    data = ledger.read_bytes()
    assert text.encode() in data
    ledger.write_bytes(data.replace(text.encode(), flip_a_bit(text.encode(), 0)))
    with refused("corrupt_ledger"):
        deployment.delete_derived()
        arena.rows()
        arena.call(Segments, attr="guild")
        arena.call(ListReports, player="flipped-player")


@pytest.mark.parametrize("damage", [lambda data: flip_a_bit(data, 0), DAMAGE["cut"]], ids=["header", "cut"])
def test_a_ledger_that_sqlite_cannot_read_is_named_and_left_as_it_is(deployment, damage):
    play(deployment, days=2)
    deployment.close()
    ledger = deployment.folder / "ledger.db"
    damaged = damage(ledger.read_bytes())
    ledger.write_bytes(damaged)
    with refused("corrupt_ledger"):
        deployment.delete_derived()
        answers(deployment)
    deployment.close()
    assert ledger.read_bytes() == damaged


def test_a_newer_format_is_refused_and_the_folder_is_let_go(deployment):
    deployment.close()
    database = apsw.Connection(str(deployment.folder / "ledger.db"))
    database.pragma("user_version", database.pragma("user_version") + 1)
    database.close()
    for _ in range(2):
        with refused("newer_format"):
            deployment.open()


def test_a_folder_has_one_owner(deployment):
    with refused("folder_in_use"):
        Service(deployment.folder, deployment.clock)
    assert deployment.board().submit("a", 1).status == "counted"
