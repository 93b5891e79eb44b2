"""One seed's random steps and faults, run against the engine and the model side by side."""

from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from random import Random

import pytest

from laurels.index import tuning
from tests.clock import Clock
from tests.deployment import shrink
from tests.model import changes, choices, imports, internals, leftovers, long_work
from tests.model.actor import SecondActor
from tests.model.deliveries import Deliveries
from tests.model.machine import Machine
from tests.model.naive import Model
from tests.model.periods import period_of_day
from tests.model.questions import Questions
from tests.model.storage import Fault
from tests.model.writes import Writes

BOARDS = ["main", "side"]
STEPS = {
    "report": 20,
    "batch": 10,
    "retry": 5,
    "group_commit": 4,
    "together": 4,
    "load": 3,
    "replace": 1.5,
    "review": 8,
    "change_player": 12,
    "change_friends": 4,
    "erase": 2,
    "change_rules": 4,
    "change_windows": 1,
    "raise_decimals": 1,
    "move_season": 1,
    "remake_board": 0.5,
    "pass_time": 12,
    "step_back": 3,
    "keep_house": 5,
    "snapshot": 3,
    "deliver": 3,
    "compact": 8,
    "ask_follower": 4,
    "restart": 2,
    "kill": 2,
    "rebuild": 1.5,
    "load_amid_changes": 2.5,
    "load_friends": 1,
    "recount": 2,
    "purge": 0.5,
    "verify": 1,
    "backup": 0.5,
    "export": 2,
}


def simulate(deploy, seed, kind=None, *, faults=True):
    """Returns the faults that struck, by kind."""
    with simulation_of(deploy, seed, kind) as life:
        if faults:
            life.machine.storage.plan(random_faults(Random(life.random.random())))
        # The delivery queue assumes that no time is before 1970.
        life.begin(delivering=life.random.random() < life.share_delivering and life.clock().year > 1970)
        if life.random.random() < life.share_followed:
            life.machine.add_follower()
        life.run(life.random.choice(life.lengths))
        life.end()
    return life.machine.storage.strikes


def random_faults(random):
    mean_gap = random.choice([8, 20, 20, 60])
    for _ in range(12):
        (fault,) = random.choices(list(Fault), [4, 2, 2, 1])
        yield int(random.expovariate(1 / mean_gap)), fault


@contextmanager
def simulation_of(deploy, seed, kind=None, **options):
    with pytest.MonkeyPatch.context() as monkeypatch:
        life = (kind or Simulation)(deploy, seed, monkeypatch, **options)
        try:
            yield life
        except Exception as error:
            rules = {name: board.rules for name, board in life.model.boards.items()}
            error.add_note(
                "\n".join([f"The last steps of seed {seed}:", *life.history[-12:], f"Rules: {rules}"])
            )
            raise
        finally:
            life.machine.close()


