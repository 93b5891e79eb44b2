"""One seed's worth of random life and faults, lived by the engine and the model side by side.

A write that is answered must be kept. One that a fault cuts short must have happened wholly or not at all.
The model then follows whichever it was.
"""

from collections import Counter
from contextlib import contextmanager, suppress
from copy import deepcopy
from datetime import timedelta
from functools import partial
from itertools import chain, count
from random import Random

import pytest

from laurels.api.boards import DeleteBoard, Rebuild, SetBoard
from laurels.api.errors import Error
from laurels.api.operations import checked
from laurels.api.players import ChangeFriends, ErasePlayer, SetFriends, SetPlayer
from laurels.api.reports import Approve, Submit, SubmitBatch, Void
from laurels.engine import housekeeping
from laurels.index import tuning
from tests.clock import Clock
from tests.engine.deployment import Board, shrink
from tests.model import choices, leftovers, naive
from tests.model.answers import late_windows, stored, submitted
from tests.model.choices import some
from tests.model.compactions import compact_boards
from tests.model.compare import agree, same
from tests.model.deliveries import Deliveries
from tests.model.facts import could_match, engine_facts, model_facts
from tests.model.machine import Failed, Machine
from tests.model.naive import Model, Refused
from tests.model.periods import period_of_day
from tests.model.questions import Questions
from tests.model.storage import Fault

BOARDS = ["main", "side"]
WRITES = {
    "report": 20,
    "batch": 10,
    "retry": 5,
    "group_commit": 4,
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
}
STEPS = WRITES | {
    "pass_time": 12,
    "step_back": 3,
    "keep_house": 5,
    "snapshot": 3,
    "deliver": 3,
    "compact": 8,
    "ask_follower": 4,
    "restart": 2,
    "kill": 2,
    "rebuild": 0.5,
}


def simulate(deploy, seed, *, faults=True):
    """Returns the faults that struck, by kind."""
    with living(deploy, seed) as life:
        if faults:
            life.machine.storage.plan(random_faults(Random(life.random.random())))
        # The queue takes time to have begun in 1970.
        life.begin(delivering=life.random.random() < 0.45 and life.clock().year > 1970)
        if life.random.random() < 0.3:
            life.machine.add_follower()
        life.run(life.random.choice([20, 30, 30, 40, 40, 100]))
        life.end()
    return life.machine.storage.strikes


def random_faults(random):
    mean_gap = random.choice([8, 20, 20, 60])
    for _ in range(12):
        (fault,) = random.choices(list(Fault), [4, 2, 2, 1])
        yield int(random.expovariate(1 / mean_gap)), fault


@contextmanager
def living(deploy, seed, **options):
    with pytest.MonkeyPatch.context() as monkeypatch:
        life = Simulation(deploy, seed, monkeypatch, **options)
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


