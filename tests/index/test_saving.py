"""What is saved is the instant at which saving began, whatever changes while the pieces are written."""

import random

import numpy as np
import pytest

from laurels.api.boards import Rules
from laurels.index import files, tuning
from laurels.index.memory.ranking import Ranking
from laurels.index.players import Players
from laurels.rules.fold import fold_for
from laurels.rules.lines import as_lines
from laurels.rules.outcomes import UNRANKING
from laurels.rules.periods import ALL
from laurels.rules.player_flags import BANNED
from laurels.rules.records import HAS_META, REPORT
from tests import invariants

KEY = (1, 2)
RULES = [Rules(keep="latest", tiebreak="asc"), Rules(sum_over="part"), Rules(sum_over="day")]
RULES += [
    Rules(keep="latest", ties="dense", qualify=2, tiebreak=["desc", "asc"]),
    Rules(order="asc", ties="dense", sum_over="part", best_parts=2, tiebreak="desc", edition=2),
]


@pytest.fixture(autouse=True)
def tiny_pieces(monkeypatch):
    for name, value in {"LEAF_SLOTS": 4, "BRANCH_SLOTS": 4, "GIL_STEP": 1, "PIECE_BYTES": 96}.items():
        monkeypatch.setattr(tuning, name, value)


class World:
    def __init__(self, rules, seed):
        self.chance, self.steps = random.Random(seed), 0
        self.players = Players(KEY)
        self.ranking = Ranking(self.players, fold_for(rules, ALL), ["guild"])
        self.ranking.arrange()

    def change(self):
        chance, players = self.chance, self.players
        self.steps += 1
        if self.steps < 40 or chance.random() < 0.1:
            players.table.append(as_lines([f"player-{self.steps}"]))
        some = np.array([chance.randrange(players.table.count) for _ in range(3)])
        match chance.randrange(12):
            case 0:
                players.set_flags(int(some[0]), chance.choice([0, BANNED]))
                players.set_zone(int(some[1]), chance.choice([None, "Asia/Tokyo"]))
            case 1:
                players.names.set(some, ["n" * chance.randrange(9) + str(self.steps) for _ in some])
            case 2:
                since = np.array([chance.randrange(9) for _ in some])
                players.set_values("guild", some, since, [f"g{chance.randrange(30)}" for _ in some])
            case 3 if chance.random() < 0.2:
                players.erase(int(some[0]))
            case 4:
                self.ranking.refold(np.unique(some), self.reports(some[:2]))
            case _:
                self.ranking.add(self.reports(some), self.steps // 20 - 1)
        self.ranking.follow_players()

    def reports(self, players):
        reports = np.zeros(len(players), REPORT)
        reports["player"], reports["at"], reports["day"] = players, self.steps // 9, self.steps // 20
        reports["address"] = 3 * self.steps + np.arange(len(players))
        reports["flags"] = HAS_META if self.steps > 150 else 0
        for field in ("score", "part", "tiebreak"):
            reports[field] = [self.chance.choice([0, 1, -2, 2**40]) for _ in players]
        if self.ranking.fold.dense and self.steps > 60:
            reports["outcome"] = [self.chance.choice([0] * 12 + [1, UNRANKING[0]]) for _ in players]
            reports["finer"][:, 0] = [self.chance.choice([0, 0, 750_000_000]) for _ in players]
        return reports

    def save_and_load(self, folder, meanwhile):
        for name, pieces in {"players": self.players.to_save(), "ranking": self.ranking.to_save()}.items():
            files.save(folder / name, None, pieces, meanwhile)
        return (files.load(folder / name, type(None))[1] for name in ("players", "ranking"))


def contents(arrays):
    return {name: each.tobytes() for name, each in arrays.items() if name not in ("in_order", "misplaced")}


@pytest.mark.parametrize("dense_from", [1, 1000])
@pytest.mark.parametrize("rules", RULES, ids=["latest", "parts", "days", "dense", "best-parts"])
def test_changes_during_a_save_do_not_reach_the_file(rules, dense_from, tmp_path, monkeypatch):
    monkeypatch.setattr(tuning, "DENSE_MEMBERS", dense_from)
    monkeypatch.setattr(tuning, "MEMBERS_A_MOVE", 1)
    world = World(rules, seed=dense_from)
    for _ in range(3):
        for _ in range(100):
            world.change()
        world.ranking.arrange()
        expected = [*map(contents, world.save_and_load(tmp_path, lambda: None))]
        page = world.ranking.scope(shared=False).page(0, 1000).tolist()
        saved_players, saved_ranking = world.save_and_load(tmp_path, world.change)
        assert [contents(saved_players), contents(saved_ranking)] == expected
        assert len(saved_ranking["misplaced"])
        players = Players(KEY, saved_players)
        ranking = Ranking(players, world.ranking.fold, ["guild"])
        ranking.restore(saved_ranking)
        ranking.arrange()
        invariants.check(ranking, players)
        assert ranking.scope(shared=False).page(0, 1000).tolist() == page
        invariants.check(world.ranking, world.players)


@pytest.mark.parametrize("later_reports", [2, 200], ids=["few are moved", "all are sorted"])
@pytest.mark.parametrize("rules", RULES, ids=["latest", "parts", "days", "dense", "best-parts"])
def test_reports_folded_into_a_restored_ranking_find_their_places(
    rules, later_reports, tmp_path, monkeypatch
):
    monkeypatch.setattr(tuning, "MEMBERS_A_MOVE", 2)
    world = World(rules, seed=later_reports)
    for _ in range(200):
        world.change()
    _, saved = world.save_and_load(tmp_path, lambda: None)
    restored = Ranking(world.players, world.ranking.fold, ["guild"])
    restored.restore(saved)
    world.players.table.append(as_lines(["newcomer"]))
    everyone = range(world.players.table.count)
    later = world.reports(np.array([everyone[-1], *world.chance.choices(everyone, k=later_reports)]))
    refolded, their_reports = np.array([3, 4]), world.reports(np.array([3]))
    for ranking in (restored, world.ranking):
        ranking.add(later, 0)
        ranking.refold(refolded, their_reports)
    restored.arrange()
    invariants.check(restored, world.players)
    ours, live = (each.scope(shared=False).page(0, 1000).tolist() for each in (restored, world.ranking))
    assert ours == live


@pytest.mark.parametrize("mapped", [False, True])
def test_no_flipped_bit_of_a_file_is_ever_loaded(tmp_path, mapped):
    path, array = tmp_path / "file", np.concatenate([np.arange(12), np.zeros(12, int), np.arange(15)])
    files.save(path, "header", {"array": array})
    sound = path.read_bytes()
    assert files.load(path, str, mapped=mapped)[1]["array"].tolist() == array.tolist()
    for place in range(len(sound)):
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 1 << place % 8]) + sound[place + 1 :])
        loaded = files.load(path, str, mapped=mapped)
        if 96 <= place < 192 and not mapped:  # The zeros, which are not read.
            assert loaded[1]["array"].tolist() == array.tolist()
        else:
            assert loaded is None, place


def test_a_large_file_is_read_whole_by_several_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_READERS", 3)
    monkeypatch.setattr(files, "_BYTES_PER_READER", 100)
    path = tmp_path / "file"
    files.save(path, None, {"one": np.arange(100), "two": np.arange(7)})
    assert [each.tolist() for each in files.load(path, type(None))[1].values()] == [
        [*range(100)],
        [*range(7)],
    ]
    path.write_bytes(path.read_bytes().replace((99).to_bytes(8, "little"), bytes(8)))
    assert files.load(path, type(None)) is None