class Simulation(Writes):
    steps, starts, changes_amid_work = STEPS, choices.STARTS, ()
    lengths, player_counts = (20, 30, 30, 40, 40, 100), (4, 4, 12, 12, 12, 40)
    share_delivering, share_followed = 0.45, 0.3  # of the seeds

    def __init__(self, deploy, seed, monkeypatch, players=None):
        self.random = random = Random(seed)
        self.monkeypatch = monkeypatch
        # One seed in ten keeps the real sizes, under which nothing is saved or evicted early.
        if seed % 10:
            shrink(monkeypatch)
            monkeypatch.setattr(tuning, "SNAPSHOT_REPORTS", 200)
            internals.snapshot_often(monkeypatch)
        self.history = []
        self.clock = Clock(f"{random.choice(self.starts)}T09:00:00Z")
        self.machine = Machine(deploy, self.clock, random, monkeypatch, self.note)
        self.deployment = self.machine.deployment
        self.model = Model(self.clock)
        self.players = choices.PLAYERS[: players or random.choice(self.player_counts)]
        self.ids = (f"r{number}" for number in count())
        self.deliveries, self.board_names = None, []
        self.actor = SecondActor(self)
        self.retaining = random.random() < 0.5

    def begin(self, *, delivering, boards=BOARDS, **rules):
        self.board_names = boards
        for name in boards:
            self.make_board(name, **rules)
        if delivering:
            self.deliveries = Deliveries(self.machine, self.model, self.random, self.monkeypatch, boards[0])

    def run(self, steps):
        # Each seed has its own weights, so that rare steps are common in some seeds.
        weights = {step: weight * self.random.choice([0.2, 1, 1, 3]) for step, weight in self.steps.items()}
        for _ in range(steps):
            name = self.take_step(weights)
            self.make_missing_boards()
            # Not after every step: a ranking must also be right when it has been left to fall behind.
            if self.random.random() < 0.3:
                self.questions().ask_some(name)
                self.deployment.check_trees()

    def take_step(self, weights):
        (step,) = self.random.choices(list(weights), list(weights.values()))
        name = sorted(self.model.boards)[-(self.random.random() < 0.2)]
        self.clock.advance(seconds=self.random.choice([0, 1, 1, 60, 600]))
        getattr(self, step)(name)
        return name

    def make_missing_boards(self):
        for name in self.board_names:
            if name not in self.model.boards:
                self.make_board(name)

    def end(self):
        """With no more faults, every answer is right, and nothing that the faults left behind stays."""
        self.machine.storage.plan([])
        if self.deliveries:
            self.deliveries.send_all(self.keep_house)
        self.keep_house()
        long_work.compaction(self, in_background=True)
        self.settle("the end")
        self.questions().ask_about_every_window()
        self.ask_follower(BOARDS[0])
        leftovers.check_index(self.deployment)
        leftovers.check_nothing_is_abandoned(self.deployment)
        self.machine.close()
        leftovers.check_erased_are_gone(self.deployment.folder, self.model, self.players)

    def note(self, *what):
        self.history.append(f"  {self.clock():%Y-%m-%dT%H:%M:%S} {' '.join(map(str, what))}")

    def _follow_finishes(self):
        """Seating a player, dating an attribute or importing may log a finish. It must be one that is due."""
        for name, board in self.model.boards.items():
            if through := internals.finished_through(self.deployment, name):
                board.announce(self.model.now(), through)

    def questions(self, deployment=None):
        self._follow_finishes()
        return Questions(deployment or self.deployment, self.model, self.random, self.players)

    def pass_time(self, name):
        board = self.model.boards[name]
        today = period_of_day(board.rules, "daily", board.day(self.clock()))
        if self.random.random() < 0.4:
            # The next step often adds a second, which lands exactly on an end or a finish.
            self.clock.now = today.end + timedelta(seconds=self.random.choice([-2, -1, -1, 599, 3599]))
        else:
            self.clock.advance(hours=self.random.choice([1, 1, 3, 7, 7, 24, 24, 24 * 4]))

    def step_back(self, name):
        self._follow_finishes()
        self.clock.advance(seconds=-self.random.choice([1, 60, 90 * 60, 26 * 3600]))

    def keep_house(self, name=None):
        self.note("keep_house")
        self.machine.persist(lambda: internals.keep_house(self.deployment))
        self.model.announce()

    def snapshot(self, name):
        long_work.snapshot(self, changes.random_script(self, name, also=["load", "replace", "keep_house"]))

    def compact(self, name):
        if self.retaining:
            self.clock.advance(hours=self.random.choice([0, 6, 24, 24, 48, 24 * 4]))
            # Who is among a period's best would depend on the very instant of a ban or an erasure.
            cuts = any(board.rules["history"] < 1000 for board in self.model.boards.values())
            without = ["ban", "erasure", "change_player", "disqualify", "leave"] if cuts else []
            script = (
                changes.random_script(self, name, without=without) if self.random.random() < 0.4 else None
            )
            long_work.compaction(self, script, in_background=self.random.random() < 0.3)

    def load(self, name):
        imports.alone(self, name)

    def replace(self, name):
        imports.alone(self, name, replace=self._is_replaceable(name))

    def load_amid_changes(self, name):
        script = changes.random_script(self, name, without=changes.OF_ANY_RULES)
        imports.of_scores(
            self, name, script, replace=self.random.random() < 0.5 and self._is_replaceable(name)
        )

    def _is_replaceable(self, name):
        return not self.model.boards[name].rules["freeze_at"]

    def load_friends(self, name):
        imports.of_friends(self, changes.random_script(self, name, also=["friends"] * 8))

    def recount(self, name, without=()):
        rules = self.some_rules(name)
        rules.pop("decimals", None)  # The actor may raise them meanwhile, and the model never lowers them.
        long_work.recount(self, name, changes.random_script(self, name, without=without), **rules)

    def purge(self, name):
        long_work.purge(self, name, changes.random_script(self, name))

    def rebuild(self, name):
        long_work.rebuild(self, changes.random_script(self, name))

    def verify(self, name):
        long_work.verify(self, changes.random_script(self, name))

    def backup(self, name):
        long_work.backup(self, changes.random_script(self, name))

    def export(self, name):
        window = self.random.choice(self.model.boards[name].rules["windows"])
        long_work.export(self, name, window, changes.random_script(self, name))

    def ask_follower(self, name):
        if self.machine.follower:
            self.note("ask_follower")
            self.questions(self.machine.follower).ask_some(name)

    def deliver(self, name):
        if self.deliveries:
            if self.random.random() < 0.7:
                self.clock.now = self.deliveries.next_due() + timedelta(
                    seconds=self.random.choice([0, 0, 90])
                )
            self.note("deliver")
            self.deliveries.send_all(self.keep_house)

    def restart(self, name):
        self.note("restart")
        self.machine.restart(without_index=self.random.random() < 0.2)

    def kill(self, name=None):
        if not self.machine.storage.is_sheltered:
            self.machine.kill(power_cut=self.random.random() < 0.3)