class Simulation:
    def __init__(self, deploy, seed, monkeypatch, players=None):
        self.random = random = Random(seed)
        self.monkeypatch = monkeypatch
        # One seed in ten keeps the real sizes, under which nothing is saved or evicted early.
        if seed % 10:
            shrink(monkeypatch)
            monkeypatch.setattr(tuning, "SNAPSHOT_REPORTS", 200)
            monkeypatch.setattr(housekeeping, "_ROUNDS_BETWEEN_SNAPSHOTS", 2)
        self.history = []
        self.clock = Clock(f"{random.choice(choices.STARTS)}T09:00:00Z")
        self.machine = Machine(deploy, self.clock, random, monkeypatch, self.note)
        self.deployment = self.machine.deployment
        self.model = Model(self.clock)
        self.players = choices.PLAYERS[: players or random.choice([4, 4, 12, 12, 12, 40])]
        self.ids = (f"r{number}" for number in count())
        self.deliveries = None
        self.retaining = random.random() < 0.5

    def begin(self, *, delivering, boards=BOARDS, **rules):
        for name in boards:
            self.make_board(name, **rules)
        if delivering:
            self.deliveries = Deliveries(self.machine, self.model, self.random, self.monkeypatch, boards[0])

    def run(self, steps):
        # Each seed has its own mix, so that some dwell on what is rare in most.
        weights = {step: weight * self.random.choice([0.2, 1, 1, 3]) for step, weight in STEPS.items()}
        for _ in range(steps):
            name = self.take_step(weights)
            # Not after every step: a ranking must also be right when it has been left to fall behind.
            if self.random.random() < 0.3:
                self.questions().ask_some(name)
                self.deployment.engine.check()

    def take_step(self, weights):
        (step,) = self.random.choices(list(weights), list(weights.values()))
        name = sorted(self.model.boards)[-(self.random.random() < 0.2)]
        self.clock.advance(seconds=self.random.choice([0, 1, 1, 60, 600]))
        getattr(self, step)(name)
        return name

    def end(self):
        """With no more faults, every answer is right, and nothing that the faults left behind stays."""
        self.machine.storage.plan([])
        if self.deliveries:
            self.deliveries.send_all(self.keep_house)
        self.keep_house()
        compact_boards(self, in_background=True)
        self.settle("the end", [])
        self.questions().ask_about_every_window()
        self.ask_follower(BOARDS[0])
        leftovers.check_index(self.deployment)
        leftovers.check_nothing_is_abandoned(self.deployment)
        self.machine.close()
        leftovers.check_erased_are_gone(self.deployment.folder, self.model, self.players)

    def note(self, *what):
        self.history.append(f"  {self.clock():%Y-%m-%dT%H:%M:%S} {' '.join(map(str, what))}")

    def questions(self):
        return Questions(self.deployment, self.model, self.random, self.players)

    def anyone(self):
        return self.random.choice(self.players)

    def write(self, what, ask_engine, ask_model, *, compare=None, persists=False):
        while True:
            self.note(*what)
            try:
                with self.machine.at_risk():
                    reply = ask_engine()
            except Failed:
                self.settle(what, _all_at_once(ask_model))
                if persists or self.random.random() < 0.6:
                    continue
                return
            except Error as error:
                reply = error
            if compare and not isinstance(reply, Error):
                compare(reply, ask_model())
            else:
                agree(str(what), partial(_replied, reply), ask_model)
            if self.random.random() > 0.05:
                return
            self.note("the reply is lost")
            if self.random.random() < 0.3:
                self.kill()

    def settle(self, what, stages):
        facts = engine_facts(self.deployment, self.players)
        nearest = None
        for _ in chain(["untouched"], stages):
            if could_match(self.model, facts) and facts == (nearest := model_facts(self.model)):
                return
        same(f"What is stored after {what}", facts, nearest or model_facts(self.model))

    def request(self, kind, ask_model, *, compare=None, persists=False, **fields):
        call = partial(self.deployment.call, kind, **fields)
        self.write((kind.__name__, fields), call, ask_model, compare=compare, persists=persists)

    def change(self, kind, change_model, *, persists=False, **fields):
        """A request whose reply the model leaves to later reads."""
        call = partial(self.deployment.call, kind, **fields)
        self.write((kind.__name__, fields), lambda: call() and None, change_model, persists=persists)

    def set_board(self, name, **changes):
        is_new, change_model = name not in self.model.boards, partial(self.model.set_board, name, **changes)
        self.change(SetBoard, change_model, persists=is_new, board=name, **changes)

    def make_board(self, name, **rules):
        seasons = choices.seasons(self.random, self.clock())
        self.set_board(name, **choices.rules(self.random, self.retaining) | rules, seasons=seasons)

    def remake_board(self, name):
        self.change(DeleteBoard, partial(self.model.delete_board, name), persists=True, board=name)
        self.make_board(name)

    def change_rules(self, name):
        board = self.model.boards[name]
        changes = dict(some(self.random, list(choices.rules(self.random, self.retaining).items()), 1, 3))
        if "decimals" in changes:
            changes["decimals"] = max(changes["decimals"], board.rules["decimals"])
        self.set_board(name, rewrite=self.random.random() < 0.8, **changes)

    def change_windows(self, name):
        windows = self.model.boards[name].rules["windows"]
        toggled = self.random.choice([self.random.choice(windows), self.random.choice(choices.WINDOWS)])
        windows = [each for each in windows if each != toggled] if toggled in windows else [*windows, toggled]
        self.set_board(name, rewrite=self.random.random() < 0.9, windows=windows or ["all"])

    def raise_decimals(self, name):
        self.set_board(name, decimals=min(self.model.boards[name].rules["decimals"] + 1, 6))

    def move_season(self, name):
        self.set_board(name, rewrite=True, seasons=choices.seasons(self.random, self.model.now()))

    def new_report(self, name, imported=False):
        rules = self.model.boards[name].rules
        return choices.report(self.random, rules, self.model.now(), self.anyone(), next(self.ids), imported)

    def old_report(self, name):
        """One that was stored before; now and then with another score or time."""
        ever_stored = self.model.boards[name].ever_stored
        reports = [r for r in ever_stored if not r.untimed and self.can_send(name, r.sent)]
        if not reports:
            return self.new_report(name)
        sent = dict(self.random.choice(reports).sent)
        if self.random.random() < 0.15 and "score" in sent:
            sent["score"] += 1
        elif self.random.random() < 0.15:
            sent["at"] = "1960-01-01T00:00:01Z"
        return sent

    def can_send(self, name, sent):
        """A retry outlives the rules that it was made for, but a new report must fit today's."""
        board = self.model.boards[name]
        needs = [board.rules["weights"], board.rules["tiebreak"], board.rules["sum_over"] == "part"]
        fits = [bool(need) for need in needs] == [field in sent for field in ("metrics", "tiebreak", "part")]
        return fits or board.find(sent["player"], sent["id"])

    def several_reports(self, name):
        reports = [self.new_report(name) for _ in range(self.random.choice([2, 5, 15]))]
        reports += [self.old_report(name), self.random.choice(reports)][: self.random.randint(0, 2)]
        self.random.shuffle(reports)
        return reports

    def model_outcomes(self, name, reports, **how):
        """Yields each report's status and stored form, or its refusal."""
        now = self.model.now()
        for sent in reports:
            try:
                yield self.model.submit(name, sent, now=now, **how)
            except Refused as refusal:
                yield refusal

    def submit(self, name, sent):
        ask_model = lambda: submitted(self.model, name, *self.model.submit(name, sent))  # noqa: E731
        self.request(Submit, ask_model, board=name, **sent)

    def report(self, name):
        self.submit(name, self.new_report(name))

    def retry(self, name):
        self.submit(name, self.old_report(name))

    def group_commit(self, name):
        """Separate requests that share a commit, as under load. Each reply shows the whole commit."""
        reports = self.several_reports(name)

        def ask_engine():
            engine = self.deployment.engine
            jobs = [engine.enqueue(checked(Submit, {"board": name, **sent})) for sent in reports]
            engine.flush()
            if jobs[0].error and jobs[0].error.code == "unavailable":
                raise jobs[0].error
            return [job.error or engine.reply(job) for job in jobs]

        def expected(outcome):
            return outcome if isinstance(outcome, Refused) else submitted(self.model, name, *outcome)

        def compare(replies, outcomes):
            for sent, reply, outcome in zip(reports, replies, outcomes, strict=True):
                agree(f"Grouped {sent}", partial(_replied, reply), partial(expected, outcome))

        ask_model = lambda: list(self.model_outcomes(name, reports))  # noqa: E731
        self.write(("group_commit", name, reports), ask_engine, ask_model, compare=compare)

    def batch(self, name):
        reports = self.several_reports(name)

        def compare(got, outcomes):
            _same_counts("SubmitBatch", got, got.refused, outcomes)
            counted = [each[1] for each in outcomes if not isinstance(each, Refused) and each[0] == "counted"]
            same("late", got.late, sum(bool(late_windows(self.model, name, report)) for report in counted))

        ask_model = lambda: list(self.model_outcomes(name, reports))  # noqa: E731
        self.request(SubmitBatch, ask_model, compare=compare, board=name, scores=reports)

    def replace(self, name):
        self.load(name, replace=True)

    def load(self, name, *, replace=False, size=None):
        model, board = self.model, self.model.boards[name]
        size = size or self.random.choice([1, 6, 20])
        rows = [self.new_report(name, imported=True) for _ in range(size)]
        skip_bad = self.random.random() < 0.8
        like_these = [r for r in board.reports if r.backfill and r.sent.keys() == rows[0].keys()]
        rows += [r.sent for r in like_these if (r.at or r.untimed) and type(r.sent.get("score")) is int][:2]
        # Whoever makes the columns works out a weighted score.
        scored = [
            row if "score" in row else row | {"score": int(board.weighed(row["metrics"]))} for row in rows
        ]
        options = {"replace": replace, "skip_bad": skip_bad, "batch_rows": self.random.choice([4, 100])}

        def store(model):
            target = model.boards[name]
            if replace:
                target = naive.Board()
                target.take_rules(board.rules, model.now())
            outcomes = []
            for sent in rows:
                try:
                    outcomes.append(model.submit(name, sent, imported=True, board=target))
                except Refused as refusal:
                    outcomes.append(refusal)
            if replace:
                model.boards[name], target.revised = target, set()
            return outcomes

        def is_stored(outcomes):
            refused = [isinstance(each, Refused) for each in outcomes]
            return not (all(refused) if skip_bad else any(refused))

        def ask_model():
            outcomes = store(deepcopy(model))
            return store(model) if is_stored(outcomes) else outcomes

        def compare(got, outcomes):
            same("stored", got.stored, is_stored(outcomes))
            _same_counts("load", got, got.refusals, outcomes)

        self.write(
            ("load", name, options, rows),
            lambda: Board(self.deployment, name).load(scored, **options),
            ask_model,
            compare=compare,
            persists=not board.reports,  # Nothing would show whether an empty board had been replaced.
        )

    def review(self, name):
        model, board = self.model, self.model.boards[name]
        if not board.ever_stored:
            return
        held = [report for report in board.reports if report.status == "held"]
        report = self.random.choice(held if held and self.random.random() < 0.6 else board.ever_stored)
        approves = self.random.random() < (0.7 if report.status == "held" else 0.1)
        kind, status = (Approve, "counted") if approves else (Void, "void")
        ask_model = lambda: stored(board, model.review(name, report.player, report.id, status))  # noqa: E731
        self.request(kind, ask_model, board=name, player=report.player, id=report.id)

    def change_player(self, name):
        self.set_player(self.anyone(), **choices.player_change(self.random))

    def set_player(self, player, **change):
        self.change(SetPlayer, partial(self.model.set_player, player, **change), player=player, **change)

    def change_friends(self, name):
        model, player, friends = self.model, self.anyone(), some(self.random, self.players, most=12)
        if self.random.random() < 0.5:
            self.change(
                SetFriends, partial(model.set_friends, player, friends), player=player, friends=friends
            )
        else:
            change = {"add": friends, "remove": some(self.random, sorted(model.players), most=3)}
            self.change(
                ChangeFriends, partial(model.change_friends, player, **change), player=player, **change
            )

    def erase(self, name, player=None):
        player = player or self.anyone()
        self.change(ErasePlayer, partial(self.model.erase, player), player=player)

    def pass_time(self, name):
        board = self.model.boards[name]
        today = period_of_day(board.rules, "daily", board.day(self.clock()))
        if self.random.random() < 0.4:
            # The next step often adds a second, which lands exactly on an end or a finish.
            self.clock.now = today.end + timedelta(seconds=self.random.choice([-2, -1, -1, 599, 3599]))
        else:
            self.clock.advance(hours=self.random.choice([1, 1, 3, 7, 7, 24, 24, 24 * 4]))

    def step_back(self, name):
        self.clock.advance(seconds=-self.random.choice([1, 60, 90 * 60, 26 * 3600]))

    def keep_house(self, name=None):
        self.note("keep_house")
        self.machine.persist(lambda: self.deployment.engine.housekeeper.keep_house())
        self.model.announce()

    def snapshot(self, name):
        pauses = count()
        busy_at = {int(self.random.expovariate(1 / 30)) for _ in range(self.random.randint(0, 4))}

        def meanwhile():
            if next(pauses) in busy_at:
                self.take_step(WRITES | {"keep_house": 5})

        self.note("snapshot")
        self.machine.take_snapshot(meanwhile)

    def compact(self, name):
        def meanwhile():
            # Who is among a period's best would depend on the very instant of a ban or an erasure.
            cuts = any(board.rules["history"] < 1000 for board in self.model.boards.values())
            left_out = {"load", "replace", *(["change_player", "erase"] if cuts else [])}
            steps = {step: weight for step, weight in WRITES.items() if step not in left_out}
            self.questions().ask_some(self.take_step(steps | {"ask_follower": 5}))

        if self.retaining:
            self.clock.advance(hours=self.random.choice([0, 6, 24, 24, 48, 24 * 4]))
            in_background, is_busy = self.random.random() < 0.3, self.random.random() < 0.3
            compact_boards(self, in_background=in_background, meanwhile=meanwhile if is_busy else None)

    def ask_follower(self, name):
        if self.machine.follower:
            self.note("ask_follower")
            Questions(self.machine.follower, self.model, self.random, self.players).ask_some(name)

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

    def rebuild(self, name):
        self.note("rebuild")
        with suppress(Failed), self.machine.at_risk():
            self.deployment.call(Rebuild)


def _all_at_once(change_model):
    with suppress(Refused):
        change_model()
    yield


def _replied(reply):
    if isinstance(reply, Error):
        raise reply
    return reply


def _same_counts(what, got, refusals, outcomes):
    codes = {index: each.args for index, each in enumerate(outcomes) if isinstance(each, Refused)}
    expected = {index: each[0] for index, each in codes.items()}
    expected |= {r.index: r.code for r in refusals if r.code in codes.get(r.index, ())}
    same(f"{what}: refusals", {refusal.index: refusal.code for refusal in refusals}, expected)
    counts = Counter(each[0] for each in outcomes if not isinstance(each, Refused))
    statuses = ["counted", "duplicate", "held"]
    same(what, {each: getattr(got, each) for each in statuses}, {each: counts[each] for each in statuses})
